"""Compile a config in a process of its own, where the machine is too busy for a hook to do it in time."""

from __future__ import annotations

import pickle
import subprocess
import sys
from typing import TYPE_CHECKING

from router.base import system
from router.config.packing import open_packed
from router.config.repacking import recompiled
from router.state.lock import Lock
from router.state.store import Store

if TYPE_CHECKING:
    from router.model.folders import Folders

# A hook runs without `site`, so the new process is told where the packages are.
_PROGRAM = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from router.config.background import compile_now; compile_now(*pickle.load(sys.stdin.buffer))"
)


def is_compiling(cache_path: str) -> bool:
    try:
        Lock(f"{cache_path}.lock", patience=0.01).release()
    except TimeoutError:
        return True
    return False


def start_compiling(folders: Folders, cache_path: str, stamp: list[object]) -> None:
    """The process holds none of the hook's streams, so the host doesn't wait for it.

    `stamp` tells which versions of the config's files the cache will stand for.
    """
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        cwd="/",
    )
    if process.stdin:
        with process.stdin:
            process.stdin.write(pickle.dumps(sys.path) + pickle.dumps((folders, cache_path, stamp)))


def compile_now(folders: Folders, cache_path: str, stamp: list[object]) -> None:
    """A config that is broken is left to the next hook, which can tell the user."""
    Lock(f"{cache_path}.lock", patience=1)  # The kernel lets go of it when this process ends.
    config, data, _ = recompiled(folders, stamp, open_packed(cache_path))
    # Hooks write the cache under the state's lock, so this process takes it too, and holds it until it ends.
    if config and Store(folders.state).lock():
        system.replace_file(cache_path, data)
