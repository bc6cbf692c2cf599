"""The failures that are shown as a message, without a traceback."""

import difflib
from collections.abc import Iterable


class PreceptorError(Exception):
    """Work could not go on, through no mistake of the user's."""

    exit_code = 1


class UsageError(PreceptorError):
    """A mistake that the user can mend. The message names the place and the fix."""

    exit_code = 2


class Busy(PreceptorError):
    """A server's queue is full."""


class TooLong(UsageError):
    """A prompt leaves no room for an answer."""


def choices(given: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    names = list(known)
    nearest = difflib.get_close_matches(given, names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."


def first_line(error: BaseException) -> str:
    """The gist of a library's error, short enough to quote inside a message."""
    return str(error).strip().partition("\n")[0][:300].rstrip(".") or type(error).__name__
