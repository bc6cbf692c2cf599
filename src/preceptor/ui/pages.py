"""What the apps share: templates and static files."""

from pathlib import Path
from urllib.parse import urlencode

import jinja2
from fastapi import FastAPI
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.staticfiles import StaticFiles

from preceptor.core.progress import duration
from preceptor.core.summaries import NOTICE
from preceptor.serve.failures import bare_app
from preceptor.ui.markdown import as_html

HERE = Path(__file__).parent
_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE / "templates"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def link(path: str, **query: str) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


_templates.globals.update(link=link)
_templates.filters.update(markdown=as_html, duration=duration)


def redirect(path: str, **query: str) -> RedirectResponse:
    return RedirectResponse(link(path, **query), 303)


def rendered(template: str, **values: object) -> str:
    return _templates.get_template(template).render(notice=NOTICE, **values)


def page(template: str, status: int = 200, **values: object) -> HTMLResponse:
    return HTMLResponse(rendered(template, **values), status)


def page_app() -> FastAPI:
    app = bare_app(lambda status, text: page("message.html", status, heading="That did not work", text=text))
    app.mount("/static", StaticFiles(directory=HERE / "static"))
    return app
