"""Which test items a training record holds, going by its fingerprint."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from preceptor.data.records import Chat, Choice, Preference, Record, Text
from preceptor.privacy.fingerprints import (
    Clauses,
    Fingerprint,
    Hashes,
    Hashing,
    exact_hashing,
    fingerprints,
    outline_clauses,
    patient_hash,
    question_hash,
)
from preceptor.privacy.keys import Key

SHARE_OF_QUESTION = 0.8
# A shorter exam question, such as "Which statement is true?", is told apart only by its options or context.
DISTINCTIVE_EXAM_WORDS = 12
# A shorter message, such as "Thank you", also stands inside many others.
DISTINCTIVE_WORDS = 8


@dataclass(frozen=True)
class _Item:
    question: Clauses
    # Its options, context or answer. Two questions about one long passage differ mostly in these.
    evidence: Sequence[Clauses]
    distinctive: bool
    whole_question: str | None = None

    def is_in(self, held: Hashes) -> bool:
        share = _share(self.question, held)
        if share == 1 and (self.distinctive or (held.question and held.question == self.whole_question)):
            return True
        return share >= SHARE_OF_QUESTION and any(_share(each, held) >= 0.5 for each in self.evidence)


class Matcher:
    def __init__(self, records: Sequence[Record], key: Key | None, strict: bool = False) -> None:
        """With no `key` it matches outlines. If `strict`, a short question has to be the record's own."""
        hashing = exact_hashing(key) if key else outline_clauses
        least = DISTINCTIVE_WORDS if strict or not key else 0
        records = [each.as_chat() if isinstance(each, Preference) else each for each in records]
        items = [_item(record, hashing, least) for record in records]
        # An instruction that most items carry says nothing about any one of them.
        uses = Counter(clause for item in items for clause in item.question)
        boilerplate = {clause for clause, count in uses.items() if count > max(1, len(records) / 2)}
        self._waiting: dict[int, _Item] = {}
        self._by_clause: dict[str, list[int]] = defaultdict(list)
        for index, (record, item) in enumerate(zip(records, items, strict=True)):
            own = {clause: words for clause, words in item.question.items() if clause not in boilerplate}
            item = replace(
                item,
                question=own or item.question,
                whole_question=question_hash(record, key) if key else None,
            )
            self._waiting[index] = item
            for clause in _telling(item.question, uses):
                self._by_clause[clause].append(index)

    def found_in(self, held: Hashes) -> Iterator[int]:
        """The indices of the items that the record holds, of those not yet taken."""
        candidates = {index for clause in held.clauses for index in self._by_clause.get(clause, ())}
        return (index for index in candidates if index in self._waiting and self._waiting[index].is_in(held))

    def take(self, held: Hashes) -> list[int]:
        """As `found_in`, and those items are then looked for no more."""
        found = list(self.found_in(held))
        if not found:
            return found
        for index in found:
            del self._waiting[index]
        for clause in held.clauses & self._by_clause.keys():
            self._by_clause[clause] = [index for index in self._by_clause[clause] if index in self._waiting]
        return found


class HeldOut:
    """Tells a record that holds a test row, or that is of a test row's patient."""

    def __init__(self, test_rows: Sequence[Record], key: Key) -> None:
        self._key, self._matcher = key, Matcher(test_rows, key, strict=True)
        self._patients = {each for row in test_rows for each in patients_of(row, key)}

    def __call__(self, record: Record) -> bool:
        return any(
            each.patient in self._patients
            or (each.exact and any(True for _ in self._matcher.found_in(each.exact)))
            for each in fingerprints(record, self._key, outlined=False)
        )


def patients_of(record: Record, key: Key) -> set[str]:
    """A scrubbed record's patient is also known by the id that it had before."""
    before = Fingerprint.parse(record.original).patient if record.original else None
    return set(filter(None, (patient_hash(record, key), before)))


def _telling(question: Clauses, uses: Counter[str]) -> Iterator[str]:
    """The rarest clauses, enough of them that any record with most of the question must hold one."""
    spare = (1 - SHARE_OF_QUESTION) * sum(question.values()) + 1e-9
    for clause in sorted(question, key=lambda clause: (uses[clause], -question[clause])):
        yield clause
        spare -= question[clause]
        if spare < 0:
            return


def _item(record: Record, hashing: Hashing, least_words: int) -> _Item:
    match record:
        case Choice():
            question, evidence = hashing([record.question]), [hashing([record.context, *record.options])]
            # With a context, the right option is often just "yes".
            if record.answer is not None and not record.context:
                evidence.append(hashing([record.options[record.answer]]))
            least_words = DISTINCTIVE_EXAM_WORDS
        case Chat():
            question = hashing(turn["content"] for turn in record.prompt if turn["role"] == "user")
            evidence = [hashing([record.reference or ""])]
        case Text():
            question = hashing([record.text])
            evidence = [question]
        case _:
            raise TypeError(record)
    return _Item(question, evidence, sum(question.values()) >= least_words)


def _share(wanted: Clauses, held: Hashes) -> float:
    found = sum(words for clause, words in wanted.items() if clause in held.clauses)
    return found / max(1, sum(wanted.values()))
