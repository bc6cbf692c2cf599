import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pytest
import servers
import tiny
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from preceptor.core.files import read_json, read_jsonl
from preceptor.core.intervals import paired_difference
from preceptor.core.measures import macro_f1
from preceptor.core.task_spec import Calibration
from preceptor.data.records import Chat, Dataset, message
from preceptor.data.splits import split
from preceptor.evaluate.confidence import fitted_temperature
from preceptor.evaluate.examine import score
from preceptor.evaluate.settings import ScoreSettings
from preceptor.evaluate.tasks import task_for
from preceptor.evaluate.tasks.labelling import TFIDF
from preceptor.serve.settings import ServeSettings
from preceptor.serve.start import serve_model
from preceptor.study.store import Study

LABELS = st.sampled_from(["urgent", "not urgent", "A+", "A-", "3"])


def answered(answers, predictions=None, groups=None):
    chats = [
        Chat(
            id=str(n),
            group=groups and groups[n],
            messages=(message("user", f"Message {n}"), message("assistant", answer)),
            prediction=predictions and predictions[n],
        )
        for n, answer in enumerate(answers)
    ]
    return Dataset("rows", chats)


@pytest.mark.parametrize(
    ("answers", "task"),
    [
        (["urgent", "Routine", "URGENT", "routine."], "label"),
        (["1", "2", "2.0", "1", "3", "3"], "label"),
        (["Rest and drink water.", "See your doctor today."] * 5, "text"),
        ([f"{n} mg" for n in range(20)], "text"),
        (["yes"] * 9, "text"),
        (['{"a": 1}', '{"a": 2}', "[]", "{broken"], "json"),
    ],
)
def test_the_task_follows_from_the_answers(answers, task):
    assert task_for(answered(answers)).name == task


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(LABELS, LABELS), min_size=1, max_size=9))
def test_the_figures_equal_scikit_learns(pairs):
    truth, predicted = map(list, zip(*pairs, strict=True))
    dataset = answered(truth, [f" {each.upper()}." for each in predicted])
    dataset.task.name = "label"
    summary = score(dataset, "model", None, ScoreSettings())
    found, (detail,) = {row.metric: row.value for row in summary.results}, summary.details
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))
    names = [{"a+": "A+", "a-": "A-"}.get(label, label) for label in detail.labels]
    assert [row[:-1] for row in detail.confusion] == metrics.confusion_matrix(
        truth, predicted, labels=names
    ).tolist()
    expected = metrics.precision_recall_fscore_support(
        truth, predicted, labels=names, average=None, zero_division=np.nan
    )
    ours = [
        [
            own.precision.value if own.precision else np.nan,
            own.recall.value if own.recall else np.nan,
            own.f1,
            own.n,
        ]
        for own in detail.classes.values()
    ]
    np.testing.assert_allclose(ours, np.transpose(expected))


def test_reversed_labels_score_nothing(cli, tmp_path):
    both = ["urgent", "not urgent"]
    rows = [
        {"question": f"Message {n}", "reference": both[n % 2], "pred": both[1 - n % 2]} for n in range(20)
    ]
    summary = cli("score", tiny.write_jsonl(tmp_path / "a.jsonl", rows), "--prediction", "pred")
    assert {row["metric"]: row["value"] for row in summary["results"]} == {"accuracy": 0, "macro_f1": 0}


def test_a_temperature_is_recovered():
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(3000, 5))
    answers = (logits + random.gumbel(size=logits.shape)).argmax(1)
    assert fitted_temperature((2.5 * logits).tolist(), answers.tolist()) == pytest.approx(2.5, rel=0.08)


@given(st.lists(st.tuples(st.sampled_from([0.3, 0.5, 0.7, 0.9]), st.booleans())), st.floats(0.1, 0.95))
def test_the_rows_above_a_threshold_reach_the_accuracy(rows, accuracy):
    threshold = Calibration(temperature=1, rows=sorted(rows, reverse=True)).threshold(accuracy)
    hits = [hit for confidence, hit in rows if confidence >= threshold]
    assert threshold > 1 or sum(hits) / len(hits) > accuracy


@pytest.mark.parametrize("size", [0.15, 150])
@pytest.mark.parametrize("seed", range(8))
def test_every_class_reaches_every_split(size, seed):
    answers = ["common"] * 950 + ["rare"] * 26 + ["rarer"] * 5
    parts = split(answered(answers).records, {"test": size, "train": None}, seed, strata=answers)
    test, train = (Counter(each.reference for each in parts[name]) for name in ("test", "train"))
    assert (test["rare"], test["rarer"], train["rarer"]) == (4, 1, 4)


@pytest.mark.parametrize("seed", range(5))
def test_old_rows_stay_in_their_splits_and_new_ones_make_up_the_shares(seed):
    answers = ["a", "b", "c"] * 200
    records = answered(answers, groups=[f"patient {n % 500}" for n in range(600)]).records

    def homes(count, earlier=None):
        sizes = {"test": 0.15, "pair": 0.25, "train": None}
        parts = split(records[:count], sizes, seed, strata=answers[:count], homes=earlier)
        return {int(each.id): name for name, part in parts.items() for each in part}

    before = homes(400)
    after = homes(600, before)
    assert before.items() <= after.items() and not before.items() <= homes(600).items()
    assert Counter(after.values()) == {"test": 90, "pair": 150, "train": 360}


def test_a_run_learns_labels_and_reports_them_beside_its_baselines(router):
    assert router["task"] == "label" and [each["name"] for each in router["stages"]] == ["sft", "eval"]
    found = {(row["model"], row["metric"]): row["value"] for row in router["results"] + router["baselines"]}
    assert found["sft", "accuracy"] > 0.9 > found["majority class", "accuracy"]
    assert found[TFIDF, "accuracy"] == 1 and found["sft", "accuracy_answered"] >= 0.8
    assert ("sft", TFIDF) in {(row["a"], row["b"]) for row in router["comparisons"]}
    run = Path(router["run"])
    logged = [line["accuracy"] for line in read_jsonl(run / "metrics.jsonl") if line["split"] == "validation"]
    assert logged[0] < logged[-1]
    assert read_json(run / "run.json")["task"]["labels"] == ["Cardiology", "Dermatology", "Orthopaedics"]
    assert "Accuracy against the share answered" in Path(router["report"]).read_text()


def test_a_new_sheet_is_read_by_the_remembered_columns(cli, router, tmp_path, write_csv, referrals):
    rows = [row[::-1] for row in referrals(12)]
    summary = cli(
        "eval", write_csv(tmp_path / "new.csv", rows), "--model", router["run"], "--out", tmp_path / "exam"
    )
    assert summary["details"][0]["task"] == "label"
    assert read_jsonl(tmp_path / "exam/items.jsonl")[0]["question"] == "Age 20\nLetter 0 on the heart"
    lacking = write_csv(tmp_path / "lacking.csv", [["Letter", "Question"], ["About the knee", "Where to?"]])
    for command in (
        ["eval"],
        ["generate", "--out", tmp_path / "a.csv"],
        ["generate", "--out", tmp_path / "a.jsonl"],
    ):
        assert "lacks the column 'Age'" in cli(*command, lacking, "--model", router["run"], code=2)["error"]


def test_an_accuracy_out_of_reach_makes_every_answer_unsure(
    cli, router, base, tmp_path, write_csv, referrals
):
    data, out = write_csv(tmp_path / "new.csv", referrals(6)), tmp_path / "a.jsonl"
    assert cli("generate", data, "--model", router["run"], "--out", out, "--accuracy", 0.999)["unsure"] == 6
    assert {line["prediction"] for line in read_jsonl(out)} == {"unsure"}
    named = ("--prompt", "Letter", "--answer", "Clinic", "--accuracy", 0.9)
    assert "validation rows" in cli("eval", data, "--model", base, *named, code=2)["error"]


def test_next_months_run_compares_on_what_neither_trained_on(
    cli, router, base, tmp_path, write_csv, referrals
):
    header, *rows = referrals(130)
    data = write_csv(tmp_path / "february.csv", [header, *rows[::-1]])
    columns = ("--prompt", r"Age {Age}\n{Letter}", "--answer", "Clinic")
    later = cli(
        "run",
        "tune",
        "--data",
        data,
        "--model",
        base,
        "--out",
        tmp_path / "run",
        *columns,
        "--set",
        "sft.max_steps=1",
    )
    summary = cli("compare", Path(router["report"]).parent, tmp_path / "run")
    assert {row["n"] for row in summary["comparisons"]} == {router["splits"]["test"]}
    added = later["splits"]["test"] - router["splits"]["test"]
    assert summary["details"][0]["skipped"]["not in every evaluation"] == added > 0


def test_an_export_keeps_the_task(cli, router, tmp_path, write_csv, referrals):
    cli("export", router["run"], "--out", tmp_path / "export", "--skip-audit")
    assert "Dermatology" in (tmp_path / "export/README.md").read_text()
    data, answers = write_csv(tmp_path / "new.csv", referrals(6)), []
    for number, model in enumerate((router["run"], tmp_path / "export")):
        cli("generate", data, "--model", model, "--out", tmp_path / f"{number}.jsonl")
        answers.append(
            [
                (line["prediction"], round(line["confidence"], 3))
                for line in read_jsonl(tmp_path / f"{number}.jsonl")
            ]
        )
    assert answers[0] == answers[1]


def test_chat_asks_for_each_column(router, monkeypatch, capsys):
    from preceptor.cli.main import main

    typed = iter(["24", "Letter 4 on the skin", "/quit"])
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    assert main(["chat", router["run"]]) == 0
    assert "Dermatology (" in capsys.readouterr().out


def test_a_url_model_is_told_the_labels_and_its_reply_is_read(cli, server, tmp_path, write_csv, referrals):
    server.answer = lambda prompt: "**cardiology**." if "heart" in prompt else "Not cardiology"
    data = write_csv(tmp_path / "a.csv", referrals(6))
    summary = cli("eval", data, "--model", server.url, "--prompt", "Letter", "--answer", "Clinic")
    assert (summary["results"][0]["value"], summary["results"][0]["unparsed"]) == (pytest.approx(1 / 3), 4)
    assert "Cardiology; Dermatology" in server.requests[0]["messages"][0]["content"]


def test_a_stray_remark_is_no_label_and_the_card_quotes_no_record(cli, base, tmp_path, write_csv, referrals):
    rows = referrals(30)
    rows[5][3] = "ring Mrs Okafor"
    data, run = write_csv(tmp_path / "Okafor.csv", rows), tmp_path / "run"
    columns = ("--prompt", "Letter", "--answer", "Clinic")
    assert cli("sft", data, "--model", base, "--out", run, *columns, "--max-steps", 1)["skipped"] == {
        "answer is no label": 1
    }
    assert "Okafor" not in json.dumps(read_json(run / "run.json"))
    cli("eval", data, "--model", run, "--out", tmp_path / "exam")
    page = Path(
        cli("card", run, "--out", tmp_path / "card.html", "--use", "Sorting <letters>")["card"]
    ).read_text()
    assert "okafor" not in page.lower() and "on the heart" not in page
    for text in (
        "Sorting &lt;letters&gt;",
        "<th>Dermatology</th>",
        "Supervised fine-tuning",
        "training records examined",
    ):
        assert text in page
    cli("card", run, "--out", tmp_path / "card.html", "--skip-audit")
    (tmp_path / "mine.html").write_text("mine")
    assert (
        "already exists" in cli("card", run, "--out", tmp_path / "mine.html", "--skip-audit", code=2)["error"]
    )


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (["--prompt", "{Letter} {Clinic}"], "gives the answer away"),
        (["--prompt", "{Letter} {Ward}"], "no column 'Ward'"),
        (["--prompt", "Letter", "--task", "labels"], "Did you mean 'label'"),
        (["--prompt", "Letter", "--task", "text", "--accuracy", "0.9"], "--accuracy is for"),
    ],
)
def test_a_mistake_about_the_task_is_named(cli, tmp_path, write_csv, referrals, options, problem):
    data = write_csv(tmp_path / "a.csv", referrals(6))
    assert problem in cli("data", data, "--answer", "Clinic", *options, code=2)["error"]


def test_a_served_model_gives_a_label_with_its_confidence(router):
    with servers.running(serve_model(router["run"], ServeSettings(port=0, name="tiny"))) as served:
        client = httpx.Client(base_url=served["url"], trust_env=False)

        def ask(content, **options):
            body = {"messages": [message("user", content)], "max_tokens": 3, **options}
            return client.post("chat/completions", json=body)

        assert client.get("models").json()["data"][0]["task"]["inputs"]["columns"] == ["Age", "letter"]
        forms = [
            "Age 24\nLetter 4 on the skin",
            json.dumps({"Age": 24, "letter": "Letter 4 on the skin"}),
        ] * 3
        with ThreadPoolExecutor(7) as pool:
            free = pool.submit(ask, "Hello", response_format={"type": "text"})
            choices = [reply.json()["choices"][0] for reply in pool.map(ask, forms)]
        assert {(each["message"]["content"], round(each["confidence"], 3)) for each in choices} == {
            ("Dermatology", round(choices[0]["confidence"], 3))
        }
        assert "confidence" not in free.result().json()["choices"][0]
        assert '"confidence"' in ask(forms[0], stream=True).text
        assert "lacks the column" in ask('{"Age": 24}').json()["error"]["message"]


def test_text_is_remembered_only_where_the_user_chose_it(cli, base, tmp_path, write_csv, referrals):
    labels = write_csv(tmp_path / "labels.csv", referrals(9))
    prose = write_csv(
        tmp_path / "prose.csv", [["Letter", "Clinic"], *([n, f"Send {n} on."] for n in range(9))]
    )
    found = []
    for data in (labels, prose):
        run, columns = tmp_path / data.stem, ("--prompt", "Letter", "--answer", "Clinic")
        cli("sft", data, "--model", base, "--out", run, *columns, "--task", "text", "--max-steps", 1)
        found.append(cli("eval", labels, "--model", run, "--max-new-tokens", 2)["details"][0]["task"])
    assert found == ["text", "label"]


def test_the_card_gives_a_study_of_this_model_and_of_no_other(
    cli, router, base, tmp_path, write_csv, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    data = write_csv(tmp_path / "new.csv", [["Age", "Letter", "Clinic"], [30, "On the heart", "Ward 9"]])
    cli("study", "create", data, "--arm", "reference", "--arm", router["run"], "--out", "ours")
    named = ("--prompt", "Letter", "--answer", "Clinic", "--max-new-tokens", 2)
    cli("study", "create", data, "--arm", "reference", "--arm", base, "--out", "other", *named)
    study = Study(tmp_path / "ours")
    study.add_rater("Rater")
    study.judge(study.raters()["Rater"], 1, "tie", (False, False), "About Mrs Okafor")
    page = Path(cli("card", router["run"], "--out", "card.html", "--skip-audit")["card"]).read_text()
    assert "0 for This model, 1 tie" in page and "Okafor" not in page and "has begun" not in page


def test_a_sharded_model_is_calibrated_as_a_whole_one_is(cli, base, tmp_path, write_csv, referrals):
    data, temperatures = write_csv(tmp_path / "a.csv", referrals(24)), []
    for name, options in (("whole", ()), ("sharded", ("--processes", 2, "--shard"))):
        settings = ("--prompt", "Letter", "--answer", "Clinic", "--max-steps", 2, "--validation", 9, *options)
        cli("sft", data, "--model", base, "--out", tmp_path / name, *settings)
        temperatures.append(read_json(tmp_path / name / "run.json")["task"]["calibration"]["temperature"])
    assert temperatures[0] == pytest.approx(temperatures[1], rel=1e-3) != 1


@given(st.lists(st.tuples(LABELS, LABELS | st.none(), LABELS), min_size=1, max_size=9))
def test_models_that_give_different_labels_can_be_compared(rows):
    truth, first, second = zip(*rows, strict=True)
    a, b = macro_f1(truth, first), macro_f1(truth, second)
    forward, backward = paired_difference(a, b), paired_difference(b, a)
    assert forward.difference == pytest.approx(a.value - b.value)
    assert (forward.low, forward.p) == pytest.approx((-backward.high, backward.p))
