"""Answers that are one of a few labels, such as the clinic that a letter goes to."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from preceptor.core.errors import UsageError
from preceptor.core.files import Journal, Json
from preceptor.core.replies import Reply, without_thinking
from preceptor.core.results import Detail, Protocol
from preceptor.core.stored import optional
from preceptor.core.task_spec import LABEL, UNSURE, Calibration, TaskSpec, is_misspelling, label_key
from preceptor.core.text import is_punctuation
from preceptor.data.records import Chat, Dataset, Record
from preceptor.evaluate import bag_of_words
from preceptor.evaluate.classes import class_scores
from preceptor.evaluate.confidence import calibration_bins, coverage, fitted_temperature
from preceptor.evaluate.items import Item, Remark
from preceptor.evaluate.settings import EvalSettings
from preceptor.evaluate.tasks.task import Baseline, Task, references
from preceptor.model.answer import AnyModel
from preceptor.privacy.scrub import personal_identifiers

MAX_LABELS, OTHER_LABELS = 500, 20
LONGEST_LABEL, MOST_WORDS = 80, 8
# The share of answers that occur once is the chance that the next answer is a new one.
NEW_ANSWERS = 0.2
# A misspelling is this many times rarer than its label, or more.
MISSPELLING_RARITY = 4
TFIDF = "TF-IDF logistic regression"


class LabelItem(Item):
    question: str
    reference: str | None
    # The likeliest label, even where the model is unsure. None for a reply that is no label.
    prediction: str | None
    confidence: float | None = optional()
    # None where no accuracy was asked for.
    unsure: bool | None = optional()
    log_probs: list[float] | None = optional()
    reply: str | None = optional()
    # What each baseline answers.
    baselines: dict[str, str] = {}

    @property
    def correct(self) -> bool | None:
        return None if self.reference is None else self.prediction == self.reference

    def asked(self) -> Hashable:
        return self.question, label_key(self.reference or "")

    def expected(self) -> tuple[str, str] | None:
        return ("reference", self.reference) if self.reference else None

    def shown(self) -> str:
        if self.prediction is None:
            return self.reply or ""
        return f"{UNSURE} (likeliest: {self.prediction})" if self.unsure else self.prediction

    def remarks(self) -> list[Remark]:
        found = [] if self.confidence is None else [Remark(f"{self.confidence:.0%} sure")]
        if self.unsure or self.correct is None:
            return found
        return [Remark("right", "better") if self.correct else Remark("wrong", "worse"), *found]

    @classmethod
    def badness(cls, line: Json) -> Sequence[float] | None:
        """A wrong label that was given with confidence comes first."""
        is_wrong = line.get("reference") is not None and line["prediction"] != line["reference"]
        return is_wrong, is_wrong and not line.get("unsure"), line.get("confidence", 0) * is_wrong


class Labelling(Task[LabelItem]):
    name = LABEL
    kind = Chat.kind
    item_type = LabelItem
    main_metrics = ("accuracy",)
    explanation = (
        "Macro-F1 counts every label alike, however rare. The logistic regression only counts words: if "
        "it does "
        "as well, you need no language model."
    )
    writes = False
    validation_items = 2000

    def __init__(self, dataset: Dataset, settings: EvalSettings) -> None:
        super().__init__(dataset, settings)
        self._others = set[str]()

    @classmethod
    def suits(cls, dataset: Dataset) -> bool:
        answers = references(dataset)
        uses = Counter(map(label_key, answers))
        if dataset.kind != cls.kind or not 2 <= len(uses) <= min(MAX_LABELS, len(answers) / 2):
            return False
        single = sum(count == 1 for count in uses.values())
        return single <= NEW_ANSWERS * len(answers) and sum(map(_is_short, answers)) >= 0.9 * len(answers)

    @classmethod
    def fits(cls, dataset: Dataset, trained: TaskSpec) -> bool:
        known = [bool(trained.label_in(answer)) for answer in references(dataset)]
        return not known or 2 * sum(known) > len(known) or (any(known) and super().fits(dataset, trained))

    @classmethod
    def settled(cls, dataset: Dataset, trained: TaskSpec | None, learning: bool) -> Dataset:
        if trained and not learning:
            accuracy = dataset.task.accuracy or trained.accuracy
            return replace(dataset, task=trained.model_copy(update={"accuracy": accuracy}))
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for answer in references(dataset):
            spellings[label_key(answer)][answer] += 1
        # A remark that strayed into the column would otherwise be kept with the run, and shown on its card.
        labels = {key: own.most_common(1)[0][0] for key, own in spellings.items() if not _is_stray(own)}
        if len(labels) <= 2 * MAX_LABELS:
            labels = {key: label for key, label in labels.items() if not _is_misspelt(key, spellings)}
        if trained:
            labels = {key: label for key, label in labels.items() if not trained.label_in(label)}
            labels |= {label_key(label): label for label in trained.labels or ()}
        if not 1 <= len(labels) <= MAX_LABELS or (learning and len(labels) < 2):
            raise UsageError(
                f"A label task needs 2 to {MAX_LABELS} labels, and {dataset.name} has {len(labels)}."
            )
        accuracy = dataset.task.accuracy or (trained.accuracy if trained else None)
        update = {"labels": sorted(labels.values(), key=str.casefold), "accuracy": accuracy}
        spec = dataset.task.model_copy(update=update)
        if learning:
            unknown = {key for key in spellings if key not in labels and not spec.label_in(key)}
            dataset = dataset.without("answer is no label", lambda answer: label_key(answer) in unknown)
        return replace(dataset, task=spec)

    @classmethod
    def stratum(cls, record: Record) -> str:
        return label_key(record.reference or "") if isinstance(record, Chat) else ""

    def run(self, model: AnyModel, journal: Journal, label: str) -> tuple[Protocol, list[LabelItem]]:
        protocol, replies = self.ask(model, journal, label)
        spec, items = self.spec_for(model), []
        for chat, reply in zip(self.dataset.records, replies, strict=True):
            item = self.read(chat, reply.text)
            item.ending, item.confidence, item.log_probs = reply.ending, reply.confidence, reply.log_probs
            if reply.confidence is not None:
                item.reply, item.unsure = None, reply.unsure if spec.threshold else None
            elif not self.spec.label_in(item.prediction or ""):
                item.prediction = None
            items.append(item)
        return protocol, items

    def read(self, record: Record, reply: str) -> LabelItem:
        assert isinstance(record, Chat)
        answer = without_thinking(reply)
        item = LabelItem(
            question=record.question, reference=self._spelled(record.reference), prediction=None, reply=answer
        )
        if label_key(answer) == UNSURE and not self.spec.label_in(answer):
            item.unsure = True
        elif self.spec.label_in(answer) or self._is_another_label(answer):
            item.prediction = self._spelled(answer)
        return item

    def doubts(self, chat: Chat, reply: Reply) -> list[str]:
        return [] if self.spec.label_in(without_thinking(reply.text)) else ["not one of the labels"]

    def calibrated(self, items: Sequence[LabelItem]) -> TaskSpec:
        labels = self.spec.labels or []
        scored = [
            (item.log_probs, labels.index(item.reference))
            for item in items
            if item.log_probs and item.reference in labels
        ]
        if not scored:
            return self.spec
        temperature = fitted_temperature([own for own, _ in scored], [answer for _, answer in scored])
        spec = self.spec.model_copy(update={"calibration": Calibration(temperature=temperature, rows=[])})
        rows = [(max(spec.chances(own)), own.index(max(own)) == answer) for own, answer in scored]
        spec.calibration = Calibration(temperature=temperature, rows=sorted(rows, reverse=True))
        return spec

    def add_baselines(
        self, items: Sequence[Sequence[LabelItem]], training: Callable[[], Sequence[Chat]]
    ) -> None:
        chats = self.dataset.of(Chat, self.name)
        if not all(chat.reference and chat.question for chat in chats):
            return
        learned = [chat for chat in training() if self.spec.label_in(chat.reference or "")]
        if learned:
            texts, labels = (
                [chat.question for chat in learned],
                [self.spec.canonical(chat.reference or "") for chat in learned],
            )
            name, answers = TFIDF, bag_of_words.predicted(texts, labels, [chat.question for chat in chats])
        else:
            name = f"{TFIDF}, cross-validated"
            answers = bag_of_words.cross_validated(chats, [item.reference or "" for item in items[0]]) or []
        for own in items:
            for item, answer in zip(own, answers, strict=False):
                item.baselines = {name: answer}

    @classmethod
    def baselines(cls, items: Sequence[LabelItem]) -> list[Baseline[LabelItem]]:
        def answering(answers: Sequence[str | None]) -> list[LabelItem]:
            pairs = zip(items, answers, strict=True)
            return [
                LabelItem(question="", reference=item.reference, prediction=answer) for item, answer in pairs
            ]

        commonest, metrics = (
            Counter(item.reference for item in items).most_common(1)[0][0],
            ["accuracy", "macro_f1"],
        )
        found = [Baseline("majority class", answering([commonest] * len(items)), metrics)]
        for name in items[0].baselines:
            found.append(
                Baseline(name, answering([item.baselines[name] for item in items]), metrics, is_rival=True)
            )
        return found

    @classmethod
    def counts(cls, items: Sequence[LabelItem]) -> dict[str, int]:
        unparsed = sum(
            item.prediction is None and not item.unsure and item.ending in (None, "stop", "cut off")
            for item in items
        )
        return {"unparsed": unparsed, **Counter("unsure" for item in items if item.unsure)}

    @classmethod
    def add_breakdowns(cls, detail: Detail, items: Sequence[LabelItem]) -> None:
        items = [item for item in items if item.reference]
        pairs = Counter((item.reference, item.prediction) for item in items)
        detail.labels = sorted({label for pair in pairs for label in pair if label}, key=str.casefold)
        detail.confusion = [[pairs[key, given] for given in (*detail.labels, None)] for key in detail.labels]
        tallies = defaultdict(list)
        for item in items:
            for label in {item.reference, item.prediction}:
                given, expected = label == item.prediction, label == item.reference
                tallies[label].append(((int(given and expected), int(given), int(expected)), item.group))
        detail.classes = {label: class_scores(tallies[label]) for label in detail.labels}
        outcomes = [(item.confidence, bool(item.correct)) for item in items if item.confidence is not None]
        detail.calibration, detail.coverage = calibration_bins(outcomes), coverage(outcomes)

    def _is_another_label(self, answer: str) -> bool:
        """One that no reference has is still a class. Past a few, they are only ways of being unreadable."""
        if answer and _is_short(label_key(answer)) and len(self._others) < OTHER_LABELS:
            self._others.add(label_key(answer))
        return label_key(answer) in self._others

    def _spelled(self, answer: str | None) -> str | None:
        return (self.spec.label_in(answer) or label_key(answer)) if answer else None


def require_calibration(spec: TaskSpec) -> None:
    if spec.accuracy and not spec.calibration:
        raise UsageError("--accuracy needs a model that was trained on these labels, with validation rows.")


def _is_short(answer: str) -> bool:
    """A name, and not a sentence."""
    words = len(answer.split())
    is_sentence = words > 1 and answer.endswith((".", "!", "?", "。"))
    return len(answer) <= LONGEST_LABEL and words <= MOST_WORDS and "\n" not in answer and not is_sentence


def _is_stray(spellings: Counter[str]) -> bool:
    answer = next(iter(spellings))
    return spellings.total() == 1 and (
        not _is_short(answer) or is_punctuation(answer) or bool(personal_identifiers(answer))
    )


def _is_misspelt(key: str, spellings: dict[str, Counter[str]]) -> bool:
    fewest = MISSPELLING_RARITY * spellings[key].total()
    return any(own.total() >= fewest and is_misspelling(key, other) for other, own in spellings.items())
