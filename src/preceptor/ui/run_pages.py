"""The pages that show the runs in a folder."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter, HTTPException
from starlette.responses import HTMLResponse, Response

from preceptor.core.errors import UsageError
from preceptor.core.runs import Run, find_runs, is_run, open_run
from preceptor.report.contents import Contents
from preceptor.report.page import render_report
from preceptor.ui.pages import page

DEEPEST = 4
REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"


def named_runs(root: Path) -> dict[str, Run]:
    """By their place under `root`. A page can name only these, and so no other file."""
    runs = {}
    for run in find_runs(root, DEEPEST):
        place = run.folder.relative_to(root)
        # One whose summary is damaged must not take the whole list down.
        with suppress(UsageError):
            runs[place.as_posix() if place.parts else root.resolve().name] = Contents.of(run).run
    return runs


def runs_router(root: Path) -> APIRouter:
    router = APIRouter()

    def named(name: str) -> Run:
        if (run := named_runs(root).get(name)) is None:
            raise HTTPException(404, "There is no such run in this folder.")
        return run

    @router.get("/")
    def listing() -> Response:
        runs = named_runs(root)
        nested = {
            name: any(other.folder in run.folder.parents for other in runs.values())
            for name, run in runs.items()
        }
        tops = {
            name: next(n for n, top in runs.items() if top is run or top.folder in run.folder.parents)
            for name, run in runs.items()
        }
        order = sorted(runs, key=lambda name: (nested[name], runs[name].record.started))
        order.sort(key=lambda name: (runs[tops[name]].record.started, tops[name]), reverse=True)
        rows = [{"name": name, "nested": nested[name], **_described(runs[name])} for name in order]
        return page("runs.html", section="runs", folder=root.resolve().name, rows=rows)

    @router.get("/run")
    def detail(name: str) -> Response:
        runs, run = named_runs(root), named(name)
        lineage = list(_lineage(run, runs))
        return page(
            "run.html", 200, section="runs", name=name, record=run.record, lineage=lineage, **_described(run)
        )

    @router.get("/run/curves")
    def curves(name: str, seen: str = "") -> Response:
        run = named(name)
        inside = {n: each for n, each in named_runs(root).items() if each.folder.is_relative_to(run.folder)}
        by_start = sorted(inside, key=lambda n: inside[n].record.started)
        parts = {n: Contents.of(inside[n]) for n in by_start}
        logs = {n: lines for n, part in parts.items() if (lines := part.log())}
        version = f"{sum(map(len, logs.values()))}-{'finished' if run.finished else 'open'}"
        if version == seen:
            return Response(status_code=204)
        trainings = [{"name": n, "last": lines[-1], "plots": parts[n].curves()} for n, lines in logs.items()]
        return page("curves.html", version=version, trainings=trainings)

    @router.get("/report")
    def report(name: str) -> Response:
        return HTMLResponse(
            render_report(named(name).folder), headers={"Content-Security-Policy": REPORT_POLICY}
        )

    return router


def _described(run: Run) -> dict[str, object]:
    record, contents = run.record, Contents.of(run)
    return {
        "command": record.command,
        "started": record.started[:16].replace("T", " "),
        "finished": run.finished,
        "origin": contents.recipe.model if contents.recipe else record.trained_from or "",
        "warnings": [warning for _, warning in contents.warnings()],
        "has_report": record.command != "study create",
    }


def _lineage(run: Run, runs: dict[str, Run]) -> Iterator[dict[str, str | None]]:
    """From the base model to the run. An ancestor is linked if it is still in this folder."""
    final = run.record.final_stage
    record = open_run(run.folder / final).record if final and is_run(run.folder / final) else run.record
    if record.base is None:
        return
    yield {"command": record.base.model or Path(record.base.path or "").name, "name": None}
    for step in record.line():
        same = (name for name, each in runs.items() if each.record.request == step.request)
        yield {"command": step.command, "name": next(same, None)}
