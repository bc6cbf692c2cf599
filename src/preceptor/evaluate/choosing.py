"""Getting a model to choose among options: by their likelihoods, or by writing a reply that is then read."""

from collections.abc import Sequence

from preceptor.core.files import Journal
from preceptor.core.progress import progress
from preceptor.core.replies import Decoding, collect
from preceptor.evaluate.parse import read_choice
from preceptor.model.answer import AnyModel
from preceptor.model.options import Chosen, Question, by_likelihood
from preceptor.model.remote import RemoteModel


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
