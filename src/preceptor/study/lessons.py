"""What a model can learn from a study: pairs for `dpo`, and single verdicts for `kto`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import as_jsonl, write_new
from preceptor.core.summaries import Written
from preceptor.core.text import folded
from preceptor.data.records import Chat, Preference, Record, Skip, counted, message
from preceptor.data.row_reader import FROM_STUDY
from preceptor.study.analysis import by_question
from preceptor.study.store import CUT_OFF, Assignment, Study

# From the judgements of one question.
Lesson = Callable[[Sequence[Assignment]], Iterator[Record]]


def pairs(folder: Path, out: Path) -> Written:
    return _written(folder, out, _pairs, "pairs")


def verdicts(folder: Path, out: Path) -> Written:
    return _written(folder, out, _verdicts, "verdicts")


def _pairs(tasks: Sequence[Assignment]) -> Iterator[Preference]:
    """A rater's correction is chosen over the worse answer. Without one, the raters' favourite is."""
    question, winner = tasks[0].question, _winner(tasks)
    if corrections := _corrections(tasks):
        arms = [arm for arm in (0, 1) if question.answers[arm]]
        worse = max(arms, key=lambda arm: (_is_bad(tasks, arm), arm != winner), default=None)
        texts = [(each, question.answers[worse]) for each in corrections if worse is not None]
    elif winner is None:
        raise Skip("no majority for either answer")
    elif _is_bad(tasks, winner):
        raise Skip("the preferred answer was flagged unsafe")
    elif question.answers[winner].endswith(CUT_OFF):
        raise Skip("the preferred answer was cut off")
    else:
        texts = [(question.answers[winner], question.answers[1 - winner])]
    if not (texts and all(texts[0])):
        raise Skip("empty answer")
    for chosen, rejected in texts:
        yield Preference(
            id=FROM_STUDY + question.id,
            group=question.group,
            prompt=question.prompt,
            chosen=(message("assistant", chosen),),
            rejected=(message("assistant", rejected.removesuffix(CUT_OFF)),),
        )


def _verdicts(tasks: Sequence[Assignment]) -> Iterator[Chat]:
    """An answer that merely lost may be good, so it gets no verdict. Nor does a corrected winner."""
    question, corrections = tasks[0].question, _corrections(tasks)
    marked = dict.fromkeys(corrections, True)
    winner = _winner(tasks)
    if not corrections and winner is not None and not question.answers[winner].endswith(CUT_OFF):
        marked[question.answers[winner]] = True
    marked |= {question.answers[arm]: False for arm in (0, 1) if _is_bad(tasks, arm)}
    marked.pop("", None)
    if not marked:
        raise Skip("no answer was found good or bad")
    for answer, is_good in marked.items():
        turns = (*question.prompt, message("assistant", answer.removesuffix(CUT_OFF)))
        yield Chat(id=FROM_STUDY + question.id, group=question.group, messages=turns, desirable=is_good)


def _winner(tasks: Sequence[Assignment]) -> int | None:
    return next((arm for arm in (0, 1) if 2 * sum(task.winner == arm for task in tasks) > len(tasks)), None)


def _is_bad(tasks: Sequence[Assignment], arm: int) -> bool:
    """One flag is enough, but "both bad" takes most of the raters."""
    both_bad = sum(task.verdict == "both bad" for task in tasks)
    return any(task.flags(arm) for task in tasks) or 2 * both_bad > len(tasks)


def _corrections(tasks: Sequence[Assignment]) -> list[str]:
    given = set(map(folded, tasks[0].question.answers))
    written = (task.correction for task in tasks if task.correction)
    return list(dict.fromkeys(each for each in written if folded(each) not in given))


def _written(folder: Path, out: Path, lesson: Lesson, name: str) -> Written:
    records: list[Record] = []
    skipped = Counter[str]()
    for tasks in by_question(Study(folder).judgements()):
        try:
            records += lesson(tasks)
        except Skip as reason:
            skipped[str(reason)] += 1
    if not records:
        raise UsageError(f"{folder} gives no {name} yet. Skipped: {counted(skipped) or 'none'}.")
    write_new(out, as_jsonl(record.to_json() for record in records))
    return Written(kind=records[0].kind, rows=len(records), skipped=skipped)
