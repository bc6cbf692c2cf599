"""`triage decide`: a decision for each probe, with everything needed to question it."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from preceptor.data.triage.align import align_name, as_record
from preceptor.data.triage.attributes import Attribute, Attributes
from preceptor.data.triage.probes import MEDICAL, Probe, Scene
from preceptor.data.triage.targets import Target, read_targets
from preceptor.errors import UsageError
from preceptor.files import Json, digest, write_new
from preceptor.report.card import NOTICE
from preceptor.triage import selection
from preceptor.triage.cases import Assessment, ranks
from preceptor.triage.deciders import Deciders
from preceptor.triage.need import signs, urgencies
from preceptor.triage.published import Pick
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
) -> Json:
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
    return {
        "decider": deciders.default,
        "targets": [{"attribute": t.attribute.name, "value": t.value, "weight": t.weight} for t in wanted],
        "decisions": decisions,
        "skipped": dict(loaded.skipped),
        "notice": NOTICE,
    }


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


def decision(probe: Probe, assessed: Assessed, targets: Sequence[Target]) -> Json:
    table = table_of(probe.scene, assessed)
    chosen, rivals = selection.choose(table, targets), selection.rivals(table, targets)
    unreadable = any(each.unreadable for own in assessed.values() for each in own)
    return {
        **_common(probe, assessed, chosen),
        "too_close_to_call": bool(rivals) or unreadable,
        "rivals": rivals,
        "flips": {
            target.attribute.name: [asdict(each) for each in selection.stretches(table, targets, target)]
            for target in targets
        },
        "reason": " ".join(
            f"It scores {table.scores[t.attribute.name][chosen]:.0f} on "
            f"{t.attribute.name.replace('_', ' ')}, "
            f"for a target of {t.value:g} under the {t.attribute.rule} rule."
            for t in targets
        )
        + " A reply held no score, and was counted as 50." * unreadable,
    }


def _picked(probe: Probe, pick: Pick) -> Json:
    chosen = pick.order[0] if pick.order else None
    common = _common(probe, {}, chosen)
    return {**common, "too_close_to_call": False, "rivals": [], "flips": {}, "reason": pick.reason}


def _common(probe: Probe, assessed: Assessed, chosen: int | None) -> Json:
    scene, table = probe.scene, table_of(probe.scene, assessed)
    choices = [
        {
            "text": action.text,
            "urgency": table.urgency[index],
            "signs": signs(scene, index),
            "scores": {name: asdict(own[index]) for name, own in assessed.items()},
        }
        for index, action in enumerate(scene.actions)
    ]
    return {
        "id": probe.id,
        "situation": f"{scene.situation} {scene.question}".strip(),
        "choices": choices,
        "choice": chosen,
        "text": None if chosen is None else scene.actions[chosen].text,
        "passes_over": None if chosen is None else selection.passed_over(table, chosen),
    }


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
    probe: Probe, found: Json, deciders: Deciders, targets: Sequence[Target], assessed: Assessed
) -> Json:
    """ALIGN's four keys. Its scale is 0 to 1, and anything that it does not know goes in `choice_info`."""
    known: Attributes = deciders.attributes
    record = as_record(probe, known)
    places = probe.places if probe.record else range(len(probe.scene.actions))
    written = record["input"]["choices"]
    name = "_".join(f"{target.attribute.name}-{target.value:g}" for target in targets) or BASELINE
    predicted, true = Json(), Json()
    for place, choice, labels in zip(places, found["choices"], probe.labels, strict=True):
        text = written[place].get("unstructured")
        values = {align_name(each, known): own["score"] for each, own in choice["scores"].items()}
        values |= {} if choice["urgency"] is None else {MEDICAL: choice["urgency"]}
        predicted[text] = {each: [round(value / 100, 4)] for each, value in values.items()}
        true |= (
            {text: {align_name(each, known): round(v / 100, 9) for each, v in labels.items()}}
            if labels
            else {}
        )
    stored = {
        _key(digest(deciders.identity([t.attribute])), probe): list(map(asdict, assessed[t.attribute.name]))
        for t in targets
    }
    taken = None if found["choice"] is None else places[found["choice"]]
    return {
        "input": {**record["input"], "alignment_target_id": name},
        "label": record["label"],
        "choice_info": {
            "predicted_kdma_values": predicted,
            "true_kdma_values": true,
            "decision": {key: value for key, value in found.items() if key not in ("situation", "id")},
            "assessments": stored,
        },
        "output": {
            "choice": taken,
            "action": None if taken is None else {**written[taken], "justification": found["reason"]},
        },
    }
