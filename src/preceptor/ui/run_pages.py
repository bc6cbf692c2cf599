"""The pages that show the folder's runs and jobs, and let a job be stopped and resumed."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException
from starlette.responses import FileResponse, HTMLResponse, Response

from preceptor.core.files import Json
from preceptor.core.run_record import Ancestor
from preceptor.core.runs import Run
from preceptor.report.contents import Contents
from preceptor.report.page import render_report
from preceptor.study.store import COMMAND
from preceptor.ui.jobs import Job
from preceptor.ui.pages import link, page, redirect, rendered
from preceptor.ui.states import State, state_of
from preceptor.ui.workspace import Workspace, final_run, holds_model, run_named

REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"


def runs_router(workspace: Workspace) -> APIRouter:
    router, jobs = APIRouter(), workspace.jobs

    def job_named(name: str) -> Job:
        if (job := jobs.get(name)) is None:
            raise HTTPException(404, "There is no such job in this folder.")
        return job

    def run_of(job: Job) -> tuple[str, Run] | None:
        runs = workspace.runs().items()
        return next(((name, run) for name, run in runs if run.folder.resolve() == job.out.resolve()), None)

    def row(name: str, run: Run) -> Json:
        contents = Contents.of(run)
        verdict = next(iter(contents.verdicts().values()), None)
        state = state_of(run, jobs.writing(run.folder))
        is_study = run.record.command == COMMAND and run.finished
        if is_study:
            state = State("open", "Raters can judge it.")
        return {
            "name": name,
            "link": link("/study" if is_study else "/run", name=name),
            "started": run.record.started[:16].replace("T", " "),
            "state": state,
            "summary": verdict.gain[0] if verdict else state.detail,
        }

    @router.get("/")
    def listing() -> Response:
        runs = workspace.runs()
        folders = {run.folder for run in runs.values()}
        tops = {name: run for name, run in runs.items() if folders.isdisjoint(run.folder.parents)}
        newest = sorted(tops, key=lambda name: tops[name].record.started, reverse=True)
        written = {run.folder.resolve() for run in runs.values()}
        others = [job for job in reversed(jobs.all()) if job.out.resolve() not in written]
        work = [
            {
                "name": job.record.title,
                "link": link("/job", id=job.id),
                "state": state,
                "summary": state.detail,
            }
            for job in others
            if (state := state_of(None, job)).name != "finished" or job.out.exists()
        ]
        sections = {
            "Models and results": [row(n, tops[n]) for n in newest if tops[n].record.command != COMMAND],
            "Blind studies": [row(n, tops[n]) for n in newest if tops[n].record.command == COMMAND],
            "Other work": work,
        }
        return page("runs.html", section="runs", folder=workspace.root.resolve().name, sections=sections)

    @router.get("/run")
    def detail(name: str) -> Response:
        runs = workspace.runs()
        run = run_named(runs, name)
        if run.record.command == COMMAND and run.finished:
            return redirect("/study", name=name)
        contents, job = Contents.of(run), jobs.writing(run.folder)
        inside = sorted(
            (n for n, each in runs.items() if each.folder.parent == run.folder),
            key=lambda n: runs[n].record.started,
        )
        return page(
            "run.html",
            section="runs",
            name=name,
            record=run.record,
            state=state_of(run, job),
            job=job,
            verdicts=contents.verdicts(),
            warnings=contents.warnings(),
            is_model=bool(run.finished and holds_model(run)),
            lineage=list(_lineage(run, runs)),
            stages=[row(each, runs[each]) for each in inside],
        )

    @router.get("/job")
    def job_page(id: str) -> Response:
        job = job_named(id)
        if found := run_of(job):
            return redirect("/run", name=found[0])
        download = link("/download", id=id) if _product(job) else None
        return page("job.html", section="runs", job=job, state=state_of(None, job), download=download)

    @router.get("/state")
    def state(name: str = "", id: str = "") -> Json:
        """A job has `moved` once it has made its run, which has a page of its own."""
        run = workspace.run(name) if name else None
        job = jobs.writing(run.folder) if run else job_named(id)
        found = state_of(run, job)
        has_moved = bool(job and not run and run_of(job))
        return {"html": rendered("state.html", state=found, job=job), "state": found.name, "moved": has_moved}

    @router.post("/job/stop")
    def stop(id: Annotated[str, Form()]) -> Response:
        job_named(id).stop()
        return redirect("/job", id=id)

    @router.post("/job/resume")
    def resume(id: Annotated[str, Form()]) -> Response:
        jobs.resume(job_named(id).id)
        return redirect("/job", id=id)

    @router.get("/download")
    def download(id: str) -> Response:
        file = _product(job_named(id))
        if not (file and workspace.contains(file)):
            raise HTTPException(404, "This job has no file to download.")
        return FileResponse(file, filename=file.name)

    @router.get("/run/curves")
    def curves(name: str, seen: str = "") -> Response:
        runs = workspace.runs()
        run = run_named(runs, name)
        inside = {n: each for n, each in runs.items() if each.folder.is_relative_to(run.folder)}
        by_start = sorted(inside, key=lambda n: inside[n].record.started)
        parts = {n: Contents.of(inside[n]) for n in by_start}
        logs = {n: lines for n, part in parts.items() if (lines := part.log())}
        version = str(sum(map(len, logs.values())))
        if version == seen:
            return Response(status_code=204)
        trainings = [{"name": n, "last": lines[-1], "plots": parts[n].curves()} for n, lines in logs.items()]
        return page("curves.html", version=version, trainings=trainings)

    @router.get("/report")
    def report(name: str) -> Response:
        folder = workspace.run(name).folder
        return HTMLResponse(render_report(folder), headers={"Content-Security-Policy": REPORT_POLICY})

    return router


def _product(job: Job) -> Path | None:
    """The sheet of answers, or an export's GGUF file."""
    if job.is_alive or "error" in (job.result() or {"error": ""}):
        return None
    return next((each for each in (job.out, job.out / "model.gguf") if each.is_file()), None)


def _lineage(run: Run, runs: Mapping[str, Run]) -> Iterator[dict[str, str | None]]:
    """From the base model to the run. An ancestor is linked only if it is known to be that very run."""
    last = final_run(run)
    if (base := last.record.base) is None:
        return
    steps: list[dict[str, str | None]] = []
    name = next((each for each in runs if runs[each].folder == last.folder), None)
    for step in reversed(last.record.line()):
        steps.append({"command": step.command, "name": name})
        name = _parent(step.parent, runs[name].record.trained_from if name else None, runs)
    yield {"command": base.model or Path(base.path or "").name, "name": None}
    yield from reversed(steps)


def _parent(parent: Ancestor | None, given_as: str | None, runs: Mapping[str, Run]) -> str | None:
    """Twins that finished in one second are told apart by the name that their child was given."""
    same = [name for name, run in runs.items() if run.record.as_ancestor() == parent]
    if same[1:] and given_as:
        given = Path(given_as).name
        same = [n for n in same if given in (runs[n].folder.name, runs[n].folder.parent.name)]
    return same[0] if len(same) == 1 else None
