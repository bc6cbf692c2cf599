"""The three servers, each ready to run: its address is taken, and its model or data loaded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from preceptor.errors import UsageError
from preceptor.files import Json
from preceptor.model.source import find_local_model
from preceptor.study.store import Study
from preceptor.triage.settings import DecideSettings
from preceptor.web.server import Server
from preceptor.web.settings import Address, ServeSettings

MAX_RATERS = 200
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
    from preceptor.model.load import load_model
    from preceptor.web.api import api_app

    engine = Engine(load_model(source), settings.max_batch, settings.max_queue, settings.max_length)
    summary = {"url": f"{server.url}/v1", "model": name, "batch": engine.slots, "needs_key": bool(server.key)}
    return Ready(summary, lambda: server.run(api_app(engine, name), engine.close, SECONDS_TO_FINISH))


def serve_study(folder: Path, raters: Sequence[str], address: Address) -> Ready:
    """New raters are added. Everyone keeps their link and their place from one day to the next."""
    from preceptor.web.study import study_app

    study, names = Study(folder), [" ".join(name.split()) for name in raters]
    if not all(names) or len({*names, *study.raters()}) > MAX_RATERS:
        raise UsageError(f"Each --rater needs a name, and a study may have {MAX_RATERS}.")
    server = Server(address, has_private_links=True)
    for name in names or ([] if study.raters() else ["rater 1"]):
        study.add_rater(name)
    links = {name: f"{server.url}/rate/{token}" for name, token in study.raters().items()}
    return Ready({"url": server.url, "links": links}, lambda: server.run(study_app(study)))


def serve_ui(
    folder: Path, models: Sequence[str], scenarios: Sequence[str], triage: DecideSettings, address: Address
) -> Ready:
    from preceptor.triage.deciders import Deciders
    from preceptor.web.compare import Models, compare_router
    from preceptor.web.console import console_router
    from preceptor.web.pages import page_app
    from preceptor.web.runs import runs_router

    deciders, offered, app = (
        Deciders(None, triage),
        Models(folder, [find_local_model(each).name for each in models]),
        page_app(),
    )
    app.include_router(runs_router(folder))
    app.include_router(compare_router(offered))
    app.include_router(console_router(deciders, deciders.load(scenarios or ["triage-sample"]).probes))
    server = Server(address)
    return Ready({"url": server.url, "needs_key": bool(server.key)}, lambda: server.run(app, offered.close))
