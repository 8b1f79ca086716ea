"""Change a file that has several names. A rename would part it from the others, so it is written in place."""

from __future__ import annotations

import errno
import os
from pathlib import Path


def write_in_place(path: Path, data: bytes) -> None:
    """Afterwards the file is wholly new or, after an OSError, wholly as it was.

    A kill can stop even one write halfway. So a child does the work, in a session of its own, where it
    outlives a kill of this command or its process group. It shares our lock, so the next command waits.
    """
    child = os.fork()
    if child == 0:
        code = errno.EIO
        try:
            os.setsid()
            _overwrite(path, data)
            code = 0
        except OSError as error:
            code = error.errno or code
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code < 0:
        code = errno.EINTR
    if code:
        raise OSError(code, os.strerror(code), str(path))


def _overwrite(path: Path, new: bytes) -> None:
    with path.open("r+b", buffering=0) as file:
        descriptor, old = file.fileno(), file.read()
        shorter = min(len(old), len(new))
        start = next((at for at in range(shorter) if old[at] != new[at]), shorter)
        # Until a shorter text is cut to its length, blanks stand in for the end of the old one.
        changed = b"" if start == len(new) else new[start:].ljust(len(old) - start)
        written = 0
        try:
            while written < len(changed):
                written += os.pwrite(descriptor, changed[written:], start + written)
            os.fsync(descriptor)  # some file systems only now report that the disk is full
        except OSError:
            os.pwrite(descriptor, old[start : start + written], start)
            file.truncate(len(old))
            raise
        file.truncate(len(new))
