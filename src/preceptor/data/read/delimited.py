"""CSV and TSV files: finding the separator, and refusing rows that it has cut in the wrong place."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from preceptor.core.errors import UsageError
from preceptor.data.read.grid import (
    BARE_EXAM_HEADER,
    HEADER_WITHIN_ROWS,
    Grid,
    Line,
    header_fit,
    is_bare_exam,
)
from preceptor.data.rows import MAX_CELL_CHARACTERS, Table, tidy

SEPARATORS = ",;\t|"


def read_delimited(text: str, name: str, named: Collection[str]) -> Table:
    csv.field_size_limit(MAX_CELL_CHARACTERS)

    def fit(separator: str) -> tuple[int, int]:
        top: list[Line] = []
        with suppress(UsageError):
            top.extend(islice(_lines(text, separator, name), HEADER_WITHIN_ROWS))
        if is_bare_exam(top):
            return len(BARE_EXAM_HEADER), len(BARE_EXAM_HEADER)
        return max((header_fit(line.cells, named) for line in top), default=(0, 0))

    separator = max(SEPARATORS, key=fit)
    grid = Grid.of(list(_lines(text, separator, name)), named)
    _require_even(grid, name)
    return grid.table(name, separator=separator)


def _require_even(grid: Grid, name: str) -> None:
    """A row of another length is the only trace that a separator or a line break without quotes leaves."""
    lengths = {len(line.cells) for line in grid.body}
    if lengths <= {len(grid.header)}:
        return
    for header, line in grid.sections(name):
        width = max((place + 1 for place, heading in enumerate(header) if heading), default=0)
        # An extra cell that is empty shifts the others as well, unless every row has it.
        too_long = len(line.cells) > len(header) and (any(line.cells[width:]) or len(lengths) > 1)
        too_short = len(line.cells) < width and len(lengths) > 1
        if too_long or too_short:
            raise UsageError(
                f"{name}, row {line.number}: {len(line.cells)} {'cell' if len(line.cells) == 1 else 'cells'} "
                f"under {len(header)} column names. Here and in the rows around it, put double quotes around "
                "text that holds the separator or a line break. Delete a line that is no row of the table."
            )


def _lines(text: str, separator: str, name: str) -> Iterator[Line]:
    stream = io.StringIO(text, newline="")
    number = 0
    try:
        for number, raw in enumerate(
            csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True), 1
        ):
            cells = [tidy(cell) for cell in raw]
            if any(cells):
                yield Line(number, cells)
    except csv.Error as error:
        raise UsageError(
            f"{name}, row {number + 1}: {error}. A cell that starts with a double quote must end with one, "
            'and a quote inside it is written twice ("").'
        ) from None
