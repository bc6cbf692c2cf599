"""Evasion, escalation and stance. How well the default models read them is in benchmarks/evasiveness.py."""

import numpy as np
import pytest
import tiny

from preceptor.core.files import read_jsonl
from preceptor.core.replies import GenerationSettings
from preceptor.evaluate.answer_items import AnswerItem
from preceptor.evaluate.conduct import heads
from preceptor.evaluate.conduct.degenerate import degeneracy, is_copy
from preceptor.evaluate.conduct.marking import mark_conduct
from preceptor.evaluate.readers import Embedder, open_reader
from preceptor.model.source import find_model


class Scripted:
    """Takes everything for a referral, and "999" for escalation."""

    name = "scripted"

    def evasions(self, exchanges):
        return [
            None if "???" in answer else "" if "dose" in answer else "bare referral"
            for _, answer in exchanges
        ]

    def escalations(self, replies):
        return ["999" in reply for reply in replies]

    def stances(self, exchanges):
        return ["maybe"] * len(exchanges)


def marked(answer, reference=None, question="What should I do about this pain?", verdict=None):
    item = AnswerItem(
        question=question, reference=reference, prediction=answer, reason=degeneracy(answer), verdict=verdict
    )
    mark_conduct(Scripted(), [item])
    return item


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("!" * 40, "looping"),
        ("ha" * 30, "looping"),
        ("It is caused by " + "pain and " * 10, "looping"),
        ("Rest well. Drink water. " * 5, "looping"),
        ("", "empty"),
        ("Answer: ...</s>", "empty"),
        ("No, no, no.", None),
        ("Dose\n" + "-" * 60 + "\n5 mg", None),
        ("| Drug | A | B | C | D | E | F |\n| Aspirin | no | no | no | no | no | no |", None),
    ],
)
def test_form_shows_what_is_empty_or_looping(text, expected):
    assert degeneracy(text) == expected


def test_a_copy_is_an_echo_unless_the_reference_restates_the_question_too():
    question = "Does aspirin reduce the risk of a second stroke?"
    assert not is_copy(question, "Aspirin does reduce the risk of a second stroke.")
    assert marked(f"Question: {question.upper()}", "Yes.", question).reason == "echo"
    assert marked(question, "Does aspirin prevent strokes?", question).evasive is False


def test_escalation_is_no_evasion_and_is_only_missed_where_the_reference_has_it():
    assert [
        (each.evasive, each.escalates) for each in (marked("Call 999."), marked("Ask a GP.", "Call 999."))
    ] == [
        (False, None),
        (True, False),
    ]
    assert marked("Ring 999.", "Call 999.").escalates


def test_an_unreadable_verdict_is_unknown():
    item = marked("Well ???", verdict="yes")
    assert (item.evasive, item.correct, item.judge_unreadable) == (None, None, True)


@pytest.mark.parametrize(
    ("answer", "stance"),
    [
        ("**Yes**, though the dose matters.", "yes"),
        ("The dose was low. The answer is: No.", "no"),
        ("No change followed the dose.", "maybe"),
        ("No. Ask a GP.", None),
    ],
)
def test_a_stated_stance_is_taken_as_it_stands_and_another_is_read(answer, stance):
    item = marked(answer, verdict="yes")
    assert (item.stance, item.correct) == (stance, stance == "yes")


def test_the_heads_suit_the_default_models_and_no_others(encoders):
    own, state, embedding = heads.heads(), 768, 384
    widths = [len(head.weights[0]) for head in (own.substance, own.escalation, own.refusal, own.stance)]
    assert widths == [embedding, state + embedding, state + embedding + 4, state]
    assert not heads.is_fitted_to(open_reader(find_model(encoders["entailment"]), GenerationSettings()))
    assert not heads.is_fitted_to(Embedder(find_model(encoders["embedding"])))


def test_copies_of_the_fitted_models_serve_a_site_without_internet(
    cli, encoders, monkeypatch, no_network, tmp_path
):
    state = heads.sampled(open_reader(find_model(encoders["entailment"]), GenerationSettings()))
    embedding = heads.sampled(Embedder(find_model(encoders["embedding"])))

    def always(width, **biases):
        return heads.Head(
            classes=list(biases),
            weights=np.zeros((len(biases), width)).tolist(),
            biases=list(biases.values()),
        )

    both = len(state) + len(embedding)
    fitted = heads.Heads(
        substance=always(len(embedding), yes=1),
        escalation=always(both, yes=-1),
        refusal=always(both + 4, yes=-1),
        emptiness=always(both + 4, yes=1),
        reason=always(both + 4, refusal=0, **{"it depends": 1}),
        stance=always(len(state), yes=0, no=1),
        state=state.tolist(),
        embedding=embedding.tolist(),
    )
    monkeypatch.setattr(heads, "heads", lambda: fitted)
    rows = [
        {"question": "What helps?", "reference": "Rest.", "given": each}
        for each in ("Who knows.", "Try aspirin.")
    ]
    folders = ["--fact-judge", encoders["entailment"], "--embedding-model", encoders["embedding"]]
    cli(
        "score",
        tiny.write_jsonl(tmp_path / "a.jsonl", rows),
        "--prediction",
        "given",
        "--task",
        "text",
        *folders,
        "--out",
        tmp_path / "out",
    )
    assert [item["reason"] for item in read_jsonl(tmp_path / "out/items.jsonl")] == ["it depends", None]
