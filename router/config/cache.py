"""Load the compiled config, and compile it again only when one of its files has changed."""

from __future__ import annotations

import marshal

from router import __version__
from router.base import system
from router.config.compiled import Config
from router.state.folders import shipped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.state.folders import Folders
    from router.state.store import Store

_FORMAT = 1
_CATALOGUE = ("servers", "tools", "systems", "programs", "assist")


def default_files() -> list[str]:
    folder = shipped("tool-router")
    return [f"{folder}/tool-router.json", *(f"{folder}/catalogue/{name}.json" for name in _CATALOGUE)]


def load_config(folders: Folders, store: Store) -> tuple[Config | None, str]:
    """The config in force, and the cause when a file is newly found broken.

    A broken file leaves the last good config in force. With none, there is no config and all calls pass.
    """
    stamp = _stamp(folders)
    cached = _read(store)
    if cached.get("stamp") != stamp and store.lock():
        cached = _read(store)  # another hook may have compiled it while we waited
    problem = ""
    if cached.get("stamp") != stamp:
        from router.base.errors import UserError
        from router.config.layers import read_config

        try:
            data: Json | None = read_config(folders).packed()
        except UserError as error:
            problem = str(error)
            data = cached.get("config") if cached.get("release") == __version__ else None
        cached = {"format": _FORMAT, "release": __version__, "stamp": stamp, "config": data}
        if not _write(store, cached):
            problem = ""  # we couldn't remember having told the user, and would nag on every call
    store.commit()
    return cached["config"] and Config(cached["config"]), problem


def _stamp(folders: Folders) -> list[object]:
    paths = [*default_files(), folders.user_config, folders.project_config, folders.local_config]
    found = map(system.status, paths)
    return [__version__, *(file and (file.st_mtime_ns, file.st_ctime_ns, file.st_size) for file in found)]


def _checksum(body: bytes) -> bytes:
    """marshal trusts its input: damaged bytes could crash it, or load as a config that breaks every call."""
    return (int.from_bytes(body, "little") % 0x3FFFFFDD).to_bytes(4, "little")


def _read(store: Store) -> Json:
    data = (store.folder and system.read_file(f"{store.folder}/config.cache")) or b""
    try:
        cached: Json = marshal.loads(data[4:]) if data[:4] == _checksum(data[4:]) else {}
    except (EOFError, ValueError, TypeError):
        return {}
    return cached if cached.get("format") == _FORMAT else {}


def _write(store: Store, cached: Json) -> bool:
    body = marshal.dumps(cached)
    try:
        if store.writable:
            system.replace_file(f"{store.folder}/config.cache", _checksum(body) + body)
    except OSError:
        return False
    return store.writable
