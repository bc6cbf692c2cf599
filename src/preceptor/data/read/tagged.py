"""A token and its tag (B, I or O) on each line, as taggers' corpora are published."""

import re
from pathlib import Path

from preceptor.core.errors import UsageError
from preceptor.data.read.formats import read_text
from preceptor.data.rows import Table, table_of


def tagged_table(path: Path, field: str) -> Table:
    """Each sentence, answered with a JSON object that lists its mentions, in order, under `field`."""
    rows = []
    for number, sentence in enumerate(re.split(r"\n\s*\n", read_text(path).strip()), 1):
        tokens: list[str] = []
        mentions: list[str] = []
        before = "O"
        for line in sentence.splitlines():
            token, _, tag = line.rpartition("\t")
            if not token or tag[:1] not in ("B", "I", "O"):
                raise UsageError(f"{path}, sentence {number}: each line needs a token, a tab and B, I or O.")
            if tag[0] == "I" and before != "O":
                mentions[-1] += f" {token}"
            elif tag[0] != "O":
                mentions.append(token)
            tokens.append(token)
            before = tag[0]
        rows.append((f"sentence {number}", [("prompt", " ".join(tokens)), ("answer", {field: mentions})]))
    return table_of(str(path), rows)
