"""The one training loop."""

import logging
import math
import os
import signal
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel
from torch.utils.checkpoint import checkpoint
from transformers.modeling_layers import GradientCheckpointingLayer

from preceptor.errors import PreceptorError, UsageError
from preceptor.files import Json, as_jsonl, read_json, write_json, write_jsonl
from preceptor.model.adapters import new_adapter_off, set_adapter_dropout
from preceptor.model.hardware import GIB
from preceptor.model.lanes import are_even, available_lanes, in_lanes
from preceptor.model.load import Model
from preceptor.model.packing import rows_of, share_out
from preceptor.progress import progress
from preceptor.runs import METRICS_FILE, Run
from preceptor.train import schedule
from preceptor.train.checkpoint import Position, load_checkpoint, save_checkpoint
from preceptor.train.examples import workload
from preceptor.train.memory import Footprint, Plan, Workload
from preceptor.train.objectives import Example, Objective, Totals
from preceptor.train.settings import TrainSettings
from preceptor.train.world import FILLER, World, accumulating, shard, whole

log = logging.getLogger(__name__)
SECONDS_BETWEEN_CHECKPOINTS = 180
# An estimate of memory may be this much too high.
ESTIMATE_MARGIN = 1.2
PRECISION = {torch.float32: "no", torch.bfloat16: "bf16", torch.float16: "fp16"}


class Trainer:
    def __init__(self, model: Model, objective: Objective, settings: TrainSettings, run: Run) -> None:
        self.model, self.objective, self.settings, self.run = model, objective, settings, run
        self.world = World.current()
        if settings.shard:
            shard(model)
        self.weights = {
            name: weight for name, weight in model.network.named_parameters() if weight.requires_grad
        }
        # Accelerate keeps one precision per process, and the last model may have needed another.
        AcceleratorState._reset_state(reset_partial_state=True)
        self.accelerator = Accelerator(
            cpu=model.hardware.device.type == "cpu", mixed_precision=PRECISION[model.dtype]
        )
        groups = [
            {
                "params": [w for w in self.weights.values() if w.ndim > 1],
                "weight_decay": settings.weight_decay,
            },
            {"params": [w for w in self.weights.values() if w.ndim <= 1], "weight_decay": 0},
        ]
        self._row_tokens, self._lanes = settings.row_tokens or model.scorer.row_tokens, 1
        model.scorer.row_tokens = settings.row_tokens or model.scorer.row_tokens
        # This adds mixed precision and no more. Left to itself, Accelerate would replicate a sharded model.
        self.scorer = self.accelerator.prepare_model(
            model.scorer, device_placement=False, evaluation_mode=True
        )
        if self.world.size > 1 and not settings.shard:
            self.scorer = DistributedDataParallel(self.scorer, broadcast_buffers=False, init_sync=False)
        self.optimizer = self.accelerator.prepare_optimizer(torch.optim.AdamW(groups, fused=True))
        self.position = Position()
        self._checkpoint = run.work / "checkpoint.safetensors"
        self._clock = time.perf_counter()

    def with_reference(self, examples: Sequence[Example]) -> list[Example]:
        """Before its first step the model is its own reference, so no second one is ever loaded."""
        with new_adapter_off(self.model.network):
            references = self.stored_scores("reference", examples, "Scoring with the reference")
        return [
            replace(each, reference=tuple(values)) for each, values in zip(examples, references, strict=True)
        ]

    def stored_scores(self, name: str, examples: Sequence[Example], label: str) -> list[list[float]]:
        """The log-probabilities now, or as they were when an interrupted run first came to this point."""
        stored = self.run.work / f"{name}.json"
        if not self.world.on_main(stored.exists):
            with progress(label, math.ceil(len(examples) / self.world.size)) as meter:
                scores = self.world.scores(
                    self.model.scorer, [each.spans for each in examples], meter.advance
                )
            self.world.on_main(lambda: write_json(stored, {"log_probs": scores}))
        found: list[list[float]] = self.world.on_main(lambda: read_json(stored)["log_probs"])
        return found

    def fit(
        self,
        training: Sequence[Example],
        validation: Sequence[Example],
        label: str,
        order: schedule.Order = schedule.shuffled,
        work: Workload | None = None,
    ) -> Position:
        settings, steps = self.settings, schedule.total_steps(len(training), self.settings)
        self.plan_memory(work or workload(training, settings))
        self._resume()
        if validation and not self.position.metrics:
            self._validate(validation)
        validate_every = settings.validate_every or max(5, math.ceil(steps / 4))
        saved = time.monotonic()
        with progress(label, steps, self.position.step) as meter, _deferred_interrupt() as interrupted:
            for indices in islice(
                schedule.batches(len(training), settings, order), self.position.step, steps
            ):
                loss = self._step([training[index] for index in indices], steps)
                step = self.position.step
                if validation and (step % validate_every == 0 or step == steps):
                    self._validate(validation)
                meter.advance(note=f"loss {loss:.3f}")
                overdue = time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS
                due = step % settings.save_every == 0 if settings.save_every else overdue
                # The processes must agree, since saving and stopping take all of them.
                stop, due = map(any, zip(*self.world.gathered((interrupted.is_set(), due)), strict=True))
                if stop or due:
                    self._save()
                    saved = time.monotonic()
                if stop:
                    raise KeyboardInterrupt
        self._count_time()
        return self.position

    def accumulate(self, batch: Sequence[Example]) -> dict[str, float]:
        """Add the batch's gradient, one packed row at a time, and return its figures."""
        sequences = [[span.inputs for span in example.spans] for example in batch]
        shares, loads = share_out(sequences, self._lanes)
        if self._lanes > 1 and are_even(loads):
            parts = self._accumulate_in_lanes(
                batch, [rows_of(own, sequences, self._row_tokens) for own in shares]
            )
        else:
            rows, parts = self.world.rows(sequences, self._row_tokens), []
            for number, row in enumerate(rows, 1):
                with accumulating(self.scorer, last=number == len(rows)):
                    figures = self._row_figures(batch, row)
                    # torch averages the processes' gradients, and shares of one batch have to add up.
                    self.accelerator.backward(figures["loss"] * self.world.size)
                parts.append({name: share.detach() for name, share in figures.items()})
        totals = defaultdict[str, float](float)
        for own in self.world.gathered(
            [{name: each.item() for name, each in part.items()} for part in parts]
        ):
            for name, share in chain.from_iterable(part.items() for part in own):
                totals[name] += share
        return dict(totals)

    def _row_figures(self, batch: Sequence[Example], row: Sequence[int]) -> dict[str, Tensor]:
        log_probs = self.scorer([span for index in row for span in batch[index].spans] or [FILLER])
        reference = log_probs.new_tensor([value for index in row for value in batch[index].reference])
        return (
            self.objective(log_probs, reference, Totals.of(batch)) if row else {"loss": 0 * log_probs.sum()}
        )

    def _accumulate_in_lanes(
        self, batch: Sequence[Example], lanes: Sequence[list[list[int]]]
    ) -> list[dict[str, Tensor]]:
        """Each lane keeps a sum of its own, so that the result does not depend on which is quicker."""
        weights = list(self.weights.values())
        sums = [[torch.zeros_like(weight) for weight in weights] for _ in lanes]
        parts: list[list[dict[str, Tensor]]] = [[] for _ in lanes]

        def work(lane: int) -> Iterator[bool]:
            for row in lanes[lane]:
                figures = self._row_figures(batch, row)
                gradients = torch.autograd.grad(figures["loss"], weights, materialize_grads=True)
                torch._foreach_add_(sums[lane], gradients)
                parts[lane].append({name: share.detach() for name, share in figures.items()})
                yield True

        deque(in_lanes([work(lane) for lane in range(len(lanes))]), maxlen=0)
        for weight, first, *others in zip(weights, *sums, strict=True):
            weight.grad = sum(others, first)
        return list(chain.from_iterable(parts))

    def _step(self, batch: Sequence[Example], steps: int) -> float:
        position = self.position
        rate = schedule.learning_rate(position.step, steps, self.settings)
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        torch.manual_seed(self.settings.seed * 1_000_003 + position.step)
        set_adapter_dropout(self.model.network, active=True)
        figures = self.accumulate(batch)
        set_adapter_dropout(self.model.network, active=False)
        limit = self.settings.max_grad_norm or math.inf
        norm = float(whole(self.accelerator.clip_grad_norm_(self.weights.values(), limit)))
        # In fp16 an overflowing gradient is routine: the loss scaler skips that step.
        self._require_finite(figures["loss"] + (0 if self.accelerator.scaler else norm))
        self.optimizer.step()
        self.optimizer.zero_grad()
        position.step += 1
        position.examples += len(batch)
        self._log("train", {**figures, "lr": rate, "grad_norm": norm if math.isfinite(norm) else None})
        return figures["loss"]

    def _validate(self, examples: Sequence[Example]) -> None:
        scores = self.world.scores(self.model.scorer, [example.spans for example in examples])
        log_probs = torch.tensor([value for own in scores for value in own])
        reference = torch.tensor([value for example in examples for value in example.reference])
        figures = self.objective(log_probs, reference, Totals.of(examples))
        self._require_finite(figures["loss"].item())
        self._log("validation", {name: value.item() for name, value in figures.items()})

    def _require_finite(self, value: float) -> None:
        if not math.isfinite(value):
            kept = "its last checkpoint is intact" if self._checkpoint.exists() else "no model was saved"
            problem = (
                f"The loss or its gradient stopped being finite after step {self.position.step}, so training "
                f"stopped; {kept}. Try a lower --lr with another --out."
            )
            self.world.on_main(lambda: self.run.update(stopped=problem))
            raise PreceptorError(problem)

    def _log(self, split: str, figures: Json) -> None:
        line = {"step": self.position.step, "split": split, **figures}
        self.position.metrics.append(line)
        if self.world.is_main:
            with (self.run.folder / METRICS_FILE).open("a", encoding="utf-8") as stream:
                stream.write(as_jsonl([line]))

    def _count_time(self) -> None:
        now = time.perf_counter()
        self.position.seconds, self._clock = self.position.seconds + now - self._clock, now

    def _save(self) -> None:
        self._count_time()
        if self.accelerator.scaler:
            self.position.loss_scaler = self.accelerator.scaler.state_dict()
        save_checkpoint(self._checkpoint, self.weights, self.optimizer, self.position, self.world)

    def _resume(self) -> None:
        if self.world.on_main(self._checkpoint.exists):
            self.position = load_checkpoint(self._checkpoint, self.weights, self.optimizer)
            if self.accelerator.scaler and self.position.loss_scaler:
                self.accelerator.scaler.load_state_dict(self.position.loss_scaler)
            log.info("Resuming after step %d.", self.position.step)
        self.world.on_main(lambda: write_jsonl(self.run.folder / METRICS_FILE, self.position.metrics))

    def plan_memory(self, work: Workload) -> Plan:
        """Size the rows, and recompute activations only if they would not fit otherwise."""
        model, device = self.model, self.model.hardware.device
        settings = self.settings.model_copy(update={"quantize": model.source.quantize})
        footprint = Footprint.of(model.network, device.type, model.dtype, settings, self.world.size)
        memory = min(
            self.world.gathered(model.hardware.usable_memory(int(os.environ.get("LOCAL_WORLD_SIZE", 1))))
        )
        plan = footprint.plan(work, memory, available_lanes(device))
        if plan.peak > ESTIMATE_MARGIN * memory:
            raise UsageError(
                f"Training needs about {plan.peak / GIB:.1f} GiB, and {memory / GIB:.1f} are free. "
                f"Use {footprint.remedy(work, memory) or 'a smaller model'}."
            )
        self._row_tokens, self._lanes = plan.row_tokens, plan.lanes
        if plan.recompute:
            log.info("Memory is short, so activations are recomputed in the backward pass.")
            # transformers' own switch works only in training mode, which would turn the model's dropout on.
            for layer in self.model.network.modules():
                if isinstance(layer, GradientCheckpointingLayer):
                    layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)
        return plan


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C or SIGTERM asks for a stop after the current step. A second one stops at once."""
    asked = threading.Event()

    def handle(number: int, frame: object) -> None:
        if asked.is_set():
            raise KeyboardInterrupt
        asked.set()
        log.info("Stopping after this step, with a checkpoint.")

    in_main_thread = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM) if in_main_thread
    }
    try:
        yield asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
