"""Direct Preference Optimization: widen the gap between each chosen answer and its rejected one."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from preceptor.data.records import Dataset, Preference, Skip
from preceptor.train.methods.method import TOO_LONG, RecordMethod
from preceptor.train.objectives import Example, Figures, Objective, Totals
from preceptor.train.settings import LoopSettings

if TYPE_CHECKING:
    from torch import Tensor

    from preceptor.core.runs import Run
    from preceptor.core.summaries import LogLine
    from preceptor.model.render import Renderer
    from preceptor.model.source import ModelSource

# A smaller fall in the log-probability of a chosen answer is noise.
NOTABLE_FALL = 0.1


class DpoSettings(LoopSettings):
    adapter_rate = 5e-5
    full_rate = 2e-6

    batch_size: int = Field(8, gt=0, description="Pairs per optimizer step.")
    validation: float = Field(0.1, ge=0, description="Pairs held out for validation: a share, a count, or 0.")
    beta: float = Field(0.1, gt=0, description="Higher values keep the model closer to its reference.")
    loss: Literal["sigmoid+nll", "sigmoid"] = Field(
        "sigmoid+nll", description="sigmoid is the published loss; +nll also keeps the chosen answers likely."
    )
    nll_weight: float = Field(1, ge=0, description="Weight of the likelihood term.")

    @model_validator(mode="after")
    def _weight_has_a_term(self) -> Self:
        if self.loss == "sigmoid" and self.nll_weight:
            self.refuse(["nll_weight"], "with --loss sigmoid")
        return self


def preference(
    log_probs: Tensor, reference: Tensor, batch: Totals, *, beta: float, nll_weight: float
) -> Figures:
    """The log-probabilities alternate: chosen, rejected, chosen, rejected."""
    from torch.nn.functional import softplus

    chosen, rejected = (beta * (log_probs - reference)).view(-1, 2).unbind(1)
    margin = chosen - rejected
    per_pair = {
        "dpo_loss": softplus(-margin),
        "reward_margin": margin,
        # Before the first step every margin is 0 but for rounding, which should not count as a win.
        "reward_accuracy": (margin > 1e-4).float(),
        "chosen_reward": chosen,
        "rejected_reward": rejected,
    }
    figures = {name: values.sum() / batch.examples for name, values in per_pair.items()}
    nll = -log_probs[::2].sum() / batch.answer_tokens
    return {"loss": figures["dpo_loss"] + nll_weight * nll, "chosen_nll": nll, **figures}


class Dpo(RecordMethod[DpoSettings, Preference]):
    name = "dpo"
    title = "Direct Preference Optimization"
    summary = "Align a model on preference pairs."
    usage = "pairs.jsonl --model runs/sft --out runs/dpo"
    settings_type = DpoSettings
    takes = (Preference.kind,)
    uses_reference = True
    curves = {
        "Loss": ["loss"],
        "Reward margin": ["reward_margin"],
        "Chosen and rejected rewards": ["chosen_reward", "rejected_reward"],
        "Reward accuracy": ["reward_accuracy"],
    }

    def objective(self) -> Objective:
        nll_weight = self.settings.nll_weight if self.settings.loss == "sigmoid+nll" else 0
        return partial(preference, beta=self.settings.beta, nll_weight=nll_weight)

    def records(self, dataset: Dataset) -> list[Preference]:
        return dataset.of(Preference, self.name)

    def example(
        self, record: Preference, renderer: Renderer, max_length: int, skipped: Counter[str]
    ) -> Example:
        answers = [record.chosen[0]["content"], record.rejected[0]["content"]]
        spans = renderer.spans(record.prompt, answers, ended=True)
        if max(map(len, spans)) > max_length:
            raise Skip(TOO_LONG)
        return Example(spans, len(spans[0].continuation))

    def warnings(self, log: Sequence[LogLine]) -> list[str]:
        last_quarter = log[-max(1, len(log) // 4) :]
        last = [line for line in log if line.split == "validation"][-1:] or last_quarter
        reward = fmean(line.figure("chosen_reward") or 0 for line in last)
        if reward / self.settings.beta >= -NOTABLE_FALL:
            return []
        return [
            f"DPO made the chosen answers less likely (chosen reward {reward:.3f} on {last[0].split} pairs), "
            "whatever its margin shows. Read its answers before using it."
        ]

    def degeneration(
        self, run: Run, before: ModelSource, after: ModelSource, records: Sequence[Preference]
    ) -> str | None:
        from preceptor.train.diagnostics import degeneration

        return degeneration(run, before, after, [pair.as_chat() for pair in records], "DPO")
