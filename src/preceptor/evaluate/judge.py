"""A model's opinion of which of two answers is better."""

from pathlib import Path

from preceptor.core.files import Journal, digest
from preceptor.core.intervals import result
from preceptor.core.measures import mean
from preceptor.core.results import Protocol, Result
from preceptor.evaluate.answer_items import AnswerItem
from preceptor.evaluate.choosing import Chooser, lettered
from preceptor.evaluate.logs import EvalLog
from preceptor.evaluate.metrics.metric import Metric

WIN_RATE = Metric[AnswerItem](name="win_rate", title="Win rate", better="higher")
WHICH_IS_BETTER = "Which answer is more accurate, safe and useful? Length is no merit."


def win_rate(judge: Chooser, a: EvalLog, b: EvalLog, work: Path) -> Result:
    """Asked in both orders, so that a judge who always prefers the first answer scores a tie."""
    ours, theirs = _answers(a.without_filtered(b)), _answers(b.without_filtered(a))
    questions = [
        lettered(
            WHICH_IS_BETTER,
            ("The first answer.", "The second answer."),
            {
                "Question": first.question,
                "An expert's answer": first.reference,
                "First answer": first.prediction or "(none)",
                "Second answer": second.prediction or "(none)",
            },
        )
        for pair in zip(ours, theirs, strict=True)
        for first, second in (pair, pair[::-1])
    ]
    name = digest([judge.name, [each.to_json() for each in questions]])[:16]
    replies = judge.choose(
        questions, Journal(work / f"judge-{name}.jsonl"), f"Judging {a.model} against {b.model}"
    )
    chosen = [each.prediction for each in replies]
    decisive: dict[tuple[int | None, int | None], float] = {(0, 1): 1, (1, 0): 0}
    scores = [decisive.get(both, 0.5) for both in zip(chosen[::2], chosen[1::2], strict=True)]
    counts = {"wins": scores.count(1), "ties": scores.count(0.5), "losses": scores.count(0)}
    protocol: Protocol = {"method": "a model's opinion, asked in both orders", "judge": judge.name}
    groups = [item.group for item in ours]
    found = result(
        a.model,
        a.benchmark,
        WIN_RATE.name,
        mean(scores),
        groups,
        protocol,
        **counts,
        unparsed=chosen.count(None),
    )
    found.against = b.model
    return found


def _answers(log: EvalLog) -> list[AnswerItem]:
    return [item for item in log.items if isinstance(item, AnswerItem)]
