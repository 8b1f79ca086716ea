"""Load the compiled config from its cache, and have it compiled again only when one of its files has changed.

A call reads only the parts of the cache that it needs, so a large catalogue costs it nothing. The file starts
with 8 bytes that give the header's length and checksum. The header follows, and then the body, which has one
marshalled part for each section. A section that grows with the catalogue is an index of further parts, one
for each of its keys. `config.caching` writes the file.
"""

from __future__ import annotations

import marshal

from router import __version__
from router.front import system
from router.front.config import Config
from router.front.disk import BasicDisk, is_checkout
from router.front.paths import is_inside, lineage, parent
from router.front.request import below

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TypedDict

    from router.front.request import Folders
    from router.front.store import Store

    Span = tuple[int, int, int]  # A part's offset in the body, its length and its checksum.

    class Header(TypedDict):
        format: int
        release: str
        stamp: list[object]  # The `stamp_of` the files that it was compiled from.
        overran: int  # How many times in a row compiling those files has run past a hook's deadline.
        body: Span
        sections: dict[str, Span]  # This is empty when no config has been good yet.


FORMAT = 2
KEYED_SECTIONS = (
    "routes",
    "triggers_by_word",
    "servers",
    "tools_by_server",
    "groups",
    "systems",
    "programs",
    "flags",
    "trusted_roles",
)
_CATALOGUE = (
    "servers",
    "tools",
    "systems",
    "programs",
    "flags",
    "grammars",
    "checks",
    "assist",
    "managers",
    "more-servers",
    "search",
)
_LEAD_BYTES = 8


def load_config(folders: Folders, store: Store, has_time: bool = False) -> tuple[Config | None, str]:
    """Return the config in force, and what is wrong with a file that has just been found broken.

    A broken file leaves the last good config in force. Without one there is no config, and all calls pass.
    `has_time` says that no tool call is waiting, so this hook may take long over compiling.
    """
    path = cache_path(folders, store)
    stamp = stamp_of([folders.user_config, *project_files(folders)])
    cached = open_packed(path)
    if cached and cached.is_up_to_date(stamp):
        return cached.config(folders), ""
    from router.config.caching import renew_cache

    return renew_cache(folders, store, stamp, has_time)


def cache_path(folders: Folders, store: Store) -> str:
    if folders.own_launcher:
        # The plugin may be another release than the hooks. With one file, they would compile it in turns.
        return below(store.folder, "plugin-config.cache")
    return below(store.folder, "config.cache")


def stamp_of(layers: list[str]) -> list[object]:
    """Return a value that changes whenever the shipped config, a pack or one of these files does."""
    stamp: list[object] = [__version__]
    for path in (*default_files(), *pack_files(), *layers):
        if status := system.status(path):
            stamp.append((path, status.st_mtime_ns, status.st_ctime_ns, status.st_size))
    return stamp


def shipped(name: str) -> str:
    """Return the folder `hooks`, `plugin` or `tool-router`. A wheel has them inside the package."""
    package = parent(parent(__file__))
    if system.status(f"{package}/_shipped/{name}"):
        return f"{package}/_shipped/{name}"
    return f"{parent(package)}/{name}"


def default_files() -> list[str]:
    folder = shipped("tool-router")
    return [f"{folder}/tool-router.json", *(f"{folder}/catalogue/{name}.json" for name in _CATALOGUE)]


def pack_files() -> list[str]:
    folder = f"{shipped('tool-router')}/packs"
    return [f"{folder}/{name}" for name in system.list_folder(folder) if name.endswith(".json")]


def project_files(folders: Folders, with_local: bool = True) -> list[str]:
    """Return a project's config files, weakest first. In a monorepo they start at the repository's root."""
    places = [folders.project]
    above = lineage(folders.project)
    for depth in range(len(above) - 1, 0, -1):
        if is_inside(folders.home, above[depth]):
            break  # A home folder that is kept in git is no monorepo.
        if is_checkout(above[depth], BasicDisk("")):
            places = above[depth:]
            break
    names = ["tool-router.json"]
    if with_local:
        names.append("tool-router.local.json")
    return [f"{place}/tool-router/{name}" for place in places for name in names]


class Damaged(Exception):
    """The cache's bytes are not those that were written."""


def open_packed(path: str) -> PackedFile | None:
    """Open a cache. Return None if it is missing, damaged or another release's."""
    try:
        packed = PackedFile(path)
    except (OSError, ValueError, Damaged):
        return None
    if packed.header["release"] != __version__:
        return None
    return packed


class PackedFile:
    """An open cache. It stays the same file when another hook replaces the one on disk."""

    __slots__ = ("_body_start", "_file", "_path", "_recompiled", "header")

    def __init__(self, path: str) -> None:
        self._path = path
        self._file = system.OpenFile(path)
        self._recompiled: Config | None = None
        size = self._file.size()
        lead = self._file.read(0, _LEAD_BYTES)
        header_length = int.from_bytes(lead[:4], "little")
        if not 0 < header_length < size:
            raise Damaged
        self._body_start = 0
        header = self.read((_LEAD_BYTES, header_length, int.from_bytes(lead[4:], "little")))
        self.header: Header = marshal.loads(header)
        self._body_start = _LEAD_BYTES + header_length
        if self.header["format"] != FORMAT or self._body_start + self.header["body"][1] != size:
            raise Damaged

    def is_up_to_date(self, stamp: list[object]) -> bool:
        return self.header["stamp"] == stamp and not self.header["overran"]

    def read(self, span: Span) -> bytes:
        """Return one part's bytes. Raises Damaged or OSError."""
        offset, length, expected = span
        data = self._file.read(self._body_start + offset, length)
        if len(data) != length or checksum(data) != expected:
            raise Damaged
        return data

    def config(self, folders: Folders) -> Config | None:
        """Return the config that this file holds, or None if no config has been good yet."""
        if not self.header["sections"]:
            return None
        return Config(lambda name: self._section(name, folders), self._file.close)

    def _section(self, name: str, folders: Folders) -> object:
        try:
            value = marshal.loads(self.read(self.header["sections"][name]))
        except (Damaged, OSError):
            return self._section_from_source(name, folders)
        if name in KEYED_SECTIONS:
            return _KeyedSection(self, value, lambda: self._section_from_source(name, folders))
        return value

    def _section_from_source(self, name: str, folders: Folders) -> Any:
        """A part has turned out to be damaged. Drop the cache, and compile the config for this one call."""
        if self._recompiled is None:
            from router.config.layers import read_config

            system.remove(self._path)
            self._recompiled = read_config(folders)
        return self._recompiled.section(name)


class _KeyedSection:
    """A read-only mapping that unpacks each value when it is first asked for."""

    __slots__ = ("_file", "_from_source", "_spans", "_values")

    def __init__(self, file: PackedFile, spans: dict[str, Span], from_source: Callable[[], Any]) -> None:
        self._file = file
        self._spans = spans
        self._from_source = from_source
        self._values: dict[str, object] = {}

    def __getitem__(self, key: str) -> object:
        if key not in self._values:
            try:
                self._values[key] = marshal.loads(self._file.read(self._spans[key]))
            except (Damaged, OSError):
                self._values[key] = self._from_source()[key]
        return self._values[key]

    def __contains__(self, key: str) -> bool:
        return key in self._spans

    def __iter__(self) -> Iterator[str]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)

    def get(self, key: str, default: object = None) -> object:
        if key in self._spans:
            return self[key]
        return default

    def keys(self) -> list[str]:
        return list(self._spans)

    def values(self) -> list[object]:
        return [self[key] for key in self._spans]

    def items(self) -> list[tuple[str, object]]:
        return [(key, self[key]) for key in self._spans]


def checksum(data: bytes) -> int:
    """marshal trusts its input. Damaged bytes could crash it, or load as a config that breaks calls."""
    return int.from_bytes(data, "little") % 0x3FFFFFDD
