"""What a study's judgements come to, for people to read."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import Json, digest, write_jsonl, write_text
from preceptor.core.intervals import Difference
from preceptor.core.results import Estimate, Protocol, Result
from preceptor.core.runs import ITEMS_FILE, claim
from preceptor.data.groups import group_key
from preceptor.data.write.cells import defused
from preceptor.evaluate.judge import WIN_RATE
from preceptor.study.outcomes import Counts, Judgement, Share, StudyOutcome, StudySummary
from preceptor.study.power import agreement, p_of_even, share_of, still_needed
from preceptor.study.store import Assignment, Study

CSV_FILE = "judgements.csv"


def results(folder: Path, out: Path) -> StudySummary:
    """The results so far. Asking again brings the files in `out` up to date."""
    study = Study(folder)
    lines = _lines(study)
    summary = StudySummary(study=outcome(study))
    _add_standard_rows(summary, study.benchmark)
    identity = {"sha256": digest([study.run.record.request, study.run.record.started])}
    with claim(out, "study results", {"study": identity}) as run:
        write_jsonl(out / ITEMS_FILE, lines)
        write_text(out / CSV_FILE, _as_csv(lines))
        run.finish(summary)
    summary.csv = str(out / CSV_FILE)
    return summary


def judgements_csv(study: Study) -> str:
    return _as_csv(_lines(study))


def _lines(study: Study) -> list[Json]:
    if not (tasks := study.judgements()):
        raise UsageError(f"{study.folder} has no judgements yet. `preceptor study serve` collects them.")
    return [_judgement(task, study).to_json() for task in tasks]


def by_question(tasks: Sequence[Assignment]) -> list[list[Assignment]]:
    questions = defaultdict(list)
    for task in tasks:
        questions[task.number].append(task)
    return list(questions.values())


def outcome(study: Study) -> StudyOutcome:
    tasks, arms = study.judgements(), study.arms
    items = [_judgement(task, study) for task in tasks]

    def share(among: Sequence[Assignment], hits: Sequence[bool]) -> Share | None:
        return share_of(hits, [group_key(task.question.group) or task.number for task in among])

    def length(task: Assignment, arm: int) -> int:
        """In characters, since not every script sets its words apart."""
        return len("".join(task.question.answers[arm].split()))

    decided = [task for task in tasks if task.winner is not None]
    unequal = [task for task in decided if length(task, 0) != length(task, 1)]
    wins = share(decided, [task.winner == 0 for task in decided])
    outcomes = [
        [task.verdict if task.winner is None else task.winner for task in own] for own in by_question(tasks)
    ]
    counts = Counter(outcome for own in outcomes for outcome in own)
    unsafe = (share(tasks, [task.flags(arm) for task in tasks]) for arm in (0, 1))
    return StudyOutcome(
        arms=arms,
        counts=Counts(
            judgements=len(tasks),
            questions=len(outcomes),
            raters=len({task.rater for task in tasks}),
            wins=counts[0],
            losses=counts[1],
            ties=counts["tie"],
            both_bad=counts["both bad"],
        ),
        win_rate=wins,
        side_bias=share(decided, [task.verdict == "a" for task in decided]),
        length_bias=share(unequal, [task.winner == (length(task, 1) > length(task, 0)) for task in unequal]),
        more_judgements=still_needed(wins, len(tasks)) if wins else None,
        agreement=agreement(outcomes),
        unsafe={arm: each for arm, each in zip(arms, unsafe, strict=True) if each},
        remarks=[item for item in items if item.comment or item.unsafe],
    )


def _add_standard_rows(summary: StudySummary, benchmark: str) -> None:
    (a, b), rate = summary.study.arms, summary.study.win_rate
    if rate is None:
        return
    protocol: Protocol = {"method": "blind study", "ties": "apart", **summary.study.counts.to_json()}
    value, low, high, n = rate.value, rate.low, rate.high, rate.n
    summary.results = [
        Result.of(a, benchmark, WIN_RATE.name, Estimate(value, low, high, n), protocol),
        Result.of(b, benchmark, WIN_RATE.name, Estimate(1 - value, 1 - high, 1 - low, n), protocol),
    ]
    lead = Difference(2 * value - 1, 2 * low - 1, 2 * high - 1, n, p_of_even(rate))
    summary.comparisons = [WIN_RATE.comparison(a, b, benchmark, lead)]


def _judgement(task: Assignment, study: Study) -> Judgement:
    return Judgement(
        model=study.arms[0],
        benchmark=study.benchmark,
        id=task.question.id,
        rater=task.rater,
        prediction=task.verdict if task.winner is None else study.arms[task.winner],
        shown_as_a=study.arms[task.arm],
        unsafe=[name for arm, name in enumerate(study.arms) if task.flags(arm)],
        comment=task.comment,
        correction=task.correction,
        judged=task.judged,
        question=task.question.prompt[-1]["content"],
        answer_a=task.shown[0],
        answer_b=task.shown[1],
    )


def _as_csv(items: Sequence[Json]) -> str:
    def cell(value: object) -> str:
        return defused(", ".join(value) if isinstance(value, list) else str(value))

    columns = [key for key in items[0] if key not in ("model", "benchmark")]
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow("preferred" if key == "prediction" else key for key in columns)
    writer.writerows([cell(item[key]) for key in columns] for item in items)
    # Without this mark, Excel reads UTF-8 as a legacy encoding.
    return "\ufeff" + text.getvalue()
