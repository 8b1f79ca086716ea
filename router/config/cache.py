"""Load the compiled config, and have it compiled again only when one of its files has changed."""

from __future__ import annotations

from router import __version__
from router.base import system
from router.config.compiled import Config
from router.config.files import default_files, pack_files, project_files
from router.config.packing import PackedFile, open_packed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.folders import Folders
    from router.state.store import Store


def load_config(folders: Folders, store: Store, has_time: bool = False) -> tuple[Config | None, str]:
    """The config in force, and the cause when a file is newly found broken.

    A broken file leaves the last good config in force. With none, there is no config and all calls pass.
    A read that ran past a hook's deadline is tried again by the next hook.
    After a second such read, a process in the background takes over.
    While that one is at work, only a hook that `has_time` tries as well.
    """
    # Two installs that shared a file would compile it in turns.
    path = store.folder and f"{store.folder}/{'plugin-' if folders.own_launcher else ''}config.cache"
    stamp = stamp_of([folders.user_config, *project_files(folders)])
    cached, problem = open_packed(path), ""
    is_due = _needs_compiling(cached, stamp, path, has_time)
    if is_due and store.lock():
        cached = open_packed(path)  # another hook may have compiled it while we waited
        is_due = _needs_compiling(cached, stamp, path, has_time)
    config = _config_in(cached, path, folders) if cached else None
    if is_due:
        from router.config.repacking import copied, recompiled
        from router.state.projects import note_project

        if store.writable:
            note_project(folders)
        shared = default_cache_path(folders)
        default = open_packed(shared)
        if default and _is_current(default, stamp) and (data := copied(default)):
            config = _config_in(default, shared, folders)
        else:
            compiled, data, problem = recompiled(folders, stamp, cached)
            config = compiled or config
            if not compiled and not problem and cached and cached.header["overran"] and store.writable:
                from router.config.background import start_compiling

                start_compiling(folders, path, stamp)
        if not _write(store, path, data):
            problem = ""  # we couldn't remember having told the user, and would nag on every call
    store.commit()
    return config, problem


def default_cache_path(folders: Folders) -> str:
    """install-hooks writes this one, so that a project with no config of its own never waits for pydantic."""
    launcher = folders.own_launcher or folders.launcher
    return launcher and f"{launcher}/default.cache"


def stamp_of(layers: list[str]) -> list[object]:
    found = ((path, system.status(path)) for path in (*default_files(), *pack_files(), *layers))
    return [
        __version__,
        *((path, file.st_mtime_ns, file.st_ctime_ns, file.st_size) for path, file in found if file),
    ]


def _needs_compiling(cached: PackedFile | None, stamp: list[object], path: str, has_time: bool) -> bool:
    if cached is None or not _is_current(cached, stamp):
        return True
    if cached.header["overran"] < 2 or has_time:
        return bool(cached.header["overran"])
    from router.config.background import is_compiling

    return not is_compiling(path)


def _is_current(cached: PackedFile | None, stamp: list[object]) -> bool:
    return cached is not None and cached.header["stamp"] == stamp


def _config_in(cached: PackedFile, path: str, folders: Folders) -> Config | None:
    compiled: list[Config] = []

    def afresh(name: str) -> object:
        if not compiled:
            from router.config.layers import read_config

            system.remove(path)
            compiled.append(read_config(folders))
        return compiled[0].section(name)

    return Config(lambda name: cached.section(name, afresh)) if cached.header["sections"] else None


def _write(store: Store, path: str, data: bytes) -> bool:
    try:
        if store.writable:
            system.replace_file(path, data)
    except OSError:
        return False
    return store.writable
