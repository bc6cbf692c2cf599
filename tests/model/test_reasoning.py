"""Thinking models, under their published chat templates."""

import json
from functools import cache

import pytest
import servers
import tiny
import transformers
from hypothesis import given
from hypothesis import strategies as st

from preceptor import TrainSettings, read_data, sft
from preceptor.core.files import read_jsonl
from preceptor.core.replies import with_reasoning
from preceptor.data.records import message
from preceptor.exports.template import standalone_template
from preceptor.model.render import Renderer
from preceptor.serve.settings import ServeSettings
from preceptor.serve.start import serve_model

ASKED = [message("user", "Dose for 20 kg?")]
WHY, DOSE = "20 times 15 is 300.", "300 mg."
THINKERS = ["smollm3", "qwen3", "qwen3_5_think", "qwen3_thinking_2507", "gptoss", "gemma4", "olmo3_think"]
OTHERS = [
    "gemma3",
    "llama3_2",
    "mistral",
    "mistral_medium_3_5",
    "phi4_mini",
    "lfm2",
    "olmo3_instruct",
    "smollm2",
]


@cache
def renderer(template, thinking=False, system=None):
    return Renderer(tiny.published_tokenizer(template), system, thinking=thinking)


@pytest.mark.parametrize("reasoning", ["", WHY])
@pytest.mark.parametrize("template", THINKERS + OTHERS)
def test_what_is_trained_is_read_back_also_token_by_token(template, reasoning):
    own = renderer(template, bool(reasoning))
    (span,) = own.turns((*ASKED, message("assistant", with_reasoning(reasoning, DOSE))))
    *written, last = span.continuation
    assert span.prefix == own.prefix(ASKED) and last in own.stop_ids
    assert own.read(span.prefix, written, ended=True) == (reasoning, DOSE)
    for end in range(len(written)):
        thought, said = own.read(span.prefix, written[:end], ended=False)
        assert reasoning.startswith(thought) and DOSE.startswith(said)
    assert own.tokenizer.decode(span.inputs).rpartition("20 kg?")[2].count("<think>") <= 1


@pytest.mark.parametrize(
    ("template", "field"),
    [("qwen3", "reasoning_content"), ("qwen3_5_think", "reasoning_content"), ("gptoss", "thinking")],
)
def test_reasoning_is_trained_as_the_template_writes_it(template, field):
    own = renderer(template)
    (span,) = own.turns((*ASKED, message("assistant", with_reasoning(WHY, DOSE))))
    whole = own.tokenizer.apply_chat_template(
        [*ASKED, {**message("assistant", DOSE), field: WHY}], tokenize=False
    )
    assert own.tokenizer.decode(span.prefix + span.continuation) == whole.rstrip()


@pytest.mark.parametrize("thinking", [False, True])
@pytest.mark.parametrize("template", THINKERS + OTHERS)
def test_an_exported_template_renders_the_runs_prompt_whatever_a_server_asks_for(template, thinking):
    own = renderer(template, thinking, "Be brief.")
    history = [message("system", "Other."), *ASKED, message("assistant", DOSE), message("user", "Sure?")]
    for asked in (ASKED, history):
        for options in ({}, {"enable_thinking": not thinking}):
            theirs = own.tokenizer.apply_chat_template(
                asked,
                chat_template=standalone_template(own),
                tokenize=False,
                add_generation_prompt=True,
                **options,
            )
            assert theirs == own.prompt_text(asked)


@given(
    st.sampled_from(THINKERS),
    st.lists(st.sampled_from(["<|end|>", "<|channel|>", "<|im_end|>", "x", " 5"]), min_size=1).map("".join),
)
def test_control_tokens_inside_reasoning_stay_text(template, typed):
    own = renderer(template)
    spans = [own.spans(ASKED, [with_reasoning(text, text)], ended=True)[0] for text in (f"a{typed}", "a")]
    added = own.tokenizer.added_tokens_decoder
    assert len({tuple(token for token in span.continuation if token in added) for span in spans}) == 1


@pytest.mark.parametrize(
    "answer",
    [
        {"content": DOSE, "reasoning_content": WHY},
        {"content": DOSE, "Thinking": WHY},
        {"content": f"<think></think>{DOSE}", "reasoning": WHY},
        {"content": [{"type": "thinking", "thinking": WHY}, {"type": "text", "text": DOSE}]},
        {"content": f"<think>\n{WHY}\n</think>\n\n{DOSE}"},
    ],
)
def test_reasoning_is_read_from_data_in_each_usual_form(answer, tmp_path):
    rows = [{"messages": [*ASKED, {"role": "assistant", **answer}]}]
    assert read_data(tiny.write_jsonl(tmp_path / "chats.jsonl", rows)).records[0].reference == with_reasoning(
        WHY, DOSE
    )


@pytest.mark.parametrize(
    ("template", "reasoning"), [("smollm3", WHY), ("gptoss", WHY), ("gptoss", ""), ("qwen3", "")]
)
def test_a_run_answers_as_it_was_trained_in_generate_serve_and_export(cli, template, reasoning, tmp_path):
    base, run = tiny.save_model(tmp_path / "base"), tmp_path / "run"
    tiny.published_tokenizer(template).save_pretrained(base)
    rows = [{"messages": [*ASKED, {**message("assistant", DOSE), "reasoning_content": reasoning}]}]
    data = tiny.write_jsonl(tmp_path / "chats.jsonl", rows)
    sft(data, base, run, TrainSettings(max_steps=40, lr=0.01, validation=0, full=True))
    cli("export", run, "--skip-audit")
    for number, model in enumerate((run, tmp_path / "run-export")):
        cli("generate", data, "--model", model, "--out", tmp_path / f"{number}.jsonl")
        (row,) = read_jsonl(tmp_path / f"{number}.jsonl")
        assert (row["prediction"], row["messages"][-1]["content"]) == (DOSE, with_reasoning(reasoning, DOSE))
    exported = transformers.AutoTokenizer.from_pretrained(tmp_path / "run-export")
    prefix = exported.apply_chat_template(ASKED, add_generation_prompt=True)["input_ids"]
    assert tuple(prefix) == tiny.load(run).renderer.prefix(ASKED)

    with servers.running(serve_model(run, ServeSettings(port=0))) as served, servers.client() as client:

        def ask(**options):
            return client.post(f"{served['url']}/chat/completions", json={"messages": ASKED, **options})

        said = ask().json()["choices"][0]["message"]
        lines = [line.removeprefix("data: ") for line in ask(stream=True).text.split("\n\n")[:-2]]
        deltas = [json.loads(line)["choices"][0]["delta"] for line in lines]
        for field, expected in (("content", DOSE), ("reasoning_content", reasoning)):
            assert said.get(field, "") == "".join(delta.get(field, "") for delta in deltas) == expected

        own = tiny.load(run).renderer
        asked = ask(reasoning_effort="low", max_tokens=1).json()["usage"]["prompt_tokens"]
        assert asked == len(own.prefix(ASKED, True, "low")) != len(own.prefix(ASKED, False))
        assert ask(reasoning_effort="none", max_tokens=1).status_code == (
            400 if template == "gptoss" else 200
        )
