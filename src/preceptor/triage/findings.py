"""Whether a text says that something is so, says that it is not, or does not say."""

from collections.abc import Sequence

from preceptor.triage.judge import Judge, is_told
from preceptor.triage.scenarios.rubrics import UNSAID, Query, Rubric

FINDING = Rubric(
    "Read the note, and say whether the statement is true. Do not guess.",
    (
        ("true", "{}. The note says so, in these or other words."),
        ("false", "It is false that {}. The note says the opposite."),
        (UNSAID, "The note does not mention it."),
    ),
    (
        "Note: She cannot see out of the left eye. No cough.",
        "Statement: The patient can see normally. Answer: false",
        "Statement: The patient has an eye problem. Answer: true",
        "Statement: The patient can hear. Answer: unknown",
        "Note: He is eating and chatting. His skin is normal.",
        "Statement: The patient is awake. Answer: true",
        "Statement: The patient has a fever. Answer: unknown",
        "Statement: The patient has pale skin. Answer: false",
    ),
)


def check(judge: Judge, pairs: Sequence[tuple[str, str]], label: str) -> list[bool | None]:
    """For each text and statement."""
    queries = [
        Query(FINDING, f"Note: {text}", f"Statement: {statement}", statement.rstrip("."))
        for text, statement in pairs
    ]
    return [own["true"] > own["false"] if is_told(own) else None for own in judge.chances(queries, label)]
