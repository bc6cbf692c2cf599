"""Whether two similar texts are copies. They are only if each difference is known to be harmless."""

import re
from collections.abc import Sequence
from itertools import groupby

from rapidfuzz.distance import Indel, Levenshtein

from preceptor.core.lexicon import is_slip, word_set
from preceptor.curate.boilerplate import split_margins, without_boilerplate
from preceptor.curate.words import is_critical, words_of

EXACT, NEAR = "exact duplicate", "near duplicate"
# The second text is the first with a further heading. Nothing is lost if it is the one that stays.
FULLER = "fuller"
# With these a space matters: "a typical" is not "atypical".
PREFIXES = word_set("a an in")
DOUBLED = word_set("a and for in is of on the to with")
# Letter case is all that tells mM from mm, and MIU from mIU.
_CASED_UNIT = re.compile(r"\d ?([mµμnp]?M|MI?U)\b")
_SIGN_AT_LINE_END = re.compile(r"\b(?:\w{0,8}[A-Z]|[A-Z][a-z])-(?=\n)")
_EMPTY_CELL = re.compile(r"(?:^|\|) *(?=\|)", re.M)


def duplication(first: str, second: str, similarity: float) -> str | None:
    """EXACT, NEAR, FULLER, or None if the two must both be kept."""
    in_mixed_case = not any(text.isupper() or text.islower() for text in (first, second))
    if in_mixed_case and _CASED_UNIT.findall(first) != _CASED_UNIT.findall(second):
        return None
    if (
        _empty_cells(first) != _empty_cells(second)
        or _loses_sign(first, second)
        or _loses_sign(second, first)
    ):
        return None
    if words_of(first) == words_of(second):
        return EXACT
    first, second = without_boilerplate(first), without_boilerplate(second)
    if similarity < 1 and _are_alike(first, second, similarity):
        return NEAR
    (own, body), (others, other_body) = split_margins(first), split_margins(second)
    ours, theirs = ({" ".join(words_of(line)) for line in lines} for lines in (own, others))
    if (
        similarity == 1
        or not (ours < theirs or theirs < ours)
        or not _are_alike(body, other_body, similarity)
    ):
        return None
    return FULLER if ours < theirs else NEAR


def _are_alike(first: str, second: str, similarity: float) -> bool:
    a, b = words_of(first), words_of(second)
    allowed = int((1 - similarity) * max(len(a), len(b)) + 1e-9)
    if not a or Levenshtein.distance(a, b, score_cutoff=allowed, score_hint=32) > allowed:
        return False
    for is_equal, run in groupby(Indel.opcodes(a, b), key=lambda change: change.tag == "equal"):
        changes = list(run)
        old, new = (
            a[changes[0].src_start : changes[-1].src_end],
            b[changes[0].dest_start : changes[-1].dest_end],
        )
        beside = [
            *a[max(0, changes[0].src_start - 1) : changes[0].src_start],
            *a[changes[-1].src_end : changes[-1].src_end + 1],
        ]
        if not (is_equal or _is_harmless(old, new, beside)):
            return False
    return True


def _is_harmless(old: Sequence[str], new: Sequence[str], beside: Sequence[str]) -> bool:
    if any(map(is_critical, (*old, *new))):
        return False
    if "".join(old) == "".join(new):
        return PREFIXES.isdisjoint((*old[:-1], *new[:-1]))
    if not old or not new:
        # A word that was typed twice.
        return " ".join((*old, *new)) in DOUBLED.intersection(beside)
    return len(old) == len(new) and all(x == y or is_slip(x, y) for x, y in zip(old, new, strict=True))


def _loses_sign(text: str, other: str) -> bool:
    """A hyphen that ends a line is read as a break in a word, but after "Rh" it may be a minus."""
    signed = _SIGN_AT_LINE_END.findall(text) if "-\n" in text else []
    return any(other.lower().count(each.lower()) != text.lower().count(each.lower()) for each in signed)


def _empty_cells(text: str) -> list[int]:
    """How many cells come before each empty one. The words alone do not show which column a dose is in."""
    if "|" not in text:
        return []
    body = without_boilerplate(text)
    rows = (line.strip() for line in body.split("\n") if "|" in line and re.search(r"\d", line))
    return [row.count("|", 0, gap.end()) for row in rows for gap in _EMPTY_CELL.finditer(row)]
