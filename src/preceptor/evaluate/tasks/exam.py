"""Multiple-choice questions."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import islice

from preceptor.core import measures
from preceptor.core.errors import UsageError
from preceptor.core.files import Journal, digest
from preceptor.core.intervals import estimate
from preceptor.core.replies import REASONING_TOKENS, Decoding
from preceptor.core.results import Detail, Protocol
from preceptor.core.stored import optional
from preceptor.data.catalog import CATALOG, lm_eval_layout
from preceptor.data.exam_prompts import ExamPrompt, labels
from preceptor.data.load import load_data
from preceptor.data.records import Choice, Dataset, Record
from preceptor.data.rows import tidy
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.splits import sample, unrelated
from preceptor.evaluate.choosing import choose
from preceptor.evaluate.confidence import calibration_bins
from preceptor.evaluate.items import Item, Remark
from preceptor.evaluate.parse import read_choice
from preceptor.evaluate.settings import EvalSettings
from preceptor.evaluate.tasks.task import Baseline, Task
from preceptor.model.answer import AnyModel
from preceptor.model.options import Chosen, Question
from preceptor.model.remote import RemoteModel

REPLY_TOKENS = 64


class ExamItem(Item):
    question: str
    options: list[str]
    labels: list[str]
    subject: str | None
    repeated_options: bool
    answer: int
    prediction: int | None
    correct: bool | None
    confidence: float | None = optional()
    log_probs: list[float] | None = optional()
    truncated: bool | None = optional()
    reply: str | None = optional()
    # The position chosen in each rotation. In rotation r, position p shows option (p + r) mod the count.
    positions: list[int | None] | None = optional()

    def asked(self) -> Hashable:
        return self.question, tuple(self.options), self.answer

    def expected(self) -> tuple[str, str]:
        return "key", self.options[self.answer]

    def shown(self) -> str:
        return (self.reply or "") if self.prediction is None else self.options[self.prediction]

    def remarks(self) -> list[Remark]:
        return [Remark("right", "better") if self.correct else Remark("wrong", "worse")]


class Exam(Task[ExamItem]):
    name = "exam"
    kind = Choice.kind
    item_type = ExamItem
    main_metrics = ("accuracy",)
    prefers_fp32 = True
    options = ("reasoning", "style", "template", "shots", "examples", "rotate")

    def __init__(self, dataset: Dataset, settings: EvalSettings) -> None:
        super().__init__(dataset, settings)
        self._questions = dataset.of(Choice, "An exam")
        if any(question.answer is None for question in self._questions):
            raise UsageError(f"{dataset.name} has questions without a key.")
        if settings.template:
            _check_template(settings.template, self._questions)
        layout = lm_eval_layout(dataset.name) if settings.style == "lm-eval" else "default"
        self._prompt = ExamPrompt(layout, settings.template, settings.reasoning, dataset.system)
        self.shots = _choose_shots(dataset, self._questions, settings)

    def identity(self) -> str:
        return digest([[shot.to_json() for shot in shots] for shots in self.shots.values()])

    def run(self, model: AnyModel, journal: Journal, label: str) -> tuple[Protocol, list[ExamItem]]:
        settings = self.settings
        has_template = isinstance(model, RemoteModel) or model.renderer.has_own_template
        prompt = replace(self._prompt, chat=settings.style == "default" and has_template)
        turns = [len(question.options) if settings.rotate else 1 for question in self._questions]
        asked = [
            Question.of(_rotated(question, turn), prompt, self.shots.get(question.subject, ()))
            for question, count in zip(self._questions, turns, strict=True)
            for turn in range(count)
        ]
        decoding = Decoding.within(settings, REASONING_TOKENS if settings.reasoning else REPLY_TOKENS)
        decoding, write = replace(decoding, thinking=settings.reasoning), settings.method == "generate"
        protocol: Protocol = {
            "method": settings.method,
            "style": settings.style,
            "prompt": settings.template or prompt.question(_placeholder(self._questions[0])),
            "shots": settings.shots,
            "examples": self.identity()[:12] if settings.shots else None,
        }
        if not prompt.chat:
            protocol |= {"chat_template": None, "system": prompt.system}
        if write:
            protocol |= {"reasoning": settings.reasoning, **decoding.describe()}
        chosen = iter(choose(model, asked, decoding, write, journal, label))
        return protocol, [
            _item(question, list(islice(chosen, count)), settings.rotate)
            for question, count in zip(self._questions, turns, strict=True)
        ]

    def read(self, record: Record, reply: str) -> ExamItem:
        assert isinstance(record, Choice)
        chosen = Chosen(prediction=read_choice(reply, labels(record), record.options), reply=reply)
        return _item(record, [chosen], rotated=False)

    @classmethod
    def baselines(cls, items: Sequence[ExamItem]) -> list[Baseline[ExamItem]]:
        commonest = Counter(item.answer for item in items).most_common(1)[0][0]
        majority, chance = ([item.model_copy() for item in items] for _ in range(2))
        for always, random in zip(majority, chance, strict=True):
            always.prediction, always.marks["accuracy"] = commonest, always.answer == commonest
            random.marks["accuracy"] = 1 / len(random.options)
        return [
            Baseline("majority class", majority, ["accuracy", "macro_f1"]),
            Baseline("chance", chance, ["accuracy"]),
        ]

    @classmethod
    def counts(cls, items: Sequence[ExamItem]) -> dict[str, int]:
        found = Counter(
            repeated_options=sum(item.repeated_options for item in items),
            truncated=sum(bool(item.truncated) for item in items),
        )
        return {**+found, "unparsed": sum(item.prediction is None and not item.is_filtered for item in items)}

    @classmethod
    def add_breakdowns(cls, detail: Detail, items: Sequence[ExamItem]) -> None:
        detail.labels = max((item.labels for item in items), key=len)
        places = range(len(detail.labels))
        pairs = Counter((item.answer, item.prediction) for item in items)
        detail.confusion = [[pairs[key, chosen] for chosen in (*places, None)] for key in places]
        detail.calibration = calibration_bins(
            [(item.confidence, bool(item.correct)) for item in items if item.confidence is not None]
        )
        subjects = defaultdict(list)
        for item in items:
            if item.subject:
                subjects[item.subject].append(bool(item.correct))
        detail.subjects = {
            name: estimate(measures.proportion(hits)) for name, hits in sorted(subjects.items())
        }
        positions = Counter(position for item in items for position in item.positions or ())
        detail.picks_by_position = (
            [positions[place] / positions.total() for place in places] if positions else []
        )


def _item(question: Choice, chosen: Sequence[Chosen], rotated: bool) -> ExamItem:
    assert question.answer is not None
    item = ExamItem(
        **chosen[0].to_json(),
        question=question.question,
        options=list(question.options),
        labels=list(labels(question)),
        subject=question.subject,
        repeated_options=len({tidy(option) for option in question.options}) < len(question.options),
        answer=question.answer,
        correct=chosen[0].prediction == question.answer,
        positions=[each.prediction for each in chosen] if rotated else None,
    )
    if any(each.ending == "filtered" for each in chosen):
        item.ending, item.correct = "filtered", None
    return item


def _rotated(question: Choice, turn: int) -> Choice:
    return replace(question, options=question.options[turn:] + question.options[:turn], answer=None)


def _placeholder(question: Choice) -> Choice:
    """Stands in for a question, so that the protocol shows the prompt's wording and none of the data."""
    options = (
        question.options if labels(question) == question.options else ("{option}",) * len(question.options)
    )
    return replace(question, question="{question}", context=question.context and "{context}", options=options)


def _check_template(template: str, questions: Sequence[Choice]) -> None:
    if "{options}" not in template and any(labels(question) != question.options for question in questions):
        raise UsageError("--template lacks {options}, so the model would not see what the letters stand for.")


def _choose_shots(
    dataset: Dataset, questions: list[Choice], settings: EvalSettings
) -> dict[str | None, list[Choice]]:
    """One fixed set for all questions, or for each subject that has enough examples of its own."""
    if not settings.shots:
        return {}
    splits = CATALOG[dataset.name].split_names if dataset.name in CATALOG else []
    other = next(
        (split for split in ("train", "validation") if split in splits and split != dataset.split), None
    )
    if not (settings.examples or other):
        raise UsageError(
            f"--shots needs worked examples from outside {dataset.name}. Give them with --examples."
        )
    source = settings.examples or f"{dataset.name}:{other}"
    reading = DataSettings(kind="choice")
    pool = load_data(source, reading, Purpose.TRAIN).of(Choice, "--examples")
    general = sample(unrelated(pool, questions), settings.shots, settings.seed)
    if len(general) < settings.shots:
        raise UsageError(
            f"{source} has only {len(general)} examples that are not in the exam. Lower --shots."
        )
    shots = {}
    for subject in dict.fromkeys(question.subject for question in questions):
        own = [example for example in pool if subject and example.subject == subject]
        own = unrelated(own, [question for question in questions if question.subject == subject])
        shots[subject] = sample(own, settings.shots, settings.seed) if len(own) >= settings.shots else general
    return shots
