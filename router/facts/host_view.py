"""`HostView`, which is what the facts, the engine and the reports may ask about a host.

The hosts lie in a layer above those, so this protocol stands for their `View` class.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from router.front.calls import ToolCall
from router.front.config import Config
from router.front.events import Finished
from router.front.hosts.base import Host
from router.front.request import Request
from router.model.facts import HostTraits, StartFiles
from router.model.memory import Cursor, Listing
from router.model.setup import Server


class HostView(HostTraits, Protocol):
    """A host as one request meets it. Asking changes nothing."""

    host: Host
    # Gives the agent's listing. The facts set this, since they know how far the transcript has been read.
    listing: Callable[[], Listing]

    @property
    def has_main_tools(self) -> bool:
        """Whether this agent is sure to have the main agent's tools."""

    @property
    def servers(self) -> list[Server]:
        """The MCP servers in the host's settings, whether or not they run."""

    def start_files(self) -> StartFiles:
        """Return the project's instruction files that this agent is sure to start with."""

    def read_listing(self, cursor: Cursor) -> tuple[Listing, Cursor]:
        """Return the agent's tools as far as we can be sure of them, and the cursor moved past them."""

    def obstacle_to_rewriting(self) -> str:
        """Return why no command may be rewritten in this session, as a clause, or an empty string."""

    def verdict_against_rewrite(self, call: ToolCall, rewritten: ToolCall) -> str:
        """Return why the host's permissions keep the proposed call from becoming this one, if they do."""

    def refused_calls(self) -> list[ToolCall]:
        """Return the recent calls to which the user said no, where that fires no event."""

    def cut_off_calls(self) -> list[Finished]:
        """Return the calls that had succeeded in the last batch, if the user cut that batch off."""

    def input_faults(self, call: ToolCall, text: str) -> tuple[dict[str, str], list[str]] | None:
        """Return the fields that an error blames: the wrong ones with their types, and the unknown ones.

        Return None if the error can't be about the call's input.
        """

    def is_abridged(self, text: str) -> bool:
        """Return whether the host has put a notice in place of a large result, or of a part of it."""


ViewHost = Callable[[Request, Config], HostView]
