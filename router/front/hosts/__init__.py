"""The hosts, which are the programs that run our hooks. Transports and commands load one by its name.

`base` says what a host provides, and each host has a module here for its payloads and replies. What is
needed only once we may answer, such as its settings, is in `router.hosts`.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.hosts.base import Host

DEFAULT_HOST = "claude-code"
# The module of each host. It holds the one instance of its class, as `HOST`.
HOSTS = {
    "claude-code": "router.front.hosts.claude_code",
    "codex": "router.front.hosts.codex",
    "gemini": "router.front.hosts.gemini",
    "copilot": "router.front.hosts.copilot",
}
# The `project_variable` of each host that has one. A command may use them to name the project's folder.
PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "COPILOT_PROJECT_DIR", "GEMINI_PROJECT_DIR")


def load_host(name: str = DEFAULT_HOST) -> Host:
    """Return the host of this name, without loading the others."""
    # `importlib.import_module` would do the same, but importing it costs time in every hook.
    host: Host = __import__(HOSTS[name], fromlist=["HOST"]).HOST
    return host
