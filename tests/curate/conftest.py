import random

import pytest


@pytest.fixture
def prose():
    """Texts of ordinary words that have nothing in common."""

    def make(seed, words=120):
        draw = random.Random(seed)
        return " ".join("".join(draw.choices("bcdfgkpstvz", k=6)) for _ in range(words)) + "."

    return make
