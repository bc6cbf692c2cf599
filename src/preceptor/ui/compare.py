"""The page on which two models answer one question."""

import threading
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response, StreamingResponse

from preceptor.core.replies import REASONING_TOKENS, Decoding
from preceptor.data.records import message
from preceptor.model.source import find_model
from preceptor.ui.pages import page
from preceptor.ui.run_pages import named_runs

if TYPE_CHECKING:
    from preceptor.model.engine import Engine

ANSWER_TOKENS, LOADED = 400, 2


class Asked(BaseModel):
    model: str
    question: str = Field(min_length=1)
    system: str = ""


class Models:
    """Those that a page may ask for: the folder's runs, their bases, and any that the user named."""

    def __init__(self, root: Path, named: Sequence[str]) -> None:
        self._root, self._named = root, named
        self._engines: dict[str, Engine] = {}
        self._loading = threading.Lock()

    def offered(self) -> dict[str, str]:
        runs = {name: run for name, run in named_runs(self._root).items() if run.finished and run.record.base}
        stored = [(run.folder, run.record.base) for run in runs.values() if run.record.base]
        bases = [base.model or str(base.folder(folder)) for folder, base in stored]
        return {
            **{name: name for name in (*self._named, *bases)},
            **{name: str(run.folder) for name, run in runs.items()},
        }

    def engine(self, name: str) -> "Engine":
        from preceptor.model.engine import Engine
        from preceptor.model.loading import load_model

        if (location := self.offered().get(name)) is None:
            raise HTTPException(404, "That model is not one of those offered.")
        with self._loading:
            engine = self._engines.pop(name, None)
            while len(self._engines) >= LOADED:
                del self._engines[next(iter(self._engines))]
            self._engines[name] = engine or Engine(
                load_model(find_model(location), frozen=True), max_batch=2, max_queue=4
            )
            return self._engines[name]

    def close(self) -> None:
        for engine in self._engines.values():
            engine.close()


def compare_router(models: Models) -> APIRouter:
    router = APIRouter()

    @router.get("/compare")
    def form() -> Response:
        return page("compare.html", section="compare", models=list(models.offered()))

    @router.post("/compare")
    async def answer(asked: Asked, client: Request) -> Response:
        engine = await run_in_threadpool(models.engine, asked.model)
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
