"""Which examples and which learning rate each step gets. Both follow from the step alone."""

import math
import random
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count, islice

from preceptor.train.settings import LoopSettings

Order = Callable[[int, str], Iterator[int]]
USUAL_BATCH, ENOUGH_STEPS = 8, 64


def batch_size(examples: int, settings: LoopSettings) -> int:
    """A few dozen rows teach little in the handful of steps that usual batches would make of them."""
    if settings.batch_size:
        return settings.batch_size
    if settings.max_steps:
        return USUAL_BATCH
    return max(1, min(USUAL_BATCH, int(examples * settings.epochs / ENOUGH_STEPS)))


def steps_per_epoch(examples: int, settings: LoopSettings) -> int:
    return math.ceil(examples / batch_size(examples, settings))


def total_steps(examples: int, settings: LoopSettings) -> int:
    return settings.max_steps or math.ceil(settings.epochs * steps_per_epoch(examples, settings))


def shuffled(examples: int, seed: str) -> Iterator[int]:
    return iter(random.Random(seed).sample(range(examples), examples))


def interleaved(examples: int, seed: str) -> Iterator[int]:
    """Needs no memory, and any stretch of it takes from each part of the range in proportion to its size."""
    start, stride = random.Random(seed).randrange(examples), golden_stride(examples)
    return ((start + place * stride) % examples for place in range(examples))


@cache
def golden_stride(size: int) -> int:
    """Steps of this length visit every place once, and spread over the range as evenly as any can."""
    ideal = round(size * (math.sqrt(5) - 1) / 2)
    return next(stride for stride in count(ideal) if math.gcd(stride, size) == 1)


def batches(examples: int, settings: LoopSettings, order: Order = shuffled) -> Iterator[list[int]]:
    """Without end. Each epoch has its own order and keeps its last, smaller batch."""
    size = batch_size(examples, settings)
    for epoch in count():
        indices = order(examples, f"{settings.seed}/{epoch}")
        while batch := list(islice(indices, size)):
            yield batch


def learning_rate(step: int, steps: int, settings: LoopSettings) -> float:
    """For the step counted from 0. It is never 0, so that no batch is wasted."""
    warmup = math.floor(settings.warmup * steps)
    if step < warmup:
        return settings.learning_rate * (step + 1) / (warmup + 1)
    done = (step - warmup) / (steps - warmup)
    decay = {"cosine": (1 + math.cos(math.pi * done)) / 2, "linear": 1 - done, "constant": 1}
    return settings.learning_rate * decay[settings.schedule]
