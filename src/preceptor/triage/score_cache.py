"""Numbers that local models gave, kept under a hash of the question, so that none is computed twice."""

import json
import logging
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Any

from preceptor.core.errors import PreceptorError
from preceptor.core.files import cache_folder, digest
from preceptor.core.progress import progress

log = logging.getLogger(__name__)
Compute = Callable[[Sequence[Any]], Iterable[tuple[int, list[float]]]]


def remembered(model: object, questions: Sequence[object], compute: Compute, label: str) -> list[list[float]]:
    """An answer to each question. `compute` is called, and so a model loaded, only for those not stored."""
    keys = [digest([model, question]) for question in questions]
    path = cache_folder() / "triage-scores.sqlite"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError as error:
        log.warning("Scores cannot be kept in %s (%s), so they are computed each time.", path, error.strerror)
    try:
        with closing(
            sqlite3.connect(path if path.exists() else "", timeout=60, isolation_level=None)
        ) as store:
            store.execute("PRAGMA synchronous = OFF")
            store.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, numbers TEXT)")
            rows = (
                store.execute("SELECT * FROM answers WHERE key = ?", [key]).fetchone() for key in set(keys)
            )
            known = {key: json.loads(numbers) for key, numbers in filter(None, rows)}
            missing = sorted({key: i for i, key in enumerate(keys) if key not in known}.items())
            if missing:
                with progress(label, len(missing), settle=min(32, len(missing) // 3)) as meter:
                    for position, numbers in compute([questions[index] for _, index in missing]):
                        key = missing[position][0]
                        known[key] = numbers
                        store.execute(
                            "INSERT OR REPLACE INTO answers VALUES (?, ?)", [key, json.dumps(numbers)]
                        )
                        meter.advance()
    except sqlite3.Error as error:
        raise PreceptorError(f"{path} cannot be used ({error}). It is only a cache: remove it.") from None
    return [known[key] for key in keys]
