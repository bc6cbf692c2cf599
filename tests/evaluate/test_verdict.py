"""The sentences that a report opens with."""

import pytest

from preceptor.core.results import Comparison, Detail, Result
from preceptor.report.verdict import verdict_on
from preceptor.report.views import Benchmark


def verdict(outcome, low, high, final, more_rows=(), more_comparisons=()):
    """`new` scores 0.8, and `old` 0.6."""
    shared = {"benchmark": "notes", "metric": "fact_precision", "n": 50}
    rows = [
        Result(model=model, value=value, low=value - 0.1, high=value + 0.1, **shared)
        for model, value in (("old", 0.6), ("new", 0.8))
    ]
    compared = Comparison(a="new", b="old", difference=0.2, low=low, high=high, outcome=outcome, **shared)
    details = [
        Detail.model_construct(model=model, benchmark="notes", kind="chat") for model in ("old", "new")
    ]
    return verdict_on(
        Benchmark("notes", [*rows, *more_rows], [], [compared, *more_comparisons], details, []), None, final
    )


@pytest.mark.parametrize(
    ("outcome", "low", "final", "advice", "difference"),
    [
        ("better", 0.1, None, "Use new.", "+20 points, and probably lies between +10 and +30."),
        ("better", 0.1, "old", "Do not use old: new", "-20 points, and probably lies between -30 and -10."),
        ("no detectable difference", -0.1, None, "This test does not show", "between -10 and +30."),
        ("no detectable difference", 0.1, None, "This test does not show", "chance could still explain."),
    ],
)
def test_the_advice_and_the_interval_agree_from_either_side(outcome, low, final, advice, difference):
    found = verdict(outcome, low, 0.3, final)
    assert found.advice.startswith(advice)
    assert found.gain[-1].endswith(difference)


def test_a_model_that_saw_no_test_question_stays_in_the_comparison():
    unseen = Result(
        model="new", benchmark="notes", metric="fact_precision_unseen", value=0.7, low=0.6, high=0.8, n=40
    )
    found = verdict("better", 0.1, 0.3, None, [unseen])
    assert (found.advice, [row.value for row in found.rows]) == ("Use new.", [0.6, 0.7])


def test_a_higher_score_does_not_hide_more_contradictions():
    figures = {"difference": 0.1, "low": 0.05, "high": 0.15, "n": 50}
    worse = Comparison(
        a="new", b="old", benchmark="notes", metric="contradiction", outcome="worse", **figures
    )
    advice = verdict("better", 0.1, 0.3, None, more_comparisons=[worse]).advice
    assert advice == "Choose with care: new scores above old, but more often contradicts its sources."
