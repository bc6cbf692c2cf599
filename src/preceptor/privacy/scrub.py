"""Replacing identifiers with placeholders. This is not a legal de-identification.

Patterns find those that have a form. A model finds people and places, and medical context overrules it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

from preceptor.core.lexicon import is_everyday, is_word
from preceptor.core.text import passages, sentence_spans
from preceptor.privacy import medical_terms as medical
from preceptor.privacy import names, places
from preceptor.privacy.addresses import with_whole_addresses
from preceptor.privacy.entities import Entity, EntityFinder
from preceptor.privacy.names import WORD
from preceptor.privacy.patterns import PATTERNS, PLACEHOLDER
from preceptor.privacy.regions import is_state_or_larger

NAME, PLACE = "NAME", "PLACE"
# Many answers rightly repeat the clinic's name or its website, and an age alone names nobody.
IMPERSONAL = ("URL", "AGE")
# How sure the model has to be that an everyday word, or a rarer one, is a name.
SURE, LIKELY = 0.9, 0.5
_BEFORE_DATE = re.compile(
    r"\b(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?,? )(?:the )?(?=\[DATE])"
)
# A longer sentence is shown to the name model in parts.
LONGEST_SENTENCE = 400


def scrubbed(
    records: Sequence[Sequence[str]], finder: EntityFinder
) -> Iterator[tuple[list[str], Counter[str]]]:
    """Each record's texts with their identifiers replaced, and how many of each kind there were.

    The model reads all the records at once, since one seldom fills a batch.
    """
    patterned: list[list[tuple[str, str]]] = [[] for _ in records]
    masked = [
        _without_patterns(text, own) for texts, own in zip(records, patterned, strict=True) for text in texts
    ]
    found = [_by_rules(text) for text in masked]
    for index, entity in _by_model(masked, found, finder):
        found[index].append(entity)
    bounds = pairwise(accumulate(map(len, records), initial=0))
    for (start, end), own in zip(bounds, patterned, strict=True):
        results, counts = _replaced(masked[start:end], found[start:end])
        yield results, counts + Counter(kind for kind, _ in own)


def _replaced(masked: Sequence[str], found: Sequence[list[Entity]]) -> tuple[list[str], Counter[str]]:
    """The texts of one record."""
    counts = Counter[str]()
    # Once a name or a place is known, it goes wherever else the record has it.
    known = {
        kind: {
            word.lower()
            for text, own in zip(masked, found, strict=True)
            for entity in own
            if entity.kind == kind
            for word in re.findall(r"[^\W\d_]{3,}", text[entity.start : entity.end])
            if kind == NAME or not (is_everyday(word) or word.lower() in places.GENERIC)
        }.difference(medical.ORDINARY, names.PARTICLES)
        for kind in (NAME, PLACE)
    }
    results = []
    for text, own in zip(masked, found, strict=True):
        own += (Entity(*span, kind) for kind, words in known.items() for span in names.repeats(text, words))
        pieces, done = list[str](), 0
        for entity in _merged(text, own):
            pieces += (text[done : entity.start], f"[{entity.kind}]")
            done = entity.end
            counts[entity.kind] += 1
        result, addresses = with_whole_addresses("".join(pieces) + text[done:])
        counts["ADDRESS"] += addresses
        results.append(result)
    return results, counts


def personal_identifiers(text: str, guess_names: bool = False) -> list[tuple[str, str]]:
    """The kind and text of each that its form or a cue gives away, which needs no model."""
    patterned: list[tuple[str, str]] = []
    masked = _without_patterns(text, patterned)
    found = [(kind, each) for kind, each in patterned if kind not in IMPERSONAL and not each.isalpha()]
    found += [(NAME, masked[start:end]) for start, end in names.cued_names(masked)]
    return found + names.possible_names(text) if guess_names else found


def _without_patterns(text: str, replaced: list[tuple[str, str]]) -> str:
    for kind, pattern in PATTERNS:

        def placeholder(found: re.Match[str], kind: str = kind) -> str:
            start, end = found.span("it" if "it" in found.re.groupindex else 0)
            replaced.append((kind, found.string[start:end]))
            return f"{found.string[found.start() : start]}[{kind}]{found.string[end : found.end()]}"

        text = pattern.sub(placeholder, text)
    return _BEFORE_DATE.sub("", text)


def _by_rules(text: str) -> list[Entity]:
    found = [Entity(*span, NAME) for span in names.cued_names(text)]
    return found + [Entity(*span, PLACE) for span in places.formed_places(text)]


def _by_model(
    texts: Sequence[str], ruled: Sequence[list[Entity]], finder: EntityFinder
) -> list[tuple[int, Entity]]:
    """A general model is slow and goes by capitals, so it reads only the sentences that could hold more."""
    unread = [index for index, text in enumerate(texts) if re.search(r"\w", PLACEHOLDER.sub("", text))]
    asked = [
        (index, start, sentence)
        for index in unread
        for start, sentence in _sentences(texts[index])
        if _could_hold_name(texts[index], start, sentence, ruled[index])
    ]
    if unread and finder.is_specialised:
        answers = zip(unread, finder([texts[index] for index in unread]), strict=True)
        return [(index, entity) for index, tokens in answers for entity in _as_told(texts[index], tokens)]
    found = []
    for (index, offset, sentence), tokens in zip(
        asked, finder([_cased(each) for *_, each in asked]) if asked else [], strict=True
    ):
        words = [
            replace(word, start=offset + word.start, end=offset + word.end)
            for word in _words(sentence, tokens)
        ]
        found += [(index, entity) for entity in _in_context(texts[index], words)]
    return found


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    for start, end in sentence_spans(text):
        for part in passages(text[start:end], LONGEST_SENTENCE):
            yield start, part
            start += len(part)


def _words(text: str, tokens: Sequence[Entity], pattern: str = WORD) -> Iterator[Entity]:
    """Each word that the model tagged any part of, as its surest token says."""
    if not tokens:
        return
    by_character = {
        place: token
        for token in sorted(tokens, key=lambda token: token.chance)
        for place in range(token.start, token.end)
    }
    for word in re.finditer(pattern, PLACEHOLDER.sub(lambda each: " " * len(each[0]), text)):
        if own := [by_character[place] for place in range(*word.span()) if place in by_character]:
            yield Entity(*word.span(), own[0].kind, max(token.chance for token in own))


def _as_told(text: str, tokens: Sequence[Entity]) -> Iterator[Entity]:
    """All that a de-identification model finds, but for what the Safe Harbor rule lets stay."""
    for entity in _merged(text, list(_words(text, tokens, r"\w+(?:[-/.:'’@]\w+)*"))):
        found = text[entity.start : entity.end]
        number = re.match(r"\d{1,3}(?!\d)", found)
        is_harmless = {
            "AGE": number and int(number[0]) < 90,
            "DATE": re.fullmatch(r"(?:19[4-9]|20\d)\d", found),
            PLACE: is_state_or_larger(found),
        }
        if not is_harmless.get(entity.kind):
            yield entity


def _in_context(text: str, words: Sequence[Entity]) -> Iterator[Entity]:
    """A general model has read newspapers, and takes much of medicine for people and places."""
    runs: list[list[Entity]] = []
    for word in words:
        if runs and re.fullmatch(r"(?:['’]s?|\.)? ?(?:[&-] ?)?", text[runs[-1][-1].end : word.start]):
            runs[-1].append(word)
        else:
            runs.append([word])
    person_end = None
    for run in runs:
        for is_person, group in groupby(run, key=lambda word: word.kind == NAME):
            own = list(group)
            start, end = own[0].start, own[-1].end
            is_location = any(word.kind == PLACE for word in own)
            is_opening = len(own) == 1 and _opens_sentence(text, start)
            if is_opening and (_is_doubtful(text[start:end], own[0].chance) or _is_common(text, start, end)):
                continue
            if is_person:
                spans = [
                    (w.start, w.end) for w in own if text[w.start : w.end].lower() not in medical.ORDINARY
                ]
                for span in names.joined(text, spans):
                    if span[1] - span[0] > 1 and not names.is_medical(text, *span):
                        person = Entity(*names.with_neighbours(text, *span), NAME)
                        person_end = person.end
                        yield person
            elif place := places.modelled_place(text, start, end, is_location, person_end):
                yield Entity(*place, PLACE)
            elif len(own) > 1 and names.is_foreign_name(text, start, end):
                yield Entity(start, end, NAME)


def _opens_sentence(text: str, start: int) -> bool:
    return bool(re.search(r"(?:^|[.!?\n])\W*$", text[max(0, start - 8) : start]))


def _is_common(text: str, start: int, end: int) -> bool:
    """An opening word that the text also has in lower case owes its capital to the sentence."""
    return text[start].isupper() and bool(re.search(rf"\b{re.escape(text[start:end].lower())}\b", text))


def _is_doubtful(word: str, chance: float) -> bool:
    """For the word that opens a sentence, whose capital says nothing."""
    return chance < (SURE if is_everyday(word) else LIKELY if is_word(word) else 0)


def _merged(text: str, entities: Sequence[Entity]) -> list[Entity]:
    """In order, with the parts of one name as one. Of two that overlap, the earlier gives the kind."""
    people = names.joined(text, [(each.start, each.end) for each in entities if each.kind == NAME])
    others = [each for each in entities if each.kind != NAME]
    merged: list[Entity] = []
    for entity in sorted(
        [*(Entity(*span, NAME) for span in people), *others], key=lambda e: (e.start, -e.end)
    ):
        last = merged[-1] if merged else None
        if last and (
            entity.start < last.end or (last.kind == entity.kind and text[last.end : entity.start] == " ")
        ):
            merged[-1] = replace(last, end=max(last.end, entity.end))
        else:
            merged.append(entity)
    return merged


def _could_hold_name(text: str, start: int, sentence: str, ruled: Sequence[Entity]) -> bool:
    if names.has_no_capitals(text):
        return True
    for word in re.finditer(WORD, PLACEHOLDER.sub(lambda each: " " * len(each[0]), sentence)):
        place = start + word.start()
        is_acronym = word[0].isupper() and len(word[0]) < 5 and not places.is_where(text, place)
        if (
            word[0][0].isupper()
            and not is_acronym
            and word[0].lower() not in medical.ORDINARY
            and not any(each.start <= place < each.end for each in ruled)
            and not (_opens_sentence(text, place) and _is_common(text, place, start + word.end()))
        ):
            return True
    return False


def _cased(sentence: str) -> str:
    """The model goes by capitals, so it is shown them as usually written. Lengths stay the same."""

    def usual(word: re.Match[str]) -> str:
        shouted = word[0].isupper() and len(word[0]) > 4 and not PLACEHOLDER.fullmatch(f"[{word[0]}]")
        return word[0].title() if shouted and len(word[0].title()) == len(word[0]) else word[0]

    return sentence.lower() if names.has_no_capitals(sentence) else re.sub(r"[^\W\d_]+", usual, sentence)
