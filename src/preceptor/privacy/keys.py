"""The secret under which a run remembers its data. It stays with the user, so no run folder gives it away."""

import hashlib
import logging
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

log = logging.getLogger(__name__)
OWN = "own.key"


@dataclass(frozen=True)
class Key:
    secret: bytes = field(repr=False)

    @cached_property
    def id(self) -> str:
        return self.hash("id")

    def hash(self, text: str, size: int = 6) -> str:
        return hashlib.blake2b(text.encode(), digest_size=size, key=self.secret).hexdigest()


def key_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "preceptor/keys"


def own_key() -> Key:
    return _own_key(key_folder())


def known_keys() -> dict[str, Key]:
    """By id: this user's key, and any of a colleague's that lies beside it."""
    return {key.id: key for key in (own_key(), *map(_read, key_folder().glob("*.key")))}


@cache
def _own_key(folder: Path) -> Key:
    try:
        if not (folder / OWN).exists():
            _create(folder)
        return _read(folder / OWN)
    except OSError as error:
        log.warning("No key can be kept in %s (%s). Set XDG_DATA_HOME to a folder of yours.", folder, error)
        return Key(secrets.token_bytes(32))


def _create(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    scratch = folder / f".{secrets.token_hex(4)}"
    scratch.touch(mode=0o600)
    try:
        scratch.write_text(secrets.token_hex(32) + "\n")
        # Of two commands that start together, the first one's key has to stay.
        with suppress(FileExistsError):
            (folder / OWN).hardlink_to(scratch)
    finally:
        scratch.unlink()


def _read(file: Path) -> Key:
    return Key(hashlib.sha256(file.read_bytes().strip()).digest())
