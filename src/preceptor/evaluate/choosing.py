"""Getting a model to choose among options: by their likelihoods, or by writing a reply that is then read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from preceptor.core.files import Journal
from preceptor.core.progress import progress
from preceptor.core.replies import Decoding, GenerationSettings, collect
from preceptor.data.exam_prompts import ExamPrompt
from preceptor.data.records import Choice
from preceptor.evaluate.parse import read_choice
from preceptor.model.answer import AnyModel, open_model
from preceptor.model.options import Chosen, Question, by_likelihood
from preceptor.model.remote import RemoteModel
from preceptor.model.source import ModelSource

REPLY_TOKENS = 1024
TEMPLATE = "{context}\n\n{question}\n{options}\n\nReply with the letter, and nothing else."


@dataclass(frozen=True)
class Chooser:
    """A language model that is asked for its judgement of texts."""

    model: AnyModel
    name: str
    decoding: Decoding

    @classmethod
    def open(cls, source: ModelSource, settings: GenerationSettings) -> Chooser:
        decoding = Decoding(settings.max_new_tokens or REPLY_TOKENS, settings.temperature, settings.seed)
        return cls(open_model(source, settings, system=""), source.label, decoding)

    def choose(self, questions: Sequence[Choice], journal: Journal, label: str) -> list[Chosen]:
        asked = [Question.of(question, ExamPrompt(template=TEMPLATE)) for question in questions]
        return choose(self.model, asked, self.decoding, False, journal, label)


def lettered(question: str, options: tuple[str, ...], shown: Mapping[str, str | None]) -> Choice:
    """A question about the `shown` texts, each under its heading."""
    context = "\n\n".join(f"{heading}:\n{text}" for heading, text in shown.items() if text)
    return Choice(id="", question=question, context=context, options=options, answer=None)


def choose(
    model: AnyModel,
    questions: Sequence[Question],
    decoding: Decoding,
    write: bool,
    journal: Journal,
    label: str,
) -> list[Chosen]:
    """By likelihood, unless told to `write`. A model behind a URL can only write."""
    if write or isinstance(model, RemoteModel):
        replies = collect(model, [question.prompt for question in questions], decoding, journal, label)
        return [
            Chosen(prediction=_read(question, reply.text), reply=reply.text, ending=reply.ending)
            for question, reply in zip(questions, replies, strict=True)
        ]
    missing = journal.missing(len(questions))
    with progress(label, len(questions), len(journal.done)) as meter:
        for position, chosen in by_likelihood(model, [questions[index] for index in missing]):
            journal.add(missing[position], chosen.to_json())
            meter.advance()
    return list(map(Chosen.parse, journal.in_order()))


def _read(question: Question, reply: str) -> int | None:
    own = reply.partition(question.stop)[0] if question.stop else reply
    return read_choice(own, question.labels, question.options)
