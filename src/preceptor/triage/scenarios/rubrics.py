"""The one kind of question that a judge is asked: which of a few statements fits a text."""

from dataclasses import dataclass

from preceptor.data.records import Conversation, message

# The label by which a judge says that the text does not tell.
UNSAID = "unknown"


@dataclass(frozen=True)
class Rubric:
    task: str
    # Each label and what it stands for. An entailment model reads only the first sentence.
    options: tuple[tuple[str, str], ...]
    # Worked examples. Without them a small model rates whatever is most striking in the text.
    examples: tuple[str, ...] = ()
    # A closing question that explains the labels, in place of their list.
    question: str = ""

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.options]

    def instructions(self) -> str:
        options = "\n".join(f"{label}: {meaning}" for label, meaning in self.options)
        opening = self.task if self.question else f"{self.task}\n{options}"
        examples = "\n".join(("Examples:", *self.examples)) if self.examples else ""
        return "\n\n".join(
            filter(None, (opening, examples, self.question or "Reply with the one word alone."))
        )


@dataclass(frozen=True)
class Query:
    rubric: Rubric
    text: str
    # It comes last, so that the text is read once for all the questions about it.
    question: str = ""
    # Who "the patient" in an option is, or what stands for "{}".
    subject: str = "The patient"

    def prompt(self) -> Conversation:
        asked = "\n\n".join(filter(None, (self.text, self.question)))
        return message("system", self.rubric.instructions()), message("user", asked)

    def statements(self) -> dict[str, str]:
        firsts = ((label, meaning.partition(". ")[0]) for label, meaning in self.rubric.options)
        return {
            label: first.replace("The patient", self.subject).replace("{}", self.subject)
            for label, first in firsts
            if label != UNSAID
        }
