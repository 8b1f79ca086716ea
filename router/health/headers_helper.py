"""Run the command that prints a remote server's headers."""

from __future__ import annotations

import json
import subprocess
from typing import TextIO

import anyio

from router.base import system
from router.model.server import HeadersHelper

_PATIENCE = 10.0  # the host's
_MAX_BYTES = 1 << 20


class HelperError(Exception):
    """Its text is ours, and follows "its headers helper". What the helper printed is a secret."""


async def run_helper(
    helper: HeadersHelper, environment: dict[str, str], limit: float, stderr: TextIO
) -> dict[str, str]:
    limit = min(limit, _PATIENCE)
    inherited = {name: value for name, value in environment.items() if helper.may_read(name)}
    try:
        with anyio.fail_after(limit):
            printed = await _output(helper, inherited | helper.variables, stderr)
    except TimeoutError:
        raise HelperError(f"didn't end within {limit:g} s") from None
    except (OSError, ValueError):
        raise HelperError("can't be started") from None
    try:
        headers = json.loads(printed)
    except (ValueError, RecursionError):
        headers = None
    if not isinstance(headers, dict) or not all(isinstance(value, str) for value in headers.values()):
        raise HelperError("didn't print a JSON object of strings")
    return headers


async def _output(helper: HeadersHelper, environment: dict[str, str], stderr: TextIO) -> bytes:
    printed = b""
    async with await anyio.open_process(
        [system.SHELL, "-c", helper.command],
        stdin=subprocess.DEVNULL,
        stderr=stderr,
        cwd=helper.folder,
        env=environment,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout
            async for chunk in process.stdout:
                printed += chunk
                if len(printed) > _MAX_BYTES:
                    raise HelperError("printed too much")
            if status := await process.wait():
                raise HelperError(f"failed with exit status {status}")
        finally:
            system.end_process_group(process.pid)
    return printed
