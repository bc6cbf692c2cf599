"""Patterns for identifiers that have a form: e-mail, dates, telephones, addresses and record numbers.

Where a pattern has a group named `it`, only that group is replaced, and the label before it stays.
"""

import re

# What follows a number shows that it is a dose, a count or a duration.
_NO_UNIT = (
    r"(?![\w/]|[.,:-]\d| ?(?:%|(?i:mg|mcg|[µμu]g|g|kg|ml|l|iu|units?|mmol|meq|mm|cm|mmhg|tab\w*|cap\w*"
    r"|copies|cells"
    r"|cfu|patients|people|cases|hours?|days|weeks|months|years)\b))"
)
_FULL_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_SHORT_MONTH = "Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec"
# In lower case, "may", "march" and "dec" are also words.
_ANY_MONTH = rf"(?i:{_FULL_MONTH}|{_SHORT_MONTH})\b"
_MONTH = rf"(?!(?:may|march|mar|dec|MAR|OCT)\b){_ANY_MONTH}"
_DAY, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:19|20)\d\d"
_ORDINAL = rf"{_DAY}(?i:st|nd|rd|th)"
_DAYS = rf"(?:{_ORDINAL}|{_DAY})"
_STREET = (
    "Street|Road|Avenue|Lane|Drive|Close|Court|Crescent|Way|Place|Terrace|Boulevard|Gardens|Grove|Square|Row|Walk"
    "|Hill|Mews|Parade|Rise|View|Circle|Highway|Parkway|Trail|Loop|Green|Park|Wharf|Yard|Pike|Plaza|Cottages?"
    "|Drove|Wynd|Gate|Croft|Chase|Vale|Quay|Brae|Alley|Path|Approach|Broadway|Ridge|Run|Crossing|End|Meadows?"
    "|St|Rd|Ave|Ln|Dr|Ct|Cres|Pl|Blvd|Hwy|Pkwy|Ter|Cir"
)
_PROPER = r"[A-Z][\w'’-]*"
_FLAT = r"(?i:flat|apt\.?|apartment|suite|ste\.?|unit|lot|#) ?#?\w{1,5}"
_POSTCODE = r"[A-Z]{1,2}\d[A-Z\d]? ?\d[ABD-HJLNP-UW-Z]{2}\b"
_ZIP = r"\d{5}(?:-\d{4})?\b"
_TOWN = rf"(?:{_PROPER}\.? (?:(?:on|upon|under|le|de) )?){{0,2}}{_PROPER}"
_TO_POSTCODE = rf"(?:[,\s]{{1,3}}{_TOWN}){{0,3}}[,\s]{{1,3}}(?:{_POSTCODE}|{_ZIP})"
_AFTER_STREET = rf"(?:\.?,? {_FLAT})?(?:\.?{_TO_POSTCODE}|(?:,| in) (?!I\b){_TOWN}(?:, [A-Z]{{2}}\b)?)?"
_LOWER_STREET = (
    "street|road|avenue|lane|crescent|boulevard|terrace|gardens|close|court|drive|way|place|st|rd|ave"
)
_NUMBER = r"(?i:number|num|no|nr|id|#|ref)"
_RECORD_LABEL = (
    rf"(?:MRN|mrn|SSN|ssn|NHS|nhs|CHI|NPI|URN|CSN|FIN|MBI|ID|MR ?#|(?i:accession|record|ref|reference"
    rf"|specimen|sample|claim|order|account|acct|acc|chart"
    rf"|file|policy|medicare|medicaid"
    rf"|social security|(?:record|hospital|hosp\.?|unit|patient|chart|account|policy|member|subscriber"
    rf"|insurance"
    rf"|case|claim|encounter|group|licen[cs]e|passport|specimen|lab|episode|study|our|your) ?{_NUMBER}))"
)

# In order of precedence.
PATTERNS = [
    (kind, re.compile(pattern))
    for kind, pattern in (
        ("EMAIL", r"(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+"),
        ("RECORD", rf"\b{_RECORD_LABEL}(?!\w)\.?(?: {_NUMBER}\b\.?)?(?: is| was)?[\s:#=-]{{0,4}}"
                   rf"(?P<it>(?=[A-Za-z/-]{{0,6}} ?(?:[A-Za-z /.-]?\d){{4}})[A-Za-z\d]+(?:"
                   rf"(?:[/-][A-Za-z\d]+)| \d{{2,}}(?! ?[A-Za-z]{{3}} \d|/))*){_NO_UNIT}"),
        ("DATE", rf"\b{_YEAR}([-/.])(?:0?[1-9]|1[0-2])\1{_DAY}(?:T[\d:.]+Z?)?{_NO_UNIT}"),
        ("DATE", rf"(?<![\w/.-]){_DAY}([-/.]){_DAY}\1(?:{_YEAR}|\d\d)(?:(?=-\d\d?[/.])|{_NO_UNIT})"),
        ("DATE", rf"(?<=\d-){_DAY}([/.]){_DAY}\1(?:{_YEAR}|\d\d)\b"),
        ("DATE", rf"\b(?:{_DAYS} ?(?:-|–|to|and) ?)?{_DAYS}(?: of |[ /-]?){_ANY_MONTH}\.?(?:,? {_YEAR}"
                 rf"|[/-](?:{_YEAR}|\d\d)| '\d\d){_NO_UNIT}"),
        ("DATE", rf"\b{_DAY}(?i:{_SHORT_MONTH}|May)(?:{_YEAR}|\d\d)\b"),
        ("DATE", rf"\b(?:{_DAYS} ?(?:-|–|to|and) ?)?(?:(?:the )?{_ORDINAL} (?:of )?{_ANY_MONTH}"
                 rf"|{_DAY}[ -]{_MONTH})"
                 rf"(?: \d\d{_NO_UNIT})?"),
        ("DATE", rf"\b{_ANY_MONTH}\.? (?:(?:the )?{_ORDINAL}(?:,? {_YEAR})?|{_DAY},? {_YEAR}|"
                 rf"(?:of )?{_YEAR}){_NO_UNIT}"),
        ("DATE", rf"\b{_MONTH}\.? {_DAY}(?:[-–]{_DAY})?(?:, {_YEAR})?{_NO_UNIT}"),
        ("DATE", rf"\b(?i:on|since|until|from|dated|born) (?P<it>{_DAY} (?:may|march)\b|(?:may"
                 rf"|march) {_DAY}{_NO_UNIT})"),
        ("DATE", rf"(?<![\w/:.-])(?:0[1-9]|1[0-2]|[2-9])/(?!2000){_YEAR}{_NO_UNIT}"),
        # Alone, 7/10 is a pain score, 3/7 is three days and 1/2 is half a tablet.
        ("DATE", rf"\b(?i:on|dated?|dob|born|admitted|discharged|seen|due|until|before|by|since|lmp"
                 rf"|recheck|return"
                 rf"|appointment|appt|(?:mon|tues"
                 rf"|wednes|thurs|fri|satur|sun)day)"
                 rf":? (?P<it>(?!1/2\b){_DAY}/{_DAY}){_NO_UNIT}(?! (?:ago|scale|pain|of)\b)"),
        ("RECORD", rf"(?<![\w.,/-])\d{{3}}-\d\d-\d{{4}}{_NO_UNIT}"),
        ("PHONE", rf"(?<![\w.,/-])(?:\+\d{{1,3}}(?:[ .-]?\(?\d{{1,5}}\)?){{2,5}}(?<=\d{{2}})(?<!\+\d\d\d)"
                  rf"|(?:1[ .-])?(?:\(\d{{3}}\) ?|\d{{3}}[ .-])\d{{3}}[ .-]\d{{4}}|\(?0\d{{1,4}}\)?"
                  rf"(?:[ .-]?\d){{6,9}})"
                  rf"(?:,? ?(?i:x|ext\.?|extension) ?\d{{1,5}})?{_NO_UNIT}"),
        ("PHONE", rf"\b(?i:(?:tele)?phone[ds]?|tel|ph|fax|mobile|mob|cell|call\w*|ring|rang|text|contact"
                  rf"|reach\w*|number|bleep|pager|ext)"
                  rf"\b(?:\W{{1,3}}[A-Za-z]+){{0,3}}?\W{{1,3}}(?P<it>\d{{3}}[ .-]?\d{{4}}"
                  rf"|\d{{10,11}}){_NO_UNIT}"),
        ("PHONE", r"\b(?i:bleep|pager|ext\.?|extension)\W{1,3}(?P<it>\d{4,6})\b"),
        ("ADDRESS", rf"\b(?:{_FLAT},? )?(?:(?:{_PROPER} ){{1,2}}(?:House|Court|Cottage|Lodge|Farm),\s|The "
                    rf"(?:{_PROPER} ){{0,2}}{_PROPER},?\s)?\d{{1,5}}[A-Za-z]?,? (?:"
                    rf"(?:{_PROPER}|\d+(?:st|nd|rd|th))\.? ){{1,4}}"
                    rf"(?:{_STREET}|STREET|ROAD|AVENUE|LANE|DRIVE|CLOSE)\b"
                    rf"(?: [NSEW]{{1,2}}\b)?{_AFTER_STREET}"),
        ("ADDRESS", rf"\b(?i:p\.? ?o\.? box) \d+{_AFTER_STREET}"),
        ("ADDRESS", rf"\b(?i:at|to|is|address:?) (?P<it>(?:{_FLAT},? )?\d{{1,5}}[a-z]? (?:(?!(?:the|a|of"
                    rf"|in|to|and|times|weeks?|days?|hours?|months?|minutes?|miles?)\b)[a-z]+ ){{1,3}}"
                    rf"(?:{_LOWER_STREET})\b(?:,? {_FLAT})?(?:(?:,? [a-z]+){{0,3}},? (?:(?i:{_POSTCODE})"
                    rf"|{_ZIP}))?)"),
        ("ADDRESS", r"(?m)^\W*(?i:(?:home |postal )?address|addr)\.?: *(?P<it>[^\n|;]*\d[^\n|;]*)"),
        ("ADDRESS", rf"\b(?:\d{{1,5}} )?(?:{_TOWN},\s){{1,3}}[A-Z]{{2}},? {_ZIP}"),
        ("ADDRESS", rf"\b(?:(?:\d{{1,5}} )?(?:{_TOWN},\s){{1,3}}(?:{_TOWN} )?)?(?<![\w-])"
                    rf"(?![A-Z]\d \dHT){_POSTCODE}"),
        ("ADDRESS", rf"\b(?i:zip(?: code)?|post ?code)(?: is)?\W{{1,3}}(?P<it>{_ZIP}|(?i:{_POSTCODE}))"),
        ("ADDRESS", rf"\b\d{{1,5}} (?:[a-z'’-]+,? ){{2,6}}(?:(?!of|to|is|at|by|on|up"
                    rf"|as)[a-z]{{2}} {_ZIP}){_NO_UNIT}"),
        # What is left of an address whose end was recognised.
        ("ADDRESS", rf"(?:\[ADDRESS],? |\bFlat |\b{_FLAT},? |\b\d{{1,5}}[A-Za-z]? (?=[A-Z]))(?:"
                    rf"(?:{_PROPER}|\d{{1,4}}|y|of"
                    rf"|the),? ){{0,6}}\[ADDRESS]"),
        ("PHONE", rf"(?<![\w.,/-])[2-9]\d\d-(?:0\d{{3}}|\d{{3}}[1-9]){_NO_UNIT}(?!\))"),
        ("RECORD", rf"(?<![\w.,/=-])[A-Z]{{1,4}}(?=(?:[/-]?\d){{6}})[/-]?\d+(?:[/-]\d+)+{_NO_UNIT}"),
        # A long bare number, unless it points into the literature.
        ("RECORD", rf"(?<![\w.,/=-])(?<!PMID )(?<!PMID: )(?!NCT|PMC|ISRCTN|CRD|rs\d|\d+000\b)"
                   rf"(?:[A-Z]{{1,4}}-?\d{{6,}}[A-Z]?|\d{{7,}}){_NO_UNIT}"),
    )
]  # fmt: skip
