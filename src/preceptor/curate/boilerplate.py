"""What a publisher, a printer or a website puts around a text: lines that can say nothing about a patient."""

import re

from preceptor.core.lexicon import is_everyday, word_set

LONGEST = 300
# A line of boilerplate has one of these, and may then hold any everyday word.
NOTICES = (
    "©", "copyright", "rights reserved", "downloaded", "reprinted", "cookie", "javascript", "subscribe",
    "newsletter", "advertisement", "privacy policy", "terms of use", "disclaimer", "creative commons",
)  # fmt: skip
# Or one of these.
MARKERS = word_set(
    """© copyright copyrighted reserved page pages downloaded download printed reprinted retrieved accessed
    updated revised reviewed published exported generated archived licence license licensed doi http https www
    isbn issn pmid cookie cookies javascript subscribe unsubscribe newsletter advertisement facebook twitter
    login privacy disclaimer confidential confidentiality uncontrolled substitute informational educational
    click skip menu iphone leaflet version trademark commons terms internal"""
)
# Or else it is a letterhead, with one of these among capitalised words.
LETTERHEAD = word_set("hospital hospitals trust nhs clinic department university centre center journal home")
# Its other words are from here, or are names, numbers and addresses.
WORDS = word_set(
    """a about accept access addressee advice agree all an and any are article as at attachments author
    authors available back be browser browsing by com commons conditions contact content continue continuing
    copies copy creative date dated details distributed distribution do document e edition email end error
    experience follow for from general gov has have here html if in inc information intended internal is issue
    it its last llc ltd mail main may medical message more my navigation next not notice of on online only
    open or org original our patient pdf permission personal please policy pp previous print professional
    prohibited property purposes read received recipient reproduced reproduction reviewed rights search see
    sent settings share sign site solely source terms text the this to top trademarks uk under up us use used
    uses using visit vol volume was we web website when with without you your"""
)
_KNOWN = MARKERS | LETTERHEAD | WORDS
MOST_NAMES, MARGIN_LINES = 8, 3
_ADDRESS = re.compile(r"(?:https?://|www\.|10\.\d{4,}/)\S+|\S{1,64}@\S+")
_NOTICE = re.compile("|".join(NOTICES))
_WORD = re.compile(r"©|[^\W\d_]+")
_QUANTITY = re.compile(r"\d ?(?:%|(?:m?c?g|µg|ml|iu|units?|mmol)\b)", re.I)
_NEGATION = word_set("no not never without")


def without_boilerplate(text: str) -> str:
    """It may be any line, or the first or last sentences of one."""
    return "\n".join(map(_trimmed, text.split("\n")))


def split_margins(text: str) -> tuple[list[str], str]:
    """The lines above and below the prose that are no sentences, such as a running head, and the rest."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    margins: list[str] = []
    # A line of wrapped prose is about as long as the others.
    longest = min(LONGEST // 3, max(map(len, lines), default=0) // 2)
    for end in (0, -1):
        for _ in range(MARGIN_LINES):
            if len(lines) > 1 and len(lines[end]) <= longest and _is_margin(lines[end]):
                margins.append(lines.pop(end))
    return margins, "\n".join(lines)


def _is_margin(line: str) -> bool:
    is_sentence = line[-1] in ".!?" or line[0].islower()
    return not is_sentence and not _QUANTITY.search(line)


def _trimmed(line: str) -> str:
    if _is_boilerplate(line):
        return ""
    while ". " in line:
        first, _, rest = line.partition(". ")
        if not _is_boilerplate(f"{first}."):
            break
        line = rest
    while ". " in line:
        rest, _, last = line.rpartition(". ")
        if not _is_boilerplate(last):
            break
        line = f"{rest}."
    return line


def _is_boilerplate(segment: str) -> bool:
    if not 1 < len(segment) <= LONGEST:
        return False
    is_notice = _NOTICE.search(segment.lower())
    # Most sentences end here, at one of their first words.
    if not is_notice and any(
        w not in _KNOWN and w.islower() and w.isalpha() and w[1:] for w in segment.split()
    ):
        return False
    rest, addresses = _ADDRESS.subn(" ", segment)
    words = _WORD.findall(rest)
    lowered = [word.lower() for word in words]
    is_marked = addresses or not MARKERS.isdisjoint(lowered)
    if not (is_marked or not LETTERHEAD.isdisjoint(lowered)) or _QUANTITY.search(rest):
        return False
    others = [word for word in words if word.lower() not in _KNOWN and len(word) > 1]
    if is_notice:
        others = [word for word in others if not is_everyday(word)]
    # In a heading every word has a capital, so beside a negation none is taken for a name.
    if (
        len(others) > MOST_NAMES
        or any(map(str.islower, others))
        or (others and not _NEGATION.isdisjoint(lowered))
    ):
        return False
    if is_marked:
        # In "Aspirin is on page 2." the first word has its capital from the sentence, and is no name.
        is_sentence = segment.rstrip().endswith(".") and len(words) > 1 and words[1].islower()
        return not (is_sentence and words[0] in others)
    if " | " in segment and not others and not re.search(r"\d", segment):
        return _NEGATION.isdisjoint(lowered)
    is_title = all(not word.islower() or word in ("of", "and", "for", "the", "s") for word in words)
    return (
        is_title
        and not segment.rstrip().endswith(".")
        and ":" not in segment
        and _NEGATION.isdisjoint(lowered)
    )
