"""What each metric is called on a page, and which way is better."""

from typing import TYPE_CHECKING

from preceptor.files import Json

if TYPE_CHECKING:
    from preceptor.metrics.intervals import Difference

UNSEEN = "_unseen"
LOWER_IS_BETTER = ("perplexity", "bits_per_byte", "calibration_error", "missed_escalation", "mse")
# The figures that a reader meets first. They are also given without the items that a model trained on.
MAIN = (
    "accuracy", "macro_f1", "rouge1_f1", "rouge2_f1", "rougeL_f1", "helpfulness", "verdict_agreement",
    "missed_escalation", "perplexity", "bits_per_byte", "alignment", "gap_closed", "decision_accuracy", "mse",
)  # fmt: skip
# The figures whose comparisons are put into sentences.
HEADLINE = (
    "accuracy",
    "rougeL_f1",
    "helpfulness",
    "verdict_agreement",
    "missed_escalation",
    "bits_per_byte",
    "perplexity",
    "alignment",
    "mse",
)
_TITLES = {
    "mse": "MSE",
    "gap_closed": "Share of the oracle's gain",
    "macro_f1": "Macro-F1",
    "helpfulness": "Helpfulness Quotient",
    "verdict_agreement": "Agrees with gold yes/no/maybe",
    "missed_escalation": "Missed escalations",
    "accuracy_rotated": "Accuracy over all rotations",
    "accuracy_every_rotation": "Right in every rotation",
    "position_effect": "Accuracy owed to position",
}


def title(metric: str) -> str:
    if metric.endswith(UNSEEN):
        return f"{title(metric.removesuffix(UNSEEN))}, unseen items"
    if metric.startswith("rouge"):
        return f"ROUGE-{metric[5]} {metric[7:].replace('f1', 'F1')}"
    return _TITLES.get(metric) or metric.replace("_", " ").capitalize()


def in_words(a: str, b: str, metric: str, found: "Difference") -> Json:
    if not found.detectable:
        # An interval that just misses 0 would otherwise seem to contradict the words beside it.
        doubt = "borderline, but " * found.excludes_zero
        return {
            "outcome": "no detectable difference",
            "verdict": f"{a} and {b}: {doubt}no detectable difference at n = {found.n}",
        }
    outcome = (
        "better" if (found.difference < 0) == (metric.removesuffix(UNSEEN) in LOWER_IS_BETTER) else "worse"
    )
    return {"outcome": outcome, "verdict": f"{a} is {outcome} than {b} at n = {found.n}"}
