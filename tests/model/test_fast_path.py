import logging
import threading
from unittest.mock import patch

import pytest
import tiny
import torch
from emulated_gpu import Counted, emulated
from hypothesis import given
from hypothesis import strategies as st

from preceptor.model import causal, devices, packed_row, score
from preceptor.model.adapters import add_adapter
from preceptor.model.loading import load_model
from preceptor.model.packing import Span, fill_rows, pack
from preceptor.model.source import find_model

sequences = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=7).map(tuple), min_size=1, max_size=8)


@given(sequences)
def test_a_row_holds_each_distinct_prefix_once_and_spells_every_sequence(batch):
    row = pack(batch)
    assert len(row.tokens) == len(
        {sequence[:end] for sequence in batch for end in range(1, len(sequence) + 1)}
    )
    for sequence, path in zip(batch, row.paths, strict=True):
        assert tuple(row.tokens[place] for place in path) == sequence
        assert [row.positions[place] for place in path] == list(range(len(sequence)))


@given(st.lists(sequences, min_size=1, max_size=6), st.integers(1, 30))
def test_rows_take_every_group_once_and_keep_to_the_budget(groups, budget):
    rows = list(fill_rows(groups, budget))
    assert sorted(index for row in rows for index in row) == list(range(len(groups)))
    for row in rows:
        assert len(row) == 1 or len(pack([each for index in row for each in groups[index]]).tokens) <= budget


@pytest.mark.parametrize("architecture", tiny.FAST)
@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.usefixtures("each_matmul_library")
def test_log_probabilities_and_gradients_equal_the_plain_pass(models, architecture, chunked, monkeypatch):
    if chunked:
        monkeypatch.setattr(score, "logits_per_chunk", lambda _: 5 * tiny.VOCABULARY)
        monkeypatch.setattr(packed_row, "QUERIES_PER_BLOCK", 7)
        monkeypatch.setattr(causal, "QUERIES_PER_BLOCK", 5)
        monkeypatch.setattr(causal, "LONGEST", 30)
    model, plain = (
        tiny.load(models(architecture), all_trainable=True),
        tiny.plain_network(models(architecture)),
    )
    spans = tiny.random_spans()
    weights = torch.linspace(-1, 1, len(spans))
    assert model.scorer.fast

    fast = model.scorer(spans)
    expected = torch.stack([tiny.plain_log_prob(plain, span) for span in spans])
    (fast @ weights).backward()
    (expected @ weights).backward()

    torch.testing.assert_close(fast, expected, rtol=0, atol=1e-4)
    for ours, theirs in zip(model.network.parameters(), plain.parameters(), strict=True):
        assert ours.requires_grad == (theirs.grad is not None)
        if not ours.requires_grad:
            continue
        torch.testing.assert_close(
            ours.grad, theirs.grad, rtol=1e-4, atol=1e-4 * max(1, theirs.grad.abs().max())
        )


@pytest.mark.parametrize("architecture", ["llama", "mistral", "gemma2", "gemma4", "phi3"])
@pytest.mark.parametrize("row_tokens", [1, 30, 1000])
def test_the_size_of_a_row_changes_no_score(models, architecture, row_tokens):
    model, plain = tiny.load(models(architecture)), tiny.plain_network(models(architecture))
    model.scorer.row_tokens = row_tokens
    spans = tiny.random_spans()
    groups = [spans[0:2], spans[2:4], spans[4:6], spans[6:], spans[2:3]]
    scores = dict(model.scorer.score(groups))
    for index, group in enumerate(groups):
        assert scores[index] == pytest.approx(
            [tiny.plain_log_prob(plain, span).item() for span in group], abs=1e-4
        )


@pytest.mark.parametrize(
    ("architecture", "targets", "quantize"),
    [
        *((name, [], False) for name in tiny.FAST),
        ("llama", ["v_proj", "down_proj"], False),
        ("qwen2", [], True),
        ("gpt_oss", [], True),
    ],
)
@pytest.mark.usefixtures("each_matmul_library")
def test_fused_adapters_give_what_plain_autograd_gives(models, architecture, targets, quantize):
    model = load_model(find_model(models(architecture), quantize))
    torch.manual_seed(0)
    add_adapter(model.network, targets, rank=4, alpha=6, dropout=0)
    model.scorer.use(fast=True)
    for name, weight in model.network.named_parameters():
        if "lora_B" in name or "bias" in name or "norm" in name:
            weight.data += 0.1 * torch.randn_like(weight)
    trained, spans = (
        [weight for weight in model.network.parameters() if weight.requires_grad],
        tiny.random_spans(),
    )
    fast = model.scorer(spans)
    ours = fast, torch.autograd.grad(fast.sum(), trained)

    model.scorer.use(fast=False)
    model.scorer.use_attention("eager")
    plain = torch.stack([tiny.plain_log_prob(model.network, span) for span in spans])
    torch.testing.assert_close(ours, (plain, torch.autograd.grad(plain.sum(), trained)), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("architecture", ["llama", "mistral", "gpt_oss"])
def test_the_attention_of_a_gpu_gives_the_same_on_a_cpu(models, architecture, monkeypatch):
    scorer, spans = tiny.load(models(architecture)).scorer, tiny.random_spans()
    expected = scorer(spans)
    monkeypatch.setattr(packed_row, "QUERIES_PER_GPU_BLOCK", 7)
    with emulated(dtype=torch.float32):
        torch.testing.assert_close(scorer(spans), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("architecture", ["llama", "mistral", "gemma3"])
def test_flash_attention_is_given_each_segments_path_and_window(models, architecture):
    spans, calls = tiny.random_spans(), []
    with emulated(), patch.object(packed_row, "varlen_attn", wraps=packed_row.varlen_attn) as flash:
        scorer = tiny.load(models(architecture)).scorer
        for has_flash in (True, False):
            flash.reset_mock()
            with patch.object(devices, "card_has_flash_attention", return_value=has_flash):
                calls.append((scorer(spans), flash.call_count))
    (with_flash, count), (with_masks, none) = calls
    assert (count, none) == (scorer.network.config.get_text_config().num_hidden_layers, 0)
    torch.testing.assert_close(with_flash, with_masks, rtol=2e-3, atol=0)


@pytest.mark.parametrize(
    ("device", "architecture"), [("cuda", "llama"), ("cuda", "gpt_oss"), ("mps", "llama")]
)
def test_on_a_gpu_more_segments_take_no_more_operators(models, device, architecture):
    def operators(segments):
        spans = [Span((7 + each, *range(50, 58)), (60, 61)) for each in range(segments)]
        with Counted() as counted:
            row = pack([span.inputs for span in spans])
            layout = packed_row.PackedRow(row, [0], scorer.device)
            scorer.hidden_states(row.tokens, row.positions, layout)
        return counted.operators

    with emulated(device):
        scorer = tiny.load(models(architecture)).scorer
        assert operators(40) <= 1.1 * operators(2)


def test_lanes_change_no_score(base, two_threads):
    scorer, plain = tiny.load(base).scorer, tiny.plain_network(base)
    scorer.row_tokens, threads = 40, set()
    scorer.register_forward_hook(lambda *_: threads.add(threading.get_ident()))
    groups = [[span] for seed in range(3) for span in tiny.random_spans(seed)]
    expected = {
        index: [pytest.approx(tiny.plain_log_prob(plain, span).item(), abs=1e-4)]
        for index, (span,) in enumerate(groups)
    }
    assert dict(scorer.score(groups)) == expected
    assert len(threads) > 1
    assert torch.get_num_threads() == 2


def test_the_last_layer_finishes_only_the_scored_tokens(base):
    model, rows = tiny.load(base), []
    for layer in model.network.model.layers:
        layer.register_forward_hook(lambda _, __, states: rows.append(states.shape[1]))
    model.scorer([Span(tuple(range(10, 60)), (7, 8, 9))])
    assert rows == [52, 3]


def test_a_shared_opening_is_computed_once_across_rows(base):
    model = tiny.load(base)
    model.scorer.row_tokens = 8
    read = []
    model.network.get_input_embeddings().register_forward_hook(
        lambda _, inputs, __: read.append(inputs[0].numel())
    )
    examples = tuple(range(10, 110))
    groups = [[Span((*examples, 200 + n, 9, 9), (key,)) for key in (7, 8)] for n in range(10)]
    assert len(dict(model.scorer.score(groups))) == 10
    assert len(read) > 2
    assert sum(read) == 100 + 10 * 3


def test_the_output_layer_sees_only_scored_tokens(base, monkeypatch):
    model, rows = tiny.load(base), []
    monkeypatch.setattr(score, "linear", lambda layer, states: rows.append(len(states)) or layer(states))
    model.scorer([Span(tuple(range(10, 60)), (7, 8, 9))])
    assert rows == [3]


def test_a_packed_document_cannot_see_the_one_before_it(base):
    scorer = tiny.load(base).scorer
    second = Span((8,), (9, 10))
    alone = scorer([second])[0]
    for first in (Span((5,), (6, 7)), Span((4, 30), (31, 32))):
        torch.testing.assert_close(scorer([first, second])[1], alone, rtol=0, atol=1e-5)


@pytest.mark.parametrize("architecture", tiny.PLAIN)
def test_a_model_that_would_differ_gets_its_own_forward_pass(models, architecture, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("preceptor"), "propagate", True)
    model, plain = tiny.load(models(architecture)), tiny.plain_network(models(architecture))
    spans = tiny.random_spans()
    assert not model.scorer.fast
    assert "own, slower forward pass" in caplog.text
    expected = torch.stack([tiny.plain_log_prob(plain, span) for span in spans])
    torch.testing.assert_close(model.scorer(spans), expected, rtol=0, atol=1e-4)
