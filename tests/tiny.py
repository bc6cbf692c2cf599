"""Tiny random models, and small data to train them on."""

import json
import random

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from preceptor.data.entries import SAMPLES
from preceptor.data.records import Chat, Dataset, Preference, message
from preceptor.model.load import load_model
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
    # The fast path does not know these: ALiBi, and scaled logits.
    "bloom": lambda: transformers.BloomConfig(**SMALL, hidden_size=32, n_layer=2, n_head=4),
    "granite": lambda: transformers.GraniteConfig(**SHAPE, logits_scaling=4.0),
}
FAST = ["llama", "mistral", "qwen2", "qwen3", "smollm3", "gemma2", "gpt2"]


def tokenizer(template=TEMPLATE, sentencepiece=False):
    """Like many real ones, it adds a BOS token although the template writes one too."""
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
        vocab_size=VOCABULARY, special_tokens=CONTROL, initial_alphabet=alphabet, show_progress=False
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


def save_model(folder, architecture="llama", template=TEMPLATE, seed=0):
    torch.manual_seed(seed)
    transformers.AutoModelForCausalLM.from_config(CONFIGS[architecture]()).save_pretrained(folder)
    tokenizer(template).save_pretrained(folder)
    return folder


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
    return transformers.AutoModelForCausalLM.from_pretrained(
        folder, attn_implementation="eager", **options
    ).eval()


def plain_log_prob(network, span):
    """The oracle: the model's own forward pass over one whole sequence."""
    tokens = torch.tensor([span.prefix + span.continuation])
    log_probs = network(input_ids=tokens).logits[0, :-1].float().log_softmax(-1)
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
