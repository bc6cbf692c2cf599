"""A model behind an OpenAI-compatible URL: `http://HOST:PORT/v1`, with `#NAME` if it serves several."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from preceptor.errors import PreceptorError, UsageError, choices, first_line
from preceptor.files import Json
from preceptor.replies import Decoding, Prompt, Reply

if TYPE_CHECKING:
    import httpx

ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60
PASSING_FAILURES = (408, 429, 500, 502, 503, 504)
TOO_LONG = re.compile(r"context[ _](length|size|window)|too long|maximum .*length", re.I)


class _PromptTooLong(Exception):
    pass


def is_url(model: str) -> bool:
    return model.lower().startswith(("http://", "https://"))


def public_url(url: str) -> str:
    """The URL without the password or query that may hold a key. Only this form is stored or shown."""
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise UsageError(f"The model's URL is not valid ({error}).") from None
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


class RemoteModel:
    def __init__(self, url: str, concurrency: int, timeout: float) -> None:
        self._label, self._parts = public_url(url), urlsplit(url)
        self._concurrency, self._timeout = concurrency, timeout
        # OPENAI_API_KEY is not read: it belongs to one service, and this URL may be any other.
        self._key = os.environ.get("PRECEPTOR_API_KEY", "").strip()
        self._stopping = threading.Event()

    def describe(self) -> Json:
        return {"url": self._label, "served_model": self.served_model, "chat_template": "the server's"}

    @cached_property
    def served_model(self) -> str:
        if self._parts.fragment:
            return self._parts.fragment
        with self._client() as client:
            listing = self._request(client, "models")
        try:
            names = [str(entry["id"]) for entry in listing["data"] or []]
        except (KeyError, TypeError):
            raise UsageError(f"{self._label} does not list models as the OpenAI API does.") from None
        if len(names) != 1:
            raise UsageError(
                f"{self._label} serves {len(names)} models. Add #NAME to it. {choices('', names)}"
            )
        return names[0]

    def respond(self, prompts: Sequence[Prompt], decoding: Decoding) -> Iterator[tuple[int, Reply]]:
        options = {
            "model": self.served_model,
            "max_tokens": decoding.max_new_tokens,
            "temperature": decoding.temperature,
            "seed": decoding.seed,
        }
        self._stopping.clear()
        pool = ThreadPoolExecutor(self._concurrency)
        with self._client() as client:
            try:
                asked = {
                    pool.submit(self._ask, client, prompt, options): n for n, prompt in enumerate(prompts)
                }
                for future in as_completed(asked):
                    yield asked[future], future.result()
            finally:
                self._stopping.set()
                pool.shutdown(wait=False, cancel_futures=True)

    def _client(self) -> "httpx.Client":
        import httpx

        return httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(self._timeout, connect=10),
            limits=httpx.Limits(max_connections=self._concurrency),
            # Questions for a server on this machine must not travel through a proxy.
            trust_env=self._parts.hostname not in ("localhost", "127.0.0.1", "::1"),
        )

    def _ask(self, client: "httpx.Client", prompt: Prompt, options: Json) -> Reply:
        try:
            if isinstance(prompt, str):
                choice = self._request(client, "completions", {**options, "prompt": prompt})["choices"][0]
                text = choice["text"]
            else:
                choice = self._request(client, "chat/completions", {**options, "messages": prompt})[
                    "choices"
                ][0]
                text = choice["message"].get("content") or choice["message"].get("refusal")
            return Reply(
                (text or "").strip(), "cut off" if choice.get("finish_reason") == "length" else "stop"
            )
        except _PromptTooLong:
            return Reply("", "prompt too long")
        except (LookupError, TypeError, AttributeError):
            raise PreceptorError(f"{self._label} sent a reply with no answer in the OpenAI shape.") from None

    def _request(self, client: "httpx.Client", endpoint: str, body: Json | None = None) -> Any:
        import httpx

        root = self._parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        url = self._parts._replace(path=f"{root}/{endpoint}", fragment="").geturl()
        for attempt in range(1, ATTEMPTS + 1):
            pause = FIRST_PAUSE_SECONDS * 2 ** (attempt - 1)
            try:
                response = client.request("POST" if body else "GET", url, json=body)
                if response.is_success:
                    return response.json()
            except httpx.TransportError as error:
                problem = self._without_secrets(first_line(error))
            except (ValueError, httpx.InvalidURL):
                raise UsageError(f"{self._label} is not an OpenAI-compatible API. Most end in /v1.") from None
            else:
                problem = f"HTTP {response.status_code}: {self._without_secrets(response.text).strip()[:200]}"
                if body and response.status_code in (400, 413) and TOO_LONG.search(response.text):
                    raise _PromptTooLong
                if response.status_code not in PASSING_FAILURES:
                    fix = " Put its key in PRECEPTOR_API_KEY." * (response.status_code in (401, 403))
                    raise UsageError(f"{self._label} refused the request ({problem}).{fix}")
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause = min(int(asked), LONGEST_PAUSE_SECONDS)
            if attempt == ATTEMPTS or self._stopping.wait(pause):
                break
        raise PreceptorError(
            f"{self._label} failed {attempt} times ({problem}). Repeat the command to resume."
        )

    def _without_secrets(self, text: str) -> str:
        for secret in filter(None, (self._key, self._parts.password, self._parts.query)):
            text = text.replace(secret, "…")
        return text
