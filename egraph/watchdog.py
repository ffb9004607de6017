"""Ending a user's guard, normal form or cost function that does not return in time."""

from __future__ import annotations

import ctypes
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_CALLERS_OF_USERS_CODE = (
    "eqopt.egraph.language.",
    "eqopt.costs",
    "eqopt.dialects.own.",
    "eqopt.own.",
    "eqopt.rules.natives",
)
_GRACE = 0.5  # seconds


class OutOfTime(TimeoutError):
    """The rule's own error handling adds its name and its line."""

    def __str__(self) -> str:
        return "it was still running when the timeout ran out"


@contextmanager
def interrupting_users_code(deadline: float) -> Iterator[None]:
    """Past the deadline, raise `OutOfTime` in a call that outlasts the grace.

    The engine's own steps are left to finish. A signal would reach only the main thread.
    """
    watched, done = threading.get_ident(), threading.Event()

    def watch() -> None:
        done.wait(min(deadline - time.monotonic(), threading.TIMEOUT_MAX))
        earlier = None
        while not done.wait(_GRACE):
            call = _users_call(sys._current_frames().get(watched))
            if call is not None and call is earlier:
                raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
                raise_in(ctypes.c_ulong(watched), ctypes.py_object(OutOfTime))
            earlier = call

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _users_call(frame: FrameType | None) -> FrameType | None:
    while frame and frame.f_back:
        module, caller = (f.f_globals.get("__name__", "") for f in (frame, frame.f_back))
        if caller.startswith(_CALLERS_OF_USERS_CODE) and not module.startswith("eqopt."):
            return frame
        frame = frame.f_back
    return None
