"""`ui` and `study serve`, each ready to run."""

import secrets
from collections.abc import Sequence
from pathlib import Path

from preceptor.core.files import cache_folder, digest, write_text
from preceptor.model.source import find_local_model
from preceptor.serve.server import Access, Server, configured_key
from preceptor.serve.settings import Address
from preceptor.serve.start import Ready
from preceptor.study.store import Study
from preceptor.triage.settings import DecideSettings

# A rater's link is a secret of its own.
OPEN_PATHS = ("/rate/", "/static/")


def serve_study(folder: Path, raters: Sequence[str], address: Address) -> Ready:
    """New raters are added. Everyone keeps their link and their place from one day to the next."""
    from preceptor.ui.coordinator import coordinator_router, rater_links
    from preceptor.ui.pages import page_app
    from preceptor.ui.rating import rating_router

    study, app = Study(folder), page_app()
    server = Server(address, Access(_key_for(folder), OPEN_PATHS))
    for name in raters or ([] if study.raters() else ["rater 1"]):
        study.add_rater(name)
    app.include_router(rating_router(lambda: [study]))
    app.include_router(coordinator_router(lambda _: study, server.public_url, path="/"))
    summary = {
        "url": server.url,
        "links": rater_links(study, server.public_url),
        "coordinator": server.private_link(server.public_url),
    }
    return Ready(summary, lambda: server.run(app))


def serve_ui(
    folder: Path, models: Sequence[str], scenarios: Sequence[str], triage: DecideSettings, address: Address
) -> Ready:
    from preceptor.triage.deciders import Deciders
    from preceptor.ui import actions, compare, console, coordinator, rating, run_pages, sheets, training
    from preceptor.ui.pages import page_app
    from preceptor.ui.workspace import Workspace

    workspace = Workspace(folder, [find_local_model(each).name for each in models])
    deciders, engines, app = Deciders(None, triage), compare.Engines(), page_app()
    probes = deciders.load(scenarios or ["triage-sample"]).probes
    server = Server(address, Access(configured_key() or _key_for(folder), OPEN_PATHS, sheets.UPLOADS))
    for router in (
        run_pages.runs_router(workspace),
        sheets.sheets_router(workspace),
        training.training_router(workspace),
        actions.actions_router(workspace),
        coordinator.coordinator_router(workspace.study, server.public_url, path="/study"),
        rating.rating_router(workspace.studies),
        compare.compare_router(workspace, engines),
        console.console_router(deciders, probes),
    ):
        app.include_router(router)
    # A key that the user chose is not printed.
    url = server.url if configured_key() else server.private_link(server.url)
    return Ready({"url": url, "needs_key": bool(configured_key())}, lambda: server.run(app, engines.close))


def _key_for(folder: Path) -> str:
    """It is kept, so that a bookmark outlives the server, and not in the folder, which may be shared."""
    file = cache_folder() / "links" / digest(str(folder.resolve()))[:16]
    if not file.exists():
        write_text(file, secrets.token_urlsafe(24))
    return file.read_text(encoding="utf-8")
