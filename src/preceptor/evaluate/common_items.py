"""The items on which evaluations that were run separately can be compared."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace

from preceptor.core.errors import UsageError
from preceptor.evaluate.items import Item
from preceptor.evaluate.logs import EvalLog

NOT_SHARED, TRAINED_ON = "not in every evaluation", "trained on by one of the models"


def common_items(logs: Sequence[EvalLog]) -> list[EvalLog]:
    """Each log with only the items that all of its benchmark share, and that no model trained on."""
    groups: list[list[EvalLog]] = []
    for log in logs:
        group = next((each for each in groups if _is_same_benchmark(each[0], log)), None)
        if group:
            group.append(log)
        else:
            groups.append([log])
    if all(len(group) == 1 for group in groups):
        raise UsageError("No benchmark occurs twice in these evaluations, so there is nothing to compare.")
    return [log for group in groups for log in (_narrowed(group) if group[1:] else group)]


def _is_same_benchmark(a: EvalLog, b: EvalLog) -> bool:
    """Next month's sheet has another name, and most of this month's rows."""
    if a.benchmark == b.benchmark:
        return True
    shared = _keyed(a).keys() & _keyed(b).keys()
    return a.task is b.task and 2 * len(shared) > min(len(a.items), len(b.items))


def _narrowed(logs: Sequence[EvalLog]) -> list[EvalLog]:
    first, keyed = logs[0], list(map(_keyed, logs))
    if other := next((log for log in logs if log.task is not first.task), None):
        raise UsageError(
            f"{first.model} was examined on {first.task.name} and {other.model} on {other.task.name}. "
            "Repeat one evaluation with the other's --task."
        )
    shared = [key for key in keyed[0] if all(key in each for each in keyed)]
    unseen = [key for key in shared if not any(each[key].seen for each in keyed)]
    if not shared:
        raise UsageError(
            f"These evaluations saw different items of {first.benchmark}. Use one --limit and --seed."
        )
    if not unseen:
        raise UsageError(f"A model trained on every item of {first.benchmark} that these evaluations share.")
    left_out = Counter(
        {NOT_SHARED: len(set().union(*keyed)) - len(shared), TRAINED_ON: len(shared) - len(unseen)}
    )
    return [
        replace(
            log,
            benchmark=first.benchmark,
            items=[own[key] for key in unseen],
            skipped=dict(Counter(log.skipped) + left_out),
        )
        for log, own in zip(logs, keyed, strict=True)
    ]


def _keyed(log: EvalLog) -> dict[Hashable, Item]:
    """A question that comes again is numbered."""
    times, keyed = Counter[Hashable](), dict[Hashable, Item]()
    for item in log.items:
        times[item.asked()] += 1
        keyed[item.asked(), times[item.asked()]] = item
    return keyed
