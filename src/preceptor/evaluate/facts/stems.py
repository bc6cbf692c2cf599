"""The words that say what a text is about."""

from preceptor.core.lexicon import word_set
from preceptor.core.text import words

# Grammar, and the two speakers of nearly every medical text.
FUNCTION_WORDS = word_set(
    """a about after again all also am an and any are as at away be been before being both but by can could d
    did do does doctor doing down during each for from had has have having he her here hers him his how i if
    in into is it its just ll m may me might more most must my no nor not now of off on once only or other our
    out over own patient re s same she should so some such t than that the their them then there these they
    this those through to too under until up us ve very was we were what when where which while who whom why
    will with would yes you your additionally besides etc however moreover otherwise overall therefore thus"""
)
STEM_LETTERS = 5


def stems(text: str) -> list[str]:
    """Cut short, so that "allergy" and "allergic" coincide."""
    return [
        word if word.isdigit() else word.removesuffix("s")[:STEM_LETTERS]
        for word in words(text)
        if word not in FUNCTION_WORDS
    ]
