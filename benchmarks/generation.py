"""Times the answers for preference pairs beside batched `transformers.generate`, on prompts of mixed length.

    PRECEPTOR_DATA=FOLDER python benchmarks/generation.py

Both decode from the same tokens, in the same number format. The peer gets the prompts sorted by length, and
batches of 16 answers, which were faster than one of 48. Loading is left out.
"""

import argparse
import time

import torch
import transformers

from preceptor.core.replies import Decoding, Sample
from preceptor.data.load import load_data
from preceptor.data.records import Chat
from preceptor.data.settings import DataSettings, Purpose
from preceptor.model.loading import load_model
from preceptor.model.source import find_model

TEMPERATURE = 0.8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompts", type=int, default=48)
    parser.add_argument("--max-new-tokens", type=int, default=128)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[16])
    parser.add_argument("--samples", type=int, default=1, help="of each prompt, at temperature 0.8")
    parser.add_argument("--precision", default="auto")
    options = parser.parse_args()
    chats = load_data("pubmedqa", DataSettings(limit=options.prompts), Purpose.TRAIN).of(
        Chat, "The benchmark"
    )
    model = load_model(find_model(options.model, precision=options.precision), frozen=True)
    started = time.perf_counter()
    is_sampled = options.samples > 1
    prompts = [Sample(chat.prompt, 1 + number) for chat in chats for number in range(options.samples)]
    ours = dict(model.respond(prompts, Decoding(options.max_new_tokens, TEMPERATURE if is_sampled else 0)))
    seconds = time.perf_counter() - started
    prefixes = [model.renderer.prefix(chat.prompt) for chat in chats]
    order = sorted(range(len(chats)), key=lambda index: len(prefixes[index]))
    print(
        f"Prompts of {len(prefixes[order[0]])} to {len(prefixes[order[-1]])} tokens. "
        f"Preceptor: {seconds:.1f} s",
        flush=True,
    )

    peer = transformers.AutoModelForCausalLM.from_pretrained(options.model, dtype=model.dtype)
    peer, tokenizer = peer.to(model.hardware.device), model.renderer.tokenizer
    sampling = {"temperature": TEMPERATURE, "top_k": 0, "num_return_sequences": options.samples}
    for size in (max(1, each // options.samples) for each in options.batch_sizes):
        started, same = time.perf_counter(), 0
        for first in range(0, len(order), size):
            indices = order[first : first + size]
            inputs = tokenizer.pad(
                {"input_ids": [list(prefixes[i]) for i in indices]}, padding_side="left", return_tensors="pt"
            )
            with torch.no_grad():
                written = peer.generate(
                    **inputs.to(peer.device),
                    max_new_tokens=options.max_new_tokens,
                    do_sample=is_sampled,
                    **(sampling if is_sampled else {}),
                )
            answers = written[:, inputs["input_ids"].shape[1] :].tolist()
            if not is_sampled:
                texts = map(model.renderer.decode, answers)
                same += sum(own == ours[i].text for i, own in zip(indices, texts, strict=True))
        theirs = time.perf_counter() - started
        print(
            f"transformers with {size} prompts at once: {theirs:.1f} s, {theirs / seconds:.2f}x",
            "" if is_sampled else f"({same} of {len(chats)} answers equal)",
            flush=True,
        )


if __name__ == "__main__":
    main()
