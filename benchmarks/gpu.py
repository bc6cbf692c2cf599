"""Speed and memory on one GPU, with random weights in the shape of Llama-3-8B. Nothing is downloaded.

    PYTHONPATH=src python benchmarks/gpu.py

Without a GPU the same code runs on a toy shape, which shows only that it works.
"""

import torch
from gpu_speed import EXAMPLES, generation_speed, training_speed
from random_models import BATCH, GB, LENGTH, ON_GPU, examples, random_model, train

from preceptor.core.replies import Decoding
from preceptor.model.generation import generate
from preceptor.model.sampling import Generation
from preceptor.train.objectives import likelihood


def peak_gigabytes() -> float:
    return torch.cuda.max_memory_reserved() / GB if ON_GPU else 0


def training_memory(gigabytes: float, quantize: bool) -> tuple[float, list[float]]:
    """The peak over two steps on examples of 2,048 tokens, half of them scored, and the losses."""
    half = (LENGTH // 2, LENGTH // 2)
    _, losses = train(random_model(gigabytes, quantize), likelihood, examples(2 * BATCH, half, half, 1))
    return peak_gigabytes(), losses


def serving_memory() -> tuple[float, int]:
    """The peak while a 4-bit model answers eight long prompts at once, and the tokens that it wrote."""
    scorer, prompts = random_model(16, quantize=True).scorer, examples(8, (LENGTH - 32,) * 2, (1, 1), 1)
    jobs = [Generation(index, each.spans[0].prefix, 32, Decoding(32)) for index, each in enumerate(prompts)]
    written = sum(len(job.written) for job in generate(scorer, jobs, 8 * LENGTH))
    return peak_gigabytes(), written


def main() -> None:
    print(
        torch.cuda.get_device_name()
        if ON_GPU
        else "No GPU: a toy shape on the CPU, whose figures mean nothing."
    )
    for name, measure, size in (
        (f"SFT on {EXAMPLES} examples", training_speed, 1),
        (f"DPO on {EXAMPLES} pairs", training_speed, 2),
        ("One answer", generation_speed, 1),
        (f"{EXAMPLES} answers", generation_speed, EXAMPLES),
    ):
        ours, theirs = measure(size)
        print(f"{name}: Preceptor {ours:.2f} s; transformers and peft {theirs:.2f} s; {theirs / ours:.2f}x")
    print(f"LoRA at {LENGTH} tokens, planned for 40 GB: peak {training_memory(40, False)[0]:.1f} GB")
    print(f"QLoRA at {LENGTH} tokens, planned for 16 GB: peak {training_memory(16, True)[0]:.1f} GB")
    print(f"4-bit serving of 8 requests: peak {serving_memory()[0]:.1f} GB")


if __name__ == "__main__":
    main()
