"""Kahneman-Tversky Optimization: learn from single answers that are marked good or bad."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from preceptor.core.errors import UsageError
from preceptor.data.records import Chat, Dataset, Preference, Skip
from preceptor.model.packing import Span
from preceptor.train.methods.method import TOO_LONG, RecordMethod
from preceptor.train.objectives import Example, Figures, Objective, Totals
from preceptor.train.settings import LoopSettings

if TYPE_CHECKING:
    from torch import Tensor

    from preceptor.core.runs import Run
    from preceptor.model.render import Renderer
    from preceptor.model.source import ModelSource


class KtoSettings(LoopSettings):
    adapter_rate = 5e-5
    full_rate = 2e-6

    batch_size: int = Field(8, gt=0, description="Answers per optimizer step.")
    validation: float = Field(
        0.1, ge=0, description="Answers held out for validation: a share, a count, or 0."
    )
    beta: float = Field(0.1, gt=0, description="Higher values keep the model closer to its reference.")
    good_weight: float = Field(1, gt=0, description="Weight of a good answer. Raise it if they are few.")
    bad_weight: float = Field(1, gt=0, description="Weight of a bad answer. Raise it if they are few.")


def utility(
    log_probs: Tensor,
    reference: Tensor,
    batch: Totals,
    *,
    beta: float,
    good_weight: float,
    bad_weight: float,
) -> Figures:
    """A good answer should gain more on the reference than answers at large have, and a bad one less."""
    signs = log_probs.new_tensor(batch.signs)
    margin = signs * beta * (log_probs - reference - max(0, batch.drift))
    weights = (signs > 0) * good_weight + (signs < 0) * bad_weight
    per_answer = {
        "loss": weights * (-margin).sigmoid(),
        "reward_margin": margin,
        # Before the first step every margin is 0 but for rounding, which should not count as a win.
        "reward_accuracy": (margin > 1e-4).float(),
    }
    return {name: values.sum() / batch.examples for name, values in per_answer.items()}


class Kto(RecordMethod[KtoSettings, Chat]):
    name = "kto"
    title = "Kahneman-Tversky Optimization"
    summary = "Align a model on single answers that are marked good or bad."
    usage = "verdicts.jsonl --model runs/sft --out runs/kto"
    data_help = "Questions and answers, with a column such as good or label that marks each; or pairs."
    settings_type = KtoSettings
    takes = (Chat.kind, Preference.kind)
    uses_reference = reads_marks = True
    curves = {"Loss": ["loss"], "Reward margin": ["reward_margin"], "Reward accuracy": ["reward_accuracy"]}

    def objective(self) -> Objective:
        own = self.settings
        return partial(utility, beta=own.beta, good_weight=own.good_weight, bad_weight=own.bad_weight)

    def records(self, dataset: Dataset) -> list[Chat]:
        if dataset.kind == Preference.kind:
            return [
                replace(pair.as_chat(), messages=pair.prompt + answer, desirable=answer is pair.chosen)
                for pair in dataset.of(Preference, self.name)
                for answer in (pair.chosen, pair.rejected)
            ]
        chats = dataset.of(Chat, self.name)
        if all(chat.desirable is None for chat in chats):
            raise UsageError(
                f"No answer of {dataset.name} is marked good or bad. Add a column named good, of yes and no."
            )
        return chats

    def example(self, record: Chat, renderer: Renderer, max_length: int, skipped: Counter[str]) -> Example:
        if record.desirable is None:
            raise Skip("not marked good or bad")
        (span,) = renderer.spans(record.prompt, [record.reference or ""], ended=True)
        if len(span) > max_length:
            raise Skip(TOO_LONG)
        return Example((span,), len(span.continuation), sign=1 if record.desirable else -1)

    def completed(self, examples: Sequence[Example], max_length: int) -> list[Example]:
        """Each prompt also gets the answer of a far-off row, since a near one may have the same question."""
        spans = [example.spans[0] for example in examples]
        others = spans[len(spans) // 2 :] + spans[: len(spans) // 2]
        return [
            replace(example, probe=Span(own.prefix, other.continuation[: max_length - len(own.prefix)]))
            for example, own, other in zip(examples, spans, others, strict=True)
        ]

    def degeneration(
        self, run: Run, before: ModelSource, after: ModelSource, records: Sequence[Chat]
    ) -> str | None:
        from preceptor.train.diagnostics import degeneration

        return degeneration(run, before, after, records, "KTO")
