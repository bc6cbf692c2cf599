"""What can be done with a finished model: answer a sheet, make a study, learn from one, and export."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query
from pydantic import Field
from starlette.responses import Response

from preceptor.core.errors import UsageError
from preceptor.core.files import Json
from preceptor.core.runs import Run
from preceptor.report.contents import Contents
from preceptor.study import lessons
from preceptor.study.arms import REFERENCE
from preceptor.ui.jobs import command_line
from preceptor.ui.pages import page, redirect
from preceptor.ui.sheets import ENCODINGS, flags
from preceptor.ui.training import Source
from preceptor.ui.workspace import ANSWERS, Workspace


class Asked(Source):
    """The fields of all four forms."""

    name: str
    against: str = REFERENCE
    questions: int = Field(50, gt=0, le=10_000)
    gguf: bool = False
    model: str = ""


@dataclass(frozen=True)
class Work:
    title: str
    arguments: Sequence[object]
    out: Path
    # The study whose judgements are first written to a file, and that file.
    pairs: tuple[Path, Path] | None = None

    @property
    def commands(self) -> str:
        first = [["study", "pairs", self.pairs[0], f"--out={self.pairs[1]}"]] if self.pairs else []
        return "\n".join(map(command_line, [*first, self.arguments]))


def actions_router(workspace: Workspace) -> APIRouter:
    router = APIRouter()

    def apply(asked: Asked) -> Work:
        run, sheet = workspace.model(asked.name), _chosen_sheet(workspace, asked)
        suffix = ".csv" if sheet.suffix.lower() == ".csv" else ".xlsx"
        out = workspace.unused(f"{sheet.stem}-answered", suffix, ANSWERS)
        words = ["generate", sheet, *flags(asked.reading()), f"--model={run.folder}", f"--out={out}"]
        return Work(f"Answering {sheet.name} with {asked.name}", words, out)

    def study(asked: Asked) -> Work:
        run = workspace.model(asked.name)
        if asked.against not in _rivals(workspace, asked.name):
            raise HTTPException(404, "That is not one of the arms offered.")
        data = _test_rows(run) if not asked.file else None
        data, out = data or _chosen_sheet(workspace, asked), workspace.unused(f"{asked.name}-study")
        arms = [f"--arm={run.folder}", f"--arm={asked.against}"]
        words = ["study", "create", data, *flags(asked.reading()), *arms, f"--questions={asked.questions}"]
        return Work(f"Making the study {out.name}", [*words, f"--out={out}"], out)

    def learn(asked: Asked) -> Work:
        judged, run = workspace.study(asked.name), workspace.model(asked.model)
        out = workspace.unused(f"{asked.model}-judged")
        pairs = workspace.unused(f"{asked.name}-pairs", ".jsonl", ANSWERS)
        words = ["dpo", pairs, f"--model={run.folder}", f"--out={out}"]
        return Work(f"Training {out.name}", words, out, (judged.folder, pairs))

    def export(asked: Asked) -> Work:
        run, out = workspace.model(asked.name), workspace.unused(f"{asked.name}-export")
        gguf = ["--gguf=q8_0"] if asked.gguf else []
        return Work(f"Exporting {asked.name}", ["export", run.folder, *gguf, f"--out={out}"], out)

    def planned(action: str, asked: Asked) -> Work:
        planners = {"apply": apply, "study": study, "learn": learn, "export": export}
        if action not in planners:
            raise HTTPException(404, "There is no such page.")
        work = planners[action](asked)
        if not workspace.contains(work.out):
            raise UsageError(f"{work.out} leads out of the folder.")
        return work

    @router.get("/do/{action}")
    def form(action: str, asked: Annotated[Asked, Query()]) -> Response:
        if action not in ("apply", "study", "learn", "export"):
            raise HTTPException(404, "There is no such page.")
        run, models = workspace.run(asked.name), workspace.models()
        first_arm = workspace.study(asked.name).arms[0] if action == "learn" else None
        return page(
            f"{action}.html",
            section="runs",
            action=action,
            source=asked,
            sheets=list(workspace.sheets()),
            encodings=ENCODINGS,
            rivals=_rivals(workspace, asked.name) if action == "study" else {},
            has_test=bool(_test_rows(run)),
            models=list(reversed(models)),
            preset=next((name for name in models if str(models[name].folder) == first_arm), None),
        )

    @router.post("/do/{action}/command")
    def command(action: str, asked: Annotated[Asked, Form()]) -> Json:
        return {"command": planned(action, asked).commands}

    @router.post("/do/{action}")
    def start(action: str, asked: Annotated[Asked, Form()]) -> Response:
        work = planned(action, asked)
        if work.pairs:
            lessons.pairs(*work.pairs)
        return redirect("/job", id=workspace.jobs.start(work.title, work.arguments, work.out).id)

    return router


def _chosen_sheet(workspace: Workspace, asked: Asked) -> Path:
    if not asked.file:
        raise UsageError("Choose or upload a sheet.")
    return workspace.sheet(asked.file)


def _test_rows(run: Run) -> Path | None:
    """Those of the recipe that made it."""
    files = (folder / "data" / "test.jsonl" for folder in (run.folder, run.folder.parent))
    return next((file for file in files if file.is_file()), None)


def _rivals(workspace: Workspace, name: str) -> dict[str, str]:
    """Each arm as `study create` takes it, and what it is called."""
    run, models = workspace.model(name), workspace.models()
    recipe, own = Contents.of(run).recipe, (run.folder, run.folder / (run.record.final_stage or ""))
    return {
        REFERENCE: "The answers in the sheet",
        **({recipe.model: "The starting model"} if recipe else {}),
        **{str(each.folder): other for other, each in reversed(models.items()) if each.folder not in own},
    }
