"""The main memory that this process may use: the machine's, within the limits of a container or a job."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

MEMBERSHIP, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For each version of Linux's control groups: the folder, the limit, the use, and the prefix of its figures.
VERSIONS = {
    "": ("", "memory.max", "memory.current", ""),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def total() -> int:
    return min([int(psutil.virtual_memory().total), *(limit for limit, _ in _limits())])


def free() -> int:
    return min([int(psutil.virtual_memory().available), *(max(0, limit - used) for limit, used in _limits())])


def _limits() -> Iterator[tuple[int, int]]:
    """The limit of each control group above this process, and what it holds that cannot be dropped."""
    if not MEMBERSHIP.exists():
        return
    for line in MEMBERSHIP.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        for controller in VERSIONS.keys() & controllers.split(","):
            mount, limit_file, use_file, prefix = VERSIONS[controller]
            own = Path(path.lstrip("/"))
            for group in (GROUPS / mount / each for each in (own, *own.parents)):
                # A container sees only some of the groups, and one without a limit says "max".
                with suppress(OSError, ValueError):
                    limit, used = (int((group / name).read_text()) for name in (limit_file, use_file))
                    figures = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                    cached = sum(int(figures.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
                    yield limit, used - cached
