"""GGUF files against a real llama.cpp and a real Ollama."""

import json
import shutil

import pytest
import servers
import tiny
import transformers
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from preceptor import DataSettings, TrainSettings, sft
from preceptor.core.replies import Decoding
from preceptor.data.entries import SAMPLES
from preceptor.data.records import message
from preceptor.exports.gguf_vocabulary import SAMPLE, WORD_RULES
from preceptor.model.generation import generate
from preceptor.model.sampling import Generation

ASKED = [message("user", "Is a dose of 3 mg safe?")]
HISTORY = [message("system", "Other."), *ASKED, message("assistant", "No."), message("user", "Sure?")]
LLAMA3 = {
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
YARN = {"rope_type": "yarn", "rope_theta": 1e4, "factor": 4.0, "original_max_position_embeddings": 256}


def changed(family, **changes):
    config = tiny.CONFIGS[family]().to_dict()
    return transformers.AutoConfig.for_model(**{**config, **changes})


# By name: the configuration, and a published chat template or None.
MODELS = {
    "llama": lambda: (
        changed("llama", rope_parameters={"rope_type": "llama3", "rope_theta": 1e4, **LLAMA3}),
        "llama3_2",
    ),
    "mistral": lambda: (changed("mistral", sliding_window=512), "mistral"),
    "smollm3": lambda: (transformers.SmolLM3Config(**{**tiny.SHAPE, "num_hidden_layers": 4}), "smollm3"),
    "qwen2": lambda: (changed("qwen2", rope_parameters=YARN), "qwen2_5"),
    "qwen3": lambda: ("qwen3", "qwen3"),
    "qwen3_moe": lambda: ("qwen3_moe", "qwen3"),
    "gemma2": lambda: ("gemma2", "gemma"),
    "gemma3": lambda: (tiny.CONFIGS["gemma3"](window=512), "gemma3"),
    "gemma3_window": lambda: ("gemma3", "gemma3"),
    "phi3": lambda: (tiny.CONFIGS["phi3"](short=512), "phi4_mini"),
    "granite": lambda: (changed("granite", logits_scaling=0.5), None),
}


@pytest.fixture(scope="module", params=MODELS)
def run(request, models, tmp_path_factory):
    folder, (config, template) = tmp_path_factory.mktemp("gguf"), MODELS[request.param]()
    tiny.save_model(folder / "base", config)
    if template:
        tiny.published_tokenizer(template).save_pretrained(folder / "base")
    chats = tiny.write_jsonl(folder / "chats.jsonl", [each.to_json() for each in tiny.chats().records])
    settings = TrainSettings(max_steps=40, lr=0.01, validation=0)
    sft(chats, folder / "base", folder / request.param, settings, DataSettings(system="Be brief."))
    return folder / request.param


def assert_same_answer(reply, model, asked, tolerance):
    job = Generation(
        0, model.renderer.prefix(asked), 12, Decoding(12), model.renderer.stop_ids, alternatives=0
    )
    list(generate(model.scorer, [job], 1000))
    (choice,) = reply["choices"]
    assert reply["usage"]["prompt_tokens"] == len(job.prefix)
    assert choice["message"]["content"].strip() == model.renderer.decode(job.written)
    theirs = [token["logprob"] for token in choice["logprobs"]["content"]]
    assert len(theirs) >= len(job.written) - 1
    assert theirs == pytest.approx([value for value, _ in job.log_probs[: len(theirs)]], abs=tolerance)


def test_llama_cpp_gives_the_runs_answers(cli, run, tmp_path):
    written = cli("export", run, "--out", tmp_path / "out", "--gguf", "F32", "--skip-audit")
    assert written["gguf"] == str(tmp_path / "out/model.gguf")
    model = tiny.load(run)
    with servers.llama_cpp(tmp_path / "out/model.gguf") as client:
        for asked in (ASKED, HISTORY):
            assert client.post("/apply-template", json={"messages": asked}).json()[
                "prompt"
            ] in model.renderer.prompt_text(asked)
        body = {"messages": ASKED, "max_tokens": 12, "logprobs": True, "top_logprobs": 1}
        assert_same_answer(client.post("/v1/chat/completions", json=body).json(), model, ASKED, 0.01)
        # On tokens that it was not trained on, no answer is so certain that it would hide a fault.
        job = Generation(0, tiny.random_spans()[4].prefix, 1, Decoding(1), alternatives=3)
        list(generate(model.scorer, [job], 1000))
        theirs = client.post(
            "/completion",
            json={"prompt": job.prefix, "n_predict": 1, "n_probs": 3, "grammar": 'root ::= "a"'},
        ).json()
        top = {each["id"]: each["logprob"] for each in theirs["completion_probabilities"][0]["top_logprobs"]}
        assert top == pytest.approx(dict(job.log_probs[0][1]), abs=0.01)


def test_ollama_gives_the_runs_answers(cli, run, ollama_server, tmp_path):
    if run.name == "gemma3_window":
        pytest.skip("Ollama's own engine departs from transformers once a text is longer than the window")
    cli("export", run, "--out", tmp_path / "out", "--ollama", run.name, "--skip-audit")
    with servers.client() as client:
        body = {"model": run.name, "messages": ASKED, "max_tokens": 12, "logprobs": True, "temperature": 0}
        reply = client.post(f"{ollama_server}/v1/chat/completions", json=body).json()
        client.post(f"{ollama_server}/api/generate", json={"model": run.name, "keep_alive": 0})
    assert_same_answer(reply, tiny.load(run), ASKED, 0.05)


def trained_tokenizer(kind):
    """Byte-level with one of llama.cpp's rules for words, or like SentencePiece."""
    backend, alphabet = Tokenizer(models.BPE(unk_token="<unk>", byte_fallback=True)), []
    if kind in ("smollm", *WORD_RULES):
        split = (
            pre_tokenizers.Digits(True)
            if kind == "smollm"
            else pre_tokenizers.Split(Regex("|".join(WORD_RULES[kind])), "isolated")
        )
        backend.pre_tokenizer = pre_tokenizers.Sequence(
            [split, pre_tokenizers.ByteLevel(False, use_regex=kind == "smollm")]
        )
        backend.decoder, alphabet = decoders.ByteLevel(), pre_tokenizers.ByteLevel.alphabet()
    elif kind == "gemma":
        backend.normalizer = normalizers.Replace(" ", "▁")
    else:
        backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=kind)
    trainer = trainers.BpeTrainer(
        vocab_size=700, special_tokens=tiny.CONTROL, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator((SAMPLES / "messages.csv").read_text(encoding="utf-8").splitlines(), trainer)
    stated = json.loads(backend.to_str())
    if not alphabet:
        stated["model"]["vocab"] |= {f"<0x{byte:02X}>": 700 + byte for byte in range(256)}
    return Tokenizer.from_str(json.dumps(stated))


@pytest.mark.parametrize(
    ("kind", "template"),
    [
        *((kind, tiny.TEMPLATE) for kind in ("smollm", *WORD_RULES, "gemma", "first", "always")),
        ("first", None),
    ],
    ids=lambda value: str(value)[:6],
)
def test_llama_cpp_makes_the_same_tokens_of_a_conversation(cli, kind, template, tmp_path):
    base = tiny.save_model(tmp_path / "base", changed("llama", vocab_size=1000))
    (base / "chat_template.jinja").unlink()
    options = {"bos_token": "<bos>", "eos_token": "<eos>", "unk_token": "<unk>", "chat_template": template}
    transformers.PreTrainedTokenizerFast(tokenizer_object=trained_tokenizer(kind), **options).save_pretrained(
        base
    )
    cli("export", base, "--out", tmp_path / "out", "--gguf", "q8_0")
    asked = [*HISTORY[:3], message("user", f"My doctor's advice was to take the tablets.\n{SAMPLE.strip()}")]
    with servers.llama_cpp(tmp_path / "out/model.gguf") as client:
        prompt = client.post("/apply-template", json={"messages": asked}).json()["prompt"]
        tokens = client.post("/tokenize", json={"content": prompt, "add_special": True}).json()["tokens"]
    assert tuple(tokens) == tiny.load(base).renderer.prefix(asked)


@pytest.mark.parametrize(
    ("family", "cause"),
    [("gpt_oss", "gpt_oss model"), ("lfm2", "lfm2 model"), ("smollm3", "layers without rotation")],
)
@pytest.mark.parametrize("flags", ["--gguf q8_0", "--ollama name"])
def test_another_model_is_refused_before_its_weights_are_read(cli, models, family, cause, flags, tmp_path):
    shutil.copytree(models(family), tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors"))
    error = cli("export", tmp_path / "model", *flags.split(), code=2)["error"]
    assert cause in error and "preceptor serve" in error
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_finished_export_gains_a_file_of_any_type(cli, base, tmp_path):
    out, sizes = tmp_path / "out", []
    assert cli("export", base, "--out", out)["gguf"] is None
    (out / "model.gguf").write_text("someone else's")
    assert "not written by" in cli("export", base, "--out", out, "--gguf", "f16", code=2)["error"]
    (out / "model.gguf").unlink()
    for kind in ("f32", "bf16", "q8_0", "q4_0", "q4_K_M"):
        if kind == "q4_K_M" and not shutil.which("llama-quantize"):
            assert "llama-quantize" in cli("export", base, "--out", out, "--gguf", kind, code=2)["error"]
            continue
        cli("export", base, "--out", out, "--gguf", kind)
        sizes.append((out / "model.gguf").stat().st_size)
    assert sizes[:4] == sorted(set(sizes[:4]), reverse=True)
    assert (out / "Modelfile").read_text().startswith("FROM ./model.gguf\n")
