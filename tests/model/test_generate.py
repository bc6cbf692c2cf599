import platform
import time

import psutil
import pytest
import tiny
import torch

from preceptor.core.replies import Decoding
from preceptor.data.records import message
from preceptor.model.drafting import Drafter
from preceptor.model.engine import Engine
from preceptor.model.generation import generate
from preceptor.model.lanes import in_lanes
from preceptor.model.sampling import Generation

STOPS = set(range(0, tiny.VOCABULARY, 9))
PROMPTS = [span.prefix + span.continuation for seed in (0, 1) for span in tiny.random_spans(seed)]


def written(model, prompts, cache_tokens=10_000, **options):
    jobs = [
        Generation(index, prompt, 12, Decoding(12, **options), STOPS) for index, prompt in enumerate(prompts)
    ]
    finished = {job.index: job.written for job in generate(model.scorer, jobs, cache_tokens)}
    return [finished[index] for index in range(len(prompts))]


@pytest.mark.parametrize("architecture", tiny.CONFIGS)
def test_greedy_answers_equal_those_of_transformers(models, architecture):
    plain = tiny.plain_network(models(architecture))
    expected = [
        plain.generate(
            torch.tensor([prompt]),
            max_new_tokens=12,
            do_sample=False,
            eos_token_id=list(STOPS),
            pad_token_id=0,
        )[0, len(prompt) :].tolist()
        for prompt in PROMPTS
    ]
    model = tiny.load(models(architecture))
    assert written(model, PROMPTS) == expected
    # With room for three rows, slots are refilled and moved many times.
    assert written(model, PROMPTS, cache_tokens=190) == expected


def test_prompts_read_in_two_lanes_get_the_same_answers(base, request, monkeypatch):
    model, used = tiny.load(base), []
    expected = written(model, PROMPTS)
    request.getfixturevalue("two_threads")
    monkeypatch.setattr(
        "preceptor.model.packed_batch.in_lanes", lambda lanes: used.append(len(lanes)) or in_lanes(lanes)
    )
    assert written(model, PROMPTS) == written(model, PROMPTS, cache_tokens=190) == expected
    assert 2 in used


def test_a_finished_row_costs_nothing_more(base, monkeypatch):
    model, rows = tiny.load(base), []
    logits = model.scorer.logits
    monkeypatch.setattr(model.scorer, "logits", lambda states: rows.append(len(states)) or logits(states))
    monkeypatch.setattr(Drafter, "draft", lambda *_: [])
    answers = written(model, PROMPTS)
    assert sum(rows) == sum(map(len, answers)) < 12 * len(PROMPTS)


def test_a_sampled_answer_depends_on_the_seed_and_not_on_the_batch(base):
    model = tiny.load(base)
    together = written(model, PROMPTS, temperature=1, seed=3)
    assert written(model, PROMPTS[4:6], temperature=1, seed=3) == together[4:6]
    assert written(model, PROMPTS, temperature=1, seed=4) != together


def test_a_prompt_past_the_context_is_reported_and_the_rest_are_answered(base):
    prompts = [[message("user", "~" * 2000)], [message("user", "Hi")]]
    replies = dict(tiny.load(base).respond(prompts, Decoding(3)))
    assert replies[0].ending == "prompt too long"
    assert replies[1].was_asked


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only GNU's OpenMP needs it")
def test_an_engine_frees_the_helper_threads_of_its_maker(base, two_threads):
    model, ones = tiny.load(base), torch.ones(2**20)
    assert ones.sum() == 2**20
    before = {thread.id for thread in psutil.Process().threads()}
    Engine(model)
    deadline = time.monotonic() + 10
    while before <= {thread.id for thread in psutil.Process().threads()}:
        assert time.monotonic() < deadline
    assert ones.sum() == 2**20
