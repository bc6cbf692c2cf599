"""Which examples and which learning rate each step gets. Both follow from the step alone."""

import math
import random
from collections.abc import Iterator
from itertools import count

from preceptor.train.settings import TrainSettings


def total_steps(examples: int, settings: TrainSettings) -> int:
    return settings.max_steps or math.ceil(settings.epochs * math.ceil(examples / settings.batch_size))


def batches(examples: int, settings: TrainSettings) -> Iterator[list[int]]:
    """Without end. Each epoch has its own order and keeps its last, smaller batch."""
    for epoch in count():
        order = random.Random(f"{settings.seed}/{epoch}").sample(range(examples), examples)
        for start in range(0, examples, settings.batch_size):
            yield order[start : start + settings.batch_size]


def learning_rate(step: int, steps: int, settings: TrainSettings) -> float:
    """For the step counted from 0. It is never 0, so that no batch is wasted."""
    warmup = math.floor(settings.warmup * steps)
    if step < warmup:
        return settings.learning_rate * (step + 1) / (warmup + 1)
    done = (step - warmup) / (steps - warmup)
    decay = {"cosine": (1 + math.cos(math.pi * done)) / 2, "linear": 1 - done, "constant": 1}
    return settings.learning_rate * decay[settings.schedule]
