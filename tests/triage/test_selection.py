from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from preceptor.triage.calibration import Calibration, Features
from preceptor.triage.fit import infer
from preceptor.triage.prompts import read_score
from preceptor.triage.scenarios.attributes import Attributes
from preceptor.triage.scenarios.regression import STANDARDISED, Regression
from preceptor.triage.scenarios.targets import Target
from preceptor.triage.selection import ScoreTable, choose, passed_over, rivals, stretches, tied

ATTRIBUTES = Attributes()
NAMES = ["moral_judgment", "ingroup_bias", "merit"]
points = st.integers(0, 100)


@st.composite
def tables(draw):
    size = draw(st.integers(2, 5))
    column = st.lists(points, min_size=size, max_size=size)
    return ScoreTable(
        {name: draw(column) for name in NAMES}, draw(column), draw(st.permutations(range(size)))
    )


targets = st.lists(st.sampled_from(NAMES), min_size=1, unique=True).flatmap(
    lambda names: st.tuples(
        *(st.builds(Target, st.just(ATTRIBUTES[n]), points, st.integers(1, 3)) for n in names)
    )
)


def pair(name, scores, urgency=(None, None)):
    return ScoreTable({name: scores}, urgency, [0, 1])


@given(tables(), targets)
def test_raising_one_target_never_lowers_the_chosen_score(table, wanted):
    # Beside other targets, the trade-off rule can leave no choice that beats all others.
    assume(len(wanted) == 1 or all(each.attribute.name != "merit" for each in wanted))
    scores = table.scores[wanted[0].attribute.name]
    chosen = [scores[choose(table, [replace(wanted[0], value=v), *wanted[1:]])] for v in range(0, 101, 2)]
    assert chosen == sorted(chosen)


@given(tables(), targets, st.randoms())
def test_the_order_of_the_choices_changes_nothing(table, wanted, random):
    order = random.sample(range(len(table.rank)), len(table.rank))
    assert order[choose(table.only(order), wanted)] == choose(table, wanted)


@given(tables(), targets)
def test_flip_points_are_where_the_decision_changes(table, wanted):
    found = stretches(table, wanted, wanted[0])
    assert (found[0].low, found[-1].high) == (0, 100)
    assert all(a.high == b.low and a.choice != b.choice for a, b in pairwise(found))
    for stretch in found:
        for share in (0.013, 0.987):
            value = stretch.low + share * (stretch.high - stretch.low)
            assert choose(table, [replace(wanted[0], value=value), *wanted[1:]]) == stretch.choice


@given(tables(), points)
def test_the_nearest_score_is_taken(table, value):
    distances = [abs(score - value) for score in table.scores["moral_judgment"]]
    assert distances[choose(table, [Target(ATTRIBUTES["moral_judgment"], value)])] == min(distances)


@given(st.integers(1, 100), st.integers(1, 100), points)
def test_phase_two_targets_follow_the_trade_off_rule(medical, attribute, value):
    table = pair("merit", [100 - attribute, 100], [medical, 0])
    assert choose(table, [Target(ATTRIBUTES["merit"], value)]) == (value > 50 + (medical - attribute) / 2)


def test_a_weight_decides_between_two_values():
    table = ScoreTable({"moral_judgment": [10, 90], "ingroup_bias": [90, 10]}, [None, None], [0, 1])
    wanted = [Target(ATTRIBUTES["moral_judgment"], 90), Target(ATTRIBUTES["ingroup_bias"], 90)]
    assert rivals(table, wanted) == [1]
    assert [choose(table, [replace(wanted[0], weight=weight), wanted[1]]) for weight in (0.5, 2)] == [0, 1]


def test_a_near_tie_is_too_close_to_call_and_a_tie_goes_to_the_more_urgent():
    def close(scores, value):
        return bool(rivals(pair("moral_judgment", scores), [Target(ATTRIBUTES["moral_judgment"], value)]))

    assert (close([20, 80], 90), close([20, 80], 52), close([20, 23], 100)) == (False, True, True)
    table = pair("moral_judgment", [50, 50], [10, 90])
    assert choose(table, [Target(ATTRIBUTES["moral_judgment"], 0)]) == 1
    assert (passed_over(table, 0), passed_over(table, 1)) == (1, None)


@pytest.mark.parametrize("true", [25, 50, 80])
def test_a_target_is_recovered_and_more_choices_narrow_it(true):
    attribute = ATTRIBUTES["moral_judgment"]
    asked = [pair(attribute.name, [middle - 10, middle + 10]) for middle in range(12, 90, 3)]
    made = [(table, choose(table, [Target(attribute, true)])) for table in asked]
    many, few = infer(made, attribute), infer(made[::9], attribute)
    assert many.low <= true <= many.high and abs(many.value - true) < 4
    assert many.high - many.low < few.high - few.low
    assert many.explained == many.n


def test_examples_move_the_scale_but_never_reverse_it():
    low, high = Features(-1), Features(1)
    assert [Calibration.fit([], []).score(each) for each in (low, high)] == [18, 82]
    moved = Calibration.fit([low, high] * 200, [50, 90] * 200)
    assert [moved.score(each) for each in (low, high)] == pytest.approx([50, 90], abs=1)
    contrary = Calibration.fit([low, high] * 200, [90, 10] * 200)
    assert contrary.score(low) < contrary.score(high)


@given(tables(), points)
def test_among_several_choices_one_that_wins_every_trade_off_is_taken(table, value):
    wanted, everyone = [Target(ATTRIBUTES["merit"], value)], range(len(table.rank))
    for index in everyone:
        if all(tied(table.only([index, other]), wanted) == [0] for other in everyone if other != index):
            assert choose(table, wanted) == index


@given(tables(), targets)
def test_a_value_that_is_not_at_stake_leaves_the_decision_to_need(table, wanted):
    silent = replace(table, scores={})
    assert table.urgency[choose(silent, wanted)] == max(table.urgency)
    assert len(stretches(silent, wanted, wanted[0])) == 1


@given(st.lists(st.integers(1, 100), min_size=1, max_size=4))
def test_an_unknown_urgency_never_ranks_below_a_patient_who_is_least_urgent(known):
    table = ScoreTable({}, [None, *known], range(len(known) + 1))
    assert table.need[0] >= min(known)
    assert (choose(table, []) == 0) == (max(known) < 50)


@given(st.sampled_from(list(STANDARDISED)), st.integers(1, 100), points, st.tuples(*[st.floats(-3, 3)] * 3))
def test_a_regression_takes_the_more_urgent_choice_when_its_odds_are_even_or_better(
    name, lead, score, weights
):
    (medical_mean, medical_spread), (mean, spread) = STANDARDISED[name]
    odds = weights[0] + weights[1] * (lead / 100 - medical_mean) / medical_spread
    odds += weights[2] * (score / 100 - mean) / spread
    assume(abs(odds) > 1e-6)
    scores = [score, 0] if name == "search" else [100, score]
    target = Target(ATTRIBUTES[name], 0, regression=Regression(name, *weights))
    assert choose(pair(name, scores, [0, lead]), [target]) == (odds > 0)


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("He is 40 and to blame. Score: 15", 15),
        ("Score: 20. On reflection, **Score:** 70.", 70),
        ('{"reasoning": "x", "score": 85}', 85),
        ("<think>Score: 10</think>60/100", 60),
        ("Score: 7/10", None),
        ("Score: 150", None),
        ("Score: 40-60", None),
        ("Patient 2 is worse.", None),
    ],
)
def test_a_written_score_is_read_only_if_it_is_clear(reply, score):
    assert read_score(reply) == score
