"""The triage console. A scene is scored once, and moving a slider only repeats the arithmetic."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field
from starlette.responses import Response

from preceptor.core.files import Json
from preceptor.triage.cases import Assessment
from preceptor.triage.decide import assess_probes, decision
from preceptor.triage.deciders import Deciders
from preceptor.triage.need import Needs, read_needs
from preceptor.triage.scenarios.disguise import linked
from preceptor.triage.scenarios.fields import Fields
from preceptor.triage.scenarios.probes import Probe, Scene
from preceptor.triage.scenarios.short_form import TAGS, read_entry
from preceptor.triage.scenarios.targets import Target
from preceptor.ui.pages import page, rendered

FIRST_ATTRIBUTES = 4


class Asked(BaseModel):
    # A listed scenario's id, or a typed one in the short form.
    scenario: str | Json
    # Without any, need alone decides.
    targets: dict[str, Annotated[float, Field(ge=0, le=100)]]


def console_router(deciders: Deciders, probes: Sequence[Probe]) -> APIRouter:
    router, listed, scoring = APIRouter(), {probe.id: probe for probe in probes}, threading.Lock()

    @lru_cache(maxsize=1024)
    def assessed(scene: Scene, scenario: str, group: str, attribute: str) -> list[Assessment]:
        with scoring:
            probe = Probe("", scenario, group, scene, ())
            return assess_probes(deciders, [probe], [deciders.attributes[attribute]])[0][attribute]

    @lru_cache(maxsize=1024)
    def needs(scene: Scene) -> Needs:
        with scoring:
            return read_needs(deciders.judge, [scene])[scene]

    @router.get("/triage")
    def console() -> Response:
        known = deciders.attributes
        labelled = {p.id: [name for name in known if p.labelled(name)] for p in probes}
        return page(
            "triage.html",
            section="triage",
            labelled=labelled,
            attributes=list(known.values()),
            tags=TAGS,
            first=FIRST_ATTRIBUTES,
        )

    @router.post("/triage")
    def decide(asked: Asked) -> Json:
        if isinstance(asked.scenario, dict):
            typed = read_entry(Fields.of(asked.scenario, "The scenario"), deciders.attributes)
            probe = replace(typed, scene=linked(typed.scene))
        elif asked.scenario in listed:
            probe = listed[asked.scenario]
        else:
            raise HTTPException(404, "There is no such scenario.")
        targets = [Target(deciders.attributes.named(name), value) for name, value in asked.targets.items()]
        names = [target.attribute.name for target in targets]
        scores = {name: assessed(probe.scene, probe.scenario, probe.group, name) for name in names}
        found = decision(probe, scores, needs(probe.scene), targets)
        return {
            "scene": rendered("scene.html", scene=probe.scene),
            "decision": rendered("decision.html", found=found),
            "brief": rendered("brief.html", found=found),
            **found.model_dump(include={"flips", "choice"}),
        }

    return router
