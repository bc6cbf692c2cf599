"""Reads "yes", "no" or "maybe" from a long answer to a research question, as PubMedQA labels them."""

import re

from preceptor.core.text import words
from preceptor.evaluate.rules import phrases
from preceptor.evaluate.rules.phrases import any_of, normalise, statements

_VERDICT = r"(yes|no|maybe)(?= ?(?:[^\w\s-]|- |\n|$))"  # punctuation tells "No, ..." from "No change ..."
_LEADING_VERDICT = re.compile(rf"\W{{0,5}}(?:(?:\w+ )?answer ?: ?)?(?:{_VERDICT}|(yes|maybe)\b)")
_STATED_VERDICT = re.compile(rf"\b(?:answer|decision|conclusion|verdict)(?: is:?| ?:)\s\"?{_VERDICT}")
_UNDECIDED = any_of(
    r"inconclusive|equivocal|(?:is|are|remains?) (?:still )?(?:mixed|unclear|uncertain|conflicting)",
    r"(?:mixed|conflicting) (?:evidence|results|findings)|it depends|may or may not|too early to",
)
_NOT_A_DENIAL = any_of(r"not only|no doubt|whether or not|not (?:inferior|uncommon)")
_DENIAL = any_of(
    r"not|no|cannot|neither|nor|none|fail(?:s|ed)? to|lack(?:s|ed)?|little|poor(?:ly)?|unlikely|unable",
    r"insufficient|inadequate|ineffective|unnecessary|unreliable|inaccurate|limited (?:value|use|role)",
)
_SAMENESS = any_of(r"similar|comparable|equivalent|same|regardless|irrespective|equally")
_ASKS_FOR_DIFFERENCE = any_of(
    r"differ\w*|affects?|influences?|impact|matter|better|superior|improves?|effect"
)


def stance(answer: str, question: str = "") -> str | None:
    """What `answer` concludes, or None if it has no readable claim. `question` sharpens the reading."""
    text, asked = normalise(answer), normalise(question)
    if verdict := _LEADING_VERDICT.match(text) or _STATED_VERDICT.search(text):
        return next(group for group in verdict.groups() if group)
    claims = [claim for claim in statements(text) if _is_claim(claim)]
    if not claims:
        return None
    # The finding comes first or restates the question; other sentences negate side issues.
    topic = _stems(asked)
    closest = max(claims, key=lambda claim: len(_stems(claim) & topic))
    finding = _NOT_A_DENIAL.sub("", f"{claims[0]} {closest}")
    if _UNDECIDED.search(finding):
        return "maybe"
    no_difference = _ASKS_FOR_DIFFERENCE.search(asked) and _SAMENESS.search(finding)
    return "no" if _DENIAL.search(finding) or no_difference else "yes"


def _is_claim(sentence: str) -> bool:
    declines = any(p.search(sentence) for p in (phrases.REFUSAL, phrases.IGNORANCE, phrases.DISCLAIMER))
    refers = phrases.REFERRAL.search(sentence) and any_of("you|your|please").search(sentence)
    return len(words(sentence)) >= 2 and not (sentence.endswith("?") or declines or refers)


def _stems(text: str) -> set[str]:
    return {word[:6] for word in words(text) if word not in phrases.STOCK_WORDS}
