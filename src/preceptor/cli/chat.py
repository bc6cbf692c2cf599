"""A conversation with a model in the terminal. Nothing of it is stored."""

import queue
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from preceptor.core.errors import PreceptorError
from preceptor.core.progress import log, printable
from preceptor.core.replies import Decoding, GenerationSettings, Message, Prompt
from preceptor.data.records import message, with_system
from preceptor.model.answer import open_model
from preceptor.model.remote import RemoteModel
from preceptor.model.source import find_model

if TYPE_CHECKING:
    from preceptor.model.engine import Engine

HELP = "Type a message. /new starts again, Ctrl-C stops an answer, and /quit or Ctrl-D leaves."


class Terminal:
    def __init__(self, model: str, system: str | None, settings: GenerationSettings) -> None:
        source = find_model(model, settings.quantize, settings.precision)
        self.label, self._system, self._decoding = (
            source.label,
            system,
            Decoding.of(settings, (), source.task),
        )
        self._inputs = source.task.inputs if source.task else None
        if self._decoding.task:
            log.info("Task: %s. Each message stands alone.", self._decoding.task.statement())
        self._model = open_model(source, settings, system)
        self._engine: Engine | None = None

    def converse(self) -> None:
        # Imported for its effect: arrow keys then edit the line.
        with suppress(ImportError):
            import readline  # noqa: F401
        turns: list[Message] = []
        with suppress(EOFError):
            while (typed := self._typed()) not in ("/quit", "/exit"):
                if typed == "/new":
                    turns = []
                elif typed and (answer := self._shown([*turns, message("user", typed)])):
                    earlier = [*turns, message("user", typed), message("assistant", answer)]
                    turns = [] if self._decoding.task else earlier

    def _typed(self) -> str:
        """A model that reads several columns is asked for each."""
        is_person = sys.stdin.isatty()
        if not (self._inputs and self._inputs.is_composed):
            return input("\n> " if is_person else "").strip()
        cells = {}
        for name in self._inputs.columns:
            cells[name] = input(f"{printable(name)}> " if is_person else "").strip()
            if cells[name] in ("/new", "/quit", "/exit"):
                return cells[name]
        return self._inputs.prompt_from(cells) if any(cells.values()) else ""

    def _shown(self, turns: list[Message]) -> str:
        answer, problem = "", None
        try:
            for text in self._answer(with_system(turns, self._system)):
                answer += text
                print(printable(text), end="", flush=True)
        except KeyboardInterrupt:
            pass
        except PreceptorError as error:
            problem = str(error)
        print(flush=True)
        if problem:
            log.warning("%s", problem)
        return answer

    def _answer(self, prompt: Prompt) -> Iterator[str]:
        if isinstance(self._model, RemoteModel):
            for _, reply in self._model.respond([prompt], self._decoding):
                if reply.ending == "filtered":
                    raise PreceptorError("The server's content filter withheld the answer.")
                if not reply.was_asked:
                    raise PreceptorError("The conversation is too long for this model. Type /new.")
                yield reply.text
            return
        from preceptor.model.engine import Engine, Piece, Question

        # One engine for all turns, so that each reads only what is new.
        self._engine = self._engine or Engine(self._model, max_batch=1, max_length=self._model.context_length)
        pieces, engine = queue.SimpleQueue[Piece](), self._engine
        try:
            engine.submit(Question(prompt, self._decoding), pieces.put)
            while not (piece := pieces.get()).ending:
                yield piece.text
            yield piece.text if piece.confidence is None else f"{piece.text} ({piece.confidence:.0%} sure)"
            if piece.ending == "length":
                raise PreceptorError("The answer was cut off; --max-new-tokens allows more.")
        finally:
            engine.close()
