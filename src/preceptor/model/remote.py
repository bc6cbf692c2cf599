"""A model behind an OpenAI-compatible URL: `http://HOST:PORT/v1`, with `#NAME` if it serves several."""

import logging
import os
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from preceptor.core.errors import PreceptorError, UsageError, choices, first_line
from preceptor.core.files import Json
from preceptor.core.replies import Decoding, Message, Prompt, Reply, without_thinking

if TYPE_CHECKING:
    import httpx

log = logging.getLogger(__name__)
ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60
PASSING_FAILURES = (408, 429, 500, 502, 503, 504)
TOO_LONG = re.compile(r"context[ _](length|size|window)|too long|maximum .*length", re.I)
# The codes with which OpenAI and Azure turn one prompt away.
FILTERED = re.compile(r"content_filter|content_policy_violation|ResponsibleAIPolicyViolation|invalid_prompt")
UNSUPPORTED = re.compile(r"unsupported|not support|unrecognized|unknown|not permitted|deprecated", re.I)
# An option that some models refuse, and the name under which they take it, if any.
STAND_INS = {
    "max_tokens": "max_completion_tokens",
    "temperature": None,
    "seed": None,
    "response_format": None,
}


class _NoAnswer(Exception):
    """The server turned this one prompt away."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class _OptionRefused(Exception):
    """The server does not take this option."""

    def __init__(self, option: str) -> None:
        self.option = option


def is_url(model: str) -> bool:
    return model.lower().startswith(("http://", "https://"))


def public_url(url: str) -> str:
    """The URL without the password or query that may hold a key. Only this form is stored or shown."""
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise UsageError(f"The model's URL is not valid ({error}).") from None
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def key_variable(url: str) -> str:
    """The variable is named after the server, so that a key goes only to the one that it was meant for."""
    server = urlsplit(public_url(url)).netloc.upper()
    # A hyphen is doubled, or a-b.org could be registered to receive the key of a.b.org.
    return "PRECEPTOR_KEY_" + re.sub(r"[^A-Z0-9]", "_", server.replace("-", "__"))


class RemoteModel:
    def __init__(self, url: str, concurrency: int, timeout: float) -> None:
        self._label, self._parts = public_url(url), urlsplit(url)
        self._concurrency, self._timeout = concurrency, timeout
        self._key_variable = key_variable(url)
        self._key = os.environ.get(self._key_variable, "").strip()
        self._stopping = threading.Event()
        # Learned from the server's replies, since no list of model names stays true.
        self._refused: set[str] = set()
        self._reasons = False

    def describe(self) -> Json:
        return {"url": self._label, "served_model": self.served_model, "chat_template": "the server's"}

    def overruled(self) -> Json:
        """The settings of decoding that did not hold for the replies so far."""
        return {option: "the server's" for option in sorted(self._refused) if not STAND_INS[option]}

    @cached_property
    def served_model(self) -> str:
        if self._parts.fragment:
            return self._parts.fragment
        with self._client() as client:
            listing = self._request(client, "models")
        try:
            names = [str(entry["id"]) for entry in listing["data"] or []]
        except KeyError, TypeError:
            raise UsageError(f"{self._label} does not list models as the OpenAI API does.") from None
        if len(names) != 1:
            raise UsageError(
                f"{self._label} serves {len(names)} models. Add #NAME to it. {choices('', names)}"
            )
        return names[0]

    def respond(self, prompts: Sequence[Prompt], decoding: Decoding) -> Iterator[tuple[int, Reply]]:
        model = self.served_model
        self._stopping.clear()
        pool = ThreadPoolExecutor(self._concurrency)
        with self._client() as client:
            try:
                asked = {
                    pool.submit(self._ask, client, model, prompt, decoding): n
                    for n, prompt in enumerate(prompts)
                }
                for future in as_completed(asked):
                    yield asked[future], future.result()
            finally:
                self._stopping.set()
                pool.shutdown(wait=False, cancel_futures=True)

    def _client(self) -> httpx.Client:
        import httpx

        return httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(self._timeout, connect=10),
            limits=httpx.Limits(max_connections=self._concurrency),
            # Questions for a server on this machine must not travel through a proxy.
            trust_env=self._parts.hostname not in ("localhost", "127.0.0.1", "::1"),
        )

    def _ask(self, client: httpx.Client, model: str, prompt: Prompt, decoding: Decoding) -> Reply:
        decoding = decoding.for_prompt(prompt)
        while True:
            allowance = decoding.allowance(self._reasons)
            wanted: Json = {
                "max_tokens": allowance,
                "temperature": decoding.temperature,
                "seed": decoding.seed,
            }
            if decoding.task and decoding.task.json_schema is not None:
                schema = {"name": "answer", "schema": decoding.task.json_schema}
                wanted["response_format"] = {"type": "json_schema", "json_schema": schema}
            names = {option: STAND_INS[option] if option in self._refused else option for option in wanted}
            options = {name: wanted[option] for option, name in names.items() if name}
            try:
                reply = self._reply(client, prompt, {"model": model, **options})
            except _OptionRefused as refusal:
                if refusal.option == "temperature" and refusal.option not in self._refused:
                    log.warning("%s takes no temperature, so its answers may vary.", self._label)
                self._refused.add(refusal.option)
                continue
            except _NoAnswer as refusal:
                return refusal.reply
            # A model that reasons first can use up its tokens before it has begun to answer.
            if not (_is_only_reasoning(reply) and allowance < decoding.allowance(reasons=True)):
                return reply
            self._reasons = True

    def _reply(self, client: httpx.Client, prompt: Prompt, options: Json) -> Reply:
        is_text = isinstance(prompt, str)
        endpoint, field = ("completions", "prompt") if is_text else ("chat/completions", "messages")
        if not isinstance(prompt, str):
            prompt = [Message(role=turn["role"], content=turn["content"]) for turn in prompt]
        try:
            choice = self._request(client, endpoint, {**options, field: prompt})["choices"][0]
            if choice.get("finish_reason") == "content_filter":
                return Reply("", "filtered")
            text = (
                choice["text"]
                if is_text
                else choice["message"].get("content") or choice["message"].get("refusal")
            )
            return Reply(
                (text or "").strip(), "cut off" if choice.get("finish_reason") == "length" else "stop"
            )
        except LookupError, TypeError, AttributeError:
            raise PreceptorError(f"{self._label} sent a reply with no answer in the OpenAI shape.") from None

    def _request(self, client: httpx.Client, endpoint: str, body: Json | None = None) -> Any:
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
            except ValueError, httpx.InvalidURL:
                raise UsageError(f"{self._label} is not an OpenAI-compatible API. Most end in /v1.") from None
            else:
                problem = f"HTTP {response.status_code}: {self._without_secrets(response.text).strip()[:200]}"
                if body and response.status_code in (400, 413, 422):
                    _raise_known_refusal(response.text, body)
                if response.status_code not in PASSING_FAILURES:
                    fix = (
                        f" Put its key in {self._key_variable}." if response.status_code in (401, 403) else ""
                    )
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


def _raise_known_refusal(said: str, body: Json) -> None:
    if FILTERED.search(said):
        raise _NoAnswer(Reply("", "filtered"))
    # The first that is named is the one refused: another may be offered in its place.
    named = re.findall(r"\w+", said) if UNSUPPORTED.search(said) else []
    if option := next((word for word in named if word in STAND_INS and word in body), None):
        raise _OptionRefused(option)
    if TOO_LONG.search(said):
        raise _NoAnswer(Reply("", "prompt too long"))
    # Servers differ in the schemas that they take, and in how they say so.
    if "response_format" in body:
        raise _OptionRefused("response_format")


def _is_only_reasoning(reply: Reply) -> bool:
    return reply.ending == "cut off" and not without_thinking(reply.text)
