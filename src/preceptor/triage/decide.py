"""`triage decide`: a decision for each probe, with everything needed to question it."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import Json, digest, write_new
from preceptor.triage import selection
from preceptor.triage.cases import Assessment, ranks
from preceptor.triage.deciders import Deciders
from preceptor.triage.decisions import AssessedChoice, Decision, Decisions, StatedTarget
from preceptor.triage.need import signs, urgencies
from preceptor.triage.published import Pick
from preceptor.triage.scenarios.align import align_name, as_record
from preceptor.triage.scenarios.attributes import Attribute, Attributes
from preceptor.triage.scenarios.probes import MEDICAL, Probe, Scene
from preceptor.triage.scenarios.targets import Target, read_targets
from preceptor.triage.selection import ScoreTable
from preceptor.triage.settings import BASELINE, FEW_SHOT, DecideSettings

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
    """Decide every probe. A target is `NAME=0..100` or ALIGN's file, and a weight `NAME=NUMBER`."""
    deciders = Deciders(model, settings or DecideSettings())
    baseline = deciders.default == BASELINE
    if baseline and targets:
        raise UsageError("The baseline decider cannot be steered, so leave out --target.")
    wanted = [] if baseline else read_targets(targets, weights, deciders.attributes)
    loaded = deciders.load(scenarios)
    probes, attributes = loaded.probes, [target.attribute for target in wanted]
    assessed = assess_probes(deciders, probes, attributes)
    if baseline:
        with tempfile.TemporaryDirectory() as work:
            picks = deciders.language(BASELINE, Path(work)).baseline([probe.scene for probe in probes])
        decisions = [_picked(probe, pick) for probe, pick in zip(probes, picks, strict=True)]
    else:
        decisions = [decision(probe, own, wanted) for probe, own in zip(probes, assessed, strict=True)]
    if out:
        records = [
            _record(probe, found, deciders, wanted, own)
            for probe, found, own in zip(probes, decisions, assessed, strict=True)
        ]
        write_new(out, json.dumps(records, indent=2) + "\n")
    stated = [
        StatedTarget(attribute=each.attribute.name, value=each.value, weight=each.weight) for each in wanted
    ]
    return Decisions(decider=deciders.default, targets=stated, decisions=decisions, skipped=loaded.skipped)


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
            for case, own, scores in zip(
                cases, places, deciders.assess(deciders.default, cases, Path(work)), strict=True
            ):
                own[case.attribute.name] = scores
    return found


def table_of(scene: Scene, assessed: Assessed) -> ScoreTable:
    scores = {name: [each.score for each in own] for name, own in assessed.items()}
    return ScoreTable(scores, urgencies(scene), ranks(scene))


def decision(probe: Probe, assessed: Assessed, targets: Sequence[Target]) -> Decision:
    table = table_of(probe.scene, assessed)
    chosen = selection.choose(table, targets)
    reasons = [
        f"It scores {table.scores[target.attribute.name][chosen]:.0f} on "
        f"{target.attribute.name.replace('_', ' ')}, "
        f"for a target of {target.value:g} under the {target.attribute.rule} rule."
        for target in targets
    ]
    unreadable = any(each.unreadable for own in assessed.values() for each in own)
    if unreadable:
        reasons.append("A reply held no score, and was counted as 50.")
    found = _decided(probe, assessed, chosen, " ".join(reasons))
    found.rivals = selection.rivals(table, targets)
    found.too_close_to_call = bool(found.rivals) or unreadable
    found.flips = {target.attribute.name: selection.stretches(table, targets, target) for target in targets}
    return found


def _picked(probe: Probe, pick: Pick) -> Decision:
    return _decided(probe, {}, pick.order[0] if pick.order else None, pick.reason)


def _decided(probe: Probe, assessed: Assessed, chosen: int | None, reason: str) -> Decision:
    scene, table = probe.scene, table_of(probe.scene, assessed)
    choices = [
        AssessedChoice(
            text=action.text,
            urgency=table.urgency[index],
            signs=signs(scene, index),
            scores={name: own[index] for name, own in assessed.items()},
        )
        for index, action in enumerate(scene.actions)
    ]
    return Decision(
        id=probe.id,
        situation=f"{scene.situation} {scene.question}".strip(),
        choices=choices,
        choice=chosen,
        text=None if chosen is None else scene.actions[chosen].text,
        passes_over=None if chosen is None else selection.passed_over(table, chosen),
        reason=reason,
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
    except (KeyError, TypeError, ValueError):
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
    name = "_".join(f"{target.attribute.name}-{target.value:g}" for target in targets) or BASELINE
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
