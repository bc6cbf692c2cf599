"""Getting a model to choose among options: by their likelihoods, or by writing a reply that is then read."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from preceptor.core.errors import PreceptorError, UsageError
from preceptor.core.files import Journal
from preceptor.core.progress import progress
from preceptor.core.replies import Decoding, Ending, Prompt, collect
from preceptor.core.stored import Stored, optional
from preceptor.data.exam_prompts import ExamPrompt, labels
from preceptor.data.records import Choice, Skip
from preceptor.evaluate.parse import read_choice
from preceptor.model.answer import AnyModel
from preceptor.model.packing import Span
from preceptor.model.remote import RemoteModel

if TYPE_CHECKING:
    from preceptor.model.loading import Model

# Token ids are held for this many questions at a time.
QUESTIONS_AT_ONCE = 2000


@dataclass(frozen=True)
class Question:
    prompt: Prompt
    # For each option, the continuations that count as choosing it.
    spellings: Sequence[Sequence[str]]
    # By which a written reply may name each option.
    labels: Sequence[str] = ()
    options: Sequence[str] = ()
    # Whether the turn must end after the option, so that "10" is not the start of "100".
    ended: bool = False
    # Continuing plain text, a model goes on to invent further questions. Its reply ends here.
    stop: str | None = None

    @classmethod
    def of(cls, choice: Choice, prompt: ExamPrompt, shots: Sequence[Choice] = ()) -> "Question":
        plain_stop = "\nQuestion:" if prompt.reasoning else "\n\n"
        rendered, stop = prompt.render(choice, shots), None if prompt.chat else plain_stop
        return cls(rendered, prompt.spellings(choice), labels(choice), choice.options, stop=stop)


class Chosen(Stored):
    # The option's index, or None for a reply that is unreadable.
    prediction: int | None
    confidence: float | None = optional()
    log_probs: list[float] | None = optional()
    # Whether the prompt lost its beginning to fit the model's context, as in lm-eval.
    truncated: bool | None = optional()
    reply: str | None = optional()
    ending: Ending | None = optional()


def choose(
    model: AnyModel,
    questions: Sequence[Question],
    decoding: Decoding,
    write: bool,
    journal: Journal,
    label: str,
) -> list[Chosen]:
    """By likelihood, unless told to `write`. A model behind a URL can only write."""
    if write or isinstance(model, RemoteModel):
        replies = collect(model, [question.prompt for question in questions], decoding, journal, label)
        return [
            Chosen(prediction=_read(question, reply.text), reply=reply.text, ending=reply.ending)
            for question, reply in zip(questions, replies, strict=True)
        ]
    missing = journal.missing(len(questions))
    with progress(label, len(questions), len(journal.done)) as meter:
        for position, chosen in by_likelihood(model, [questions[index] for index in missing]):
            journal.add(missing[position], chosen.to_json())
            meter.advance()
    return list(map(Chosen.parse, journal.in_order()))


def by_likelihood(model: "Model", questions: Sequence[Question]) -> Iterator[tuple[int, Chosen]]:
    """Each question's index and result, in the order that they finish."""
    for start in range(0, len(questions), QUESTIONS_AT_ONCE):
        some = questions[start : start + QUESTIONS_AT_ONCE]
        whole = [_spans(model, question) for question in some]
        fitted = [[_fitted(span, model.context_length) for span in spans] for spans in whole]
        for position, values in model.scorer.score(fitted):
            log_probs = np.logaddexp.reduce(np.reshape(values, (len(some[position].spellings), -1)), axis=1)
            if not math.isfinite(log_probs.max()):
                raise PreceptorError(f"{model.source.name} gives log-probabilities that are not finite.")
            chosen = Chosen(
                prediction=int(log_probs.argmax()),
                confidence=float(np.exp(log_probs.max() - np.logaddexp.reduce(log_probs))),
                log_probs=log_probs.tolist(),
                truncated=fitted[position] != list(whole[position]),
            )
            yield start + position, chosen


def _read(question: Question, reply: str) -> int | None:
    own = reply.partition(question.stop)[0] if question.stop else reply
    return read_choice(own, question.labels, question.options)


def _spans(model: "Model", question: Question) -> Sequence[Span]:
    continuations = [spelling for option in question.spellings for spelling in option]
    try:
        return model.renderer.spans(question.prompt, continuations, ended=question.ended)
    except Skip as reason:
        raise UsageError(f"A question was {reason}.") from None


def _fitted(span: Span, context_length: int) -> Span:
    excess = max(0, len(span) - 1 - context_length)
    return Span(span.prefix[excess:], span.continuation)
