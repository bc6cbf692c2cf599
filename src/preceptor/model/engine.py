"""Answering requests as they arrive, in one batch, each streamed token by token."""

import logging
import math
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, cast

import torch

from preceptor.core.errors import Busy, TooLong, UsageError
from preceptor.core.replies import Decoding, Prompt
from preceptor.data.records import Skip
from preceptor.model.generation import Batch, new_batch
from preceptor.model.hardware import release_helper_threads
from preceptor.model.loading import Model
from preceptor.model.packing import Span
from preceptor.model.reasoning import without_beginning_of
from preceptor.model.sampling import Generation, Ranked, as_ranked, rank

log = logging.getLogger(__name__)
FIRST_CACHE_TOKENS = 256
Ending = Literal["stop", "length", "error"]


@dataclass(frozen=True)
class Question:
    # A conversation, or a text or token ids that are continued as they stand.
    prompt: Prompt | Sequence[int]
    decoding: Decoding
    stops: Sequence[str] = ()
    # If not None, each token comes with its log-probability and this many of the likeliest beside it.
    alternatives: int | None = None
    # Whether the answer begins with the prompt itself.
    echo: bool = False

    @property
    def is_chat(self) -> bool:
        return any(isinstance(turn, dict) for turn in self.prompt[:1])


@dataclass(frozen=True)
class Token:
    text: str
    # Nothing predicts a text's first token.
    log_prob: float | None
    alternatives: Sequence["Token"] = ()


@dataclass(frozen=True)
class Piece:
    """What one step adds to an answer. The last piece has an `ending`."""

    text: str
    tokens: Sequence[Token] = ()
    ending: Ending | None = None
    reasoning: str = ""
    # Of a label.
    confidence: float | None = None


@dataclass(eq=False)
class Request:
    question: Question
    generation: Generation
    # Called from the engine's thread.
    deliver: Callable[[Piece], None]
    sent: str = ""
    reasoning_sent: str = ""

    def cancel(self) -> None:
        self.generation.stopped = True


class Engine:
    def __init__(
        self, model: Model, max_batch: int = 16, max_queue: int = 64, max_length: int = 8192
    ) -> None:
        self.model, self.max_length = model, min(max_length, model.context_length)
        per_request = model.cache_bytes_per_token * self.max_length
        self.slots = max(1, min(max_batch, model.hardware.free_memory // 2 // per_request))
        self._capacity = self.slots + max_queue
        self._waiting: deque[Request] = deque()
        self._running: dict[Generation, Request] = {}
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        release_helper_threads()

    def submit(self, question: Question, deliver: Callable[[Piece], None]) -> Request:
        generation = self._begin(question)
        generation.alternatives = question.alternatives
        request = Request(question, generation, deliver)
        with self._lock:
            self._waiting = deque(each for each in self._waiting if not each.generation.stopped)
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

    def _begin(self, question: Question) -> Generation:
        ids = tuple(each for each in question.prompt if isinstance(each, int))
        known = self.model.config.get_text_config().vocab_size
        if ids and not 0 <= min(ids) <= max(ids) < known:
            raise UsageError(f"This model's token ids go from 0 to {known - 1}.")
        try:
            generation = self.model.begin(
                0, ids or cast(Prompt, question.prompt), question.decoding, self.max_length
            )
        except Skip as reason:
            raise UsageError(f"The conversation was {reason}.") from None
        if len(generation.prefix) >= self.max_length:
            raise TooLong(
                f"The prompt has {len(generation.prefix)} tokens, and the maximum context length is "
                f"{self.max_length}."
            )
        return generation

    def _work(self) -> None:
        """Runs while there is work, so an idle engine holds no thread, cache or prompt."""
        batch: Batch | None = None
        while True:
            with self._lock:
                arrivals = []
                while self._waiting and len(self._running) < self.slots:
                    if not (request := self._waiting.popleft()).generation.stopped:
                        self._running[request.generation] = request
                        arrivals.append(request.generation)
                if not self._running:
                    self._worker = None
                    return
            try:
                batch = batch or new_batch(self.model.scorer, self.slots, FIRST_CACHE_TOKENS)
                pieces, done = self._advance(batch, arrivals)
            except Exception as error:  # Whatever failed, later requests must still be served.
                log.error("Generation failed (%s).", type(error).__name__)
                pieces = {request: Piece("", ending="error") for request in self._running.values()}
                done, batch = list(self._running), None
            with self._lock:
                for generation in done:
                    del self._running[generation]
            for request, piece in pieces.items():
                request.deliver(piece)

    def _advance(
        self, batch: Batch, arrivals: Sequence[Generation]
    ) -> tuple[dict[Request, Piece], list[Generation]]:
        """A token more for the new generations or, without any, for all. Also returns the finished ones."""
        labels = self._labels([each for each in arrivals if each.decoding.task and each.decoding.task.labels])
        done = [request.generation for request in labels]
        if arrivals and len(done) == len(arrivals):
            return labels, done
        arrivals = [each for each in arrivals if each not in done]
        for request in map(self._running.__getitem__, arrivals):
            if request.question.echo:
                request.deliver(self._echo(request))
        if arrivals:
            batch.admit(arrivals)
        else:
            batch.step()
        pieces = {
            self._running[generation]: self._piece(self._running[generation])
            for generation in arrivals or batch.generations
        }
        done += batch.release(lambda generation: generation.is_finished(self.model.renderer.stop_ids))
        return labels | pieces, done

    def _labels(self, generations: Sequence[Generation]) -> dict[Request, Piece]:
        """Labels are chosen and not written, so they take no place in the batch. An engine has one task."""
        if not generations:
            return {}
        requests, pieces = [self._running[each] for each in generations], {}
        prompts = [cast(Prompt, request.question.prompt) for request in requests]
        for index, reply in self.model.respond(prompts, generations[0].decoding):
            if reply.confidence is None:
                pieces[requests[index]] = Piece("", ending="length")
                continue
            generations[index].written = list(self.model.renderer.document(reply.given)[1:])
            token = Token(reply.given, math.log(reply.confidence))
            pieces[requests[index]] = Piece(reply.given, [token], "stop", confidence=reply.confidence)
        return pieces

    @torch.no_grad()
    def _echo(self, request: Request) -> Piece:
        renderer, prompt, prefix = self.model.renderer, request.question.prompt, request.generation.prefix
        text = prompt if isinstance(prompt, str) else renderer.spelled(prefix)
        if request.generation.alternatives is None:
            return Piece(text)
        # An opening token that the renderer added is no part of the client's prompt.
        added = isinstance(prompt, str) and prefix[0] == renderer.opening
        tokens = [] if added else [Token(self._spelled(prefix[0], ()), None)]
        if prefix[1:]:
            measure = partial(rank, alternatives=request.generation.alternatives)
            ranks = as_ranked(self.model.scorer([Span(prefix[:1], prefix[1:])], measure=measure))
            tokens += map(self._token, prefix, prefix[1:], ranks)
        return Piece(text, tokens)

    def _piece(self, request: Request) -> Piece:
        generation, question, renderer = request.generation, request.question, self.model.renderer
        if not generation.allowance:
            return Piece("", ending="length")
        ended = generation.written[-1] in renderer.stop_ids
        written = generation.written[:-1] if ended else generation.written
        ending: Ending | None = (
            "stop" if ended else "length" if len(generation.written) >= generation.allowance else None
        )
        if generation.guide:
            reasoning, text = "", renderer.spelled(written).lstrip()
        elif question.is_chat:
            reasoning, text = renderer.read(generation.prefix, written, ended)
        else:
            reasoning, text = "", renderer.spelled(written, generation.prefix[-1:])
        if found := [text.index(stop) for stop in question.stops if stop and stop in text]:
            text, ending, generation.stopped = text[: min(found)], "stop", True
        elif not ending:
            # Half a character is spelled as U+FFFD.
            reasoning, text = (
                reasoning.rstrip("\ufffd"),
                without_beginning_of(question.stops, text.rstrip("\ufffd")),
            )
        text = text.rstrip() if question.is_chat else text
        fresh, request.sent = text[len(request.sent) :], max(text, request.sent, key=len)
        thought = reasoning[len(request.reasoning_sent) :]
        request.reasoning_sent += thought
        # Clients that score by `echo` cut off the last token, so there it is given even if it ends the text.
        if generation.alternatives is None or (ended and not question.echo):
            return Piece(fresh, (), ending, thought)
        before, token = generation.tokens[-2:]
        return Piece(fresh, [self._token(before, token, generation.log_probs[-1])], ending, thought)

    def _token(self, before: int, token: int, ranked: Ranked) -> Token:
        log_prob, others = ranked
        alternatives = [Token(self._spelled(other, [before]), value) for other, value in others]
        return Token(self._spelled(token, [before]), log_prob, alternatives)

    def _spelled(self, token: int, after: Sequence[int]) -> str:
        renderer = self.model.renderer
        return renderer.spelled([token], after) or renderer.tokenizer.convert_ids_to_tokens(token) or ""
