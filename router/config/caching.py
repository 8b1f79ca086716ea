"""Write the config's cache, which `front.config_cache` reads and describes.

A hook comes here when the cache is missing or out of date. On a busy machine, compiling may run past the
hook's deadline. The next hook then tries again, and after a second such overrun a process in the background
takes over.
"""

from __future__ import annotations

import marshal
import pickle
import subprocess
import sys
from typing import TYPE_CHECKING, Any

from router import __version__
from router.front import system
from router.front.config import Config
from router.front.config_cache import (
    FORMAT,
    KEYED_SECTIONS,
    Damaged,
    PackedFile,
    cache_path,
    checksum,
    open_packed,
)
from router.front.errors import Overtime, UserError
from router.front.request import Folders, below
from router.front.store import Lock, Store
from router.state.projects import note_project

if TYPE_CHECKING:
    from router.front.config_cache import Span

_OVERRUNS_BEFORE_BACKGROUND = 2
# A hook runs without `site`, so the background process is told where the packages are.
_BACKGROUND_PROGRAM = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from router.config.caching import compile_now; compile_now(*pickle.load(sys.stdin.buffer))"
)


def renew_cache(
    folders: Folders, store: Store, stamp: list[object], has_time: bool
) -> tuple[Config | None, str]:
    """Bring the cache up to date. Return the config in force, and what is wrong with a broken file."""
    path = cache_path(folders, store)
    store.lock()
    cached = open_packed(path)  # Another hook may have written it while we waited for the lock.
    config = cached.config(folders) if cached else None
    problem = ""
    if _needs_compiling(cached, stamp, path, has_time):
        if store.writable:
            note_project(folders)
        compiled, data, problem = _from_default(folders, stamp) or _from_files(folders, stamp, cached)
        config = compiled or config
        has_overrun_again = not compiled and not problem and cached and cached.header["overran"]
        if has_overrun_again and store.writable:
            _start_in_background(folders, path, stamp)
        if not _write(store, path, data):
            problem = ""  # We could not remember having told the user, so we would tell them on every call.
    store.commit()
    return config, problem


def default_cache_path(folders: Folders) -> str:
    """The installer writes this cache, so that a project with no config never waits for pydantic."""
    return below(folders.own_launcher or folders.launcher, "default.cache")


def _needs_compiling(cached: PackedFile | None, stamp: list[object], path: str, has_time: bool) -> bool:
    if cached is None or cached.header["stamp"] != stamp:
        return True
    if cached.header["overran"] >= _OVERRUNS_BEFORE_BACKGROUND and not has_time:
        return not _is_compiling_in_background(path)
    return bool(cached.header["overran"])


def _from_default(folders: Folders, stamp: list[object]) -> tuple[Config | None, bytes, str] | None:
    """Copy the installer's cache, if no file of the user's adds to the default.

    Return as `_from_files` does.
    """
    default = open_packed(default_cache_path(folders))
    if default and default.is_up_to_date(stamp) and (data := _copy_of(default, stamp)):
        return default.config(folders), data, ""
    return None


def _from_files(
    folders: Folders, stamp: list[object], last: PackedFile | None
) -> tuple[Config | None, bytes, str]:
    """Compile the config. Return it, the bytes of its cache, and an empty string for the problem.

    When that fails, return no config, a cache that keeps the last good one, and the problem. Running out of
    time is no problem of the config's. The cache only counts it, so that we try again.
    """
    problem = ""
    overran = 0
    try:
        # This loads pydantic, which takes longer than all the rest of a hook.
        from router.config.layers import read_config

        config = read_config(folders)
        return config, packed(config, stamp), ""
    except UserError as error:
        problem = str(error)
    except Overtime:
        overran = last.header["overran"] + 1 if last else 1
    if last and (kept := _copy_of(last, stamp, overran)):
        return None, kept, problem
    return None, _file_of(stamp, {}, b"", overran), problem


def _write(store: Store, path: str, data: bytes) -> bool:
    """Return whether the cache could be written."""
    try:
        if store.writable:
            system.replace_file(path, data)
    except OSError:
        return False
    return store.writable


def packed(config: Config, stamp: list[object]) -> bytes:
    """Return the bytes of a cache that holds this config."""
    body = bytearray()

    def add(value: Any) -> Span:
        part = marshal.dumps(value)
        body.extend(part)
        return len(body) - len(part), len(part), checksum(part)

    sections = {}
    for name in Config.__annotations__:
        section: Any = config.section(name)
        if name in KEYED_SECTIONS:
            section = {key: add(value) for key, value in section.items()}
        sections[name] = add(section)
    return _file_of(stamp, sections, bytes(body))


def _copy_of(source: PackedFile, stamp: list[object], overran: int = 0) -> bytes:
    """Return the bytes of a cache with the same config as `source`, or none if that is damaged."""
    try:
        body = source.read(source.header["body"])
    except (Damaged, OSError):
        return b""
    return _file_of(stamp, source.header["sections"], body, overran)


def _file_of(stamp: list[object], sections: dict[str, Span], body: bytes, overran: int = 0) -> bytes:
    fields: dict[str, Any] = {
        "format": FORMAT,
        "release": __version__,
        "stamp": stamp,
        "overran": overran,
        "body": (0, len(body), checksum(body)),
        "sections": sections,
    }
    header = marshal.dumps(fields)
    return len(header).to_bytes(4, "little") + checksum(header).to_bytes(4, "little") + header + body


def _is_compiling_in_background(path: str) -> bool:
    try:
        Lock(f"{path}.lock", patience=0.01).release()
    except TimeoutError:
        return True
    return False


def _start_in_background(folders: Folders, path: str, stamp: list[object]) -> None:
    """The new process holds none of the hook's streams, so the host doesn't wait for it."""
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _BACKGROUND_PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        cwd="/",
    )
    if process.stdin:
        with process.stdin:
            process.stdin.write(pickle.dumps(sys.path) + pickle.dumps((folders, path, stamp)))


def compile_now(folders: Folders, path: str, stamp: list[object]) -> None:
    """Run in the background process. A broken config is left to the next hook, which can tell the user."""
    Lock(f"{path}.lock", patience=1)  # The kernel lets go of it when this process ends.
    config, data, _ = _from_files(folders, stamp, open_packed(path))
    # Hooks write the cache under the state's lock, so this process takes that too, and holds it until it
    # ends.
    if config and Store(folders.state).lock():
        system.replace_file(path, data)
