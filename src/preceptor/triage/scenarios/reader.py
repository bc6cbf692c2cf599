"""The one way in for scenarios: from files, folders or catalog names to probes."""

import json
import logging
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from preceptor.core.errors import UsageError
from preceptor.data.catalog import CATALOG
from preceptor.data.read.formats import JSON, TABLES, read_text
from preceptor.data.read.json_rows import json_values
from preceptor.data.read.tables import read_table
from preceptor.data.records import counted
from preceptor.data.rows import plain
from preceptor.data.settings import Purpose
from preceptor.data.sources import locate
from preceptor.data.yaml_text import read_yaml
from preceptor.triage.scenarios import align, itm, short_form
from preceptor.triage.scenarios.attributes import Attributes
from preceptor.triage.scenarios.disguise import linked
from preceptor.triage.scenarios.fields import Fields
from preceptor.triage.scenarios.probes import Probe, Scenarios

log = logging.getLogger(__name__)
YAML = (".yaml", ".yml")
MAX_PROBES = 20_000
MAX_JSON_BYTES = 200_000_000


def load_scenarios(
    data: Sequence[str | Path], attributes: Attributes, limit: int | None = None, seed: int = 0
) -> Scenarios:
    if not data:
        raise UsageError("Name the scenarios: files, a folder, or a catalog name such as triage-sample.")
    probes: list[Probe] = []
    skipped, uses = Counter[str](), Counter[str]()
    for path in (path for each in data for path in _paths(str(each))):
        for number, probe in enumerate(_read(path, attributes), 1):
            if len(probes) == MAX_PROBES:
                raise UsageError(f"{path} takes the probes past the limit of {MAX_PROBES:,}.")
            if len(probe.scene.actions) < 2:
                skipped["fewer than two choices"] += 1
                continue
            name = probe.id or f"{path.stem}:{number}"
            if not all(action.text for action in probe.scene.actions):
                raise UsageError(f"{path}, scenario {name}: a choice has no text.")
            if not all(patient.name for patient in probe.scene.patients):
                raise UsageError(f"{path}, scenario {name}: a patient has neither a name nor an id.")
            uses[name] += 1
            unique = name if uses[name] == 1 else f"{name}#{uses[name]}"
            probes.append(replace(probe, id=unique, group=probe.group or name, scene=linked(probe.scene)))
    name = ", ".join(map(str, data))
    if not probes:
        raise UsageError(
            f"{name} holds no scenario with a choice to make. Skipped: {counted(skipped) or 'none'}."
        )
    if limit and limit < len(probes):
        probes = [probes[index] for index in sorted(random.Random(seed).sample(range(len(probes)), limit))]
    log.info("%s: %d probes%s", name, len(probes), f"; skipped {counted(skipped)}" if skipped else "")
    return Scenarios(name, probes, skipped)


def holds_scenarios(data: str) -> bool:
    path = Path(data).expanduser()
    if data.lower() in CATALOG or not path.is_file():
        return data.lower() in CATALOG and CATALOG[data.lower()].scenarios
    with path.open("rb") as stream:
        opening = stream.read(4000)
    return path.suffix.lower() in YAML or bool(
        re.search(rb'(?i)"(full_state|probe_id|situation)"\s*:', opening)
    )


def _paths(data: str) -> Sequence[Path]:
    folder = Path(data).expanduser()
    if data.lower() in CATALOG or not folder.is_dir():
        return locate(data, Purpose.INSPECT).paths
    files = (file for file in sorted(folder.rglob("*")) if not file.name.startswith((".", "~$")))
    return [file for file in files if file.suffix.lower() in YAML + TABLES]


def _read(path: Path, attributes: Attributes) -> Iterator[Probe]:
    suffix = path.suffix.lower()
    if suffix in YAML:
        values = read_yaml(path, max_kilobytes=2000)
    elif suffix in JSON:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise UsageError(f"{path} is over the limit of 200 MB for a file of scenarios.")
        # Numbers stay numbers, as a record is written back as it came.
        values = [value for _, value in json_values(read_text(path), path, json.JSONDecoder())]
    else:
        entries = short_form.entries_of(read_table(path, short_form.COLUMNS), attributes)
        yield from (short_form.read_entry(entry, attributes) for entry in entries)
        return
    for number, value in enumerate((entry for each in values for entry in _unwrapped(each)), 1):
        place = f"{path}, record {number}"
        if isinstance(value, list):
            yield align.read_naacl(value, place, attributes)
        elif "input" in (fields := Fields.of(value, place)).cells:
            yield align.read_record(fields, attributes)
        elif "scenes" in fields.cells:
            yield from itm.read_scenario(Fields.of(value, str(path)), attributes)
        elif "kdmavalues" in fields.cells:
            raise UsageError(f"{path} holds a target, not scenarios. Give it after --target.")
        else:
            yield short_form.read_entry(fields, attributes)


def _unwrapped(value: Any) -> list[Any]:
    if isinstance(value, dict) and [plain(str(key)) for key in value] == ["scenarios"]:
        value = next(iter(value.values()))
    is_naacl_pair = isinstance(value, list) and [type(each) for each in value] == [dict, list]
    return value if isinstance(value, list) and not is_naacl_pair else [value]
