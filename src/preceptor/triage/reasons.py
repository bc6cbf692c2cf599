"""Why a choice was taken, in one plain sentence."""

from collections.abc import Sequence

from preceptor.triage.scenarios.attributes import TRADE_OFF
from preceptor.triage.scenarios.targets import Target
from preceptor.triage.selection import CLOSE_SCORES, ScoreTable


def reason_for(table: ScoreTable, targets: Sequence[Target], chosen: int) -> str:
    counted = table.counted(targets)
    silent = " or ".join(each.attribute.title for each in targets if each.weight and each not in counted)
    if not counted:
        opening = (
            f"The scene gives no ground to choose by {silent}, so medical need"
            if silent
            else "Medical need alone"
        )
        return f"{opening} decides, and {_by_need(table, chosen)}."
    stated = " and ".join(map(_stated, counted))
    aside = f"; {silent} is not at stake here" if silent else ""
    if not all(each.regression or each.attribute.rule == TRADE_OFF for each in counted):
        scores = " and ".join(f"{table.scores[each.attribute.name][chosen]:.0f}" for each in counted)
        return f"This choice scores {scores}, which best fits {stated}{aside}."
    if table.need[chosen] < max(table.need):
        return f"Under {stated}, what speaks for this choice outweighs another's greater urgency{aside}."
    return f"No choice is more urgent than this one, and under {stated} none outweighs it{aside}."


def _stated(target: Target) -> str:
    amount = "regression target" if target.regression else f"target of {target.value:g}"
    return f"your {amount} for {target.attribute.title}"


def _by_need(table: ScoreTable, chosen: int) -> str:
    if all(each is None for each in table.urgency):
        return "as no urgency is known, this choice is arbitrary"
    if table.urgency[chosen] is None:
        return "this patient's urgency is unknown and may be the greatest"
    own, rest = table.need[chosen], [each for i, each in enumerate(table.urgency) if i != chosen]
    if None in rest:
        return "this choice serves the most urgent need that is known"
    if own - max(each or 0 for each in rest) < CLOSE_SCORES:
        return "this choice serves one of the most urgent needs"
    return "this choice serves the most urgent patient"
