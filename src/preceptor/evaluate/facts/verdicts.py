"""What was found of each claim, and the figures that follow from it."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from preceptor.core.stored import Stored, optional

# "Unknown" is for a judge's reply that could not be understood.
Verdict = Literal["supported", "unsupported", "contradicted", "unknown"]


class Claim(Stored):
    """An answer's claim, tested against its sources; or a reference's fact, tested against the answer."""

    text: str
    # Its place in the answer or the reference.
    start: int
    end: int
    verdict: Verdict
    # How far it is supported, from 0 to 1.
    support: float | None
    # Each sentence counts as 1, which its parts share.
    weight: float = 1
    # The passage that decided it, and where that is from: "reference", "prompt" or "answer".
    evidence: str
    source: str
    # Of a longer passage: its sentence that is nearest to the claim.
    nearest: str | None = optional()
    # The dose, drug, frequency or side that differs.
    reason: str | None = optional()


def share_supported(claims: Sequence[Claim] | None) -> float | None:
    known = [claim for claim in claims or () if claim.support is not None]
    return fmean([each.support or 0 for each in known], [each.weight for each in known]) if known else None


def has_claim(claims: Sequence[Claim] | None, *among: Verdict) -> bool | None:
    """Whether any has one of these verdicts. An answer is cleared only if all its claims could be read."""
    verdicts = {claim.verdict for claim in claims or ()}
    if verdicts & set(among):
        return True
    return None if claims is None or "unknown" in verdicts else False
