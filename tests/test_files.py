import os
import resource
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from eqopt.egraph.terms.errors import EqoptError
from eqopt.files import watch_for_edits, write_output


def test_mode_and_symlink_are_kept(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    write_output(link, "größe")
    assert link.is_symlink() and target.read_bytes() == "größe".encode()
    assert target.stat().st_mode & 0o777 == 0o640
    assert len(list(tmp_path.iterdir())) == 2


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    writer = threading.Thread(target=write_output, args=(fifo, b"data"))
    writer.start()
    assert fifo.read_bytes() == b"data"
    writer.join()
    assert fifo.is_fifo()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(EqoptError, match="out: error: cannot write"):
            write_output(path, bytes(2 << 20))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_a_protected_file_is_refused(tmp_path):
    path = tmp_path / "out"
    path.write_text("precious")
    path.chmod(0o444)
    command = [
        sys.executable,
        "-c",
        f"import eqopt.files; eqopt.files.write_output({str(path)!r}, '')",
    ]
    if os.geteuid() == 0:  # who may write to any file, unless that right is dropped
        if not shutil.which("setpriv"):
            pytest.skip("needs setpriv, as root")
        command = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override", *command]
    assert b"Permission denied" in subprocess.run(command, stderr=subprocess.PIPE).stderr
    assert path.read_text() == "precious"


def test_an_edit_to_an_input_that_is_its_own_output_is_kept(tmp_path):
    path, other = tmp_path / "a", tmp_path / "b"
    path.write_text("old"), other.write_text("old")
    in_place, apart = watch_for_edits(path, path), watch_for_edits(other, path)
    path.write_text("edited")
    with pytest.raises(EqoptError, match="has changed since it was read"):
        write_output(path, "result", in_place)
    assert path.read_text() == "edited" and len(list(tmp_path.iterdir())) == 2
    write_output(path, "result", apart)
    assert path.read_text() == "result"


def test_ctrl_c_waits_until_the_file_is_whole(tmp_path):
    def produce(write):
        write(b"first ")
        signal.raise_signal(signal.SIGINT)
        write(b"second")

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write_output(tmp_path / "out", produce)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert (tmp_path / "out").read_text() == "first second"


def write_to_stdout(stdout):
    script = """if True:
        import sys, eqopt.files
        try: eqopt.files.write_output(None, "x")
        except eqopt.EqoptError as error: sys.exit(str(error))"""
    done = subprocess.run([sys.executable, "-c", script], stdout=stdout, stderr=subprocess.PIPE)
    return done.returncode, done.stderr.decode()


def test_a_closed_pipe_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        assert write_to_stdout(pipe) == (0, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_gives_one_message():
    with open("/dev/full", "wb") as full:
        assert write_to_stdout(full) == (
            1,
            "<stdout>: error: cannot write: No space left on device\n",
        )
