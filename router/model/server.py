"""An MCP server as the host is configured with it."""

from __future__ import annotations

from router.model.tools import as_in_tool_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.model.sets import ServerState


class Server:
    __slots__ = ("name", "scope", "spec", "state")

    def __init__(self, name: str, scope: str, spec: Json, state: ServerState = "on") -> None:
        self.name = name
        self.scope = scope
        self.spec = spec  # command, args and env, or url and headers, with variables expanded
        self.state = state

    @property
    def key(self) -> str:
        return as_in_tool_names(self.name)
