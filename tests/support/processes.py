"""Find the processes that a test's own sandbox has started."""

import time
from pathlib import Path


def processes_of(box, word=""):
    """By their environment, which names the sandbox's home."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            is_ours = f"HOME={box.home}\0".encode() in (folder / "environ").read_bytes()
            if is_ours and word.encode() in (folder / "cmdline").read_bytes():
                found.append(int(folder.name))
        except OSError:
            pass
    return found


def resident_of(box):
    (pid,) = processes_of(box, "plugin.py\0serve")
    return pid


def wait_until(is_done, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_done():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
