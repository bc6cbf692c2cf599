"""The processes that train together, of which there may be just one."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FSDPModule, fully_shard
from torch.distributed.tensor import DTensor, distribute_tensor
from transformers.modeling_layers import GradientCheckpointingLayer

from preceptor.core.errors import UsageError
from preceptor.model.architecture import text_modules
from preceptor.model.checks import choose_path
from preceptor.model.hardware import Hardware
from preceptor.model.loading import Model
from preceptor.model.packing import FILLER, Span, Tokens, rows_of, share_out
from preceptor.model.score import Scorer


@dataclass(frozen=True)
class Processes:
    rank: int = 0
    size: int = 1

    @classmethod
    def current(cls) -> Processes:
        return (
            cls(distributed.get_rank(), distributed.get_world_size())
            if distributed.is_initialized()
            else cls()
        )

    @property
    def is_main(self) -> bool:
        """Only the main process writes files."""
        return self.rank == 0

    def gathered[T](self, value: T) -> list[T]:
        """Every process's value. Each waits here for all the others."""
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values

    def on_main[T](self, work: Callable[[], T]) -> T:
        """Done once, with the result or the failure reaching every process."""
        outcome: Any = None
        if self.is_main:
            try:
                outcome = work()
            except Exception as error:
                self.gathered(error)
                raise
        outcome = self.gathered(outcome)[0]
        if isinstance(outcome, Exception):
            raise outcome
        result: T = outcome
        return result

    def any_problem(self, problem: str | None) -> str | None:
        return next(filter(None, self.gathered(problem)), None)

    def rows(self, groups: Sequence[Sequence[Tokens]], budget: int) -> list[list[int]]:
        """This process's rows of a batch. Empty ones pad it to the number that the busiest process has."""
        rows = rows_of(share_out(groups, self.size)[0][self.rank], groups, budget)
        return rows + [[]] * (max(self.gathered(len(rows))) - len(rows))

    def scores(
        self, scorer: Scorer, groups: Sequence[Sequence[Span]], advance: Callable[[], None] = lambda: None
    ) -> list[list[float]]:
        """Each group's log-probabilities, with the work shared out."""
        own = groups[self.rank :: self.size]
        passes = self.gathered(len(scorer.rows(own)))
        found = {}
        for index, values in scorer.score(own, alone=self.size == 1):
            found[self.rank + index * self.size] = values
            advance()
        with torch.no_grad():
            for _ in range(max(passes) - passes[self.rank]):
                scorer([FILLER])
        reshard(scorer)
        merged = {index: values for part in self.gathered(found) for index, values in part.items()}
        return [merged[index] for index in range(len(groups))]


def reshard(scorer: Scorer) -> None:
    """A pass without gradients leaves the outermost weights gathered."""
    if isinstance(scorer, FSDPModule):
        scorer.reshard()


def join(init_method: str = "env://") -> None:
    """Not left to Accelerate, which on CPUs can silently run one process, or fail to shard."""
    device, local = Hardware.detect().device, int(os.environ["LOCAL_RANK"])
    if device.type == "mps" or (device.type == "cuda" and local >= torch.cuda.device_count()):
        raise UsageError(
            f"Each process needs a GPU of its own, and this machine has {max(1, torch.cuda.device_count())}."
        )
    if device.type == "cuda":
        torch.cuda.set_device(local)
    distributed.init_process_group(
        "nccl" if device.type == "cuda" else "gloo",
        init_method,
        # The others wait while the main process tokenises a corpus. A process that dies ends the job at once.
        timedelta(days=7),
        world_size=int(os.environ["WORLD_SIZE"]),
        rank=int(os.environ["RANK"]),
    )


def shard(model: Model, processes: Processes) -> None:
    """Each process keeps one slice of every weight, gradient and optimizer moment.

    Layers reach the device one at a time, and each is divided before the next one comes.
    """
    assert model.placement
    mesh = init_device_mesh(model.hardware.device.type, (processes.size,))
    modules = [module for part in text_modules(model.network) for module in part.modules()]
    for module in [*(each for each in modules if isinstance(each, GradientCheckpointingLayer)), model.scorer]:
        model.placement(module)
        fully_shard(module, mesh=mesh)
    model.scorer.is_sharded = True
    model.scorer.agreed_passes = lambda needed: max(processes.gathered(needed))
    choose_path(model.scorer, processes.any_problem)


def accumulating(scorer: nn.Module, last: bool) -> AbstractContextManager[None]:
    """Replicas exchange their gradients only after a batch's last row."""
    replicated = isinstance(scorer, nn.parallel.DistributedDataParallel)
    return scorer.no_sync() if replicated and not last else nullcontext()  # type: ignore[operator]


def whole(tensor: Tensor) -> Tensor:
    """Every process must ask for the same tensors in the same order."""
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def own_part(tensor: Tensor, like: Tensor) -> Tensor:
    tensor = tensor.to(like.device, copy=True)
    if not isinstance(like, DTensor) or tensor.shape != like.shape or not tensor.ndim:
        return tensor
    return distribute_tensor(tensor, like.device_mesh, like.placements, src_data_rank=None)


def held_share(network: nn.Module) -> float:
    """The share of the weights that this process holds."""
    weights = list(network.parameters())
    held = sum((each.to_local() if isinstance(each, DTensor) else each).numel() for each in weights)
    return round(held / sum(each.numel() for each in weights), 3)


def gather_trained(network: nn.Module, processes: Processes, every: bool) -> None:
    """Puts whole trained weights in the main process's network, for saving. It cannot be run afterwards."""
    gathered: dict[int, nn.Parameter] = {}
    for module, name, weight in list(_parameters(network)):
        # A whole model is saved with the parts that did not train, such as a tower for images.
        if isinstance(weight, DTensor) and (weight.requires_grad or every):
            if id(weight) not in gathered:
                full = whole(weight.detach())
                gathered[id(weight)] = nn.Parameter(full.cpu()) if processes.is_main else weight
            module.register_parameter(name, gathered[id(weight)])


def _parameters(network: nn.Module) -> Iterator[tuple[nn.Module, str, nn.Parameter]]:
    for module in network.modules():
        yield from ((module, name, weight) for name, weight in module.named_parameters(recurse=False))
