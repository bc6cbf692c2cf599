"""What the apps share: templates, static files, and failures as messages."""

from pathlib import Path

import jinja2
import pydantic
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response
from starlette.staticfiles import StaticFiles

from preceptor.errors import Busy, PreceptorError, TooLong
from preceptor.progress import log
from preceptor.report.card import NOTICE
from preceptor.web.server import refusal

HERE = Path(__file__).parent
_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE / "templates"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def rendered(template: str, **values: object) -> str:
    return _templates.get_template(template).render(notice=NOTICE, **values)


def page(template: str, status: int = 200, **values: object) -> HTMLResponse:
    return HTMLResponse(rendered(template, **values), status)


def bare_app() -> FastAPI:
    """Without FastAPI's own documentation pages, which load scripts from elsewhere."""
    app = FastAPI(openapi_url=None)
    for kind in (PreceptorError, HTTPException, RequestValidationError, pydantic.ValidationError, Exception):
        app.add_exception_handler(kind, _failure)
    return app


def page_app() -> FastAPI:
    app = bare_app()
    app.mount("/static", StaticFiles(directory=HERE / "static"))
    return app


def _failure(request: Request, error: Exception) -> Response:
    code = param = None
    if isinstance(error, RequestValidationError | pydantic.ValidationError):
        first = error.errors()[0]
        param = ".".join(map(str, first["loc"])) or None
        status, text = 400, f"{f'{param}: ' if param else ''}{first['msg'].removeprefix('Value error, ')}."
    elif isinstance(error, HTTPException):
        status, text = error.status_code, error.detail
    elif isinstance(error, PreceptorError):
        status, text = 429 if isinstance(error, Busy) else 400 if error.exit_code == 2 else 500, str(error)
        code = {Busy: "queue_full", TooLong: "context_length_exceeded"}.get(type(error))
    else:
        # Its message could quote a prompt.
        log.error("A request failed (%s).", type(error).__name__)
        status, text = 500, "The server failed, and nothing was saved. Please try again."
    if "text/html" in request.headers.get("accept", ""):
        return page("message.html", status, heading="That did not work", text=text)
    return refusal(text, status, code, param)
