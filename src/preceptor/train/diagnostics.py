"""What a user should be told about how training went."""

from collections.abc import Sequence

from preceptor.core import json_text
from preceptor.core.files import Journal
from preceptor.core.replies import Decoding, GenerationSettings, collect
from preceptor.core.runs import Run
from preceptor.core.summaries import LogLine
from preceptor.core.task_spec import TaskSpec
from preceptor.data.records import Chat
from preceptor.evaluate.conduct.degenerate import is_looping
from preceptor.model.loading import load_model
from preceptor.model.source import ModelSource

# A smaller ratio of two losses is noise.
NOTABLE_RISE = 1.01
QUESTIONS_TRIED, LONGEST_TRIAL = 24, 256


def overfitting(log: Sequence[LogLine]) -> list[str]:
    losses = [line.loss for line in log if line.split == "validation"]
    if not losses or losses[-1] <= NOTABLE_RISE * losses[0]:
        return []
    return [
        f"Validation loss rose from {losses[0]:.3f} to {losses[-1]:.3f}. Try a lower --lr or fewer --epochs."
    ]


def unreliable_confidence(task: TaskSpec | None) -> list[str]:
    if not (task and task.labels):
        return []
    if not task.calibration:
        return ["Its confidence is not calibrated, since it had no validation rows of its task."]
    if task.threshold > 1:
        return [
            f"No confidence gives an accuracy of {task.accuracy:.0%} on the {len(task.calibration.rows)} "
            f"validation "
            "rows, so every answer will be 'unsure'. Ask for a lower --accuracy, or give more rows."
        ]
    return []


def degeneration(
    run: Run, before: ModelSource, after: ModelSource, chats: Sequence[Chat], method: str
) -> str | None:
    """A warning if training left clearly more answers looping or empty. No loss shows that."""
    tried = chats[:QUESTIONS_TRIED]
    prompts, answers = [chat.prompt for chat in tried], [chat.reference for chat in tried]
    decoding = Decoding(min(LONGEST_TRIAL, Decoding.of(GenerationSettings(), answers).max_new_tokens))
    notable = max(2, len(tried) // 8)

    def broken(source: ModelSource, when: str) -> int:
        journal = Journal(run.work / f"answers-{when}.jsonl")
        model = load_model(source, frozen=True)
        replies = collect(model, prompts, decoding, journal, f"Trying answers {when} {method}")
        return sum(reply.was_asked and (not reply.text or _loops(reply.text)) for reply in replies)

    now = broken(after, "after")
    if now < notable:
        return None
    then = broken(before, "before")
    if now - then < notable:
        return None
    return (
        f"{method} made the text degenerate: {now} of {len(tried)} trial answers loop or are empty, against "
        f"{then} before it. Use the model from before {method}, or try more pairs or a lower --lr."
    )


def _loops(answer: str) -> bool:
    """The objects of a list repeat their keys."""
    return json_text.parse(answer) is None and is_looping(answer)
