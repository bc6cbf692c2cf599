"""Times the answers for preference pairs beside batched `transformers.generate`, on prompts of mixed length.

    PRECEPTOR_DATA=FOLDER python benchmarks/generation.py

Both decode greedily from the same tokens. The peer gets the prompts sorted by length, and batches of 16,
which were faster than one of 48. Loading is left out.
"""

import argparse
import time

import torch
import transformers

from preceptor.core.replies import Decoding
from preceptor.data.load import load_data
from preceptor.data.records import Chat
from preceptor.data.settings import DataSettings, Purpose
from preceptor.model.loading import load_model
from preceptor.model.source import find_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompts", type=int, default=48)
    parser.add_argument("--max-new-tokens", type=int, default=128)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[16])
    options = parser.parse_args()
    chats = load_data("pubmedqa", DataSettings(limit=options.prompts), Purpose.TRAIN).of(
        Chat, "The benchmark"
    )
    model = load_model(find_model(options.model))
    started = time.perf_counter()
    ours = dict(model.respond([chat.prompt for chat in chats], Decoding(options.max_new_tokens)))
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
    for size in options.batch_sizes:
        started, same = time.perf_counter(), 0
        for first in range(0, len(order), size):
            indices = order[first : first + size]
            inputs = tokenizer.pad(
                {"input_ids": [list(prefixes[i]) for i in indices]}, padding_side="left", return_tensors="pt"
            )
            with torch.no_grad():
                written = peer.generate(
                    **inputs.to(peer.device), max_new_tokens=options.max_new_tokens, do_sample=False
                )
            answers = written[:, inputs["input_ids"].shape[1] :].tolist()
            same += sum(
                model.renderer.decode(own) == ours[i].text for i, own in zip(indices, answers, strict=True)
            )
        theirs = time.perf_counter() - started
        print(
            f"transformers at batch {size}: {theirs:.1f} s, {theirs / seconds:.2f}x; "
            f"{same} of {len(chats)} answers equal",
            flush=True,
        )


if __name__ == "__main__":
    main()
