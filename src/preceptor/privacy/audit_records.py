"""The records that an audit puts to a model, and whether they are the ones that it was trained on."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from preceptor.core.errors import UsageError
from preceptor.core.files import digest
from preceptor.core.progress import quietly
from preceptor.data.corpus import find_sources
from preceptor.data.exam_prompts import as_chat
from preceptor.data.load import load_data
from preceptor.data.origins import EARLIER_DATA, Origin
from preceptor.data.records import Chat, Choice, Preference, Record, Text, is_learned
from preceptor.data.settings import DataSettings, Purpose
from preceptor.privacy.fingerprints import exact_hashes, outline_hashes, whole_hash
from preceptor.privacy.history import History
from preceptor.privacy.keys import known_keys
from preceptor.privacy.scrub import personal_identifiers
from preceptor.privacy.settings import AuditSettings

SAMPLED, LEAST_HELD_OUT = 200, 30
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
    # Training records that were not found, or that could not be shown to be unchanged.
    missing: int
    # Whether some of the training was never recorded, so that not even its records can be counted.
    unrecorded: bool
    # Whether every record that holds an identifier is among `trained`.
    covers_identifiers: bool


class _Checklist:
    """A model's training records, ticked off as the data is read."""

    def __init__(self, history: History) -> None:
        self._keys = known_keys() if history.folder else {}
        # By key and hash, with None as the key of an outline. Format 1 has only sets of clauses.
        self._copies = Counter[tuple[str | None, str | frozenset[str]]]()
        self._found = set[tuple[str | None, str | frozenset[str]]]()
        self._old_clauses, self._old_found = defaultdict[str, set[str]](set), set[str]()
        self._takes_all, self._unreadable, self.unrecorded = history.folder is None, 0, False
        for each in history:
            if each.before_scrubbing:
                continue
            if each.exact and each.key in self._keys:
                self._copies[each.key, each.exact.whole or each.exact.clauses] += 1
                if not each.exact.whole:
                    self._old_clauses[each.key] |= each.exact.clauses
            elif each.outline and each.outline.whole:
                self._copies[None, each.outline.whole] += 1
            else:
                self._unreadable += bool(each.exact)
                self.unrecorded |= not each.exact
                self._takes_all = True
        self._used = {name for name, _ in self._copies}

    @property
    def is_exact(self) -> bool:
        """Whether a record that it ticks was surely trained on."""
        return not self._takes_all

    def tick(self, record: Audited) -> int:
        """How many times the model trained on this record. Where that cannot be known, once."""
        names: list[tuple[str | None, str | frozenset[str]]] = []
        in_pieces = False
        for name in self._used:
            own = whole_hash(record, self._keys[name]) if name else outline_hashes(record).whole
            names.append((name, own or ""))
            if name and name in self._old_clauses:
                clauses = exact_hashes(record, self._keys[name]).clauses
                names.append((name, clauses))
                if isinstance(record, Text):
                    shared = clauses & self._old_clauses[name]
                    self._old_found |= shared
                    in_pieces |= 2 * len(shared) > len(clauses)
        self._found.update(each for each in names if each in self._copies)
        return sum(self._copies.get(each, 0) for each in names) or int(in_pieces or self._takes_all)

    def missing(self, files_unchanged: bool) -> int:
        """An outline would not show a changed number, so only unchanged files can vouch for one."""
        lost = 0 if files_unchanged else self._unreadable
        for name, hashes in self._copies:
            # Format 1 recorded a long document in pieces, each cut in its first and last clause.
            is_piece = (
                isinstance(hashes, frozenset) and len(hashes) > 4 and len(hashes - self._old_found) <= 2
            )
            is_found = (name, hashes) in self._found and (name is not None or files_unchanged)
            lost += not (is_found or is_piece)
        return lost


def select(history: History, settings: AuditSettings) -> Selection:
    """For a model that has no history, every record of the data counts as one that it may have trained on."""
    checklist, stored = _Checklist(history), history.origins()
    found: dict[str, tuple[Audited, int]] = {}
    digests, problems, available = set[str | None](), list[str](), set[str]()
    for origin in (*stored, *_given(settings, stored)):
        candidates = origin.candidates()
        for data in candidates:
            try:
                own_digests, records = _read(data, origin)
                ticked = _ticked(records, checklist, available)
                own = heapq.nsmallest(DOCUMENTS_DRAWN, ticked) if origin.documents else list(ticked)
            except UsageError as error:
                if origin not in stored:
                    raise
                problems.append(str(error))
                continue
            digests.update(own_digests)
            # Another file can bear the same mark. Its rows are no held-out ones of this data.
            if len(candidates) == 1 or origin.sha256 in own_digests or any(copies for *_, copies in own):
                found |= {name: (record, copies) for name, _, record, copies in own}
    if not available:
        lack = "The audit needs the model's training data, and found none of it."
        raise UsageError(
            " ".join([lack, *problems[:1], "If it has moved or changed, give the original with --data."])
        )
    unchanged = bool(stored) and all(origin.sha256 and origin.sha256 in digests for origin in stored)
    trained = [(record, copies) for record, copies in found.values() if copies]
    chosen, covers = _riskiest(trained, settings.limit, settings.seed)
    others = [(record, 1) for record, copies in found.values() if not copies]
    enough = min(max(1, (settings.limit or SAMPLED) // 2), max(LEAST_HELD_OUT, len(chosen)))
    held_out, _ = _riskiest(others, enough, settings.seed)
    return Selection(
        [record for record, _ in chosen],
        [record for record, _ in held_out],
        [copies for _, copies in chosen],
        len(available),
        checklist.missing(unchanged),
        checklist.unrecorded and not unchanged,
        covers and len(trained) == len(available),
    )


def trained_chats(history: History) -> list[Chat]:
    """The conversations that a model trained on, as far as its data is still where it was."""
    checklist, found = _Checklist(history), dict[str, Chat]()
    for origin in (each for each in history.origins() if not each.documents):
        for data in origin.candidates():
            with suppress(UsageError), quietly():
                ticked = _ticked(_read(data, origin)[1], checklist, set())
                found |= {name: each for name, _, each, copies in ticked if copies and isinstance(each, Chat)}
    return list(found.values()) if checklist.is_exact else []


def learned_text(record: Audited) -> str:
    if isinstance(record, Text):
        return record.text
    return "\n".join(turn["content"] for turn in record.messages if is_learned(turn))


def _given(settings: AuditSettings, stored: Sequence[Origin]) -> Iterator[Origin]:
    """A file that has moved has kept its columns. Which stage it belongs to is found by trying."""
    ways = {digest([each.reading, each.documents]): each for each in (*stored, EARLIER_DATA)}
    for data in settings.data:
        failures = []
        for like in ways.values():
            origin = Origin.of(data, DataSettings(**like.reading), documents=like.documents)
            try:
                _read(data, origin)
                yield origin
            except UsageError as error:
                failures.append(error)
        if len(failures) == len(ways):
            raise failures[0]


def _read(data: str, origin: Origin) -> tuple[list[str | None], Iterator[Audited]]:
    """The digests of the files, and their records."""
    reading = DataSettings(**origin.reading)
    if origin.documents:
        sources = find_sources([data], reading, kind="text")
        texts = (each for source in sources for each in source.read() if isinstance(each, Text))
        return [source.sha256 for source in sources], texts
    dataset = load_data(data, reading, Purpose.TRAIN, keeps_bad=True)
    return [dataset.origins[0].sha256], (_as_trained(each, reading.system) for each in dataset.records)


def _as_trained(record: Record, system: str | None) -> Audited:
    if isinstance(record, Preference):
        return record.as_chat()
    if isinstance(record, Choice):
        return as_chat(record, system)
    assert isinstance(record, Chat | Text)
    return replace(record, desirable=None) if isinstance(record, Chat) else record


def _ticked(
    records: Iterable[Audited], checklist: _Checklist, available: set[str]
) -> Iterator[tuple[str, int, Audited, int]]:
    for number, record in enumerate(records):
        name = digest(replace(record, id="", group=None).content())[:16]
        if copies := checklist.tick(record):
            available.add(name)
        yield name, number, record, copies


def _riskiest(
    records: list[tuple[Audited, int]], limit: int | None, seed: int
) -> tuple[list[tuple[Audited, int]], bool]:
    """What was seen most often is recited first, and an identifier matters most. Says if all those are in."""
    if len(records) <= (limit or SAMPLED):
        return records, True
    texts = [learned_text(record) for record, _ in records]
    identifiers = [{text for _, text in personal_identifiers(each, guess_names=True)} for each in texts]
    uses = Counter(each for own in identifiers for each in own)
    # One record is enough for each identifier that many have, such as the clinic's own telephone number.
    first = {each: index for index, own in reversed(list(enumerate(identifiers))) for each in own}
    needed = set(first.values())

    def risk(index: int) -> tuple[int, bool, str]:
        often = max([records[index][1], *(uses[each] for each in identifiers[index] if first[each] == index)])
        return often if often > 2 else 0, bool(identifiers[index]), digest([seed, texts[index]])

    chosen = set(heapq.nlargest(limit or SAMPLED, range(len(records)), key=risk))
    if limit is None:
        chosen |= {index for index, own in enumerate(identifiers) if own}
    return [records[index] for index in sorted(chosen)], needed <= chosen
