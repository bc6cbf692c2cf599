"""From a sheet to a model: its columns, the plan, and the start. It is the recipe `tune`."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query
from pydantic import BaseModel
from starlette.responses import Response

from preceptor.core.errors import PreceptorError, UsageError
from preceptor.core.files import Json
from preceptor.core.summaries import RecipeSummary
from preceptor.data.settings import DataSettings
from preceptor.recipes.recipe import load_recipe
from preceptor.train.settings import DryRun
from preceptor.ui.jobs import command_line
from preceptor.ui.pages import page, redirect, rendered
from preceptor.ui.sheets import ENCODINGS, Preview, flags, tabs_of
from preceptor.ui.workspace import Workspace

RECIPE = "tune"
PUBLISHED = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": "SmolLM2 135M: quickest, for a first try",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "SmolLM2 360M",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "SmolLM2 1.7B",
    "HuggingFaceTB/SmolLM3-3B": "SmolLM3 3B: best, and needs a GPU or patience",
}


class Source(BaseModel):
    file: str = ""
    sheet: str = ""
    encoding: str = ""

    def reading(self, **more: str) -> DataSettings:
        given = {"sheet": self.sheet, "encoding": self.encoding, **more}
        return DataSettings.parse({name: value for name, value in given.items() if value}, "The form")


class Wanted(Source):
    name: str = ""
    prompt: str = ""
    answer: str = ""
    group: str = ""
    task: str = ""
    system: str = ""
    model: str = ""
    scrub: bool = False

    def columns(self) -> DataSettings:
        return self.reading(**self.model_dump(include={"prompt", "answer", "group", "task", "system"}))


def training_router(workspace: Workspace) -> APIRouter:
    router = APIRouter()

    def starting_points() -> dict[str, str]:
        """Where each model is, and what it is called."""
        recipes = {str(run.folder): name for name, run in workspace.models().items() if "/" not in name}
        named = {name: name for name in workspace.named_models}
        return {**named, "": "One that suits this machine", **PUBLISHED, **recipes}

    def arguments(wanted: Wanted) -> tuple[list[str], Path]:
        if wanted.model not in starting_points():
            raise HTTPException(404, "That model is not one of those offered.")
        out = workspace.new_folder(wanted.name.strip())
        words = ["run", RECIPE, f"--data={workspace.sheet(wanted.file)}", *flags(wanted.columns())]
        words += [f"--model={wanted.model}"] if wanted.model else []
        words += ["--scrub"] if wanted.scrub else []
        return [*words, f"--out={out}"], out

    @router.get("/new")
    def form(source: Annotated[Source, Query()]) -> Response:
        shown: Json = {}
        if source.file:
            path = workspace.sheet(source.file)
            try:
                shown["tabs"] = tabs_of(path)
                shown["preview"] = Preview.of(path, source.reading())
            except UsageError as error:
                shown["problem"] = str(error)
            shown["name"] = workspace.unused(path.stem).name
        return page(
            "new.html",
            section="new",
            source=source,
            sheets=list(workspace.sheets()),
            encodings=ENCODINGS,
            models=starting_points(),
            **shown,
        )

    @router.post("/new/plan")
    def plan(wanted: Annotated[Wanted, Form()]) -> Json:
        try:
            words, out = arguments(wanted)
            summary = _dry_run(wanted, workspace.sheet(wanted.file), out)
        except PreceptorError as error:
            return {"html": rendered("plan.html", problem=str(error))}
        unfit = [
            each.forecast.sentence() for each in summary.stages if each.forecast and not each.forecast.fits
        ]
        return {"html": rendered("plan.html", plan=summary, unfit=unfit, command=command_line(words))}

    @router.post("/new")
    def start(wanted: Annotated[Wanted, Form()]) -> Response:
        words, out = arguments(wanted)
        return redirect("/job", id=workspace.jobs.start(f"Training {out.name}", words, out).id)

    return router


def _dry_run(wanted: Wanted, sheet: Path, out: Path) -> RecipeSummary:
    from preceptor.recipes.runner import run_recipe

    given = {
        "data": str(sheet),
        "model": wanted.model,
        "scrub": wanted.scrub,
        **wanted.columns().model_dump(),
    }
    recipe = load_recipe(RECIPE, (), {name: value for name, value in given.items() if value})
    return run_recipe(recipe, out, DryRun(dry_run=True))
