"""Patterns for identifiers that have a form: dates, telephones, addresses, numbers and high ages.

Where a pattern has a group named `it`, only that group is replaced, and the label before it stays.
"""

import re

PLACEHOLDER = re.compile(r"\[(?:NAME|PLACE|DATE|AGE|PHONE|ADDRESS|EMAIL|URL|RECORD)\]")
# What follows a number shows that it is a dose, a count or a duration.
NO_UNIT = (
    r"(?![\w/]|[.,:-]\d| ?(?:%|(?i:mg|mcg|[µμu]g|g|kg|ml|l|iu|units?|mmol|meq|mm|cm|mmhg|tab\w*|cap\w*"
    r"|copies|cells"
    r"|cfu|patients|people|cases|hours?|days|weeks|months|years)\b))"
)
_FULL_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_SHORT_MONTH = "Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec"
MONTH_NAMES = f"{_FULL_MONTH}|{_SHORT_MONTH}"
# In lower case, "may", "march" and "dec" are also words.
_ANY_MONTH = rf"(?i:{_FULL_MONTH}|{_SHORT_MONTH})\b"
_MONTH = rf"(?!(?:may|march|mar|dec|MAR|OCT)\b){_ANY_MONTH}"
_DAY, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:19|20)\d\d"
_ORDINAL = rf"{_DAY}(?i:st|nd|rd|th)"
_DAYS = rf"(?:{_ORDINAL}|{_DAY})"
_DAY_IN_WORDS = (
    r"(?i:(?:twenty|thirty)[ -])?(?i:first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th"
    r"|[a-z]{3,5}teenth|twentieth|thirtieth)"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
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
_OVER_89 = r"(?:9\d|1[01]\d|(?i:ninety(?:[ -](?:one|two|three|four|five|six|seven|eight|nine))?))"
_PERSON = r"(?i:he|she|i|who|mum|mom|dad|mother|father|wife|husband|patient|grand\w+|nan|aunt|uncle)"
# At least four letters and digits, of which at least two are digits, or groups of such.
_CODE = (
    r"(?=(?:[A-Za-z]*[ /.-]?\d){2})(?=[\w/.-]{4}|\w{1,3} \d)[A-Za-z\d]+(?:[/-][A-Za-z\d]+| \d{2,}"
    r"(?!/)| [A-Z]{3}\b)*"
)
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
        ("URL", r"(?i)\b(?:https?://|www\.)[^\s<>\"]{1,2000}(?<![.,;:!?)\]'])"),
        ("RECORD", r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)|\b"
                   r"(?:[\da-fA-F]{1,4}:{1,2}){4,7}[\da-fA-F]{1,4}\b"),
        # Bank accounts and cards.
        ("RECORD", r"\b[A-Za-z]{2}\d\d(?: ?[A-Za-z\d]{4})(?: ?\d{4}){2,6}(?: ?[A-Z\d]{1,3})?\b|\b\d{4}"
                   r"(?:[ -]\d{4}){3}\b"),
        ("RECORD", rf"\b{_RECORD_LABEL}(?!\w)\.?(?: {_NUMBER}\b\.?)?(?: is| was)?[\s:#=-]{{0,4}}"
                   rf"(?P<it>(?=[A-Za-z/-]{{0,6}} ?(?:[A-Za-z /.-]?\d){{4}})[A-Za-z\d]+(?:"
                   rf"(?:[/-][A-Za-z\d]+)| \d{{2,}}(?! ?[A-Za-z]{{3}} \d|/))*){NO_UNIT}"),
        ("DATE", rf"\b{_YEAR}([-/.])(?:0?[1-9]|1[0-2])\1{_DAY}(?:T[\d:.]+Z?| \d\d:\d\d:\d\d)?{NO_UNIT}"),
        ("DATE", rf"(?<![\w/.-]){_DAY}([-/.]){_DAY}\1(?:{_YEAR}|\d\d)(?:(?=-\d\d?[/.])|{NO_UNIT})"),
        ("DATE", rf"(?<=\d-){_DAY}([/.]){_DAY}\1(?:{_YEAR}|\d\d)\b"),
        ("DATE", rf"\b(?:{_DAYS} ?(?:-|–|to|and) ?)?{_DAYS}(?: of |[ /-]?){_ANY_MONTH}\.?(?:,? {_YEAR}"
                 rf"|[/-](?:{_YEAR}|\d\d)| '\d\d){NO_UNIT}"),
        ("DATE", rf"\b{_DAY}(?i:{_SHORT_MONTH}|May)(?:{_YEAR}|\d\d)\b"),
        ("DATE", rf"\b(?:{_DAYS} ?(?:-|–|to|and) ?)?(?:(?:the )?{_ORDINAL} (?:of )?{_ANY_MONTH}"
                 rf"|{_DAY}[ -]{_MONTH})"
                 rf"(?: \d\d{NO_UNIT})?"),
        ("DATE", rf"\b{_ANY_MONTH}\.? (?:(?:the )?{_DAYS},? (?:{_YEAR}|['’]\d\d)|(?:the )?{_ORDINAL}|"
                 rf"(?:of )?{_YEAR}){NO_UNIT}"),
        ("DATE", rf"\b{_MONTH}\.? {_DAY}(?:[-–]{_DAY})?(?:, {_YEAR})?{NO_UNIT}"),
        ("DATE", rf"\b(?i:on|since|until|from|dated|born) (?P<it>{_DAY} (?:may|march)\b|(?:may"
                 rf"|march) {_DAY}{NO_UNIT})"),
        ("DATE", rf"(?<![\w/:.-])(?:0[1-9]|1[0-2]|[2-9])/(?!2000){_YEAR}{NO_UNIT}"),
        # Alone, 7/10 is a pain score, 3/7 is three days and 1/2 is half a tablet.
        ("DATE", rf"\b(?i:on|dated?|dob|born|admitted|discharged|seen|due|until|before|since|lmp"
                 rf"|by(?!:? \d/(?:\d|10)\b)"
                 rf"|recheck|return"
                 rf"|appointment|appt|(?:mon|tues"
                 rf"|wednes|thurs|fri|satur|sun)day)"
                 rf":? (?P<it>(?!1/2\b){_DAY}/{_DAY}){NO_UNIT}(?! (?:ago|scale|pain|of|strength|dose)\b)"),
        ("DATE", rf"\b(?:(?i:in|since|until|last|next|this|early|late|mid)[ -](?P<it>{_FULL_MONTH}))\b"),
        ("DATE", r"\b(?i:last|next) (?P<it>(?i:mon|tues|wednes|thurs|fri|satur|sun)day)\b"),
        # A day or a month on its own is still part of a date.
        ("DATE", rf"\b(?i:the )?(?:{_DAY_IN_WORDS} of {_ANY_MONTH})|\b{_MONTH} (?:the )?{_DAY_IN_WORDS}\b"),
        ("DATE", rf"\b(?:{_DAY})?{_MONTH}(?:[-/]| ['’])(?:{_YEAR}|\d\d){NO_UNIT}|\b{_DAY}{_MONTH}"),
        ("DATE", rf"\b(?i:(?:on|by|for|from|since|until|till|before|after) the|{_WEEKDAY},?(?: the)?) "
                 rf"(?P<it>{_ORDINAL})(?= ?(?:[.,;:!?)\n]|$|(?:at|and|to|but|so|for|with|of (?:this|next"
                 rf"|last))\b))"),
        ("DATE", rf"\b(?i:in|of|for|from|by|since|until|last|next) (?P<it>(?=[A-Z][a-z])(?!Jan\b){_MONTH})"
                 r"(?!['’]| [A-Z])"),
        ("DATE", r"(?i)\b(?:christmas|new year['’]?s|boxing|thanksgiving|easter) (?:day|eve|sunday"
                 r"|monday)\b"),
        ("DATE", rf"(?<![\w/.-]){_YEAR}-(?:0[1-9]|1[0-2]){NO_UNIT}(?!-)"),
        ("DATE", rf"(?<=\[DATE][-–]){_DAY}([/.]){_DAY}(?:\1(?:{_YEAR}|\d\d))?\b"),
        # No score is written with a leading zero, and few are out of 13 to 31.
        ("DATE", rf"(?<![\w/.-])(?:0[1-9]/{_DAY}|{_DAY}/0[1-9]){NO_UNIT}"),
        ("DATE", rf"(?:(?m:^)|\b(?i:{_WEEKDAY}|from|to|for|after|surgery|visit),? )"
                 rf"(?P<it>(?:[1-9]|1[0-2])/(?!15|20|30|24)(?:1[3-9]|2\d|3[01])|(?:1[3-9]|2\d|3[01])/"
                 rf"(?:[1-689]|11))"
                 rf"{NO_UNIT}"),
        ("AGE", rf"\b(?P<it>{_OVER_89})(?i:[ -]?(?:(?:years?|yrs?|y)[ -](?:old|of age)|y/?o|y\.o\.)"
                rf"|[MF]\b(?<!9\dF)(?<!10\dF)"
                rf"|(?:th|st|nd|rd) birthday)"),
        ("AGE", rf"\b(?:(?i:aged?|age of|turn(?:s|ed|ing))[: ]{{1,2}}|{_PERSON}(?: is| was| am|['’][sm])"
                rf"(?: now)? "
                rf"|(?i:in (?:his|her|their|my) (?:early |mid-?|late )?))(?P<it>{_OVER_89}(?:['’]?s)?"
                rf"|nineties)"
                rf"(?:(?= years)|{NO_UNIT})(?! ?(?:lbs?|pounds|percent|°|degrees|bpm))"),
        ("RECORD", rf"(?<![\w.,/-])\d{{3}}-\d\d-\d{{4}}{NO_UNIT}"),
        ("PHONE", rf"(?<![\w.,/-])(?:\+\d{{1,3}}(?:[ .-]?\(?\d{{1,5}}\)?){{2,5}}(?<=\d{{2}})(?<!\+\d\d\d)"
                  rf"|(?:1[ .-])?(?:\(\d{{3}}\) ?|\d{{3}}[ .-])\d{{3}}[ .-]\d{{4}}|\(?0\d{{1,4}}\)?"
                  rf"(?:[ .-]?\d){{6,9}})"
                  rf"(?:,? ?(?i:x|ext\.?|extension) ?\d{{1,5}})?{NO_UNIT}"),
        ("PHONE", rf"\b(?i:(?:tele)?phone[ds]?|tel|ph|fax|mobile|mob|cell|call\w*|ring|rang|text|contact"
                  rf"|reach\w*|number|bleep|pager|ext)"
                  rf"\b(?:\W{{1,3}}[A-Za-z]+){{0,3}}?\W{{1,3}}(?P<it>\d{{3}}[ .-]?\d{{4}}"
                  rf"|\d{{10,11}}){NO_UNIT}"),
        ("PHONE", rf"\b(?i:(?:tele)?phone|tel|fax|mobile|cell)\b[\s.:#]{{1,3}}"
                  rf"(?P<it>(?:[ (.)-]{{0,2}}\d){{7,14}}|\d{{1,4}} \[PHONE]){NO_UNIT}"),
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
        ("ADDRESS", rf"\b(?i:zip(?: code)?|post ?code)(?: is)?\W{{1,3}}(?P<it>{_ZIP}|(?i:{_POSTCODE})"
                    r"|\d{3,6}(?:[ -](?:\d{2,4}|[A-Z]{2})\b)?)"),
        ("ADDRESS", rf"\b\d{{1,5}} (?:[a-z'’-]+,? ){{2,6}}(?:(?!of|to|is|at|by|on|up"
                    rf"|as)[a-z]{{2}} {_ZIP}){NO_UNIT}"),
        # What is left of an address whose end was recognised.
        ("ADDRESS", rf"(?:\[ADDRESS],? |\bFlat |\b{_FLAT},? |\b\d{{1,5}}[A-Za-z]? (?=[A-Z]))(?:"
                    rf"(?:{_PROPER}|\d{{1,4}}|y|of"
                    rf"|the),? ){{0,6}}\[ADDRESS]"),
        ("PHONE", rf"(?<![\w.,/-])[2-9]\d\d-(?:0\d{{3}}|\d{{3}}[1-9]){NO_UNIT}(?!\))"),
        ("RECORD", rf"(?<![\w.,/=-])[A-Z]{{1,4}}(?=(?:[/-]?\d){{6}})[/-]?\d+(?:[/-]\d+)+{NO_UNIT}"),
        # Whatever is called a number or an id, and has the look of one.
        ("RECORD", rf"(?:\b(?:(?i:number|identifier|serial|licen[cs]e|plate|registration|passport|certificate"
                   rf"|insurance|policy|plan|account|vin|no(?=\.))|ID|S/N)\b\.?|#)(?: is| was)?[ :#=]{{0,3}}"
                   rf"(?P<it>(?!{_YEAR}\b){_CODE}){NO_UNIT}"),
        ("PHONE", rf"(?<![\w.,/-])(?=(?:[ ().-]{{0,2}}\d){{9}})\(?\d{{2,4}}\)?([ .-])\d{{2,4}}"
                  rf"(?:\1\d{{2,4}}){{1,3}}"
                  rf"(?<!00){NO_UNIT}(?! \d)"),
        # A long bare number, unless it points into the literature.
        ("RECORD", rf"(?<![\w.,/=-])(?<!PMID )(?<!PMID: )(?!NCT|PMC|ISRCTN|CRD|rs\d|\d+000\b)"
                   rf"(?:\d{{0,4}}[A-Z]{{1,4}}-?\d{{6,}}[A-Z]?|\d{{7,}}){NO_UNIT}"),
    )
]  # fmt: skip
