"""People's names: those that a cue gives away, and whether a word that a model takes for one is medicine."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from preceptor.core.lexicon import is_word, word_set
from preceptor.privacy import medical_terms as medical
from preceptor.privacy.patterns import PLACEHOLDER

Stretch = tuple[int, int]

WORD = r"(?<![^\W\d_])[^\W\d_]++(?:(?:-|['’](?!s\b))[^\W\d_]++){0,4}+"
PARTICLES = word_set("van von der den de del della di da dos la le al el bin ibn ap")
_TITLE = r"Mr|Mrs|Ms|Miss|Mx|Dr|Drs|Prof|Sir|Dame|Rev|Sgt|MRS|MISS|DR"
# These also begin the name of a job, such as Nurse Practitioner.
_JOB = re.compile(
    r"(?i)(?:practitioner|specialist|consultant|manager|prescriber|educator|led|lead|triage|midwife|assistant|associate"
    r"|co-?ordinator|navigator|supervisor|clinician|an(?:a)?esthetist|practice|advice|station|notes?|visit|line|review"
    r"|appointment|assessment|team|office)s?\b"
)
_ROLE = re.compile(r"\b(?:Professor|Doctor|Nurse|Sister|Master) +(?=[A-Z])")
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
_LOWER_CASE_CUE = re.compile(rf"\b(?:dr|mr|mrs|ms|nurse|my name is)\.? ({WORD})")
_CREDENTIAL = re.compile(
    rf"((?:(?:{WORD})\.? ){{0,2}}{WORD}),? (?:MD|M\.D\.|RN|LPN|NP|DO|PA-C|PhD|PharmD|FRCS|FRCP|MRCP|MBBS)\b"
)
_LAST_INITIAL = re.compile(r" (?:[A-Z](?=\.)|[B-HJ-Z](?=[,;)?]|$))")
_NEIGHBOUR_BEFORE = re.compile(r"(?<![\w\[])([^\W\d_]{3,})(?: |(?<=[A-Z]{4}), )$")
_NEIGHBOUR_AFTER = re.compile(r"(?: |(?<=[A-Z]{4}), )([^\W\d_]{3,})\b(?!:)")
_NEXT_WORD = re.compile(rf"(?P<gap>\.? |, |)(?P<word>{WORD})")
_OPENING = re.compile(rf"\b(?=[A-Z])(?i:{'|'.join(map(re.escape, sorted(medical.ORDINARY)))})\b")
_CAPITALISED = re.compile(r"\b[A-ZÀ-Þ][a-zß-ÿ]+(?:[ -](?:[A-Z]\.? |O['’]|Ma?c)?[A-ZÀ-Þ][a-zß-ÿ]+){1,2}\b")
_INSTITUTION = re.compile(
    r"\b(?:National|American|United|Health|Medic|Institut|Cent(?:er|re)|Societ|Associat|Foundat|Univers|Depart"
    r"|Servic|Diseas|Syndrom|Emergenc|Care\b|Unit\b|Regist|Librar|Referenc|Genetic|Ontolog|Administrat)"
)


def possible_names(text: str) -> list[tuple[str, str]]:
    """Two or three capitalised words in a row that are neither medicine nor an institution."""
    return [
        ("NAME", found[0])
        for found in _CAPITALISED.finditer(_OPENING.sub(lambda word: word[0].lower(), text))
        if not _INSTITUTION.search(found[0]) and not is_medical(text, *found.span())
    ]


@lru_cache(maxsize=8)
def has_no_capitals(text: str) -> bool:
    return PLACEHOLDER.sub("", text).islower()


def cued_names(text: str) -> Iterator[Stretch]:
    for cue in _SURE_CUE.finditer(text):
        if (end := _end_of_name(text, cue.end())) > cue.end():
            yield cue.end(), end
    for cue in _ROLE.finditer(text):
        end = _end_of_name(text, cue.end())
        if end > cue.end() and not _JOB.match(text, cue.end()):
            yield cue.end(), end
    for cue in _CUE.finditer(text):
        end = _end_of_name(text, cue.end())
        # After "Re:" or "Patient:", one capitalised word is as likely to open a sentence.
        enough = ":" not in cue[0] or " " in text[cue.end() : end]
        if end > cue.end() and enough and not is_medical(text, cue.end(), end):
            yield cue.end(), end
    for found in _LOWER_CASE_CUE.finditer(text):
        if (
            has_no_capitals(text)
            and found[1] not in medical.ORDINARY
            and not found[1].endswith(("ed", "aid", "old"))
        ):
            yield found.span(1)
    for found in _CREDENTIAL.finditer(text):
        starts = (found.start() + word.start() for word in re.finditer(WORD, found[1]))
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
        if word in PARTICLES and fits:
            continue
        if not fits or is_label or is_acronym or not word.removeprefix("al-")[0].isupper():
            break
        if not is_initial and (
            word.lower() in medical.ORDINARY or (last and is_drug(text, place - len(word), place))
        ):
            break
        end, last = place, word
    return end


def is_drug(text: str, start: int, end: int) -> bool:
    name = text[start:end].lower()
    known = name in medical.BRANDS or (len(name) > 7 and medical.DRUG_ENDING.search(name))
    return bool(known or medical.DOSE_AFTER.match(text, end))


def is_medical(text: str, start: int, end: int) -> bool:
    words = re.findall(r"[^\W\d_]+", text[start:end].lower())
    eponyms = sum(word in medical.EPONYMS or word in PARTICLES for word in words)
    if eponyms == len(words) or (eponyms > 1 and " " not in text[start:end]):
        return True
    # "Ann Lee's test" and "Ann Lee test results" are her own, and "Allen's test" is not.
    one_name = " " not in text[start:end] or words[0] in PARTICLES
    context = medical.EPONYM_CONTEXT if one_name else medical.AFTER_TWO_NAMES
    before = text[max(0, start - 20) : start]
    if context.match(text, end) or (one_name and medical.ANATOMY_BEFORE.search(before)):
        return True
    is_gene_or_acronym = len(words) == 1 and (
        text[end : end + 1].isdigit() or (text[start:end].isupper() and end - start < 5)
    )
    return is_gene_or_acronym or is_drug(text, start, end) or bool(medical.DRUG_CUE.search(before))


def repeats(text: str, known: set[str]) -> Iterator[Stretch]:
    if not known:
        return
    for word in re.finditer(r"[^\W\d_]{3,}", text):
        name, rest = word[0].lower(), text[word.end() : word.end() + 80]
        if (
            name not in known
            or not (word[0][0].isupper() or has_no_capitals(text))
            or PLACEHOLDER.match(text, word.start() - 1)
        ):
            continue
        context = medical.EPONYM_CONTEXT.match(rest)
        possessive = rest[:1] in ("'", "’")
        disease = name in medical.EPONYMS and (context or re.match(r"['’]s?(?![ ]?\w)", rest))
        if not (disease or (context and (not possessive or medical.DISEASE_CONTEXT.match(rest)))):
            yield word.span()


def with_neighbours(text: str, start: int, end: int) -> Stretch:
    """A model often finds only half of a rare name. The other half is capitalised, and no English word."""
    before = _NEIGHBOUR_BEFORE.search(text, max(0, start - 40), start)
    if before and _is_unknown(text, *before.span(1)):
        start = before.start(1)
    while (after := _NEIGHBOUR_AFTER.match(text, end)) and _is_unknown(text, *after.span(1)):
        end = after.end(1)
    return start, end


def is_foreign_name(text: str, start: int, end: int) -> bool:
    words = re.findall(WORD, text[start:end])
    return text[start:end].istitle() and not any(map(is_word, words)) and not is_medical(text, start, end)


def _is_unknown(text: str, start: int, end: int) -> bool:
    word = text[start:end]
    return not (
        word.islower() or is_word(word) or word.lower() in medical.ORDINARY or is_medical(text, start, end)
    )


def joined(text: str, spans: Sequence[Stretch]) -> list[Stretch]:
    """The parts of one name as one span, with its initials."""
    merged: list[Stretch] = []
    for start, end in sorted(spans):
        initials = re.search(r"(?<![\w./])(?:[A-Z](?:\. ?|['’])){1,3}$", text[max(0, start - 10) : start])
        start -= len(initials[0]) if initials else 0
        if initial := _LAST_INITIAL.match(text, end):
            end = initial.end()
        between = text[merged[-1][1] : start].strip(" -.") if merged else "apart"
        is_one = merged and (text[merged[-1][1] : start][:1] != "." or text[merged[-1][1] - 2] in " .")
        if is_one and all(word in PARTICLES for word in between.split(" ") if word):
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged
