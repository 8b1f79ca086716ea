"""Load the compiled config, and compile it again only when one of its files has changed."""

from __future__ import annotations

import marshal

from router import __version__
from router.base import system
from router.base.errors import Overtime, UserError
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


def load_config(folders: Folders, store: Store, has_time: bool = False) -> tuple[Config | None, str]:
    """The config in force, and the cause when a file is newly found broken.

    A broken file leaves the last good config in force. With none, there is no config and all calls pass.
    One that ran past a hook's deadline counts as broken until a hook that `has_time` tries again.
    """
    path = store.folder and f"{store.folder}/config.cache"
    stamp = _stamp([folders.user_config, folders.project_config, folders.local_config])
    cached, problem = _read(path), ""
    if cached.get("stamp") != stamp and store.lock():
        cached = _read(path)  # another hook may have compiled it while we waited
    if cached.get("stamp") != stamp or (has_time and cached.get("overran")):
        default = _read(default_cache_path(folders))
        cached, problem = (default, "") if default.get("stamp") == stamp else _compile(folders, stamp, cached)
        if not _write(store, path, cached):
            problem = ""  # we couldn't remember having told the user, and would nag on every call
    store.commit()
    return cached["config"] and Config(cached["config"]), problem


def default_cache_path(folders: Folders) -> str:
    return folders.launcher and f"{folders.launcher}/default.cache"


def default_cache(config: Config) -> bytes:
    """For install-hooks to write, so that a project with no config of its own never waits for pydantic."""
    return _serialised(_entry(_stamp(["", "", ""]), config.packed()))


def _compile(folders: Folders, stamp: list[object], last: Json) -> tuple[Json, str]:
    kept = _entry(stamp, last["config"] if last.get("release") == __version__ else None)
    try:
        from router.config.layers import read_config

        return _entry(stamp, read_config(folders).packed()), ""
    except UserError as error:
        return kept, str(error)
    except Overtime:
        return kept | {"overran": True}, "" if last.get("overran") else "the config takes too long to read"


def _entry(stamp: list[object], config: Json | None) -> Json:
    return {"format": _FORMAT, "release": __version__, "stamp": stamp, "config": config}


def _stamp(layers: list[str]) -> list[object]:
    found = map(system.status, [*default_files(), *layers])
    return [__version__, *(file and (file.st_mtime_ns, file.st_ctime_ns, file.st_size) for file in found)]


def _checksum(body: bytes) -> bytes:
    """marshal trusts its input: damaged bytes could crash it, or load as a config that breaks every call."""
    return (int.from_bytes(body, "little") % 0x3FFFFFDD).to_bytes(4, "little")


def _serialised(cached: Json) -> bytes:
    body = marshal.dumps(cached)
    return _checksum(body) + body


def _read(path: str) -> Json:
    data = system.read_file(path) or b""
    try:
        cached: Json = marshal.loads(data[4:]) if data[:4] == _checksum(data[4:]) else {}
    except (EOFError, ValueError, TypeError):
        return {}
    return cached if cached.get("format") == _FORMAT else {}


def _write(store: Store, path: str, cached: Json) -> bool:
    try:
        if store.writable:
            system.replace_file(path, _serialised(cached))
    except OSError:
        return False
    return store.writable
