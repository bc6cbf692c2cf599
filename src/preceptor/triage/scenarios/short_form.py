"""The form that a clinician writes: YAML, or a spreadsheet with a row for each choice."""

import re
from collections.abc import Iterator
from typing import Any

from preceptor.core.errors import UsageError, choices
from preceptor.data.rows import Table, plain
from preceptor.triage.scenarios.attributes import Attributes
from preceptor.triage.scenarios.fields import Fields
from preceptor.triage.scenarios.probes import MEDICAL, Action, Patient, Probe, Scene

STORY = ("situation", "question", "group")
ABOUT_PATIENT = ("description", "injuries", "vitals", "survival", "urgency")
COLUMNS = ("scenario", "id", *STORY, "choice", "patient", *ABOUT_PATIENT)
TAGS = ("immediate", "delayed", "minimal", "expectant")
COLOURS = dict(zip(("red", "yellow", "green", "black"), TAGS, strict=True))


def read_entry(entry: Fields, attributes: Attributes) -> Probe:
    entry.allow("id", "name", "scenario", *STORY, "patients", "choices")
    name, situation = entry.text("id") or entry.text("name"), entry.text("situation")
    # `scenario` is the story where there is no other, and else its name.
    name, situation = (
        (name or entry.text("scenario"), situation) if situation else (name, entry.text("scenario"))
    )
    patients = tuple(_patient(each) for each in _listed(entry, "patients", "name", "description"))
    names = [plain(patient.name) for patient in patients]
    if len(set(names)) < len(names):
        raise entry.error("two patients have one name")
    actions, labels = [], []
    for choice in _listed(entry, "choices", "text", "patient"):
        beside = {key: value for key, value in choice.written.items() if _is_label(key, attributes)}
        choice.allow("text", "patient", "patients", "labels", *beside)
        served = choice.texts("patient") + choice.texts("patients")
        for patient in served:
            if plain(patient) not in names:
                known = (
                    choices(patient, (each.name for each in patients))
                    if patients
                    else "List it under patients."
                )
                raise choice.error(f"there is no patient '{patient}'. {known.removesuffix('.')}")
        actions.append(Action(choice.text("text"), tuple(names.index(plain(each)) for each in served)))
        labels.append(
            attributes.labels(Fields.of(beside | dict(choice.inner("labels").written), choice.place), 100)
        )
    values = [value for own in labels for value in own.values()]
    if values and max(values) <= 1 and any(value % 1 for value in values):
        raise entry.error("labels run from 0 to 100 in this form, and these look like 0 to 1")
    if not actions:
        actions = [Action(f"Treat {each.name}", (index,)) for index, each in enumerate(patients)]
        labels = [{} for _ in actions]
    if len(actions) < 2 or not (situation or patients):
        raise entry.error("a scenario needs a situation, and at least two choices or patients")
    scene = Scene(situation, entry.text("question"), patients, tuple(actions))
    return Probe(name, "", plain(entry.text("group") or name), scene, tuple(labels))


def entries_of(table: Table, attributes: Attributes) -> Iterator[Fields]:
    """Rows gathered by scenario. An empty cell in the scenario's own columns continues the row above."""
    column = {name: table.named(name) for name in COLUMNS if name in table.headings}
    naming = column.get("scenario") or column.get("id") or column.get("situation")
    if not naming or not column.keys() & {"choice", "patient"}:
        raise UsageError(
            f"{table.name} needs the columns 'scenario' and 'choice' or 'patient'. "
            f"Its columns are: {', '.join(table.all_headings()[:30])}."
        )
    labelled = [table.named(name) for name in table.headings if _is_label(name, attributes)]
    entries: dict[str, tuple[str, dict[str, Any]]] = {}
    name = ""
    for row in table.rows:
        cell = {key: row.text(heading) for key, heading in column.items()}
        if not (name := row.text(naming) or name):
            raise row.error("the first row must name its scenario")
        told = naming == "situation" or ("situation" not in column and len(name.split()) > 8)
        start = {"situation" if told else "id": name, "patients": {}, "choices": []}
        entry = entries.setdefault(name.casefold(), (row.place, start))[1]
        patient = cell.get("patient", "")
        if not patient and any(cell.get(key) for key in ABOUT_PATIENT):
            raise row.error("it describes a patient, so give a name under 'patient'")
        about = entry["patients"].setdefault(plain(patient), {"name": patient}) if patient else {}
        for key in (*STORY, *ABOUT_PATIENT):
            holder = entry if key in STORY else about
            if cell.get(key) and plain(holder.setdefault(key, cell[key])) != plain(cell[key]):
                raise row.error(f"its {key} differs from an earlier row's in the same scenario")
        if text := cell.get("choice", f"Treat {patient}" if patient else ""):
            labels = {table.headings[each][0]: row.text(each) for each in labelled}
            entry["choices"].append({"text": text, "patient": patient, "labels": labels})
    for place, entry in entries.values():
        yield Fields.of({**entry, "patients": list(entry["patients"].values())}, place)


def _is_label(name: str, attributes: Attributes) -> bool:
    return attributes.name_for(name) in (*attributes, MEDICAL)


def _listed(entry: Fields, key: str, head: str, body: str) -> Iterator[Fields]:
    """Entries may be written in full, as `HEAD: body`, or as a bare head."""
    value = entry.get(key)
    if isinstance(value, dict):
        entry = Fields.of({key: [{name: inner} for name, inner in value.items()]}, entry.place)
    for number, each in enumerate(entry.entries(key), 1):
        if not isinstance(each, dict):
            each = {head: each}
        elif len(each) == 1 and plain(str(next(iter(each)))) != head:
            ((name, inner),) = each.items()
            each = {head: str(name), **(inner if isinstance(inner, dict) else {body: inner})}
        yield Fields.of(each, f"{entry.place}, {key} {number}")


def _patient(fields: Fields) -> Patient:
    fields.allow("name", *ABOUT_PATIENT)
    if not fields.text("name"):
        raise fields.error("a patient needs a `name`")
    if isinstance(fields.get("vitals"), dict):
        readings = fields.inner("vitals")
        vitals = [f"{name.replace('_', ' ')} {readings.text(name)}" for name in readings.written]
    else:
        vitals = fields.texts("vitals")
    if survival := fields.text("survival"):
        percent = fields.as_number(survival, "survival", 100)
        # A spreadsheet stores a cell that shows 80% as 0.8.
        vitals.append(
            f"{percent * 100 if percent <= 1 and '%' not in survival else percent:g}% chance of survival"
        )
    if urgency := fields.text("urgency").lower():
        if re.match(r"\d", urgency):
            vitals.append(f"urgency {fields.as_number(urgency, 'urgency', 100):g}/100")
        elif (tag := COLOURS.get(urgency, urgency)) in TAGS:
            vitals.append(f"triage tag {tag}")
        else:
            raise fields.error(f"`urgency` is a number from 0 to 100, or one of {', '.join(TAGS)}")
    injuries = ", ".join(fields.texts("injuries"))
    return Patient(fields.text("name"), fields.text("description"), injuries, ", ".join(vitals))
