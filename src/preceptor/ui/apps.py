"""`ui` and `study serve`, each ready to run."""

from collections.abc import Sequence
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.model.source import find_local_model
from preceptor.serve.server import Server
from preceptor.serve.settings import Address
from preceptor.serve.start import Ready
from preceptor.study.store import Study
from preceptor.triage.settings import DecideSettings

MAX_RATERS = 200


def serve_study(folder: Path, raters: Sequence[str], address: Address) -> Ready:
    """New raters are added. Everyone keeps their link and their place from one day to the next."""
    from preceptor.ui.rating import study_app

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
    from preceptor.ui.compare import Models, compare_router
    from preceptor.ui.console import console_router
    from preceptor.ui.pages import page_app
    from preceptor.ui.run_pages import runs_router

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
