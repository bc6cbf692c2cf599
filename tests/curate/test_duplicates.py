import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from preceptor.curate.differences import duplication
from preceptor.curate.repair import repaired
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
    ("it was benign", "it was malignant"),
    ("give adrenaline", "give adenosine"),
    ("in the ileum", "in the ilium"),
    ("with dysphagia", "with dysphasia"),
    ("with aphasia", "with aphagia"),
    ("is a typical case", "is atypical case"),
    ("she is Rh-\nand well", "she is Rh\nand well"),
    ("a nitrate", "a nitrite"),
    ("\n", "\nAvoid alcohol, see the leaflet.\n"),
    ("for Humalog", "for Humulin"),
    ("it is sepsis", "it is ?sepsis"),
    ("smoker ☑", "smoker ☐"),
    ("\nA | 5 | |\n", "\nA | | 5 |\n"),
    ("then rest.", "then rest.\nAvoid grapefruit.\n"),
    ("\nAdults\n", "\nChildren\n"),
    ("\n", "\nDo Not Crush: www.example.org\n"),
    ("\n", "\nSee page 2 before taking warfarin.\n"),
    ("\n", "\nAdmit to Hospital\n"),
    ("he took Xanax", "he took Zantac"),
    ("allergic to penicillin and latex", "allergic to latex"),
    ("heparin is used and heparin is stored", "insulin is used and insulin is stored"),
]


@pytest.mark.parametrize(("first", "second"), TWINS)
def test_twins_are_never_duplicates(prose, first, second):
    assert duplication(*(f"{prose(1)} {middle} {prose(2)}" for middle in (first, second)), 0.9) is None


COPIES = [
    ("the patient was given it", "the pateint was givn it"),
    ("with hypertension and apixaban", "with hypertenison and apixabban"),
    ("an anti-\ninflammatory for the knee", "an antiinflammatory for the the knee"),
    ("\n", "\nPage 2 of 7\n"),
    ("\nPrinted 3 May 2021\n", "\nDownloaded from https://example.org/a on 9 June 2022\n"),
    ("\n", "\n© 2024 Larkfield Press Ltd. All rights reserved.\n"),
    ("\n", "\nLarkfield University Hospitals NHS Trust\nHome | About | Contact us\n"),
    ("\n", "\nThis leaflet is not a substitute for professional medical advice.\n"),
]


@pytest.mark.parametrize(("first", "second"), COPIES)
def test_slips_and_boilerplate_make_no_difference(curate, prose, first, second, tmp_path):
    rows = [{"text": f"{prose(1)} {middle} {prose(2)}"} for middle in (first, second)]
    assert curate(tiny.write_jsonl(tmp_path / "rows.jsonl", rows))["skipped"] == {"near duplicate": 1}


def test_of_a_text_with_and_without_a_heading_the_fuller_stays(curate, prose, tmp_path):
    texts = [prose(1), f"Adults\n{prose(1)}", f"Children\n{prose(1)}", f"{prose(1)}\nNot in pregnancy."]
    found = curate(tiny.write_jsonl(tmp_path / "rows.jsonl", [{"text": text} for text in texts]))
    assert [row["text"] for row in found["kept"]] == texts[1:]


def test_copies_go_across_sources_and_twins_stay(curate, tmp_path, prose):
    originals = [f"{prose(n)} {first} {prose(-n - 1)}" for n, (first, _) in enumerate(TWINS)]
    twins = [f"{prose(n)} {second} {prose(-n - 1)}" for n, (_, second) in enumerate(TWINS)]
    near = [f"Page 1 of 3\n{text}\nSent from my iPhone" for text in originals]
    exact = [text.upper().replace(" ", "  ") for text in originals]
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
