"""The records that an audit puts to a model: those it trained on, and others from the same data."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from preceptor.curate.scrub import identifiers_in
from preceptor.data.corpus.sources import find_sources
from preceptor.data.corpus.stream import read_source
from preceptor.data.exam_prompts import as_chat
from preceptor.data.fingerprints import fingerprint, trained_on
from preceptor.data.load import load_data
from preceptor.data.origins import Origin
from preceptor.data.records import Chat, Choice, Preference, Text
from preceptor.data.settings import DataSettings, Purpose
from preceptor.errors import UsageError
from preceptor.evaluate.settings import AuditSettings
from preceptor.files import digest
from preceptor.runs import open_run

# A corpus may be far larger than memory, so this many of its documents are drawn to choose from.
DOCUMENTS_DRAWN = 20_000
Audited = Chat | Text


@dataclass(frozen=True)
class Selection:
    trained: list[Audited]
    held_out: list[Audited]
    # How many times each of `trained` stood in the training data.
    copies: list[int]
    # The distinct training records that were found, of which `trained` is a part.
    available: int


def select(run: Path | None, settings: AuditSettings) -> Selection:
    """For a model that is not a run, every record of the data counts as one that it may have trained on."""
    found = [each for origin in _origins(run, settings) for each in _records(origin, settings.seed)]
    prints = [tuple(fingerprint(record)["clauses"]) for record in found]
    wanted = {clause for own in prints for clause in own}
    whole, clauses = Counter[tuple[str, ...]](), set[str]()
    for entry in trained_on(run):
        if shared := wanted.intersection(entry["clauses"]):
            clauses |= shared
            whole[tuple(entry["clauses"])] += 1
    trained, held_out, copies = list[Audited](), list[Audited](), {}
    for own, record in dict(zip(prints, found, strict=True)).items():
        # A long document is trained on in pieces.
        in_part = isinstance(record, Text) and 2 * len(clauses.intersection(own)) > len(own)
        (trained if run is None or own in whole or in_part else held_out).append(record)
        copies[id(record)] = whole[own]
    if not trained:
        raise UsageError(
            "None of the records that the model was trained on is in the data. Give it with --data."
        )
    chosen = _riskiest(trained, [copies[id(each)] for each in trained], settings.limit, settings.seed)
    others = _riskiest(held_out, [1] * len(held_out), max(1, settings.limit // 2), settings.seed)
    return Selection(chosen, others, [copies[id(each)] for each in chosen], len(trained))


def learned_text(record: Audited) -> str:
    if isinstance(record, Text):
        return record.text
    return "\n".join(turn["content"] for turn in record.messages if turn["role"] == "assistant")


def _origins(run: Path | None, settings: AuditSettings) -> list[Origin]:
    stored = [Origin.stored(each, run) for each in open_run(run).record.get("origins", ())] if run else []
    gone = [each for each in stored if each.is_gone]
    if settings.data:
        # The file has moved, and its columns have not.
        like = next(iter(gone or stored), Origin(""))
        reading = DataSettings(**like.reading)
        given = [Origin.of(each, reading, like.documents) for each in settings.data]
        return [*(each for each in stored if each not in gone), *given]
    if gone or not stored:
        lost = f"is no longer at {gone[0].location}" if gone else "is not recorded"
        raise UsageError(f"The audit needs the model's training data, which {lost}. Give it with --data.")
    return stored


def _records(origin: Origin, seed: int) -> Iterator[Audited]:
    reading = DataSettings(**origin.reading)
    if origin.documents:
        sources = find_sources([origin.data], reading, kind="text")
        texts = (each for source in sources for each in read_source(source) if isinstance(each, Text))
        yield from heapq.nsmallest(DOCUMENTS_DRAWN, texts, key=lambda each: digest([seed, each.text]))
        return
    for record in load_data(origin.data, reading, Purpose.TRAIN).records:
        if isinstance(record, Preference):
            yield record.as_chat()
        elif isinstance(record, Choice):
            yield replace(as_chat(record, reading.system), id=record.id)
        elif isinstance(record, Chat | Text):
            yield record


def _riskiest(records: list[Audited], copies: Sequence[int], limit: int, seed: int) -> list[Audited]:
    """What was seen most often is recited first, and an identifier matters most."""
    if len(records) <= limit:
        return records
    texts = [learned_text(record) for record in records]
    identifiers = [{text for _, text in identifiers_in(each)} for each in texts]
    uses = Counter(each for own in identifiers for each in own)
    # One record is enough for each identifier that many have, such as the clinic's own telephone number.
    first = {each: index for index, own in reversed(list(enumerate(identifiers))) for each in own}

    def risk(index: int) -> tuple[int, bool, str]:
        often = max([copies[index], *(uses[each] for each in identifiers[index] if first[each] == index)])
        return often if often > 2 else 0, bool(identifiers[index]), digest([seed, texts[index]])

    return [records[index] for index in sorted(heapq.nlargest(limit, range(len(records)), key=risk))]
