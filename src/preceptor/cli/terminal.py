"""Writing for a person at a terminal."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table

from preceptor.core.files import Json
from preceptor.core.progress import printable
from preceptor.data.records import counted

console = Console(markup=False, highlight=False, emoji=False)


@dataclass(frozen=True)
class Outcome:
    # What --json prints, and how the same is shown without that.
    summary: Json
    display: Callable[[Json], None]
    # Work that goes on after the result has been shown, as a server's does.
    then: Callable[[], None] | None = None

    def show(self) -> None:
        self.display(self.summary)


def field(name: str, text: str, limit: int = 320) -> None:
    words = " ".join(text.split())
    shown = words if len(words) <= limit + 10 else f"{words[: limit // 2]} … {words[-limit // 2 :]}"
    say(
        textwrap.fill(
            shown or "(empty)", console.width, initial_indent=f"{name:>10}  ", subsequent_indent=" " * 12
        )
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in header:
        drawn.add_column(heading, overflow="fold")
    for row in rows:
        drawn.add_row(*map(printable, row))
    console.print(drawn)


def skipped(reasons: Mapping[str, int] | None) -> None:
    if reasons:
        say(f"Skipped: {counted(Counter(reasons))}.")


def replaced(kinds: Mapping[str, int] | None) -> None:
    if kinds:
        say(f"Replaced: {counted(Counter(kinds))}. This is not a legal de-identification.")


def warn(warnings: Iterable[str] | None) -> None:
    for warning in warnings or ():
        say(f"Warning: {warning}", style="yellow")


def say(text: str, style: str | None = None) -> None:
    console.print(printable(text), style=style, soft_wrap=True)
