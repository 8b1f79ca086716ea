"""Which sed the shell would run. A Mac may have GNU's on its PATH, and a Linux container BusyBox's."""

from __future__ import annotations

from router.base import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.sets import SedDialect

_MOST_BYTES = 4 << 20
# Words that each has in its help or its errors. BusyBox comes first, since it says "This is not GNU sed".
_SIGNS: dict[SedDialect, tuple[bytes, ...]] = {
    "other": (b"BusyBox", b"not GNU sed"),
    "gnu": (b"GNU sed",),
    "bsd": (b"usage: sed ", b"usage: %s script", b"PROGRAM:sed", b"illegal option"),
}


def sed_dialect(name: str, search_path: str) -> SedDialect:
    """By the text in its file. It is not run, since a project may have put a folder of its own on PATH."""
    program = system.read_file(system.find_program(name, search_path or "/usr/bin:/bin"), _MOST_BYTES) or b""
    for dialect, signs in _SIGNS.items():
        if any(sign in program for sign in signs):
            return dialect
    return "other"
