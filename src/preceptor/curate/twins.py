"""Whether two similar texts are duplicates, or twins that differ in something a patient could feel."""

import re
from collections import Counter
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from preceptor.curate.medical_names import BRANDS, DRUG_ENDING
from preceptor.curate.words import NEGATIONS, SIDES, UNITS, is_critical, word_set, words_of

EXACT, NEAR = "exact duplicate", "near duplicate"
# Each of these is also an ordinary word, so it matters when it comes, goes, or gives way to another like it.
TELLING = word_set(
    """one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty sixty
    seventy eighty ninety hundred thousand million half quarter single double triple once twice thrice every
    other second seconds minute minutes min hour hours hourly h hr hrs day days daily nightly week weeks
    weekly month months monthly year years yearly annually od bd bid tds tid qds qid prn qd qod qhs gram grams
    milligram milligrams microgram micrograms litre litres liter liters unit units mm cm tablet tablets
    capsule capsules drop drops puff puffs teaspoon tablespoon oral orally intravenous intravenously iv im sc
    po intramuscular subcutaneous intrathecal topical increase increased increases decrease decreased
    decreases reduce reduced reduces higher lower high low more less above below over under before after upper
    anterior posterior medial lateral both maximum minimum max positive present free ruled excluded unlikely
    likely avoid stop start continue contraindicated indicated failed unable able lack lacks lacking absence
    presence"""
)
_NEGATING = re.compile(r"^(?:non|un|in|im|ir|dis|anti|contra|an|a|hypo|hyper|brady|tachy)|(?:less|ful)$")
# Letter case is all that tells mM from mm, and MIU from mIU.
_CASED_UNIT = re.compile(r"\d ?([mµμnp]?M|MI?U)\b")


def duplication(first: str, second: str, similarity: float) -> str | None:
    """EXACT, NEAR, or None if the two must both be kept."""
    a, b = words_of(first), words_of(second)
    in_mixed_case = not any(text.isupper() or text.islower() for text in (first, second))
    if in_mixed_case and _CASED_UNIT.findall(first) != _CASED_UNIT.findall(second):
        return None
    if a == b:
        return EXACT
    allowed = int((1 - similarity) * max(len(a), len(b)) + 1e-9)
    if Levenshtein.distance(a, b, score_cutoff=allowed, score_hint=32) > allowed:
        return None
    changes = [
        (a[change.src_start : change.src_end], b[change.dest_start : change.dest_end], change.src_start)
        for change in Levenshtein.opcodes(a, b, score_hint=32)
        if change.tag != "equal"
    ]
    if any(_matters(old, new, a[max(0, place - 1) : place + len(old) + 1]) for old, new, place in changes):
        return None
    return None if _rearranged(changes, a) or _renamed(changes, b) else NEAR


def _matters(old: Sequence[str], new: Sequence[str], around: Sequence[str]) -> bool:
    if any(map(is_critical, (*old, *new))):
        return True
    before, after = (any(map(_is_telling, words)) for words in (old, new))
    if (before or after) and (len(old) != len(new) or (before and after) or not UNITS.isdisjoint(around)):
        return True
    return any(_opposed(first, second) for first in old[:20] for second in new[:20])


def _is_telling(word: str) -> bool:
    """Drugs are known by their endings, which a few ordinary words share."""
    return word in TELLING or word in BRANDS or bool(DRUG_ENDING.search(word))


def _opposed(first: str, second: str) -> bool:
    """As "febrile" and "afebrile" are, or "hypotension" and "hypertension"."""
    stems = [
        {word, _NEGATING.sub("", word, count=1), word[1:] * word.startswith("a")} for word in (first, second)
    ]
    return first != second and any(len(stem) > 3 for stem in stems[0] & stems[1])


def _rearranged(changes: Sequence[tuple[list[str], list[str], int]], words: Sequence[str]) -> bool:
    """ "No fever but cough" has the words of "no cough but fever", and two drugs can exchange their doses."""

    def is_bound(place: int, length: int) -> bool:
        before, after = words[max(0, place - 3) : place], words[place + length : place + length + 2]
        return not (NEGATIONS | SIDES).isdisjoint(before) or any(map(is_critical, (*before[-2:], *after)))

    swaps = {(tuple(old), tuple(new)) for old, new, _ in changes}
    return any((tuple(new), tuple(old)) in swaps and is_bound(place, len(old)) for old, new, place in changes)


def _renamed(changes: Sequence[tuple[list[str], list[str], int]], words: Sequence[str]) -> bool:
    """One leaflet filled in for another drug: a word that is replaced the same way wherever it stood."""
    swaps = Counter(
        pair for old, new, _ in changes if len(old) == len(new) for pair in zip(old, new, strict=True)
    )
    return any(count > 1 and old not in words for (old, _), count in swaps.items())
