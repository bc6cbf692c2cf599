"""The failures that are shown as a message, without a traceback."""

import difflib
import re
from collections.abc import Iterable


class PreceptorError(Exception):
    """Work could not go on, through no mistake of the user's."""

    exit_code = 1


class UsageError(PreceptorError):
    """A mistake that the user can mend. The message names the place and the fix."""

    exit_code = 2


class ModelUnavailable(UsageError):
    """A model is not on this machine, and huggingface.co did not give it."""


class Busy(PreceptorError):
    """A server's queue is full."""


class TooLong(UsageError):
    """A prompt leaves no room for an answer."""


def choices(given: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    names = list(known)
    nearest = difflib.get_close_matches(given, names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."


def machine_fault(error: BaseException) -> PreceptorError | None:
    """Each library has its own way to say that memory or the disk has run out, or the GPU will not do."""
    said = f"{type(error).__name__}: {error}"
    if re.search(r"MemoryError|out of memory|can't allocate memory", said):
        return PreceptorError(
            "Memory ran out; any checkpoint is intact. Free some and repeat the command, if it trains with a "
            "smaller --row-tokens. Or start again with --quantize, a lower --max-length or a smaller model: "
            "--dry-run shows what fits."
        )
    if "no kernel image is available" in said:
        return PreceptorError(
            "The installed torch was not built for this GPU: install a build that is, or set "
            "PRECEPTOR_DEVICE=cpu."
        )
    if re.search(r"No space left|Disk quota|File too large|disk is full|disk I/O error", said):
        return PreceptorError(
            "The disk is full or cannot be written to. Make room, and repeat the command to resume."
        )
    return None


def first_line(error: BaseException) -> str:
    """The gist of a library's error, short enough to quote inside a message."""
    return str(error).strip().partition("\n")[0][:300].rstrip(".") or type(error).__name__
