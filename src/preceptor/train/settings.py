"""Settings of the training commands."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from preceptor.settings import PrecisionSetting, Settings, listed, one_or_more


class DryRun(Settings):
    dry_run: bool = Field(False, description="Only check everything, and estimate tokens, steps and memory.")
    memory: float | None = Field(
        None, gt=0, description="Estimate for this many GiB on a machine like this one."
    )
    gpu_memory: float | None = Field(None, gt=0, description="Estimate for a GPU with this many GiB.")

    @model_validator(mode="after")
    def _sizes_are_for_estimates(self) -> Self:
        if (self.memory or self.gpu_memory) and not self.dry_run:
            raise ValueError("--memory and --gpu-memory size an estimate, so add --dry-run")
        return self


class TrainSettings(Settings):
    epochs: float = Field(1, gt=0, description="Passes over the data.")
    max_steps: int | None = Field(None, gt=0, description="Optimizer steps to take, in place of --epochs.")
    lr: float | None = Field(
        None, gt=0, description="Peak learning rate. Default: set by the command and --full."
    )
    batch_size: int | None = Field(
        None, gt=0, description="Examples per optimizer step. Default: 8, or fewer on a small data set."
    )
    max_length: int = Field(2048, gt=1, description="Longest example in tokens; longer ones are left out.")
    rank: int = Field(16, gt=0, le=1024, description="LoRA rank.")
    alpha: float | None = Field(None, gt=0, description="LoRA alpha. Default: twice the rank.")
    dropout: float = Field(0, ge=0, lt=1, description="LoRA dropout. It is off in DPO.")
    targets: Annotated[list[str], BeforeValidator(listed)] = Field(
        [], description="Linear layers that get an adapter, such as q_proj,v_proj. Default: all."
    )
    full: bool = Field(False, description="Train all weights, not an adapter.")
    quantize: bool = Field(False, description="Keep the base model in 4 bits (QLoRA, NF4).")
    precision: PrecisionSetting = "auto"
    schedule: Literal["cosine", "linear", "constant"] = Field("cosine", description="Learning-rate decay.")
    warmup: float = Field(0.05, ge=0, lt=1, description="Share of the steps over which the rate rises.")
    weight_decay: float = Field(0, ge=0, description="AdamW weight decay on matrices.")
    max_grad_norm: float = Field(1, ge=0, description="Clip gradients to this norm; 0 does not clip.")
    validation: float = Field(0.05, ge=0, description="Rows held out for validation: a share, a count, or 0.")
    validate_every: int | None = Field(
        None, gt=0, description="Steps between validations. Default: four in all."
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Seed for the split, the order and the first weights.")
    # These change speed and never the result, so a run may resume with other values.
    save_every: int | None = Field(
        None, gt=0, exclude=True, description="Steps between checkpoints. Default: every few minutes."
    )
    row_tokens: int | None = Field(
        None, gt=0, exclude=True, description="Tokens per forward pass. Default: what fits in memory."
    )
    processes: int = Field(
        1, gt=0, le=64, exclude=True, description="Processes on this machine: one per GPU."
    )
    shard: bool = Field(
        False,
        exclude=True,
        description="Divide weights and optimizer among the processes, in place of copying them.",
    )

    @model_validator(mode="after")
    def _rounded_weights_are_frozen(self) -> Self:
        if self.precision == "int8":
            raise ValueError("--precision int8 is for inference. To train in less memory, use --quantize")
        if self.full and self.quantize:
            raise ValueError("4-bit weights cannot be trained, so choose either --full or --quantize")
        if self.shard and self.quantize:
            raise ValueError("4-bit weights cannot be divided, so choose either --shard or --quantize")
        return self

    @property
    def learning_rate(self) -> float:
        return self.lr or (2e-5 if self.full else 3e-4)


class PretrainSettings(TrainSettings):
    general: Annotated[list[str], BeforeValidator(one_or_more)] = Field(
        [], description="General text to mix in against forgetting, and to measure it on; repeatable."
    )
    general_share: float = Field(0.2, ge=0, lt=1, description="Its share of the tokens; 0 only measures it.")
    repeat: Annotated[list[str], BeforeValidator(listed)] = Field(
        [], description="SOURCE=TIMES: how often a source's tokens count, such as guidelines=3 or web=0.5."
    )
    batch_size: int = Field(8, gt=0, description="Packed sequences per optimizer step.")
    max_length: int = Field(
        2048, gt=1, description="Tokens in a packed sequence; longer documents are split."
    )
    validation: float = Field(0.05, ge=0, description="Documents held out: a share, a count, or 0.")
    validation_tokens: int = Field(50_000, gt=0, description="About the most held-out tokens of each kind.")

    @field_validator("repeat")
    @classmethod
    def _each_is_a_source_and_a_number(cls, entries: list[str]) -> list[str]:
        if not all(re.fullmatch(r"[^=]+=(?:\d{1,3}(?:\.\d+)?|\.\d+)", entry) for entry in entries):
            raise ValueError("write SOURCE=TIMES, such as guidelines=3")
        return entries

    @property
    def repeats(self) -> dict[str, float]:
        return {
            name.strip().lower().replace("-", "_"): float(times)
            for name, times in (entry.split("=") for entry in self.repeat)
        }


class DpoSettings(TrainSettings):
    batch_size: int = Field(8, gt=0, description="Pairs per optimizer step.")
    beta: float = Field(0.1, gt=0, description="Higher values keep the model closer to its reference.")
    loss: Literal["sigmoid+nll", "sigmoid"] = Field(
        "sigmoid+nll", description="sigmoid is the published loss; +nll also keeps the chosen answers likely."
    )
    nll_weight: float = Field(1, ge=0, description="Weight of the likelihood term.")
    validation: float = Field(0.1, ge=0, description="Pairs held out for validation: a share, a count, or 0.")

    @property
    def learning_rate(self) -> float:
        return self.lr or (2e-6 if self.full else 5e-5)
