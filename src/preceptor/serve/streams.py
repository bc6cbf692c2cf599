"""An engine's answer as an asynchronous stream, which ends the work when nobody is reading it any more."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from preceptor.model.engine import Engine, Piece, Question


class Answer:
    def __init__(self) -> None:
        self._pieces: asyncio.Queue[Piece | None] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()

    async def start(self, client: Request, engine: Engine, question: Question) -> Answer:
        self.request = await run_in_threadpool(engine.submit, question, self._deliver)
        self._watcher = asyncio.create_task(self._cancel_on_leaving(client))
        return self

    async def __aiter__(self) -> AsyncIterator[Piece]:
        try:
            while piece := await self._pieces.get():
                yield piece
                if piece.ending:
                    break
        finally:
            self.request.cancel()
            self._watcher.cancel()

    async def whole(self) -> Piece:
        pieces = [piece async for piece in self]
        return Piece(
            "".join(piece.text for piece in pieces),
            [token for piece in pieces for token in piece.tokens],
            pieces[-1].ending if pieces else None,
            "".join(piece.reasoning for piece in pieces),
            pieces[-1].confidence if pieces else None,
        )

    def _deliver(self, piece: Piece) -> None:
        # The loop may have closed while the engine was still on a step.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._pieces.put_nowait, piece)

    async def _cancel_on_leaving(self, client: Request) -> None:
        while (await client.receive())["type"] != "http.disconnect":
            continue
        self.request.cancel()
        self._pieces.put_nowait(None)
