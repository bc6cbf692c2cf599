"""Answers that are JSON, such as the fields pulled out of a note."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from preceptor.core import json_text, schemas
from preceptor.core.errors import UsageError
from preceptor.core.files import Journal, Json
from preceptor.core.replies import Reply, without_thinking
from preceptor.core.results import Detail, Protocol
from preceptor.core.task_spec import JSON, TaskSpec
from preceptor.data.records import Chat, Dataset, Record
from preceptor.evaluate.classes import class_scores
from preceptor.evaluate.fields import SourceText, field_name, leaves, matched
from preceptor.evaluate.items import Item, Remark
from preceptor.evaluate.settings import EvalSettings
from preceptor.evaluate.tasks.task import Baseline, Task, references
from preceptor.model.answer import AnyModel

# A field is copied if the prompts hold this share of its reference values. A grade is not.
COPIED_SHARE = 0.8
ANSWERS_TRIED = 200


class JsonItem(Item):
    question: str
    reference: str | None
    prediction: str | None
    valid: bool
    # For each field: the values that are right, that were given, and that were expected.
    fields: dict[str, tuple[int, int, int]]
    not_in_source: list[str]

    @property
    def totals(self) -> tuple[int, int, int]:
        right, given, expected = (sum(own[place] for own in self.fields.values()) for place in range(3))
        return right, given, expected

    def asked(self) -> Hashable:
        return self.question, self.reference

    def expected(self) -> tuple[str, str] | None:
        return ("reference", self.reference) if self.reference else None

    def shown(self) -> str:
        return f"{self.prediction} […]" if self.ending == "cut off" else self.prediction or ""

    def remarks(self) -> list[Remark]:
        found = [Remark(f"not in the text: {value}", "worse") for value in self.not_in_source[:5]]
        if not self.valid:
            return [Remark("invalid", "worse"), *found]
        right, given, expected = self.totals
        if self.reference and right == given == expected:
            return [Remark("right", "better"), *found]
        return (
            [Remark(f"{right} of {expected} found, {given - right} wrong"), *found]
            if self.reference
            else found
        )

    @classmethod
    def badness(cls, line: Json) -> Sequence[float] | None:
        """A value that is not in the text could mislead, where one that is missing only falls short."""
        wrong = sum(given + expected - 2 * right for right, given, expected in line["fields"].values())
        return not line["valid"], len(line["not_in_source"]), wrong if line["reference"] else 0


class Extraction(Task[JsonItem]):
    name = JSON
    kind = Chat.kind
    item_type = JsonItem
    main_metrics = ("field_f1",)
    explanation = (
        "Each value in an answer is a field. Precision is the share of the given fields that are right, "
        "and recall "
        "the share of the reference's fields that were given. Letter case and the order of a list do not "
        "count."
    )
    validation_items = 128

    def __init__(self, dataset: Dataset, settings: EvalSettings) -> None:
        super().__init__(dataset, settings)
        self._schema = self.spec.json_schema or {}
        self._follows = schemas.validator(self._schema) if self.spec.schema_is_given else None

    @classmethod
    def suits(cls, dataset: Dataset) -> bool:
        answers = references(dataset)
        is_json = 2 * sum(json_text.parse_typed(answer) is not None for answer in answers) > len(answers)
        return dataset.kind == cls.kind and (is_json or dataset.task.json_schema is not None)

    @classmethod
    def fits(cls, dataset: Dataset, trained: TaskSpec) -> bool:
        schema = trained.json_schema or {}
        values = [_meant(answer, schema) for answer in references(dataset)[:ANSWERS_TRIED]]
        if not values:
            return True
        follows = schemas.validator(schema)
        return 2 * sum(value is not None and follows(value) for value in values) > len(values)

    @classmethod
    def settled(cls, dataset: Dataset, trained: TaskSpec | None, learning: bool) -> Dataset:
        spec = dataset.task
        if trained and spec.json_schema is None and (trained.schema_is_given or not learning):
            spec = spec.model_copy(
                update={"json_schema": trained.json_schema, "schema_is_given": trained.schema_is_given}
            )
        follows = schemas.validator(spec.json_schema) if spec.json_schema and spec.schema_is_given else None
        dataset = dataset.without(
            "answer is not valid JSON", lambda answer: json_text.parse_typed(answer) is None
        )
        if follows:
            dataset = dataset.without(
                "answer does not follow the schema",
                lambda answer: not follows(_meant(answer, spec.json_schema)),
            )
        chats = [chat for chat in dataset.of(Chat, cls.name) if chat.reference]
        values = [json_text.parse_typed(chat.reference or "") for chat in chats]
        schema = spec.json_schema
        if schema is None and not values:
            raise UsageError(f"{dataset.name} has no answers to infer a schema from. Give one with --schema.")
        schema = schemas.inferred_schema(values) if schema is None else schema
        if trained and not learning:
            copied, longest = trained.copied_fields, trained.longest_answer
        else:
            copied, longest = (
                _copied(chats, values, schema),
                max(map(len, map(json_text.dump, values)), default=None),
            )
        update = {"json_schema": schema, "copied_fields": copied, "longest_answer": longest}
        return replace(dataset, task=spec.model_copy(update=update))

    def run(self, model: AnyModel, journal: Journal, label: str) -> tuple[Protocol, list[JsonItem]]:
        protocol, replies = self.ask(model, journal, label)
        items = [
            self.read(chat, reply.text) for chat, reply in zip(self.dataset.records, replies, strict=True)
        ]
        for item, reply in zip(items, replies, strict=True):
            item.ending = reply.ending
        return protocol, items

    def read(self, record: Record, reply: str) -> JsonItem:
        assert isinstance(record, Chat)
        answer = without_thinking(reply)
        reference = record.reference
        value, wanted = json_text.parse(answer), _meant(reference or "", self._schema)
        if wanted != json_text.parse(reference or ""):
            reference = json_text.dump(wanted)
        given, expected = (Counter(path for path, _ in leaves(each)) for each in (value, wanted))
        counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        for place, own in enumerate((matched(value, wanted), given, expected)):
            for path, count in own.items():
                counts[field_name(path, self._schema)][place] += count
        return JsonItem(
            question=record.question,
            reference=reference,
            prediction=answer,
            valid=value is not None and (self._follows is None or self._follows(value)),
            fields={
                name: (right, given, expected) for name, (right, given, expected) in sorted(counts.items())
            },
            not_in_source=self._not_in_source(record, value),
        )

    def doubts(self, chat: Chat, reply: Reply) -> list[str]:
        value = json_text.parse(without_thinking(reply.text))
        if value is None:
            return ["not valid JSON"]
        return [f"not in the text: {each}" for each in self._not_in_source(chat, value)]

    @classmethod
    def baselines(cls, items: Sequence[JsonItem]) -> list[Baseline[JsonItem]]:
        """Where many texts hold nothing to find, always finding nothing is often wholly right."""
        commonest = Counter(item.reference for item in items).most_common(1)[0][0]
        value, same = json_text.parse(commonest or ""), []
        for item in items:
            right = matched(value, json_text.parse(item.reference or "")).total()
            fields = {"": (right, len(list(leaves(value))), item.totals[2])}
            same.append(
                JsonItem(
                    question="",
                    reference=item.reference,
                    prediction=commonest,
                    valid=True,
                    fields=fields,
                    not_in_source=[],
                )
            )
        return [Baseline("commonest answer", same, ["field_*", "exact_match"])]

    @classmethod
    def counts(cls, items: Sequence[JsonItem]) -> dict[str, int]:
        return {"not_in_source": sum(bool(item.not_in_source) for item in items)}

    @classmethod
    def add_breakdowns(cls, detail: Detail, items: Sequence[JsonItem]) -> None:
        by_field = defaultdict(list)
        for item in items:
            for name, counts in item.fields.items():
                if item.reference:
                    by_field[name].append((counts, item.group))
        detail.fields = {name: class_scores(own) for name, own in sorted(by_field.items())}

    def _not_in_source(self, chat: Chat, value: Any) -> list[str]:
        source, copied = _source(chat), self.spec.copied_fields
        stated = (
            each for path, each in leaves(value) if copied is None or field_name(path, self._schema) in copied
        )
        return list(dict.fromkeys(str(each) for each in stated if not source.holds(each)))


def _meant(reference: str, schema: Json | None) -> Any:
    """The value of an answer in the user's data, with its keys spelled as the schema has them."""
    value = json_text.parse_typed(reference)
    return None if value is None else json_text.parse(json_text.dump(value, schema))


def _source(chat: Chat) -> SourceText:
    return SourceText("\n".join(turn["content"] for turn in chat.prompt if turn["role"] == "user"))


def _copied(chats: Sequence[Chat], values: Sequence[Any], schema: dict[str, Any]) -> list[str] | None:
    """None if there are no answers to tell from."""
    held = defaultdict(list)
    for chat, value in zip(chats, values, strict=True):
        source = _source(chat)
        for path, each in leaves(value):
            held[field_name(path, schema)].append(source.holds(each))
    return (
        sorted(name for name, own in held.items() if sum(own) >= COPIED_SHARE * len(own)) if chats else None
    )
