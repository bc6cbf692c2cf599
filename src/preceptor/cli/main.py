"""The entry point: one JSON object or a readable summary on stdout, and failures without a traceback."""

import atexit
import gc
import json
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from cyclopts import CycloptsError

from preceptor.cli.app import new_app
from preceptor.core.errors import PreceptorError, UsageError, first_line, machine_fault
from preceptor.core.progress import console, is_first_process, log_to_console, printable

if TYPE_CHECKING:
    from preceptor.cli.terminal import Outcome

OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(arguments: Sequence[str] | None = None) -> int:
    tokens = list(sys.argv[1:] if arguments is None else arguments)
    as_json = "--json" in tokens
    log_to_console()
    if arguments is None:
        # Importing torch and transformers makes a million lasting objects, and Python would search them for
        # garbage again and again: as they are made, and once more on leaving.
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(_leave_quickly)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        outcome = _dispatch([token for token in tokens if token != "--json"])
        if outcome and is_first_process():
            _deliver(outcome, as_json)
    except PreceptorError as error:
        return _fail(str(error), error.exit_code, as_json)
    except KeyboardInterrupt:
        return _fail("Stopped. Repeat the command, with the same --out, to resume.", 130, as_json)
    except Exception as error:
        if advice := machine_fault(error):
            return _fail(str(advice), advice.exit_code, as_json)
        if isinstance(error, OSError):
            mistaken = isinstance(
                error, FileNotFoundError | PermissionError | NotADirectoryError | FileExistsError
            )
            place = f"{error.filename}: " if error.filename else ""
            return _fail(f"{place}{error.strerror or first_line(error)}.", 2 if mistaken else 1, as_json)
        if as_json:
            print(json.dumps({"error": f"{type(error).__name__}: {first_line(error)}"}))
        raise
    return 0


def _leave_quickly() -> None:
    """Triton, which torch imports, would report the objects that are left as leaks."""
    gc.freeze()
    sys.stderr.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def _deliver(outcome: Outcome, as_json: bool) -> None:
    try:
        if as_json:
            print(json.dumps(outcome.summary))
        else:
            outcome.show()
        sys.stdout.flush()
        if outcome.then:
            with redirect_stdout(sys.stderr if as_json else sys.stdout):
                outcome.then()
    except KeyboardInterrupt:
        # Stopping is how a server ends, and it may come as soon as the address is out.
        if not outcome.then:
            raise


def _dispatch(tokens: list[str]) -> Outcome | None:
    try:
        command, bound, _ = new_app().parse_args(tokens, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        from pydantic import ValidationError

        from preceptor.core.settings import explain

        cause = error.__cause__
        raise UsageError(
            explain(cause, as_flag=True) if isinstance(cause, ValidationError) else str(error)
        ) from None
    if not command.__module__.startswith("preceptor"):
        command(*bound.args, **bound.kwargs)
        return None
    # Whatever a library prints must not mix with the result.
    with redirect_stdout(sys.stderr):
        outcome: Outcome = command(*bound.args, **bound.kwargs)
    return outcome


def _fail(message: str, exit_code: int, as_json: bool) -> int:
    console.print(printable(f"Error: {message}"), style="red", soft_wrap=True)
    if as_json and is_first_process():
        print(json.dumps({"error": message}))
    return exit_code
