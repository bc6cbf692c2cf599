"""Worker processes that cannot outlive their command."""

import multiprocessing
import os
import threading


def exit_with_parent() -> None:
    """Were the parent killed, its lock would be gone, and a worker must not write on without it."""
    parent = multiprocessing.parent_process()
    assert parent is not None

    def wait() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
