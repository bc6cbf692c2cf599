"""Greetings and good wishes, which claim nothing and cannot be left out."""

from collections.abc import Sequence

from preceptor.core.text import words
from preceptor.evaluate.facts.claims import Statement
from preceptor.evaluate.facts.passages import Embed
from preceptor.evaluate.facts.values import values_in

EXAMPLES = (
    "Hello,",
    "Hi there!",
    "Good morning.",
    "Dear Mrs Smith,",
    "Thank you for your message.",
    "Thanks for getting in touch.",
    "That's a great question.",
    "I'm sorry to hear that.",
    "I understand your concern.",
    "I'm happy to help.",
    "I hope this helps.",
    "I hope you feel better soon.",
    "Let me know if you have any other questions.",
    "Please don't hesitate to contact us.",
    "Here is a summary of the conversation:",
    "Take care.",
    "Kind regards,",
    "Best wishes,",
)
# Each embedding model has its own scale. A courtesy lies over half way from these to one of the examples.
CLAIMS = (
    "Take two tablets daily.",
    "The patient has a fever.",
    "The scan was normal.",
    "No known allergies.",
)
MOST_WORDS = 14


def without_courtesies(stated: Sequence[Statement], embed: Embed) -> list[Statement]:
    if not stated:
        return []
    examples = embed(EXAMPLES).T
    nearness = (embed([each.text for each in stated]) @ examples).max(1)
    least = (1 + (embed(CLAIMS) @ examples).max()) / 2
    return [
        each
        for each, near in zip(stated, nearness, strict=True)
        if near <= least or len(words(each.text)) > MOST_WORDS or values_in(each.text)
    ]
