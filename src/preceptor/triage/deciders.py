"""The deciders by name, with the models and examples that the settings give them."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.core.files import Json, digest
from preceptor.model.source import find_model
from preceptor.triage.aligned import assess
from preceptor.triage.cases import Assessment, Case, Examples
from preceptor.triage.judge import Judge
from preceptor.triage.published import PublishedDeciders
from preceptor.triage.scenarios.attributes import Attribute, Attributes
from preceptor.triage.scenarios.disguise import disguised
from preceptor.triage.scenarios.probes import Probe, Scenarios
from preceptor.triage.scenarios.reader import load_scenarios
from preceptor.triage.settings import ALIGNED, FEW_SHOT, ZERO_SHOT, DecideSettings, TriageSettings


class Deciders:
    def __init__(self, model: str | Path | None, settings: TriageSettings) -> None:
        self.settings = settings
        self.attributes = Attributes(settings.attributes)
        self.source = find_model(model, settings.quantize, settings.precision) if model else None
        self.given = load_scenarios(settings.examples, self.attributes) if settings.examples else None
        self.judge = Judge(settings)
        self._language: PublishedDeciders | None = None

    @property
    def default(self) -> str:
        chosen = self.settings.decider if isinstance(self.settings, DecideSettings) else None
        return chosen or (ALIGNED if self.source is None else FEW_SHOT if self.given else ZERO_SHOT)

    def load(self, scenarios: Sequence[str | Path]) -> Scenarios:
        return load_scenarios(scenarios, self.attributes, self.settings.limit, self.settings.seed)

    @cached_property
    def examples(self) -> Examples:
        """Disguised, so that a model cannot learn from them that Patient B always scores higher."""
        probes: Sequence[Probe] = self.given.probes if self.given else ()
        return Examples([disguised(probe, self.settings.seed) for probe in probes])

    def language(self, decider: str, work: Path) -> PublishedDeciders:
        if self.source is None:
            raise UsageError(f"The {decider} decider needs a --model.")
        self._language = self._language or PublishedDeciders(self.source, self.settings, work)
        return self._language

    def assess(self, decider: str, cases: Sequence[Case], work: Path) -> list[list[Assessment]]:
        if decider == ALIGNED:
            return assess(cases, self.judge)
        published = self.language(decider, work)
        return published.few_shot(cases) if decider == FEW_SHOT else published.zero_shot(cases)

    def identity(self, attributes: Sequence[Attribute], is_judged: bool = True) -> Json:
        """Everything but the scenarios that a score depends on."""
        return {
            "model": self.source and self.source.identity(),
            "judge": self.judge.source.identity() if is_judged else None,
            "examples": self.given and self.given.identity(),
            "attributes": {"sha256": digest(list(map(asdict, attributes)))},
            "settings": self.settings.model_dump(
                exclude={"examples", "attributes", "judge", "entailment_model"}
            ),
        }
