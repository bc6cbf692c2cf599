"""Tiny random models, and small data to train them on."""

import json
import random
import re
from importlib.util import find_spec
from pathlib import Path

import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from preceptor.data.entries import SAMPLES
from preceptor.data.records import Chat, Dataset, Preference, message
from preceptor.model.loading import load_model
from preceptor.model.packing import Span
from preceptor.model.source import find_model

VOCABULARY = 420
CONTROL = ["<unk>", "<bos>", "<eos>", "<eot>", "<system>", "<user>", "<assistant>"]
TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}{{ '<' + m.role + '>' + m.content + '<eot>' }}{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)
SHAPE = {
    "vocab_size": VOCABULARY,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 1024,
    "initializer_range": 0.2,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "pad_token_id": None,
}
SMALL = {"vocab_size": VOCABULARY, "initializer_range": 0.2, "bos_token_id": 1, "eos_token_id": 2}
WINDOWS = {"sliding_window": 6, "layer_types": ["sliding_attention", "full_attention"]}
TOWER = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "image_size": 28,
    "patch_size": 14,
}
CONFIGS = {
    "llama": lambda: transformers.LlamaConfig(**SHAPE),
    "mistral": lambda: transformers.MistralConfig(**SHAPE, sliding_window=6),
    "qwen2": lambda: transformers.Qwen2Config(**SHAPE),
    "qwen3": lambda: transformers.Qwen3Config(**SHAPE, head_dim=16),
    "smollm3": lambda: transformers.SmolLM3Config(**SHAPE, no_rope_layer_interval=2),
    "gemma2": lambda: transformers.Gemma2Config(
        **SHAPE,
        head_dim=8,
        query_pre_attn_scalar=4,
        sliding_window=6,
        attn_logit_softcapping=2.0,
        final_logit_softcapping=3.0,
    ),
    "gpt2": lambda: transformers.GPT2Config(**SMALL, n_embd=32, n_layer=2, n_head=4),
    "granite": lambda: transformers.GraniteConfig(
        **SHAPE,
        logits_scaling=4.0,
        embedding_multiplier=3.0,
        residual_multiplier=0.5,
        attention_multiplier=0.2,
    ),
    "olmo3": lambda: transformers.Olmo3Config(**SHAPE, **WINDOWS),
    "qwen3_moe": lambda: transformers.Qwen3MoeConfig(
        **SHAPE,
        head_dim=16,
        num_experts=6,
        num_experts_per_tok=2,
        moe_intermediate_size=32,
        norm_topk_prob=True,
    ),
    "gpt_oss": lambda: transformers.GptOssConfig(
        **SHAPE, **WINDOWS, head_dim=16, num_local_experts=4, num_experts_per_tok=2
    ),
    # As Phi-4-mini: LongRoPE on part of each head. Sequences of over 20 tokens are long.
    "phi3": lambda short=20: transformers.Phi3Config(
        **SHAPE,
        original_max_position_embeddings=short,
        rope_parameters={
            "rope_type": "longrope",
            "rope_theta": 10_000.0,
            "partial_rotary_factor": 0.75,
            "short_factor": [1.0, 1.1, 1.2],
            "long_factor": [2.0, 5.0, 9.0],
        },
    ),
    # As MedGemma: with a tower for images.
    "gemma3": lambda window=6: transformers.Gemma3Config(
        text_config={
            **SHAPE,
            "num_hidden_layers": 6,
            "head_dim": 16,
            "query_pre_attn_scalar": 24,
            "sliding_window": window,
            "rope_scaling": {"rope_type": "linear", "factor": 8.0},
        },
        vision_config=TOWER,
        mm_tokens_per_image=4,
    ),
    # With heads of two widths, layers that share their keys, and embeddings for each layer.
    "gemma4": lambda: transformers.Gemma4Config(
        text_config={
            **SHAPE,
            **WINDOWS,
            "num_hidden_layers": 4,
            "layer_types": WINDOWS["layer_types"] * 2,
            "head_dim": 8,
            "global_head_dim": 16,
            "num_kv_shared_layers": 2,
            "vocab_size_per_layer_input": VOCABULARY,
            "hidden_size_per_layer_input": 8,
            "final_logit_softcapping": 30.0,
            "pad_token_id": 0,
        },
        vision_config={**TOWER, "num_key_value_heads": 2, "head_dim": 8, "position_embedding_size": 16},
    ),
    # As Ministral-3. `save_model` stores its weights in fp8.
    "mistral3": lambda: transformers.Mistral3Config(
        text_config={**SHAPE, "model_type": "ministral3", "head_dim": 8},
        vision_config={**TOWER, "model_type": "pixtral", "head_dim": 8},
    ),
    # The fast path does not know these: ALiBi, convolutions, linear attention and state spaces.
    "bloom": lambda: transformers.BloomConfig(**SMALL, hidden_size=32, n_layer=2, n_head=4),
    "lfm2": lambda: transformers.Lfm2Config(
        **SHAPE, layer_types=["conv", "full_attention"], block_multiple_of=32
    ),
    "qwen3_5": lambda: transformers.Qwen3_5Config(
        text_config={
            **SHAPE,
            "head_dim": 32,
            "layer_types": ["linear_attention", "full_attention"],
            "linear_key_head_dim": 8,
            "linear_value_head_dim": 8,
            "linear_num_key_heads": 2,
            "linear_num_value_heads": 4,
        },
        vision_config={
            "depth": 1,
            "hidden_size": 16,
            "intermediate_size": 16,
            "num_heads": 2,
            "out_hidden_size": 32,
        },
    ),
    "mamba": lambda: transformers.MambaConfig(
        **SMALL, hidden_size=32, num_hidden_layers=2, state_size=4, use_bias=True
    ),
}
PLAIN = ["bloom", "lfm2", "qwen3_5", "mamba"]
FAST = [name for name in CONFIGS if name not in PLAIN]


def tokenizer(template=TEMPLATE, sentencepiece=False, spare=0):
    """Like many real ones, it adds a BOS token though the template writes one. `spare` ids stay free."""
    backend = Tokenizer(models.BPE(unk_token="<unk>"))
    if sentencepiece:
        backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
        backend.decoder = decoders.Metaspace(prepend_scheme="first")
        alphabet = [chr(code) for code in range(33, 127)] + ["\n"]
    else:
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        backend.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY - spare, special_tokens=CONTROL, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator([(SAMPLES / "messages.csv").read_text(encoding="utf-8")], trainer)
    backend.post_processor = processors.TemplateProcessing(single="<bos> $A", special_tokens=[("<bos>", 1)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        bos_token="<bos>",
        eos_token="<eos>",
        pad_token="<eos>",
        chat_template=template,
    )


def published_tokenizer(name):
    """With a published chat template, from TRL's copies, and the tokens that it names."""
    template = (Path(find_spec("trl").origin).parent / "chat_templates" / f"{name}.jinja").read_text(
        encoding="utf-8"
    )
    marks = re.findall(
        r"<\|\w+\|?>|<\w+\|>|<(?:start|end)_of_turn>|\[/?(?:INST|SYSTEM_PROMPT|THINK)\]", template
    )
    made = tokenizer(template, spare=32)
    made.add_tokens(sorted(set(marks)), special_tokens=True)
    made.add_tokens(["<think>", "</think>"] if "think>" in template else [])
    return made


def save_model(folder, architecture="llama", template=TEMPLATE, seed=0):
    """`architecture` is a name in CONFIGS, or a configuration."""
    torch.manual_seed(seed)
    config = CONFIGS[architecture]() if isinstance(architecture, str) else architecture
    has_tower = config.get_text_config() is not config
    maker = transformers.AutoModelForImageTextToText if has_tower else transformers.AutoModelForCausalLM
    maker.from_config(config).save_pretrained(folder)
    tokenizer(template).save_pretrained(folder)
    if architecture == "mistral3":
        _store_in_fp8(folder)
    return folder


def _store_in_fp8(folder):
    weights, config = (
        load_file(folder / "model.safetensors"),
        json.loads((folder / "config.json").read_text()),
    )
    for name in [name for name in weights if "language_model" in name and name.endswith("_proj.weight")]:
        scale = weights[name].abs().max() / 448
        weights[name] = (weights[name] / scale).to(torch.float8_e4m3fn)
        weights[f"{name}_scale_inv"], weights[name.replace("weight", "activation_scale")] = (
            scale,
            torch.tensor(0.1),
        )
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
    config["quantization_config"] = {
        "quant_method": "fp8",
        "activation_scheme": "static",
        "weight_block_size": None,
        "modules_to_not_convert": ["model.vision_tower", "model.multi_modal_projector", "lm_head"],
    }
    (folder / "config.json").write_text(json.dumps(config))


HEADS = {
    "entailment": (transformers.BertForSequenceClassification, ["contradiction", "neutral", "entailment"]),
    "embedding": (transformers.BertModel, ["none"]),
    "names": (transformers.BertForTokenClassification, ["O", "B-PER", "I-PER"]),
}


def save_encoder(folder, head, bias=None):
    torch.manual_seed(0)
    network, labels = HEADS[head]
    shape = {**SHAPE, "initializer_range": 0.5, "max_position_embeddings": 128}
    encoder = network(transformers.BertConfig(**shape, id2label=dict(enumerate(labels))))
    if bias:
        encoder.classifier.bias.data = torch.tensor(bias)
    encoder.save_pretrained(folder)
    tokenizer(None).save_pretrained(folder)
    return folder


def load(folder, **options):
    return load_model(find_model(folder), **options)


def plain_network(folder, **options):
    is_ministral = transformers.AutoConfig.from_pretrained(folder).model_type == "mistral3"
    maker = transformers.AutoModelForImageTextToText if is_ministral else transformers.AutoModelForCausalLM
    return maker.from_pretrained(folder, attn_implementation="eager", **options).eval()


def plain_log_prob(network, span):
    """The oracle: the model's own forward pass over one whole sequence."""
    tokens = torch.tensor([span.prefix + span.continuation])
    log_probs = network(input_ids=tokens[:, :-1]).logits[0].float().log_softmax(-1)
    return log_probs.gather(1, tokens[0, 1:, None])[len(span.prefix) - 1 :].sum()


def random_spans(seed=0):
    """Three prompts under one system prompt, each with two answers, and one stranger."""
    draw = random.Random(seed)

    def tokens(count):
        return tuple(draw.randrange(7, VOCABULARY) for _ in range(count))

    system = tokens(4)
    prompts = [system + tokens(length) for length in (1, 8, 36)]
    return [
        *(Span(prompt, tokens(count)) for prompt in prompts for count in (1, 9)),
        Span(tokens(1), tokens(12)),
    ]


def chats(count=8, answer=None):
    records = [
        Chat(
            id=str(n),
            messages=(
                message("user", f"Is a dose of {n} mg {'very ' * (n % 4)}safe?"),
                message("assistant", answer or f"Take {n} mg{' with water' * (n % 3)}."),
            ),
        )
        for n in range(count)
    ]
    return Dataset("chats", records)


def preferences(count=8):
    rejected = [(message("assistant", "Ask someone" + " else" * (n % 5) + "."),) for n in range(count)]
    records = [
        Preference(id=chat.id, prompt=chat.prompt, chosen=chat.messages[-1:], rejected=worse)
        for chat, worse in zip(chats(count).records, rejected, strict=True)
    ]
    return Dataset("pairs", records)


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def trained(base, out, **options):
    from preceptor import TrainSettings, sft

    sft(chats(), base, out, TrainSettings(max_steps=3, lr=3e-3, validation=0, **options))
    return out
