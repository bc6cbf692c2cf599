"""Replacing identifiers with placeholders. This is not a legal de-identification.

Patterns find most of them, a name model finds more, and medical context overrules that model.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from preceptor.curate import medical_names as medical
from preceptor.curate.identifiers import PATTERNS
from preceptor.curate.texts import texts_of, with_texts
from preceptor.curate.words import word_set
from preceptor.files import Json

# For each text, the stretches that a model takes for people's names.
NameFinder = Callable[[Sequence[str]], list[list[tuple[int, int]]]]
Stretch = tuple[int, int]
NAME = "NAME"
PLACEHOLDER = re.compile(r"\[(?:NAME|DATE|PHONE|ADDRESS|EMAIL|RECORD)\]")

_WORD = r"(?<![^\W\d_])[^\W\d_]++(?:(?:-|['’](?!s\b))[^\W\d_]++){0,4}+"
_PARTICLES = word_set("van von der den de del della di da dos la le al el bin ibn")
_TITLE = r"Mr|Mrs|Ms|Miss|Mx|Dr|Drs|Prof|Professor|Doctor|Nurse|Sister|Sir|Dame|Rev|Master|Sgt|MRS|MISS|DR"
_KIN = (
    r"wife|husband|partner|son|daughter|mother|father|mum|mom|dad|brother|sister|niece|nephew|aunt|uncle|friend"
    r"|neighbou?r|carer|caregiver|grand(?:son|daughter|mother|father)|baby"
)
_FIELD = (
    r"(?:patient |full |first |last |family |given |sur|fore)?name|member|patient|pt|re|cc|from|to|attn"
    r"|author"
    r"|attending|consultant"
    r"|physician|surgeon|provider|pcp|gp|radiologist|pathologist|caller|next of kin|nok|contact|signed|\w+ by"
)
# What comes before a name. After the second kind, it could still be a drug or a disease.
_SURE_CUE = re.compile(
    rf"\b(?:(?:{_TITLE})\.?|(?i:my name is|name['’]s|(?:patient |full |first |last |sur|fore)?name ?:)) +"
    rf"(?=\w)"
)
_CUE = re.compile(
    rf"\b(?:(?i:{_KIN})[,:]? \(?|(?i:dear|named|signed by|seen by|dictated by|reported by|spoke (?:to|with)) "
    rf"|(?i:{_FIELD}) ?: *|(?i:regards|sincerely|thanks|faithfully),?\s+)(?=\w)"
)
_LOWER_CASE_CUE = re.compile(rf"\b(?:dr|mr|mrs|ms|nurse|my name is)\.? ({_WORD})")
_CREDENTIAL = re.compile(
    rf"((?:(?:{_WORD})\.? ){{0,2}}{_WORD}),? (?:MD|M\.D\.|RN|LPN|NP|DO|PA-C|PhD|PharmD|FRCS|FRCP|MRCP|MBBS)\b"
)
_BEFORE_DATE = re.compile(
    r"\b(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?,? )(?:the )?(?=\[DATE])"
)
_NEXT_WORD = re.compile(rf"(?P<gap>\.? |, |)(?P<word>{_WORD})")
_OPENING = re.compile(rf"\b(?=[A-Z])(?i:{'|'.join(map(re.escape, sorted(medical.ORDINARY)))})\b")
_CAPITALISED = re.compile(r"\b[A-ZÀ-Þ][a-zß-ÿ]+(?:[ -](?:[A-Z]\.? |O['’]|Ma?c)?[A-ZÀ-Þ][a-zß-ÿ]+){1,2}\b")
_INSTITUTION = re.compile(
    r"\b(?:National|American|United|Health|Medic|Institut|Cent(?:er|re)|Societ|Associat|Foundat|Univers|Depart"
    r"|Servic|Diseas|Syndrom|Emergenc|Care\b|Unit\b|Regist|Librar|Referenc|Genetic|Ontolog|Administrat)"
)
_SENTENCE = re.compile(r"\S.{0,400}?(?:(?<=[a-z]{3}[.!?])(?=\s)|$)|\S.{0,400}(?=\s)|\S{1,400}", re.M)


def scrubbed(texts: Sequence[str], find_names: NameFinder) -> tuple[list[str], Counter[str]]:
    """The texts of one record with their identifiers replaced, and how many of each kind there were."""
    patterned: list[tuple[str, str]] = []
    masked = [_without_patterns(text, patterned) for text in texts]
    counts = Counter(kind for kind, _ in patterned)
    cued = [list(_cued_names(text)) for text in masked]
    found = [own + more for own, more in zip(cued, _modelled_names(masked, cued, find_names), strict=True)]
    # Once a name is known, it goes wherever else the record has it.
    known = {
        word.lower()
        for text, spans in zip(masked, found, strict=True)
        for start, end in spans
        for word in re.findall(r"[^\W\d_]{3,}", text[start:end])
    }.difference(medical.ORDINARY, _PARTICLES)
    results = []
    for text, spans in zip(masked, found, strict=True):
        for start, end in reversed(_joined(text, [*spans, *_repeats(text, known)])):
            text = f"{text[:start]}[{NAME}]{text[end:]}"
            counts[NAME] += 1
        results.append(text)
    return results, counts


def scrubbed_record(record: Json, find_names: NameFinder) -> tuple[Json, Counter[str]]:
    """Its id and group are left to the caller."""
    texts, counts = scrubbed(list(texts_of(record)), find_names)
    remaining = iter(texts)
    return with_texts(record, lambda _: next(remaining)), counts


def identifiers_in(text: str) -> list[tuple[str, str]]:
    """The kind and text of each identifier that its form or a cue gives away, which needs no model."""
    found: list[tuple[str, str]] = []
    masked = _without_patterns(text, found)
    return found + [(NAME, masked[start:end]) for start, end in _cued_names(masked)]


def possible_names(text: str) -> list[tuple[str, str]]:
    """Two or three capitalised words in a row that are neither medicine nor an institution."""
    return [
        (NAME, found[0])
        for found in _CAPITALISED.finditer(_OPENING.sub(lambda word: word[0].lower(), text))
        if not _INSTITUTION.search(found[0]) and not _is_medical(text, *found.span())
    ]


@lru_cache(maxsize=8)
def _has_no_capitals(text: str) -> bool:
    return PLACEHOLDER.sub("", text).islower()


def _without_patterns(text: str, replaced: list[tuple[str, str]]) -> str:
    for kind, pattern in PATTERNS if re.search(r"[\d@]", text) else ():

        def placeholder(found: re.Match[str], kind: str = kind) -> str:
            start, end = found.span("it" if "it" in found.re.groupindex else 0)
            replaced.append((kind, found.string[start:end]))
            return f"{found.string[found.start() : start]}[{kind}]{found.string[end : found.end()]}"

        text = pattern.sub(placeholder, text)
    return _BEFORE_DATE.sub("", text)


def _cued_names(text: str) -> Iterator[Stretch]:
    for cue in _SURE_CUE.finditer(text):
        if (end := _end_of_name(text, cue.end())) > cue.end():
            yield cue.end(), end
    for cue in _CUE.finditer(text):
        end = _end_of_name(text, cue.end())
        # After "Re:" or "Patient:", one capitalised word is as likely to open a sentence.
        enough = ":" not in cue[0] or " " in text[cue.end() : end]
        if end > cue.end() and enough and not _is_medical(text, cue.end(), end):
            yield cue.end(), end
    for found in _LOWER_CASE_CUE.finditer(text):
        if (
            _has_no_capitals(text)
            and found[1] not in medical.ORDINARY
            and not found[1].endswith(("ed", "aid", "old"))
        ):
            yield found.span(1)
    for found in _CREDENTIAL.finditer(text):
        starts = (found.start() + word.start() for word in re.finditer(_WORD, found[1]))
        start = next((each for each in starts if _end_of_name(text, each) == found.end(1)), None)
        if start is not None and " " in text[start : found.end(1)]:
            yield start, found.end(1)


def _end_of_name(text: str, start: int) -> int:
    """Past up to four capitalised words or initials, as in "J. van der Berg" or "OKAFOR, Ada"."""
    end = place = start
    last = ""
    for _ in range(6):
        if not (found := _NEXT_WORD.match(text, place)):
            break
        gap, word, place = found["gap"], found["word"], found.end()
        is_initial = (
            len(word) == 1 and word.isupper() and (word not in "AI" or text[place : place + 1] == ".")
        )
        fits = {". ": len(last) == 1 or last == "St", ", ": last.isupper() and len(last) > 1}.get(gap, True)
        is_label = text[place : place + 1] == ":" and bool(last)
        is_acronym = word.isupper() and len(word) > 1 and last.istitle() and len(last) > 1 and len(word) < 4
        if word in _PARTICLES and fits:
            continue
        if not fits or is_label or is_acronym or not word.removeprefix("al-")[0].isupper():
            break
        if not is_initial and (
            word.lower() in medical.ORDINARY or (last and _is_drug(text, place - len(word), place))
        ):
            break
        end, last = place, word
    return end


def _modelled_names(
    texts: Sequence[str], cued: Sequence[list[Stretch]], find_names: NameFinder
) -> list[list[Stretch]]:
    """The model is slow, so it reads only the sentences that could hold a name not yet found."""
    asked = [
        (index, sentence.start(), sentence[0])
        for index, text in enumerate(texts)
        for sentence in _SENTENCE.finditer(text)
        if _could_hold_name(text, sentence, cued[index])
    ]
    found: list[list[Stretch]] = [[] for _ in texts]
    answers = find_names([_cased(sentence) for *_, sentence in asked]) if asked else []
    for (index, offset, sentence), spans in zip(asked, answers, strict=True):
        text = texts[index]
        words = [
            (offset + word.start(), offset + word.end())
            for word in re.finditer(_WORD, sentence)
            if any(start < word.end() and word.start() < end for start, end in spans)
            and word[0].lower() not in medical.ORDINARY
            and not PLACEHOLDER.match(text, offset + word.start() - 1)
        ]
        found[index] += [
            span for span in _joined(text, words) if span[1] - span[0] > 1 and not _is_medical(text, *span)
        ]
    return found


def _could_hold_name(text: str, sentence: re.Match[str], cued: Sequence[Stretch]) -> bool:
    if _has_no_capitals(text):
        return True
    for word in re.finditer(_WORD, PLACEHOLDER.sub(lambda each: " " * len(each[0]), sentence[0])):
        place = sentence.start() + word.start()
        capitalised = word[0][0].isupper() and (not word[0].isupper() or len(word[0]) > 4)
        if (
            capitalised
            and word[0].lower() not in medical.ORDINARY
            and not any(a <= place < b for a, b in cued)
        ):
            return True
    return False


def _cased(sentence: str) -> str:
    """The model goes by capitals, so it is shown them as usually written. Lengths stay the same."""

    def usual(word: re.Match[str]) -> str:
        shouted = (
            word[0].isupper() and len(word[0]) > 4 and word[0] not in ("PHONE", "ADDRESS", "EMAIL", "RECORD")
        )
        return word[0].title() if shouted and len(word[0].title()) == len(word[0]) else word[0]

    return sentence.lower() if _has_no_capitals(sentence) else re.sub(r"[^\W\d_]+", usual, sentence)


def _is_drug(text: str, start: int, end: int) -> bool:
    name = text[start:end].lower()
    known = name in medical.BRANDS or (len(name) > 7 and medical.DRUG_ENDING.search(name))
    return bool(known or medical.DOSE_AFTER.match(text, end))


def _is_medical(text: str, start: int, end: int) -> bool:
    words = re.findall(r"[^\W\d_]+", text[start:end].lower())
    eponyms = sum(word in medical.EPONYMS or word in _PARTICLES for word in words)
    if eponyms == len(words) or (eponyms > 1 and " " not in text[start:end]):
        return True
    # "Ann Lee's test" is her own, and "Allen's test" is not.
    one_name = " " not in text[start:end] or words[0] in _PARTICLES or text[end : end + 1] not in "'’"
    before = text[max(0, start - 20) : start]
    if one_name and (medical.EPONYM_CONTEXT.match(text, end) or medical.ANATOMY_BEFORE.search(before)):
        return True
    is_gene_or_acronym = len(words) == 1 and (
        text[end : end + 1].isdigit() or (text[start:end].isupper() and end - start < 5)
    )
    return is_gene_or_acronym or _is_drug(text, start, end) or bool(medical.DRUG_CUE.search(before))


def _repeats(text: str, known: set[str]) -> Iterator[Stretch]:
    for word in re.finditer(r"[^\W\d_]{3,}", text) if known else ():
        name, rest = word[0].lower(), text[word.end() : word.end() + 80]
        if (
            name not in known
            or not (word[0][0].isupper() or _has_no_capitals(text))
            or PLACEHOLDER.match(text, word.start() - 1)
        ):
            continue
        context = medical.EPONYM_CONTEXT.match(rest)
        possessive = rest[:1] in ("'", "’")
        disease = name in medical.EPONYMS and (context or re.match(r"['’]s?(?![ ]?\w)", rest))
        if not (disease or (context and (not possessive or medical.DISEASE_CONTEXT.match(rest)))):
            yield word.span()


def _joined(text: str, spans: Sequence[Stretch]) -> list[Stretch]:
    """The parts of one name as one span, with the initials before it."""
    joined: list[Stretch] = []
    for start, end in sorted(spans):
        initials = re.search(r"(?<![\w./])(?:[A-Z](?:\. ?|['’])){1,3}$", text[max(0, start - 10) : start])
        start -= len(initials[0]) if initials else 0
        between = text[joined[-1][1] : start].strip(" -") if joined else "apart"
        if all(word in _PARTICLES for word in between.split(" ") if word):
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined
