"""One project's lock, which other processes and other threads of this one wait for alike."""

from __future__ import annotations

import _thread
import time

from router.base import system

# The kernel's lock belongs to a whole process, so its threads first take turns here.
_turns: dict[str, _thread.LockType] = {}


class Lock:
    """Taken when it is made. Raises OSError when that fails, or takes over `patience` seconds."""

    __slots__ = ("_descriptor", "_turn")

    def __init__(self, path: str, patience: float) -> None:
        give_up_at = time.monotonic() + patience
        self._descriptor = -1
        self._turn = _turns.setdefault(path, _thread.allocate_lock())
        if not self._turn.acquire(timeout=max(patience, 0)):
            raise TimeoutError(f"{path} is still locked")
        try:
            self._descriptor = system.open_private(path, 0)
            is_taken = self._take_at_once()
        except BaseException:
            self.release()
            raise
        if not is_taken:
            self._wait(give_up_at - time.monotonic())

    def _take_at_once(self) -> bool:
        try:
            system.lock_file(self._descriptor, waits=False)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def _wait(self, patience: float) -> None:
        """In the kernel's queue, since with polling some of many hooks never get their turn.

        That wait can't be cut short, so a thread does it. Whichever side ends first takes `ended`; if
        that was this side, giving up, the thread lets go of the lock as soon as it has it.
        """
        ended, news = _thread.allocate_lock(), _thread.allocate_lock()
        errors: list[OSError] = []

        def queue() -> None:
            try:
                system.lock_file(self._descriptor, waits=True)
            except OSError as error:
                errors.append(error)
            if ended.acquire(blocking=False):
                news.release()
            else:
                self.release()

        news.acquire()
        try:
            _thread.start_new_thread(queue, ())
        except RuntimeError:
            errors.append(OSError("no thread can be started"))
        else:
            try:
                news.acquire(timeout=max(patience, 0))
            finally:
                has_given_up = ended.acquire(blocking=False)
            if has_given_up:
                raise TimeoutError("it is still locked")
        if errors:
            self.release()
            raise errors[0]

    def release(self) -> None:
        if self._descriptor >= 0:
            system.close(self._descriptor)
        self._turn.release()
