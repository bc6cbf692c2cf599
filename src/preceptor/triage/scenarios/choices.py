"""A table of the choices that people made: person, scenario, choice."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from preceptor.core.errors import UsageError, choices
from preceptor.data.read.tables import read_table
from preceptor.data.rows import LETTERS, Row, plain
from preceptor.triage.scenarios.probes import Probe

COLUMNS = ("person", "scenario", "choice")


@dataclass(frozen=True)
class Made:
    person: str
    probe: Probe
    action: int


def read_choices(path: Path, probes: Sequence[Probe]) -> tuple[list[Made], Counter[str]]:
    table = read_table(path, COLUMNS)
    person, scenario, choice = map(table.named, COLUMNS)
    by_name = defaultdict(list)
    for probe in probes:
        for name in dict.fromkeys(map(plain, (probe.id, probe.id.rpartition(":")[2], probe.scenario))):
            by_name[name].append(probe)
    made, skipped, spellings = [], Counter[str](), dict[str, str]()
    for row in table.rows:
        if empty := [name for name in COLUMNS if not row.text(name)]:
            skipped[f"empty {empty[0]}"] += 1
            continue
        name = row.text(scenario)
        found = [probe for probe in probes if probe.id == name] or by_name[plain(name)]
        if len(found) != 1:
            problem = "could be several scenarios" if found else "is no scenario's id"
            offered = choices(name, [probe.id for probe in found or probes][:500]).removesuffix(".")
            raise row.error(f"'{name}' {problem}. {offered[:400]}")
        who = spellings.setdefault(plain(row.text(person)), row.text(person))
        made.append(Made(who, found[0], _action(row, row.text(choice), found[0])))
    if not made:
        raise UsageError(f"{path} has no row with a person, a scenario and a choice.")
    return made, skipped


def _action(row: Row, typed: str, probe: Probe) -> int:
    """By its text, its patient's name, or its number or letter in the order that the scenario lists them."""
    scene, wanted = probe.scene, plain(typed.removesuffix(".0"))
    found = {index for index, action in enumerate(scene.actions) if plain(action.text) == wanted}
    if not found:
        for index, action in enumerate(scene.actions):
            names = [scene.patients[patient].name for patient in action.patients]
            spellings = [str(index + 1), LETTERS[index : index + 1]]
            spellings += [names[0], names[0].split()[-1]] if len(names) == 1 else []
            found |= {index} if wanted in map(plain, spellings) else set()
    if len(found) != 1:
        listed = "; ".join(f"{number}. {action.text}" for number, action in enumerate(scene.actions, 1))
        problem = "could be more than one" if found else "is none"
        raise row.error(
            f"'{typed}' {problem} of the choices in {probe.id}. Write out its text. They are: {listed}"
        )
    return found.pop()
