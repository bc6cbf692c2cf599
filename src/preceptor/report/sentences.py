"""Stored results in words, which the page and the terminal share."""

from preceptor.core.results import Agreement, Comparison, Estimate, Result
from preceptor.evaluate.metrics.metric import BORDERLINE
from preceptor.report.views import title


def span(row: Estimate | Result | Comparison, signed: bool = False) -> str:
    if row.low is None:
        return "no interval"
    form = "+.3f" if signed else ".3f"
    return f"{row.low:{form}} to {row.high:{form}}"


def finding(row: Comparison) -> str:
    if row.outcome == "overruled by the facts":
        return row.verdict or ""
    words = "cannot be told apart" if row.no_interval else BORDERLINE if row.is_borderline else row.outcome
    return f"{words} at n = {row.n}"


def sentence(row: Comparison) -> str:
    interval = "no interval" if row.no_interval else f"95% interval {span(row, signed=True)}"
    return f"{title(row.metric)}: {row.verdict} ({row.difference:+.3f}; {interval})."


def agreement(row: Agreement) -> str:
    found = row.correlation
    auc = f"; AUC {row.auc.value:.2f} ({span(row.auc)})" if row.auc else ""
    return (
        f"{title(row.metric)} against '{row.rating}': correlation {found.value:.2f} "
        f"({span(found)}){auc}, n = {found.n}."
    )


def opinion(row: Result) -> str:
    wins, ties, losses, unreadable = (row.counts[name] for name in ("wins", "ties", "losses", "unparsed"))
    return (
        f"In the opinion of the model {row.protocol['judge']}, {row.model} has a win rate of "
        f"{row.value:.2f} against {row.against} (95% interval {span(row)}; {wins} wins, "
        f"{ties} ties counted as half, {losses} losses; {unreadable} unreadable verdicts)."
    )
