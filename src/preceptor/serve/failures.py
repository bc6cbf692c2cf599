"""An app whose failures reach the client as messages."""

from collections.abc import Callable

import pydantic
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from preceptor.core.errors import Busy, PreceptorError, TooLong, UsageError
from preceptor.core.progress import log
from preceptor.serve.server import refusal

CODES: dict[type[Exception], str] = {Busy: "queue_full", TooLong: "context_length_exceeded"}


def bare_app(as_page: Callable[[int, str], Response] | None = None) -> FastAPI:
    """Without FastAPI's own documentation pages, which load scripts from elsewhere."""

    def respond(request: Request, error: Exception) -> Response:
        status, text, param = _explained(error)
        if as_page and "text/html" in request.headers.get("accept", ""):
            return as_page(status, text)
        return refusal(text, status, CODES.get(type(error)), param)

    app = FastAPI(openapi_url=None)
    for kind in (PreceptorError, HTTPException, RequestValidationError, pydantic.ValidationError, Exception):
        app.add_exception_handler(kind, respond)
    return app


def _explained(error: Exception) -> tuple[int, str, str | None]:
    """The status, the message, and any parameter that is at fault."""
    if isinstance(error, RequestValidationError | pydantic.ValidationError):
        first = error.errors()[0]
        param, problem = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        return 400, f"{param}: {problem}." if param else f"{problem}.", param or None
    if isinstance(error, HTTPException):
        return error.status_code, error.detail, None
    if isinstance(error, Busy):
        return 429, str(error), None
    if isinstance(error, PreceptorError):
        return 400 if isinstance(error, UsageError) else 500, str(error), None
    # Its message could quote a prompt.
    log.error("A request failed (%s).", type(error).__name__)
    return 500, "The server failed, and nothing was saved. Please try again.", None
