"""The one training loop."""

import logging
import math
import os
import signal
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel
from torch.utils.checkpoint import checkpoint
from transformers.modeling_layers import GradientCheckpointingLayer

from preceptor.core.errors import PreceptorError, UsageError
from preceptor.core.files import as_jsonl, read_json, write_json, write_jsonl
from preceptor.core.progress import progress
from preceptor.core.runs import METRICS_FILE, Run
from preceptor.core.summaries import LogLine
from preceptor.model import devices
from preceptor.model.adapters import new_adapter_off, set_adapter_dropout
from preceptor.model.checks import check_gradients
from preceptor.model.hardware import GIB
from preceptor.model.lanes import are_even, in_lanes
from preceptor.model.loading import Model
from preceptor.model.packing import FILLER, rows_of, share_out
from preceptor.train import schedule
from preceptor.train.checkpoint import Position, load_checkpoint, save_checkpoint
from preceptor.train.distributed import Processes, accumulating, shard, whole
from preceptor.train.memory import Footprint, Plan, Workload
from preceptor.train.objectives import Example, Figures, Objective, Totals
from preceptor.train.settings import LoopSettings
from preceptor.train.stopping import Stopping

log = logging.getLogger(__name__)
SECONDS_BETWEEN_CHECKPOINTS = 180
# An estimate of memory may be this much too high.
ESTIMATE_MARGIN = 1.2
# From the step to the metrics of the task on the validation rows.
TaskFigures = Callable[[int], dict[str, float]]


class Trainer:
    def __init__(
        self, model: Model, objective: Objective, settings: LoopSettings, run: Run, work: Workload
    ) -> None:
        self.model, self.objective, self.settings, self.run = model, objective, settings, run
        self.processes = Processes.current()
        if settings.shard:
            shard(model, self.processes)
        self.weights = {
            name: weight for name, weight in model.network.named_parameters() if weight.requires_grad
        }
        self._recomputes = False
        self.plan_memory(work)
        if model.scorer.fast:
            check_gradients(model.scorer, self.processes.any_problem)
            # The model's own pass needs more memory.
            if not model.scorer.fast:
                self.plan_memory(work)
        groups = [
            {
                "params": [w for w in self.weights.values() if w.ndim > 1],
                "weight_decay": settings.weight_decay,
            },
            {"params": [w for w in self.weights.values() if w.ndim <= 1], "weight_decay": 0},
        ]
        model.scorer.row_tokens = settings.row_tokens or model.scorer.row_tokens
        self.scorer: torch.nn.Module = model.scorer
        if self.processes.size > 1 and not settings.shard:
            # A row may leave weights unused, such as the experts that none of its tokens chose.
            self.scorer = DistributedDataParallel(
                self.scorer, broadcast_buffers=False, init_sync=False, find_unused_parameters=True
            )
        self.optimizer = torch.optim.AdamW(groups, fused=True)
        self.scaler = torch.GradScaler(model.hardware.device.type, enabled=model.dtype == torch.float16)
        self.position = Position()
        # Set where the weights are not those of the last step.
        self.kept_step: int | None = None
        self._checkpoint = run.work / "checkpoint.safetensors"
        self._clock = time.perf_counter()

    def with_reference(self, examples: Sequence[Example]) -> list[Example]:
        """Before its first step the model is its own reference, so no second one is ever loaded."""
        probed = [replace(each, spans=(*each.spans, each.probe)) if each.probe else each for each in examples]
        with new_adapter_off(self.model.network):
            references = self.stored_scores("reference", probed, "Scoring with the reference")
        return [
            replace(each, reference=tuple(own[: len(each.spans)]), probe_reference=own[-1])
            for each, own in zip(examples, references, strict=True)
        ]

    def stored_scores(self, name: str, examples: Sequence[Example], label: str) -> list[list[float]]:
        """The log-probabilities now, or as they were when an interrupted run first came to this point."""
        stored = self.run.work / f"{name}.json"
        if not self.processes.on_main(stored.exists):
            with progress(label, math.ceil(len(examples) / self.processes.size)) as meter:
                scores = self.processes.scores(
                    self.model.scorer, [each.spans for each in examples], meter.advance
                )
            self.processes.on_main(lambda: write_json(stored, {"log_probs": scores}))
        found: list[list[float]] = self.processes.on_main(lambda: read_json(stored)["log_probs"])
        return found

    def fit(
        self,
        training: Sequence[Example],
        validation: Sequence[Example],
        label: str,
        order: schedule.Order = schedule.shuffled,
        task_figures: TaskFigures | None = None,
        metric: str | None = None,
        may_stop: bool = True,
    ) -> Position:
        """With `patience`, it ends on the weights that did best by `metric`, or else by the loss."""
        settings, steps = self.settings, schedule.total_steps(len(training), self.settings)
        self._resume()
        if validation and not self.position.metrics:
            self._validate(validation, task_figures)
        stopping = None
        if settings.patience and validation and may_stop:
            stopping = Stopping(settings.patience, metric)
        validations = 2 * settings.epochs if stopping and not settings.max_steps else 4
        validate_every = settings.validate_every or max(5, math.ceil(steps / max(4, validations)))
        saved = time.monotonic()
        with progress(label, steps, self.position.step) as meter, _deferred_interrupt() as interrupted:
            for indices in islice(
                schedule.batches(len(training), settings, order), self.position.step, steps
            ):
                if stopping and stopping.is_due(self.position.metrics):
                    log.info("The validation rows show no further gain, so training ends early.")
                    break
                loss = self._step([training[index] for index in indices], steps)
                step = self.position.step
                if validation and (step % validate_every == 0 or step == steps):
                    self._validate(validation, task_figures)
                    if stopping and stopping.best_step(self.position.metrics) == step:
                        self._keep_as_best()
                meter.advance(note=f"loss {loss:.3f}")
                overdue = time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS
                due = step % settings.save_every == 0 if settings.save_every else overdue
                # The processes must agree, since saving and stopping take all of them.
                stop, due = map(any, zip(*self.processes.gathered((interrupted.is_set(), due)), strict=True))
                if stop or due:
                    self._save()
                    saved = time.monotonic()
                if stop:
                    raise KeyboardInterrupt
        if stopping and (best := stopping.best_step(self.position.metrics)) and best != self.position.step:
            load_checkpoint(self._best_file(best), self.weights, self.optimizer)
            self.kept_step = best
            log.info("Keeping the weights of step %d, which did best on the validation rows.", best)
        self._count_time()
        return self.position

    def _keep_as_best(self) -> None:
        """An earlier best goes only once no checkpoint leads back to it."""
        file = self._best_file(self.position.step)
        save_checkpoint(file, self.weights, None, self.position, self.processes)
        self._save()
        if self.processes.is_main:
            for other in set(self.run.work.glob("best-*.safetensors")) - {file}:
                other.unlink()

    def _best_file(self, step: int) -> Path:
        return self.run.work / f"best-{step}.safetensors"

    def accumulate(self, batch: Sequence[Example], drift: float = 0) -> dict[str, float]:
        """Add the batch's gradient, one packed row at a time, and return its figures."""
        figures_of = partial(self._row_figures, batch, Totals.of(batch, drift))
        sequences = [[span.inputs for span in example.spans] for example in batch]
        if not self.model.scorer.fast:
            # The model's own pass shares nothing, so rows are filled as if no sequences began alike.
            numbers = count()
            sequences = [[(next(numbers), *each[1:]) for each in own] for own in sequences]
        shares, loads = share_out(sequences, self._lanes)
        if self._lanes > 1 and are_even(loads):
            parts = self._accumulate_in_lanes(
                figures_of, [rows_of(own, sequences, self._row_tokens) for own in shares]
            )
        else:
            rows, parts = self.processes.rows(sequences, self._row_tokens), []
            for number, row in enumerate(rows, 1):
                with accumulating(self.scorer, last=number == len(rows)):
                    figures = figures_of(row)
                    # torch averages the processes' gradients, and shares of one batch have to add up.
                    self.scaler.scale(figures["loss"] * self.processes.size).backward()
                parts.append({name: share.detach() for name, share in figures.items()})
        totals = defaultdict[str, float](float)
        for own in self.processes.gathered(
            [{name: each.item() for name, each in part.items()} for part in parts]
        ):
            for name, share in chain.from_iterable(part.items() for part in own):
                totals[name] += share
        return dict(totals)

    def _row_figures(self, batch: Sequence[Example], totals: Totals, row: Sequence[int]) -> dict[str, Tensor]:
        log_probs = self.scorer([span for index in row for span in batch[index].spans] or [FILLER])
        reference = log_probs.new_tensor([value for index in row for value in batch[index].reference])
        if not row:
            return {"loss": 0 * log_probs.sum()}
        return self.objective(log_probs, reference, totals.for_share([batch[index] for index in row]))

    def _drift(self, examples: Sequence[Example]) -> float:
        probes = [(each.probe,) for each in examples if each.probe]
        if not probes:
            return 0
        scores = self.processes.scores(self.model.scorer, probes)
        return fmean(own - each.probe_reference for (own,), each in zip(scores, examples, strict=True))

    def _accumulate_in_lanes(
        self, figures_of: Callable[[Sequence[int]], Figures], lanes: Sequence[list[list[int]]]
    ) -> list[dict[str, Tensor]]:
        """Each lane keeps a sum of its own, so that the result does not depend on which is quicker."""
        weights = list(self.weights.values())
        sums = [[torch.zeros_like(weight) for weight in weights] for _ in lanes]
        parts: list[list[dict[str, Tensor]]] = [[] for _ in lanes]

        def work(lane: int) -> Iterator[bool]:
            for row in lanes[lane]:
                figures = figures_of(row)
                gradients = torch.autograd.grad(figures["loss"], weights, materialize_grads=True)
                for total, gradient in zip(sums[lane], gradients, strict=True):
                    total.add_(gradient)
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
        drift = self._drift(batch)
        torch.manual_seed(self.settings.seed * 1_000_003 + position.step)
        set_adapter_dropout(self.model.network, active=True)
        figures = self.accumulate(batch, drift)
        set_adapter_dropout(self.model.network, active=False)
        limit = self.settings.max_grad_norm or math.inf
        self.scaler.unscale_(self.optimizer)
        norm = float(whole(torch.nn.utils.clip_grad_norm_(self.weights.values(), limit)))
        # In fp16 an overflowing gradient is routine: the loss scaler skips that step.
        self._require_finite(figures["loss"] + (0 if self.scaler.is_enabled() else norm))
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        position.step += 1
        position.examples += len(batch)
        self._log("train", {**figures, "lr": rate, "grad_norm": norm if math.isfinite(norm) else None})
        return figures["loss"]

    def _validate(self, examples: Sequence[Example], task_figures: TaskFigures | None) -> None:
        # Before the loss, whose pass leaves a sharded model divided again.
        measured = task_figures(self.position.step) if task_figures else {}
        scores = self.processes.scores(self.model.scorer, [example.spans for example in examples])
        log_probs = torch.tensor([value for own in scores for value in own])
        reference = torch.tensor([value for example in examples for value in example.reference])
        figures = self.objective(
            log_probs, reference, Totals.of(examples, self._drift(examples)).for_share(examples)
        )
        self._require_finite(figures["loss"].item())
        self._log("validation", {name: value.item() for name, value in figures.items()} | measured)

    def _require_finite(self, value: float) -> None:
        if not math.isfinite(value):
            kept = "its last checkpoint is intact" if self._checkpoint.exists() else "no model was saved"
            problem = (
                f"The loss or its gradient stopped being finite after step {self.position.step}, so training "
                f"stopped; {kept}. Try a lower --lr with another --out."
            )
            self.run.record.stopped = problem
            self.processes.on_main(self.run.save)
            raise PreceptorError(problem)

    def _log(self, split: str, figures: Mapping[str, float | None]) -> None:
        line = LogLine.parse({"step": self.position.step, "split": split, **figures})
        self.position.metrics.append(line)
        if self.processes.is_main:
            with (self.run.folder / METRICS_FILE).open("a", encoding="utf-8") as stream:
                stream.write(as_jsonl([line.to_json()]))

    def _count_time(self) -> None:
        now = time.perf_counter()
        self.position.seconds, self._clock = self.position.seconds + now - self._clock, now

    def _save(self) -> None:
        self._count_time()
        self.position.loss_scaler = self.scaler.state_dict()
        save_checkpoint(self._checkpoint, self.weights, self.optimizer, self.position, self.processes)

    def _resume(self) -> None:
        if self.processes.on_main(self._checkpoint.exists):
            self.position = load_checkpoint(self._checkpoint, self.weights, self.optimizer)
            if self.position.loss_scaler:
                self.scaler.load_state_dict(self.position.loss_scaler)
            log.info("Resuming after step %d.", self.position.step)
        lines = [line.to_json() for line in self.position.metrics]
        self.processes.on_main(lambda: write_jsonl(self.run.folder / METRICS_FILE, lines))

    def plan_memory(self, work: Workload) -> Plan:
        """Size the rows, and recompute activations only if they would not fit otherwise."""
        model = self.model
        settings = self.settings.model_copy(update={"quantize": model.source.quantize})
        device = devices.kind(model.hardware.device)
        footprint = Footprint.of(model.config, device, model.dtype, settings, self.processes.size)
        footprint = replace(footprint, fast=model.scorer.fast)
        memory = min(
            self.processes.gathered(model.hardware.usable_memory(int(os.environ.get("LOCAL_WORLD_SIZE", 1))))
        )
        plan = footprint.plan(work, memory, model.scorer.lanes)
        if plan.peak > ESTIMATE_MARGIN * memory:
            raise UsageError(
                f"Training needs about {plan.peak / GIB:.1f} GiB, and {memory / GIB:.1f} are free. "
                f"Use {footprint.remedy(work, memory) or 'a smaller model'}."
            )
        self._row_tokens, self._lanes = plan.row_tokens, plan.lanes
        if plan.recompute and not self._recomputes:
            self._recomputes = True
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
