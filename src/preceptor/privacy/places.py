"""Places and organisations. Many diseases, scores and trials are named after one, and those must stay."""

import re
from collections.abc import Iterator

from preceptor.core.lexicon import is_word, word_set
from preceptor.privacy import medical_terms as medical
from preceptor.privacy.names import WORD, Stretch, has_no_capitals, is_drug
from preceptor.privacy.regions import is_state_code, is_state_or_larger

_FACILITY = (
    r"Hospitals?|Hosp|Infirmary|Clinics?|Cent(?:er|re)|Ctr|Hospice|Surgery|Practice|Pharmacy|Home"
    r"|Facility|Institute"
    r"|Memorial|General|Regional|Medical|Med|Health(?:care)?|Trust|University|College|School|Academy"
    r"|Prison|County"
    r"|Parish|Street|Road|Avenue|Boulevard|Lane|VA|Inc|Ltd|LLC|Corp"
)
_PROPER = r"(?:(?:St|Mt|Ft|Dr)\. ?)?[A-ZÀ-Þ][\w'’-]{0,40}+"
_NAME = rf"{_PROPER}(?: (?:(?:and|&|of|upon|on|de|del|la) )?{_PROPER}){{0,5}}"
_CAPITALISED = re.compile(rf"(?<![\w\[/'’-]){_NAME}")
_HAS_FACILITY = re.compile(rf"\b(?:{_FACILITY})\b")
_FACILITY_AFTER = re.compile(
    r"(?:['’]s)? (?:hospital|clinic|office|branch|campus|facility|surgery|practice|pharmacy|hospice"
    r"|infirmary|area|county"
    r"|(?:medical|health|care|nursing) (?:cent(?:er|re)|home)|ER|ED|A&E)\b"
)
_TYPED_FACILITY = re.compile(
    r"\b(?:at|in|to|from) (?:the )?((?:[a-z'’]+ ){1,3}(?:hospital|infirmary|hospice))\b"
)
# Where somebody is treated, lives or works.
_WHERE = re.compile(
    r"(?i)(?:\bat|@|\b(?:admitted|transferred|discharged|sent|taken|went|moved|presented|referred|back) "
    r"(?:to|from)"
    r"|\b(?:transfer|patient|resident) (?:from|of)|\b(?:works?|working|worked|employed) (?:for|by)"
    r"|\b(?:lives?|living|lived|resides?|residing|based|born) (?:in|near)|\b(?:attend|visit)(?:s|ed|ing)?)"
    r" (?:the |our |a )?$"
)
_NEAR = re.compile(
    r"(?i)(?:\b(?:in|from|to|near|under|of|with|by) (?:the |our )?|\[(?:PLACE|ADDRESS)],? (?:in )?)$"
)
_BELONGING = re.compile(r",? (?:of|from) ")
_HOSPITAL = re.compile(r" (?:Hospital|Medical Cent(?:er|re))$")
_SAINT = re.compile(r"(?:St|Saint|Mt|Mount|Ft|Fort)\b")
_NAMED_AFTER = re.compile(
    r"(?:['’]s?)?(?:[ -][\w'’]+){0,3}? (?:stud(?:y|ies)|trials?|cohort|rules?|criteria|scores?|scales?"
    r"|index|classification"
    r"|class|protocol|guidelines?|guidance|recommendations?|consensus|assessment|questionnaire|inventory"
    r"|model|equation"
    r"|formula|calculator|diet|fever|virus|disease|syndrome|encephalitis|chromosome|variant|strain"
    r"|mutation|wort|rats?|mice)\b",
    re.I,
)
_CONNECTING = word_set(
    "at in on for with from to and or the a an of by who is was has had after per under about"
)
_NO_NAMES = _CONNECTING | medical.ORDINARY | {"go", "nearest", "another"}
_PROFESSIONAL_BODY = re.compile(
    r"\b(?:Association|Society|Organi[sz]ation|Administration|Agency|Federation|Task Force|Initiative"
    r"|Committee|Council"
    r"|(?:College|Academy|Institutes?|Cent(?:er|re)s) (?:of|for)|National Institute)\b"
)
# With nothing else, these name a kind of place and not a particular one.
GENERIC = word_set(
    """a&e acute adult ambulatory and anticoagulation antenatal assessment asthma bay breast burn cancer
    cardiac care ccu center centre chest clinic clinical clinics college community coronary critical day
    dental department diabetes dialysis ed emergency ent er eye facility failure falls family fracture general
    gp hdu health healthcare heart high home hospice hospital hospitals icu infusion intensive internal itu
    kidney lab laboratory liver local maternity medical medicine memory mental micu nhs nicu nursing
    occupational of or outpatient outpatients pacu pain pcp pharmacy physical picu practice primary prison
    public rehab rehabilitation renal respiratory room school service services sexual sicu skilled sleep snf
    stroke surgery surgical team theatre therapy transplant trauma triage unit university urgent vascular
    walk-in ward wound"""
)
_SPECIALTY = re.compile(r"(?:olog(?:y|ic|ical)|iatr(?:y|ics?)|p(?:a)?edics?|etrics?|therapy|scopy|surgery)$")


def formed_places(text: str) -> Iterator[Stretch]:
    """Capitalised names that a word such as Hospital, or "admitted to", shows to be a place."""
    for found in _CAPITALISED.finditer(text):
        start, end = _trimmed(text, *found.span())
        name = text[start:end]
        is_facility = _HAS_FACILITY.search(name) and " " in name and not name.isupper()
        is_located = is_where(text, start) and (" " in name or not is_word(name)) and not name.isupper()
        if (is_facility or is_located or (_SAINT.match(name) and " " in name)) and _is_particular(
            text, start, end
        ):
            yield start, end
    if not has_no_capitals(text):
        return
    for found in _TYPED_FACILITY.finditer(text):
        words = found[1].split()[:-1]
        if _NO_NAMES.isdisjoint(words) and not _is_generic(words):
            yield found.span(1)


def modelled_place(
    text: str, start: int, end: int, is_location: bool, person_end: int | None
) -> Stretch | None:
    """The place, if that is what a model's location or organisation is.

    `person_end` is where the latest person's name ended. What they are "of" is their town or their employer.
    """
    if not _is_particular(text, start, end):
        return None
    name = text[start:end]
    has_setting = is_where(text, start) or _FACILITY_AFTER.match(text, end) or _HAS_FACILITY.search(name)
    if person_end is not None and _BELONGING.fullmatch(text, person_end, start) and not name.isupper():
        return start, end
    is_near = _NEAR.search(text, max(0, start - 20), start)
    if is_location:
        is_acronym = name.isupper() and len(name) < 5
        return (start, end) if has_setting or is_near or not is_acronym else None
    return (start, end) if has_setting or (is_near and " " in name and not name.isupper()) else None


def is_where(text: str, start: int) -> bool:
    return bool(_WHERE.search(text, max(0, start - 30), start))


def _is_particular(text: str, start: int, end: int) -> bool:
    name = text[start:end]
    words = re.findall(rf"{WORD}|&", name.lower())
    if name.istitle() and _HOSPITAL.search(name):
        return True
    if not words or is_state_or_larger(name) or is_state_code(name) or _is_generic(words):
        return False
    if _PROFESSIONAL_BODY.search(name) or is_drug(text, start, end) or text[end : end + 1].isdigit():
        return False
    if _HAS_FACILITY.search(name) and is_where(text, start):
        return True
    followers = (
        _NAMED_AFTER.match(text, start + len(name.split(" ")[0])),
        medical.EPONYM_CONTEXT.match(text, end),
    )
    return not any(
        each and _CONNECTING.isdisjoint(text[end : each.end()].lower().split()) for each in followers
    )


def _is_generic(words: list[str]) -> bool:
    return all(word in GENERIC or word in medical.ORDINARY or _SPECIALTY.search(word) for word in words)


def _trimmed(text: str, start: int, end: int) -> Stretch:
    """Without the ordinary word that opens a sentence, or that follows the name."""
    words = [word.span() for word in re.compile(r"\S+").finditer(text, start, end)]
    outer = (medical.ORDINARY | _CONNECTING) - GENERIC | {"and", "of"}
    while len(words) > 1 and text[slice(*words[0])].lower() in outer:
        del words[0]
    while len(words) > 1 and text[slice(*words[-1])].lower() in outer:
        del words[-1]
    return words[0][0], words[-1][1]
