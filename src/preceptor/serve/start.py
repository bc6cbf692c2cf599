"""`serve`, ready to run: its address is taken, and its model loaded."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from preceptor.core.files import Json
from preceptor.core.progress import log
from preceptor.model.source import find_local_model
from preceptor.serve.server import Server
from preceptor.serve.settings import ServeSettings

SECONDS_TO_FINISH = 600


@dataclass(frozen=True)
class Ready:
    summary: Json
    # Serves until the process is interrupted.
    run: Callable[[], None]


def serve_model(model: str | Path, settings: ServeSettings) -> Ready:
    source = find_local_model(model, settings.quantize, settings.precision)
    source = source if settings.system is None else replace(source, system=settings.system or None)
    server, name = Server(settings), settings.name or str(model)

    from preceptor.model.engine import Engine
    from preceptor.model.loading import load_model
    from preceptor.serve.openai_api import api_app

    loaded = load_model(source, frozen=True)
    engine = Engine(loaded, settings.max_batch, settings.max_queue, settings.max_length)
    summary = {"url": f"{server.url}/v1", "model": name, "batch": engine.slots, "needs_key": bool(server.key)}
    if source.task:
        log.info("Task: %s.", source.task.statement())
    return Ready(summary, lambda: server.run(api_app(engine, name), engine.close, SECONDS_TO_FINISH))
