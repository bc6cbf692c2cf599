"""What the apps share: templates and static files."""

from pathlib import Path

import jinja2
from fastapi import FastAPI
from starlette.responses import HTMLResponse
from starlette.staticfiles import StaticFiles

from preceptor.core.summaries import NOTICE
from preceptor.serve.failures import bare_app

HERE = Path(__file__).parent
_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE / "templates"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def rendered(template: str, **values: object) -> str:
    return _templates.get_template(template).render(notice=NOTICE, **values)


def page(template: str, status: int = 200, **values: object) -> HTMLResponse:
    return HTMLResponse(rendered(template, **values), status)


def page_app() -> FastAPI:
    app = bare_app(lambda status, text: page("message.html", status, heading="That did not work", text=text))
    app.mount("/static", StaticFiles(directory=HERE / "static"))
    return app
