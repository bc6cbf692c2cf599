"""Results and answers in a terminal."""

from pathlib import Path

from preceptor.cli.terminal import field, say, table
from preceptor.core.results import Result, Results
from preceptor.data.records import Chat
from preceptor.evaluate.logs import stored_lines
from preceptor.evaluate.metrics.metric import Prominence
from preceptor.report import sentences, views

COLUMNS = 4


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
    benchmark = next((each for each in views.benchmarks(results) if each.kind == Chat.kind), None)
    if benchmark is None:
        return
    for items in views.side_by_side(stored_lines(folder), benchmark, count, worst_first=False).rows:
        first = next(iter(items.values()))
        say("")
        field("question", first.question or "")
        if expected := first.expected():
            field(*expected)
        for model, item in items.items():
            field(model, item.shown())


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
