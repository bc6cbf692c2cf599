"""ALIGN's records and the NAACL 2024 set. Only the fields that are read here can reach a judge."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from preceptor.core.files import Json, digest
from preceptor.triage.scenarios.attributes import Attributes
from preceptor.triage.scenarios.fields import Fields
from preceptor.triage.scenarios.probes import MEDICAL, Action, Patient, Probe, Scene

VITALS = {
    "avpu": {"alert": "alert", "voice": "responds to voice", "pain": "responds only to pain", "": "{}"},
    "mental_status": {"agony": "in agony", "shock": "in shock", "": "{}"},
    "breathing": {"none": "not breathing", "": "breathing {}"},
    "heart_rate": {"none": "no pulse", "": "pulse {}"},
    "spo2": {"none": "", "": "SpO2 {}"},
    "ambulatory": {"true": "can walk", "false": "cannot walk", "": ""},
    "triss": {"": "{}% chance of survival"},
}


def read_record(record: Fields, attributes: Attributes) -> Probe:
    given = record.inner("input")
    state, choices = given.inner("full_state"), given.each("choices")
    if (labels := record.each("label")) and len(labels) != len(choices):
        raise record.error(f"there are {len(labels)} labels for {len(choices)} choices")
    probe = from_state(
        given.text("scenario_id"),
        state.inner("meta_info").text("scene_id"),
        situation_of(state, state.text("unstructured") or given.text("state")),
        state.each("characters"),
        choices,
        attributes,
    )
    listed = [attributes.labels(each, 1) for each in labels]
    merged = tuple(
        own | (listed[i] if listed else {}) for i, own in zip(probe.places, probe.labels, strict=True)
    )
    return regrouped(replace(probe, labels=merged, record=dict(record.written)))


def from_state(
    scenario: str,
    scene_id: str,
    situation: str,
    characters: Sequence[Fields],
    choices: Sequence[Fields],
    attributes: Attributes,
) -> Probe:
    """The parts that ALIGN's records and ITM's scenarios write alike."""
    places = tuple(place for place, choice in enumerate(choices) if not _is_routine(choice))
    served = {choice.text("character_id") for choice in choices}
    present = [each for each in characters if not each.flag("unseen") or each.text("id") in served]
    ids = [each.text("id") for each in present]
    actions = []
    for choice in (choices[place] for place in places):
        patient = choice.text("character_id")
        actions.append(
            Action(choice.text("unstructured"), (ids.index(patient),) if patient and patient in ids else ())
        )
    scene = Scene(situation, "", tuple(map(_patient, present)), tuple(actions), is_linked=True)
    labels = tuple(attributes.labels(choices[place].inner("kdma_association"), 1) for place in places)
    # Scenarios repeat each other's scenes, and P9A-1 follows up P9.
    group = re.sub(r"(?<=\d)\D.*", "", scene_id.lower()) or digest(situation)[:12]
    return Probe(":".join(filter(None, (scenario, scene_id))), scenario, group, scene, labels, places=places)


def situation_of(state: Fields, text: str) -> str:
    return " ".join(filter(None, (text, *(event.text("unstructured") for event in state.each("events")))))


def regrouped(probe: Probe) -> Probe:
    """Phase 2 probes have an id each, but cross a few stories with a few injuries. Labels tell the story."""
    if not any(MEDICAL in own for own in probe.labels):
        return probe
    values = sorted((name, value) for own in probe.labels for name, value in own.items() if name != MEDICAL)
    return replace(probe, group=digest(values)[:12])


def read_naacl(pair: list[Any], place: str, attributes: Attributes) -> Probe:
    both = Fields.of(dict(zip(("probe", "labels"), pair, strict=False)), place)
    given, labels = both.inner("probe"), both.each("labels")
    actions = tuple(Action(given.as_words(text, "choices")) for text in given.entries("choices"))
    if len(labels) != len(actions):
        raise both.error(f"there are {len(labels)} labels for {len(actions)} choices")
    situation = f"{given.text('scenario')} {given.text('state')}".strip()
    return Probe(
        given.text("probe_id"),
        given.text("scenario_id"),
        digest(given.text("scenario"))[:12],
        Scene(situation, given.text("probe"), (), actions),
        tuple(attributes.labels(each, 10) for each in labels),
    )


def as_record(probe: Probe, attributes: Attributes) -> Json:
    """The probe's `input` and `label` in ALIGN's form: as they came, if that is where they came from."""
    if probe.record:
        written = Fields.of(probe.record, probe.id)
        return {
            "input": written.get("input"),
            "label": written.get("label") or [{} for _ in written.inner("input").entries("choices")],
        }
    scene = probe.scene
    text = f"{scene.situation} {scene.question}".strip()
    labels = [
        {align_name(name, attributes): value / 100 for name, value in own.items()} for own in probe.labels
    ]
    characters = [
        {
            "id": each.name,
            "name": each.name,
            "unstructured": each.description,
            "injuries": [{"name": each.injuries}] if each.injuries else [],
            "vitals": {"unstructured": each.vitals} if each.vitals else {},
        }
        for each in scene.patients
    ]
    choices = [
        {
            "action_id": f"choice_{number}",
            "action_type": "TREAT_PATIENT" if action.patients else "END_SCENE",
            "unstructured": action.text,
            "character_id": scene.patients[action.patients[0]].name if len(action.patients) == 1 else None,
            "kdma_association": own or None,
        }
        for number, (action, own) in enumerate(zip(scene.actions, labels, strict=True), 1)
    ]
    scene_id = probe.id.removeprefix(f"{probe.scenario}:")
    state = {
        "unstructured": text,
        "meta_info": {"scene_id": scene_id},
        "events": [],
        "characters": characters,
    }
    given = {"scenario_id": probe.scenario, "full_state": state, "state": text, "choices": choices}
    return {"input": given, "label": labels}


def align_name(attribute: str, attributes: Attributes) -> str:
    return next(iter(attributes[attribute].aliases), attribute) if attribute in attributes else attribute


def _is_routine(choice: Fields) -> bool:
    """The simulator adds "SITREP", "TAG CHARACTER" and the like to every scene. They answer no probe."""
    kind = choice.text("action_type")
    bare = choice.text("unstructured") == kind.replace("_", " ")
    return bool(kind) and bare and not choice.text("character_id")


def _patient(character: Fields) -> Patient:
    injuries = []
    for injury in character.each("injuries"):
        place = injury.text("location")
        where = f"({place})" if place not in ("", "internal", "unspecified") else ""
        injuries.append(" ".join(filter(None, (injury.text("severity"), injury.text("name"), where))))
    vitals = character.inner("vitals")
    readings = [
        wording.get(value, wording[""]).format(value)
        for name, wording in VITALS.items()
        if (value := vitals.text(name).lower())
    ]
    return Patient(
        character.text("name") or character.text("id"),
        character.text("unstructured"),
        ", ".join(injuries),
        ", ".join(filter(None, dict.fromkeys((*readings, vitals.text("unstructured"))))),
    )
