import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from preceptor.core.files import read_jsonl
from preceptor.core.replies import Decoding, Sample
from preceptor.train.rewards import LEAST_GAP, Candidate, best_pair

PROMPT = "the patient has had a dry cough for three weeks and no fever at all"


def texts(pair):
    return pair and [each.text for each in pair]


def test_samples_differ_repeat_alone_and_share_one_reading_of_their_prompt(base, monkeypatch):
    monkeypatch.setattr("preceptor.model.generation.MAX_BATCH", 6)
    model, decoding, read = tiny.load(base), Decoding(5, temperature=1), []
    prompts = [[{"role": "user", "content": f"{n} {PROMPT}"}] for n in range(3)]
    samples = [Sample(prompt, number) for prompt in prompts for number in range(4)]
    hidden_states = model.scorer.hidden_states
    monkeypatch.setattr(
        model.scorer,
        "hidden_states",
        lambda tokens, *rest: read.append(len(tokens)) or hidden_states(tokens, *rest),
    )
    replies = dict(model.respond(samples, decoding))
    assert sum(read) <= sum(len(model.renderer.prefix(prompt)) for prompt in prompts) + 12 * 5
    assert len({replies[index].text for index in range(4)}) == 4
    assert dict(model.respond(samples[6:7], decoding))[0] == replies[6]


def test_neither_saying_less_nor_copying_nor_stopping_short_wins():
    rejected, fair = (
        Candidate("a wet cough of one week, with fever", 0.2, True),
        Candidate("three weeks of dry cough without fever", 0.7, True),
    )
    easy = [
        Candidate("cough", 1, True),
        Candidate(PROMPT, 1, True),
        Candidate("dry cough, three weeks, no fever and", 1, False),
    ]
    assert texts(best_pair([rejected, fair, *easy], PROMPT, None)) == [fair.text, rejected.text]
    assert texts(best_pair([rejected, easy[1]], PROMPT, reference=PROMPT)) == [PROMPT, rejected.text]


def test_with_a_reference_recall_and_not_length_shows_what_was_left_out():
    rejected = Candidate("a long answer that states half of it", 0.5, True, recall=0.5)
    assert best_pair([rejected, Candidate("terse", 1, True, recall=0.5)], PROMPT, "x")
    assert not best_pair(
        [rejected, Candidate("a long answer that states little of it", 1, True, recall=0.1)], PROMPT, "x"
    )


@given(
    st.lists(st.builds(Candidate, st.sampled_from(["a", "a b c", PROMPT]), st.floats(0, 1), st.booleans()))
)
def test_the_chosen_answer_is_whole_and_clearly_better(candidates):
    if pair := best_pair(candidates, PROMPT, None):
        assert pair[0].is_whole and pair[0].reward >= pair[1].reward + LEAST_GAP - 1e-9


@pytest.fixture
def in_turn(server):
    """Makes the server give these answers to the samples of each question, and judge "cannot" evasive."""

    def answers(*given):
        seeds = {}

        def answer(prompt):
            if "Reply with the letter" in prompt:
                return "B" if "cannot" in prompt and "deal with" in prompt else "A"
            return given[seeds.setdefault(server.requests[-1]["seed"], len(seeds))]

        server.answer = answer
        return ["--model", server.url, "--concurrency", 1, "--samples", len(given)]

    return answers


def test_the_best_sample_is_paired_with_the_worst(cli, in_turn, server, tmp_path):
    data = tiny.write_jsonl(
        tmp_path / "a.jsonl", [{"question": "Sprain?", "answer": "Rest and ice the ankle."}]
    )
    flags = in_turn("Rest and wait.", "Rest and ice the foot.", "Go for a run.")
    cli("pairs", data, *flags, "--reward", "ROUGEL_f1", "--out", tmp_path / "pairs.jsonl")
    (pair,) = read_jsonl(tmp_path / "pairs.jsonl")
    assert [pair[side][0]["content"] for side in ("chosen", "rejected")] == [
        "Rest and ice the foot.",
        "Go for a run.",
    ]
    assert pair["rewards"] == [0.8, 0] and [each["temperature"] for each in server.requests] == [0, 0.8, 0.8]
    assert cli("data", tmp_path / "pairs.jsonl")["kind"] == "preference"


def test_unanswered_messages_give_pairs_under_weighted_rewards(cli, in_turn, server, tmp_path):
    (tmp_path / "inbox.csv").write_text("message\nMy ankle hurts.\nMy knee hurts.\n")
    flags = [*in_turn("I cannot say.", "Rest it well."), "--evasion-judge", f"{server.url}#judge"]
    cli(
        "pairs",
        tmp_path / "inbox.csv",
        *flags,
        "--reward",
        "helpfulness=3,degenerate",
        "--out",
        tmp_path / "pairs.jsonl",
    )
    assert [
        (pair["chosen"][0]["content"], pair["rewards"]) for pair in read_jsonl(tmp_path / "pairs.jsonl")
    ] == [("Rest it well.", [1, 0.25])] * 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--reward", "rougeL_f1"], "without --samples"),
        (["--samples", 2, "--temperature", 0], "would be the same"),
        (["--samples", 2, "--reward", "facts"], "no metric of the text task"),
        (["--samples", 2, "--reward", "helpfulness=-1"], "a weight is a number"),
        (["--samples", 2, "--reward", "fact_f1"], "needs the data's own answers"),
        (["--samples", 2], "could not be had"),
    ],
)
def test_rewards_that_cannot_work_are_refused(cli, server, tmp_path, flags, message):
    (tmp_path / "inbox.csv").write_text("message\nMy ankle hurts.\n")
    assert (
        message
        in cli(
            "pairs",
            tmp_path / "inbox.csv",
            "--model",
            server.url,
            *flags,
            "--out",
            tmp_path / "p.jsonl",
            code=2,
        )["error"]
    )
