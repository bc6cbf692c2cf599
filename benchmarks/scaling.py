"""Times each command's work outside the model on 10,000 and on 100,000 rows, after a warm-up.

python benchmarks/scaling.py
"""

import csv
import os
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import preceptor
from preceptor.data.records import Record
from preceptor.data.splits import hold_out, split
from preceptor.privacy.audit_records import select
from preceptor.privacy.fingerprints import fingerprints
from preceptor.privacy.history import History
from preceptor.privacy.keys import own_key

WORDS = [
    f"{first}{second}"
    for first in ("cardi", "neur", "gastr", "derm", "oste")
    for second in ("al", "itis", "osis", "algia", "oma", "opathy")
]


def tables(folder: Path, rows: int) -> tuple[Path, Path]:
    draw = random.Random(0)

    def text(count: int) -> str:
        return " ".join(draw.choices(WORDS, k=count))

    with (folder / "chats.csv").open("w") as chats, (folder / "exam.csv").open("w") as exam:
        csv.writer(chats).writerows(
            [
                ("PatientID", "Message", "Reply", "Draft"),
                *((n // 3, f"{text(12)}?", text(6), text(6)) for n in range(rows)),
            ]
        )
        csv.writer(exam).writerows(
            [
                ("question", *"ABC", "key", "pick"),
                *((text(9), *draw.sample(WORDS, 3), *draw.choices("ABC", k=2)) for _ in range(rows)),
            ]
        )
    return folder / "chats.csv", folder / "exam.csv"


def contamination(records: Sequence[Record], folder: Path) -> None:
    History(None).write(folder, (each for record in records for each in fingerprints(record, own_key())))
    History(folder).overlap(records[::2])


def work(folder: Path, rows: int) -> dict[str, Callable[[], object]]:
    chats, exam = tables(folder, rows)
    records = preceptor.read_data(chats).records
    arms = [f"{chats}:Draft", "reference"]
    return {
        "data": lambda: preceptor.read_data(chats),
        "splits": lambda: (split(records, {"test": 0.2, "train": None}, 0), hold_out(records, 0.05, 0)),
        "contamination": lambda: contamination(records, folder),
        "score, answers": lambda: preceptor.score(chats, "Draft", folder / "answers"),
        "score, exam": lambda: preceptor.score(exam, "pick", folder / "picks"),
        "report": lambda: preceptor.write_report(folder / "answers"),
        "study create": lambda: preceptor.create_study(chats, arms, folder / "study"),
        "audit, choosing": lambda: select(History(None), preceptor.AuditSettings(data=str(chats))),
        "curate": lambda: preceptor.curate_corpus(
            chats, folder / "corpus", preceptor.CurateSettings(workers=1)
        ),
    }


def main() -> None:
    # With no model to be had, `score` leaves out what the fact checker's models would read.
    no_models = tempfile.TemporaryDirectory()
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=no_models.name)
    seconds: dict[str, list[float]] = {}
    for rows in (100, 10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            for name, step in work(Path(folder), rows).items():
                started = time.process_time()
                step()
                seconds.setdefault(name, []).append(time.process_time() - started)
    for name, (_, small, large) in seconds.items():
        print(f"{name:<16} {small:6.1f} s {large:6.1f} s {large / small:5.1f}x")


if __name__ == "__main__":
    main()
