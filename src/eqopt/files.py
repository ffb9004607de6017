"""Writing results so that a reader sees a whole file or none."""

import contextlib
import os
import signal
import stat
import sys
from collections.abc import Callable, Iterator
from os import PathLike
from typing import Any

from eqopt.egraph.terms.errors import EqoptError

Stream = Callable[[Callable[[Any], object]], object]
"""Data too large to hold twice: a function that passes it, piece by piece, to the one it gets."""


def write_output(path: str | PathLike[str] | None, data: str | bytes | Stream) -> None:
    """Write to a file atomically, or to standard output for None and `-`."""
    whole = data.encode(errors="surrogateescape") if isinstance(data, str) else data
    produce: Stream = whole if callable(whole) else lambda write: write(whole)
    to_stdout = path is None or path == "-"
    try:
        if path is None or to_stdout:
            produce(_write_stdout)
        else:
            _write_file(os.fspath(path), produce)
    except BrokenPipeError:
        pass  # the reader has all that it wants, as `head` does
    except OSError as error:
        name = "<stdout>" if to_stdout else path
        raise EqoptError(f"{name}: error: cannot write: {error.strerror or error}") from None


def _write_stdout(payload: bytes) -> None:
    if sys.stdout is None:
        raise OSError("standard output is closed")
    if not hasattr(sys.stdout, "buffer"):  # a notebook, or redirected to a StringIO
        sys.stdout.write(bytes(payload).decode(errors="replace"))
        return
    try:
        sys.stdout.flush()
        rest = memoryview(payload).cast("B")
        while rest:  # an unbuffered stream may take only a part
            rest = rest[sys.stdout.buffer.write(rest) or 0 :]
        sys.stdout.buffer.flush()
    except OSError:
        # Python flushes again as it exits, and would complain a second time.
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
        raise


def _write_file(path: str, produce: Stream) -> None:
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    names_a_descriptor = path.startswith(("/dev/std", "/dev/fd/"))
    if names_a_descriptor or (mode is not None and not stat.S_ISREG(mode)):
        with open(path, "ab") as stream:  # a device or a pipe cannot be replaced
            produce(stream.write)
        return

    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".eqopt-{os.urandom(8).hex()}.tmp")
    with _uninterrupted():
        try:
            with open(draft, "xb") as file:
                if mode is not None:
                    os.chmod(draft, stat.S_IMODE(mode))
                produce(file.write)
            os.replace(draft, target)
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(draft)
            raise


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C ends the command without unwinding, which would leave the draft behind."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
