"""Open the streams to an MCP server, for a probe."""

from __future__ import annotations

import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TextIO

from router.base import system
from router.base.codec import Json, as_list

# The SDK doesn't say which process it started, and leaves a server's own children running.
_NOTE_PROCESS_ID = 'echo $$ > "$0"; exec "$@"'


@asynccontextmanager
async def stdio_streams(
    spec: Json, environment: dict[str, str], project: str, stderr: TextIO
) -> AsyncIterator[Any]:
    from mcp import StdioServerParameters, stdio_client

    with tempfile.TemporaryDirectory() as folder:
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
            async with stdio_client(server, stderr) as streams:
                yield streams
        finally:
            if noted.exists() and (leader := noted.read_text().strip()):
                system.end_process_group(int(leader))


@asynccontextmanager
async def http_streams(
    spec: Json, headers: dict[str, str], on_error_status: Callable[[int], None]
) -> AsyncIterator[Any]:
    import httpx2
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

    async def note_status(response: httpx2.Response) -> None:
        if response.is_error:
            on_error_status(response.status_code)

    def new_client(*_: object, **__: object) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers=headers, timeout=None, follow_redirects=True, event_hooks={"response": [note_status]}
        )

    if spec.get("type") == "sse":
        async with sse_client(spec["url"], httpx_client_factory=new_client) as streams:
            yield streams
    else:
        async with new_client() as client, streamable_http_client(spec["url"], http_client=client) as streams:
            yield streams
