"""Recognising what a table holds, and turning its rows into records."""

from collections.abc import Callable
from dataclasses import dataclass, field

from preceptor.core.errors import UsageError
from preceptor.core.task_spec import Inputs, TaskSpec
from preceptor.core.templates import columns_in, filled
from preceptor.data.catalog import task_prompt
from preceptor.data.exams import exam_reader, has_options
from preceptor.data.records import (
    Chat,
    Choice,
    Conversation,
    Preference,
    Record,
    Skip,
    Text,
    is_learned,
    message,
    system_of,
    with_system,
)
from preceptor.data.rows import Row, Table, plain, tidy
from preceptor.data.settings import DataSettings, Purpose
from preceptor.data.turns import checked_prompt, read_answer, read_turns

NOT_TO_BE_LEARNED = "answer marked as not to be learned"
VERDICTS = ("yes", "no", "maybe")

Reader = Callable[[Row], Record]


@dataclass
class Shape:
    """Chooses the reader for one table. The records that it makes get their id and group afterwards."""

    table: Table
    settings: DataSettings
    purpose: Purpose
    # The column of answers that are to be scored, which no other role may take.
    prediction: str | None = None
    # The task of the model that the rows are for.
    trained: TaskSpec | None = None
    columns: dict[str, str | None] = field(default_factory=dict)
    # Set for a table of questions and answers.
    inputs: Inputs | None = None

    def reader(self) -> Reader:
        if self._remembered and not self._missing():
            self._follow(self._remembered)
        table, named = self.table, self.settings.prompt or self.settings.answer
        if self.settings.text:
            return self._text()
        if is_pubmedqa(table) and not named:
            return self._pubmedqa()
        if table.find("chosen") and table.find("rejected") and not self.settings.answer:
            return self._preference()
        if table.holds(table.find("conversation"), list) and not named:
            return self._conversation()
        if has_options(table) and self.settings.kind != "chat" and not (self._template or self.settings.task):
            return exam_reader(table, self.settings, self.columns, self.prediction)
        if holds_text(table, self.settings) and not self.prediction and not self.purpose.only_asks:
            return self._text()
        return self._question_and_answer()

    @property
    def _template(self) -> str | None:
        given = self.settings.prompt
        return given if given and columns_in(given) and given not in self.table.all_headings() else None

    @property
    def _remembered(self) -> Inputs | None:
        is_named = self.settings.prompt or self.settings.text
        return self.trained.inputs if self.trained and not is_named else None

    def _missing(self) -> list[str]:
        wanted = self._remembered.columns if self._remembered else []
        return [name for name in wanted if plain(name) not in self.table.headings]

    def _follow(self, inputs: Inputs) -> None:
        has_answer = inputs.answer and plain(inputs.answer) in self.table.headings and inputs.prompt
        named = {"prompt": inputs.prompt, "context": inputs.context, "answer": has_answer and inputs.answer}
        self.settings = self.settings.with_defaults({role: name for role, name in named.items() if name})

    def _require_remembered(self) -> None:
        """Only a model that answers one column in free text can make do with another."""
        missing = self._missing()
        if not (missing and self.trained and self.trained.inputs):
            return
        is_free = not self.trained.is_constrained and len(self.trained.inputs.columns) == 1
        if not (is_free and self.table.find("prompt")):
            raise UsageError(
                f"{self.table.name} lacks the {'columns' if missing[1:] else 'column'} "
                f"{', '.join(map(repr, missing))}, which the model "
                f"was trained to read. "
                f"Its columns are: {', '.join(self.table.all_headings()[:30])}. Rename one, or give --prompt."
            )

    def _text(self) -> Reader:
        column = self.columns["text"] = self.table.find("text", self.settings.text)
        # A title is part of an abstract. Longer texts tend to begin with theirs.
        title = self.columns["title"] = (
            "title" if column == "abstract" and "title" in self.table.headings else None
        )

        def read(row: Row) -> Text:
            if not (text := row.text(column)):
                raise Skip("empty text")
            return Text(id="", text=f"{row.text(title)}\n\n{text}".strip())

        return read

    def _pubmedqa(self) -> Reader:
        as_choice = self.settings.kind == "choice" or (
            not self.settings.kind and self.purpose is Purpose.TEST
        )
        self.columns.update(prompt="question", answer="finaldecision" if as_choice else "longanswer")

        def read(row: Row) -> Record:
            nested = row.get("context")
            sections = nested.get("contexts") if isinstance(nested, dict) else row.get("contexts")
            sections = sections if isinstance(sections, list) else [sections]
            abstract = "\n".join(row.as_text(section, "contexts") for section in sections)
            verdict = row.text("finaldecision").lower()
            if not row.text("question"):
                raise Skip("empty prompt")
            if as_choice:
                key = VERDICTS.index(verdict) if verdict in VERDICTS else None
                question = row.verbatim("question")
                return Choice(id="", question=question, context=abstract, options=VERDICTS, answer=key)
            prompt = (message("user", f"{tidy(abstract)}\n\nQuestion: {row.text('question')}"),)
            return self._chat(prompt, row.text("longanswer"), verdict)

        return read

    def _conversation(self) -> Reader:
        column = self.columns["conversation"] = self.table.find("conversation")

        def read(row: Row) -> Chat:
            turns = self._under_system(row, read_turns(row, column, "user"))
            turns = _without_unlearned_ending(turns, self.purpose.only_asks or bool(self.prediction))
            # A training chat may end with a "thank you" that nobody answered.
            if self.purpose is Purpose.TRAIN:
                while any(map(is_learned, turns)) and not is_learned(turns[-1]):
                    turns = turns[:-1]
            answer = None
            if turns and turns[-1]["role"] == "assistant":
                turns, answer = turns[:-1], turns[-1]["content"]
            # `generate` ends each chat with the model's answer, and keeps the data's own beside it.
            if self.prediction and "reference" in row.cells:
                answer = row.text("reference")
            return self._chat(turns, answer, row.text("verdict"))

        return read

    def _preference(self) -> Reader:
        table = self.table
        history = None if self.settings.prompt else table.find("conversation")
        # Some pair sets repeat the chosen conversation under `messages`, beside the real `prompt`.
        named = columns_in(self._template)[0] if self._template else self.settings.prompt
        prompt = table.find("prompt", named) or history
        chosen, rejected = table.find("chosen"), table.find("rejected")
        if prompt is None and not table.holds(chosen, list):
            raise table.lacks("prompt")
        self.columns.update(prompt=prompt, chosen=chosen, rejected=rejected)
        read_prompt = self._prompt_reader(prompt)

        def read(row: Row) -> Preference:
            better, worse = (read_answer(row, column) for column in (chosen or "", rejected or ""))
            if not all(side and side[-1]["content"] for side in (better, worse)):
                raise Skip("empty answer")
            if better[:-1] != worse[:-1] or {better[-1]["role"], worse[-1]["role"]} != {"assistant"}:
                raise Skip("chosen and rejected differ before the last answer")
            if not is_learned(better[-1]):
                raise Skip(NOT_TO_BE_LEARNED)
            if better == worse:
                raise Skip("chosen and rejected are identical")
            turns = checked_prompt(self._under_system(row, better[:-1] or read_prompt(row)))
            return Preference(id="", prompt=turns, chosen=better[-1:], rejected=worse[-1:])

        return read

    def _question_and_answer(self) -> Reader:
        table, settings = self.table, self.settings
        self._require_remembered()
        names = columns_in(self._template) if self._template else list(filter(None, [settings.prompt]))
        asked = list(map(table.named, names))
        answer = table.find("answer", settings.answer, without=[self.prediction, *asked])
        prompt = asked[0] if asked else table.find("prompt", without=[self.prediction, answer])
        if self._template and answer in asked:
            raise UsageError(
                f"--prompt holds the answer's column {table.heading(answer)}, so it gives the answer away."
            )
        if prompt is None and not self.prediction:
            raise table.lacks("prompt")
        if answer is None and self.purpose is Purpose.TRAIN:
            raise table.lacks("answer")
        self.columns.update(prompt=prompt, answer=answer)
        read_prompt = self._prompt_reader(prompt)
        used = filter(None, (self.columns["context"], prompt, self.columns["input"]))
        if prompt:
            headings = [table.headings[column][0] for column in used if column not in asked]
            self.inputs = Inputs(
                columns=headings + names,
                prompt=settings.prompt,
                context=settings.context,
                answer=table.headings[answer][0] if answer else None,
            )

        def read(row: Row) -> Chat:
            turns = self._under_system(row, read_prompt(row))
            replies = read_answer(row, answer) if answer else ()
            if replies and replies[-1].get("weight") == 0 and not self.purpose.only_asks:
                raise Skip(NOT_TO_BE_LEARNED)
            text = replies[-1]["content"] if replies else None
            if prompt is None:
                return Chat(id="", messages=(*turns, *(replies if text else ())))
            return self._chat(turns + replies[:-1], text)

        return read

    def _prompt_reader(self, column: str | None) -> Callable[[Row], Conversation]:
        # Once the user names the prompt, no other column reaches the model unasked.
        automatic = self.settings.prompt is None
        context = (
            self.table.find("context", self.settings.context) if automatic or self.settings.context else None
        )
        alpaca = automatic and column == "instruction"
        extra = "input" if alpaca and "input" in self.table.headings else None
        self.columns.update(context=context, input=extra)
        lead = task_prompt(column) if automatic else ""

        template = self._template
        parts = {name: self.table.named(name) for name in columns_in(template or "")}
        self.columns.update({f"{{{name}}}": own for name, own in parts.items() if own != column})

        def read(row: Row) -> Conversation:
            if template:
                cells = {name: row.text(own) for name, own in parts.items()}
                text = filled(template, cells.__getitem__) if any(cells.values()) else ""
            elif isinstance(row.get(column), list | dict):
                return read_turns(row, column, "user")
            else:
                text = "\n\n".join(filter(None, (row.text(column), row.text(extra))))
            if text:
                text = "\n\n".join(filter(None, (lead, row.text(context), text)))
            return (*(_alpaca_history(row) if alpaca else ()), message("user", text))

        return read

    def _under_system(self, row: Row, turns: Conversation) -> Conversation:
        if self.settings.prompt is None and system_of(turns) is None:
            column = self.columns["system"] = self.table.find("system")
            turns = with_system(turns, row.text(column))
        return with_system(turns, self.settings.system)

    def _chat(self, prompt: Conversation, answer: str | None, verdict: str = "") -> Chat:
        """An `answer` of None means that the data has none; an empty one, that this row lacks its own."""
        turns = checked_prompt(prompt)
        if answer:
            turns += (message("assistant", answer),)
        elif self.purpose is Purpose.TRAIN or not (
            answer is None or self.purpose.only_asks or self.prediction
        ):
            raise Skip("empty answer")
        return Chat(id="", messages=turns, verdict=verdict if verdict in VERDICTS else None)


def _without_unlearned_ending(turns: Conversation, keep_question: bool) -> Conversation:
    """The last answer serves as the reference, so it must not be one that the data disowns."""
    if not turns or turns[-1].get("weight") != 0:
        return turns
    if keep_question:
        return turns[:-1]
    while turns and not is_learned(turns[-1]):
        turns = turns[:-1]
    if not turns:
        raise Skip(NOT_TO_BE_LEARNED)
    return turns


def holds_text(table: Table, settings: DataSettings) -> bool:
    if settings.text or settings.prompt or settings.answer:
        return bool(settings.text)
    # Beside a document's text, `source` says where it came from.
    asked = table.find("prompt", without=("text", "source", "src"))
    return bool(table.find("text")) and not asked and not table.find("answer")


def is_pubmedqa(table: Table) -> bool:
    return {"question", "longanswer", "finaldecision"} <= table.headings.keys()


def _alpaca_history(row: Row) -> Conversation:
    history = row.get("history")
    if not isinstance(history, list):
        return ()
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in history):
        raise row.error("'history' must be a list of [question, answer] pairs")
    return tuple(
        message(role, tidy(row.as_text(text, "history")))
        for pair in history
        for role, text in zip(("user", "assistant"), pair, strict=True)
    )
