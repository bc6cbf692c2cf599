"""Plots as data URLs, so that the report is one file and no label can become markup."""

import base64
import io
from collections.abc import Sequence
from typing import Any

from preceptor.files import Json

INK, MUTED = "#1c2733", "#66727f"
COLOURS = ("#1f6f8b", "#c8642b", "#5a8a3c", "#7d5ba6", "#a83a55", "#66727f")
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
TRAINING_PLOTS = {
    "Loss": ("loss",),
    "Reward margin": ("reward_margin",),
    "Chosen and rejected rewards": ("chosen_reward", "rejected_reward"),
    "Reward accuracy": ("reward_accuracy",),
}


def training_plots(metrics: Sequence[Json]) -> dict[str, str]:
    plots = {}
    for title, keys in TRAINING_PLOTS.items():
        lines = []
        for colour, key in zip(COLOURS, keys, strict=False):
            for split in ("train", "validation"):
                if points := [
                    (line["step"], line[key]) for line in metrics if line["split"] == split and key in line
                ]:
                    label = f"{key.partition('_')[0]}, {split}" if len(keys) > 1 else split
                    faint = split == "train" and len(points) > 1
                    look = {"alpha": 0.45, "linewidth": 1} if faint else {"marker": "o", "markersize": 4}
                    lines.append((points, {"label": label, "color": colour, **look}))
        if lines:
            plots[title] = _plot(title, lines, "step", whole_steps=True)
    return plots


def calibration_plot(details: Sequence[Json]) -> str | None:
    lines: list[tuple[list[tuple[float, float]], Json]] = []
    for number, detail in enumerate(details):
        if points := [(each["confidence"], each["accuracy"]) for each in detail.get("calibration", ())]:
            look = {"color": COLOURS[number % len(COLOURS)], "marker": "o", "markersize": 4}
            lines.append((points, {"label": detail["model"][-32:].lstrip("_"), **look}))
    diagonal = ([(0.0, 0.0), (1.0, 1.0)], {"label": "well calibrated", "color": MUTED, "linestyle": ":"})
    return _plot("Accuracy at each confidence", [diagonal, *lines], "confidence") if lines else None


def _plot(
    title: str,
    lines: Sequence[tuple[Sequence[tuple[float, float]], Json]],
    across: str,
    whole_steps: bool = False,
) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    image = io.BytesIO()
    with rc_context(STYLE):
        figure = Figure(figsize=(4.6, 2.8), layout="constrained")
        axes = figure.subplots()
        for points, look in lines:
            axes.plot([x for x, _ in points], [y for _, y in points], **look)
        axes.set(title=title, xlabel=across)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=whole_steps))
        axes.grid(axis="y", alpha=0.25)
        axes.legend(fontsize=8)
        figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
