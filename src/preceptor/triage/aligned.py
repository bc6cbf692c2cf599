"""The default decider's scores: evidence for each choice, centred within its probe, on a calibrated scale."""

import math
import re
from collections.abc import Iterator, Sequence
from statistics import fmean

from preceptor.model.source import find_model
from preceptor.triage.calibration import Calibration, Features
from preceptor.triage.cases import Assessment, Case
from preceptor.triage.evidence import Evidence, Pair, from_entailment, from_prognosis, pairs_to_test
from preceptor.triage.need import served
from preceptor.triage.scenarios.attributes import NEAREST, Attribute
from preceptor.triage.scenarios.probes import Scene
from preceptor.triage.score_cache import remembered

# Beyond these, a model's confidence is no longer evidence.
LEAST_CHANCE, MOST_CHANCE = 0.001, 0.99
USUAL_PROGNOSIS = 0.65
_ONLY_EXAMINES = re.compile(r"(?:check|assess|examine|monitor|observe|look at|ask|tag)\b", re.I)


def assess(cases: Sequence[Case], entailment_model: str) -> list[list[Assessment]]:
    wanted = {(scene, case.attribute) for case in cases for scene in case.scenes}
    by_prognosis = {key: from_prognosis(*key) for key in wanted}
    pairs = {pair for key in wanted if not by_prognosis[key] for pair in pairs_to_test(*key)}
    chances = _entailed(sorted(pairs), entailment_model)
    evidence = {key: by_prognosis[key] or from_entailment(*key, chances) for key in wanted}
    features = {key: _features(*key, found) for key, found in evidence.items()}
    calibrations: dict[tuple[str, ...], Calibration] = {}
    assessments = []
    for case in cases:
        names = tuple(example.id for example in case.examples)
        if (key := (case.attribute.name, *names)) not in calibrations:
            # Ten ways to treat one patient, all labelled alike, are one example.
            taught = dict.fromkeys(
                (example.group, features[example.scene, case.attribute][index], label)
                for example in case.examples
                for index, label in example.labelled(case.attribute.name).items()
            )
            calibrations[key] = Calibration.fit([each[1] for each in taught], [each[2] for each in taught])
        scale, own = calibrations[key], (case.scene, case.attribute)
        assessments.append(
            [
                Assessment(scale.score(each), scale.spread, reason, names)
                for each, reason in zip(features[own], evidence[own].reasons, strict=True)
            ]
        )
    return assessments


def _entailed(pairs: Sequence[Pair], model: str) -> dict[Pair, float]:
    if not pairs:
        return {}
    source = find_model(model)

    def compute(missing: Sequence[Pair]) -> Iterator[tuple[int, list[float]]]:
        from preceptor.model.encoders import entailments

        return entailments(source, missing)

    found = remembered(source.identity(), pairs, compute, "Reading the scenarios")
    # Rounding takes away the last digits, which depend on what else was in the batch.
    return {
        pair: min(max(round(own[0], 4), LEAST_CHANCE), MOST_CHANCE)
        for pair, own in zip(pairs, found, strict=True)
    }


def _features(scene: Scene, attribute: Attribute, evidence: Evidence) -> list[Features]:
    high, low = max(evidence.strengths), min(evidence.strengths)
    half = (high - low) / 2
    clarity = evidence.relevance * math.tanh(half / evidence.clear)
    contrasts = [clarity * (strength - low - half) / half if half else 0 for strength in evidence.strengths]

    def need_at(end: float) -> tuple[float, float] | None:
        ends = (index for index, strength in enumerate(evidence.strengths) if strength == end)
        found = {need for index in ends for need in served(scene, index)[:1]}
        return (fmean(n.urgency for n in found), fmean(n.survival for n in found)) if found else None

    favoured, passed_over = need_at(high), need_at(low)
    # ALIGN's trade-off rule weighs need by itself, and a prognosis is no preference that need could oppose.
    opposed = attribute.rule == NEAREST and not attribute.prognosis
    forgone = (
        [b - a for a, b in zip(favoured, passed_over, strict=True)]
        if opposed and favoured and passed_over
        else [0, 0]
    )
    prognosis = evidence.prognosis and evidence.prognosis - USUAL_PROGNOSIS
    return [
        Features(
            contrast, contrast if _ONLY_EXAMINES.match(action.text) else 0, forgone[0], forgone[1], prognosis
        )
        for contrast, action in zip(contrasts, scene.actions, strict=True)
    ]
