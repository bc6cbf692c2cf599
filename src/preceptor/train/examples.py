"""From records to training examples. An example that does not fit is left out and counted, never cut."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from preceptor.data.records import Chat, Preference, Skip, counted
from preceptor.errors import UsageError
from preceptor.model.packing import fresh_tokens
from preceptor.model.render import Renderer
from preceptor.replies import split_reasoning
from preceptor.train import schedule
from preceptor.train.memory import Workload
from preceptor.train.objectives import Example
from preceptor.train.settings import TrainSettings

TOO_LONG = "longer than --max-length"
LATER_TURN_TOO_LONG = "later turns past --max-length"
BATCHES_SIZED = 1000
Records = Sequence[Chat | Preference]


def fitting_examples(
    records: Records, renderer: Renderer, max_length: int, skipped: Counter[str]
) -> tuple[list[Example], Records]:
    """The examples, and the records that they came from."""
    examples: list[Example] = []
    kept: list[Chat | Preference] = []
    for record in records:
        try:
            if isinstance(record, Preference):
                examples.append(_pair(record, renderer, max_length))
            else:
                examples.append(_conversation(record, renderer, max_length, skipped))
            kept.append(record)
        except Skip as reason:
            skipped[str(reason)] += 1
    if not examples:
        fix = f" Raise --max-length (now {max_length}), if the model's context allows."
        raise UsageError(f"No example is left to train on: {counted(skipped)}.{fix * (TOO_LONG in skipped)}")
    return examples, kept


def mostly_reasoned(records: Records) -> bool:
    """Whether most answers come with reasoning, so that the trained model should be asked for it."""
    answers = [
        record.chosen[0] if isinstance(record, Preference) else record.messages[-1] for record in records
    ]
    return 2 * sum(bool(split_reasoning(answer["content"])[0]) for answer in answers) > len(answers)


def packed_length(example: Example) -> int:
    return fresh_tokens(sorted(span.inputs for span in example.spans))


def workload(examples: Sequence[Example], settings: TrainSettings) -> Workload:
    scored = (sum(len(span.continuation) for span in example.spans) for example in examples)
    batches = islice(schedule.batches(len(examples), settings), schedule.total_steps(len(examples), settings))
    packed = (
        fresh_tokens(sorted(span.inputs for index in batch for span in examples[index].spans))
        for batch in islice(batches, BATCHES_SIZED)
    )
    repeated = max(
        sum(len(span.inputs) for span in example.spans) - packed_length(example) for example in examples
    )
    return Workload(max(map(packed_length, examples)), max(scored), max(packed), repeated)


def _conversation(chat: Chat, renderer: Renderer, max_length: int, skipped: Counter[str]) -> Example:
    turns = renderer.turns(chat.messages)
    if not turns:
        raise Skip("empty answer")
    fitting = tuple(span for span in turns if len(span) <= max_length)
    if not fitting:
        raise Skip(TOO_LONG)
    skipped.update([LATER_TURN_TOO_LONG] * (len(turns) - len(fitting)))
    return Example(fitting, sum(len(span.continuation) for span in fitting))


def _pair(pair: Preference, renderer: Renderer, max_length: int) -> Example:
    spans = renderer.spans(pair.prompt, [pair.chosen[0]["content"], pair.rejected[0]["content"]], ended=True)
    if max(map(len, spans)) > max_length:
        raise Skip(TOO_LONG)
    return Example(spans, len(spans[0].continuation))
