"""How a multiple-choice question is put to a model, in training and in examination."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from preceptor.core.errors import UsageError
from preceptor.core.replies import Prompt
from preceptor.data.records import Chat, Choice, message, with_system
from preceptor.data.rows import LETTERS

PHYSICIAN = "You are a physician sitting a medical examination."
RESEARCHER = "You are a physician reading a study. Answer the question from its abstract."
PLACEHOLDER = re.compile(r"\{(question|context|options|subject)\}")


def is_verdict(choice: Choice) -> bool:
    """Whether the options are PubMedQA's words, which are answered as they stand and not by letter."""
    return sorted(choice.options) == ["maybe", "no", "yes"]


def labels(choice: Choice) -> Sequence[str]:
    return choice.options if is_verdict(choice) else LETTERS[: len(choice.options)]


@dataclass(frozen=True)
class ExamPrompt:
    # "default", or the layout that lm-eval gives this benchmark: "medqa", "medmcqa" or "mmlu".
    layout: str = "default"
    template: str | None = None
    reasoning: bool = False
    system: str | None = None
    # Whether to use the model's chat template, or to write plain text for the model to continue.
    chat: bool = True

    def __post_init__(self) -> None:
        if self.template is not None and "{question}" not in self.template:
            raise UsageError(
                "--template must hold {question}, and may hold {context}, {options} and {subject}."
            )

    def render(self, choice: Choice, shots: Sequence[Choice] = ()) -> Prompt:
        worked = [(self.question(shot), labels(shot)[shot.answer or 0]) for shot in shots]
        if self.chat:
            turns = [
                turn for asked, key in worked for turn in (message("user", asked), message("assistant", key))
            ]
            return with_system([*turns, message("user", self.question(choice))], self.system)
        opening = f"{self.system}\n\n" if self.system else ""
        if self.layout == "mmlu":
            subject = (choice.subject or "").replace("_", " ")
            opening += f"The following are multiple choice questions (with answers) about {subject}.\n\n"
        return opening + "".join(f"{asked} {key}\n\n" for asked, key in worked) + self.question(choice)

    def spellings(self, choice: Choice) -> list[list[str]]:
        """For each option, the continuations that count as picking it. Chat models write "Yes" for "yes"."""
        space = "" if self.chat else " "
        if is_verdict(choice) and self.layout == "default":
            return [[space + label, space + label.capitalize()] for label in labels(choice)]
        return [[space + label] for label in labels(choice)]

    def question(self, choice: Choice) -> str:
        options = "\n".join(
            f"{letter}. {text}" for letter, text in zip(LETTERS, choice.options, strict=False)
        )
        if self.template is not None:
            shown = ", ".join(choice.options) if is_verdict(choice) else options
            fields = {"question": choice.question, "context": choice.context, "subject": choice.subject or ""}
            return PLACEHOLDER.sub(lambda found: {**fields, "options": shown}[found[1]], self.template)
        if self.layout != "default":
            return self._as_in_lm_eval(choice, options)
        context, question = choice.context.strip(), choice.question.strip()
        if is_verdict(choice):
            wanted = "{}, {} or {}".format(*choice.options)
            parts = [RESEARCHER, context and f"Abstract: {context}", f"Question: {question}"]
        else:
            wanted = "the letter of the best option"
            parts = [PHYSICIAN, context, f"Question: {question}\n{options}"]
        if self.reasoning:
            parts.append(f"Reason step by step. Then end with a line that says 'Answer:' and {wanted}.")
        else:
            parts.append(f"Reply with {wanted}, and nothing else." + ("" if self.chat else "\nAnswer:"))
        return "\n\n".join(filter(None, parts))

    def _as_in_lm_eval(self, choice: Choice, options: str) -> str:
        if is_verdict(choice):
            return f"Abstract: {choice.context}\nQuestion: {choice.question}\nAnswer:"
        context = f"{choice.context}\n" if choice.context else ""
        if self.layout == "mmlu":
            return f"{context}{choice.question.strip()}\n{options}\nAnswer:"
        heading = "Choices:\n" if self.layout == "medmcqa" else ""
        return f"{context}Question: {choice.question}\n{heading}{options}\nAnswer:"


def as_chat(choice: Choice, system: str | None) -> Chat:
    """The question as `eval` asks it by default, answered with its key."""
    turns = [message("user", ExamPrompt().question(choice))]
    if choice.answer is not None:
        turns.append(message("assistant", labels(choice)[choice.answer]))
    return Chat(**choice.provenance(), messages=with_system(turns, system))
