"""The page on which two models answer one question."""

import threading
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response, StreamingResponse

from preceptor.core.files import digest
from preceptor.core.replies import REASONING_TOKENS, Decoding
from preceptor.data.records import message
from preceptor.model.source import find_model, untrained
from preceptor.ui.pages import page
from preceptor.ui.workspace import Workspace, final_run

if TYPE_CHECKING:
    from preceptor.model.engine import Engine

ANSWER_TOKENS, LOADED = 400, 2


class Asked(BaseModel):
    model: str
    question: str = Field(min_length=1)
    system: str = ""


@dataclass(frozen=True)
class Offered:
    location: str
    # The system prompt that it was trained with.
    system: str = ""


def offered_models(workspace: Workspace) -> dict[str, Offered]:
    """Any that the user named, the runs' starting models, and the runs. The newest run comes last."""
    runs = workspace.models()
    stored = [(run.folder, run.record.base) for run in runs.values() if run.record.base]
    bases = [base.model or str(base.folder(folder)) for folder, base in stored]
    offered = {name: Offered(name) for name in (*workspace.named_models, *bases)}
    for name, run in runs.items():
        offered[name] = Offered(str(run.folder), final_run(run).record.system or "")
    return offered


class Engines:
    """The last few that were asked for, by what they are and not by name, since a name can be used again."""

    def __init__(self) -> None:
        self._engines: dict[str, Engine] = {}
        self._loading = threading.Lock()

    def get(self, location: str) -> Engine:
        from preceptor.model.engine import Engine
        from preceptor.model.loading import load_model

        source = find_model(location)
        key = digest([source.identity(), source.task and source.task.to_json()])
        with self._loading:
            engine = self._engines.pop(key, None)
            while len(self._engines) >= LOADED:
                del self._engines[next(iter(self._engines))]
            self._engines[key] = engine or Engine(load_model(source, frozen=True), max_batch=2, max_queue=4)
            return self._engines[key]

    def close(self) -> None:
        for engine in self._engines.values():
            engine.close()


def compare_router(workspace: Workspace, engines: Engines) -> APIRouter:
    router = APIRouter()

    @router.get("/compare")
    def form(name: str = "") -> Response:
        """It opens on the newest model, or the one named, beside the model that this started from."""
        offered = offered_models(workspace)
        right = name if name in offered else next(reversed(offered), "")
        base = untrained(find_model(offered[right].location)) if right in workspace.models() else None
        starts = (each for each in offered if base and Path(each).resolve() == Path(base.name).resolve())
        return page("compare.html", section="compare", models=offered, presets=(next(starts, ""), right))

    @router.post("/compare")
    async def answer(asked: Asked, client: Request) -> Response:
        offered = await run_in_threadpool(offered_models, workspace)
        if asked.model not in offered:
            raise HTTPException(404, "That model is not one of those offered.")
        engine = await run_in_threadpool(engines.get, offered[asked.model].location)
        from preceptor.model.engine import Question
        from preceptor.serve.streams import Answer

        prompt = [
            *([message("system", asked.system)] if asked.system.strip() else []),
            message("user", asked.question),
        ]
        decoding = Decoding(ANSWER_TOKENS, reasoning_tokens=REASONING_TOKENS).following(
            engine.model.source.task
        )
        pieces = await Answer().start(client, engine, Question(prompt, decoding))

        async def text() -> AsyncIterator[str]:
            async for piece in pieces:
                yield piece.text + {"length": " […]", "error": " [The model failed.]"}.get(
                    piece.ending or "", ""
                )

        return StreamingResponse(text(), media_type="text/plain")

    return router
