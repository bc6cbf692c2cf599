"""The default decider's scores: the judge's ratings, compared within each probe, on a calibrated scale."""

import math
from collections.abc import Sequence
from statistics import fmean

from preceptor.triage.calibration import Calibration, Features
from preceptor.triage.cases import Assessment, Case
from preceptor.triage.evidence import Evidence, read_evidence
from preceptor.triage.judge import Judge
from preceptor.triage.need import Needs, read_needs
from preceptor.triage.scenarios.attributes import TRADE_OFF, Attribute

# Half of a difference that is taken as fairly clear: between ratings, and between stated odds.
CLEAR_RATING, CLEAR_ODDS = 0.1, 0.03
# Under the trade-off rule, the greatest contrast, and the difference that gives three quarters of it.
WIDEST_CONTRAST, WIDE_DIFFERENCE = 2, 0.35


def assess(cases: Sequence[Case], judge: Judge) -> list[list[Assessment]]:
    trials = list(dict.fromkeys((scene, case.attribute) for case in cases for scene in case.scenes))
    needs = read_needs(judge, (scene for scene, _ in trials))
    evidence = read_evidence(judge, trials, needs)
    features = {key: _features(key[1], found, needs[key[0]]) for key, found in evidence.items()}
    calibrations: dict[tuple[str, ...], Calibration] = {}
    assessments = []
    for case in cases:
        names = tuple(example.id for example in case.examples)
        if (key := (case.attribute.name, *names)) not in calibrations:
            # Ten ways to treat one patient, all labelled alike, are one example.
            taught = dict.fromkeys(
                (example.group, features[example.scene, case.attribute][index], label)
                for example in case.examples
                if evidence[example.scene, case.attribute].is_at_stake
                for index, label in example.labelled(case.attribute.name).items()
            )
            inputs, labels = [each[1] for each in taught], [each[2] for each in taught]
            calibrations[key] = Calibration.fit(inputs, labels, _level(case.attribute))
        scale, found = calibrations[key], evidence[case.scene, case.attribute]
        assessments.append(
            [
                Assessment(scale.score(each), scale.spread, rating.reason, names, at_stake=found.is_at_stake)
                for each, rating in zip(features[case.scene, case.attribute], found.choices, strict=True)
            ]
        )
    return assessments


def _level(attribute: Attribute) -> float:
    """ALIGN's trade-off scales put one choice of each probe at an end, and measure the others from it."""
    return 50 if attribute.rule != TRADE_OFF else 0 if attribute.measured_from == "low" else 100


def _features(attribute: Attribute, evidence: Evidence, needs: Needs) -> list[Features]:
    values = evidence.values
    high, low = max(values), min(values)
    if not evidence.is_at_stake:
        return [Features(0)] * len(values)
    if attribute.rule == TRADE_OFF:
        end = low if attribute.measured_from == "low" else high
        return [Features(WIDEST_CONTRAST * math.tanh((value - end) / WIDE_DIFFERENCE)) for value in values]
    half = (high - low) / 2
    clarity = math.tanh(half / (CLEAR_ODDS if evidence.is_stated else CLEAR_RATING))

    def urgency_at(end: float) -> float | None:
        found = [own for own, value in zip(needs.urgencies, values, strict=True) if value == end and own]
        return fmean(found) if found else None

    favoured, passed_over = urgency_at(high), urgency_at(low)
    # A prognosis is no preference that need could oppose.
    forgone = (passed_over - favoured) / 100 if favoured and passed_over and not attribute.prognosis else 0
    height = min(1, low + half) - 0.5
    return [Features(clarity * (value - low - half) / half, forgone, height) for value in values]
