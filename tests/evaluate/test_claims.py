"""The rules of the fact checker: where a claim begins and ends, and which values are equal."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from preceptor.evaluate.facts.claims import statements
from preceptor.evaluate.facts.values import mismatches, respelled, values_in

PIECES = [
    "no ",
    "fever",
    ", ",
    " and ",
    ". ",
    "\n",
    "1. ",
    ":",
    "**",
    "5",
    " mg",
    "/",
    "left ",
    "(",
    ")",
    "½",
    "痛",
]
PIECES += [
    "every ",
    "0",
    " hours",
    "twenty ",
    "a day",
    "half a ",
    ",000",
    "q",
    "aspirin ",
    "- ",
    "#",
    " with ",
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


def claims(text):
    return [part.text for each in statements(text) for part in each.parts or [each]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1. Asthma. 2. Gout.", ["Asthma.", "Gout."]),
        (
            "He denies fever, cough or pain, but has a rash.",
            ["He denies fever.", "No cough.", "No pain.", "Has a rash."],
        ),
        ("## Plan\n- Give warfarin 2.5 mg p.o. daily", ["Give warfarin 2.5 mg p.o. daily"]),
        ("ALLERGIES:\nPenicillin\nLatex", ["Allergies: Penicillin", "Allergies: Latex"]),
        ("NO KNOWN ALLERGIES\nShe is well.", ["NO KNOWN ALLERGIES", "She is well."]),
        (
            "However, a cough (dry, or wet) began on May 3, 2010.",
            ["However, a cough (dry, or wet) began on May 3, 2010."],
        ),
        ("Take 1,000 mg, or 1 or 2 tablets.", ["Take 1,000 mg.", "1 or 2 tablets."]),
    ],
)
def test_claims_keep_their_heading_and_negation(text, expected):
    assert claims(text) == expected


@given(texts)
def test_claims_lie_in_order_within_their_text(text):
    places = [
        place
        for each in statements(text)
        for part in each.parts or [each]
        for place in (part.start, part.end)
    ]
    assert places == sorted(places) and all(0 <= place <= len(text) for place in places)


@given(texts, texts)
def test_a_text_never_differs_from_a_passage_that_holds_it(text, other):
    assert not list(mismatches(text, text, text))
    assert respelled(text, text) == text
    for mismatch in mismatches(text, other, text):
        assert text[mismatch.value.start : mismatch.value.end] == mismatch.value.text


@given(st.integers(1, 9999), st.sampled_from([("mcg", "mg"), ("milligrams", "g"), ("ml", "litres")]))
def test_an_amount_is_the_same_in_any_unit_and_no_other(number, units):
    small, large = f"give {number:,} {units[0]}", f"give {number / 1000} {units[1]}"
    assert respelled(large, small) == small
    assert not list(mismatches(large, small, large))
    for wrong in (f"give {number} {units[1]}", f"give {number + 1} {units[0]}"):
        assert [each.is_certain for each in mismatches(wrong, small, wrong)] == [True]


@pytest.mark.parametrize(
    ("claim", "passage"),
    [
        ("Tylenol 1 g q6h", "paracetamol 1,000 mg four times a day"),
        ("metformin 500 mg b.i.d.", "five hundred milligrams of metformin every 12 hours"),
        ("0,5 g 8-hourly", "500mg tds"),
        ("½ mg", "half a milligram"),
        ("for 2 weeks", "for fourteen days"),
        ("Lasix 40 mg", "furosemide forty"),
        ("quit in 1992", "at 40, in ninety two"),
        ("bilateral knee pain", "left and right knee pain"),
        ("left knee pain", "both knees hurt, all right"),
        ("2 mg/kg", "2 mg per kg"),
        ("aspirin 75 mg and warfarin 5 mg", "5 mg of warfarin and 75 mg of aspirin"),
        ("an antibiotic", "amoxicillin"),
        ("she left the ward right away", "the right hip"),
    ],
)
def test_other_spellings_are_no_difference(claim, passage):
    assert not list(mismatches(respelled(claim, passage), passage, claim))


@pytest.mark.parametrize(
    ("claim", "passage", "reason"),
    [
        ("warfarin 75 mg", "warfarin 5 mg and aspirin 75 mg", "amount: 75 mg, where the source has 5 mg"),
        ("digoxin 125 mg", "digoxin 125 mcg", "amount: 125 mg, where the source has 125 mcg"),
        ("morphine 5 ml", "morphine 5 mg", "amount: 5 ml, where the source has 5 mg"),
        (
            "methotrexate daily",
            "methotrexate once a week",
            "frequency: daily, where the source has once a week",
        ),
        ("left knee", "right knee and left hip", "side: left, where the source has right"),
        ("hydralazine", "hydroxyzine", "drug: hydralazine, where the source has hydroxyzine"),
        ("esomeprazole", "omeprazole", "drug: esomeprazole, where the source has omeprazole"),
        ("hypotension", "hypertension", "opposite: hypotension, where the source has hypertension"),
    ],
)
def test_a_difference_is_certain_and_named(claim, passage, reason):
    (found,) = mismatches(respelled(claim, passage), passage, claim)
    assert (found.reason(is_contradicted=True), found.is_certain) == (reason, True)


def test_a_time_of_day_is_left_for_the_model_to_read():
    assert respelled("take it nightly", "take it every morning") == "take it nightly"


@pytest.mark.parametrize("unit", ["{}", "one ", "a{} and ", " \n", "5 mg, ", "(", "- "])
def test_very_long_texts_are_cut_quickly(unit):
    text, started = "".join(unit.format(index) for index in range(8000)), time.process_time()
    for each in statements(text):
        assert len(each.text) <= 400
        values_in(each.text)
    assert time.process_time() - started < 5
