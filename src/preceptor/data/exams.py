"""Multiple-choice tables: their options, and which way their keys are written."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from preceptor.core.errors import UsageError
from preceptor.data.catalog import subject_in
from preceptor.data.records import Choice, Skip
from preceptor.data.rows import LETTERS, OPTION_COLUMN, Row, Table, plain, tidy
from preceptor.data.settings import DataSettings

Options = Sequence[str]
# MedMCQA's withheld test labels are -1, and R writes NA.
UNLABELLED = ("", "-1", "na", "n/a")
STYLES = {"letter": "letters", "0": "numbers from 0", "1": "numbers from 1", "text": "the option's text"}


def has_options(table: Table) -> bool:
    return bool(table.find("options") or _option_columns(table))


def exam_reader(
    table: Table, settings: DataSettings, columns: dict[str, str | None], prediction: str | None
) -> Callable[[Row], Choice]:
    """Also notes in `columns` which column it takes for each role."""
    question = table.find("prompt", settings.prompt)
    if question is None:
        raise table.lacks("prompt")
    key = table.find("key", settings.answer, without=[prediction])
    context, subject = table.find("context", settings.context), table.find("subject")
    columns.update(question=question, key=key, context=context, subject=subject)
    in_name = subject_in(table.name)
    listed, spread = table.find("options"), _option_columns(table)

    def options_of(row: Row) -> Options:
        options = _listed_options(row, listed) if listed else [row.verbatim(column) for column in spread]
        while options and not options[-1].strip():
            options.pop()
        return [_composed(option) for option in options]

    offered = ((row, options_of(row)) for row in table.rows)
    keyed = [(row, row.text(key), options) for row, options in offered if _usable(options)]
    # Preceptor's own records, and the hub's MMLU, give a list and an index into it.
    indexed = key == "answer" and table.holds(listed, list) and table.holds(key, int)
    style = _key_style(table, keyed, settings.keys, prefer_zero=indexed)

    # "Cardiology" and "cardiology." are one subject, under its first spelling.
    subjects = {plain(text): text for row in reversed(table.rows) if (text := row.text(subject))}

    def read(row: Row) -> Choice:
        options = options_of(row)
        if not row.text(question):
            raise Skip("empty prompt")
        if not _usable(options):
            raise Skip("missing option")
        return Choice(
            id="",
            question=_composed(row.verbatim(question)),
            context=_composed(row.verbatim(context)),
            options=tuple(options),
            answer=_read_key(row.text(key), options, style),
            subject=subjects.get(plain(row.text(subject))) or in_name,
        )

    return read


def _composed(text: str) -> str:
    """Spacing is left as published, because a model's pick can turn on it."""
    return unicodedata.normalize("NFC", text)


def _usable(options: Options) -> bool:
    return len(options) >= 2 and all(option.strip() for option in options)


def _option_columns(table: Table) -> list[str]:
    matches = filter(None, map(OPTION_COLUMN.fullmatch, table.headings))
    marks = sorted((match[1] or match[2], match[0]) for match in matches)
    run = "".join(mark for mark, _ in marks)
    in_sequence = any(order.startswith(run) for order in ("abcdefghij", "0123456789", "123456789"))
    return [table.named(column) for _, column in marks] if len(marks) >= 2 and in_sequence else []


def _listed_options(row: Row, column: str) -> list[str]:
    value = row.get(column)
    if isinstance(value, dict):
        by_letter = {letter.strip().upper(): option for letter, option in value.items()}
        if sorted(by_letter) != list(LETTERS[: len(value)]):
            raise row.error(f"the options in '{column}' must be lettered A, B, C and so on")
        options = [row.as_text(by_letter[letter], column) for letter in sorted(by_letter)]
    elif isinstance(value, list):
        options = [row.as_text(option, column) for option in value]
    else:
        options = [line for line in row.text(column).split("\n") if line.strip()]
        if len(options) == 1:
            raise row.error("give each option its own line in the cell, or its own column (A, B, C, …)")
    if len(options) > len(LETTERS):
        raise row.error(f"a question may have at most {len(LETTERS)} options")
    labels = [
        re.match(rf"\(?{letter}[.):]\s+", text, re.I) for letter, text in zip(LETTERS, options, strict=False)
    ]
    if all(labels):
        return [label.string[label.end() :] for label in labels if label]
    return options


def _read_key(key: str, options: Options, style: str) -> int | None:
    def same(option: str, text: str) -> bool:
        return tidy(option).casefold() == text.casefold()

    index = None
    if style == "letter":
        match = re.fullmatch(r"(?:option |choice )?\(?([a-z])(?:[.):]\s*(.*))?", key, re.I | re.S)
        index = LETTERS.find(match[1].upper()) if match else None
        # In "E. coli", the E is no label.
        if (
            match
            and match[2]
            and index is not None
            and not any(same(o, match[2]) for o in options[index:][:1])
        ):
            return None
    elif style == "text":
        exact = [position for position, option in enumerate(options) if tidy(option) == key]
        index = next(
            iter(exact or [place for place, option in enumerate(options) if same(option, key)]), None
        )
    elif number := re.fullmatch(r"(\d{1,2})(?:\.0+)?", key):
        index = int(number[1]) - int(style)
    return index if index is not None and 0 <= index < len(options) else None


def _key_style(
    table: Table, keyed: list[tuple[Row, str, Options]], given: str | None, prefer_zero: bool
) -> str:
    """The one way of reading keys that fits the whole file."""
    labelled = [entry for entry in keyed if entry[1].casefold() not in UNLABELLED]
    readings = {
        style: [_read_key(key, options, style) for _, key, options in labelled]
        for style in ([given] if given else STYLES)
    }
    fitting = [style for style, keys in readings.items() if None not in keys]
    if not fitting:
        nearest = min(readings, key=lambda style: readings[style].count(None))
        row, key, _ = labelled[readings[nearest].index(None)]
        raise row.error(
            f"the key '{key[:60]}' names no option, with keys read as {STYLES[nearest]}. "
            "If this is no exam, add --kind chat"
        )
    if prefer_zero and "0" in fitting:
        return "0"
    if any(readings[style] != readings[fitting[0]] for style in fitting):
        raise UsageError(
            f"{table.name}: the keys could be {' or '.join(STYLES[style] for style in fitting)}. "
            f"Say which with {' or '.join(f'--keys {style}' for style in fitting)}."
        )
    return fitting[0]
