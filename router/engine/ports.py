"""What the engine needs from the layers above it. Only type checkers import this."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Protocol

from router.config.compiled import Config
from router.model.events import Finished
from router.model.failure import Failure
from router.model.health import Cursor, HealthRecord, Listing, ToolOutline
from router.model.memory import RegistryEntry
from router.model.request import Request
from router.model.server import Server
from router.model.tools import ToolCall
from router.policy.facts import HostTraits, Recollection


class HostView(HostTraits, Protocol):
    """The host as one request meets it. Nothing here changes anything."""

    @property
    def shell(self) -> str:
        """The one behind the host's shell tool: bash or zsh."""

    @property
    def has_main_tools(self) -> bool:
        """Whether this agent is sure to have the main agent's tools."""

    @property
    def servers(self) -> list[Server]: ...
    def is_scratch(self, path: str) -> bool:
        """Whether it is one of the host's own working files."""

    def read_listing(self, cursor: Cursor) -> tuple[Listing, Cursor]:
        """The agent's tool list, which is empty unless it is the whole truth, and the cursor moved on."""

    def refused_calls(self) -> list[ToolCall]:
        """Recent calls to which the user said no, where that fires no event."""

    def cut_off_calls(self) -> list[Finished]:
        """The calls that had succeeded in a last batch whose end the user may have cut off."""

    def unreported_failures(self) -> list[Finished]:
        """Recent ones, for a host that doesn't report every end. Each has an id."""

    def has_succeeded(self, call: ToolCall, text: str) -> bool:
        """For a call that has had no event of its own: whether this is its result, and not the host's."""

    def own_failure(self, text: str) -> Failure | None:
        """The failure, if this is the host's own answer to a call that never ran."""

    def input_faults(self, call: ToolCall, text: str) -> tuple[dict[str, str], list[str]] | None:
        """The fields that the host's words name: those at fault with their types, and unknown ones.

        None when the error can't be about the call's input.
        """

    def is_abridged(self, text: str) -> bool:
        """Whether the host has put a notice in place of a large result, or of a part of it."""


ViewHost = Callable[[Request, Config], HostView]


class Knowledge(Recollection, Protocol):
    """All of memory, for reading."""

    @property
    def health(self) -> HealthRecord: ...
    @property
    def cursor(self) -> Cursor: ...
    @property
    def schemas(self) -> Mapping[str, Mapping[str, ToolOutline]]: ...
    @property
    def registry(self) -> dict[str, RegistryEntry]: ...
