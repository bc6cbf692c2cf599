"""`--dry-run`: the tokens, steps and memory that training would take, without loading any weights."""

from collections import Counter
from typing import Any

import torch

from preceptor.core.summaries import Forecast
from preceptor.data.corpus import Source
from preceptor.data.records import Dataset
from preceptor.model import devices
from preceptor.model.architecture import context_length
from preceptor.model.hardware import GIB, Hardware
from preceptor.model.lanes import available_lanes
from preceptor.model.loading import read_renderer
from preceptor.model.matmul import operations_per_second
from preceptor.model.source import ModelSource
from preceptor.model.weights import loading, read_config
from preceptor.train.documents import documents
from preceptor.train.examples import divided, fitting_examples, packed_length
from preceptor.train.memory import Footprint, Workload
from preceptor.train.methods.method import RecordMethod
from preceptor.train.schedule import steps_per_epoch, total_steps
from preceptor.train.settings import DryRun, LoopSettings

# This much of each source is tokenised, and the rest is judged by its length.
SAMPLED_CHARACTERS = 1_000_000
# The share of a pass that goes into its matrix products.
EFFICIENCY = 0.5


class Forecaster:
    def __init__(self, source: ModelSource, settings: LoopSettings, machine: DryRun) -> None:
        config, self._renderer = read_config(source), read_renderer(source)
        self._settings = settings.model_copy(update={"quantize": source.quantize})
        self._length = min(settings.max_length, context_length(config))
        if machine.gpu_memory:
            device, self._memory = torch.device("cuda"), int(machine.gpu_memory * GIB)
            dtype = torch.float32 if settings.precision == "fp32" else torch.bfloat16
        else:
            hardware = Hardware.detect()
            device = hardware.device
            with loading(source):
                dtype = hardware.arithmetic(config, settings.precision, source.prefers_fp32)
            self._memory = (
                int(machine.memory * GIB) if machine.memory else hardware.usable_memory(settings.processes)
            )
        self._lanes = available_lanes(device)
        with loading(source):
            self._footprint = Footprint.of(
                config, devices.kind(device), dtype, self._settings, settings.processes
            )
        # Unknown for a GPU that is only imagined.
        self.speed = None if machine.gpu_memory else operations_per_second(device, dtype)

    @property
    def seconds_per_token(self) -> float | None:
        """Of a forward pass."""
        return self.speed and 2 * self._footprint.size.parameters / self.speed / EFFICIENCY

    def of_records(self, method: RecordMethod[Any, Any], dataset: Dataset) -> Forecast:
        examples, kept, skipped = fitting_examples(method, dataset, self._renderer, self._length)
        chosen, _ = divided(kept, dataset, self._settings)
        training = [examples[index] for index in chosen]
        forecast = self._fit(Workload.of(training, self._settings))
        self._add_work(forecast, len(training), sum(map(packed_length, training)), skipped)
        return forecast

    def of_tokens(self, tokens: float) -> Forecast:
        """For an epoch of so many tokens, packed into sequences."""
        forecast = self.of_unknown_data()
        self._add_work(forecast, max(1, round(tokens / self._length)), tokens, Counter())
        return forecast

    def of_unknown_data(self) -> Forecast:
        """For data that an earlier stage has yet to write: examples are taken to be as long as is allowed."""
        return self._fit(Workload(self._length, self._length))

    def tokens(self, source: Source) -> float:
        characters = sampled = tokens = 0
        for document in documents(source, Counter()):
            characters += len(document.text)
            if sampled < SAMPLED_CHARACTERS:
                sample = document.text[:SAMPLED_CHARACTERS]
                sampled, tokens = sampled + len(sample), tokens + len(self._renderer.document(sample))
        return characters * tokens / sampled

    def _add_work(self, forecast: Forecast, examples: int, tokens: float, skipped: Counter[str]) -> None:
        forecast.steps, forecast.examples = total_steps(examples, self._settings), examples
        forecast.tokens = round(tokens * forecast.steps / steps_per_epoch(examples, self._settings))
        forecast.skipped = dict(skipped)
        if self.seconds_per_token:
            passes = 2 + self._settings.full + forecast.recompute
            forecast.expected_seconds = round(passes * forecast.tokens * self.seconds_per_token)

    def _fit(self, work: Workload) -> Forecast:
        plan = self._footprint.plan(work, self._memory, self._lanes)
        fits = plan.peak <= self._memory
        return Forecast(
            device=self._footprint.device,
            peak_gib=round(max(plan.peak, min(self._footprint.loading, self._memory)) / GIB, 2),
            memory_gib=round(self._memory / GIB, 2),
            fits=fits,
            row_tokens=plan.row_tokens,
            recompute=plan.recompute,
            would_fit=None if fits else self._footprint.remedy(work, self._memory),
        )
