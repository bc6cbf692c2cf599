"""Taking in a sheet, and showing its first rows."""

import threading
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, Request

from preceptor.core.errors import UsageError
from preceptor.core.files import Json, replacing
from preceptor.data.read.formats import WORKBOOKS
from preceptor.data.read.tables import read_sheets, read_table
from preceptor.data.rows import Table
from preceptor.data.settings import DataSettings
from preceptor.data.turns import answer_text
from preceptor.ui.workspace import SHEET_TYPES, UPLOADED, Workspace

UPLOADS = "/upload"
ROWS_SHOWN, CHARACTERS_SHOWN = 4, 160
ENCODINGS = {
    "": "UTF-8",
    "cp1252": "cp1252: Excel's plain CSV, in western languages",
    "utf-16": "UTF-16: Excel's Unicode text",
    "latin-1": "Latin-1",
}


@dataclass(frozen=True)
class Preview:
    columns: list[str]
    rows: list[list[str]]
    total: int
    # The column that has a usual name, for each role.
    guesses: dict[str, str]

    @classmethod
    def of(cls, path: Path, reading: DataSettings) -> Preview:
        table = read_table(path, reading.named_columns(), reading.sheet, reading.encoding or "utf-8")
        rows = [
            [_shortened(answer_text(row, column)) for column in table.headings]
            for row in table.rows[:ROWS_SHOWN]
        ]
        guesses = {role: _guess(table, role) for role in ("prompt", "answer", "group")}
        return cls([names[0] for names in table.headings.values()], rows, len(table.rows), guesses)


def sheets_router(workspace: Workspace) -> APIRouter:
    router, naming = APIRouter(), threading.Lock()

    @router.put(UPLOADS)
    async def upload(name: str, request: Request) -> Json:
        """A file that is cut short leaves nothing behind, and none replaces another."""
        given = Path(name.replace("\\", "/"))
        if given.suffix.lower() not in SHEET_TYPES:
            raise UsageError(f"Upload a file that ends in one of {', '.join(SHEET_TYPES)}.")
        folder = workspace.root / UPLOADED
        if not workspace.contains(folder):
            raise UsageError(f"{folder} leads out of the folder.")
        with naming:
            path = workspace.unused(given.stem, given.suffix.lower(), UPLOADED)
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        try:
            with replacing(path) as scratch, scratch.open("wb") as stream:
                async for chunk in request.stream():
                    stream.write(chunk)
        except BaseException:
            path.unlink()
            raise
        return {"file": workspace.name_of(path)}

    return router


def tabs_of(path: Path) -> list[str]:
    return [sheet.name for sheet in read_sheets(path)] if path.suffix.lower() in WORKBOOKS else []


def flags(reading: DataSettings) -> list[str]:
    """With the value joined on, so that one which begins with a dash stays a value."""
    return [f"--{name}={value}" for name, value in reading.model_dump().items() if value is not None]


def _guess(table: Table, role: str) -> str:
    try:
        column = table.find(role)
    except UsageError:
        return ""
    return table.headings[column][0] if column else ""


def _shortened(text: str) -> str:
    return text if len(text) <= CHARACTERS_SHOWN else f"{text[:CHARACTERS_SHOWN]}…"
