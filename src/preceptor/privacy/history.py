"""What a model and those before it were trained on, for contamination, splits, studies and the audit."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from preceptor.core.files import digest, iter_jsonl, read_json, read_jsonl, write_jsonl
from preceptor.core.runs import is_run, open_run
from preceptor.data.groups import group_key
from preceptor.data.origins import EARLIER_DATA, Origin
from preceptor.data.records import Record
from preceptor.data.row_reader import FROM_STUDY
from preceptor.data.splits import question_of
from preceptor.model.source import EXPORT_FILE
from preceptor.privacy.fingerprints import Fingerprint, Hashes
from preceptor.privacy.keys import key_folder, known_keys, own_key
from preceptor.privacy.matching import Matcher, patients_of

log = logging.getLogger(__name__)
TRAINED_FILE, ORIGINS_FILE = "trained_on.jsonl", "origins.jsonl"


@dataclass(frozen=True)
class Overlap:
    # For each record: whether the model trained on it, and whether on any row of its patient.
    seen: list[bool]
    same_patient: list[bool]
    # False if some of the training could be compared only roughly, or not at all.
    is_complete: bool


@dataclass(frozen=True)
class History:
    # A run or an export. None for a model that Preceptor did not train.
    folder: Path | None

    @property
    def is_recorded(self) -> bool:
        return self.folder is not None and (_record_of(self.folder) / TRAINED_FILE).is_file()

    def __iter__(self) -> Iterator[Fingerprint]:
        if self.folder is None:
            return
        if not self.is_recorded:
            yield Fingerprint()
        for stored in iter_jsonl(_record_of(self.folder) / TRAINED_FILE):
            if "key" in stored:
                yield Fingerprint.parse(stored)
            else:
                yield _from_format_1(stored["id"], stored["clauses"])

    def origins(self) -> list[Origin]:
        if self.folder is None:
            return []
        if is_run(self.folder):
            stored = open_run(self.folder).record.origins
        else:
            stored = read_jsonl(_record_of(self.folder) / ORIGINS_FILE)
        return [Origin.stored(each, self.folder) for each in stored] or [EARLIER_DATA]

    def write(self, folder: Path, learned: Iterable[Fingerprint]) -> None:
        """For a run that goes on from this model."""
        write_jsonl(folder / TRAINED_FILE, (each.to_json() for each in chain(self, learned)))

    def keep_for(self, export: Path) -> None:
        """An export is made to be handed on, so its history stays behind with the user's key."""
        kept = _record_of(export)
        try:
            kept.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Exports of one model share this folder, and the latest knows best where the data now is.
            write_jsonl(kept / ORIGINS_FILE, [origin.to_json(export) for origin in self.origins()])
            if not (kept / TRAINED_FILE).exists():
                self.write(kept, ())
        except OSError as error:
            log.warning("What this export was trained on cannot be kept in %s (%s).", kept, error)

    def overlap(self, records: Sequence[Record], strict: bool = False, studies_only: bool = False) -> Overlap:
        keys = known_keys() if self.folder else {}
        matchers: dict[str | None, Matcher] = {}
        seen, patients, is_complete = set[int](), set[str | None](), True
        for each in self:
            if studies_only and not each.from_study:
                continue
            key = keys.get(each.key)
            is_complete &= key is not None
            if hashes := each.exact if key else each.outline:
                name = key.id if key else None
                if name not in matchers:
                    matchers[name] = Matcher(records, key, strict)
                seen.update(matchers[name].take(hashes))
                patients.add(each.patient)
        used = [keys[name] for name in matchers if name]
        return Overlap(
            [index in seen for index in range(len(records))],
            [any(patients & patients_of(record, key) for key in used) for record in records],
            is_complete,
        )

    def unfit_for_test(self, records: Sequence[Record]) -> Overlap:
        """A patient is also known by a row that was trained on, unless other patients wrote the same."""
        found = self.overlap(records, strict=True)
        if not any(found.seen):
            return found
        written = {(question_of(record), group_key(record.group)) for record in records}
        writers = Counter(question for question, _ in written)
        known = {
            group_key(record.group)
            for record, seen in zip(records, found.seen, strict=True)
            if seen and record.group and writers[question_of(record)] == 1
        }
        same = [
            own or group_key(each.group) in known
            for each, own in zip(records, found.same_patient, strict=True)
        ]
        return replace(found, same_patient=same)


def incomplete_history(model: str) -> str:
    return (
        f"What {model} was trained on is not fully known here, so it may have seen more of these rows or "
        f"patients. For a run from elsewhere, copy its user's key into {key_folder()}, as NAME.key."
    )


def _record_of(folder: Path) -> Path:
    if not (folder / EXPORT_FILE).is_file():
        return folder
    return key_folder().with_name("exports") / digest(read_json(folder / EXPORT_FILE)["sha256"])[:32]


def _from_format_1(row_id: str, clauses: list[str]) -> Fingerprint:
    key = own_key()
    return Fingerprint(
        key.id, Hashes(frozenset(map(key.hash, clauses))), from_study=row_id.startswith(FROM_STUDY)
    )
