"""The line on a terminal that says what a long run is doing."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 2
_TICK = 0.2


@contextmanager
def progress_line(status: Callable[[], str], shown: bool) -> Iterator[None]:
    """A thread of its own draws it, since one stage may take long. It is gone at the end."""
    start, done = time.monotonic(), threading.Event()

    def draw() -> None:
        if done.wait(_QUIET_SECONDS):
            return
        while not done.is_set():
            sys.stderr.write(f"\reqopt: {time.monotonic() - start:.0f} s, {status()}\x1b[K")
            sys.stderr.flush()
            done.wait(_TICK)
        sys.stderr.write("\r\x1b[K")

    thread = threading.Thread(target=draw, daemon=True)
    if shown:
        thread.start()
    try:
        yield
    finally:
        done.set()
        if shown:
            thread.join()
