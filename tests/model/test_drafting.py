"""Drafts, the cache's size and reading in pieces change speed, and never an answer."""

import queue
import random

import pytest
import tiny
import torch
from emulated_gpu import Counted, emulated

from preceptor.core.replies import Decoding
from preceptor.core.task_spec import TaskSpec
from preceptor.data.records import message
from preceptor.model.drafting import Drafter
from preceptor.model.engine import Engine, Question
from preceptor.model.generation import generate
from preceptor.model.packed_batch import PackedBatch
from preceptor.model.packed_row import KVCache
from preceptor.model.sampling import Generation

PROMPTS = [span.prefix + span.continuation for seed in (0, 1) for span in tiny.random_spans(seed)]
STOPS = set(range(0, tiny.VOCABULARY, 23))


def written(model, **options):
    jobs = [
        Generation(index, prompt, 20, Decoding(20, **options), STOPS) for index, prompt in enumerate(PROMPTS)
    ]
    list(generate(model.scorer, jobs, 10_000))
    return [job.written for job in jobs]


@pytest.fixture
def passes(monkeypatch):
    """Gives the number of tokens in each pass of a model."""

    def watch(model):
        sizes, own = [], model.scorer.hidden_states
        monkeypatch.setattr(
            model.scorer,
            "hidden_states",
            lambda tokens, *rest: sizes.append(len(tokens)) or own(tokens, *rest),
        )
        return sizes

    return watch


@pytest.mark.parametrize("options", [{}, {"temperature": 1, "top_p": 0.9, "repetition_penalty": 1.3}])
@pytest.mark.parametrize("architecture", tiny.FAST)
def test_drafts_that_are_partly_right_save_passes_and_change_no_answer(
    models, architecture, options, monkeypatch, passes
):
    model, draw = tiny.load(models(architecture)), random.Random(0)
    sizes = passes(model)
    monkeypatch.setattr(Drafter, "draft", lambda *_: [])
    expected, undrafted = written(model, **options), len(sizes)

    def partly_right(drafter, _, room):
        own = drafter._generation
        ahead = expected[own.index][len(own.written) :][: draw.randrange(1, 5)]
        return [*ahead, *(draw.randrange(tiny.VOCABULARY) for _ in range(draw.randrange(3)))][:room]

    monkeypatch.setattr(Drafter, "draft", partly_right)
    assert written(model, **options) == expected
    assert len(sizes) - undrafted < 0.75 * undrafted


def test_a_draft_goes_on_from_the_longest_match_and_keeps_within_the_allowance():
    def draft(allowance, least=0.1):
        generation = Generation(0, (1, 2, 3, 4, 5, 6, 7, 9, 4, 8, 0), allowance, Decoding(allowance))
        generation.written += [1, 2, 3, 4]
        return Drafter(generation).draft(least, 99)

    assert draft(99)[:3] == [5, 6, 7]
    assert (draft(7), draft(5), draft(99, least=0.9)) == ([5, 6], [], [])


def test_what_a_schema_forces_is_drafted(base, monkeypatch, passes):
    model, name = tiny.load(base), "the dose that is safe to take daily"
    schema = {"type": "object", "properties": {name: {"type": "boolean"}}, "required": [name]}
    decoding = Decoding(60).following(TaskSpec(name="json", json_schema=schema))
    sizes, asked = passes(model), [[message("user", "Hi")]]
    drafted, fewer = list(model.respond(asked, decoding)), len(sizes)
    monkeypatch.setattr(Drafter, "draft", lambda *_: [])
    assert list(model.respond(asked, decoding)) == drafted and name in drafted[0][1].text
    assert fewer < 0.7 * (len(sizes) - fewer)


def test_on_a_gpu_a_step_takes_as_many_operators_for_any_batch_and_with_an_adapter(
    base, tmp_path, monkeypatch
):
    def operators(folder, count):
        batch = PackedBatch(tiny.load(folder, frozen=True).scorer, count, KVCache())
        decoding = Decoding(9, temperature=1, top_p=0.9, top_k=50)
        batch.admit([Generation(index, tuple(range(9, 12 + index)), 9, decoding) for index in range(count)])
        with Counted() as counted:
            batch.step()
        return counted.operators

    adapted = tiny.trained(base, tmp_path)
    monkeypatch.setattr(Drafter, "draft", lambda *_: [])
    with emulated():
        assert operators(base, 2) == operators(base, 40) == operators(adapted, 40)


def answers(engine, prompts, tokens=20):
    """The tokens of each answer, and the order in which the answers ended."""
    pieces = queue.SimpleQueue()
    requests = [
        engine.submit(Question(prompt, Decoding(tokens)), lambda piece, n=number: pieces.put((n, piece)))
        for number, prompt in enumerate(prompts)
    ]
    order = []
    while len(order) < len(prompts):
        number, piece = pieces.get(timeout=60)
        assert piece.ending != "error"
        order += [number] if piece.ending else []
    engine.close()
    return [request.generation.written for request in requests], order


def test_requests_that_outgrow_the_cache_wait_and_go_on_where_they_were(base, monkeypatch):
    model, prompts, held = tiny.load(base), PROMPTS[:6], []
    expected, _ = answers(Engine(model), prompts, 150)
    monkeypatch.setattr(model, "cache_tokens", lambda: 400)
    step = PackedBatch.step
    monkeypatch.setattr(
        PackedBatch,
        "step",
        lambda batch: held.append([each.length for each in batch.generations]) or step(batch),
    )
    assert answers(Engine(model), prompts, 150)[0] == expected
    assert max(map(len, held)) > 2 and all(len(each) * max(each) <= 400 for each in held)


def test_a_short_request_does_not_wait_for_a_long_prompt(base, passes):
    model = tiny.load(base)
    prompts = [tuple(random.Random(0).choices(range(7, tiny.VOCABULARY), k=900)), PROMPTS[0]]
    expected = [answers(Engine(model), [prompt])[0][0] for prompt in prompts]
    model.scorer.row_tokens, sizes = 40, passes(model)
    assert answers(Engine(model), prompts) == (expected, [1, 0])
    assert max(sizes) <= 40


def test_what_a_request_shares_with_the_one_before_is_not_read_again(base, passes):
    model, shared = tiny.load(base), tuple(range(10, 110))
    expected, _ = answers(Engine(model), [(*shared, 9, 8)])
    engine = Engine(model)
    answers(engine, [(*shared, 200)])
    sizes = passes(model)
    assert answers(engine, [(*shared, 9, 8)])[0] == expected
    assert sizes[0] == 2


def test_the_cache_follows_its_use(base):
    batch = PackedBatch(tiny.load(base).scorer, 16, KVCache())
    long, short = (Generation(0, (9,) * length, 50, Decoding(50)) for length in (800, 5))
    batch.admit([long, short])
    assert batch.cache.count * batch.cache.length <= 4 * 1024
    list(batch.release(lambda each: each is long))
    batch.step()
    assert batch.cache.length == 128


@pytest.mark.parametrize(
    "options", [{}, {"top_p": 0.8}, {"top_k": 3}, {"min_p": 0.3}, {"top_k": 5, "top_p": 0.7}]
)
def test_tokens_are_drawn_with_the_chances_that_transformers_gives(options, monkeypatch):
    from transformers import MinPLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

    from preceptor.model import sampling

    monkeypatch.setattr(sampling, "USUAL_NUCLEUS", 2)
    logits = torch.randn(1, 12, generator=torch.Generator().manual_seed(0))
    scores = logits / 0.7
    for name, warper in (
        ("top_k", TopKLogitsWarper),
        ("top_p", TopPLogitsWarper),
        ("min_p", MinPLogitsWarper),
    ):
        scores = warper(options[name])(None, scores) if name in options else scores
    # Every other row has no limits, and must not be given its neighbour's.
    jobs = [
        Generation(0, (9,), 1, Decoding(1, 0.7, seed, **(options if seed % 2 else {})))
        for seed in range(8000)
    ]
    sampling.write_next(jobs, logits.expand(len(jobs), -1))
    for own, chances in ((jobs[1::2], scores.softmax(1)[0]), (jobs[::2], (logits / 0.7).softmax(1)[0])):
        shares = torch.tensor([job.written[0] for job in own]).bincount(minlength=12) / len(own)
        torch.testing.assert_close(shares, chances, rtol=0, atol=0.025)
        assert not shares[chances == 0].any()
