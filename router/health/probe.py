"""Probe MCP servers with a real handshake and tools/list. Commands run this; hooks never do."""

from __future__ import annotations

import logging
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import anyio

from router.base import system
from router.base.codec import Json, as_list, as_object, as_text
from router.model.kinds import HEALTHY, UNHEALTHY, UNKNOWN
from router.model.sets import Health
from router.model.tools import as_in_tool_names

_MAX_TOOLS = 500
_NEEDS_SIGN_IN = (401, 403)
# The SDK doesn't say which process it started, and leaves a server's own children running.
_NOTE_PROCESS_ID = 'echo $$ > "$0"; exec "$@"'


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
        probe.state, probe.reason = _unfit(probe, project) or await _handshake(probe, project, limit)
    on_done()


def _unfit(probe: Probe, project: str) -> tuple[Health, str] | None:
    spec = probe.spec
    command, kind = as_text(spec.get("command")), spec.get("type")
    if kind not in (None, "stdio", "http", "streamable-http", "sse"):
        return UNKNOWN, f"its transport, {kind}, can't be probed"
    if not command:
        return None if as_text(spec.get("url")) else (UNHEALTHY, "its config has no command and no url")
    path = as_text(as_object(spec.get("env")).get("PATH")) or probe.environment.get("PATH", os.defpath)
    if shutil.which(os.path.join(project, command) if "/" in command else command, path=path) is None:
        return UNHEALTHY, f"its program, {os.path.basename(command)}, was not found"
    return None


async def _handshake(probe: Probe, project: str, limit: float) -> tuple[Health, str]:
    """Reasons are ours: a server's own words, and its URL, may hold credentials."""
    from mcp import ClientSession

    started, tools, trouble = time.monotonic(), None, f"no answer within {limit:g} s"
    try:
        with anyio.move_on_after(limit):
            async with _connect(probe, project) as streams, ClientSession(streams[0], streams[1]) as session:
                offers = (await session.initialize()).capabilities.tools is not None
                tools = await _list_tools(session) if offers else []
                probe.seconds = round(time.monotonic() - started, 2)
    except Exception:
        trouble = "it exited, or doesn't speak MCP" if probe.spec.get("command") else "it can't be reached"
    if tools is not None:
        probe.tools = tools
        return (
            (HEALTHY, f"{len(tools)} tool{'s' * (len(tools) != 1)}")
            if tools
            else (UNHEALTHY, "it connects but lists no tools; does it have its key?")
        )
    if probe.http_status in _NEEDS_SIGN_IN:
        return UNKNOWN, f"it needs a sign-in (HTTP {probe.http_status}), which a probe doesn't have"
    return UNHEALTHY, f"it answered HTTP {probe.http_status}" if probe.http_status else trouble


async def _list_tools(session: Any) -> list[Json]:
    from mcp.types import PaginatedRequestParams

    tools: list[Json] = []
    page = await session.list_tools()
    while True:
        tools += [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in page.tools]
        if not page.next_cursor or len(tools) >= _MAX_TOOLS:
            return tools[:_MAX_TOOLS]
        page = await session.list_tools(params=PaginatedRequestParams(cursor=page.next_cursor))


def _connect(probe: Probe, project: str) -> Any:
    return _stdio(probe, project) if probe.spec.get("command") else _http(probe)


@asynccontextmanager
async def _stdio(probe: Probe, project: str) -> AsyncIterator[Any]:
    from mcp import StdioServerParameters, stdio_client

    spec = probe.spec
    environment = dict(probe.environment) | {
        name: str(value) for name, value in as_object(spec.get("env")).items()
    }
    with tempfile.TemporaryDirectory() as folder, open(os.devnull, "w") as silence:
        noted = Path(folder, "process")
        arguments = [
            "-c",
            _NOTE_PROCESS_ID,
            str(noted),
            spec["command"],
            *map(str, as_list(spec.get("args"))),
        ]
        try:
            server = StdioServerParameters(command=system.SHELL, args=arguments, env=environment, cwd=project)
            async with stdio_client(server, silence) as streams:
                yield streams
        finally:
            if noted.exists() and (leader := noted.read_text().strip()):
                system.end_process_group(int(leader))


@asynccontextmanager
async def _http(probe: Probe) -> AsyncIterator[Any]:
    import httpx2
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

    async def note_status(response: httpx2.Response) -> None:
        if response.is_error:
            probe.http_status = probe.http_status or response.status_code

    def new_client(*_: object, **__: object) -> httpx2.AsyncClient:
        headers = {name: str(value) for name, value in as_object(probe.spec.get("headers")).items()}
        return httpx2.AsyncClient(
            headers=headers, timeout=None, follow_redirects=True, event_hooks={"response": [note_status]}
        )

    if probe.spec.get("type") == "sse":
        async with sse_client(probe.spec["url"], httpx_client_factory=new_client) as streams:
            yield streams
    else:
        async with (
            new_client() as client,
            streamable_http_client(probe.spec["url"], http_client=client) as streams,
        ):
            yield streams
