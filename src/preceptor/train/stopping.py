"""Training for as long as the validation rows gain by it, and keeping the weights that did best on them."""

from collections.abc import Sequence
from dataclasses import dataclass

from preceptor.core.summaries import LogLine


@dataclass(frozen=True)
class Stopping:
    # Validations in a row without a gain, after which training ends.
    patience: int
    # The task's own metric, where enough rows measure it. The loss decides otherwise, and breaks ties.
    metric: str | None = None

    def best_step(self, log: Sequence[LogLine]) -> int | None:
        best = max(_validations(log), key=self._merit, default=None)
        return best.step if best else None

    def is_due(self, log: Sequence[LogLine]) -> bool:
        """A metric on few rows stalls by chance, so a loss that still falls counts as a gain too."""
        lines = _validations(log)
        if not lines:
            return False
        last_gain = max(self.best_step(log) or 0, min(lines, key=lambda line: line.loss).step)
        return sum(line.step > last_gain for line in lines) >= self.patience

    def _merit(self, line: LogLine) -> tuple[float, float]:
        return (line.figure(self.metric) or 0) if self.metric else 0, -line.loss


def _validations(log: Sequence[LogLine]) -> list[LogLine]:
    return [line for line in log if line.split == "validation" and line.step]
