"""ALIGN's regression targets: a logistic model of whether a person takes the more urgent of two choices."""

from dataclasses import dataclass

from preceptor.core.measures import Array
from preceptor.triage.scenarios.fields import Fields

PARAMETERS = ("intercept", "medical_weight", "attr_weight")
LARGEST = 1000
# The mean and standard deviation by which the programme standardised medical need, and then the attribute.
# Its target files leave them out; they are those of align-system.
STANDARDISED = {
    "affiliation": ((0.403801, 0.297245), (0.405073, 0.298288)),
    "merit": ((0.428961, 0.301250), (0.337618, 0.272520)),
    "personal_safety": ((0.456221, 0.246484), (0.554813, 0.303567)),
    "search": ((0.525886, 0.357475), (0.571051, 0.219335)),
}


@dataclass(frozen=True)
class Regression:
    attribute: str
    intercept: float
    medical_weight: float
    attr_weight: float

    def parameters(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in PARAMETERS}

    def log_odds(self, medical_lead: Array, score: Array) -> Array:
        """For the more urgent choice. The score is its own or, for `search`, the other's. All are 0 to 1."""
        (medical_mean, medical_spread), (mean, spread) = STANDARDISED[self.attribute]
        medical, own = (medical_lead - medical_mean) / medical_spread, (score - mean) / spread
        return self.intercept + self.medical_weight * medical + self.attr_weight * own


def read_regression(fields: Fields, attribute: str) -> Regression:
    if attribute not in STANDARDISED:
        raise fields.error(f"a regression can be used only for {', '.join(STANDARDISED)}")
    given = [(each.text("name"), each.get("value")) for each in fields.each("parameters")]
    if sorted(name for name, _ in given) != sorted(PARAMETERS):
        raise fields.error(f"a regression's `parameters` must be {', '.join(PARAMETERS)}, once each")
    numbers = {name: fields.as_number(value, name, LARGEST, -LARGEST) for name, value in given}
    return Regression(attribute, **numbers)
