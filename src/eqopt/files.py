"""Writing results so that a reader sees a whole file or none."""

import contextlib
import os
import signal
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from os import PathLike
from typing import Any

from eqopt.egraph.terms.errors import EqoptError

Stream = Callable[[Callable[[Any], object]], object]
"""Data too large to hold twice: a function that passes it, piece by piece, to the one it gets."""

_ENDING_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]

_APPLE_DOUBLE = b"\x00\x05\x16\x07"


def write_output(
    path: str | PathLike[str] | None,
    data: str | bytes | Stream,
    is_unedited: Callable[[], bool] = lambda: True,
) -> None:
    """Write to a file atomically, or to standard output for None and `-`.

    `is_unedited` is asked at the last moment, for a file that is also the input.
    """
    whole = data.encode(errors="surrogateescape") if isinstance(data, str) else data
    produce: Stream = whole if callable(whole) else lambda write: write(whole)
    to_stdout = path is None or path == "-"
    try:
        if path is None or to_stdout:
            produce(_write_stdout)
        else:
            _write_file(os.fspath(path), produce, is_unedited)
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


@contextlib.contextmanager
def stdout_kept_clean() -> Iterator[None]:
    """Send to standard error even what a user's code prints through C or a child process."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # one of them is closed
            stack.callback(os.close, kept := os.dup(1))
            stack.callback(os.dup2, kept, 1)
            os.dup2(2, 1)
        if sys.__stdout__:
            stack.callback(sys.__stdout__.flush)
        yield


def _write_file(path: str, produce: Stream, is_unedited: Callable[[], bool]) -> None:
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if path.startswith(("/dev/std", "/dev/fd/")) or (old and not stat.S_ISREG(old.st_mode)):
        with open(path, "ab") as stream:  # a device or a pipe cannot be replaced
            produce(stream.write)
        return

    target = os.path.realpath(path)
    require_writable(target)
    draft = os.path.join(os.path.dirname(target), f".eqopt-{os.urandom(8).hex()}.tmp")
    with uninterrupted():
        try:
            with open(draft, "xb") as file:
                if old:
                    with contextlib.suppress(OSError, AttributeError):
                        os.chown(draft, old.st_uid, old.st_gid)
                    os.chmod(draft, stat.S_IMODE(old.st_mode))
                produce(file.write)
                if old:  # or a power cut could lose the old content and the new
                    file.flush()
                    os.fsync(file.fileno())
            if not is_unedited():
                raise OSError("it has changed since it was read, and is left as it is now")
            os.replace(draft, target)
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(draft)
            raise


def require_writable(path: str | PathLike[str]) -> None:
    """Raise `OSError` for a protected file. Replacing it would ask only its folder."""
    if os.path.isfile(path):
        os.close(os.open(path, os.O_WRONLY))


def watch_for_edits(input: str | None, output: str | None) -> Callable[[], bool]:
    """The `is_unedited` of an output that may be the input. Call this before reading that."""

    def state(path: str | None) -> tuple[int, ...] | None:
        with contextlib.suppress(OSError):
            found = os.stat(path or "")
            return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns
        return None

    before = state(output)
    is_input = before is not None and before == state(input)
    return lambda: not is_input or state(output) == before


def is_litter(path: str | PathLike[str]) -> bool:
    """Whether this is macOS's record of a file's metadata, or Emacs's lock on one."""
    name = os.path.basename(path)
    if name.startswith("._"):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return file.read(len(_APPLE_DOUBLE)) == _APPLE_DOUBLE
    return name.startswith(".#") and os.path.islink(path)


@contextlib.contextmanager
def handling(handler: Callable[[int, Any], None]) -> Iterator[None]:
    """Let `handler` take the signals that end a program, but for those that are ignored."""
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.getsignal(number) for number in _ENDING_SIGNALS if is_main}
    earlier = {n: old for n, old in earlier.items() if old not in (None, signal.SIG_IGN)}
    for number in earlier:
        signal.signal(number, handler)
    try:
        yield
    finally:
        for number, old in earlier.items():
            signal.signal(number, old)


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C and its like wait until this is done."""
    received: list[int] = []
    try:
        with handling(lambda number, _: received.append(number)):
            yield
    finally:
        for number in received[:1]:
            signal.raise_signal(number)
