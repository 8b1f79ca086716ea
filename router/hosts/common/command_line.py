"""Read the command line of the host that started a hook. psutil is slow to load, so this is loaded late."""

from __future__ import annotations

import psutil


def words_of_host(process_id: int, hook_mark: str) -> list[str] | None:
    """The words after the program's name, or None if the system doesn't show them.

    A sandbox puts processes of its own between the host and the hook. Each of them has the hook's
    command among its words, and that command holds `hook_mark`.
    """
    try:
        process = psutil.Process(process_id)
        words = process.cmdline()
        while any(hook_mark in word for word in words):
            parent = process.parent()
            # In a sandbox with its own list of processes, the first of them is not the host either.
            if parent is None or parent.pid <= 1:
                return None
            process, words = parent, parent.cmdline()
    except (psutil.Error, OSError):
        return None
    return words[1:] if words else None
