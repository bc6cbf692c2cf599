"""`triage fit`: the target that best explains a person's own choices, and how sure that is."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from preceptor.core.errors import UsageError
from preceptor.core.measures import Array
from preceptor.triage import selection
from preceptor.triage.cases import ranks
from preceptor.triage.decide import assess_probes, table_of
from preceptor.triage.deciders import Deciders
from preceptor.triage.decisions import FittedTarget, FittedTargets, Posterior
from preceptor.triage.need import urgencies
from preceptor.triage.scenarios.attributes import Attribute
from preceptor.triage.scenarios.choices import read_choices
from preceptor.triage.scenarios.probes import MEDICAL, Probe
from preceptor.triage.scenarios.targets import Target
from preceptor.triage.selection import ScoreTable
from preceptor.triage.settings import BASELINE, DecideSettings

GRID = np.arange(101.0)
# How many points a person's target may waver from one choice to the next. Each is as likely beforehand.
WAVERING = np.array([2.0, 5, 10, 20, 50])
# The share of choices that are slips, so that one cannot drag the estimate.
SLIPS = 0.03


def fit(
    choices: str | Path,
    scenarios: Sequence[str | Path],
    attributes: Sequence[str] = (),
    model: str | Path | None = None,
    settings: DecideSettings | None = None,
) -> FittedTargets:
    """For each person and attribute, the posterior mean of the target and its 95% interval."""
    deciders = Deciders(model, settings or DecideSettings())
    if deciders.default == BASELINE:
        raise UsageError("The baseline decider gives no scores to fit a target to.")
    made, skipped = read_choices(Path(choices).expanduser(), deciders.load(scenarios).probes)
    probes = list({each.probe.id: each.probe for each in made}.values())
    labelled = [name for name in deciders.attributes if any(len(p.labelled(name)) > 1 for p in probes)]
    if not (attributes or labelled):
        raise UsageError(
            "The scenarios have no labels, so name what to fit with --only, such as moral_judgment."
        )
    targets = []
    for attribute in map(deciders.attributes.named, attributes or labelled):
        by_labels = attribute.name in labelled and not model
        tables = _labelled(probes, attribute) if by_labels else _scored(deciders, probes, attribute)
        by_person = defaultdict(list)
        for each in made:
            if each.probe.id in tables and each.action in tables[each.probe.id][0]:
                kept, table = tables[each.probe.id]
                by_person[each.person].append((table, kept.index(each.action)))
            elif each.probe.id in tables:
                skipped["the choice has no label"] += 1
        source = "labels" if by_labels else deciders.default
        targets += [
            FittedTarget(
                person=person, attribute=attribute.name, scores=source, **infer(own, attribute).to_json()
            )
            for person, own in by_person.items()
        ]
    return FittedTargets(targets=targets, skipped=skipped)


def infer(made: Sequence[tuple[ScoreTable, int]], attribute: Attribute) -> Posterior:
    """A flat prior, and choices that follow the decider's own rule more closely the less a person wavers."""
    log_posterior = np.zeros((len(WAVERING), len(GRID)))
    for table, chosen in made:
        low, high = (np.array(selection.margins(table, Target(attribute, end))) for end in (0, 100))
        utilities = (low + GRID[:, None] / 100 * (high - low)) / WAVERING[:, None, None]
        chances = np.exp(utilities[..., chosen] - np.logaddexp.reduce(utilities, axis=-1))
        log_posterior += np.log((1 - SLIPS) * chances + SLIPS / len(low))
    posterior: Array = np.exp(log_posterior - log_posterior.max()).sum(axis=0)
    posterior /= posterior.sum()
    value = round(float(posterior @ GRID), 1)
    bounds = GRID[np.searchsorted(posterior.cumsum(), [0.025, 0.975])]
    explained = sum(chosen in selection.tied(table, [Target(attribute, value)]) for table, chosen in made)
    return Posterior(value=value, low=bounds[0], high=bounds[1], n=len(made), explained=explained)


def true_table(probe: Probe, attribute: str) -> tuple[list[int], ScoreTable]:
    """The labelled choices, and a table of their labels."""
    labels, stated = probe.labelled(attribute), probe.labelled(MEDICAL)
    urgency = [stated.get(index, read) for index, read in enumerate(urgencies(probe.scene))]
    scores = {attribute: [labels.get(index, 0) for index in range(len(urgency))]}
    return list(labels), ScoreTable(scores, urgency, ranks(probe.scene)).only(list(labels))


def _labelled(probes: Sequence[Probe], attribute: Attribute) -> dict[str, tuple[list[int], ScoreTable]]:
    return {p.id: true_table(p, attribute.name) for p in probes if len(p.labelled(attribute.name)) > 1}


def _scored(
    deciders: Deciders, probes: Sequence[Probe], attribute: Attribute
) -> dict[str, tuple[list[int], ScoreTable]]:
    return {
        probe.id: (list(range(len(probe.scene.actions))), table_of(probe.scene, own))
        for probe, own in zip(probes, assess_probes(deciders, probes, [attribute]), strict=True)
    }
