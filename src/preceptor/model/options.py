"""Choosing among options by their likelihoods: an exam's letters, a scale's numbers, or a task's labels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from preceptor.core.errors import PreceptorError, UsageError
from preceptor.core.replies import Ending, Prompt, Reply
from preceptor.core.stored import Stored, optional
from preceptor.core.task_spec import TaskSpec
from preceptor.data.exam_prompts import ExamPrompt, labels
from preceptor.data.records import Choice, Skip
from preceptor.model.packing import Span

if TYPE_CHECKING:
    from preceptor.model.loading import Model
    from preceptor.model.packed_row import KVCache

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
    def of(cls, choice: Choice, prompt: ExamPrompt, shots: Sequence[Choice] = ()) -> Question:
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


def by_likelihood(
    model: Model, questions: Sequence[Question], prefix_cache: KVCache | None = None
) -> Iterator[tuple[int, Chosen]]:
    """Each question's index and result, in the order that they finish."""
    for start in range(0, len(questions), QUESTIONS_AT_ONCE):
        some = questions[start : start + QUESTIONS_AT_ONCE]
        whole = [_spans(model, question) for question in some]
        fitted = [[_fitted(span, model.context_length) for span in spans] for spans in whole]
        for position, values in model.scorer.score(fitted, prefix_cache=prefix_cache):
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


def labelled(model: Model, prompts: Sequence[Prompt], task: TaskSpec) -> Iterator[tuple[int, Reply]]:
    """Each prompt's likeliest label. They share the prompt's tokens, so it is read once for all of them."""
    labels, threshold = task.labels or [], task.threshold
    questions = [Question(prompt, [[label] for label in labels], ended=True) for prompt in prompts]
    for index, chosen in by_likelihood(model, questions):
        if chosen.truncated:
            yield index, Reply("", "prompt too long")
            continue
        chances = task.chances(chosen.log_probs or [])
        confidence = max(chances)
        label = labels[chances.index(confidence)]
        yield (
            index,
            Reply(label, "stop", confidence, unsure=confidence < threshold, log_probs=chosen.log_probs),
        )


def _spans(model: Model, question: Question) -> Sequence[Span]:
    continuations = [spelling for option in question.spellings for spelling in option]
    try:
        return model.renderer.spans(question.prompt, continuations, ended=question.ended)
    except Skip as reason:
        raise UsageError(f"A question was {reason}.") from None


def _fitted(span: Span, context_length: int) -> Span:
    excess = max(0, len(span) - 1 - context_length)
    return Span(span.prefix[excess:], span.continuation)
