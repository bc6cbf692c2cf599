"""Answering requests as they arrive, in one batch, each streamed token by token."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from preceptor.data.records import Skip
from preceptor.errors import Busy, TooLong, UsageError
from preceptor.model.generate import Batch, Job, PlainBatch
from preceptor.model.hardware import Size, release_helper_threads
from preceptor.model.load import Model
from preceptor.replies import Decoding, Prompt

log = logging.getLogger(__name__)
FIRST_CACHE_TOKENS = 256


@dataclass(frozen=True)
class Token:
    text: str
    log_prob: float
    alternatives: Sequence["Token"] = ()


@dataclass(frozen=True)
class Piece:
    """What one step adds to an answer. The last piece has an `ending`."""

    text: str
    tokens: Sequence[Token]
    ending: Literal["stop", "length", "error"] | None


@dataclass(eq=False)
class Request:
    job: Job
    stops: Sequence[str]
    is_chat: bool
    # Called from the engine's thread.
    deliver: Callable[[Piece], None]
    sent: str = ""

    def cancel(self) -> None:
        self.job.stopped = True


class Engine:
    def __init__(
        self, model: Model, max_batch: int = 16, max_queue: int = 64, max_length: int = 8192
    ) -> None:
        self.model, self.max_length = model, min(max_length, model.context_length)
        per_request = Size.of(model.network.config).cached_per_token * model.dtype.itemsize * self.max_length
        self.slots = max(1, min(max_batch, model.hardware.free_memory // 2 // per_request))
        self._capacity = self.slots + max_queue
        self._waiting: deque[Request] = deque()
        self._running: dict[Job, Request] = {}
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        release_helper_threads()

    def submit(
        self,
        prompt: Prompt,
        decoding: Decoding,
        deliver: Callable[[Piece], None],
        stops: Sequence[str] = (),
        alternatives: int | None = None,
    ) -> Request:
        try:
            prefix = self.model.renderer.prefix(prompt) or (self.model.renderer.opening,)
        except Skip as reason:
            raise UsageError(f"The conversation was {reason}.") from None
        if (room := self.max_length - len(prefix)) < 1:
            raise TooLong(
                f"The prompt has {len(prefix)} tokens, and the maximum context length is {self.max_length}."
            )
        job = Job(0, prefix, min(room, decoding.max_new_tokens), decoding, alternatives=alternatives)
        request = Request(job, [stop for stop in stops if stop], not isinstance(prompt, str), deliver)
        with self._lock:
            self._waiting = deque(each for each in self._waiting if not each.job.stopped)
            if len(self._waiting) + len(self._running) >= self._capacity:
                raise Busy("The queue is full. Try again shortly.")
            self._waiting.append(request)
            if self._worker is None:
                self._worker = threading.Thread(target=self._work)
                self._worker.start()
        return request

    def close(self) -> None:
        with self._lock:
            for request in (*self._waiting, *self._running.values()):
                request.cancel()
            worker = self._worker
        if worker:
            worker.join()

    def _work(self) -> None:
        """Runs while there is work, so an idle engine holds no thread, cache or prompt."""
        scorer = self.model.scorer
        batch = (Batch if scorer.fast else PlainBatch)(scorer, self.slots, FIRST_CACHE_TOKENS)
        while True:
            with self._lock:
                arrivals = []
                while self._waiting and len(self._running) < self.slots:
                    if not (request := self._waiting.popleft()).job.stopped:
                        self._running[request.job] = request
                        arrivals.append(request.job)
                if not self._running:
                    self._worker = None
                    return
            try:
                batch.admit(arrivals) if arrivals else batch.step()
                pieces = {
                    self._running[job]: self._piece(self._running[job]) for job in arrivals or batch.jobs
                }
                done = list(batch.release(self.model.renderer.stop_ids))
            except (
                Exception
            ) as error:  # Whatever failed, such as memory, later requests must still be served.
                log.error("Generation failed (%s).", type(error).__name__)
                pieces = {request: Piece("", (), "error") for request in self._running.values()}
                done, batch = list(self._running), type(batch)(scorer, self.slots, FIRST_CACHE_TOKENS)
            with self._lock:
                for job in done:
                    del self._running[job]
            for request, piece in pieces.items():
                request.deliver(piece)

    def _piece(self, request: Request) -> Piece:
        job, renderer = request.job, self.model.renderer
        ended = job.written[-1] in renderer.stop_ids
        text = renderer.spelled(job.written[:-1] if ended else job.written, job.prefix[-1:])
        text = text.lstrip() if request.is_chat else text
        ending: Literal["stop", "length"] | None = (
            "stop" if ended else "length" if len(job.written) >= job.allowance else None
        )
        if found := [text.index(stop) for stop in request.stops if stop in text]:
            text, ending, job.stopped = text[: min(found)], "stop", True
        elif not ending:
            text = _settled(text, request.stops)
        text = text.rstrip() if request.is_chat else text
        fresh, request.sent = text[len(request.sent) :], max(text, request.sent, key=len)
        if ended or job.alternatives is None:
            return Piece(fresh, (), ending)
        log_prob, others = job.log_probs[-1]
        before = (job.prefix + tuple(job.written))[-2:-1]

        def spelled(token: int) -> str:
            return renderer.spelled([token], before) or renderer.tokenizer.convert_ids_to_tokens(token) or ""

        alternatives = [Token(spelled(token), value) for token, value in others]
        return Piece(fresh, [Token(spelled(job.written[-1]), log_prob, alternatives)], ending)


def _settled(text: str, stops: Sequence[str]) -> str:
    """Without half a character, or an end that may yet turn out to begin a stop string."""
    text = text.rstrip("\ufffd")
    held = max(
        (size for stop in stops for size in range(1, len(stop)) if text.endswith(stop[:size])), default=0
    )
    return text[: len(text) - held]
