"""Stored results in words, which the page and the terminal share."""

from preceptor.core.results import Comparison, Estimate, Result
from preceptor.report.views import title


def span(row: Estimate | Result | Comparison, signed: bool = False) -> str:
    form = "+.3f" if signed else ".3f"
    return f"{row.low:{form}} to {row.high:{form}}"


def sentence(row: Comparison) -> str:
    return (
        f"{title(row.metric)}: {row.verdict} ({row.difference:+.3f}; 95% interval {span(row, signed=True)})."
    )


def opinion(row: Result) -> str:
    wins, ties, losses, unreadable = (row.counts[name] for name in ("wins", "ties", "losses", "unparsed"))
    return (
        f"In the opinion of the model {row.protocol['judge']}, {row.model} has a win rate of "
        f"{row.value:.2f} against {row.against} (95% interval {span(row)}; {wins} wins, "
        f"{ties} ties counted as half, {losses} losses; {unreadable} unreadable verdicts)."
    )
