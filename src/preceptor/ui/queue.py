"""A job's process: it waits until the jobs before it have ended, and then becomes its command."""

import os
import sys
import time
from pathlib import Path

from preceptor.ui.jobs import BEGUN_FILE, Jobs

SECONDS_BETWEEN_LOOKS = 0.5


def main(folder: Path) -> None:
    sys.stdin.read()
    jobs = Jobs(folder.parent)
    own = jobs.get(folder.name)
    assert own
    # Two at once would fight over the same cores and memory.
    while any(job.record.queued < own.record.queued and job.is_alive for job in jobs.all()):
        time.sleep(SECONDS_BETWEEN_LOOKS)
    (folder / BEGUN_FILE).touch()
    os.execv(sys.executable, [sys.executable, "-P", "-m", "preceptor", *own.record.arguments, "--json"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
