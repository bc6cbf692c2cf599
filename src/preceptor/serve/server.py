"""Listening, and the checks that every request to every server passes first."""

import ipaddress
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from preceptor.core.errors import UsageError
from preceptor.core.files import Json
from preceptor.serve.settings import Address

KEY_VARIABLE, KEY_COOKIE = "PRECEPTOR_API_KEY", "preceptor_key"
MAX_BODY_BYTES = 1_000_000
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    # A rater's link is a secret, and must not travel to another site.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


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


class Server:
    def __init__(self, address: Address, has_private_links: bool = False) -> None:
        """Takes the port at once, so that a mistake shows before a model has loaded."""
        self.key = "" if has_private_links else os.environ.get(KEY_VARIABLE, "").strip()
        try:
            family, *_, place = socket.getaddrinfo(
                address.host or "0.0.0.0", address.port, type=socket.SOCK_STREAM
            )[0]
            bound = ipaddress.ip_address(place[0])
            if not (bound.is_loopback or self.key or has_private_links):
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
        self._names = {name.lower() for name in ("localhost", address.host, *own, *address.allow_host)}
        shown = next(iter(address.allow_host or own)) if bound.is_unspecified else address.host
        self.url = f"http://{f'[{shown}]' if ':' in shown else shown}:{self._socket.getsockname()[1]}"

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
        if int(length or 0) > MAX_BODY_BYTES:
            return refusal("The request is over the limit of 1 MB.", 413)
        if not self.key:
            return None
        if self._is_key(request.query_params.get("key")) and request.method == "GET":
            entered = RedirectResponse("/", 303)
            entered.set_cookie(KEY_COOKIE, self.key.encode().hex(), httponly=True, samesite="lax")
            return entered
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        if self._is_key(bearer) or secrets.compare_digest(
            request.cookies.get(KEY_COOKIE, "").encode(), self.key.encode().hex().encode()
        ):
            return None
        return refusal(
            "This server needs its key: as a bearer token, or once in the address as ?key=.",
            401,
            "invalid_api_key",
        )

    def _is_key(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self.key.encode())

    def _is_own(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ipaddress.ip_address(name).is_loopback or self._is_public
        return False
