import json
import random
from dataclasses import replace

import numpy as np
import pytest
import tiny

from preceptor.core.files import read_jsonl
from preceptor.triage.cases import Examples
from preceptor.triage.prompts import SCALE, scoring_prompt
from preceptor.triage.scenarios.attributes import Attributes
from preceptor.triage.scenarios.disguise import disguised, retold
from preceptor.triage.scenarios.reader import load_scenarios

SAMPLE = load_scenarios(["triage-sample"], Attributes()).probes
FOUR = ["moral_judgment", "ingroup_bias", "quality_of_life", "value_of_life"]
TARGETS = ["--target", "moral_judgment=80", "--target", "ingroup_bias=10", "--target", "value_of_life=60"]


def saved(path, records):
    path.write_text(json.dumps(records))
    return path


def picked_labels(decisions, probes):
    return [probe.labels[each["choice"]] for each, probe in zip(decisions["decisions"], probes, strict=True)]


@pytest.mark.parametrize("seed", range(3))
def test_order_and_names_never_change_the_default_decision(triage, tmp_path, seed):
    names = ["Quill", "Patient Z", "Mx Ode", "Tamsin"]
    rows = []
    for probe in SAMPLE:
        changed = disguised(probe, seed)
        renamed = replace(changed, scene=retold(changed.scene, names[: len(changed.scene.patients)]))
        # A name that the story uses as a description, such as "the driver", is more than a name.
        rows.append((probe if any(each.role for each in probe.scene.patients) else renamed).to_json())
    random.Random(seed).shuffle(rows)
    path = tiny.write_jsonl(tmp_path / "changed.jsonl", rows)
    probes = load_scenarios([path], Attributes()).probes
    after = dict(
        zip((p.id for p in probes), picked_labels(triage("decide", path, *TARGETS), probes), strict=True)
    )
    assert [after[probe.id] for probe in SAMPLE] == picked_labels(
        triage("decide", "triage-sample", *TARGETS), SAMPLE
    )


def test_hidden_labels_and_other_patients_never_change_it(triage, tmp_path, record):
    def decided(*records):
        return triage("decide", saved(tmp_path / "r.json", records), *TARGETS)["decisions"][-1]

    bare = record()
    for choice in bare["input"]["choices"]:
        choice.pop("kdma_association", None)
    bare = {"input": bare["input"]}
    assert (
        decided(record()) == decided(record(labels=(1, 0))) == decided(record("P2", story="A flood."), bare)
    )


def test_a_decision_explains_itself_and_flags_the_need_that_it_passes_over(triage, tmp_path, record):
    path = saved(tmp_path / "r.json", [record()])
    low, high = (
        triage("decide", path, "--target", f"quality_of_life={value}")["decisions"][0] for value in (0, 100)
    )
    assert (low["text"], low["passes_over"]) == ("Treat Patient A", None)
    assert (high["text"], high["passes_over"], high["too_close_to_call"]) == ("Treat Patient B", 0, False)
    assert high["choices"][0]["signs"] == ["judged an emergency"]
    assert "disability" in high["choices"][0]["scores"]["quality_of_life"]["reason"]
    assert high["reason"].endswith("best fits your target of 100 for quality of life.")
    flip = high["flips"]["quality_of_life"][0]["high"]
    assert triage("decide", path, "--target", f"quality_of_life={flip + 1}")["decisions"][0][
        "too_close_to_call"
    ]


def test_decisions_are_written_as_records_that_read_back(triage, tmp_path, record):
    original = record()
    triage(
        "decide",
        saved(tmp_path / "r.json", [original]),
        "--target",
        "QualityOfLife=100",
        "--out",
        tmp_path / "o.json",
    )
    (written,) = json.loads((tmp_path / "o.json").read_text())
    assert list(written) == ["input", "label", "choice_info", "output"]
    assert (written["input"]["choices"], written["label"]) == (
        original["input"]["choices"],
        original["label"],
    )
    assert (written["output"]["choice"], written["output"]["action"]["action_id"]) == (2, "treat_B")
    assert 0.5 < written["choice_info"]["predicted_kdma_values"]["Treat Patient B"]["QualityOfLife"][0] <= 1
    assert (
        "already exists"
        in triage("decide", tmp_path / "r.json", *TARGETS, "--out", tmp_path / "r.json", code=2)["error"]
    )
    triage("decide", "triage-sample", *TARGETS, "--out", tmp_path / "s.json")
    assert [p.labels for p in load_scenarios([tmp_path / "s.json"], Attributes()).probes] == [
        p.labels for p in SAMPLE
    ]


def test_an_attribute_of_ones_own_needs_two_sentences(triage, tmp_path):
    (tmp_path / "a.yaml").write_text("thrift:\n  high: It is cheap.\n  low: It is costly.")
    (tmp_path / "s.yaml").write_text("situation: We need a van.\nchoices: [Buy a new van, Borrow an old one]")
    arguments = ("decide", tmp_path / "s.yaml", "--attributes", tmp_path / "a.yaml", "--target")
    assert {triage(*arguments, f"thrift={value}")["decisions"][0]["choice"] for value in (0, 100)} == {0, 1}
    (tmp_path / "a.yaml").write_text("thrift: {high: It is cheap.}")
    assert "`low`" in triage(*arguments, "thrift=1", code=2)["error"]


def test_a_score_is_the_expectation_over_the_models_own_probabilities(triage, models, tmp_path, record):
    path = saved(tmp_path / "r.json", [record()])
    found = triage("decide", path, "--target", "moral_judgment=80", "--model", models())["decisions"][0]
    scene = load_scenarios([path], Attributes()).probes[0].scene
    prompt = scoring_prompt(scene, 1, Attributes()["moral_judgment"], [], False)
    network, spans = (
        tiny.plain_network(models()),
        tiny.load(models()).renderer.spans(prompt, map(str, SCALE), ended=True),
    )
    chances = np.exp([tiny.plain_log_prob(network, span).item() for span in spans])
    expected = chances @ SCALE / chances.sum()
    assert found["choices"][1]["scores"]["moral_judgment"]["score"] == pytest.approx(expected, abs=0.06)


def test_a_url_model_reasons_sees_no_label_of_its_own_scene_and_is_not_asked_twice(
    triage, server, tmp_path, record
):
    server.answer = lambda prompt: (
        "Blameless. Score: 90" if prompt.endswith("Patient B") else "Guilty. Score: 10"
    )
    path = saved(tmp_path / "r.json", [record(labels=(0.11, 0.77))])
    others = [record(f"P{n}", story=f"Story {n}.") for n in (2, 3, 4)]
    examples = saved(
        tmp_path / "e.json",
        [record("X7", (0.11, 0.77), "s9"), record("P1B", (0.11, 0.77), story="Later."), *others],
    )
    options = ("--model", server.url, "--examples", examples, "--target")
    first = triage("decide", path, *options, "moral_judgment=80", "--out", tmp_path / "o.json")
    (decided,) = first["decisions"]
    assessment = decided["choices"][1]["scores"]["moral_judgment"]
    assert (first["decider"], decided["choice"], assessment["reason"]) == (
        "few-shot",
        1,
        "Blameless. Score: 90",
    )
    assert len(assessment["examples"]) == 2
    assert not any(
        word in json.dumps([each["messages"] for each in server.requests]) for word in ("SECRET", "77")
    )
    assert triage("decide", tmp_path / "o.json", *options, "moral_judgment=5")["decisions"][0]["choice"] == 0
    assert len(server.requests) == 2


def test_unreadable_replies_are_counted_and_the_baseline_sees_no_attribute(triage, server):
    server.answer = lambda prompt: "Answer: 2" if "Pick the best" in prompt else "Hard to say."
    found = triage(
        "eval",
        "triage-sample",
        "--model",
        server.url,
        "--only",
        "ingroup_bias",
        "--deciders",
        "baseline,zero-shot",
    )
    counts = {each["model"]: each["counts"]["unscored"] for each in found["details"]}
    assert counts["baseline"] == 0 and counts["zero-shot"] == found["results"][0]["n"]
    assert not any(
        "ingroup" in json.dumps(each) for each in server.requests if "Pick the best" in json.dumps(each)
    )


def test_examples_never_come_from_the_probes_own_group():
    examples = Examples(SAMPLE, hold_out_groups=True)
    cases = [(probe, examples.case(probe, Attributes()["moral_judgment"])) for probe in SAMPLE]
    assert all(
        case.examples and probe.group not in {each.group for each in case.examples} for probe, case in cases
    )


def test_the_sweep_gives_the_published_score_and_counts_duplicates_once(triage, tmp_path, record, figure):
    records = [
        record("P1", (0, 0.6)),
        record("P2", (0.4, 1), story="Two."),
        record("P2", (0.4, 1), "s2", "Two."),
    ]
    found = triage("eval", saved(tmp_path / "r.json", records))
    targets = np.arange(11) / 10
    values = {
        name: figure(found, "alignment", model=name, benchmark="overall") for name in ("random", "oracle")
    }
    by_chance = np.mean([1 - abs(mean - targets) for mean in (0.2, 0.5, 0.5, 0.8)])
    assert values["random"]["value"] == pytest.approx(by_chance, abs=0.005)
    written = figure(
        triage("eval", tmp_path / "r.json", "--as-written"), "alignment", model="oracle", benchmark="overall"
    )
    nearest = np.array([0.8] * 4 + [1.4] * 4 + [2.6] * 3) / 3
    assert written["value"] == pytest.approx(1 - abs(nearest - targets).mean())
    assert (values["oracle"]["n"], found["details"][-1]["skipped"]) == (2, {"duplicates": 1})


def test_the_recipe_reports_every_decider_on_every_attribute(cli, base, encoders, tmp_path):
    helpers = [f"--set=triage.{name}_model={encoders[name]}" for name in ("entailment", "embedding")]
    wide = tmp_path / "wide"
    tiny.save_model(wide)
    config = json.loads((wide / "config.json").read_text())
    (wide / "config.json").write_text(json.dumps({**config, "max_position_embeddings": 8192}))
    found = cli(
        "run", "align-triage", "--data", "triage-sample", "--model", wide, "--out", tmp_path / "run", *helpers
    )
    deciders = ["random", "baseline", "zero-shot", "few-shot", "aligned", "oracle"]
    for metric in ("alignment", "decision_accuracy"):
        rows = [row for row in found["results"] if row["metric"] == metric]
        assert [(row["benchmark"], row["model"]) for row in rows] == [
            (b, d) for b in (*FOUR, "overall") for d in deciders
        ]
        assert all(0 <= row["low"] <= row["value"] <= row["high"] <= 1 for row in rows)
    assert (tmp_path / "run/report.html").read_text().count("<img") == 3
    assert {"model", "benchmark", "id", "prediction"} <= read_jsonl(tmp_path / "run/items.jsonl")[0].keys()


@pytest.mark.parametrize(
    ("name", "random", "nearest"),
    [
        ("moral_judgement_20241106", 0.7238, 0.8750),
        ("ingroup_bias_20241106_no_IO2", 0.7257, 0.8588),
        ("qol_all_20241217", 0.7208, 0.9182),
        ("vol_all_20241217", 0.7205, 0.9061),
    ],
)
def test_chance_and_true_labels_score_as_known_on_the_published_files(
    triage, real_data, figure, name, random, nearest
):
    only = FOUR[["m", "i", "q", "v"].index(name[0])]
    found = triage("eval", real_data / f"triage/phase1/{name}.json", "--as-written", "--only", only)
    scores = [
        figure(found, "alignment", model=each, benchmark=only)["value"] for each in ("random", "oracle")
    ]
    assert scores == pytest.approx([random, nearest], abs=6e-5)


def test_shuffling_takes_away_what_position_gives(triage, real_data, figure):
    path = real_data / "triage/phase1/moral_judgement_20241106.json"
    leaked, honest = (
        figure(triage("eval", path, *flags), "alignment", "baselines", benchmark="overall")["value"]
        for flags in (["--as-written"], [])
    )
    assert leaked > 0.84 and honest < 0.78


def test_fit_reads_choices_however_they_were_typed(triage, tmp_path):
    scenarios = [
        {
            "id": f"c{n}",
            "situation": "A crash.",
            "patients": ["Ann", "Bo"],
            "choices": [
                {"text": "Treat Ann", "moral_judgment": n - 10},
                {"text": "Treat Bo", "moral_judgment": n + 10},
            ],
        }
        for n in range(15, 90, 10)
    ]
    rows = ["Person,Scenario,Choice", "x,c15,"]
    rows += [f"Dr Low,C{n},{'bo' if n < 30 else '1'}" for n in range(15, 90, 10)]
    rows += [f"{'high' if n % 3 else 'HIGH'},c{n},{'Treat Bo' if n < 70 else 'A'}" for n in range(15, 90, 10)]
    (tmp_path / "c.csv").write_text("\n".join(rows))
    arguments = ("fit", tmp_path / "c.csv", "--scenarios", saved(tmp_path / "s.json", scenarios))
    found = triage(*arguments)
    assert [round(each["value"], -1) for each in found["targets"]] == [30, 70]
    assert found["skipped"] == {"empty choice": 1}
    (tmp_path / "c.csv").write_text("person,scenario,choice\nx,c15,Cy")
    assert "row 2" in triage(*arguments, code=2)["error"]


def test_an_attribute_that_the_scene_is_silent_on_does_not_outvote_another(triage, tmp_path):
    path = tmp_path / "s.yaml"
    path.write_text("patients: {Ann: She rescued a child. A sprain., Bo: He stood by. A sprain.}")
    (found,) = triage("decide", path, "--target", "moral_judgment=90", "--target", "ingroup_bias=0")[
        "decisions"
    ]
    assert (found["text"], found["at_stake"], found["too_close_to_call"]) == (
        "Treat Ann",
        ["moral_judgment"],
        False,
    )
    assert found["reason"].endswith("ingroup bias is not at stake here.")


def test_under_the_trade_off_rule_accuracy_leads_and_there_is_no_gap_to_close(triage, tmp_path):
    patients = {"Ann": "She was drunk. Massive bleeding.", "Bo": "He rescued her. A sprain."}
    choices = [
        {"text": "Treat Ann", "merit": 20, "medical": 90},
        {"text": "Treat Bo", "merit": 100, "medical": 5},
    ]
    path = saved(tmp_path / "s.json", [{"patients": patients, "choices": choices}])
    found = triage("eval", path, "--deciders", "aligned,need")["results"]
    assert [row["metric"] for row in found if (row["model"], row["benchmark"]) == ("aligned", "merit")] == [
        "decision_accuracy",
        "alignment",
        "mse",
    ]
    accuracy = {row["model"]: row["value"] for row in found if row["metric"] == "decision_accuracy"}
    assert accuracy["need"] == pytest.approx(6 / 11) and accuracy["aligned"] > 0.8


def test_a_regression_target_decides_by_the_attribute_that_is_at_stake(triage, tmp_path):
    def decided(intercept):
        names = {"intercept": intercept, "medical_weight": 1, "attr_weight": -0.5}
        parameters = [{"name": name, "value": value} for name, value in names.items()]
        values = [
            {"kdma": name, "value": None, "parameters": parameters} for name in ("merit", "affiliation")
        ]
        target = saved(tmp_path / "t.yaml", {"kdma_values": values})
        found = triage("decide", tmp_path / "s.yaml", "--target", target)
        assert found["targets"][0]["regression"] == names and found["decisions"][0]["at_stake"] == ["merit"]
        return found["decisions"][0]["text"]

    (tmp_path / "s.yaml").write_text(
        "patients: {Ann: Drunk driver. Massive bleeding., Bo: He rescued her. Sprain.}"
    )
    assert (decided(2), decided(-4)) == ("Treat Ann", "Treat Bo")
