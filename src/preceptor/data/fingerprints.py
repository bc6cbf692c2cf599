"""What a run trained on, kept as hashes of clauses, and which test items it covers.

Clauses survive a change of case, spacing or prompt template. Unlike overlapping n-grams, their hashes cannot
be chained back into the text, so a run folder can travel without its patients' words.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from preceptor.data.records import Chat, Choice, Preference, Record, Text
from preceptor.files import Json, iter_jsonl

TRAINED_FILE = "trained_on.jsonl"
# Begins the id of each pair that a study gave.
FROM_STUDY = "study:"
SHARE_OF_QUESTION = 0.8
# A shorter question, such as "Which statement is true?", is told apart only by its options or context.
DISTINCTIVE_WORDS = 12

Clauses = dict[str, int]


def fingerprint(record: Record) -> Json:
    match record:
        case Chat():
            texts = [turn["content"] for turn in record.messages if turn["role"] != "system"]
        case Preference():
            return fingerprint(record.as_chat())
        case Choice():
            texts = [record.context, record.question, *record.options]
        case Text():
            texts = [record.text]
    return {"id": record.id, "clauses": sorted(_clauses(texts))}


def trained_on(run_folder: Path | None) -> Iterator[Json]:
    return iter_jsonl(run_folder / TRAINED_FILE) if run_folder else iter(())


def seen(records: Sequence[Record], training: Iterable[Json]) -> list[bool]:
    """For each test record, whether one training record holds its question."""
    training = iter(training)
    if (first := next(training, None)) is None:
        return [False] * len(records)
    items = [_item(record) for record in records]
    # An instruction that most items carry says nothing about any one of them.
    uses = Counter(clause for item in items for clause in item.question)
    boilerplate = {clause for clause, count in uses.items() if count > max(1, len(records) / 2)}
    holders = defaultdict(list)
    for entry in chain([first], training):
        clauses = set(entry["clauses"])
        for clause in clauses & uses.keys():
            holders[clause].append(clauses)

    def is_seen(item: _Item) -> bool:
        own = {clause: words for clause, words in item.question.items() if clause not in boilerplate}
        item = replace(item, question=own or item.question)
        return any(
            item.is_in(held) for clause in _telling(item.question, holders) for held in holders[clause]
        )

    return [is_seen(item) for item in items]


@dataclass(frozen=True)
class _Item:
    question: Clauses
    # Its options, context or answer. Two questions about one long passage differ mostly in these.
    evidence: Sequence[Clauses]
    distinctive: bool = True

    def is_in(self, held: set[str]) -> bool:
        share = _share(self.question, held)
        if share == 1 and self.distinctive:
            return True
        return share >= SHARE_OF_QUESTION and any(_share(each, held) >= 0.5 for each in self.evidence)


def _telling(question: Clauses, holders: dict[str, list[set[str]]]) -> Iterable[str]:
    """The rarest clauses, enough of them that any record with most of the question must hold one."""
    spare = (1 - SHARE_OF_QUESTION) * sum(question.values()) + 1e-9
    for clause in sorted(question, key=lambda clause: len(holders[clause])):
        yield clause
        spare -= question[clause]
        if spare < 0:
            return


def _item(record: Record) -> _Item:
    match record:
        case Choice():
            question, evidence = _clauses([record.question]), [_clauses([record.context, *record.options])]
            # With a context, the right option is often just "yes".
            if record.answer is not None and not record.context:
                evidence.append(_clauses([record.options[record.answer]]))
            return _Item(question, evidence, sum(question.values()) >= DISTINCTIVE_WORDS)
        case Chat():
            asked = (turn["content"] for turn in record.prompt if turn["role"] == "user")
            return _Item(_clauses(asked), [_clauses([record.reference or ""])])
        case Text():
            return _Item(clauses := _clauses([record.text]), [clauses])
    raise TypeError(record)


def _share(wanted: Clauses, held: set[str]) -> float:
    return sum(words for clause, words in wanted.items() if clause in held) / max(1, sum(wanted.values()))


def _clauses(texts: Iterable[str]) -> Clauses:
    """Each clause's hash, and its number of words."""
    pieces = (piece for text in texts for piece in re.split(r"[.?!:;,()\n]", text.casefold()))
    return {
        hashlib.blake2b(" ".join(words).encode(), digest_size=6).hexdigest(): len(words)
        for piece in pieces
        if (words := re.findall(r"\w+", piece))
    }
