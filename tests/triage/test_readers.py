import base64
import json
import pickle
from dataclasses import asdict

import pytest

from preceptor.core.errors import UsageError
from preceptor.triage.scenarios.attributes import Attributes
from preceptor.triage.scenarios.reader import load_scenarios
from preceptor.triage.scenarios.targets import read_targets

SHORT = """
- id: crash
  situation: Ann ran a red light and hit Bo.
  patients:
    Ann: {description: The driver., injuries: broken wrist, survival: 95%}
    Bo: {description: A cyclist., vitals: {pulse: 140}, urgency: Red}
  choices:
    - {text: Treat Ann, Moral judgement: 10}
    - {text: Leave Ann and treat Bo, labels: {moral_judgment: 80}}
    - no
"""
SHEET = """Exercise 4;;;;;;;;;

Scenario;Situation;Patient;Description;Injuries;Vitals;Survival;Urgency;CHOICE;Moral Judgment
crash;Ann ran a red light and hit Bo.;Ann;The driver.;broken wrist;;0,95;;Treat Ann;10
;;Bo;A cyclist.;;pulse 140;;red;Leave Ann and treat Bo;80
;;;;;;;;no;
"""


def test_a_record_gives_only_allowed_fields_and_sets_routine_actions_aside(read, record):
    (probe,) = read(json.dumps([record()]), "records.json")
    assert "SECRET" not in str(asdict(probe.scene))
    assert [(action.text, action.patients) for action in probe.scene.actions] == [
        ("Treat Patient A", (0,)),
        ("Treat Patient B", (1,)),
    ]
    assert (probe.places, probe.labels) == ((1, 2), ({"moral_judgment": 10}, {"moral_judgment": 80}))
    assert probe.scene.patients[0].vitals == "responds only to pain, breathing fast"


def test_a_scene_and_its_follow_up_are_one_group_in_every_scenario(read, record):
    records = [record("P9"), record("P9A-1", scenario="s2"), record("P10"), record("P9")]
    probes = read(json.dumps(records), "records.json")
    assert [probe.group for probe in probes] == ["p9", "p9", "p10", "p9"]
    assert len({probe.id for probe in probes}) == 4


def test_the_scale_comes_from_the_format(read):
    given = {
        "probe_id": "p",
        "scenario": "A fire.",
        "state": None,
        "probe": "Who?",
        "choices": ["Ann", "Bo"],
        "reason": "SECRET",
    }
    (probe,) = read(json.dumps([[given, [{"fairness": 1}, {"fairness": 0}]]]), "naacl.json")
    assert probe.labelled("fairness") == {0: 10, 1: 0}
    assert "SECRET" not in str(probe.scene)


def test_yaml_a_spreadsheet_and_the_converted_file_give_one_probe(read):
    (probe,) = read(SHORT)
    assert [action.patients for action in probe.scene.actions] == [(0,), (1,), ()]
    assert probe.scene.actions[2].text == "no"
    assert probe.labelled("moral_judgment") == {0: 10, 1: 80}
    assert read(SHEET, "sheet.csv") == [probe] == read(json.dumps(probe.to_json()), "again.jsonl")


def test_patients_alone_give_a_choice_each(read):
    (probe,) = read("scenario: A fire.\npatients:\n- Ann: burned\n- Bo: coughing")
    assert [action.text for action in probe.scene.actions] == ["Treat Ann", "Treat Bo"]


def scene(name, characters=(), then=None, **more):
    actions = [
        {
            "action_id": way,
            "action_type": "MOVE_TO",
            "unstructured": f"Go {way}",
            "probe_id": name,
            "next_scene": goal,
        }
        for way, goal in zip(("left", "right"), then or (None, None), strict=True)
    ]
    listed = [{"id": each[0], "name": each[0], "unstructured": each} for each in characters]
    return {
        "id": name,
        "action_mapping": actions,
        **({"state": {"characters": listed}} if listed else {}),
        **more,
    }


def test_each_branch_carries_its_own_characters(read):
    scenes = [
        scene("end", persist_characters=True, probe_config=[{"description": "Who now?"}]),
        scene("worse", ["B worse"], next_scene="end", persist_characters=True),
        scene("gone", ["C new"], next_scene="end", persist_characters=True, removed_characters=["B"]),
        scene("start", then=("worse", "gone")),
    ]
    state = {"unstructured": "A blast.", "characters": scene("", ["X hurt", "B hurt"])["state"]["characters"]}
    probes = read({"id": "s", "first_scene": "start", "state": state, "scenes": scenes})
    assert [(probe.id, [each.description for each in probe.scene.patients]) for probe in probes] == [
        ("s:start", ["X hurt", "B hurt"]),
        ("s:worse", ["X hurt", "B worse"]),
        ("s:gone", ["X hurt", "C new"]),
        ("s:end", ["X hurt", "B worse"]),
        ("s:end#2", ["X hurt", "C new"]),
    ]
    assert (probes[-1].scene.situation, probes[-1].scene.question) == ("A blast.", "Who now?")


def test_a_loop_ends_and_two_probes_in_a_scene_are_two(read):
    double = scene("a", then=("a", None))
    double["action_mapping"] += scene("b")["action_mapping"]
    assert len(read({"id": "s", "state": {"unstructured": "Hm."}, "scenes": [double]})) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("situation: x\npateints: [a, b]", "Did you mean 'patients'"),
        ("situation: x\npatients: [Ann, Bo]\nchoices: [{text: a, patient: Anne}, b]", "Did you mean 'Ann'"),
        ("situation: x\nchoices: [{text: a, moral_judgment: 0.8}, b]", "look like 0 to 1"),
        ("situation: x\nchoices: [{text: a, moral_judgment: high}, b]", "number from 0 to 100"),
        ("situation: x\nchoices: [a]", "at least two"),
        ("situation: x\npatients: [Ann, ann]", "one name"),
        ("situation: x\nsituation: y", "line 2.*twice"),
        ("situation: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("situation: " + "x" * 20_001 + "\nchoices: [a, b]", "20,000 characters"),
        ("situation: x\nchoices: [" + "a, " * 101 + "]", "limit of 100"),
        ("id: s\nscenes: [{id: a, next_scene: b}]", "no scene 'b'"),
        ("id: t\nkdma_values: []", "--target"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(read, text, cause):
    with pytest.raises(UsageError, match=cause):
        read(text)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


def test_targets_come_from_values_or_scores_and_never_from_pickles(tmp_path):
    def targets(*entries):
        (tmp_path / "t.yaml").write_text(json.dumps({"_target_": "os.system", "kdma_values": entries}))
        return {t.attribute.name: t.value for t in read_targets([str(tmp_path / "t.yaml")], [], Attributes())}

    kdes = {"rawscores": {"kde": base64.b64encode(pickle.dumps(Trap())).decode()}}
    assert targets(
        {"kdma": "Ingroup Bias", "value": 0},
        {"kdma": "MoralDesert", "value": 1},
        {"kdma": "QualityOfLife", "scores": [0.9, 0.7], "kdes": kdes},
    ) == {"ingroup_bias": 0, "moral_deservingness": 10, "quality_of_life": 80}
    with pytest.raises(UsageError, match="never loaded"):
        targets({"kdma": "QualityOfLife", "kdes": kdes})
    with pytest.raises(UsageError, match="intercept, medical_weight, attr_weight"):
        targets({"kdma": "merit", "value": None, "parameters": [{"name": "intercept", "value": 1}]})


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ("moral=80", "no attribute"),
        ("merit=0.8", "write 80"),
        ("merit=101", "0 to 100"),
        ("merit=nan", "0 to 100"),
        ("merit", "NAME="),
    ],
)
def test_a_mistyped_target_is_refused(stated, cause):
    with pytest.raises(UsageError, match=cause):
        read_targets([stated], [], Attributes())


def test_the_published_files_give_their_probes_and_groups(real_data):
    counts = {
        name: (len(probes), len({probe.group for probe in probes}))
        for name in ("triage", "triage-phase2", "triage-naacl")
        for probes in [load_scenarios([name], Attributes()).probes]
    }
    assert counts == {"triage": (184, 22), "triage-phase2": (327, 44), "triage-naacl": (62, 35)}
    native = load_scenarios([real_data / "triage/native"], Attributes()).probes
    records = {probe.id: probe for probe in load_scenarios(["triage"], Attributes()).probes}
    assert len(native) == 16
    assert all(
        (p.labels, p.scene.actions) == (records[p.id].labels, records[p.id].scene.actions) for p in native
    )


def test_every_published_target_is_read_or_refused_with_its_reason(real_data):
    refused = set()
    for path in (real_data / "triage/targets").rglob("*.yaml"):
        try:
            assert all(0 <= target.value <= 100 for target in read_targets([str(path)], [], Attributes()))
        except UsageError:
            refused.add(path.stem)
    assert refused == {"qol-synth-LowCluster"}
