"""Plots as data URLs, so that the report is one file and no label can become markup."""

import base64
import io
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import Any

from preceptor.core.results import Detail, Result, Results
from preceptor.core.summaries import LogLine

INK, MUTED = "#1c2733", "#66727f"
COLOURS = ("#1f6f8b", "#c8642b", "#5a8a3c", "#7d5ba6", "#a83a55", "#66727f")
DECIDER_COLOURS = {
    **dict(zip(("aligned", "few-shot", "zero-shot", "baseline", "need"), COLOURS, strict=False)),
    "random": "#a9b3bd",
    "oracle": INK,
}
STYLE: Any = {
    "font.size": 9,
    "text.parse_math": False,
    "svg.hashsalt": "preceptor",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "legend.frameon": False,
    "text.color": INK,
}
# matplotlib keeps its style in globals, and a server draws from several threads.
_DRAWING = threading.Lock()
Line = tuple[Sequence[tuple[float, float]], dict[str, Any]]


def training_plots(log: Sequence[LogLine], curves: Mapping[str, Sequence[str]]) -> dict[str, str]:
    plots = {}
    for title, names in curves.items():
        lines: list[Line] = []
        for colour, name in zip(COLOURS, names, strict=False):
            for split in ("train", "validation"):
                values = ((line.step, line.figure(name)) for line in log if line.split == split)
                points = [(step, value) for step, value in values if value is not None]
                label = f"{name.partition('_')[0]}, {split}" if len(names) > 1 else split
                faint = split == "train" and len(points) > 1
                look = {"alpha": 0.45, "linewidth": 1} if faint else {"marker": "o", "markersize": 4}
                if points:
                    lines.append((points, {"label": label, "color": colour, **look}))
        if lines:
            plots[title] = _plot(title, lines, "step", whole_steps=True)
    return plots


def calibration_plot(details: Sequence[Detail]) -> str | None:
    lines = _for_each_model(
        details, lambda detail: [(each.confidence, each.accuracy) for each in detail.calibration or ()]
    )
    diagonal = ([(0.0, 0.0), (1.0, 1.0)], {"label": "well calibrated", "color": MUTED, "linestyle": ":"})
    return _plot("Accuracy at each confidence", [diagonal, *lines], "confidence") if lines else None


def coverage_plot(details: Sequence[Detail]) -> str:
    lines = _for_each_model(
        details, lambda detail: [(each.answered, each.accuracy) for each in detail.coverage or ()]
    )
    return _plot("Accuracy against the share answered", lines, "share answered, the surest first")


def _for_each_model(
    details: Sequence[Detail], points: Callable[[Detail], list[tuple[float, float]]]
) -> list[Line]:
    return [
        (
            points(detail),
            {"label": detail.model[-32:].lstrip("_"), "color": colour, "marker": "o", "markersize": 4},
        )
        for detail, colour in zip(details, cycle(COLOURS))
        if points(detail)
    ]


def triage_plots(summary: Results) -> dict[str, str]:
    """The three plots of the published method."""
    details = [each for each in summary.details if each.kind == "triage"]
    if not details:
        return {}
    lines = [
        (
            [(float(target), score) for target, score in each.by_target.items()],
            {"label": each.model, "color": DECIDER_COLOURS[each.model], "marker": "o", "markersize": 3},
        )
        for each in details
        if each.by_target and each.benchmark == details[-1].benchmark
    ]
    scored = [row for row in summary.results if row.model not in ("random", "oracle")]
    charts = {
        "Mean alignment per attribute": partial(_intervals, rows=summary.results, metric="alignment"),
        "Alignment per target, over all attributes": partial(_plot, lines=lines, across="target"),
        "Mean squared error of the scores": partial(_intervals, rows=scored, metric="mse"),
    }
    return {title: draw(title) for title, draw in charts.items()}


def _intervals(title: str, rows: Sequence[Result], metric: str) -> str:
    """Dots and not bars: alignment starts near 0.7, and bars from a cut axis would overstate the gaps."""
    rows = [row for row in rows if row.metric == metric]
    benchmarks = list(dict.fromkeys(row.benchmark for row in rows))
    models = list(dict.fromkeys(row.model for row in rows))

    def draw(axes: Any) -> None:
        for number, model in enumerate(models):
            own = [row for row in rows if row.model == model]
            shift = 0.7 * ((number + 0.5) / len(models) - 0.5)
            across = [benchmarks.index(row.benchmark) + shift for row in own]
            colour = DECIDER_COLOURS[model]
            axes.vlines(across, [row.low for row in own], [row.high for row in own], colour, linewidth=1)
            axes.plot(across, [row.value for row in own], "o", color=colour, markersize=4, label=model)
        labels = [name.replace("_", "\n", 1).replace("_", " ") for name in benchmarks]
        axes.set_xticks(range(len(benchmarks)), labels, fontsize=8, rotation=90 if len(labels) > 6 else 0)

    return _image(title, draw, legend_below=True)


def _plot(
    title: str,
    lines: Sequence[Line],
    across: str,
    whole_steps: bool = False,
) -> str:
    def draw(axes: Any) -> None:
        for points, look in lines:
            axes.plot([x for x, _ in points], [y for _, y in points], **look)
        axes.set(xlabel=across)
        axes.locator_params("x", nbins=6, integer=whole_steps)

    return _image(title, draw, legend_below=across == "target")


def _image(title: str, draw: Callable[[Any], None], legend_below: bool) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    image = io.BytesIO()
    with _DRAWING, rc_context(STYLE):
        figure = Figure(figsize=(4.6, 3.2 if legend_below else 2.8), layout="constrained")
        axes = figure.subplots()
        draw(axes)
        axes.set(title=title)
        axes.grid(axis="y", alpha=0.25)
        if legend_below:
            figure.legend(fontsize=8, loc="outside lower center", ncols=3)
        else:
            axes.legend(fontsize=8)
        figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
