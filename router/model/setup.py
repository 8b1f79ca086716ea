"""Records about a user's set-up: the servers and permission rules that a host has, and what checks find.

The hosts read servers and rules from their settings. The health checks, the policy and the reports use them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final

from router.front.calls import as_in_tool_names
from router.front.codec import Json
from router.model.sets import Level, ServerState

OK: Final = "ok"
WARNING: Final = "warning"
ERROR: Final = "error"
# This is the one obstacle to rewriting calls that a command of ours can clear.
NEEDS_PLUGIN = "only the plugin can rewrite a call, and the command hooks can't"


@dataclass(frozen=True)
class Finding:
    """One result of checking a config or an install, and what the user can do about it."""

    level: Level
    problem: str
    fix: str = ""


@dataclass(eq=False, repr=False)
class CommandRule:
    """A permission rule of the user's that goes by the first words of a shell command."""

    kind: str  # "allow", "ask" or "deny".
    pattern: str  # The commands that it covers, such as "npm test *". A `*` stands for any text.
    source: str  # The file or the flag that holds the rule.
    spell: Callable[[str], str]  # Writes a pattern as a rule of this kind, in the form that the host reads.


@dataclass(eq=False, repr=False)
class HeadersHelper:
    """A shell command that prints a remote server's headers as a JSON object."""

    command: str
    folder: str
    variables: dict[str, str]  # The variables that are set for this command alone.
    may_read: Callable[[str], bool]  # Says whether the command inherits the variable with that name.


@dataclass(eq=False, repr=False)
class Launch:
    """What the host adds to a server's own config when it starts the server."""

    # These override the host's environment, and the server's `env` overrides them.
    variables: dict[str, str] = field(default_factory=dict)
    helper: HeadersHelper | None = None
    # Something that a session may give the server and a probe can't. If set, a failed probe proves nothing.
    missing: str = ""


@dataclass(eq=False, repr=False)
class Server:
    """An MCP server, as the host is configured with it."""

    name: str
    scope: str
    spec: Json  # Its command, args and env, or its url and headers, with variables expanded.
    state: ServerState = "on"
    reason: str = ""  # Why the server is not on, where the state doesn't say it all.
    launch: Launch = field(default_factory=Launch)

    @property
    def key(self) -> str:
        """The server's name as it appears in the names of its tools."""
        return as_in_tool_names(self.name)


def is_stdio(spec: Json) -> bool:
    """Return whether a server runs as a local process. Its type decides, whatever other keys it has."""
    return spec.get("type") in (None, "stdio")
