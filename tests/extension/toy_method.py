"""A training method: fine-tuning, but with the loss of likely answers discounted."""

from pydantic import Field

from preceptor.data.records import Chat, Skip
from preceptor.train.methods.method import TOO_LONG, RecordMethod
from preceptor.train.objectives import Example
from preceptor.train.settings import LoopSettings


class FocalSettings(LoopSettings):
    focus: float = Field(2, ge=0, description="How much a likely answer is discounted.")


class Focal(RecordMethod):
    name = "focal"
    title = "Focal fine-tuning"
    summary = "Fine-tune mostly on the answers that are still unlikely."
    settings_type = FocalSettings
    takes = (Chat.kind,)
    curves = {"Loss": ["loss"], "Mean weight": ["weight"]}

    def records(self, dataset):
        return dataset.of(Chat, self.name)

    def example(self, record, renderer, max_length, skipped):
        span = renderer.turns(record.messages)[-1]
        if len(span) > max_length:
            raise Skip(TOO_LONG)
        return Example((span,), len(span.continuation))

    def objective(self):
        def focal(log_probs, reference, batch):
            weights = (-log_probs / (1 - log_probs)).detach() ** self.settings.focus
            return {
                "loss": -(weights * log_probs).sum() / batch.answer_tokens,
                "weight": weights.sum() / batch.examples,
            }

        return focal
