import random

import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from preceptor.curate.texts import repaired
from preceptor.curate.twins import duplication
from preceptor.curate.words import hashed, is_critical, words_of

TWINS = [
    ("give 5 mg", "give 50 mg"),
    ("give 5 mg", "give .5 mg"),
    ("give 1.5 mg", "give 15 mg"),
    ("give 5 mg", "give 5 mcg"),
    ("give 5 mg daily", "give 5 mg weekly"),
    ("give 5 mg twice daily", "give 5 mg daily"),
    ("take two tablets", "take three tablets"),
    ("count of 10⁹/L", "count of 109/L"),
    ("count of 10⁹/L", "count of 10⁶/L"),
    ("It was 5 mM", "It was 5 mm"),
    ("base excess -4", "base excess 4"),
    ("under < 5", "under > 5"),
    ("she is Rh+", "she is Rh-"),
    ("has no fever", "has fever"),
    ("she is febrile", "she is afebrile"),
    ("it does hurt", "it doesn't hurt"),
    ("with hypotension", "with hypertension"),
    ("no fever but cough", "no cough but fever"),
    ("no fever, cough", "fever, no cough"),
    ("the left knee", "the right knee"),
    ("left arm and right leg", "left leg and right arm"),
    ("aspirin 5 mg and warfarin 50 mg", "warfarin 5 mg and aspirin 50 mg"),
    ("she was given heparin", "she was given warfarin"),
    ("he took Xanax", "he took Zantac"),
    ("allergic to penicillin and latex", "allergic to latex"),
    ("heparin is used and heparin is stored", "insulin is used and insulin is stored"),
]


@pytest.mark.parametrize(("first", "second"), TWINS)
def test_twins_are_never_duplicates(prose, first, second):
    assert duplication(*(f"{prose(1)} {middle} {prose(2)}" for middle in (first, second)), 0.9) is None


def test_copies_go_across_sources_and_twins_stay(curate, tmp_path, prose):
    originals = [f"{prose(n)} {first} {prose(-n - 1)}" for n, (first, _) in enumerate(TWINS)]
    twins = [text.replace(*pair) for text, pair in zip(originals, TWINS, strict=True)]
    near = []
    for text in originals:
        words = text.split(" ")
        for place in random.Random(text).sample(range(100), 5):
            words[place] = prose(text + str(place), 1)[:-1]
        near.append(" ".join(words))
    exact = [text.upper().replace(" ", " \n") for text in originals]
    files = [
        tiny.write_jsonl(tmp_path / f"{name}.jsonl", [{"text": text} for text in texts])
        for name, texts in (("first", originals), ("second", twins + near + exact))
    ]
    found = curate(*files)
    assert [row["text"] for row in found["kept"]] == originals + twins
    assert found["skipped"] == {"near duplicate": len(TWINS), "exact duplicate": len(TWINS)}
    assert found["dropped"][0]["duplicate_of"] == {"source": "first", "id": "1"}
    assert [step["rows"] for step in found["funnel"]][-3:] == [len(TWINS) * n for n in (4, 3, 2)]


def test_one_answer_to_different_questions_is_no_duplicate(curate, tmp_path, prose):
    asked = ["What causes gout?", "What causes acne?", "what causes GOUT"]
    path = tiny.write_jsonl(tmp_path / "qa.jsonl", [{"question": each, "answer": prose(0)} for each in asked])
    assert [row["id"] for row in curate(path)["kept"]] == ["1", "2"]


@given(
    st.lists(
        st.sampled_from(
            ["5 mg", "10⁹/L", "½", "µg", "−4", "≥", "<5", "no", "m²", "°C", "é", "“x”", "CO₂", "&"]
        )
    )
)
def test_repair_leaves_sound_text_alone(pieces):
    assert repaired(text := " ".join(pieces)) == text


def test_repair_mends_what_was_garbled():
    assert repaired("5 Âµg, ﬁbrosis, &lt;10, hae\xadmo") == "5 µg, fibrosis, <10, haemo"


@given(st.text("ab5 .,-–n't\n°Σ", max_size=30))
def test_hashing_between_spaces_finds_the_words_of_the_whole_text(text):
    assert len(hashed(text)) == len(words_of(text))
    assert [bool(each & 1) for each in hashed(text).tolist()] == list(map(is_critical, words_of(text)))
