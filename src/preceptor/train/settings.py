"""The groups of settings from which each training method composes its own."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from preceptor.core.settings import PrecisionSetting, Settings, is_none, listed

OF_AN_ADAPTER = ("rank", "alpha", "dropout", "targets")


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


class StepSettings(Settings):
    epochs: float = Field(1, gt=0, description="Passes over the data.")
    max_steps: int | None = Field(None, gt=0, description="Optimizer steps to take, in place of --epochs.")
    lr: float | None = Field(
        None, gt=0, description="Peak learning rate. Default: set by the command and --full."
    )
    batch_size: int | None = Field(
        None, gt=0, description="Examples per optimizer step. Default: 8, or fewer on a small data set."
    )
    max_length: int = Field(2048, gt=1, description="Longest example in tokens; longer ones are left out.")
    schedule: Literal["cosine", "linear", "constant"] = Field("cosine", description="Learning-rate decay.")
    warmup: float = Field(0.05, ge=0, lt=1, description="Share of the steps over which the rate rises.")
    weight_decay: float = Field(0, ge=0, description="AdamW weight decay on matrices.")
    max_grad_norm: float = Field(1, ge=0, description="Clip gradients to this norm; 0 does not clip.")
    validation: float = Field(0.05, ge=0, description="Rows held out for validation: a share, a count, or 0.")
    validate_every: int | None = Field(
        None,
        gt=0,
        description="Steps between validations. Default: four in all, or two an epoch with --patience.",
    )
    patience: int | None = Field(
        None,
        gt=0,
        description="Stop after this many validations without a gain, and keep the best weights.",
        exclude_if=is_none,
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Seed for the split, the order and the first weights.")


class WeightSettings(Settings):
    rank: int = Field(16, gt=0, le=1024, description="LoRA rank.")
    alpha: float | None = Field(None, gt=0, description="LoRA alpha. Default: twice the rank.")
    dropout: float = Field(0, ge=0, lt=1, description="LoRA dropout.")
    targets: Annotated[list[str], BeforeValidator(listed)] = Field(
        [], description="Linear layers that get an adapter, such as q_proj,v_proj. Default: all."
    )
    full: bool = Field(False, description="Train all weights, not an adapter.")
    quantize: bool = Field(False, description="Keep the base model in 4 bits (QLoRA, NF4).")
    precision: PrecisionSetting = "auto"

    @model_validator(mode="after")
    def _weights_can_be_trained(self) -> Self:
        if self.precision == "int8":
            raise ValueError("--precision int8 is for inference. To train in less memory, use --quantize")
        if self.full and self.quantize:
            raise ValueError("4-bit weights cannot be trained, so choose either --full or --quantize")
        if self.full:
            self.refuse(OF_AN_ADAPTER, "with --full, which trains no adapter")
        return self

    @classmethod
    def displaced_by(cls, values: Mapping[str, Any], where: str) -> Collection[str]:
        return OF_AN_ADAPTER if WeightSettings.parse({"full": values.get("full", False)}, where).full else ()


class ProcessSettings(Settings):
    """These change speed and never the result, so a run may resume with other values."""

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


class LoopSettings(ProcessSettings, WeightSettings, StepSettings):
    """What the training loop follows, whatever the method."""

    adapter_rate: ClassVar[float] = 3e-4
    full_rate: ClassVar[float] = 2e-5

    @model_validator(mode="after")
    def _rounded_weights_stay_whole(self) -> Self:
        if self.shard and self.quantize:
            raise ValueError("4-bit weights cannot be divided, so choose either --shard or --quantize")
        return self

    @property
    def learning_rate(self) -> float:
        return self.lr or (self.full_rate if self.full else self.adapter_rate)
