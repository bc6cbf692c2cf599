"""Listening, and the checks that every request to every server passes first."""

import ipaddress
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from preceptor.core.errors import UsageError
from preceptor.core.files import Json
from preceptor.serve.settings import Address

KEY_VARIABLE, KEY_COOKIE = "PRECEPTOR_API_KEY", "preceptor_key"
MAX_BODY_BYTES, MAX_UPLOAD_BYTES = 1_000_000, 100_000_000
ENTRANCE = "/open/"
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    # A rater's link is a secret, and must not travel to another site.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def configured_key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def error_body(message: str, status: int, code: str | None = None, param: str | None = None) -> Json:
    """In OpenAI's shape, which the pages' scripts read too."""
    kinds = {
        401: "authentication_error",
        403: "permission_error",
        429: "rate_limit_error",
        500: "server_error",
    }
    return {
        "error": {
            "message": message,
            "type": kinds.get(status, "invalid_request_error"),
            "param": param,
            "code": code,
        }
    }


def refusal(message: str, status: int, code: str | None = None, param: str | None = None) -> Response:
    return JSONResponse(
        error_body(message, status, code, param), status, {"Retry-After": "1"} if status == 429 else None
    )


@dataclass(frozen=True)
class Access:
    """For a server with pages: its key is needed on loopback too, but not under the `open` paths."""

    key: str
    open: tuple[str, ...] = ()
    # The one path that takes a larger body.
    uploads: str | None = None


class Server:
    def __init__(self, address: Address, access: Access | None = None) -> None:
        """Takes the port at once, so that a mistake shows before a model has loaded."""
        self._access = access or Access(configured_key())
        self.key = self._access.key
        try:
            family, *_, place = socket.getaddrinfo(
                address.host or "0.0.0.0", address.port, type=socket.SOCK_STREAM
            )[0]
            bound = ipaddress.ip_address(place[0])
            if not (bound.is_loopback or self.key):
                raise UsageError(
                    f"Other machines could reach {address.host}, so put a long secret in {KEY_VARIABLE}."
                )
            self._socket = socket.create_server((str(bound), address.port), family=family, backlog=1024)
        except (OSError, UnicodeError) as error:
            raise UsageError(
                f"Cannot listen on {address.host}, port {address.port} ({error}). Try another --port."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._is_public = not bound.is_loopback
        own = [socket.gethostname()] if self._is_public else []
        allowed = [urlsplit(name if "//" in name else f"//{_bracketed(name)}") for name in address.allow_host]
        names = ("localhost", address.host, *own, *(each.hostname or "" for each in allowed))
        self._names, port = {name.lower() for name in names}, self._socket.getsockname()[1]
        # Browsers do not keep the cookies of two ports apart.
        self._cookie = f"{KEY_COOKIE}_{port}"
        shown = (allowed[0].hostname or "" if allowed else own[0]) if bound.is_unspecified else address.host
        self.url = self.public_url = f"http://{_bracketed(shown)}:{port}"
        if allowed and (allowed[0].scheme or allowed[0].netloc.rpartition(":")[2].isdigit()):
            self.public_url = f"{allowed[0].scheme or 'http'}://{allowed[0].netloc}"
        elif allowed:
            self.public_url = f"http://{allowed[0].netloc}:{port}"

    def private_link(self, base: str) -> str:
        """It lets a browser in, and a path may follow it."""
        return f"{base}{ENTRANCE}{quote(self.key, safe='')}"

    def run(self, app: ASGIApp, on_stop: Callable[[], None] = lambda: None, grace_seconds: int = 2) -> None:
        """No request is logged: a path may hold a private link, and an error a prompt.

        Once told to stop, it takes no new request, and gives those under way `grace_seconds` to finish.
        """
        config = uvicorn.Config(
            self.guarded(app), log_config=None, log_level="critical", access_log=False, lifespan="off",
            ws="none", server_header=False, timeout_graceful_shutdown=grace_seconds, interface="asgi3",
        )  # fmt: skip
        try:
            uvicorn.Server(config).run([self._socket])
        finally:
            on_stop()

    def guarded(self, app: ASGIApp) -> ASGIApp:
        async def guard(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_with_headers(message: Message) -> None:
                if message["type"] == "http.response.start":
                    for name, value in HEADERS.items():
                        MutableHeaders(scope=message).setdefault(name, value)
                await send(message)

            await (self._turned_away(Request(scope)) or app)(scope, receive, send_with_headers)

        return guard

    def _turned_away(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # A page elsewhere can point its own name at this address, or post here from the user's browser.
        if not self._is_own(host):
            return refusal("This server is not known by that name. Add it with --allow-host.", 403)
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return refusal("Requests from other sites are refused.", 403)
        length = request.headers.get("content-length")
        if length is None and "transfer-encoding" in request.headers:
            return refusal("A request must state its Content-Length.", 411)
        path = request.url.path
        most = MAX_UPLOAD_BYTES if path == self._access.uploads else MAX_BODY_BYTES
        if int(length or 0) > most:
            return refusal(f"The request is over the limit of {most // 1_000_000} MB.", 413)
        if not self.key or path.startswith(self._access.open):
            return None
        return self._entered(request) or (None if self._has_key(request) else self._locked_out(request))

    def _entered(self, request: Request) -> Response | None:
        """A key in the address is exchanged for a cookie, and so leaves the address bar."""
        given, _, rest = request.url.path.removeprefix(ENTRANCE).partition("/")
        if request.url.path.startswith(ENTRANCE) and self._is_key(given):
            query = f"?{request.url.query}" if request.url.query else ""
            entered = RedirectResponse(f"/{quote(rest.lstrip('/'))}{query}", 307)
        elif self._is_key(request.query_params.get("key")) and request.method == "GET":
            entered = RedirectResponse("/", 303)
        else:
            return None
        entered.set_cookie(self._cookie, self.key.encode().hex(), httponly=True, samesite="lax")
        return entered

    def _has_key(self, request: Request) -> bool:
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        cookie = request.cookies.get(self._cookie, "").encode()
        return self._is_key(bearer) or secrets.compare_digest(cookie, self.key.encode().hex().encode())

    def _locked_out(self, request: Request) -> Response:
        if "text/html" in request.headers.get("accept", ""):
            return PlainTextResponse("This page is private. Open the whole link that you were given.", 401)
        message = "This server needs its key: as a bearer token, or once in the address as ?key=."
        return refusal(message, 401, "invalid_api_key")

    def _is_key(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self.key.encode())

    def _is_own(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ipaddress.ip_address(name).is_loopback or self._is_public
        return False


def _bracketed(name: str) -> str:
    return f"[{name}]" if name.count(":") > 1 and "[" not in name else name
