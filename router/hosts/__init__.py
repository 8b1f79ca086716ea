"""The programs that run our hooks. `protocol` says what a host provides, and each has a package here."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.hosts.protocol import Host, Plugin, PluginSetup, Setup

DEFAULT_HOST = "claude-code"
HOSTS = (DEFAULT_HOST, "codex", "gemini", "copilot")
# The default host's folder, as a hook entry's shell finds it. It holds the launcher for every host.
OWN_FOLDER_IN_SHELL = "${CLAUDE_CONFIG_DIR:-$HOME/.claude}"


def load_host(name: str = DEFAULT_HOST) -> Host:
    """The part that answers events."""
    if name == DEFAULT_HOST:
        from router.hosts.claude_code import host as claude_code

        return claude_code
    if name == "codex":
        from router.hosts.codex.host import Codex

        return Codex(load_host())
    if name == "gemini":
        from router.hosts.gemini.host import Gemini

        return Gemini(load_host())
    if name == "copilot":
        from router.hosts.copilot.host import Copilot

        return Copilot(load_host())
    raise LookupError(name)


def load_setup(name: str = DEFAULT_HOST) -> Setup:
    """The part that commands use, which is too slow to load in a hook."""
    if name == DEFAULT_HOST:
        from router.hosts.claude_code import setup as claude_code

        return claude_code
    if name == "codex":
        from router.hosts.codex.setup import CodexSetup

        return CodexSetup(load_host(name), load_setup(), OWN_FOLDER_IN_SHELL)
    if name == "gemini":
        from router.hosts.gemini.setup import GeminiSetup

        return GeminiSetup(load_host(name), load_setup(), OWN_FOLDER_IN_SHELL)
    if name == "copilot":
        from router.hosts.copilot.setup import CopilotSetup

        return CopilotSetup(load_host(name), load_setup(), OWN_FOLDER_IN_SHELL)
    raise LookupError(name)


def load_plugin() -> Plugin:
    """The part that a resident process uses. Only the default host has a plugin."""
    from router.hosts.claude_code import plugin

    return plugin


def load_plugin_setup() -> PluginSetup:
    from router.hosts.claude_code import plugin_install

    return plugin_install
