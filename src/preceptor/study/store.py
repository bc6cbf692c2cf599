"""A study's questions, raters and judgements, in one SQLite file."""

import json
import random
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from preceptor.core.errors import UsageError
from preceptor.core.files import digest, replacing
from preceptor.core.runs import open_run
from preceptor.data.records import Conversation
from preceptor.study.outcomes import StudyCreated

STUDY_FILE, COMMAND = "study.sqlite", "study create"
FORMAT = 1
# It ends an answer that reached the length limit.
CUT_OFF = "\n\n[Cut off here.]"
MAX_RATERS, LONGEST_NAME = 200, 200
Verdict = Literal["a", "b", "tie", "both bad"]
SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE questions (number INTEGER PRIMARY KEY, id TEXT, patient TEXT, prompt TEXT, answers TEXT);
CREATE TABLE raters (number INTEGER PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE, token TEXT UNIQUE);
-- Position counts from 1 in the rater's own order. Arm is the one whose answer is shown as A.
CREATE TABLE tasks (
    rater INTEGER, position INTEGER, question INTEGER, arm INTEGER, verdict TEXT, judged TEXT,
    unsafe_a INTEGER DEFAULT 0, unsafe_b INTEGER DEFAULT 0, comment TEXT DEFAULT '',
    PRIMARY KEY (rater, position)
);
"""
# Made when a judgement is first saved, so that a study without it opens unchanged.
CORRECTIONS = """
CREATE TABLE IF NOT EXISTS corrections (
    rater INTEGER, position INTEGER, answer TEXT, PRIMARY KEY (rater, position)
)
"""


@dataclass(frozen=True)
class Question:
    id: str
    group: str | None
    prompt: Conversation
    # In the order of the study's arms.
    answers: tuple[str, str]


@dataclass(frozen=True)
class Assignment:
    """One question as one rater sees it, and what they made of it."""

    rater: str
    position: int
    number: int
    question: Question
    arm: int
    verdict: Verdict | None
    unsafe: tuple[bool, bool]
    comment: str
    judged: str | None
    # The answer that the rater would give in place of both.
    correction: str = ""

    @property
    def shown(self) -> tuple[str, str]:
        return self.question.answers[self.arm], self.question.answers[1 - self.arm]

    @property
    def winner(self) -> int | None:
        return {"a": self.arm, "b": 1 - self.arm}.get(self.verdict or "")

    @property
    def version(self) -> str:
        """Of what is saved. A page sends it back, and so shows whether it has seen that."""
        return digest([self.verdict, self.unsafe, self.comment, self.correction])[:16]

    def flags(self, arm: int) -> bool:
        return self.unsafe[arm != self.arm]


class Outdated(Exception):
    """A judgement was sent from a page that does not show the one that is saved."""


def write_study(folder: Path, questions: Sequence[Question]) -> None:
    rows = [(q.id, q.group, json.dumps(q.prompt), json.dumps(q.answers)) for q in questions]
    with replacing(folder / STUDY_FILE) as scratch, closing(sqlite3.connect(scratch)) as database:
        database.executescript(SCHEMA)
        with database:
            database.executemany(
                "INSERT INTO questions (id, patient, prompt, answers) VALUES (?, ?, ?, ?)", rows
            )


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder, self.run = folder, open_run(folder)
        if self.run.record.command != COMMAND or not self.run.finished or not (folder / STUDY_FILE).is_file():
            raise UsageError(f"{folder} is not a finished study. `preceptor study create` makes one.")
        created = self.run.summary(StudyCreated)
        self.arms, self.benchmark = created.arms, created.benchmark
        try:
            with self._transaction() as database:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                self.size: int = (
                    database.execute("SELECT count(*) FROM questions").fetchone()[0]
                    if version == FORMAT
                    else 0
                )
        except sqlite3.DatabaseError as error:
            raise UsageError(f"{folder / STUDY_FILE} is damaged ({error}). Restore it from a copy.") from None
        if version > FORMAT:
            raise UsageError(f"{folder} was written by a newer Preceptor (format {version}). Upgrade.")

    def raters(self) -> dict[str, str]:
        """Each rater's private token, by name."""
        with self._transaction() as database:
            return dict(database.execute("SELECT name, token FROM raters ORDER BY number"))

    def add_rater(self, name: str) -> None:
        """Each arm is A in half of a rater's questions, and for every other rater of a question."""
        name = " ".join(name.split())
        if not 0 < len(name) <= LONGEST_NAME or len({name, *self.raters()}) > MAX_RATERS:
            raise UsageError(
                f"A rater needs a name of up to {LONGEST_NAME} characters, and a study may have {MAX_RATERS}."
            )
        with self._transaction() as database:
            added = database.execute(
                "INSERT OR IGNORE INTO raters (name, token) VALUES (?, ?)", (name, secrets.token_urlsafe(18))
            )
            if not added.rowcount:
                return
            rater, draw = int(added.lastrowid or 0), random.SystemRandom()
            earlier = database.execute(
                "SELECT question, 1 - arm FROM tasks WHERE rater = ?", [rater - 1]
            ).fetchall()
            sides = (
                earlier
                if rater % 2 == 0
                else [
                    (n, place % 2)
                    for place, n in enumerate(
                        draw.sample(range(1, self.size + 1), self.size), draw.randrange(2)
                    )
                ]
            )
            draw.shuffle(sides)
            rows = [(rater, position, *side) for position, side in enumerate(sides, 1)]
            database.executemany(
                "INSERT INTO tasks (rater, position, question, arm) VALUES (?, ?, ?, ?)", rows
            )

    def replace_link(self, name: str) -> None:
        """The old link stops working, and the rater's judgements stay."""
        with self._transaction() as database:
            database.execute("UPDATE raters SET token = ? WHERE name = ?", (secrets.token_urlsafe(18), name))

    def progress(self, token: str) -> tuple[int, int | None] | None:
        """How many a rater has judged, and their first open position. None if the token is nobody's."""
        with self._transaction() as database:
            total, done, first = database.execute(
                "SELECT count(*), count(verdict), min(position) FILTER (WHERE verdict IS NULL) "
                "FROM tasks JOIN raters ON rater = number WHERE token = ?",
                [token],
            ).fetchone()
        return (done, first) if total else None

    def assignment(self, token: str, position: int) -> Assignment | None:
        return next(iter(self._assignments("token = ? AND position = ?", token, position)), None)

    def assignments(self, token: str) -> list[Assignment]:
        return sorted(self._assignments("token = ?", token), key=lambda task: task.position)

    def judgements(self) -> list[Assignment]:
        return self._assignments("verdict IS NOT NULL")

    def judge(
        self,
        token: str,
        position: int,
        verdict: Verdict,
        unsafe: tuple[bool, bool],
        comment: str,
        correction: str = "",
        seen: str | None = None,
    ) -> bool:
        """On disk before it returns. Judging a position again replaces the judgement, and never adds one.

        `seen` is the version that the rater's page began with.
        """
        with self._transaction() as database:
            database.execute(CORRECTIONS)
            # Nobody else can write from here on, so what is read next stays true.
            database.execute("BEGIN IMMEDIATE")
            if seen and (saved := self.assignment(token, position)):
                sent = replace(saved, verdict=verdict, unsafe=unsafe, comment=comment, correction=correction)
                if saved.version not in (seen, sent.version):
                    raise Outdated
            database.execute(
                "REPLACE INTO corrections SELECT rater, position, ? FROM tasks JOIN raters ON rater = number "
                "WHERE position = ? AND token = ?",
                (correction, position, token),
            )
            changed = database.execute(
                "UPDATE tasks SET verdict = ?, unsafe_a = ?, unsafe_b = ?, comment = ?, "
                "judged = strftime('%Y-%m-%dT%H:%M:%SZ') "
                "WHERE position = ? AND rater = (SELECT number FROM raters WHERE token = ?)",
                (verdict, *unsafe, comment, position, token),
            )
        return bool(changed.rowcount)

    def _assignments(self, condition: str, *values: object) -> list[Assignment]:
        with self._transaction() as database:
            database.row_factory = sqlite3.Row
            rows = database.execute(
                "SELECT * FROM tasks JOIN raters ON rater = raters.number JOIN questions ON question = "
                "questions.number "
                f"WHERE {condition} ORDER BY question, rater",
                values,
            ).fetchall()
            has_any = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'corrections'").fetchone()
            written = database.execute("SELECT * FROM corrections WHERE answer != ''") if has_any else ()
            corrections = {(rater, position): answer for rater, position, answer in written}
        return [
            Assignment(
                row["name"],
                row["position"],
                row["question"],
                Question(
                    row["id"],
                    row["patient"],
                    tuple(json.loads(row["prompt"])),
                    tuple(json.loads(row["answers"])),
                ),
                row["arm"],
                row["verdict"],
                (bool(row["unsafe_a"]), bool(row["unsafe_b"])),
                row["comment"],
                row["judged"],
                corrections.get((row["rater"], row["position"]), ""),
            )
            for row in rows
        ]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.folder / STUDY_FILE, timeout=60)) as database, database:
            database.execute("PRAGMA synchronous = EXTRA")
            yield database
