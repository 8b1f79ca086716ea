"""Make the bytes of a new config cache: from the config's files, or from another cache."""

from __future__ import annotations

from router import __version__
from router.base.errors import Overtime, UserError
from router.config.compiled import Config
from router.config.packing import Damaged, PackedFile, pack_file, pack_sections
from router.model.folders import Folders


def packed(config: Config, stamp: list[object]) -> bytes:
    sections = {name: config.section(name) for name in Config.__annotations__}
    return pack_file(__version__, stamp, *pack_sections(sections))


def copied(source: PackedFile, stamp: list[object] | None = None, overran: int = 0) -> bytes:
    """Empty when the source is damaged."""
    try:
        body = source.read(source.header["body"])
    except (Damaged, OSError):
        return b""
    return pack_file(__version__, stamp or source.header["stamp"], source.header["sections"], body, overran)


def recompiled(
    folders: Folders, stamp: list[object], last: PackedFile | None
) -> tuple[Config | None, bytes, str]:
    """The config and its cache; or else no config, a cache that keeps the last good one, and the problem.

    Running out of time is no problem of the config's. The cache counts it, so that the read is tried again.
    """
    problem, overran = "", 0
    try:
        from router.config.layers import read_config

        config = read_config(folders)
        return config, packed(config, stamp), ""
    except UserError as error:
        problem = str(error)
    except Overtime:
        overran = 1 + (last.header["overran"] if last else 0)
    kept = last and copied(last, stamp, overran)
    return None, kept or pack_file(__version__, stamp, {}, b"", overran), problem
