"""Cutting a text into sentences, and those into the single claims that they join."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from preceptor.core.text import passages, sentence_spans
from preceptor.evaluate.facts.stems import stems

# A longer run without a full stop would leave a model no room for the evidence.
LONGEST_SENTENCE = 400
_MARKER = re.compile(r"(?:[\s>#*•·-]*\s)?(?:\(?\d{1,2}[.)](?:\s+|$))?")
_NEXT_NUMBER = re.compile(r"(?<=\.)\s+\d{1,2}[.)]$")
_HEADING = re.compile(r"[^\d:.!?]{1,60}:[\s*_]*|[A-Z][A-Z /&-]{7,60}|\*\*[^\d.!?]{1,60}\*\*")
_ABBREVIATION = re.compile(r"\b(?:[a-zA-Z]\.){2,}$|\b(?:approx|no|tabs?|caps?|hrs?|mg|mcg|ml)\.$")
_JOINT = re.compile(
    r"\([^()]*\)|\b(?:between|both) \S+(?: \S+)? and |\d (?:and|or) (?=\d|a half)"
    r"|(?P<joint>;\s+(?:(?:and|but) )?|,\s+(?!\d{4}\b)(?:(?:and|or|but|nor) )?| (?:and|or|but|nor"
    r"|as well as|who|with) )",
    re.I,
)
_NEGATION = re.compile(r"\b(?:no|not|never|neither|without|den(?:y|ies|ied)|negative for)\b|n['’]t\b", re.I)
_NEW_CLAUSE = re.compile(
    r"(?:i|you|he|she|it|we|they|there|the patient|has|have|had|is|was|does|did)\b", re.I
)


@dataclass(frozen=True)
class Statement:
    start: int
    end: int
    # As a model is to read it: with the heading or the negation that it stands under.
    text: str
    # Of a sentence that joins several claims.
    parts: tuple[Statement, ...] = ()


def statements(text: str) -> list[Statement]:
    """A heading claims nothing itself, and gives its meaning to the fragments below it."""
    found, heading = [], ""
    spans = list(_sentences(text))
    for start, end in spans:
        sentence = _unmarked(text[start:end])
        if _is_heading(text, start, end) and end != spans[-1][1]:
            heading = sentence.rstrip(": ").capitalize() + ": "
        else:
            is_fragment = len(sentence.split()) <= 4 and ":" not in sentence
            found.append(
                Statement(start, end, (heading if is_fragment else "") + sentence, _parts(text, start, end))
            )
    return found


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    """Without the numbers and bullets of a list."""
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        if spans and _runs_on(text, *spans[-1], start):
            start = spans.pop()[0]
        spans.append((start, end))
    for start, end in spans:
        marker, next_number = _MARKER.match(text, start, end), _NEXT_NUMBER.search(text, start, end)
        start, end = marker.end() if marker else start, next_number.start() if next_number else end
        for piece in passages(text[start:end], LONGEST_SENTENCE):
            if re.search(r"[^\W_]", piece):
                yield start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
            start += len(piece)


def _runs_on(text: str, start: int, end: int, following: int) -> bool:
    """As "5 mg p.o. daily" does."""
    is_abbreviated = _ABBREVIATION.search(text[max(start, end - 12) : end])
    return bool(is_abbreviated) and "\n" not in text[end:following] and text[following].islower()


def _is_heading(text: str, start: int, end: int) -> bool:
    line_start = text.rfind("\n", 0, start) + 1
    if "#" in text[line_start:start]:
        return True
    is_alone = not text[line_start:start].strip() and text[end : end + 3].lstrip(" \t")[:1] == "\n"
    is_form = _HEADING.fullmatch(text, start, end)
    # "NO KNOWN ALLERGIES" is a claim, in whatever letters.
    return bool(is_alone and is_form) and (":" in text[start:end] or not _NEGATION.search(text, start, end))


def _parts(text: str, start: int, end: int) -> tuple[Statement, ...]:
    """A negation carries over a list: "no fever, cough or pain" holds three."""
    parts: list[Statement] = []
    negation = ""
    for joint, first, last in _pieces(text, start, end):
        own = _unmarked(text[first:last]).rstrip(".")
        if ";" in joint or "but" in joint.lower() or _NEW_CLAUSE.match(own):
            negation = ""
        is_negated = _NEGATION.search(own)
        parts.append(Statement(first, last, _as_sentence(own if is_negated else negation + own)))
        negation = "no " if is_negated else negation
    return tuple(parts) if len(parts) > 1 else ()


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
    """The stretches between commas and conjunctions, each with the joint before it."""
    joint, first = "", start
    for found in _JOINT.finditer(text, start, end):
        if found["joint"] and _stands_alone(text[first : found.start()], found[0], text[found.end() : end]):
            yield joint, first, found.start()
            joint, first = found[0], found.end()
    if stems(text[first:end]):
        yield joint, first, end


def _stands_alone(piece: str, joint: str, rest: str) -> bool:
    """Not "however", "presently" before a clause, or "taken" before "with food"."""
    leads_on = joint.strip().lower() in ("with", "who") or (joint.strip() == "," and _NEW_CLAUSE.match(rest))
    return len(stems(piece)) > (1 if leads_on else 0)


def _as_sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith(("?", "!")) else ".")


def _unmarked(text: str) -> str:
    return " ".join(re.sub(r"\*\*|__|`", "", text).split())
