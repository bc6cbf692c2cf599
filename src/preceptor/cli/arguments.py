"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from preceptor.core.errors import UsageError
from preceptor.data.read.formats import JSON, SHEETS
from preceptor.data.settings import DataSettings
from preceptor.train.settings import DryRun


def require_jsonl(_: object, path: Path | None) -> None:
    if path and path.suffix.lower() not in JSON:
        raise UsageError(f"--out {path}: the file holds JSON Lines, so give it a name that ends in .jsonl.")


def require_sheet_or_jsonl(_: object, path: Path) -> None:
    if path.suffix.lower() not in (*SHEETS, *JSON):
        raise UsageError(f"--out {path}: give it a name that ends in .xlsx, .csv or .jsonl.")


Reading = Annotated[DataSettings | None, Parameter(name="*", group="Reading the data")]
Dry = Annotated[DryRun | None, Parameter(name="*", group="Will it fit?")]
Flat = Parameter(name="*", group="Settings")
Model = Annotated[str, Parameter(help="A hub id, a model folder or a run folder.")]
AnyModel = Annotated[
    str, Parameter(help="A hub id, a model folder, a run folder or an OpenAI-compatible URL.")
]
Data = Annotated[
    str, Parameter(help="A file, a folder, a catalog name such as meqsum:test, or hf:OWNER/NAME.")
]
RunOut = Annotated[Path | None, Parameter(help="The run folder. Giving it again resumes the run.")]
FileOut = Annotated[Path, Parameter(help="The JSONL file to write.", validator=require_jsonl)]
ReportOut = Annotated[
    Path | None, Parameter(help="A folder for items.jsonl and report.html; allows resuming.")
]
