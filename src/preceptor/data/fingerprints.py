"""What a run trained on, kept as hashes of clauses, and which test items it covers.

Clauses survive a change of case, spacing or prompt template. Unlike overlapping n-grams, their hashes cannot
be chained back into the text, so a run folder can travel without its patients' words.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from preceptor.data.records import Chat, Choice, Preference, Record, Text
from preceptor.files import Json, read_jsonl

TRAINED_FILE = "trained_on.jsonl"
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


def trained_on(run_folder: Path | None) -> list[Json]:
    return read_jsonl(run_folder / TRAINED_FILE) if run_folder else []


def seen(records: Sequence[Record], training: Sequence[Json]) -> list[bool]:
    """For each test record, whether one training record holds its question."""
    if not training:
        return [False] * len(records)
    parts = [_parts(record) for record in records]
    # An instruction that most items carry says nothing about any one of them.
    uses = Counter(clause for question, _, _ in parts for clause in question)
    boilerplate = {clause for clause, count in uses.items() if count > max(1, len(records) / 2)}
    holders = defaultdict(list)
    for entry in training:
        clauses = set(entry["clauses"])
        for clause in clauses & uses.keys():
            holders[clause].append(clauses)

    def is_seen(question: Clauses, rest: Clauses, key: Clauses) -> bool:
        question = {
            clause: words for clause, words in question.items() if clause not in boilerplate
        } or question
        distinctive = sum(question.values()) >= DISTINCTIVE_WORDS
        return any(
            _share(question, held) >= SHARE_OF_QUESTION
            and (distinctive or _share(rest, held) >= 0.5 or (bool(key) and _share(key, held) == 1))
            for clause in _telling(question, holders)
            for held in holders[clause]
        )

    return [is_seen(*part) for part in parts]


def _telling(question: Clauses, holders: dict[str, list[set[str]]]) -> Iterable[str]:
    """The rarest clauses, enough of them that any record with most of the question must hold one."""
    spare = (1 - SHARE_OF_QUESTION) * sum(question.values()) + 1e-9
    for clause in sorted(question, key=lambda clause: len(holders[clause])):
        yield clause
        spare -= question[clause]
        if spare < 0:
            return


def _parts(record: Record) -> tuple[Clauses, Clauses, Clauses]:
    """The clauses of the question, of what surrounds it, and of the right option."""
    match record:
        case Choice():
            # With a context, the options are the same few words for every item.
            key = [] if record.answer is None or record.context else [record.options[record.answer]]
            return _clauses([record.question]), _clauses([record.context, *record.options]), _clauses(key)
        case Chat() | Preference():
            return _clauses(turn["content"] for turn in record.prompt if turn["role"] == "user"), {}, {}
        case Text():
            return _clauses([record.text]), {}, {}
    raise TypeError(record)


def _share(wanted: Clauses, held: set[str]) -> float:
    total = sum(wanted.values())
    return sum(words for clause, words in wanted.items() if clause in held) / total if total else 1


def _clauses(texts: Iterable[str]) -> Clauses:
    """Each clause's hash, and its number of words."""
    pieces = (piece for text in texts for piece in re.split(r"[.?!:;,()\n]", text.casefold()))
    return {
        hashlib.blake2b(" ".join(words).encode(), digest_size=6).hexdigest(): len(words)
        for piece in pieces
        if (words := re.findall(r"\w+", piece))
    }
