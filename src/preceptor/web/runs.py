"""The pages that show the runs in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from fastapi import APIRouter, HTTPException
from starlette.responses import HTMLResponse, Response

from preceptor.errors import UsageError
from preceptor.files import Json, read_jsonl
from preceptor.report import plots
from preceptor.report.page import render_report
from preceptor.runs import METRICS_FILE, WORK_FOLDER, Run, is_run, open_run
from preceptor.web.pages import page

DEEPEST = 4
REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"


def find_runs(root: Path) -> dict[str, Run]:
    """By their place under `root`. A page can name only these, and so no other file."""
    runs = {}
    for folder, inner, _ in os.walk(root):
        place = Path(folder).relative_to(root)
        deeper = (name for name in inner if not name.startswith(".") and name != WORK_FOLDER)
        inner[:] = sorted(deeper) if len(place.parts) < DEEPEST else []
        try:
            if is_run(Path(folder)):
                runs[place.as_posix() if place.parts else root.resolve().name] = open_run(Path(folder))
        except (UsageError, OSError):
            continue
    return runs


def runs_router(root: Path) -> APIRouter:
    router = APIRouter()

    def named(name: str) -> Run:
        if (run := find_runs(root).get(name)) is None:
            raise HTTPException(404, "There is no such run in this folder.")
        return run

    @router.get("/")
    def listing() -> Response:
        runs = find_runs(root)
        nested = {
            name: any(other.folder in run.folder.parents for other in runs.values())
            for name, run in runs.items()
        }
        tops = {
            name: next(n for n, top in runs.items() if top is run or top.folder in run.folder.parents)
            for name, run in runs.items()
        }
        order = sorted(runs, key=lambda name: (nested[name], runs[name].record["started"]))
        order.sort(key=lambda name: (runs[tops[name]].record["started"], tops[name]), reverse=True)
        rows = [{"name": name, "nested": nested[name], **_described(runs[name])} for name in order]
        return page("runs.html", section="runs", folder=root.resolve().name, rows=rows)

    @router.get("/run")
    def detail(name: str) -> Response:
        runs, run = find_runs(root), named(name)
        lineage = list(_lineage(run, runs))[::-1]
        return page(
            "run.html", section="runs", name=name, record=run.record, lineage=lineage, **_described(run)
        )

    @router.get("/run/curves")
    def curves(name: str, seen: str = "") -> Response:
        run = named(name)
        inside = {n: each for n, each in find_runs(root).items() if each.folder.is_relative_to(run.folder)}
        by_start = sorted(inside, key=lambda n: inside[n].record["started"])
        metrics = {n: lines for n in by_start if (lines := read_jsonl(inside[n].folder / METRICS_FILE))}
        version = f"{sum(map(len, metrics.values()))}-{'finished' if run.finished else 'open'}"
        if version == seen:
            return Response(status_code=204)
        trainings = [
            {"name": n, "last": lines[-1], "plots": plots.training_plots(lines)}
            for n, lines in metrics.items()
        ]
        return page("curves.html", version=version, trainings=trainings)

    @router.get("/report")
    def report(name: str) -> Response:
        return HTMLResponse(
            render_report(named(name).folder), headers={"Content-Security-Policy": REPORT_POLICY}
        )

    return router


def _described(run: Run) -> Json:
    record, summary = run.record, run.record.get("summary") or {}
    stages = [summary, *summary.get("stages", ())]
    return {
        "command": record["command"],
        "started": record["started"][:16].replace("T", " "),
        "finished": run.finished,
        "origin": record.get("trained_from") or summary.get("model") or "",
        "warnings": [warning for stage in stages for warning in stage.get("warnings", ())],
        "has_report": record["command"] != "study create",
    }


def _lineage(run: Run, runs: dict[str, Run]) -> Iterator[Json]:
    """From the run back to its base model. An ancestor is linked if it is still in this folder."""
    final = run.record.get("final_stage")
    record = open_run(run.folder / final).record if final and is_run(run.folder / final) else run.record
    step = record if "base" in record else None
    while step:
        same = (name for name, each in runs.items() if each.record["request"] == step["request"])
        yield {"command": step["command"], "name": next(same, None)}
        step = step["parent"]
    if "base" in record:
        yield {"command": record["base"].get("model") or Path(record["base"]["path"]).name, "name": None}
