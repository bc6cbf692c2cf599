"""The page of whoever runs a study: the raters and their links, the result so far, and each flag."""

import os
from collections import Counter
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException
from starlette.responses import Response

from preceptor.study.analysis import CSV_FILE, judgements_csv, outcome
from preceptor.study.store import Study
from preceptor.ui.jobs import command_line
from preceptor.ui.pages import page, redirect

Text = Annotated[str, Form()]


def rater_links(study: Study, base: str) -> dict[str, str]:
    return {name: f"{base}/rate/{token}" for name, token in study.raters().items()}


def coordinator_router(named: Callable[[str], Study], base: str, path: str) -> APIRouter:
    """`study serve` has it at the root, and `ui` beside its other pages."""
    router = APIRouter()

    @router.get(path)
    def overview(name: str = "") -> Response:
        study = named(name)
        tasks = study.judgements()
        commands = (["study", "serve", study.folder, "--rater", "NAME"], ["study", "results", study.folder])
        # A model beside the study needs no path.
        study.arms = [arm.removeprefix(f"{study.folder.parent}{os.sep}") for arm in study.arms]
        return page(
            "coordinator.html",
            section="runs" if name else None,
            name=name,
            study=study,
            links=rater_links(study, base),
            done=Counter(task.rater for task in tasks),
            outcome=outcome(study) if tasks else None,
            is_local=base.startswith(("http://127.", "http://localhost", "http://[::1]")),
            command="\n".join(map(command_line, commands)),
        )

    @router.post("/study/raters")
    def add(rater: Text, name: Text = "") -> Response:
        named(name).add_rater(rater)
        return redirect(path, name=name)

    @router.post("/study/replace")
    def replace(rater: Text, name: Text = "") -> Response:
        study = named(name)
        if rater not in study.raters():
            raise HTTPException(404, "There is no such rater.")
        study.replace_link(rater)
        return redirect(path, name=name)

    @router.get("/study/judgements")
    def download(name: str = "") -> Response:
        headers = {"Content-Disposition": f'attachment; filename="{CSV_FILE}"'}
        return Response(judgements_csv(named(name)), headers=headers, media_type="text/csv")

    return router
