"""Let one set-up run at a time, and say whether one is running.

Usage: lock.py start FOLDER COMMAND...    runs COMMAND in the background, unless one is running already
       lock.py is-held FOLDER             exits 0 while one is running

The locks are the kernel's. The command and its children inherit them, so they last until the last of those
has ended in any way, and none is ever stale. This is Python because macOS has no `flock` or `setsid` program.
"""

import fcntl
import subprocess
import sys
from pathlib import Path

# Whoever gets this lock runs the command.
TURN = "turn.lock"
# Asking about a lock takes it for a moment, which must cost nobody their turn. So we ask about a second one.
# Its file names a Python with which `run` can ask.
RUNNING = "running.lock"


def start(folder: Path, command: list[str]) -> None:
    with open(folder / TURN, "ab") as turn:
        try:
            fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        with open(folder / RUNNING, "w", errors="surrogateescape") as running:
            print(sys.executable, file=running, flush=True)
            fcntl.flock(running, fcntl.LOCK_EX)
            # In a session of its own, it outlasts a short one of the host's.
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=(turn.fileno(), running.fileno()),
                start_new_session=True,
            )


def is_held(folder: Path) -> bool:
    try:
        with open(folder / RUNNING, "rb") as running:
            fcntl.flock(running, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        return False
    return False


if __name__ == "__main__":
    if sys.argv[1] == "start":
        start(Path(sys.argv[2]), sys.argv[3:])
    elif not is_held(Path(sys.argv[2])):
        sys.exit(1)
