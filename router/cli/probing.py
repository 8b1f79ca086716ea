"""Probe the configured servers for a command, with a progress display."""

from __future__ import annotations

import os
import time

from router.base.errors import UserError
from router.base.words import did_you_mean
from router.cli.context import chosen, commit_or_fail, request_in
from router.cli.output import progress_bar
from router.engine.probes import save_probes
from router.health.probe import Probe, run_probes
from router.model.folders import Folders
from router.model.kinds import UNHEALTHY, UNKNOWN
from router.model.server import Server
from router.model.sets import Health, ServerState
from router.state import log
from router.state.store import Store

DEFAULT_TIMEOUT = 15.0
NO_SERVERS = "No MCP server is configured for this project."
_NOT_STARTED: dict[ServerState, tuple[Health, str]] = {
    "disabled": (UNHEALTHY, "it is disabled in {}"),
    "unapproved": (UNKNOWN, "not started: approve this project's server in {} first"),
    "forbidden": (UNHEALTHY, "not started: the settings forbid it"),
    "invalid": (UNHEALTHY, "not started: its config is not valid"),
    "unclear": (UNKNOWN, "not started: the settings may forbid it"),
}


def probe_servers(folders: Folders, timeout: float, only: str | None = None) -> list[Probe]:
    """Probe, and keep the results in the health cache."""
    servers = chosen.setup.servers(request_in(folders))
    if only and not any(only in (server.name, server.key) for server in servers):
        names = [server.name for server in servers]
        raise UserError(
            f'no server or file is named "{only}"{did_you_mean(only, names)}',
            f"configured servers: {', '.join(names) or 'none'}",
        )
    probes = [_probe_for(server) for server in servers if only in (None, server.name, server.key)]
    with progress_bar("Probing MCP servers", len(probes)) as advance:
        run_probes(probes, folders.project, timeout, lambda: advance(1))
    store, now = Store(folders.state), time.time()
    save_probes(probes, store, now, complete=only is None)
    commit_or_fail(store)
    log.append(
        store,
        [
            {"t": round(now, 3), "event": "health", "server": p.key, "state": p.state, "reason": p.reason}
            for p in probes
        ],
    )
    return probes


def _probe_for(server: Server) -> Probe:
    probe = Probe(server.name, server.scope, server.spec, environment=os.environ, launch=server.launch)
    if server.state != "on":
        probe.state, usual = _NOT_STARTED[server.state]
        probe.reason = f"not started: {server.reason}" if server.reason else usual.format(chosen.setup.TITLE)
    return probe
