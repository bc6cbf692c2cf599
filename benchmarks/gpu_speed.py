"""Times training and generation on one GPU beside transformers and peft, for gpu.py.

Both sides get the same tokens and number format. The peer runs twice at each batch size, and its best time
counts, so it pays nothing for planning its kernels. Preceptor is timed once, on tokens that it has not seen.
"""

import random
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import peft
import torch
from random_models import (
    BATCH,
    HARDWARE,
    LENGTH,
    ON_GPU,
    RANK,
    SHAPE,
    examples,
    random_model,
    random_network,
    timed,
    train,
)
from torch.nn.utils.rnn import pad_sequence

from preceptor.core.replies import Decoding
from preceptor.model.generation import generate
from preceptor.model.packing import Span, Tokens
from preceptor.model.quantized import bitsandbytes
from preceptor.model.sampling import Generation
from preceptor.train.methods.dpo import preference
from preceptor.train.objectives import Example, likelihood

BETA = 0.1
EXAMPLES, WRITTEN = (64, 64) if ON_GPU else (8, 4)
# Those of PubMedQA, in tokens.
PROMPT, ANSWER = (LENGTH // 10, LENGTH // 4), (LENGTH // 64, LENGTH // 28)


def training_speed(answers: int) -> tuple[float, float]:
    """Preceptor's seconds and the peer's: for SFT with one answer to a prompt, and for DPO with two."""
    data = examples(BATCH + EXAMPLES, PROMPT, ANSWER, answers)
    objective = likelihood if answers == 1 else partial(preference, beta=BETA, nll_weight=0)
    train(random_model(), objective, data[:BATCH])
    ours, _ = train(random_model(), objective, data[BATCH:])
    # Imported by peft, it would look for a kernel on the hub.
    bitsandbytes()
    lora = peft.LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear")
    network = peft.get_peft_model(random_network(), lora)
    return ours, best_time(partial(plain_epoch, network, data[BATCH:], at_once) for at_once in (2, 4, 8))


def plain_epoch(network: Any, data: list[Example], at_once: int) -> None:
    """Padded batches, with the adapter switched off for DPO's reference."""
    trained = [weight for weight in network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(trained, 1e-5, fused=True)
    for start in range(0, len(data), at_once):
        spans = [span for example in data[start : start + at_once] for span in example.spans]
        if len(spans) == at_once:
            losses = -plain_log_probs(network, spans)
        else:
            with torch.no_grad(), network.disable_adapter():
                reference = plain_log_probs(network, spans)
            rewards = BETA * (plain_log_probs(network, spans) - reference)
            chosen, rejected = rewards.view(-1, 2).unbind(1)
            losses = torch.nn.functional.softplus(rejected - chosen)
        (losses.sum() / BATCH).backward()
        if (start + at_once) % BATCH == 0:
            optimizer.step()
            optimizer.zero_grad()


def plain_log_probs(network: Any, spans: list[Span]) -> torch.Tensor:
    rows = [torch.tensor(span.prefix + span.continuation) for span in spans]
    tokens = pad_sequence(rows, batch_first=True).to(HARDWARE.device)
    with torch.autocast(HARDWARE.device.type, network.dtype, enabled=ON_GPU):
        logits = network(input_ids=tokens[:, :-1], use_cache=False).logits
    losses = torch.nn.functional.cross_entropy(
        logits.flatten(0, 1).float(), tokens[:, 1:].flatten(), reduction="none"
    )
    by_span = zip(losses.view(len(spans), -1), spans, strict=True)
    return -torch.stack([own[len(span.prefix) - 1 : len(span) - 1].sum() for own, span in by_span])


def generation_speed(count: int) -> tuple[float, float]:
    """Preceptor's seconds and the peer's, for sampled answers of one length to so many prompts.

    Random weights repeat themselves when they choose greedily, which would flatter Preceptor's drafts.
    """
    draw = random.Random(0)
    vocabulary = range(SHAPE["vocab_size"])
    prompts = [tuple(draw.choices(vocabulary, k=draw.randint(*PROMPT))) for _ in range(count + 1)]
    warm_up = prompts.pop()
    model = random_model(frozen=True)

    def answer(prompts: list[Tokens], tokens: int) -> None:
        decoding = Decoding(tokens, temperature=1)
        jobs = [Generation(index, prompt, tokens, decoding) for index, prompt in enumerate(prompts)]
        written = [len(job.written) for job in generate(model.scorer, jobs, model.cache_tokens())]
        assert written == [tokens] * len(prompts)

    answer([warm_up], 4)
    ours = timed(partial(answer, prompts, WRITTEN))
    return ours, best_time([partial(plain_answers, random_network(), prompts)])


def plain_answers(network: Any, prompts: list[Tokens]) -> None:
    """All in one batch, which a GPU does fastest."""
    rows = list(map(torch.tensor, prompts))
    tokens, mask = (
        pad_sequence(each, batch_first=True, padding_side="left").to(HARDWARE.device)
        for each in (rows, list(map(torch.ones_like, rows)))
    )
    network.generate(
        input_ids=tokens,
        attention_mask=mask,
        max_new_tokens=WRITTEN,
        do_sample=True,
        top_k=0,
        eos_token_id=None,
    )


def best_time(ways: Iterable[Callable[[], object]]) -> float:
    seconds = []
    for way in ways:
        try:
            seconds += [timed(way), timed(way)]
        except torch.OutOfMemoryError:
            break
    return min(seconds)
