"""Probe MCP servers with a real handshake and a request for their tools.

Only commands such as `check-health` run this, and never a hook. The MCP SDK is slow to load, so they import
this module just when they probe. The reasons given here are in our own words, since a server's words, and its
URL, may hold credentials.
"""

from __future__ import annotations

import json
import logging
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Self, TextIO

import anyio
import httpx2
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import PaginatedRequestParams

from router.front.codec import Json, as_list, as_object, as_text
from router.health.probe import Probe, last_lines, secrets_of
from router.model.sets import Health
from router.model.setup import HeadersHelper, is_stdio

_MAX_TOOLS = 500
_SIGN_IN_STATUSES = (401, 403)
_HELPER_SECONDS = 10.0  # The host waits this long for a headers helper.
_MAX_HELPER_BYTES = 1 << 20
_KEPT_STDERR_BYTES = 1 << 14
_LAST_OUTPUT_SECONDS = 0.2
# The SDK doesn't say which process it started, and leaves a server's own children running. So we start the
# server through this script, which writes its process id to a file.
_NOTE_PROCESS_ID = 'echo $$ > "$0"; exec "$@"'


class HelperError(Exception):
    """Its text completes "its headers helper ...". It never quotes the helper, whose output is a secret."""


class OutputTail:
    """Keeps the end of what a process writes, in bounded memory and never on disk.

    Give `file` to the process inside a `with` block, and read `text` after the block.
    """

    def __enter__(self) -> Self:
        source, sink = os.pipe()
        self.file = open(sink, "w")
        self._kept = b""
        # A full pipe would stall the process, so it is drained all the time.
        self._reader = threading.Thread(target=self._drain, args=(source,), daemon=True)
        self._reader.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()
        self._reader.join(_LAST_OUTPUT_SECONDS)  # A child that left its process group may hold the pipe open.

    def _drain(self, source: int) -> None:
        with open(source, "rb", buffering=0) as pipe:
            while chunk := pipe.read(1 << 16):
                self._kept = (self._kept + chunk)[-_KEPT_STDERR_BYTES:]

    @property
    def text(self) -> str:
        kept = self._kept
        # A line that lost its start may begin in the middle of a credential.
        if len(kept) == _KEPT_STDERR_BYTES:
            kept = b"...\n" + kept.partition(b"\n")[2]
        return kept.decode(errors="replace")


def run_probes(probes: list[Probe], project: str, limit: float, on_done: Callable[[], None]) -> None:
    """Probe all the servers at once, giving each `limit` seconds, and fill in each probe with the result."""

    async def run_one(probe: Probe) -> None:
        if not probe.state:
            await _run_probe(probe, project, limit)
        on_done()

    async def run_all() -> None:
        async with anyio.create_task_group() as group:
            for probe in probes:
                group.start_soon(run_one, probe)

    # The SDK logs a traceback for each line of a server's output that isn't JSON.
    logging.disable(logging.CRITICAL)
    try:
        anyio.run(run_all)
    finally:
        logging.disable(logging.NOTSET)


async def _run_probe(probe: Probe, project: str, limit: float) -> None:
    kind = probe.spec.get("type")
    if kind not in (None, "stdio", "http", "streamable-http", "sse"):
        probe.state = "unknown"
        probe.reason = f"its transport, {kind}, can't be probed"
    elif reason := _why_it_cannot_start(probe, project):
        probe.state = "unhealthy"
        probe.reason = reason
    else:
        probe.state, probe.reason = await _examine(probe, project, limit)

    # The host may give the server something that we could not, so a failure here proves nothing.
    if probe.state != "healthy" and probe.launch.missing:
        if probe.http_status:
            probe.reason = f"it answered HTTP {probe.http_status}"
        probe.state = "unknown"
        probe.reason += f" ({probe.launch.missing})"


def _why_it_cannot_start(probe: Probe, project: str) -> str:
    """Return what is wrong with the server's config or program, or an empty string."""
    if not is_stdio(probe.spec):
        if not as_text(probe.spec.get("url")):
            return "its config has no url"
        return ""
    command = as_text(probe.spec.get("command"))
    if not command:
        return "its config has no command and no url"

    # The server starts in the project, which need not be our own working directory.
    folders = _environment(probe).get("PATH", os.defpath).split(os.pathsep)
    search_path = os.pathsep.join(os.path.join(project, folder) for folder in folders)
    program = command
    if "/" in command:
        program = os.path.join(project, command)
    if shutil.which(program, path=search_path):
        return ""
    reason = f"its program, {os.path.basename(command)}, was not found"
    if variable := command.partition("${")[2].partition("}")[0]:
        reason += f"; ${{{variable}}} is not set"
    return reason


def _environment(probe: Probe) -> dict[str, str]:
    environment = {**probe.environment, **probe.launch.variables}
    if is_stdio(probe.spec):
        environment |= _as_strings(probe.spec.get("env"))
    return environment


def _as_strings(table: object) -> dict[str, str]:
    return {name: str(value) for name, value in as_object(table).items()}


async def _examine(probe: Probe, project: str, limit: float) -> tuple[Health, str]:
    """Run any headers helper and then the handshake. Return the server's state, and the reason for it."""
    environment = _environment(probe)
    helper = probe.launch.helper
    helper_problem = ""
    helpers_headers: dict[str, str] = {}
    with OutputTail() as stderr:
        if helper:
            try:
                helpers_headers = await _run_helper(helper, environment, limit, stderr.file)
            except HelperError as error:
                helper_problem = f"its headers helper {error}"  # The host goes on without it, and so do we.
        pairs = [*_as_strings(probe.spec.get("headers")).items(), *helpers_headers.items()]
        headers = {name.lower(): value for name, value in pairs}
        problem = await _Handshake(probe, project, limit, headers).run(stderr)
    if not problem and len(probe.tools) == 1:
        return "healthy", "1 tool"
    if not problem:
        return "healthy", f"{len(probe.tools)} tools"

    secrets = secrets_of(probe.spec, probe.launch.variables | helpers_headers, environment)
    probe.stderr = last_lines(stderr.text, secrets)
    if helper_problem:
        return "unhealthy", helper_problem
    if probe.http_status not in _SIGN_IN_STATUSES:
        return "unhealthy", problem
    if not helper:
        return "unknown", f"it needs a sign-in (HTTP {probe.http_status}), which a probe doesn't have"
    reason = f"it refused its helper's headers (HTTP {probe.http_status})"
    if "authorization" in headers:
        return "unhealthy", reason
    return "unknown", reason  # Without that header, the host may add a token of its own.


class _Handshake:
    """Connects to one server and lists its tools."""

    def __init__(self, probe: Probe, project: str, limit: float, headers: dict[str, str]) -> None:
        self._probe = probe
        self._project = project
        self._limit = limit
        self._headers = headers
        self._started = time.monotonic()
        # This is kept as soon as it is known, since closing the connection may still fail or take too long.
        self._tools: list[Json] | None = None

    async def run(self, stderr: OutputTail) -> str:
        """Store the server's tools in the probe. Return what went wrong, or an empty string."""
        probe = self._probe
        problem = f"no answer within {self._limit:g} s"
        with anyio.move_on_after(self._limit):
            try:
                await self._ask_for_tools(stderr, is_first_try=True)
            except Exception:
                problem = "it can't be reached"
                if is_stdio(probe.spec):
                    problem = "it exited, or doesn't speak MCP"
                # A server that speaks only protocol 2026-07-28 may refuse `initialize`, or exit at it.
                if self._tools is None and probe.http_status not in _SIGN_IN_STATUSES:
                    with suppress(Exception), OutputTail() as ignored:
                        await self._ask_for_tools(ignored, is_first_try=False)
        if self._tools is None:
            if probe.http_status:
                return f"it answered HTTP {probe.http_status}"
            return problem

        probe.tools = self._tools
        probe.http_status = 0
        if not probe.tools:
            return "it connects but lists no tools; does it have its key?"
        return ""

    async def _ask_for_tools(self, stderr: OutputTail, is_first_try: bool) -> None:
        if is_stdio(self._probe.spec):
            connection = _stdio_streams(self._probe, self._project, stderr.file)
        else:
            connection = _http_streams(self._probe, self._headers)
        async with connection as streams, ClientSession(streams[0], streams[1]) as session:
            if is_first_try:
                await _greet(session, patience=self._limit / 2)
            else:
                await session.discover()
            self._tools = await _list_tools(session)
            self._probe.seconds = round(time.monotonic() - self._started, 2)


async def _greet(session: ClientSession, patience: float) -> None:
    """Send the older protocol's greeting, and the newer one's too if no answer comes in `patience` seconds.

    The older one goes first, as some older servers die of the newer. A newer server may ignore it.
    """

    async def discover_later() -> None:
        await anyio.sleep(patience)
        with suppress(Exception):
            await session.discover()
            group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        group.start_soon(discover_later)
        await session.initialize()
        group.cancel_scope.cancel()


async def _list_tools(session: ClientSession) -> list[Json]:
    capabilities = session.server_capabilities
    if not capabilities or capabilities.tools is None:
        return []
    tools: list[Json] = []
    page = await session.list_tools()
    while True:
        tools += [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in page.tools]
        if not page.next_cursor or len(tools) >= _MAX_TOOLS:
            return tools[:_MAX_TOOLS]
        page = await session.list_tools(params=PaginatedRequestParams(cursor=page.next_cursor))


@asynccontextmanager
async def _stdio_streams(probe: Probe, project: str, stderr: TextIO) -> AsyncIterator[Any]:
    """Start the server, and end it with all its children afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        id_file = Path(folder, "process")
        command = [probe.spec["command"], *map(str, as_list(probe.spec.get("args")))]
        try:
            server = StdioServerParameters(
                command="/bin/sh",
                args=["-c", _NOTE_PROCESS_ID, str(id_file), *command],
                env=_environment(probe),
                cwd=project,
            )
            async with stdio_client(server, stderr) as streams:
                yield streams
        finally:
            if id_file.exists() and (process_id := id_file.read_text().strip()):
                _end_process_group(int(process_id))


@asynccontextmanager
async def _http_streams(probe: Probe, headers: dict[str, str]) -> AsyncIterator[Any]:
    """Connect to a remote server, and note the first error status that it gives in the probe."""

    async def note_status(response: httpx2.Response) -> None:
        if response.is_error and not probe.http_status:
            probe.http_status = response.status_code

    def new_client(*_: object, **__: object) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers=headers, timeout=None, follow_redirects=True, event_hooks={"response": [note_status]}
        )

    url = probe.spec["url"]
    if probe.spec.get("type") == "sse":
        async with sse_client(url, httpx_client_factory=new_client) as streams:
            yield streams
    else:
        async with new_client() as client, streamable_http_client(url, http_client=client) as streams:
            yield streams


async def _run_helper(
    helper: HeadersHelper, environment: dict[str, str], limit: float, stderr: TextIO
) -> dict[str, str]:
    """Run the command that prints a remote server's headers, and return them. May raise HelperError."""
    limit = min(limit, _HELPER_SECONDS)
    inherited = {name: value for name, value in environment.items() if helper.may_read(name)}
    try:
        with anyio.fail_after(limit):
            output = await _output_of_helper(helper, inherited | helper.variables, stderr)
    except TimeoutError:
        raise HelperError(f"didn't end within {limit:g} s") from None
    except (OSError, ValueError):
        raise HelperError("can't be started") from None
    try:
        headers = json.loads(output)
    except (ValueError, RecursionError):
        headers = None
    if not isinstance(headers, dict) or not all(isinstance(value, str) for value in headers.values()):
        raise HelperError("didn't print a JSON object of strings")
    return headers


async def _output_of_helper(helper: HeadersHelper, environment: dict[str, str], stderr: TextIO) -> bytes:
    output = b""
    async with await anyio.open_process(
        ["/bin/sh", "-c", helper.command],
        stdin=subprocess.DEVNULL,
        stderr=stderr,
        cwd=helper.folder,
        env=environment,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout
            async for chunk in process.stdout:
                output += chunk
                if len(output) > _MAX_HELPER_BYTES:
                    raise HelperError("printed too much")
            if status := await process.wait():
                raise HelperError(f"failed with exit status {status}")
        finally:
            _end_process_group(process.pid)
    return output


def _end_process_group(group: int) -> None:
    with suppress(OSError):
        os.killpg(group, signal.SIGKILL)
