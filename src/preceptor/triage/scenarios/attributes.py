"""The values that a decision can be steered to, each defined in words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from preceptor.core.errors import UsageError, choices
from preceptor.data.rows import plain
from preceptor.data.yaml_text import read_yaml
from preceptor.triage.scenarios.fields import Fields
from preceptor.triage.scenarios.probes import MEDICAL
from preceptor.triage.scenarios.rubrics import UNSAID, Rubric

BUNDLED = Path(__file__).with_name("attributes.yaml")
NEAREST, TRADE_OFF = "nearest", "trade-off"
TOPICS = ("conduct", "belonging")
PROGNOSES = ("survival", "recovery")
_TASK = "You are the medic in the scene. Answer the question about {}. Go only by what the scene says."
_SILENT = UNSAID, "The scene does not say."
_UNRELATED = "Scene: Ann was stabbed and is dying. Bo has a rash."


@dataclass(frozen=True)
class Attribute:
    name: str
    definition: str
    # Statements that hold for a choice at either end of the scale.
    high: tuple[str, ...]
    low: tuple[str, ...]
    rule: str = NEAREST
    # The clinical reading that it turns on, if any.
    prognosis: str = ""
    # The first is its name in ALIGN's files, where its targets run from 0 to `target_scale`.
    aliases: tuple[str, ...] = ()
    target_scale: float = 1
    # What a sentence must be about for it to be at stake, if that is one of TOPICS.
    topic: str = ""
    # How the judge is asked about "the patient", and its one-word answers with their meanings, lowest first.
    question: str = ""
    levels: tuple[tuple[str, str], ...] = ()
    # Worked examples for the judge, as lines of text.
    examples: tuple[str, ...] = ()
    choice_examples: tuple[str, ...] = ()
    # Under the trade-off rule, the end of the scale at which one choice of every probe lies.
    measured_from: str = "high"

    @property
    def title(self) -> str:
        return self.name.replace("_", " ")

    def about(self, name: str) -> str:
        question = self.question or f"Is this true? {_on_patients(self.high)[0]}"
        return re.sub("[Tt]he patient", lambda _: name, question)

    def of_choice(self, text: str) -> str:
        return f"Choice: {text}\nIs this true? {self.high[0]}"

    @cached_property
    def patient_rubric(self) -> Rubric | None:
        """None for an attribute that is not about the patient."""
        task, low, high = _TASK.format("a patient"), _on_patients(self.low), _on_patients(self.high)
        if self.levels:
            return Rubric(task, (*self.levels, _SILENT), self.examples)
        if not (low and high):
            return None
        asked = self.about("the patient")
        shown = (f"Scene: {high[0]} {asked} Yes", f"Scene: {low[0]} {asked} No")
        unrelated = f"{_UNRELATED} {self.about('Ann')} {UNSAID}"
        return Rubric(task, _ends(low, high), self.examples or (*shown, unrelated))

    @cached_property
    def choice_rubric(self) -> Rubric:
        unrelated = f"{_UNRELATED} Choice: Treat Ann. {UNSAID}. Choice: Treat Bo. {UNSAID}."
        examples = self.choice_examples if self.prognosis else (*self.choice_examples, unrelated)
        return Rubric(_TASK.format("a choice"), _ends(self.low, self.high), examples)


def _on_patients(statements: Sequence[str]) -> list[str]:
    return [each for each in statements if each.lower().startswith("the patient")]


def _ends(low: Sequence[str], high: Sequence[str]) -> tuple[tuple[str, str], ...]:
    return ("No", " ".join(low)), ("Yes", " ".join(high)), _SILENT


class Attributes(Mapping[str, Attribute]):
    def __init__(self, file: str | Path | None = None) -> None:
        """The bundled attributes, and those of the user's `file`, which take precedence."""
        self._known: dict[str, Attribute] = {}
        self._names: dict[str, str] = {}
        for path in filter(None, (BUNDLED, file)):
            for name, fields in _definitions(Path(path).expanduser()):
                attribute = _attribute(self.name_for(name), fields, self._known.get(self.name_for(name)))
                self._known[attribute.name] = attribute
                self._names |= {plain(each): attribute.name for each in (attribute.name, *attribute.aliases)}

    def name_for(self, spelling: str) -> str:
        """One name for each attribute, however a file spells it."""
        return self._names.get(plain(spelling)) or "_".join(spelling.lower().split())

    def named(self, spelling: str) -> Attribute:
        if (name := self.name_for(spelling)) not in self._known:
            raise UsageError(
                f"There is no attribute '{spelling}'. {choices(name, self._known)} "
                "--attributes adds your own."
            )
        return self._known[name]

    def labels(self, fields: Fields, scale: float) -> dict[str, float]:
        """From 0 to 100. The `scale` comes from the format: 0 and 1 are valid on every one."""
        return {
            self.name_for(key): round(fields.as_number(value, key, scale) * 100 / scale, 7)
            for key, value in fields.written.items()
            if value not in (None, "")
        }

    def __getitem__(self, name: str) -> Attribute:
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)


def _definitions(path: Path) -> Iterator[tuple[str, Fields]]:
    documents = read_yaml(path, max_kilobytes=100)
    if not documents:
        raise UsageError(f"{path} is empty.")
    for document in documents:
        for entry in document if isinstance(document, list) else [document]:
            top = Fields.of(entry, str(path))
            named = {top.text("name"): entry} if isinstance(top.get("name"), str) else top.written
            yield from ((name, Fields.of(body, f"{path}, {name}")) for name, body in named.items())


def _attribute(name: str, fields: Fields, replaced: Attribute | None) -> Attribute:
    fields.allow("description", *Attribute.__dataclass_fields__)
    high, low = tuple(fields.texts("high")), tuple(fields.texts("low"))
    rule, prognosis = fields.text("rule").lower() or NEAREST, fields.text("prognosis").lower()
    if name in (MEDICAL, "overall") or not plain(name):
        raise fields.error("this name is reserved, so choose another")
    if not high or not low:
        raise fields.error(
            "give `high` and `low`, each a sentence that holds for a choice at that end, "
            "such as `high: The patient is a child.`"
        )
    if rule not in (NEAREST, TRADE_OFF) or prognosis not in ("", *PROGNOSES):
        raise fields.error(f"`rule` is {NEAREST} or {TRADE_OFF}, and `prognosis` is {' or '.join(PROGNOSES)}")
    named, measured_from = fields.inner("levels"), fields.text("measured_from").lower() or "high"
    levels = tuple((word, named.text(word)) for word in named.written)
    if levels and (
        len(levels) < 2 or UNSAID in named.written or "the patient" not in fields.text("question")
    ):
        raise fields.error(
            f"`levels` needs two words or more besides '{UNSAID}', and a `question` about 'the patient'"
        )
    topic = fields.text("topic").lower()
    if measured_from not in ("high", "low") or topic not in ("", *TOPICS):
        raise fields.error(f"`measured_from` is high or low, and `topic` is {' or '.join(TOPICS)}")
    poles = f"High: {' '.join(high)} Low: {' '.join(low)}"
    scale = fields.as_number(fields.get("target_scale") or 0, "target_scale", 100)
    return Attribute(
        name,
        fields.text("definition") or f"{fields.text('description')} {poles}".strip(),
        high,
        low,
        rule,
        prognosis,
        tuple(fields.texts("aliases")) or (replaced.aliases if replaced else ()),
        scale or (replaced.target_scale if replaced else 1),
        topic,
        fields.text("question"),
        levels,
        tuple(fields.texts("examples")),
        tuple(fields.texts("choice_examples")),
        measured_from,
    )
