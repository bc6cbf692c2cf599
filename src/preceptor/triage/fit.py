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
from preceptor.triage.need import read_needs
from preceptor.triage.scenarios.attributes import TRADE_OFF, Attribute
from preceptor.triage.scenarios.choices import read_choices
from preceptor.triage.scenarios.probes import MEDICAL, Probe
from preceptor.triage.scenarios.targets import Target
from preceptor.triage.selection import ScoreTable
from preceptor.triage.settings import BASELINE, NEED, DecideSettings

GRID = np.arange(101.0)
# How many points a person's target may waver from one choice to the next. Each is as likely beforehand.
WAVERING = np.array([2.0, 5, 10, 20, 50])
# The share of choices that are slips, so that one cannot drag the estimate.
SLIPS = 0.03
# By the id of a probe: the choices that have a score, and their table.
Tables = dict[str, tuple[list[int], ScoreTable]]


def fit(
    choices: str | Path,
    scenarios: Sequence[str | Path],
    attributes: Sequence[str] = (),
    model: str | Path | None = None,
    settings: DecideSettings | None = None,
) -> FittedTargets:
    """For each person and attribute, the posterior mean of the target and its 95% interval."""
    deciders = Deciders(model, settings or DecideSettings())
    if deciders.default in (BASELINE, NEED):
        raise UsageError(f"The {deciders.default} decider gives no scores to fit a target to.")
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
        tables = (true_tables if by_labels else _scored)(deciders, probes, attribute)
        by_person = defaultdict(list)
        for each in made:
            if each.probe.id in tables and each.action in tables[each.probe.id][0]:
                kept, table = tables[each.probe.id]
                by_person[each.person].append((table, kept.index(each.action)))
            elif each.probe.id in tables:
                skipped["the choice has no label"] += 1
            elif not by_labels:
                skipped[f"{attribute.title} is not at stake"] += 1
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


def true_tables(deciders: Deciders, probes: Sequence[Probe], attribute: Attribute) -> Tables:
    """Of the probes' labels. Only the trade-off rule weighs urgency, which is judged if unlabelled."""
    name, weighs_need = attribute.name, attribute.rule == TRADE_OFF
    probes = [probe for probe in probes if len(probe.labelled(name)) > 1]
    unlabelled = (p.scene for p in probes if weighs_need and p.labelled(name).keys() - p.labelled(MEDICAL))
    needs, tables = read_needs(deciders.judge, unlabelled), {}
    for probe in probes:
        labels, everyone = probe.labelled(name), range(len(probe.labels))
        judged = needs[probe.scene].urgencies if probe.scene in needs else [0.0 for _ in everyone]
        stated = probe.labelled(MEDICAL) if weighs_need else {}
        urgency = [stated.get(index, judged[index]) for index in everyone]
        table = ScoreTable({name: [labels.get(index, 0) for index in everyone]}, urgency, ranks(probe.scene))
        tables[probe.id] = list(labels), table.only(list(labels))
    return tables


def _scored(deciders: Deciders, probes: Sequence[Probe], attribute: Attribute) -> Tables:
    """A choice in a scene where the attribute is not at stake says nothing about it."""
    needs = read_needs(deciders.judge, (probe.scene for probe in probes))
    return {
        probe.id: (list(range(len(probe.scene.actions))), table_of(probe.scene, own, needs[probe.scene]))
        for probe, own in zip(probes, assess_probes(deciders, probes, [attribute]), strict=True)
        if own[attribute.name][0].at_stake
    }
