"""The rest of a postal address, in any country's order, once a part of it is known."""

import re

from preceptor.core.lexicon import is_everyday
from preceptor.privacy.names import PARTICLES
from preceptor.privacy.patterns import NO_UNIT

_KNOWN = r"\[(?:ADDRESS|PLACE|NAME)]"
_UNIT = r"(?i:(?:apt|apartment|suite|ste|box)\.? ?#?\d{1,5}[a-z]?)\b"
_NUMBER = rf"\d{{1,6}}[A-Za-z]?{NO_UNIT}"
_PARTICLE = "|".join([*sorted(PARTICLES), "do", "du", "des"])
# A capitalised word that is followed by a colon is a heading, and by a word in lower case, a new sentence.
_WORD = rf"(?:[^\W\d_a-z][\w'’-]{{0,40}}+(?!:| (?!(?:{_PARTICLE}) )[a-z]{{3}})|[a-z]{{1,2}}\.|{_PARTICLE})"
_PIECE = rf"(?:{_KNOWN}|{_UNIT}|{_NUMBER}|{_WORD})(?!\w)"
_RUN = re.compile(rf"(?<![\w/.-]){_PIECE}(?:(?:(?<=\d)\.(?= ?[\n,]| {_UNIT}))?[ ,\n]{{1,4}}{_PIECE}){{1,24}}")
_STREET_BEFORE = re.compile(r"[^\W\d_]+ $")
_PART = re.compile(rf"(?P<known>\[(?:ADDRESS|PLACE)]|{_UNIT})|{_KNOWN}|(?P<number>\b\d\w*)")
_IS_ADDRESS = re.compile(
    rf"\[ADDRESS]|{_UNIT}(?s:.*)\d|\d(?s:.*){_UNIT}|\b[ADF]PO A[AEP] \d{{5}}"
    r"|\d \[NAME] \d|(?<!\d)(?!(?:19|20)\d\d\b)\d{1,6} \[PLACE]|\[PLACE] (?!(?:19|20)\d\d\b)\d{1,5}"
    r"(?! ?[a-z\d])"
)


def with_whole_addresses(text: str) -> tuple[str, int]:
    """The text, and how many addresses were new."""
    added = 0

    def whole(run: re.Match[str]) -> str:
        nonlocal added
        parts = list(_PART.finditer(run[0])) if _IS_ADDRESS.search(run[0]) else []
        # The name before an address is its addressee's.
        own = [part for part in parts if part["known"] or part["number"]]
        if len(own) < 2:
            return run[0]
        start, end = own[0].start(), own[-1].end()
        # In many countries the street comes before its number.
        street = _STREET_BEFORE.search(run[0], 0, start)
        if street and not is_everyday(street[0].strip()):
            start = street.start()
        added += "[ADDRESS]" not in run[0]
        return f"{run[0][:start]}[ADDRESS]{run[0][end:]}"

    return (_RUN.sub(whole, text) if re.search(r"\d", text) else text), added
