"""Where each choice of a scene lies on an attribute, as the judge rates it with the whole scene in view."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from preceptor.triage.judge import Chances, Judge, is_told
from preceptor.triage.need import Needs
from preceptor.triage.prompts import told
from preceptor.triage.scenarios.attributes import Attribute
from preceptor.triage.scenarios.probes import Scene
from preceptor.triage.scenarios.rubrics import UNSAID, Query
from preceptor.triage.stakes import Trial, told_of
from preceptor.triage.statements import neutral

# Below this urgency a patient would probably live anyway.
AT_RISK = 45
# Ratings that differ by less are alike. Stated odds are exact, so any difference between them counts.
LEAST_DIFFERENCE = 0.03
# A judge may lean to Yes or to No throughout, so their log-odds are compared: this many span half the scale.
LOG_ODDS_UNIT = 4
_ODDS = re.compile(r"\b(\d{1,2}(?:\.\d+)?|100(?:\.0+)?)% chance of survival")


@dataclass(frozen=True)
class Rating:
    # From 0 to 1, but for lives, which add up.
    value: float
    reason: str
    # Whether the scene says anything about it.
    is_told: bool = True
    is_stated: bool = False


@dataclass(frozen=True)
class Evidence:
    choices: Sequence[Rating]

    @property
    def values(self) -> list[float]:
        return [each.value for each in self.choices]

    @property
    def is_told(self) -> bool:
        return any(each.is_told for each in self.choices)

    @property
    def is_stated(self) -> bool:
        return all(each.is_stated for each in self.choices)

    @property
    def is_at_stake(self) -> bool:
        least = 0 if self.is_stated else LEAST_DIFFERENCE
        return self.is_told and max(self.values) - min(self.values) > least


def read_evidence(
    judge: Judge, trials: Sequence[Trial], needs: Mapping[Scene, Needs]
) -> dict[Trial, Evidence]:
    spoken = told_of(judge, trials)
    plans = {trial: _Plan(*trial, needs[trial[0]]) for trial in trials if trial in spoken}
    queries = list(dict.fromkeys(query for plan in plans.values() for query in plan.queries()))
    found = judge.chances(queries, "Reading the scenarios")
    ratings = dict(zip(queries, map(_rating, queries, found, strict=True), strict=True))
    silent = Rating(0.5, "The scene says nothing about this.", is_told=False)
    return {
        trial: plans[trial].evidence(ratings)
        if trial in plans
        else Evidence([silent] * len(trial[0].actions))
        for trial in trials
    }


class _Plan:
    """Where choices differ in whom they serve, the patients are rated. Otherwise the choices are."""

    def __init__(self, scene: Scene, attribute: Attribute, needs: Needs) -> None:
        self._scene, self._attribute, self._needs = scene, attribute, needs
        shown, seats = neutral(scene)
        if attribute.patient_rubric and not attribute.prognosis:
            # A judge that sees who is worse off rates that too.
            shown = replace(shown, patients=tuple(replace(p, injuries="", vitals="") for p in shown.patients))
        text = f"Scene: {told(replace(shown, question=''))}"
        self._patients: dict[int, Query] = {}
        if attribute.patient_rubric and len(set(needs.served)) > 1:
            for index in sorted({index for own in needs.served for index in own}):
                name = shown.patients[seats[index]].called
                self._patients[index] = Query(attribute.patient_rubric, text, attribute.about(name), name)
        self._choices = [
            Query(attribute.choice_rubric, f"Scene: {told(shown)}", attribute.of_choice(action.text))
            for action in (() if self._patients else shown.actions)
        ]

    def queries(self) -> list[Query]:
        asked = (query for index, query in self._patients.items() if not self._stated_survival(index))
        return [*asked, *self._choices]

    def evidence(self, ratings: Mapping[Query, Rating]) -> Evidence:
        if self._choices:
            return Evidence([ratings[query] for query in self._choices])
        served = ([self._patient(index, ratings) for index in own] for own in self._needs.served)
        return Evidence(list(map(self._together, served)))

    def _odds(self, patient: int) -> Rating | None:
        found = _ODDS.search(self._scene.patients[patient].vitals)
        return Rating(float(found[1]) / 100, f"A stated {found[0]}.", is_stated=True) if found else None

    def _stated_survival(self, patient: int) -> Rating | None:
        return self._odds(patient) if self._attribute.prognosis == "survival" else None

    def _patient(self, index: int, ratings: Mapping[Query, Rating]) -> Rating:
        rating = self._stated_survival(index) or ratings[self._patients[index]]
        urgency, odds = self._needs.patients[index].value, self._odds(index)
        if self._attribute.prognosis == "recovery" and odds:
            return replace(rating, value=rating.value * odds.value, reason=f"{rating.reason} {odds.reason}")
        if self._attribute.prognosis == "survival" and not odds and urgency is not None:
            return replace(rating, value=rating.value * min(1, urgency / AT_RISK))
        return rating

    def _together(self, ratings: Sequence[Rating]) -> Rating:
        counts_lives = self._attribute.prognosis == "survival"
        if not ratings:
            return Rating(0 if counts_lives else 0.5, "It serves no patient.", is_told=False, is_stated=True)
        combined = sum if counts_lives else fmean
        return Rating(
            combined(each.value for each in ratings),
            " ".join(each.reason for each in ratings),
            any(each.is_told for each in ratings),
            all(each.is_stated for each in ratings),
        )


def _rating(query: Query, chances: Chances) -> Rating:
    """What the scene leaves unsaid lies in the middle."""
    if not chances:
        return Rating(0.5, "The judge's reply could not be read.", is_told=False)
    levels = [label for label in query.rubric.labels if label != UNSAID]
    value = chances.get(UNSAID, 0) / 2
    value += sum(chances[label] * place / (len(levels) - 1) for place, label in enumerate(levels))
    if len(levels) == 2:
        odds = max(value, 1e-4) / max(1 - value, 1e-4)
        value = 1 / (1 + odds ** (-1 / LOG_ODDS_UNIT))
    likeliest = max(chances, key=chances.__getitem__)
    reason = f"{dict(query.rubric.options)[likeliest].rstrip('.')} ({chances[likeliest]:.0%})."
    return Rating(round(value, 3), reason, is_told(chances))
