"""Two answers to the policy's questions about the world."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.sets import Health


class ToolHealth:
    """A tool's health for one agent, under the name that this agent knows it by."""

    __slots__ = ("deferred", "name", "reason", "state")

    def __init__(self, name: str, state: Health, reason: str, deferred: bool = False) -> None:
        self.name = name
        self.state = state
        self.reason = reason
        self.deferred = deferred  # the agent must load it first


class FileView:
    """A file as it is now. With no text and no obstacle, it isn't there."""

    __slots__ = ("has_folder", "is_raw", "obstacle", "text")

    def __init__(
        self, text: str | None = None, obstacle: str = "", has_folder: bool = True, is_raw: bool = False
    ) -> None:
        self.text = text
        self.obstacle = obstacle  # why no edit tool is named for it
        self.has_folder = has_folder
        self.is_raw = is_raw  # its bytes are not UTF-8
