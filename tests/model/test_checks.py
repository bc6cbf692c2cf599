"""A fault in a shortcut costs speed, and never a crash or a wrong number."""

import pytest
import tiny
import torch
from emulated_gpu import on_gpu

from preceptor import TrainSettings, sft
from preceptor.core.files import read_json, read_jsonl
from preceptor.model import attention, block, projection
from preceptor.model.score import Scorer


def is_fast_in_bf16(folder):
    with on_gpu():
        return tiny.load(folder).scorer.fast


def test_dropped_sinks_are_noticed_in_bf16(models, monkeypatch):
    assert is_fast_in_bf16(models("gpt_oss"))
    monkeypatch.setattr(attention.Layer, "needs_scores", False)
    assert not is_fast_in_bf16(models("gpt_oss"))


def test_a_slight_scaling_of_logits_that_is_dropped_is_noticed_in_bf16(tmp_path, monkeypatch):
    config = tiny.CONFIGS["granite"]()
    config.logits_scaling = 1.05
    assert is_fast_in_bf16(tiny.save_model(tmp_path, config))
    monkeypatch.setattr(Scorer, "finished_logits", lambda _, raw: raw.float())
    assert not is_fast_in_bf16(tmp_path)


def test_a_wrong_rotation_is_noticed_in_bf16(base, monkeypatch):
    monkeypatch.setattr(block, "_turn", lambda states, *_: states)
    assert not is_fast_in_bf16(base)


def wrong_direction(context, outer):
    return block._turn(outer, *context.saved_tensors, 1), None, None


def crash(*_):
    raise RuntimeError("no such kernel")


def doubled_first_half(context, *outers, own=projection._Adapted.backward):
    of_inputs, _, of_down, *of_ups = own(context, *outers)
    return of_inputs, None, 2 * of_down, *of_ups


@pytest.mark.parametrize(
    ("function", "backward", "full"),
    [
        (block._Rotation, wrong_direction, False),
        (block._Rotation, wrong_direction, True),
        (block._Gate, crash, True),
        (projection._Adapted, crash, False),
        (projection._Adapted, doubled_first_half, False),
    ],
)
def test_a_fault_in_a_backward_pass_means_the_plain_pass(
    base, function, backward, full, tmp_path, monkeypatch
):
    def trained(run):
        with on_gpu():
            sft(tiny.chats(), base, run, TrainSettings(max_steps=3, lr=1e-3, validation=0, full=full))
        return read_json(run / "run.json")["fast_path"], [
            line["grad_norm"] for line in read_jsonl(run / "metrics.jsonl")
        ]

    sound = trained(tmp_path / "sound")
    monkeypatch.setattr(function, "backward", staticmethod(backward))
    assert trained(tmp_path / "faulty") == (False, pytest.approx(sound[1], rel=0.05))
    assert sound[0]


def test_running_out_of_memory_in_a_check_is_not_taken_for_a_fault(base, monkeypatch):
    monkeypatch.setattr(block, "_turn", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(RuntimeError, match="allocate"):
        tiny.load(base)
