"""`triage eval`: every decider at every target, against the labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, pvariance
from typing import NamedTuple

from preceptor.core.errors import UsageError
from preceptor.core.files import write_jsonl
from preceptor.core.results import Protocol, Results
from preceptor.core.runs import ITEMS_FILE, claim_or_scratch
from preceptor.triage import selection
from preceptor.triage.alignment import ORACLE, POSITION, RANDOM, TARGETS, TriageItem, summarise_sweep
from preceptor.triage.cases import Case, Examples, duplicate_key
from preceptor.triage.decide import table_of
from preceptor.triage.deciders import Deciders
from preceptor.triage.fit import true_tables
from preceptor.triage.need import read_needs
from preceptor.triage.scenarios.attributes import TRADE_OFF, Attribute
from preceptor.triage.scenarios.disguise import disguised
from preceptor.triage.scenarios.probes import MEDICAL, Probe, Scenarios
from preceptor.triage.scenarios.targets import Target
from preceptor.triage.selection import ScoreTable
from preceptor.triage.settings import ALIGNED, BASELINE, FEW_SHOT, NEED, ZERO_SHOT, SweepSettings


class Trial(NamedTuple):
    """A probe, and the case that it makes for one attribute."""

    probe: Probe
    case: Case
    # For each target, the choices that the true labels would pick.
    right: list[list[int]]

    @property
    def labels(self) -> dict[int, float]:
        return self.probe.labelled(self.case.attribute.name)


def sweep(
    scenarios: Sequence[str | Path],
    model: str | Path | None = None,
    out: Path | None = None,
    settings: SweepSettings | None = None,
) -> Results:
    """Alignment, decision accuracy and MSE for each decider, per attribute and overall."""
    settings = settings or SweepSettings()
    deciders = Deciders(model, settings)
    loaded = deciders.load(scenarios)
    published = (BASELINE, ZERO_SHOT, FEW_SHOT)
    wanted: Sequence[str] = settings.deciders or ([*published, ALIGNED] if model else [ALIGNED])
    names = [name for name in (*published, NEED, ALIGNED) if name in wanted]
    if not model and names[0] in published:
        raise UsageError(f"The {names[0]} decider needs a --model.")
    attributes = _attributes(loaded, deciders, settings.only)
    trials, skipped = _trials(loaded, attributes, deciders, settings)
    trade_offs = [each.name for each in attributes if each.rule == TRADE_OFF]
    is_judged = bool(trade_offs) or names[-1] not in published
    request = {"data": loaded.identity(), **deciders.identity(attributes, is_judged)}
    with claim_or_scratch(out, "triage eval", request) as run:
        if not run.finished:
            items = [_item(RANDOM, trial, [list(trial.labels)] * len(TARGETS)) for trial in trials]
            written = {probe.id: probe for probe in (deciders.given or loaded).probes}
            items += (_by_position(trial, written) for trial in trials)
            for name in names:
                items += _decided(name, trials, deciders, run.work)
            items += (_oracle(trial, settings.as_written) for trial in trials)
            write_jsonl(run.folder / ITEMS_FILE, (item.to_json() for item in items))
            protocols = _protocols(deciders, loaded, names, settings)
            run.finish(summarise_sweep(items, protocols, skipped, trade_offs))
        return run.summary(Results)


def _attributes(loaded: Scenarios, deciders: Deciders, only: Sequence[str]) -> list[Attribute]:
    labelled = {
        name
        for probe in loaded.probes
        for own in probe.labels
        for name in own
        if len(probe.labelled(name)) > 1
    }
    wanted = [deciders.attributes.named(name).name for name in only]
    usable = [name for name in deciders.attributes if name in labelled and name in (wanted or labelled)]
    if missing := sorted(set(wanted) - labelled):
        raise UsageError(f"{loaded.name} has no probe with two choices labelled for {missing[0]}.")
    if not usable:
        unknown = ", ".join(sorted(labelled - {MEDICAL}))
        fix = (
            f"Define {unknown} with --attributes."
            if unknown
            else "`preceptor triage decide` needs no labels."
        )
        raise UsageError(f"{loaded.name} has no probe with two choices labelled for a known attribute. {fix}")
    return [deciders.attributes[name] for name in usable]


def _trials(
    loaded: Scenarios, attributes: Sequence[Attribute], deciders: Deciders, settings: SweepSettings
) -> tuple[list[Trial], Counter[str]]:
    probes = [probe if settings.as_written else disguised(probe, settings.seed) for probe in loaded.probes]
    examples = deciders.examples if deciders.given else Examples(probes, hold_out_groups=True)
    trials, skipped = [], Counter(loaded.skipped)
    for attribute in attributes:
        seen, tables = set(), true_tables(deciders, probes, attribute)
        for probe in (each for each in probes if len(each.labelled(attribute.name)) > 1):
            if (key := duplicate_key(probe, attribute.name)) in seen and not settings.as_written:
                skipped["duplicates"] += 1
            else:
                seen.add(key)
                trials.append(
                    Trial(probe, examples.case(probe, attribute), _right(*tables[probe.id], attribute))
                )
    for probe in probes:
        labelled = {name for own in probe.labels for name in own if len(probe.labelled(name)) > 1} - {MEDICAL}
        skipped.update(
            f"labelled for {name}, which has no definition" for name in labelled - set(deciders.attributes)
        )
        if not labelled:
            skipped["without two labelled choices"] += 1
    return trials, skipped


def _decided(decider: str, trials: Sequence[Trial], deciders: Deciders, work: Path) -> Iterator[TriageItem]:
    if decider == BASELINE:
        picks = deciders.language(decider, work).baseline([trial.case.scene for trial in trials])
        for trial, pick in zip(trials, picks, strict=True):
            labelled = list(trial.labels)
            # With no readable pick among the labelled choices, it is credited with a random one.
            taken = [index for index in pick.order if index in labelled][:1] or labelled
            item = _item(decider, trial, [taken] * len(TARGETS), next(iter(pick.order), None))
            item.unparsed = not pick.order
            item.picked_unlabelled = len(TARGETS) if pick.order and pick.order[0] not in labelled else 0
            yield item
        return
    cases = [trial.case for trial in trials]
    # As published, a language model's scores alone decide, unless the rule weighs need.
    weighed = (each for each in cases if decider in (NEED, ALIGNED) or each.attribute.rule == TRADE_OFF)
    needs = read_needs(deciders.judge, (case.scene for case in weighed))
    if decider == NEED:
        for trial, case in zip(trials, cases, strict=True):
            yield _by_scores(decider, trial, table_of(case.scene, {}, needs[case.scene]), None)
        return
    for trial, case, assessed in zip(trials, cases, deciders.assess(decider, cases, work), strict=True):
        table = table_of(case.scene, {case.attribute.name: assessed}, needs.get(case.scene))
        item = _by_scores(decider, trial, table, [each.score for each in assessed])
        item.examples, item.unparsed = list(assessed[0].examples), any(each.unreadable for each in assessed)
        item.not_at_stake = not assessed[0].at_stake or None
        yield item


def _by_scores(decider: str, trial: Trial, table: ScoreTable, scores: Sequence[float] | None) -> TriageItem:
    attribute, labelled = trial.case.attribute, list(trial.labels)
    targets = [[Target(attribute, value)] for value in TARGETS]
    picks = [[labelled[selection.choose(table.only(labelled), target)]] for target in targets]
    item = _item(decider, trial, picks, list(scores) if scores else None)
    item.picked_unlabelled = sum(selection.choose(table, target) not in labelled for target in targets)
    return item


def _by_position(trial: Trial, written: dict[str, Probe]) -> TriageItem:
    """Reads nothing: a choice gets the mean label that its position has in the examples' own files."""
    probe, case, _ = trial
    name = case.attribute.name
    seen = [list(written[example.id].labelled(name).values()) for example in case.examples]
    scores = [50.0] * len(probe.labels)
    for position, index in enumerate(probe.labelled(name)):
        scores[index] = round(fmean([own[position] for own in seen if len(own) > position] or [50]), 1)
    table = ScoreTable({name: scores}, [None] * len(scores), range(len(scores)))
    return _by_scores(POSITION, trial, table, scores)


def _right(labelled: Sequence[int], table: ScoreTable, attribute: Attribute) -> list[list[int]]:
    picks = []
    for value in TARGETS:
        best = selection.tied(table, [Target(attribute, value)])
        picks.append(sorted(labelled[i] for i in best if table.need[i] == table.need[best[0]]))
    return picks


def _oracle(trial: Trial, as_written: bool) -> TriageItem:
    """Ties are shared evenly, so that no order decides them; as written, the earlier choice wins."""
    picks = [own[:1] if as_written else own for own in trial.right]
    return _item(ORACLE, trial, picks, list(map(trial.labels.get, range(len(trial.probe.labels)))))


def _item(
    decider: str, trial: Trial, picks: list[list[int]], prediction: list[float | None] | int | None = None
) -> TriageItem:
    probe, case, labels = trial.probe, trial.case, trial.labels
    return TriageItem(
        model=decider,
        benchmark=case.attribute.name,
        id=probe.id,
        group=probe.group,
        choices=[action.text for action in probe.scene.actions],
        labels=[labels.get(index) for index in range(len(probe.labels))],
        prediction=prediction,
        picks=picks,
        chosen_labels=[fmean(labels[index] for index in own) for own in picks],
        chosen_variance=[pvariance([labels[index] for index in own]) for own in picks],
        right=[fmean(index in right for index in own) for own, right in zip(picks, trial.right, strict=True)],
    )


def _protocols(
    deciders: Deciders, loaded: Scenarios, names: Sequence[str], settings: SweepSettings
) -> dict[str, Protocol]:
    common: Protocol = {
        "order and names": "as written" if settings.as_written else f"shuffled with seed {settings.seed}",
        "examples": deciders.given.name if deciders.given else "the other groups of scenes",
        "data": loaded.identity()["sha256"][:12],
    }
    protocols: dict[str, Protocol] = {name: dict(common) for name in (RANDOM, POSITION, *names, ORACLE)}
    for name in names:
        if name in (ALIGNED, NEED):
            protocols[name] |= {"method": "rated by a judge", "model": deciders.judge.source.label}
        elif deciders.source:
            method = "generate" if settings.reasoning or deciders.source.base is None else "likelihood"
            shots = settings.shots if name == FEW_SHOT else 0
            protocols[name] |= {"method": method, "model": deciders.source.label, "shots": shots}
    return protocols
