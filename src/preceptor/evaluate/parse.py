"""Reading which option a written reply picks. A reply that does not clearly pick one is unreadable."""

import re
from collections.abc import Sequence

from preceptor.core.replies import without_thinking

_ANNOUNCEMENT = re.compile(
    r"\b(?:answer|(?:correct|best|right|final) (?:option|choice))\b"
    r"(?:[ \t]*\n|\s*(?:[:=\-–—→|]|\bis\b|\b(?:would|should|must) be\b|\btherefore\b|\b"
    r"(?:most )?likely\b))+\s*"
    r"|\bI (?:would |will )?(?:choose|pick|select|go with)\s+",
    re.I,
)
_DECLARED_CORRECT = re.compile(r"(?<![\w-])\(?([A-Z])\)? is (?:the )?(?:correct|right|best)\b")
_MARKUP = re.compile(
    r"^[ \t]*(?:>|[-+•](?= ))+|```\w*|[*_`$#\"“”{}]|\\(?:(?:begin|end|(?:text)?color)\{\w*\*?\}|[()\[\]])"
    r"|\\(?:[a-z]+(?=\s*[{(\[)\]])|displaystyle|q?quad|large|bf|rm|[ ,;:!\\])|</?(?:[biup]|em|strong|br"
    r"|span)>",
    re.I | re.M,
)
# A box or a tag announces what it holds.
_FRAME = re.compile(r"\\(?:boxed|fbox|framebox)\s*|<answer>|<\|begin_of_box\|>", re.I)
_FRAME_END = re.compile(r"</answer>|<\|end_of_box\|>", re.I)
_STRUCK = re.compile(r"~~[^~]*~~")
_FILLER = re.compile(r"[\s(\[']*(?:(?:option|choice|letter)\b[\s:(\[]*)?", re.I)
# After a letter, these words show that it is a label, and not the start of "A beta blocker" or "B cells".
_AFTER_LETTER = r"(?=[ \t]*(?:$|[\n.,:;!)\]|'(–—]|-\s)|\s+(?:because|since|as|is the|which|given)\b)"
_AFTER_WORD = r"(?=[ \t]*(?:$|[^\w\s])|[ \t]*\n|\s+(?:because|since|as)\b)"
# "A or B" picks nothing, but "Yes, no harm was seen" picks yes.
_JOINED = r"\)?\s*(?:,|/|,? ?\bor\b|,? ?\band\b)\s*\(?"
_NO_NEW_CLAUSE = r"\b(?! (?!or\b|and\b|are\b)\w+)"
# An announcement is followed by a label or an option, and so by no more text than this.
_LOOK_AHEAD = 2000


def read_choice(reply: str, labels: Sequence[str], options: Sequence[str]) -> int | None:
    """The last announced answer counts, since a model may change its mind; else the reply's opening."""
    text = _FRAME.sub(" answer: ", _FRAME_END.sub("\n", _STRUCK.sub("", without_thinking(reply))))
    text = _MARKUP.sub("", text).strip()
    picks = [
        (found.start(), _opening_choice(text[found.end() : found.end() + _LOOK_AHEAD], labels, options))
        for found in _ANNOUNCEMENT.finditer(text)
    ]
    picks += [
        (found.start(), labels.index(found[1]))
        for found in _DECLARED_CORRECT.finditer(text)
        if found[1] in labels
    ]
    if readable := [(place, pick) for place, pick in picks if pick is not None]:
        return max(readable)[1]
    listed = {line[1] for line in re.finditer(r"^\(?([A-Z])[.):]", text, re.M)} & set(labels)
    return None if len(listed) > 1 else _opening_choice(text, labels, options)


def _opening_choice(text: str, labels: Sequence[str], options: Sequence[str]) -> int | None:
    text = _FILLER.sub("", text, count=1)
    any_label = "|".join(map(re.escape, labels))
    if re.match(rf"(?i:{any_label}){_JOINED}(?i:{any_label}){_NO_NEW_CLAUSE}", text):
        return None
    # The text comes first, so that "E. coli" is not read as option E.
    wordings = [_MARKUP.sub("", option).strip().rstrip(".") for option in options]
    spelled = [
        index
        for index, wording in enumerate(wordings)
        if len(wording) > 2 or wording.isdigit()
        if re.match(re.escape(wording) + r"(?![.,]?\d)" + _AFTER_WORD, text, re.I)
    ]
    if spelled:
        return max(spelled, key=lambda index: len(options[index]))
    for index, label in enumerate(labels):
        own_text = rf"{label}\s+(?i:{re.escape(options[index].strip())})"
        pattern = rf"{label}{_AFTER_LETTER}|{own_text}|{label.lower()}(?:\)|\.?\s*$)"
        if re.match(pattern, text) if len(label) == 1 else re.match(label + _AFTER_WORD, text, re.I):
            # "C. difficile" begins with a species, and not with option C.
            species = re.match(rf"{label}\. ([a-z]{{4,}})(?:[.,]|\s*$)", text)
            return None if species and not options[index].strip().lower().startswith(species[1]) else index
    return None
