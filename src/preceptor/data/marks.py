"""The marks with which data disowns an answer: a label on its row, or a weight on its turn."""

from collections.abc import Collection, Mapping
from typing import Any

from preceptor.data.records import Skip
from preceptor.data.rows import Row, Table, plain


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Names and values as `plain` spells them. Under the first names "no" is bad, and under the second "yes" is.
APPROVING = _names(
    "ktotag desirable good correct approved accepted acceptable helpful liked thumbsup "
    "train training trainable trainonturn learn loss calculateloss lossmask steplossmask"
)
DISOWNING = _names("undesirable bad wrong incorrect rejected disliked thumbsdown donottrain mask masked")
# These may also hold a class or a patient's score, so only a clear verdict or two values mark an answer.
GRADING = _names("label weight lossweight reward rating feedback thumbs thumb vote")
REVIEWING = _names("verdict judgement judgment quality review status score")
YES, NO = _names("true yes y 1 x ✓ ✔"), _names("false no n 0 ✗ ✘")
BAD = _names("bad wrong incorrect rejected reject undesirable thumbsdown dislike disliked 👎")
GOOD = _names("good correct approved accepted desirable thumbsup like liked 👍")
TWO_SIDED = ({"true", "false"}, {"1", "0"}, {"1", "-1"}, {"up", "down"}, {"positive", "negative"})
PARTLY_LEARNED = _names("traindetail trainingdetail")


def is_context_only(fields: Mapping[str, Any]) -> bool:
    """For the fields of one turn, by their plain names."""
    if any(fields.get(name) for name in PARTLY_LEARNED):
        raise Skip("only part of an answer is marked to be learned")
    return any(_disowns(name, _spelled(value), two_sided=True) for name, value in fields.items())


class RowMarks:
    def __init__(self, table: Table, used: Collection[str | None]) -> None:
        """`used` are the columns that hold the conversation, and so are no marks."""
        self._table = table
        self._two_sided = {
            column: _is_two_sided(column, {_spelled(row.get(column)) for row in table.rows} - {""})
            for column in table.headings
            if column not in used and _stem(column) in APPROVING | DISOWNING | GRADING | REVIEWING
        }

    def check(self, row: Row) -> None:
        for column, two_sided in self._two_sided.items():
            if _disowns(column, _spelled(row.get(column)), two_sided):
                raise Skip(
                    "answer marked as bad",
                    f"{self._table.name}: the answers that {self._table.heading(column)} marks as bad "
                    f"were left "
                    "out. If that column means something else, rename it.",
                )

    def verdict(self, row: Row) -> bool | None:
        """Whether the answer is good. None if no mark says so either way."""
        marks = [
            (column, _spelled(row.get(column)), two_sided) for column, two_sided in self._two_sided.items()
        ]
        if any(
            _disowns(*mark) or (_stem(mark[0]) in GRADING | REVIEWING and mark[1] == "no") for mark in marks
        ):
            return False
        return any(_approves(*mark) for mark in marks) or None


def _approves(name: str, value: str, two_sided: bool) -> bool:
    if _stem(name) in DISOWNING:
        return value in NO
    # A rating of 1 may be the worst of five.
    is_yes = value in YES if two_sided or _stem(name) in APPROVING else value in ("true", "yes")
    return is_yes or value in GOOD or (two_sided and value in ("up", "positive"))


def _disowns(name: str, value: str, two_sided: bool) -> bool:
    name = _stem(name)
    if name in DISOWNING:
        return value in YES
    if name in APPROVING:
        return value in NO | BAD or value == "-1"
    if name in GRADING and two_sided and value in ("0", "-1", "down", "negative", "no"):
        return True
    return name in GRADING | REVIEWING and (value in BAD or value == "false")


def _is_two_sided(column: str, values: set[str]) -> bool:
    # PubMedQA's label is its yes or no, and a test's is positive or negative.
    sides = TWO_SIDED[:-1] if column == "label" else (*TWO_SIDED, {"yes", "no"})
    return "weight" in column or any(values <= both for both in sides)


def _stem(name: str) -> str:
    return name.removeprefix("is").removeprefix("answer").removeprefix("user")


def _spelled(value: object) -> str:
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    try:
        return f"{float(text):g}"
    except ValueError:
        return plain(text[:40]) if text else ""
