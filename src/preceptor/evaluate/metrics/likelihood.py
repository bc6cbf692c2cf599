"""How well a model predicts a text."""

import math
from collections.abc import Sequence

from preceptor.core import measures
from preceptor.core.measures import Measure
from preceptor.evaluate.metrics.metric import Metric, Prominence
from preceptor.evaluate.tasks.perplexity import PassageItem, Perplexity


def _perplexity(items: Sequence[PassageItem]) -> Measure:
    return measures.perplexity([item.log_prob for item in items], [item.tokens for item in items])


def _bits_per_byte(items: Sequence[PassageItem]) -> Measure | None:
    sizes = [item.bytes for item in items if item.bytes is not None]
    if len(sizes) < len(items):
        return None
    return measures.ratio([-item.log_prob / math.log(2) for item in items], sizes)


METRICS: list[Metric[PassageItem]] = [
    Metric(
        name="perplexity",
        title="Perplexity",
        better="lower",
        tasks=(Perplexity.name,),
        prominence=Prominence.HEADLINE,
        measure=_perplexity,
        needs_same=("tokenizer",),
    ),
    Metric(
        name="bits_per_byte",
        title="Bits per byte",
        better="lower",
        tasks=(Perplexity.name,),
        prominence=Prominence.HEADLINE,
        measure=_bits_per_byte,
    ),
]
