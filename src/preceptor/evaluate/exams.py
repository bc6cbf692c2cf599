"""Sitting a multiple-choice exam."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from preceptor.data.catalog import CATALOG
from preceptor.data.exam_prompts import ExamPrompt, labels
from preceptor.data.load import load_data
from preceptor.data.records import Choice, Dataset
from preceptor.data.rows import tidy
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.splits import sample, unrelated
from preceptor.errors import UsageError
from preceptor.evaluate.picks import Asked, pick_by_generation, pick_by_likelihood
from preceptor.evaluate.settings import EvalSettings
from preceptor.files import Journal, Json, digest
from preceptor.metrics.parse import read_pick
from preceptor.model.answer import AnyModel
from preceptor.remote import RemoteModel
from preceptor.replies import REASONING_TOKENS, Decoding

REPLY_TOKENS = 64


@dataclass(frozen=True)
class Exam:
    questions: list[Choice]
    # The worked examples for each subject.
    shots: dict[str | None, list[Choice]]
    prompt: ExamPrompt
    settings: EvalSettings

    @classmethod
    def prepare(cls, dataset: Dataset, settings: EvalSettings) -> "Exam":
        questions = dataset.of(Choice, "An exam")
        if any(question.answer is None for question in questions):
            raise UsageError(f"{dataset.name} has questions without a key.")
        layout = "default"
        if settings.style == "lm-eval":
            layout = next((name for name in ("medmcqa", "mmlu") if name in dataset.name.lower()), "medqa")
        prompt = ExamPrompt(layout, settings.template, settings.reasoning, dataset.system)
        if settings.template:
            _check_template(settings.template, questions)
        return cls(questions, _choose_shots(dataset, questions, settings), prompt, settings)

    def identity(self) -> str:
        return digest([[shot.to_json() for shot in shots] for shots in self.shots.values()])

    def sit(self, model: AnyModel, journal: Journal, label: str) -> tuple[Json, list[Json]]:
        """The protocol, and an item for each question."""
        settings = self.settings
        chat = settings.style == "default" and (
            isinstance(model, RemoteModel) or model.renderer.has_own_template
        )
        prompt = replace(self.prompt, chat=chat)
        turns = [len(question.options) if settings.rotate else 1 for question in self.questions]
        asked: list[Asked] = [
            (_rotated(question, turn), self.shots.get(question.subject, ()))
            for question, count in zip(self.questions, turns, strict=True)
            for turn in range(count)
        ]
        protocol: Json = {
            "method": settings.method,
            "style": settings.style,
            "prompt": settings.template or prompt.question(_placeholder(self.questions[0])),
            "shots": settings.shots,
            "examples": self.identity()[:12] if settings.shots else None,
            **({} if chat else {"chat_template": None, "system": prompt.system}),
        }
        if isinstance(model, RemoteModel) or settings.method == "generate":
            decoding = Decoding.within(settings, REASONING_TOKENS if settings.reasoning else REPLY_TOKENS)
            decoding = replace(decoding, thinking=settings.reasoning)
            protocol |= {"reasoning": settings.reasoning, **decoding.describe()}
            picks = iter(pick_by_generation(model, asked, prompt, decoding, journal, label))
        else:
            picks = iter(pick_by_likelihood(model, asked, prompt, journal, label))
        items = [
            _item(question, list(islice(picks, count)), settings.rotate)
            for question, count in zip(self.questions, turns, strict=True)
        ]
        return protocol, items


def mark_reply(question: Choice, reply: str) -> Json:
    pick = read_pick(reply, labels(question), question.options)
    return _item(question, [{"prediction": pick, "reply": reply}], rotated=False)


def _item(question: Choice, picks: Sequence[Json], rotated: bool) -> Json:
    item = {
        **picks[0],
        "answer": question.answer,
        "correct": picks[0]["prediction"] == question.answer,
        "question": question.question,
        "options": question.options,
        "labels": list(labels(question)),
        "subject": question.subject,
        "repeated_options": len({tidy(option) for option in question.options}) < len(question.options),
    }
    if any(pick.get("ending") == "filtered" for pick in picks):
        item |= {"ending": "filtered", "correct": None}
    # The position picked in each rotation. In rotation r, position p shows option (p + r) mod the count.
    return {**item, "positions": [pick["prediction"] for pick in picks]} if rotated else item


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
