"""What comes from someone else: models that bring code, files past the limits, and a hub that says no."""

import json
import pickle
import shutil
import sys

import httpx
import huggingface_hub
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import tiny
import torch
from huggingface_hub import errors
from safetensors.torch import load_file

pytestmark = pytest.mark.usefixtures("no_network")


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.fixture
def model(base, tmp_path):
    return shutil.copytree(base, tmp_path / "model")


def ask(cli, model, code=0):
    return cli("eval", "sample", "--limit", 1, "--max-new-tokens", 1, "--model", model, code=code)


def configure(model, **changes):
    config = json.loads((model / "config.json").read_bytes())
    (model / "config.json").write_text(json.dumps(config | changes))


def test_bin_weights_load_but_never_run_code(cli, model, tmp_path):
    torch.save(weights := load_file(model / "model.safetensors"), model / "pytorch_model.bin")
    (model / "model.safetensors").unlink()
    assert ask(cli, model)["results"]
    torch.save(
        {**weights, "extra": Touches(tmp_path / "ran")}, model / "pytorch_model.bin", pickle_module=pickle
    )
    assert "no code from a model is run" in ask(cli, model, code=2)["error"]
    assert not (tmp_path / "ran").exists()


def test_code_that_comes_with_a_model_is_never_run(cli, model, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    (model / "custom_generate").mkdir()
    for name in ("own.py", "custom_generate/generate.py"):
        (model / name).write_text(code)
    configure(model, auto_map={"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"})
    configure(model, attn_implementation="someone/kernel", _attn_implementation_internal="someone/kernel")
    assert ask(cli, model)["results"]
    configure(model, model_type="own")
    assert "no code from a model is run" in ask(cli, model, code=2)["error"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("failure", "fix"),
    [
        (errors.GatedRepoError, "Accept its terms"),
        (errors.RepositoryNotFoundError, "Check the name"),
        (errors.RemoteEntryNotFoundError, "not GGUF"),
        (None, "give a folder"),
    ],
)
def test_a_model_that_the_hub_does_not_give_ends_in_its_fix(cli, monkeypatch, failure, fix):
    def refuse(*_, **__):
        raise failure("No.", response=httpx.Response(404, request=httpx.Request("GET", "http://127.0.0.1")))

    if failure:
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    assert fix in ask(cli, "someone/model", code=2)["error"]
    assert fix in cli("run", "demo", "--model", "someone/model", "--dry-run")["warnings"][0]


def test_a_missing_extra_names_itself(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert (
        "pip install ray" in cli("curate", "sample", "--executor", "ray", "--out", tmp_path, code=2)["error"]
    )


def swelling_parquet(path):
    column = pyarrow.DictionaryArray.from_arrays([0] * 400, ["x" * 2**20])
    pyarrow.parquet.write_table(
        pyarrow.table({"prompt": column}), path, store_schema=False, dictionary_pagesize_limit=2**22
    )


def diagonal(path):
    book = openpyxl.Workbook()
    for place in range(1, 10_002):
        book.active.cell(place, place, "x")
    book.save(path)


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        (
            "long.jsonl",
            lambda path: tiny.write_jsonl(path, [{"prompt": "x" * 10_000_001, "answer": "y"}]),
            "10,000,000 characters",
        ),
        ("long.csv", lambda path: path.write_text(f"prompt,answer\nx,{'y' * 10_000_001}\n"), "limit"),
        ("deep.json", lambda path: path.write_text("[" * 100_000), "nested too deeply"),
        ("deep.yaml", lambda path: path.write_text("situation: " + "[" * 5000), "nested too deeply"),
        ("swelling.parquet", swelling_parquet, "unpacks to over"),
        ("wide.xlsx", diagonal, "100,000,000 cells"),
    ],
)
def test_input_past_a_limit_is_refused(cli, tmp_path, monkeypatch, name, write, cause):
    monkeypatch.setattr("preceptor.data.read.columnar.MAX_UNPACKED_BYTES", 2**26)
    write(tmp_path / name)
    assert cause in cli("data", tmp_path / name, code=2)["error"]


def test_everything_that_holds_users_text_is_private(cli, base, encoders, tmp_path):
    short = ["--limit", 3, "--max-new-tokens", 2]
    cli("data", "sample", "--out", tmp_path / "rows.jsonl")
    cli("curate", "sample", "--out", tmp_path / "corpus")
    cli("generate", "sample", "--model", base, "--out", tmp_path / "answers.jsonl", *short)
    cli("eval", "sample", "--model", base, "--out", tmp_path / "exam", *short)
    cli("study", "create", "sample", "--arm", base, "--arm", "reference", "--out", tmp_path / "study", *short)
    steered = ["--target", "value_of_life=9", "--entailment-model", encoders["entailment"]]
    cli("triage", "decide", "triage-sample", *steered, "--out", tmp_path / "decided.json")
    assert len(written := list(tmp_path.iterdir())) == 7
    assert not [path for path in written if path.stat().st_mode & 0o077]
