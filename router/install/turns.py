"""Let commands that change users' files take turns, from their first read to their last write."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator

from router.base import system
from router.base.errors import UserError
from router.model.folders import Folders

_PATIENCE = 120
_PAUSE = 0.02


@contextlib.contextmanager
def taking_turns(folders: Folders, is_dry: bool = False) -> Iterator[None]:
    """Lock the project's folder, the home folder, and the folders that we and the host have there.

    A command in any project may change the user's files, so it is not enough to lock the project.

    The folders themselves are locked. That leaves no file behind, needs no state that can be written, and
    ends with the process. A dry run changes nothing, and so waits for nobody.
    """
    wanted = () if is_dry else (folders.project, folders.home, folders.own, folders.host)
    with contextlib.ExitStack() as stack:
        by_identity: dict[tuple[int, int], tuple[int, str]] = {}
        for folder in wanted:
            if os.path.isdir(folder) and os.access(folder, os.R_OK):
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, descriptor)
                found = os.fstat(descriptor)
                by_identity[found.st_dev, found.st_ino] = descriptor, folder
        give_up_at = time.monotonic() + _PATIENCE
        # All commands lock in the same order, so no two can wait for each other.
        for _, (descriptor, folder) in sorted(by_identity.items()):
            while not system.try_locking_folder(descriptor):
                if time.monotonic() > give_up_at:
                    raise UserError(
                        f"another process has kept {folder} locked for {_PATIENCE} seconds",
                        "let the other tool-router command end, then run this one again",
                    )
                time.sleep(_PAUSE)
        yield
