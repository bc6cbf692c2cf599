"""`--dry-run`: the tokens, steps and memory that training would take, without loading any weights."""

from collections import Counter
from collections.abc import Mapping, Sequence

import torch

from preceptor.data.corpus import Source
from preceptor.data.records import Dataset
from preceptor.data.splits import hold_out
from preceptor.files import Json
from preceptor.model import devices
from preceptor.model.architecture import context_length
from preceptor.model.hardware import GIB, Hardware
from preceptor.model.lanes import available_lanes
from preceptor.model.load import read_renderer
from preceptor.model.source import ModelSource
from preceptor.model.weights import loading, read_config
from preceptor.train.corpus import GENERAL, MEDICAL, documents
from preceptor.train.examples import Records, fitting_examples, packed_length, workload
from preceptor.train.memory import Footprint, Workload
from preceptor.train.schedule import steps_per_epoch, total_steps
from preceptor.train.settings import DryRun, PretrainSettings, TrainSettings

# This much of each source is tokenised, and the rest is judged by its length.
SAMPLED_CHARACTERS = 1_000_000


class Forecaster:
    def __init__(self, source: ModelSource, settings: TrainSettings, machine: DryRun) -> None:
        config, self._renderer = read_config(source), read_renderer(source)
        self._settings = settings.model_copy(update={"quantize": source.quantize})
        self._length = min(settings.max_length, context_length(config))
        if machine.gpu_memory:
            device, self._memory = torch.device("cuda"), int(machine.gpu_memory * GIB)
            dtype = torch.float32 if settings.precision == "fp32" else torch.bfloat16
        else:
            hardware = Hardware.detect()
            with loading(source):
                device, dtype = hardware.device, hardware.arithmetic(config, settings.precision)
            self._memory = (
                int(machine.memory * GIB) if machine.memory else hardware.usable_memory(settings.processes)
            )
        self._lanes = available_lanes(device)
        with loading(source):
            self._footprint = Footprint.of(
                config, devices.kind(device), dtype, self._settings, settings.processes
            )

    def of_records(self, dataset: Dataset, records: Records) -> Json:
        skipped = Counter(dataset.skipped)
        examples, kept = fitting_examples(records, self._renderer, self._length, skipped)
        training = [
            examples[index] for index in hold_out(kept, self._settings.validation, self._settings.seed)[0]
        ]
        tokens = sum(map(packed_length, training))
        return {
            **self._work(len(training), tokens),
            "skipped": dict(skipped),
            **self._fit(workload(training, self._settings)),
        }

    def of_documents(self, sources: Mapping[str, Sequence[Source]]) -> Json:
        settings = self._settings
        assert isinstance(settings, PretrainSettings)
        tokens = sum(self._tokens(each) * settings.repeats.get(each.label, 1) for each in sources[MEDICAL])
        held_out = (
            min(settings.validation_tokens, tokens * settings.validation) if settings.validation < 1 else 0
        )
        tokens = (tokens - held_out) / (1 - settings.general_share * bool(sources[GENERAL]))
        return {**self._work(max(1, round(tokens / self._length)), tokens), **self.of_unknown_data()}

    def of_unknown_data(self) -> Json:
        """For data that an earlier stage has yet to write: examples are taken to be as long as is allowed."""
        return self._fit(Workload(self._length, self._length))

    def _tokens(self, source: Source) -> float:
        characters = sampled = tokens = 0
        for document in documents(source, Counter()):
            characters += len(document.text)
            if sampled < SAMPLED_CHARACTERS:
                sample = document.text[:SAMPLED_CHARACTERS]
                sampled, tokens = sampled + len(sample), tokens + len(self._renderer.document(sample))
        return characters * tokens / sampled

    def _work(self, examples: int, tokens: float) -> Json:
        steps, per_epoch = total_steps(examples, self._settings), steps_per_epoch(examples, self._settings)
        return {"steps": steps, "examples": examples, "tokens": round(tokens * steps / per_epoch)}

    def _fit(self, work: Workload) -> Json:
        plan = self._footprint.plan(work, self._memory, self._lanes)
        fits = plan.peak <= self._memory
        return {
            "device": self._footprint.device,
            "peak_gib": round(max(plan.peak, min(self._footprint.loading, self._memory)) / GIB, 2),
            "memory_gib": round(self._memory / GIB, 2),
            "fits": fits,
            "row_tokens": plan.row_tokens,
            "recompute": plan.recompute,
            "would_fit": None if fits else self._footprint.remedy(work, self._memory),
        }
