import io

import peft
import pytest
import servers
import tiny
import torch
import transformers

from preceptor import DataSettings, TrainSettings, sft
from preceptor.core.replies import Decoding
from preceptor.data.records import message, with_system
from preceptor.model.generation import generate
from preceptor.model.sampling import Generation

SYSTEM = 'Be "brief" {{ .Prompt }} {% raw %}\\n µ'
ASKED = [message("user", "Is a dose of 3 mg safe?")]


@pytest.fixture(scope="module")
def yes(base, tmp_path_factory):
    """A run that has learned to say "Yes." and stop, under a system prompt full of template syntax."""
    folder = tmp_path_factory.mktemp("runs")
    rows = tiny.write_jsonl(
        folder / "Okonjo.jsonl", [each.to_json() for each in tiny.chats(answer="Yes.").records]
    )
    sft(
        rows,
        base,
        folder / "yes",
        TrainSettings(max_steps=40, lr=0.01, validation=0),
        DataSettings(system=SYSTEM),
    )
    return folder / "yes"


def test_a_qlora_adapter_is_merged_into_whole_weights(cli, base, tmp_path):
    sft(tiny.chats(), base, tmp_path / "run", TrainSettings(max_steps=3, lr=0.01, quantize=True))
    assert "4-bit" in cli("export", tmp_path / "run", "--skip-audit")["warnings"][0]
    merged, tokens = tiny.plain_network(tmp_path / "run-export"), torch.arange(7, 30)[None]
    unmerged = peft.PeftModel.from_pretrained(tiny.plain_network(base), tmp_path / "run")
    assert not any("4bit" in type(layer).__name__ for layer in merged.modules())
    torch.testing.assert_close(merged(tokens).logits, unmerged(tokens).logits, atol=1e-4, rtol=0)
    assert not torch.allclose(merged(tokens).logits, tiny.plain_network(base)(tokens).logits, atol=1e-2)


def test_an_export_needs_nothing_else_and_holds_no_training_text(cli, yes, tmp_path):
    out = tmp_path / "export"
    cli("export", yes, "--out", out)
    tokenizer = transformers.AutoTokenizer.from_pretrained(out)
    for asked in (ASKED, with_system(ASKED, "Other.")):
        prefix = tokenizer.apply_chat_template(list(asked), add_generation_prompt=True)["input_ids"]
        assert tuple(prefix) == tiny.load(yes).renderer.prefix(asked)
    prefix = tokenizer.apply_chat_template(ASKED, add_generation_prompt=True, return_tensors="pt")[
        "input_ids"
    ]
    assert (
        tokenizer.decode(tiny.plain_network(out).generate(prefix, max_new_tokens=20)[0, prefix.shape[1] :])
        == "Yes.<eot>"
    )
    modelfile = (out / "Modelfile").read_text()
    assert 'PARAMETER stop "<eot>"' in modelfile and "<assistant>" in modelfile
    stored = b"".join(file.read_bytes() for file in out.iterdir())
    assert not any(text.encode() in stored for text in ("mg safe", "Okonjo", str(yes.parent), "clauses"))


def test_an_export_replaces_nothing(cli, yes, base, tmp_path):
    assert cli("export", yes, "--out", tmp_path / "out") == cli("export", yes, "--out", tmp_path / "out")
    assert "already exists" in cli("export", base, "--out", tmp_path / "out", code=2)["error"]
    assert (
        "--ollama" in cli("export", yes, "--out", tmp_path / "other", "--quantize", "q8_0", code=2)["error"]
    )
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize(
    "asked",
    [ASKED, [message("system", "Other."), *ASKED, message("assistant", "No."), message("user", "Sure?")]],
    ids=["first question", "own system prompt and history"],
)
def test_ollama_gives_our_greedy_answer_and_log_probabilities(cli, ollama_server, yes, tmp_path, asked):
    name, model = f"yes{len(asked)}", tiny.load(yes)
    cli("export", yes, "--out", tmp_path / "out", "--ollama", name)
    job = Generation(0, model.renderer.prefix(asked), 8, Decoding(8), model.renderer.stop_ids, alternatives=0)
    list(generate(model.scorer, [job], 1000))
    with servers.client() as client:
        body = {"model": name, "messages": asked, "max_tokens": 8, "logprobs": True, "temperature": 0}
        reply = client.post(f"{ollama_server}/v1/chat/completions", json=body).json()
    (choice,) = reply["choices"]
    assert reply["usage"]["prompt_tokens"] == len(job.prefix)
    assert choice["message"]["content"].strip() == model.renderer.decode(job.written)
    theirs = [token["logprob"] for token in choice["logprobs"]["content"]]
    assert theirs == pytest.approx([value for value, _ in job.log_probs[: len(theirs)]], abs=0.02)
    if asked is ASKED:
        assert (choice["message"]["content"], choice["finish_reason"]) == ("Yes.", "stop")
        assert (
            "already has" in cli("export", yes, "--out", tmp_path / "out", "--ollama", name, code=2)["error"]
        )
        assert (
            cli("export", yes, "--out", tmp_path / "out", "--ollama", "small", "--quantize", "q8_0")["ollama"]
            == "small"
        )


def test_chat_streams_answers_and_keeps_the_conversation(yes, server, monkeypatch, capsys):
    from preceptor.cli.main import main

    monkeypatch.setattr("sys.stdin", io.StringIO("Is a dose of 3 mg safe?\n/quit\nunread\n"))
    assert main(["chat", str(yes)]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == ["Yes."]
    monkeypatch.setattr("sys.stdin", io.StringIO("one\ntwo\n/new\nthree\n"))
    assert main(["chat", server.url, "--system", "Be kind."]) == 0
    assert [len(request["messages"]) for request in server.requests] == [2, 4, 2]
