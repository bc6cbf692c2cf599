"""The two protocols that get a model to pick an option: likelihood, and generate-then-parse."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from preceptor.data.exam_prompts import ExamPrompt, labels
from preceptor.data.records import Choice, Skip
from preceptor.errors import PreceptorError, UsageError
from preceptor.files import Journal, Json
from preceptor.metrics.parse import read_pick
from preceptor.model.packing import Span
from preceptor.progress import progress
from preceptor.replies import Decoding, Prompt, Responder, collect

if TYPE_CHECKING:
    from preceptor.model.load import Model

# A question, and the worked examples to show before it.
Asked = tuple[Choice, Sequence[Choice]]
# Token ids are held for this many questions at a time.
QUESTIONS_AT_ONCE = 2000


def pick_by_likelihood(
    model: "Model", asked: Sequence[Asked], prompt: ExamPrompt, journal: Journal, label: str
) -> list[Json]:
    missing = journal.missing(len(asked))
    with progress(label, len(asked), len(journal.done)) as meter:
        for start in range(0, len(missing), QUESTIONS_AT_ONCE):
            indices = missing[start : start + QUESTIONS_AT_ONCE]
            whole = [_spans(model, prompt, *asked[index]) for index in indices]
            fitted = [[_fit(span, model.context_length) for span in spans] for spans in whole]
            for position, values in model.scorer.score(fitted):
                index = indices[position]
                log_probs = np.logaddexp.reduce(
                    np.reshape(values, (len(asked[index][0].options), -1)), axis=1
                )
                if not math.isfinite(log_probs.max()):
                    raise PreceptorError(f"{model.source.name} gives log-probabilities that are not finite.")
                result = {
                    "prediction": int(log_probs.argmax()),
                    "confidence": float(np.exp(log_probs.max() - np.logaddexp.reduce(log_probs))),
                    "log_probs": log_probs.tolist(),
                    "truncated": fitted[position] != list(whole[position]),
                }
                journal.add(index, result)
                meter.advance()
    return journal.in_order()


def pick_by_generation(
    model: Responder,
    asked: Sequence[Asked],
    prompt: ExamPrompt,
    decoding: Decoding,
    journal: Journal,
    label: str,
) -> list[Json]:
    prompts: list[Prompt] = [prompt.render(choice, shots) for choice, shots in asked]
    picks = []
    for (choice, _), reply in zip(asked, collect(model, prompts, decoding, journal, label), strict=True):
        # Continuing plain text, a model goes on to invent further questions and answer those.
        own = (
            reply.text if prompt.chat else reply.text.split("\nQuestion:" if prompt.reasoning else "\n\n")[0]
        )
        pick = read_pick(own, labels(choice), choice.options)
        picks.append({"prediction": pick, "reply": reply.text, "ending": reply.ending})
    return picks


def _spans(model: "Model", prompt: ExamPrompt, choice: Choice, shots: Sequence[Choice]) -> Sequence[Span]:
    continuations = [spelling for option in prompt.spellings(choice) for spelling in option]
    try:
        return model.renderer.spans(prompt.render(choice, shots), continuations, ended=False)
    except Skip as reason:
        raise UsageError(f"Question {choice.id} was {reason}.") from None


def _fit(span: Span, context_length: int) -> Span:
    """A prompt past the model's context loses its beginning, as in lm-eval. Such items are counted."""
    return Span(span.prefix[max(0, len(span) - 1 - context_length) :], span.continuation)
