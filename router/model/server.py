"""An MCP server as the host is configured with it."""

from __future__ import annotations

from router.model.tools import as_in_tool_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from router.base.codec import Json
    from router.model.sets import ServerState


class HeadersHelper:
    """A shell command that prints a remote server's headers as a JSON object."""

    __slots__ = ("command", "folder", "may_read", "variables")

    def __init__(
        self, command: str, folder: str, variables: dict[str, str], may_read: Callable[[str], bool]
    ) -> None:
        self.command = command
        self.folder = folder
        self.variables = variables  # set for it alone
        self.may_read = may_read  # whether it inherits the variable of this name


class Launch:
    """What the host adds to a server's own config when it starts it."""

    __slots__ = ("helper", "missing", "variables")

    def __init__(self) -> None:
        self.variables: dict[str, str] = {}  # over the host's environment, and under the server's `env`
        self.helper: HeadersHelper | None = None
        self.missing = ""  # what a session may give it and a probe can't, so that a failure proves nothing


class Server:
    __slots__ = ("launch", "name", "reason", "scope", "spec", "state")

    def __init__(self, name: str, scope: str, spec: Json, state: ServerState = "on") -> None:
        self.name = name
        self.scope = scope
        self.spec = spec  # command, args and env, or url and headers, with variables expanded
        self.state = state
        self.reason = ""  # why it is not on, where the state doesn't say it all
        self.launch = Launch()

    @property
    def key(self) -> str:
        return as_in_tool_names(self.name)


def is_stdio(spec: Json) -> bool:
    """The type decides, whatever other keys there are."""
    return spec.get("type") in (None, "stdio")
