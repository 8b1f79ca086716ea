"""The programs that run our hooks. `protocol` says what a host provides, and each has a package here."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.hosts.protocol import Host, Plugin, Setup

DEFAULT_HOST = "claude-code"


def load_host(name: str = DEFAULT_HOST) -> Host:
    """The part that answers events."""
    if name == DEFAULT_HOST:
        from router.hosts.claude_code import host

        return host
    raise LookupError(name)


def load_plugin(name: str = DEFAULT_HOST) -> Plugin:
    """The part that a resident process uses."""
    if name == DEFAULT_HOST:
        from router.hosts.claude_code import plugin

        return plugin
    raise LookupError(name)


def load_setup(name: str = DEFAULT_HOST) -> Setup:
    """The part that commands use, which is too slow to load in a hook."""
    if name == DEFAULT_HOST:
        from router.hosts.claude_code import setup

        return setup
    raise LookupError(name)
