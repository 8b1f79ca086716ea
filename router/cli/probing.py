"""Probe the configured servers for a command, with a progress display."""

from __future__ import annotations

import time

from router.base.errors import UserError
from router.base.words import did_you_mean
from router.cli.context import commit_or_fail
from router.cli.output import progress_bar
from router.health.probe import Probe, run_probes, save_probes
from router.host.servers import DISABLED, UNAPPROVED, configured_servers
from router.host.settings import SettingsFiles
from router.policy.decision import UNHEALTHY, UNKNOWN
from router.state import log
from router.state.folders import Folders
from router.state.store import Store

DEFAULT_TIMEOUT = 15.0
NO_SERVERS = "No MCP server is configured for this project."
_NOT_STARTED = {
    DISABLED: (UNHEALTHY, "it is disabled in Claude Code"),
    UNAPPROVED: (UNKNOWN, "not started: approve this project's server in Claude Code first"),
}


def probe_servers(folders: Folders, timeout: float, only: str | None = None) -> list[Probe]:
    """Probe, and keep the results in the health cache."""
    servers = configured_servers(SettingsFiles(folders))
    if only and not any(only in (server.name, server.key) for server in servers):
        names = [server.name for server in servers]
        raise UserError(
            f'no server or file is named "{only}"{did_you_mean(only, names)}',
            f"configured servers: {', '.join(names) or 'none'}",
        )
    probes = [
        Probe(server.name, server.scope, server.spec, *_NOT_STARTED.get(server.state, ("", "")))
        for server in servers
        if only in (None, server.name, server.key)
    ]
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
