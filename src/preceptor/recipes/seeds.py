"""Repeating a recipe's training over several seeds, so that its comparisons cover that spread too."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, variance

from preceptor.core.intervals import Difference, Z
from preceptor.core.results import Comparison
from preceptor.recipes.recipe import Recipe
from preceptor.recipes.stages import Stage
from preceptor.report.views import metric_named


def reseeded(recipe: Recipe, shift: int) -> Recipe:
    """With the same splits and the same examination, and other draws in training and sampling."""

    def shifted(stage: Stage) -> Stage:
        if not (stage.kind.method or stage.kind.writes == "pairs"):
            return stage
        seed = (dict(stage.settings)["seed"] + shift) % 2**32
        return replace(stage, settings=stage.settings.model_copy(update={"seed": seed}))

    once = recipe.settings.model_copy(update={"seeds": 1})
    return replace(recipe, settings=once, stages=list(map(shifted, recipe.stages)), by_task={})


def pooled(runs: Sequence[Sequence[Comparison]]) -> list[Comparison]:
    """The first run's comparisons, each over all the runs that have it."""
    alike = defaultdict(list)
    for row in (row for run in runs for row in run):
        alike[row.a, row.b, row.benchmark, row.metric].append(row)
    found = []
    for first in runs[0]:
        rows, metric = alike[first.a, first.b, first.benchmark, first.metric], metric_named(first.metric)
        if len(rows) == 1 or any(row.no_interval for row in rows):
            found.append(first)
            continue
        of_harm = metric.yields_to or ""
        harm = fmean([row.difference for row in alike[first.a, first.b, first.benchmark, of_harm]] or [0])
        row = metric.comparison(first.a, first.b, first.benchmark, _over_seeds(rows), first.mismatch, harm)
        row.by_seed = [each.difference for each in rows]
        found.append(row)
    return found


def _over_seeds(rows: Sequence[Comparison]) -> Difference:
    """The variance among seeds is added to that of the choice of items, which every seed shares.

    A few seeds estimate their variance poorly, so the interval is Student's, with Satterthwaite's degrees.
    """
    from scipy.stats import t

    differences = [row.difference for row in rows]
    of_items = fmean((((row.high or 0) - (row.low or 0)) / (2 * Z)) ** 2 for row in rows)
    mean, of_seeds = fmean(differences), variance(differences) / len(rows)
    error = math.sqrt(of_items + of_seeds) or 1e-12
    degrees = min(1e6, (len(rows) - 1) * error**4 / of_seeds**2) if of_seeds > 1e-30 else 1e6
    half, p = float(t.ppf(0.975, degrees)) * error, 2 * float(t.sf(abs(mean) / error, degrees))
    # On very few items the exact test is the stricter one, and further seeds add no items.
    p = max(p, min(row.p or 0 for row in rows))
    return Difference(mean, mean - half, mean + half, min(row.n for row in rows), p)
