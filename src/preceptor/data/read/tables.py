"""From a file of rows, in any format, to tables."""

import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path

from preceptor.core.errors import UsageError, first_line
from preceptor.data.read.delimited import read_delimited
from preceptor.data.read.formats import COLUMNAR, DELIMITED, TABLES, WORKBOOKS, format_of, opened, read_text
from preceptor.data.read.json_rows import json_table, line_tables
from preceptor.data.read.parts import Part, has_a_record_per_line
from preceptor.data.read.sheets import Sheet, table_in
from preceptor.data.read.tagged import tagged_table
from preceptor.data.rows import LeftOut, Table

OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_table(
    path: Path, named: Collection[str] = (), sheet: str | None = None, encoding: str | None = None
) -> Table:
    if format_of(path) not in TABLES:
        raise UsageError(f"{path} is not a table. Use {', '.join(TABLES)}.")
    (table,) = read_tables(Part(path), named, sheet, encoding, streaming=False)
    assert isinstance(table, Table)
    return table


def read_tables(
    part: Part, named: Collection[str], sheet: str | None, encoding: str | None, streaming: bool
) -> Iterator[Table | LeftOut]:
    """One table, or with `streaming` as many as keep a large file out of memory."""
    path, kind = part.path, format_of(part.path)
    if part.tagged:
        yield tagged_table(path, part.tagged)
    elif kind in WORKBOOKS:
        yield table_in(read_sheets(path), path, named, sheet)
    elif kind in COLUMNAR:
        from preceptor.data.read.columnar import columnar_tables

        yield from columnar_tables(part, streaming)
    elif streaming and has_a_record_per_line(path, encoding):
        yield from line_tables(part)
    elif not (text := read_text(path, encoding)).strip():
        raise UsageError(f"{path} is empty.")
    else:
        yield read_delimited(text, str(path), named) if kind in DELIMITED else json_table(text, path)


def read_sheets(path: Path) -> list[Sheet]:
    from lxml import etree
    from xlrd import XLRDError
    from xlrd.compdoc import CompDocError

    from preceptor.data.read.ods import read_ods
    from preceptor.data.read.xls import read_xls
    from preceptor.data.read.xlsx import read_xlsx

    # Many programs give either of Excel's formats either name.
    with opened(path) as stream:
        read = (
            read_xls if stream.read(4) == OLD_EXCEL else read_ods if format_of(path) == ".ods" else read_xlsx
        )
    damage = (LookupError, ValueError, TypeError, ArithmeticError, AttributeError, StopIteration)
    try:
        return read(path)
    except (zipfile.BadZipFile, etree.LxmlError, XLRDError, CompDocError, *damage) as error:
        raise UsageError(
            f"{path} is not a readable workbook ({first_line(error)}). Save it again, unprotected."
        ) from None
