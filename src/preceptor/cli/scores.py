"""Results and answers in a terminal."""

from pathlib import Path

from preceptor.cli.terminal import field, say, table
from preceptor.core.results import Result, Results
from preceptor.core.summaries import RecipeSummary
from preceptor.data.records import Chat
from preceptor.evaluate.logs import stored_lines
from preceptor.evaluate.metrics.metric import Prominence
from preceptor.report import sentences, views
from preceptor.report.verdict import verdict_on

COLUMNS = 4
DOUBTS = {"unsupported": "is not found in the sources.", "contradicted": "contradicts the sources."}


def show_scores(results: Results) -> None:
    for benchmark in views.benchmarks(results):
        say(f"\n{benchmark.name}: {benchmark.n} items, with 95% intervals", style="bold")
        _grid(benchmark.main, benchmark.n)
        _grid(benchmark.grid(Prominence.FURTHER), benchmark.n)
        # A triage evaluation has a table for each attribute, and only the last needs its findings spelt out.
        if benchmark.kind != "triage" or benchmark.name.startswith("overall"):
            for row in benchmark.headlines:
                say(sentences.sentence(row))
        opinions, agreements = (
            map(sentences.opinion, benchmark.win_rates),
            map(sentences.agreement, benchmark.agreements),
        )
        for line in (*opinions, *agreements, *benchmark.notes):
            say(line)
        for caution in benchmark.cautions:
            say(caution, style="yellow")


def show_answers(results: Results, folder: Path, count: int) -> None:
    """Evenly spaced ones, and then the last model's worst."""
    benchmark = next((each for each in views.benchmarks(results) if each.kind == Chat.kind), None)
    if benchmark is None or not count:
        return
    lines = stored_lines(folder)
    spaced = views.side_by_side(lines, benchmark, count - 1, worst_first=False).rows
    worst = views.side_by_side(lines, benchmark, 1).rows
    for items in (*(each for each in spaced if each not in worst), *worst):
        first, last = items[benchmark.models[0]], items[benchmark.models[-1]]
        say("")
        field("question", first.question or "")
        if expected := first.expected():
            field(*expected)
        for model, item in items.items():
            field(model, item.shown())
        for piece in last.pieces():
            if piece.verdict in DOUBTS:
                field("caught", f"“{piece.text}” {DOUBTS[piece.verdict]}")


def show_verdicts(summary: RecipeSummary, final: str | None) -> None:
    for benchmark in views.benchmarks(summary):
        if verdict := verdict_on(benchmark, summary, final):
            say(f"\n{benchmark.name}: {verdict.advice}", style="bold")
            say(" ".join([*verdict.gain, *verdict.errors]))


def _grid(grid: views.Grid, n: int) -> None:
    def cell(row: Result | None) -> str:
        if row is None:
            return ""
        interval = "no interval" if row.no_interval else f"{row.low:.2f} to {row.high:.2f}"
        figure = f"{row.value:.3f}\n{interval}"
        return figure if row.n == n else f"{figure}\nn = {row.n}"

    for start in range(0, len(grid.metrics), COLUMNS):
        shown = grid.metrics[start : start + COLUMNS]
        rows = [
            [name, *(cell(own.get(metric)) for metric in shown)]
            for name, own in (*grid.rows.items(), *grid.baselines.items())
            if own.keys() & set(shown)
        ]
        table(["", *map(views.title, shown)], rows)
