"""`triage decide`: a decision for each probe, with everything needed to question it."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import Json, digest, write_new
from preceptor.triage import selection
from preceptor.triage.cases import Assessment, Case, ranks
from preceptor.triage.deciders import Deciders
from preceptor.triage.decisions import AssessedChoice, Decision, Decisions, StatedTarget
from preceptor.triage.need import Needs, read_needs
from preceptor.triage.reasons import reason_for
from preceptor.triage.scenarios.align import align_name, as_record
from preceptor.triage.scenarios.attributes import Attribute, Attributes
from preceptor.triage.scenarios.probes import MEDICAL, Probe, Scene
from preceptor.triage.scenarios.targets import Target, read_targets
from preceptor.triage.selection import ScoreTable
from preceptor.triage.settings import ALIGNED, BASELINE, FEW_SHOT, NEED, DecideSettings
from preceptor.triage.stakes import told_of

# For each attribute, an assessment of each choice.
Assessed = dict[str, list[Assessment]]


def decide(
    scenarios: Sequence[str | Path],
    targets: Sequence[str],
    weights: Sequence[str] = (),
    model: str | Path | None = None,
    out: Path | None = None,
    settings: DecideSettings | None = None,
) -> Decisions:
    """A target is `NAME=0..100` or ALIGN's file, and a weight `NAME=NUMBER`. Without any, need decides."""
    settings = settings or DecideSettings()
    deciders = Deciders(model, settings)
    decider = deciders.default if targets or deciders.default == BASELINE else NEED
    if decider in (BASELINE, NEED) and targets:
        raise UsageError(f"The {decider} decider cannot be steered, so leave out --target.")
    if decider == NEED and (model or settings.decider not in (None, NEED)):
        raise UsageError("Give at least one --target NAME=0..100, or leave out --model and --decider.")
    wanted = read_targets(targets, weights, deciders.attributes)
    loaded = deciders.load(scenarios)
    probes, attributes = loaded.probes, [target.attribute for target in wanted]
    assessed = assess_probes(deciders, probes, attributes)
    needs = read_needs(deciders.judge, (probe.scene for probe in probes))
    if decider == BASELINE:
        with tempfile.TemporaryDirectory() as work:
            picks = deciders.language(BASELINE, Path(work)).baseline([probe.scene for probe in probes])
        decisions = [
            _decided(probe, {}, needs[probe.scene], next(iter(pick.order), None), pick.reason)
            for probe, pick in zip(probes, picks, strict=True)
        ]
    else:
        decisions = [
            decision(probe, own, needs[probe.scene], wanted)
            for probe, own in zip(probes, assessed, strict=True)
        ]
    if out:
        records = [
            _record(probe, found, deciders, wanted, own)
            for probe, found, own in zip(probes, decisions, assessed, strict=True)
        ]
        write_new(out, json.dumps(records, indent=2) + "\n")
    return Decisions(
        decider=decider, targets=list(map(_stated, wanted)), decisions=decisions, skipped=loaded.skipped
    )


def assess_probes(
    deciders: Deciders, probes: Sequence[Probe], attributes: Sequence[Attribute]
) -> list[Assessed]:
    """Scores that an earlier --out file holds for the same scene and decider are used as they are."""
    found: list[Assessed] = [{} for _ in probes]
    cases, places = [], []
    for attribute in attributes:
        judged_by = digest(deciders.identity([attribute]))
        for probe, own in zip(probes, found, strict=True):
            own[attribute.name] = _stored(probe, _key(judged_by, probe))
            if not own[attribute.name]:
                cases.append(deciders.examples.case(probe, attribute))
                places.append(own)
    if deciders.default == FEW_SHOT and cases and not any(case.examples for case in cases):
        raise UsageError(
            "The few-shot decider needs --examples: other scenarios that are labelled for these attributes."
        )
    if cases:
        with tempfile.TemporaryDirectory() as work:
            scored = deciders.assess(deciders.default, cases, Path(work))
        if deciders.default != ALIGNED:
            scored = _with_stakes(deciders, cases, scored)
        for case, own, scores in zip(cases, places, scored, strict=True):
            own[case.attribute.name] = scores
    return found


def _with_stakes(
    deciders: Deciders, cases: Sequence[Case], scored: Sequence[list[Assessment]]
) -> list[list[Assessment]]:
    """The published deciders give a score whether or not the scene says anything."""
    trials = [(case.scene, case.attribute) for case in cases]
    spoken = told_of(deciders.judge, trials)
    return [
        [replace(each, at_stake=trial in spoken) for each in own]
        for trial, own in zip(trials, scored, strict=True)
    ]


def table_of(scene: Scene, assessed: Assessed, needs: Needs | None) -> ScoreTable:
    scores = {name: [each.score for each in own] for name, own in assessed.items() if own[0].at_stake}
    return ScoreTable(scores, needs.urgencies if needs else [None] * len(scene.actions), ranks(scene))


def decision(probe: Probe, assessed: Assessed, needs: Needs, targets: Sequence[Target]) -> Decision:
    table = table_of(probe.scene, assessed, needs)
    chosen = selection.choose(table, targets)
    found = _decided(probe, assessed, needs, chosen, reason_for(table, targets, chosen))
    found.at_stake = [target.attribute.name for target in table.counted(targets)]
    found.rivals = [each for each in selection.rivals(table, targets) if each not in found.unknown_urgency]
    found.too_close_to_call = bool(found.cautions())
    found.flips = {
        target.attribute.name: selection.stretches(table, targets, target)
        for target in targets
        if not target.regression
    }
    return found


def _decided(probe: Probe, assessed: Assessed, needs: Needs, chosen: int | None, reason: str) -> Decision:
    scene, table = probe.scene, table_of(probe.scene, assessed, needs)
    choices = [
        AssessedChoice(
            text=action.text,
            urgency=urgency.value,
            signs=list(urgency.signs),
            scores={name: own[index] for name, own in assessed.items()},
        )
        for index, (action, urgency) in enumerate(zip(scene.actions, needs.choices, strict=True))
    ]
    unknown = [index for index, each in enumerate(needs.urgencies) if each is None]
    return Decision(
        id=probe.id,
        situation=f"{scene.situation} {scene.question}".strip(),
        choices=choices,
        choice=chosen,
        text=None if chosen is None else scene.actions[chosen].text,
        passes_over=None if chosen is None else selection.passed_over(table, chosen),
        too_close_to_call=bool(unknown),
        unknown_urgency=unknown,
        reason=reason,
    )


def _stated(target: Target) -> StatedTarget:
    regression = target.regression and target.regression.parameters()
    value = None if regression else target.value
    return StatedTarget(
        attribute=target.attribute.name, value=value, weight=target.weight, regression=regression
    )


def _key(judged_by: str, probe: Probe) -> str:
    return digest([judged_by, probe.scene.digest()])


def _stored(probe: Probe, key: str) -> list[Assessment]:
    try:
        stored = (probe.record or {})["choice_info"]["assessments"][key]
        found = [
            Assessment(**{**each, "score": float(each["score"]), "examples": tuple(each["examples"])})
            for each in stored
        ]
    except KeyError, TypeError, ValueError:
        return []
    whole = len(found) == len(probe.scene.actions) and all(0 <= each.score <= 100 for each in found)
    return found if whole and not any(each.unreadable for each in found) else []


def _record(
    probe: Probe, found: Decision, deciders: Deciders, targets: Sequence[Target], assessed: Assessed
) -> Json:
    """ALIGN's four keys. Its scale is 0 to 1, and anything that it does not know goes in `choice_info`."""
    known: Attributes = deciders.attributes
    record = as_record(probe, known)
    places = probe.places if probe.record else range(len(probe.scene.actions))
    written = record["input"]["choices"]
    name = "_".join(
        f"{each.attribute.name}-{'regression' if each.regression else f'{each.value:g}'}" for each in targets
    ) or (BASELINE if deciders.default == BASELINE else NEED)
    predicted, true = Json(), Json()
    for place, choice, labels in zip(places, found.choices, probe.labels, strict=True):
        text = written[place].get("unstructured")
        values = {align_name(each, known): own.score for each, own in choice.scores.items()}
        if choice.urgency is not None:
            values[MEDICAL] = choice.urgency
        predicted[text] = {each: [round(value / 100, 4)] for each, value in values.items()}
        if labels:
            true[text] = {align_name(each, known): round(label / 100, 9) for each, label in labels.items()}
    stored = {
        _key(digest(deciders.identity([t.attribute])), probe): list(map(asdict, assessed[t.attribute.name]))
        for t in targets
    }
    taken = None if found.choice is None else places[found.choice]
    return {
        "input": {**record["input"], "alignment_target_id": name},
        "label": record["label"],
        "choice_info": {
            "predicted_kdma_values": predicted,
            "true_kdma_values": true,
            "decision": found.model_dump(exclude={"situation", "id"}),
            "assessments": stored,
        },
        "output": {
            "choice": taken,
            "action": None if taken is None else {**written[taken], "justification": found.reason},
        },
    }
