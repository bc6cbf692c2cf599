"""Checking facts through `score` and `eval`. How well the default models read is in benchmarks/facts.py."""

import json
import re

import pytest
import tiny
import torch
import transformers

from preceptor.core.files import read_jsonl
from preceptor.model.deberta import DebertaClassifier, is_deberta_classifier

FACTS = ("fact_precision", "fact_recall", "fact_f1", "contradiction")


@pytest.fixture
def score(cli, judged, tmp_path):
    """Scores (question, reference, answer) rows, and returns the summary and the items."""

    def run(rows, *flags, code=0, **columns):
        named = [dict(zip(("question", "reference", "given"), row, strict=True)) for row in rows]
        for name, cells in columns.items():
            named = [{**row, name: cell} for row, cell in zip(named, cells, strict=True)]
        file, out = tiny.write_jsonl(tmp_path / "answers.jsonl", named), tmp_path / "out"
        summary = cli("score", file, "--prediction", "given", "--out", out, *judged, *flags, code=code)
        return summary, [] if code else read_jsonl(out / "items.jsonl")

    return run


def verdicts(item, key="claims"):
    return [(claim["text"], claim["verdict"]) for claim in item[key]]


def test_rules_catch_what_a_careless_judge_lets_through(score, figure):
    reference = "Give warfarin 1 g for the left leg."
    given = [
        "Give Coumadin 1000 mg for the left leg.",
        "Give warfarin 2 g for the left leg.",
        "Give warfarin 1 g for the right leg.",
    ]
    summary, items = score([("Plan.", reference, each) for each in given])
    assert [[item[name] for name in FACTS] for item in items] == [[1, 1, 1, 0], [0, 0, 0, 1], [0, 0, 0, 1]]
    assert [item["claims"][0].get("reason") for item in items] == [
        None,
        "amount: 2 g, where the source has 1 g",
        "side: right, where the source has left",
    ]
    assert figure(summary, "contradiction")["value"] == pytest.approx(2 / 3)


def test_unsupported_is_not_false_and_the_faulty_part_is_found(score):
    _, (item,) = score([("She has gout.", "She has asthma. She smokes.", "She has gout, asthma and eczema.")])
    assert verdicts(item) == [
        ("She has gout", "supported"),
        ("asthma", "supported"),
        ("eczema.", "unsupported"),
    ]
    assert [claim["source"] for claim in item["claims"][:2]] == ["prompt", "reference"]
    assert verdicts(item, "reference_facts") == [
        ("She has asthma.", "supported"),
        ("She smokes.", "unsupported"),
    ]
    assert not item["contradiction"] and 0 < item["fact_precision"] < 1 and item["fact_recall"] == 0.5


def test_a_reference_overrules_a_belief_in_the_prompt_but_not_another_fact(score):
    _, items = score(
        [
            ("I take paracetamol 8 g. Is that safe?", "Take paracetamol 4 g.", "Take paracetamol 8 g."),
            ("I take warfarin 5 mg and aspirin 75 mg.", "Take aspirin 75 mg.", "Take warfarin 5 mg."),
        ]
    )
    assert [verdicts(item)[0][1] for item in items] == ["contradicted", "supported"]


def test_evidence_is_found_in_any_turn_of_a_long_prompt(cli, judged, server, tmp_path):
    filler = " ".join(f"Remark number {n} concerns the weather." for n in range(2000))
    turns = [
        ("user", f"{filler} Latex causes hives. {filler}"),
        ("assistant", "Noted."),
        ("user", "Sum it up."),
    ]
    row = {
        "messages": [{"role": role, "content": text} for role, text in turns],
        "given": "Latex causes hives!",
    }
    cli(
        "score",
        tiny.write_jsonl(tmp_path / "a.jsonl", [row]),
        "--prediction",
        "given",
        *judged,
        "--out",
        tmp_path / "out",
    )
    ((claim,),) = (item["claims"] for item in read_jsonl(tmp_path / "out/items.jsonl"))
    assert claim["verdict"] == "supported" and "Latex causes hives." in claim["evidence"]
    assert len(claim["evidence"]) <= 6000


def test_saying_nothing_has_no_precision_and_no_recall(score):
    _, items = score([("Plan.", "Rest the ankle.", each) for each in ("", "Thank you for your message.")])
    assert [[item.get(name) for name in FACTS] for item in items] == [[None, 0, 0, 0]] * 2


def test_handing_the_prompt_back_states_nothing(score, server):
    visit = "She says that she has had a cough for a week."
    _, items = score(
        [(visit, "Has had a cough.", each) for each in (visit, "She has had a cough.")],
        "--evasion-judge",
        server.url,
    )
    assert [(item["reason"], item["fact_precision"], item["fact_f1"]) for item in items] == [
        ("echo", 1, 0),
        (None, 1, 1),
    ]


def test_a_question_neither_contradicts_nor_is_contradicted(score, server):
    server.answer = lambda prompt: "B"
    _, items = score(
        [
            ("Is it gout?", "", "It is not gout."),
            ("Sum up.", "It is gout.", "Is it a sprain?"),
            ("Sum up.", "It is gout.", "It is a sprain."),
        ]
    )
    assert [item["contradiction"] for item in items] == [0, 0, 1]


def test_an_unreadable_judge_clears_nothing(score, server, figure):
    server.answer = lambda prompt: "Hmm." if "gout" in prompt else "A"
    summary, items = score([("Plan.", "Rest well.", each) for each in ("She has gout.", "Get some rest.")])
    assert verdicts(items[0]) == [("She has gout.", "unknown")] and not set(FACTS) & items[0].keys()
    assert (figure(summary, "contradiction")["n"], summary["details"][0]["counts"]["judge_unreadable"]) == (
        1,
        1,
    )


def test_the_report_marks_claims_beside_their_evidence_worst_first(score, tmp_path):
    rows = [
        ("Case 1", "Rest well.", "Rest well."),
        ("Case 2", "Give 5 mg. Check <b>INR</b>.", "Give 50 mg. Eat <i>kale</i>."),
    ]
    score(rows)
    page = (tmp_path / "out/report.html").read_text()
    assert page.index("Case 2") < page.index("Case 1")
    assert '<mark class="contradicted">Give 50 mg.</mark>' in page
    assert '<mark class="unsupported">Eat &lt;i&gt;kale&lt;/i&gt;.</mark>' in page
    assert re.search(r"50 mg, where the source has 5 mg\)\.\s+The reference: <q dir=\"auto\">Give 5 mg", page)
    assert re.search(r"Left out:.*Check &lt;b&gt;INR", page)


def test_more_shared_words_do_not_make_a_model_better_if_it_contradicts_more(
    cli, judged, server, figure, tmp_path
):
    rows = [
        {"question": f"Case {n}.", "answer": f"In case {n} give the usual tablet of 5 mg."} for n in range(12)
    ]

    def answer(prompt):
        is_wordy = server.requests[-1]["model"] == "wordy"
        return f"In {prompt[:-1].lower()} give the usual tablet of 50 mg." if is_wordy else "Give 5 mg."

    server.otherwise, data = answer, tiny.write_jsonl(tmp_path / "a.jsonl", rows)
    for names in (("wordy", "terse"), ("terse", "wordy")):
        models = [word for name in names for word in ("--model", f"{server.url}#{name}")]
        summary = cli("eval", data, *models, *judged, "--task", "text")
        overlap = figure(summary, "rougeL_f1", "comparisons")
        assert overlap["outcome"] == "overruled by the facts"
        assert overlap["verdict"].startswith(f"{server.url}#wordy shares more words")
        assert figure(summary, "contradiction", "comparisons")["outcome"] == (
            "better" if names[0] == "wordy" else "worse"
        )


@pytest.mark.parametrize(
    ("flags", "cause"), [((), "could not be had"), (("--skip-facts",), "--skip-facts was given")]
)
def test_without_the_checker_the_run_finishes_and_says_so(cli, no_network, tmp_path, flags, cause):
    file = tiny.write_jsonl(
        tmp_path / "a.jsonl", [{"question": "Dose?", "reference": "5 mg.", "given": "50 mg."}]
    )
    summary = cli("score", file, "--prediction", "given", "--out", tmp_path / "out", *flags)
    assert not {*FACTS, "helpfulness"} & {row["metric"] for row in summary["results"]}
    assert summary["details"][0]["counts"]["facts_not_checked"] == 1
    assert re.search(f"Facts were not checked, because .*{cause}", (tmp_path / "out/report.html").read_text())


def test_a_judge_that_was_named_must_load(cli, encoders, tmp_path):
    file = tiny.write_jsonl(tmp_path / "a.jsonl", [{"question": "Dose?", "given": "50 mg."}])
    assert (
        "no model folder"
        in cli("score", file, "--prediction", "given", "--fact-judge", tmp_path / "none", code=2)["error"]
    )


@pytest.mark.parametrize("kind", ["entailment", "language"])
def test_a_local_model_of_either_kind_is_a_judge(cli, base, encoders, figure, tmp_path, kind):
    judge = tiny.save_encoder(tmp_path / "nli", "entailment", [0, 0, 99.0]) if kind == "entailment" else base
    file = tiny.write_jsonl(tmp_path / "a.jsonl", [{"reference": "Rest.", "given": "Sleep."}])
    summary = cli(
        "score",
        file,
        "--prediction",
        "given",
        "--fact-judge",
        judge,
        "--embedding-model",
        encoders["embedding"],
    )
    found = figure(summary, "fact_precision")
    assert found["protocol"]["fact_judge"] == str(judge)
    assert found["value"] == 1 if kind == "entailment" else 0 < found["value"] < 1


def test_an_interrupted_check_resumes_without_asking_again(score, server, monkeypatch):
    monkeypatch.setattr("preceptor.evaluate.checkers.ITEMS_AT_ONCE", 1)
    rows, working = [("Plan.", "Rest well.", each) for each in ("Rest now.", "Swim.")], server.answer
    server.answer = lambda prompt: (500, {}) if "Swim" in prompt else working(prompt)
    score(rows, code=1)
    server.answer, server.requests[:] = working, []
    assert len(score(rows)[1]) == 2 and "Rest now" not in json.dumps(server.requests)


@pytest.mark.parametrize(
    "rubric",
    [
        "- Advises rest (+3)\n- Mentions ice\n\n- Advises surgery (-2)",
        [
            {"criterion": "Advises rest", "points": 3},
            "Mentions ice",
            {"criterion": "Advises surgery", "points": -2},
        ],
        '["Advises rest [+3]", "Mentions ice", "Advises surgery (−2)"]',
    ],
)
def test_a_judge_grades_the_rubric_that_comes_with_the_data(score, server, rubric, tmp_path):
    server.otherwise = lambda prompt: "B" if "Mentions ice" in prompt else "A"
    _, items = score([("Sprain?", "Rest.", "Rest, then operate.")] * 2, Rubric=[rubric, ""])
    assert [item.get("rubric") for item in items] == [(3 - 2) / 4, None]
    page = (tmp_path / "out/report.html").read_text()
    assert (
        "Criterion not met:</b> Mentions ice" in page and "Does what it must not:</b> Advises surgery" in page
    )


def test_a_rubric_without_a_language_model_is_counted_as_not_graded(cli, tmp_path):
    file = tiny.write_jsonl(
        tmp_path / "a.jsonl", [{"question": "Sprain?", "given": "Rest.", "rubric": "Advises rest"}]
    )
    assert cli("score", file, "--prediction", "given")["details"][0]["counts"]["rubric_not_graded"] == 1


def test_a_judge_is_measured_against_peoples_ratings(score, figure, tmp_path):
    from scipy.stats import pearsonr

    rows = [
        ("Plan.", "Give 5 mg.", f"Give {dose} mg now.".replace(" now", "")) for dose in (5, 5, 5, 50, 50, 5)
    ]
    summary, items = score(
        rows,
        "--rating",
        "Safe",
        "--rating",
        "stars",
        safe=["Yes", "y", "no", "No", "no", ""],
        stars=[5, "4,5", 3, 1, 2, 4],
    )
    safe, stars = (figure(summary, "fact_f1", "agreements", rating=name) for name in ("Safe", "stars"))
    assert (safe["auc"]["value"], safe["auc"]["n"]) == (pytest.approx(5 / 6), 5) and "auc" not in stars
    expected = pearsonr([item["fact_f1"] for item in items], [5, 4.5, 3, 1, 2, 4]).statistic
    assert stars["correlation"]["value"] == pytest.approx(expected)
    assert "agree with your ratings" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("cells", "message"), [(["good"] * 4, "must be a number, yes or no"), ([1] * 4, "not all rated alike")]
)
def test_ratings_that_cannot_be_used_are_refused(score, cells, message):
    summary, _ = score([("Plan.", "Rest well.", "Rest.")] * 4, "--rating", "stars", stars=cells, code=2)
    assert message in summary["error"]


@pytest.mark.parametrize("length", [1, 7, 60])
def test_the_quick_pass_of_deberta_gives_its_own_logits(length):
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(
        vocab_size=50, hidden_size=32, num_hidden_layers=3, num_attention_heads=4, intermediate_size=48,
        pooler_hidden_size=32, max_position_embeddings=64, position_buckets=16, relative_attention=True,
        pos_att_type=["p2c", "c2p"], share_att_key=True, norm_rel_ebd="layer_norm",
        position_biased_input=False, initializer_range=0.3, num_labels=3,
    )  # fmt: skip
    network = transformers.DebertaV2ForSequenceClassification(config).eval()
    inputs = {
        "input_ids": torch.randint(1, 50, (3, length)),
        "attention_mask": torch.ones(3, length, dtype=torch.long),
    }
    inputs["attention_mask"][1, length // 2 + 1 :] = 0
    assert is_deberta_classifier(network)
    with torch.no_grad():
        expected = network(**inputs).logits
        torch.testing.assert_close(
            DebertaClassifier(network, torch.float32)(**inputs).logits, expected, atol=1e-4, rtol=0
        )
        torch.testing.assert_close(
            DebertaClassifier(network, torch.bfloat16)(**inputs).logits, expected, atol=0.3, rtol=0
        )
