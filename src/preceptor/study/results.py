"""What a study's judgements come to: results for people, and preference pairs for DPO."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from preceptor.data.groups import group_key
from preceptor.data.records import Preference, counted, message
from preceptor.data.row_reader import FROM_STUDY
from preceptor.errors import UsageError
from preceptor.files import Json, as_jsonl, digest, write_jsonl, write_new, write_text
from preceptor.report.page import reported
from preceptor.runs import ITEMS_FILE, claim
from preceptor.study.statistics import Share, agreement, share_of, still_needed
from preceptor.study.store import Study, Task

CSV_FILE = "judgements.csv"


def results(folder: Path, out: Path | None = None) -> Json:
    """The results so far. Asking again brings the files in `out` up to date."""
    study = Study(folder)
    if not (tasks := study.judgements()):
        raise UsageError(f"{folder} has no judgements yet. `preceptor study serve` collects them.")
    found, items = _findings(tasks, study.arms), [_item(task, study) for task in tasks]
    out = out or folder / "results"
    identity = {"sha256": digest([study.run.record["request"], study.run.record["started"]])}
    with claim(out, "study results", {"study": identity}) as run:
        write_jsonl(out / ITEMS_FILE, items)
        write_text(out / CSV_FILE, _as_csv(items))
        remarks = [item for item in items if item["comment"] or item["unsafe"]]
        run.finish({**_standard_rows(found, study), "study": {**found, "remarks": remarks}})
        return {**reported(run, out), "csv": str(out / CSV_FILE)}


def pairs(folder: Path, out: Path) -> Json:
    """A pair for each question on which most of its raters preferred one answer, and none found it unsafe."""
    rows, skipped = [], Counter[str]()
    for tasks in _by_question(Study(folder).judgements()):
        question, votes = tasks[0].question, Counter(task.winner for task in tasks)
        winner = int(votes[1] > votes[0])
        if 2 * votes[winner] <= len(tasks):
            skipped["no majority for either answer"] += 1
        elif any(task.flags(winner) for task in tasks):
            skipped["the preferred answer was flagged unsafe"] += 1
        elif not all(question.answers):
            skipped["empty answer"] += 1
        else:
            chosen, rejected = (
                (message("assistant", question.answers[arm]),) for arm in (winner, 1 - winner)
            )
            pair = Preference(
                id=FROM_STUDY + question.id,
                group=question.group,
                prompt=question.prompt,
                chosen=chosen,
                rejected=rejected,
            )
            rows.append(pair.to_json())
    if not rows:
        raise UsageError(f"{folder} gives no pairs yet. Skipped: {counted(skipped) or 'none'}.")
    write_new(out, as_jsonl(rows))
    return {"kind": Preference.kind, "rows": len(rows), "skipped": dict(skipped)}


def _by_question(tasks: Sequence[Task]) -> list[list[Task]]:
    questions = defaultdict(list)
    for task in tasks:
        questions[task.number].append(task)
    return list(questions.values())


def _findings(tasks: Sequence[Task], arms: Sequence[str]) -> Json:
    def share(among: Sequence[Task], hits: Sequence[bool]) -> Share | None:
        return share_of(
            zip((group_key(task.question.group) or task.number for task in among), hits, strict=True)
        )

    def length(task: Task, arm: int) -> int:
        return len(task.question.answers[arm].split())

    decided = [task for task in tasks if task.winner is not None]
    unequal = [task for task in decided if length(task, 0) != length(task, 1)]
    wins = share(decided, [task.winner == 0 for task in decided])
    shares = {
        "win_rate": wins,
        "side_bias": share(decided, [task.verdict == "a" for task in decided]),
        "length_bias": share(
            unequal, [task.winner == (length(task, 1) > length(task, 0)) for task in unequal]
        ),
    }
    outcomes = [
        [task.verdict if task.winner is None else task.winner for task in own] for own in _by_question(tasks)
    ]
    counts = Counter(outcome for own in outcomes for outcome in own)
    unsafe = (share(tasks, [task.flags(arm) for task in tasks]) for arm in (0, 1))
    return {
        "arms": arms,
        "counts": {
            "judgements": len(tasks),
            "questions": len(outcomes),
            "raters": len({task.rater for task in tasks}),
            "wins": counts[0],
            "losses": counts[1],
            "ties": counts["tie"],
            "both_bad": counts["both bad"],
        },
        **{name: each and asdict(each) for name, each in shares.items()},
        "more_judgements": wins and still_needed(wins, len(tasks)),
        "agreement": agreement(outcomes),
        "unsafe": {arm: asdict(each) for arm, each in zip(arms, unsafe, strict=True) if each},
    }


def _standard_rows(found: Json, study: Study) -> Json:
    if not (rate := found["win_rate"]):
        return {"results": [], "comparisons": []}
    (a, b), (value, low, high) = study.arms, (rate[key] for key in ("value", "low", "high"))
    common = {"benchmark": study.run.summary["benchmark"], "metric": "win_rate", "n": rate["n"]}
    protocol = {"method": "blind study", "ties": "apart", **found["counts"]}
    return {
        "results": [
            {"model": a, **common, "value": value, "low": low, "high": high, "protocol": protocol},
            {
                "model": b,
                **common,
                "value": 1 - value,
                "low": 1 - high,
                "high": 1 - low,
                "protocol": protocol,
            },
        ],
        "comparisons": [
            {"a": a, "b": b, **common, "difference": 2 * value - 1, "low": 2 * low - 1, "high": 2 * high - 1}
        ],
    }


def _item(task: Task, study: Study) -> Json:
    return {
        "model": study.arms[0],
        "benchmark": study.run.summary["benchmark"],
        "id": task.question.id,
        "rater": task.rater,
        "prediction": task.verdict if task.winner is None else study.arms[task.winner],
        "shown_as_a": study.arms[task.arm],
        "unsafe": [name for arm, name in enumerate(study.arms) if task.flags(arm)],
        "comment": task.comment,
        "judged": task.judged,
        "question": task.question.prompt[-1]["content"],
        "answer_a": task.shown[0],
        "answer_b": task.shown[1],
    }


def _as_csv(items: Sequence[Json]) -> str:
    def cell(value: object) -> str:
        """A spreadsheet would run a cell that begins with one of these as a formula."""
        text = ", ".join(value) if isinstance(value, list) else str(value)
        return f"'{text}" if re.match(r"\s*[=+\-@＝＋－＠]|[\t\r]", text) else text

    columns = [key for key in items[0] if key not in ("model", "benchmark")]
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow("preferred" if key == "prediction" else key for key in columns)
    writer.writerows([cell(item[key]) for key in columns] for item in items)
    # Without this mark, Excel reads UTF-8 as a legacy encoding.
    return "\ufeff" + text.getvalue()
