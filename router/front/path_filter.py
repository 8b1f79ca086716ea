"""The word test for rules on paths. Like the rest of that test, it may wrongly say that a call matters."""

from __future__ import annotations

from router.front.file_programs import CHANGING_WORDS
from router.front.tool_effects import tool_effects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.calls import ToolCall
    from router.front.config import Config
    from router.front.disk import BasicDisk
    from router.front.work import Place

_UNQUOTED = str.maketrans(dict.fromkeys("'\"\\"))


class PathFilter:
    """What one call shows of its files without being parsed. It is worked out once for all the rules."""

    __slots__ = ("_changed", "_may_change_any", "_may_read_any", "_read")

    def __init__(self) -> None:
        # Each of these two is a text that holds the paths, and the next two say that no text tells them.
        self._changed = self._read = ""
        self._may_change_any = self._may_read_any = False

    def see_command(self, command: str, words: set[str], may_have_class: bool, folders: list[str]) -> None:
        # A link, a glob or a folder above may lead to any file, so a change always needs the parser.
        self._may_change_any = may_have_class or any(map(words.issuperset, CHANGING_WORDS))
        self._may_read_any = any(sign in command for sign in "*?[{")
        self._read = " ".join([command.translate(_UNQUOTED), *folders])

    def see_tool(self, call: ToolCall, config: Config, place: Place, disk: BasicDisk) -> None:
        for effect in tool_effects(call, config, place, disk):
            spellings = f" {effect.path} {disk.real_path(effect.path)}"
            if effect.verb == "read":
                self._read += spellings
            else:
                self._changed += spellings
            self._may_change_any = self._may_change_any or effect.is_deep

    def may_match(self, globs: list[list[str]], covers_reads: bool) -> bool:
        """Return whether the call may touch a rule's files. Each glob is given by its literal parts."""
        if self._may_change_any or _holds_one(self._changed, globs):
            return True
        return covers_reads and (self._may_read_any or _holds_one(self._read, globs))


def _holds_one(text: str, globs: list[list[str]]) -> bool:
    return bool(text) and any(all(part in text for part in parts) for parts in globs)
