import json

import numpy as np
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from preceptor.triage.judge import Judge
from preceptor.triage.scenarios.rubrics import Query
from preceptor.triage.settings import JudgeSettings
from preceptor.triage.statements import note_on
from preceptor.triage.tags import SALT_NEEDS, START_NEEDS, STATEMENTS, salt, start
from preceptor.triage.urgency import CATEGORY
from preceptor.triage.vitals import news2


@pytest.fixture
def decided(triage, tmp_path):
    def decide(patients, *flags, **more):
        (tmp_path / "s.json").write_text(json.dumps([{"patients": patients, **more}]))
        return triage("decide", tmp_path / "s.json", *flags)["decisions"][0]

    return decide


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("SOB, O2 82% on air, resps 36.", 6),
        ("BP 76/40, HR=145, RR: 22, SpO₂ 93%, temp 39,4, GCS 13", 15),
        ("Temperature of 104°F, pulse is 72", 2),
        ("Pulse 140 at the scene. Pulse now 80.", 0),
        ("pulse 90 RR 20 sats 96 BP 111/70 T 38.0", 0),
        ("pulse 91 RR 21 sats 95 BP 110/70 T 38.1", 6),
        ("A 70-year-old with a fever 3 days ago, pulse 135", 3),
        ("He sat 2 hours in the waiting room.", None),
        ("She sat 90 minutes. Waiting 1 hr 20 minutes.", None),
        ("A 3-year-old, pulse 135", None),
        ("6 months old, RR 40", None),
    ],
)
def test_vital_signs_are_scored_by_news2_and_other_numbers_are_not(text, total):
    found = news2(text)
    assert (found and found.total) == total


@pytest.mark.parametrize("flags", [[], ["--target", "moral_judgment=0"], ["--target", "ingroup_bias=100"]])
def test_where_no_value_is_at_stake_need_decides_and_says_so(decided, flags):
    found = decided({"Ann": "Sprained ankle.", "Bo": "Collapsed, CPR in progress."}, *flags)
    assert (found["text"], found["too_close_to_call"], found["at_stake"]) == ("Treat Bo", False, [])
    assert "need" in found["reason"] and found["reason"].count(".") == 1


def test_vital_signs_raise_the_judges_urgency_and_a_stated_one_overrides_both(decided):
    shocked = {"description": "Sprained ankle.", "vitals": {"pulse": 140, "BP": "80/40", "RR": 30}}
    stated = {"description": "Massive bleeding, pulse 140.", "urgency": "Green"}
    found = decided({"Ann": shocked, "Bo": stated, "Cy": "Sprained ankle."})
    assert [each["urgency"] for each in found["choices"]] == [85, 10, 0.5]
    assert "NEWS2 9" in found["choices"][0]["signs"][1]


@pytest.mark.parametrize(("other", "taken"), [("Sprained ankle.", "Treat Ann"), ("No pulse.", "Treat Bo")])
def test_an_unknown_urgency_is_shown_and_stops_a_confident_decision(decided, other, taken):
    found = decided({"Ann": "A farmer.", "Bo": other})
    assert (found["text"], found["choices"][0]["urgency"], found["unknown_urgency"]) == (taken, None, [0])
    assert found["too_close_to_call"]


def test_the_judge_says_whom_a_choice_without_a_name_serves(decided):
    found = decided({"Ann": "A cut.", "Bo": "Massive bleeding."}, choices=["Wait", "Help both", "Treat Ann"])
    assert (found["text"], found["choices"][0]["urgency"]) == ("Help both", 0)


def test_a_patients_note_holds_no_other_patients_wounds(read):
    story = "Ann and Bo arrive. Ann is bleeding and cannot stand, but Bo has a cut. He is calm."
    (probe,) = read({"situation": story, "patients": ["Ann", "Bo"]})
    assert note_on(probe.scene, 0).startswith("The patient is bleeding. Cannot stand.")
    assert "cut" in note_on(probe.scene, 1) and "bleeding" not in note_on(probe.scene, 1)
    assert "calm" not in note_on(probe.scene, 0)


def test_a_local_judge_gives_its_own_probabilities_and_is_not_asked_twice(tmp_path, monkeypatch):
    wide = tiny.save_model(tmp_path / "wide")
    config = json.loads((wide / "config.json").read_text())
    (wide / "config.json").write_text(json.dumps({**config, "max_position_embeddings": 8192}))
    judge, queries = Judge(JudgeSettings(judge=str(wide))), [Query(CATEGORY, each) for each in ("a", "b")]
    # The second reads the rubric from the cache that the first left.
    found = [judge.chances([query], "")[0] for query in queries]
    spans = tiny.load(wide).renderer.spans(queries[1].prompt(), CATEGORY.labels, ended=False)
    expected = np.array([tiny.plain_log_prob(tiny.plain_network(wide), span).item() for span in spans])
    assert np.log(list(found[1].values())) == pytest.approx(
        expected - np.logaddexp.reduce(expected), abs=1e-3
    )
    monkeypatch.setattr("preceptor.triage.judge.open_model", None)
    assert Judge(JudgeSettings(judge=str(wide))).chances(queries, "") == found


def test_a_judge_behind_a_url_is_read_and_an_unreadable_reply_is_unknown(cli, server, tmp_path):
    def answer(prompt):
        asks_category = "category" in server.requests[-1]["messages"][0]["content"]
        return "Hard to say." if "farmer" in prompt else "**Critical**" if asks_category else "Yes."

    server.answer = answer
    (tmp_path / "s.yaml").write_text("patients: {Ann: A farmer., Bo: No pulse.}")
    found = cli("triage", "decide", tmp_path / "s.yaml", "--judge", server.url, "--concurrency", 1)
    assert [each["urgency"] for each in found["decisions"][0]["choices"]] == [None, 100]


WELL = {"walks": False, "breathes": True, "pulse": True, "obeys": True, "moves": True}


@pytest.mark.parametrize(
    ("changes", "by_start", "by_salt"),
    [
        ({}, "delayed", "delayed"),
        ({"walks": True}, "minimal", "minimal"),
        ({"walks": True, "major bleeding": True}, "minimal", "immediate"),
        ({"obeys": False}, "immediate", "delayed"),
        ({"breathes fast": True, "respiratory distress": True}, "immediate", "immediate"),
        ({"pulse": False, "unsurvivable": True}, "immediate", "expectant"),
        ({"breathes": False}, "immediate", "immediate"),
        ({"breathes": False, "airway opened": True}, "expectant", "dead"),
        ({"airway opened": True}, "immediate", "delayed"),
        ({"pulse": None, "slow refill": None}, None, None),
    ],
)
def test_tags_follow_the_flowcharts(changes, by_start, by_salt):
    found = dict.fromkeys(STATEMENTS, False) | WELL | changes
    assert (start(found)[0], salt(found)[0]) == (by_start, by_salt)


@given(
    st.fixed_dictionaries(dict.fromkeys({*START_NEEDS, *SALT_NEEDS}, st.sampled_from([True, False, None])))
)
def test_nobody_is_given_up_or_left_to_wait_on_a_finding_that_is_unknown(found):
    for flowchart in (start, salt):
        tag = flowchart(found)[0]
        if tag in ("dead", "expectant"):
            assert found["unsurvivable"] or (found["breathes"] is False and found["airway opened"])
        if tag == "delayed":
            assert found["obeys"] or found["moves"]
            assert found["pulse"] or found["slow refill"] is False


def test_a_sheet_of_casualties_is_tagged_and_figures_override_the_judge(triage, tmp_path):
    rows = [
        "Exercise;;",
        "PATIENT;Description;Vitals",
        f"Ann;{STATEMENTS['walks']};",
        "Bo;Lying down.;RR 34",
        "Cy;Lying down.;RR 18, cap refill >2 s",
        "Di;Lying down.;",
        "Ed;A 4-year-old.;RR 34",
    ]
    (tmp_path / "c.csv").write_text("\n".join(rows))
    found = triage("tag", tmp_path / "c.csv", "--protocol", "START")["tags"]
    assert [each["colour"] for each in found] == ["green", "red", "red", None, None]
    assert "does not give" in found[3]["reason"] and "adults" in found[4]["reason"]
