"""From records to training examples. An example that does not fit is left out and counted, never cut."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from preceptor.core.errors import UsageError
from preceptor.core.replies import split_reasoning
from preceptor.data.records import Chat, Dataset, Preference, Skip, counted
from preceptor.data.splits import hold_out
from preceptor.evaluate.tasks import task_named
from preceptor.model.packing import fresh_tokens
from preceptor.train.methods.method import TOO_LONG, RecordMethod
from preceptor.train.objectives import Example
from preceptor.train.settings import LoopSettings

if TYPE_CHECKING:
    from preceptor.model.render import Renderer

CALIBRATION_ROWS, CALIBRATION_SHARE = 150, 0.15


def fitting_examples[RecordT: Chat | Preference](
    method: RecordMethod[Any, RecordT], dataset: Dataset, renderer: Renderer, max_length: int
) -> tuple[list[Example], list[RecordT], Counter[str]]:
    """The examples, the records that they came from, and all that was left out."""
    examples, kept, skipped = [], [], Counter(dataset.skipped)
    for record in method.records(dataset):
        try:
            examples.append(
                method.example(cast(RecordT, record.as_taught(dataset.task)), renderer, max_length, skipped)
            )
            kept.append(record)
        except Skip as reason:
            skipped[str(reason)] += 1
    if not examples:
        problem = f"No example is left to train on: {counted(skipped)}."
        if TOO_LONG in skipped:
            problem += f" Raise --max-length (now {max_length}), if the model's context allows."
        raise UsageError(problem)
    return method.completed(examples, max_length), kept, skipped


def divided(
    records: Sequence[Chat | Preference], dataset: Dataset, settings: LoopSettings
) -> tuple[list[int], list[int]]:
    """The indices to train on, and those to validate on."""
    if dataset.held_out:
        is_held = [record.id in dataset.held_out for record in records]
        return [i for i, held in enumerate(is_held) if not held], [
            i for i, held in enumerate(is_held) if held
        ]
    size, task = settings.validation, dataset.task
    if task.labels and "validation" not in settings.model_fields_set:
        # A confidence and its threshold cannot be set on a handful of rows.
        size = max(size, min(CALIBRATION_SHARE, CALIBRATION_ROWS / len(records)))
    return hold_out(
        records, size, settings.seed, list(map(task_named(task.name).stratum, records)) if task.name else ()
    )


def mostly_reasoned(records: Sequence[Chat | Preference]) -> bool:
    """Whether most answers come with reasoning, so that the trained model should be asked for it."""
    answers = [
        record.chosen[0] if isinstance(record, Preference) else record.messages[-1] for record in records
    ]
    return 2 * sum(bool(split_reasoning(answer["content"])[0]) for answer in answers) > len(answers)


def packed_length(example: Example) -> int:
    return fresh_tokens(sorted(span.inputs for span in example.spans))
