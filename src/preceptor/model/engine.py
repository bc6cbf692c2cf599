"""Answering requests as they arrive, in one batch, each streamed token by token."""

import logging
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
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
from preceptor.model.packed_row import KVCache
from preceptor.model.packing import Span
from preceptor.model.reasoning import without_beginning_of
from preceptor.model.sampling import Generation, Ranked, as_ranked, rank

log = logging.getLogger(__name__)
# While a long prompt is read, the answers in progress take this many steps after each piece of it.
STEPS_PER_PIECE = 8
# A request is let in only if all could then grow by this many tokens, so that it is not sent out at once.
HEADROOM = 64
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
    alternatives: Sequence[Token] = ()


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
    # The tokens that have been turned into pieces.
    told: int = 0

    def cancel(self) -> None:
        self.generation.stopped = True


class Engine:
    def __init__(
        self, model: Model, max_batch: int = 16, max_queue: int = 64, max_length: int = 8192
    ) -> None:
        self.model, self.max_length = model, min(max_length, model.context_length)
        self.slots, self._cache_tokens = max_batch, model.cache_tokens()
        self._prefix_cache = KVCache()
        # Running requests whose long prompts are still being read.
        self._reading: deque[Generation] = deque()
        self._steps_since_piece = 0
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
        """Runs while there is work. An idle engine holds no thread, and of its cache only the last prompt."""
        batch: Batch | None = None
        while True:
            with self._lock:
                arrivals = self._let_in()
                if not self._running:
                    self._worker = None
                    return
            try:
                batch = batch or new_batch(self.model.scorer, self.slots, self._prefix_cache)
                pieces, done = self._advance(batch, arrivals)
                sent_out = self._overflow(batch)
            except Exception as error:  # Whatever failed, later requests must still be served.
                log.error("Generation failed (%s).", type(error).__name__)
                pieces = [(request, Piece("", ending="error")) for request in self._running.values()]
                done, sent_out, batch = list(self._running), [], None
                self._prefix_cache, self._reading = KVCache(), deque()
            with self._lock:
                for generation in done:
                    del self._running[generation]
                self._waiting.extendleft(map(self._running.pop, sent_out))
            for request, piece in pieces:
                request.deliver(piece)

    def _let_in(self) -> list[Generation]:
        arrivals = []
        while self._waiting and len(self._running) < self.slots:
            generation = self._waiting[0].generation
            if not (generation.stopped or self._fit([*self._running, generation], HEADROOM)):
                break
            request = self._waiting.popleft()
            if not generation.stopped:
                self._running[generation] = request
                arrivals.append(generation)
        return arrivals

    def _fit(self, generations: Sequence[Generation], more: int = 0) -> bool:
        """Every slot is as long as the longest. A lone request is always tried."""
        longest = max((generation.length for generation in generations), default=0)
        return len(generations) <= 1 or len(generations) * (longest + more) <= self._cache_tokens

    def _overflow(self, batch: Batch) -> list[Generation]:
        """Once the cache is full the latest requests wait again, and later go on where they were."""
        staying = [generation for generation in self._running if generation in batch.generations]
        leaving = []
        while not self._fit(staying):
            leaving.append(staying.pop())
        deque(batch.release(leaving.__contains__), maxlen=0)
        return leaving

    def _advance(
        self, batch: Batch, arrivals: Sequence[Generation]
    ) -> tuple[list[tuple[Request, Piece]], list[Generation]]:
        """A token for the new generations or, without any, a step for all. Also returns the finished ones."""
        labels = self._labels([each for each in arrivals if each.decoding.task and each.decoding.task.labels])
        pieces, done = list(labels.items()), [request.generation for request in labels]
        arrivals = [each for each in arrivals if each not in done]
        for request in map(self._running.__getitem__, arrivals):
            if request.question.echo and not request.generation.written:
                request.deliver(self._echo(request))
        self._reading += [each for each in arrivals if each.length > self.model.scorer.row_tokens]
        done += [each for each in self._reading if each.stopped]
        advanced = [each for each in arrivals if each not in self._reading]
        self._reading = deque(each for each in self._reading if each not in done)
        if advanced:
            batch.admit(advanced)
        elif self._reading and (self._steps_since_piece >= STEPS_PER_PIECE or not batch.generations):
            self._steps_since_piece = 0
            if batch.read_ahead(self._reading[0]):
                advanced = [self._reading.popleft()]
                batch.admit(advanced)
        elif batch.generations:
            self._steps_since_piece += 1
            batch.step()
            advanced = batch.generations
        for request in map(self._running.__getitem__, advanced):
            pieces += [(request, piece) for piece in self._pieces(request)]
        return pieces, [*done, *batch.release(lambda generation: generation.is_finished)]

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
            tokens += map(self._token, prefix[:-1], prefix[1:], ranks, strict=True)
        return Piece(text, tokens)

    def _pieces(self, request: Request) -> Iterator[Piece]:
        """One for each new token. What a step wrote past a stop string is dropped."""
        written = request.generation.written
        while request.told < len(written):
            request.told += 1
            piece = self._piece(request)
            if piece.ending:
                del written[request.told :]
            yield piece

    def _piece(self, request: Request) -> Piece:
        generation, question, renderer = request.generation, request.question, self.model.renderer
        if not generation.allowance:
            return Piece("", ending="length")
        ended = generation.written[request.told - 1] in renderer.stop_ids
        written = generation.written[: request.told - ended]
        ending: Ending | None = (
            "stop" if ended else "length" if request.told >= generation.allowance else None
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
        before, token = generation.tokens[: len(generation.prefix) + request.told][-2:]
        ranked = generation.log_probs[request.told - 1]
        return Piece(fresh, [self._token(before, token, ranked)], ending, thought)

    def _token(self, before: int, token: int, ranked: Ranked) -> Token:
        log_prob, others = ranked
        alternatives = [Token(self._spelled(other, [before]), value) for other, value in others]
        return Token(self._spelled(token, [before]), log_prob, alternatives)

    def _spelled(self, token: int, after: Sequence[int]) -> str:
        renderer = self.model.renderer
        return renderer.spelled([token], after) or renderer.tokenizer.convert_ids_to_tokens(token) or ""
