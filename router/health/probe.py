"""Probe MCP servers with a real handshake and tools/list. Commands run this; hooks never do."""

from __future__ import annotations

import logging
import os
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import anyio

from router.base.codec import Json, as_object, as_text
from router.health.connections import http_streams, stdio_streams
from router.health.headers_helper import HelperError, run_helper
from router.health.hiding import last_lines, secrets_of
from router.health.tail import Tail
from router.model.kinds import HEALTHY, UNHEALTHY, UNKNOWN
from router.model.server import Launch, is_stdio
from router.model.sets import Health
from router.model.tools import as_in_tool_names

_MAX_TOOLS = 500
_NEEDS_SIGN_IN = (401, 403)


@dataclass
class Probe:
    name: str
    scope: str
    spec: Json
    state: Health | Literal[""] = ""  # set beforehand for a server that must not be started
    reason: str = ""
    tools: list[Json] = field(default_factory=list)
    seconds: float = 0.0
    http_status: int = 0
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)  # what a started server inherits
    launch: Launch = field(default_factory=Launch, repr=False)
    stderr: str = field(default="", repr=False)  # the end of it, after a failure; to show, never to store

    @property
    def key(self) -> str:
        return as_in_tool_names(self.name)


def run_probes(probes: list[Probe], project: str, limit: float, on_done: Callable[[], None]) -> None:
    async def run_all() -> None:
        async with anyio.create_task_group() as group:
            for probe in probes:
                group.start_soon(_run_one, probe, project, limit, on_done)

    # The SDK logs a traceback for each line of a server's output that isn't JSON.
    logging.disable(logging.CRITICAL)
    try:
        anyio.run(run_all)
    finally:
        logging.disable(logging.NOTSET)


async def _run_one(probe: Probe, project: str, limit: float, on_done: Callable[[], None]) -> None:
    if not probe.state:
        probe.state, probe.reason = _unfit(probe, project) or await _examine(probe, project, limit)
        if probe.state != HEALTHY and probe.launch.missing:
            problem = f"it answered HTTP {probe.http_status}" if probe.http_status else probe.reason
            probe.state, probe.reason = UNKNOWN, f"{problem} ({probe.launch.missing})"
    on_done()


def _unfit(probe: Probe, project: str) -> tuple[Health, str] | None:
    spec = probe.spec
    command, kind = as_text(spec.get("command")), spec.get("type")
    if kind not in (None, "stdio", "http", "streamable-http", "sse"):
        return UNKNOWN, f"its transport, {kind}, can't be probed"
    if not is_stdio(spec):
        return None if as_text(spec.get("url")) else (UNHEALTHY, "its config has no url")
    if not command:
        return UNHEALTHY, "its config has no command and no url"
    path = _environment(probe).get("PATH", os.defpath)
    # The server starts in the project, which need not be our own working directory.
    folders = os.pathsep.join(os.path.join(project, folder) for folder in path.split(os.pathsep))
    if shutil.which(os.path.join(project, command) if "/" in command else command, path=folders) is None:
        variable = command.partition("${")[2].partition("}")[0]
        hint = f"; ${{{variable}}} is not set" if variable else ""
        return UNHEALTHY, f"its program, {os.path.basename(command)}, was not found{hint}"
    return None


def _environment(probe: Probe) -> dict[str, str]:
    own = as_object(probe.spec.get("env")) if is_stdio(probe.spec) else {}
    return {**probe.environment, **probe.launch.variables, **_as_texts(own)}


def _as_texts(values: Json) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}


async def _examine(probe: Probe, project: str, limit: float) -> tuple[Health, str]:
    """Reasons are ours: a server's own words, and its URL, may hold credentials."""
    environment, helper, helper_problem = _environment(probe), probe.launch.helper, ""
    printed: dict[str, str] = {}
    with Tail() as stderr:
        if helper:
            try:
                printed = await run_helper(helper, environment, limit, stderr.file)
            except HelperError as error:
                helper_problem = f"its headers helper {error}"  # the host goes on without it
        given = _as_texts(as_object(probe.spec.get("headers")))
        headers = {name.lower(): value for name, value in (*given.items(), *printed.items())}
        state, reason = await _handshake(probe, project, limit, headers, stderr)
    if state == HEALTHY:
        return state, reason
    secrets = secrets_of(probe.spec, probe.launch.variables | printed, environment)
    probe.stderr = last_lines(stderr.text, secrets)
    if helper_problem:
        return UNHEALTHY, helper_problem
    if probe.http_status not in _NEEDS_SIGN_IN:
        return state, reason
    if not helper:
        return UNKNOWN, f"it needs a sign-in (HTTP {probe.http_status}), which a probe doesn't have"
    # Without that header, the host may add a token of its own.
    is_final = "authorization" in headers
    return UNHEALTHY if is_final else UNKNOWN, f"it refused its helper's headers (HTTP {probe.http_status})"


async def _handshake(
    probe: Probe, project: str, limit: float, headers: dict[str, str], stderr: Tail
) -> tuple[Health, str]:
    """A server of protocol 2026-07-28 alone may refuse `initialize`, or exit at it: it gets a second try."""
    started, tools, trouble = time.monotonic(), None, f"no answer within {limit:g} s"

    def note_status(status: int) -> None:
        probe.http_status = probe.http_status or status

    def connect(errors: Tail) -> AbstractAsyncContextManager[Any]:
        if is_stdio(probe.spec):
            return stdio_streams(probe.spec, _environment(probe), project, errors.file)
        return http_streams(probe.spec, headers, note_status)

    async def ask(errors: Tail, is_first: bool) -> None:
        from mcp import ClientSession

        nonlocal tools
        async with connect(errors) as streams, ClientSession(streams[0], streams[1]) as session:
            await (_initialize(session, limit / 2) if is_first else session.discover())
            offered = session.server_capabilities
            tools = await _list_tools(session) if offered and offered.tools is not None else []
            probe.seconds = round(time.monotonic() - started, 2)

    with anyio.move_on_after(limit):
        try:
            await ask(stderr, is_first=True)
        except Exception:
            trouble = "it exited, or doesn't speak MCP" if is_stdio(probe.spec) else "it can't be reached"
            if tools is None and probe.http_status not in _NEEDS_SIGN_IN:
                with suppress(Exception), Tail() as repeated:
                    await ask(repeated, is_first=False)
    if tools is None:
        return UNHEALTHY, f"it answered HTTP {probe.http_status}" if probe.http_status else trouble
    probe.tools, probe.http_status = tools, 0
    if not tools:
        return UNHEALTHY, "it connects but lists no tools; does it have its key?"
    return HEALTHY, f"{len(tools)} tool{'s' * (len(tools) != 1)}"


async def _initialize(session: Any, patience: float) -> None:
    """The older greeting goes first, as some older servers die of the newer. A newer one may ignore it."""

    async def discover_later() -> None:
        await anyio.sleep(patience)
        with suppress(Exception):
            await session.discover()
            group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        group.start_soon(discover_later)
        await session.initialize()
        group.cancel_scope.cancel()


async def _list_tools(session: Any) -> list[Json]:
    from mcp.types import PaginatedRequestParams

    tools: list[Json] = []
    page = await session.list_tools()
    while True:
        tools += [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in page.tools]
        if not page.next_cursor or len(tools) >= _MAX_TOOLS:
            return tools[:_MAX_TOOLS]
        page = await session.list_tools(params=PaginatedRequestParams(cursor=page.next_cursor))
