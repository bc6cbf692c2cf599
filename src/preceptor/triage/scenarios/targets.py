"""The values that a person states: `NAME=0..100`, or one of ALIGN's target files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from preceptor.core.errors import UsageError
from preceptor.data.yaml_text import read_yaml
from preceptor.triage.scenarios.attributes import Attribute, Attributes
from preceptor.triage.scenarios.fields import Fields
from preceptor.triage.scenarios.regression import Regression, read_regression

MAX_WEIGHT = 1000


@dataclass(frozen=True)
class Target:
    attribute: Attribute
    value: float
    weight: float = 1
    # It decides in place of the value.
    regression: Regression | None = None


def read_targets(stated: Sequence[str], weights: Sequence[str], attributes: Attributes) -> list[Target]:
    values: dict[str, Target] = {}
    for entry in stated:
        in_file = Path(entry).expanduser().is_file() or "=" not in entry
        for target in _from_file(entry, attributes) if in_file else [_typed(entry, attributes)]:
            if values.setdefault(target.attribute.name, target) != target:
                raise UsageError(f"--target gives {target.attribute.name} two values. Keep one.")
    weight_of = {}
    for entry in weights:
        name, _, number = entry.rpartition("=")
        if attributes.name_for(name) not in values:
            raise UsageError(f"--weight {entry}: write NAME=NUMBER, for an attribute that has a --target.")
        fields = Fields.of({}, f"--weight {entry}")
        weight_of[attributes.name_for(name)] = fields.as_number(number, name, MAX_WEIGHT)
    targets = [replace(target, weight=weight_of.get(name, 1)) for name, target in values.items()]
    if targets and not any(target.weight for target in targets):
        raise UsageError("Give at least one --target a weight above 0. Without any target, need decides.")
    return targets


def _typed(entry: str, attributes: Attributes) -> Target:
    name, _, number = entry.rpartition("=")
    fields = Fields.of({}, f"--target {entry}")
    value = fields.as_number(number, name.strip(), 100)
    if 0 < value < 1:
        raise fields.error(f"targets run from 0 to 100, so write {100 * value:g} if that is what you mean")
    return Target(attributes.named(name), value)


def _from_file(entry: str, attributes: Attributes) -> Iterator[Target]:
    if not (path := Path(entry).expanduser()).is_file():
        raise UsageError(f"--target {entry}: write NAME=0..100, such as moral_judgment=80, or name a file.")
    documents = read_yaml(path, max_kilobytes=2000)
    values = Fields.of(documents[0] if len(documents) == 1 else None, entry).each("kdma_values")
    if not values:
        raise UsageError(f"{entry} is not one ALIGN target: it needs a list `kdma_values`.")
    for fields in values:
        attribute = attributes.named(fields.text("kdma"))
        scale = attribute.target_scale
        # A density is also stored as a pickle under `kdes`. Loading that could run any code.
        given = [fields.text("value")] if fields.text("value") else fields.entries("scores", 10_000)
        if not given and fields.get("parameters"):
            yield Target(attribute, 0, regression=read_regression(fields, attribute.name))
            continue
        if not given:
            raise fields.error(
                "the target has neither `value` nor `scores`, only a pickle, which is never loaded. "
                f"Give --target {attribute.name}=0..100 in its place"
            )
        numbers = [fields.as_number(number, "value", scale) for number in given]
        if scale > 1 and any(0 < number < 1 for number in numbers):
            raise fields.error(
                f"targets for {attribute.name} run from 0 to {scale:g}; this looks like 0 to 1"
            )
        yield Target(attribute, round(fmean(numbers) * 100 / scale, 7))
