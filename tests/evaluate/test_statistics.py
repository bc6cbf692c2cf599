import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score

from preceptor.core import measures
from preceptor.core.intervals import estimate, paired_difference
from preceptor.evaluate.metrics.rouge import KINDS, rouge
from preceptor.report.views import metric_named

words = st.lists(
    st.sampled_from(["dose", "Doses", "5mg", "running", "runs", "no", "fever,", "\n", "café's"])
).map(" ".join)


@given(words, words)
def test_rouge_equals_rouge_score_with_stemming(prediction, reference):
    ours = rouge(prediction, reference)
    for kind, theirs in RougeScorer(KINDS, use_stemmer=True).score(reference, prediction).items():
        assert (ours[f"{kind}_precision"], ours[f"{kind}_recall"], ours[f"{kind}_f1"]) == theirs


@pytest.mark.parametrize(
    ("text", "part"), [("Примите две таблетки.", "две таблетки"), ("每天服用两片。", "服用两片")]
)
def test_rouge_works_in_other_scripts(text, part):
    assert rouge(text, text)["rougeL_f1"] == 1
    assert (rouge(part, text)["rouge1_precision"], rouge(part, text)["rouge1_recall"]) == (
        1,
        pytest.approx(2 / 3),
    )


@given(st.lists(st.tuples(st.integers(0, 4), st.none() | st.integers(0, 4)), min_size=1))
def test_accuracy_and_macro_f1_equal_scikit_learns(items):
    answers, picks = zip(*items, strict=True)
    numbers = [-1 if pick is None else pick for pick in picks]
    classes = sorted({*answers, *numbers} - {-1})
    assert measures.proportion([a == b for a, b in items]).value == pytest.approx(
        accuracy_score(answers, numbers)
    )
    assert measures.macro_f1(answers, picks).value == pytest.approx(
        f1_score(answers, numbers, labels=classes, average="macro")
    )


@given(st.lists(st.booleans(), min_size=1, max_size=200))
def test_a_proportions_interval_is_wilsons(hits):
    found, expected = (
        estimate(measures.proportion(hits)),
        stats.binomtest(sum(hits), len(hits)).proportion_ci(method="wilson"),
    )
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_63_wins_of_100_give_53_to_72_percent():
    found = estimate(measures.proportion([True] * 63 + [False] * 37))
    assert (round(found.low, 2), round(found.high, 2)) == (0.53, 0.72)


def test_a_means_interval_and_test_agree_with_the_t_distribution():
    random = np.random.default_rng(1)
    before = random.normal(size=300)
    after = before + random.normal(0.02, 0.2, size=300)
    found, expected = (
        paired_difference(measures.mean(after), measures.mean(before)),
        stats.ttest_rel(after, before),
    )
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()), abs=0.002)
    assert found.p == pytest.approx(expected.pvalue, abs=0.02)


def test_right_and_wrong_are_compared_by_mcnemars_exact_test():
    a = measures.proportion([True] * 15 + [False] * 5 + [True] * 80)
    b = measures.proportion([False] * 15 + [True] * 5 + [True] * 80)
    found = paired_difference(a, b)
    assert (found.difference, found.p) == pytest.approx((0.1, stats.binomtest(5, 20).pvalue))
    assert found.detectable
    same = paired_difference(a, a)
    assert same.low < 0 < same.high
    assert not same.detectable


def test_equal_models_are_seldom_called_different():
    random = np.random.default_rng(0)
    draws = (random.random((2, 100)) < 0.6 for _ in range(400))
    assert sum(paired_difference(*map(measures.proportion, pair)).detectable for pair in draws) <= 20


def test_repeating_a_patients_rows_adds_no_certainty():
    values = np.random.default_rng(0).random(30)
    once = estimate(measures.mean(values))
    repeated = estimate(measures.mean(np.repeat(values, 10)), [f"p{n}" for n in np.repeat(range(30), 10)])
    assert (repeated.low, repeated.high, repeated.n) == pytest.approx((once.low, once.high, 300))


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    confidences, hits = [0.95] * 4 + [0.5] * 4, [True, True, True, False, True, True, False, False]
    assert measures.calibration_error(confidences, hits).value == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("wins", "words"), [(2, "b: no detectable"), (5, "b: borderline, as chance"), (6, "a is better")]
)
def test_the_words_never_contradict_the_interval(wins, words):
    a, b = (measures.proportion([item < right for item in range(100)]) for right in (50 + wins, 50))
    assert words in metric_named("accuracy").comparison("a", "b", "exam", paired_difference(a, b)).verdict


def test_a_few_items_that_all_differ_alike_get_no_interval():
    a, b = measures.mean([0.657, 0.66, 0.664]), measures.mean([0.5] * 3)
    found = metric_named("fact_f1").comparison("a", "b", "notes", paired_difference(a, b))
    assert (found.low, found.high) == (None, None) and "too few" in found.no_interval
