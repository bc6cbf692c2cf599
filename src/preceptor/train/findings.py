"""What a user should be told about how training went."""

from collections.abc import Sequence
from statistics import fmean

from preceptor.data.records import Preference
from preceptor.files import Journal, Json
from preceptor.metrics.evasiveness import is_looping
from preceptor.model.load import load_model
from preceptor.model.source import ModelSource
from preceptor.replies import Decoding, GenerationSettings, collect
from preceptor.runs import Run
from preceptor.train.settings import DpoSettings, TrainSettings

# Smaller changes are noise: in the log-probability of a chosen answer, and in the ratio of two losses.
NOTABLE_FALL, NOTABLE_RISE = 0.1, 1.01
QUESTIONS_TRIED, LONGEST_TRIAL = 24, 256


def warnings_about(metrics: list[Json], settings: TrainSettings) -> list[str]:
    warnings = []
    validations = [line for line in metrics if line["split"] == "validation"]
    last = validations[-1:] or metrics[-max(1, len(metrics) // 4) :]
    reward = fmean(line.get("chosen_reward", 0) for line in last)
    if isinstance(settings, DpoSettings) and reward / settings.beta < -NOTABLE_FALL:
        warnings.append(
            f"DPO made the chosen answers less likely (chosen reward {reward:.3f} on "
            f"{last[0]['split']} pairs), whatever its margin shows. Read its answers before using it."
        )
    if validations and validations[-1]["loss"] > NOTABLE_RISE * validations[0]["loss"]:
        first, final = validations[0]["loss"], validations[-1]["loss"]
        warnings.append(
            f"Validation loss rose from {first:.3f} to {final:.3f}. Try a lower --lr or fewer --epochs."
        )
    return warnings


def degeneration(
    run: Run, before: ModelSource, after: ModelSource, pairs: Sequence[Preference]
) -> str | None:
    """A warning if training left clearly more answers looping or empty. No loss shows that."""
    prompts = [pair.prompt for pair in pairs[:QUESTIONS_TRIED]]
    answers = [pair.chosen[0]["content"] for pair in pairs[:QUESTIONS_TRIED]]
    allowance = min(LONGEST_TRIAL, Decoding.of(GenerationSettings(), answers).max_new_tokens)
    notable = max(2, len(prompts) // 8)

    def broken(source: ModelSource, when: str) -> int:
        journal = Journal(run.work / f"answers-{when}.jsonl")
        replies = collect(
            load_model(source), prompts, Decoding(allowance), journal, f"Trying answers {when} DPO"
        )
        return sum(reply.was_asked and (not reply.text or is_looping(reply.text)) for reply in replies)

    if (now := broken(after, "after")) < notable or now - (then := broken(before, "before")) < notable:
        return None
    return (
        f"DPO made the text degenerate: {now} of {len(prompts)} trial answers loop or are empty, against "
        f"{then} before it. Use the model from before DPO, or try more pairs or a lower --lr."
    )
