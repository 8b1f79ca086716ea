"""An edit in the config's words -> the file before and after it, from which a host makes its own call."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_text
from router.model.tools import WRITE
from router.policy import anchors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.tools import Arguments


class Change:
    __slots__ = ("after", "before", "path", "swap")

    def __init__(
        self, path: str, before: str | None, after: str, swap: tuple[str, str] | None = None
    ) -> None:
        self.path = path
        self.before = before  # None for a new file
        self.after = after
        self.swap = swap

    def single_swap(self) -> tuple[str, str] | None:
        """Text that the file has once, and what to put in its place."""
        swaps = anchors.swaps(self.before, self.after, self.swap) if self.before else ()
        return next(((old, new) for old, new, count in swaps if count == 1), None)


def change_in(tool: str, arguments: Arguments) -> Change | None:
    """None unless the arguments are complete."""
    path = as_text(arguments.get("file_path"))
    data = system.read_file(path) if path else None
    before = None if data is None else data.decode(errors="replace")
    if tool == WRITE:
        return Change(path, before, arguments["content"]) if path and "content" in arguments else None
    if before is None or "old_string" not in arguments or "new_string" not in arguments:
        return None
    old, new = arguments["old_string"], arguments["new_string"]
    return Change(path, before, before.replace(old, new), (old, new))
