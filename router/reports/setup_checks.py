"""Check an install from end to end. An error means that routing doesn't work; a warning doesn't."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from router.base import system
from router.base.errors import UserError
from router.config.compiled import ASK, DOWNLOAD, split_tool
from router.config.layers import read_committed_config
from router.config.lint import ERROR, WARNING, Finding, lint_config
from router.dry_run import DryWorld
from router.health.cache import probed_tools
from router.host.payload import EVENTS
from router.install.claude_md import docs_changes, has_section, hides_agents_files
from router.install.hook_entries import installed_hooks, unmatched_tools
from router.install.launcher import hook_command
from router.policy.decision import HEALTHY
from router.reports.history import read_log
from router.samples import survey_route

OK = "ok"
_INSTALL = "run `tool-router install-hooks`"
_OLDEST_HOST = (2, 1, 101)  # before this, an event name that it doesn't know disables every hook in the file
_TESTED_HOST = (2, 1, 358)
_PATIENCE = 20


def check_setup(world: DryWorld) -> list[Finding]:
    checks = (_host, _entries, _hooks_run, _state, _config, _docs, _rungs, _mcp_tools)
    return [finding for check in checks for finding in check(world)]


def _host(world: DryWorld) -> Iterator[Finding]:
    files = world.settings_files
    if files.unreadable:
        yield Finding(
            ERROR,
            f"{files.unreadable} is not valid JSON",
            "correct it: Claude Code ignores its hooks and rules",
        )
    for key in ("disableAllHooks", "allowManagedHooksOnly"):
        if files.last(key) is True:
            yield Finding(
                ERROR, f"{key} is set, so Claude Code runs none of our hooks", "remove it from your settings"
            )
    version = _host_version()
    shown = ".".join(map(str, version))
    if not version:
        yield Finding(WARNING, "Claude Code's version is unknown", "put `claude` on PATH")
    elif version < _OLDEST_HOST:
        yield Finding(ERROR, f"Claude Code {shown} is too old for these hooks", "run `claude update`")
    elif version < _TESTED_HOST:
        yield Finding(
            WARNING,
            f"Claude Code {shown} is older than the tested version and may not list its tools",
            "run `claude update`, or `tool-router check-health`",
        )
    else:
        yield Finding(OK, f"Claude Code {shown}")


def _host_version() -> tuple[int, ...]:
    try:
        output = subprocess.run(
            [shutil.which("claude") or "claude", "--version"],
            capture_output=True,
            text=True,
            timeout=_PATIENCE,
            stdin=subprocess.DEVNULL,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ()
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", output)
    return tuple(map(int, found.groups())) if found else ()


def _entries(world: DryWorld) -> Iterator[Finding]:
    installed = {event: installed_hooks(world.settings_files, event) for event in EVENTS}
    scopes = [scope for scope, _, _ in installed["PreToolUse"]]
    if missing := [event for event, hooks in installed.items() if not hooks]:
        yield Finding(
            ERROR,
            f"no hook is installed for {', '.join(missing)}" if scopes else "the hooks are not installed",
            _INSTALL,
        )
    elif len(scopes) > 1:
        yield Finding(
            WARNING,
            f"duplicate installs: {', '.join(scopes)}; each call still gets one answer",
            f"run `tool-router uninstall-hooks --scope {scopes[0]}` unless you need both",
        )
    else:
        yield Finding(OK, f"the hooks are installed at {scopes[0]} scope")
    if tools := unmatched_tools(world.config, world.settings_files):
        yield Finding(
            WARNING,
            f"the installed matcher doesn't cover {', '.join(tools)}",
            f"{_INSTALL}, with --scope local for a route that isn't committed",
        )


def _hooks_run(world: DryWorld) -> Iterator[Finding]:
    """Run each installed command as the host would, against a scratch state folder."""
    project, ran = world.folders.project, False
    call = {
        "tool_name": "Bash",
        "tool_input": {"command": "sed -i s/a/b/ sample.txt"},
        "tool_use_id": "check",
    }
    with tempfile.TemporaryDirectory() as state:
        environment = os.environ | {"TOOL_ROUTER_HOME": state, "CLAUDE_PROJECT_DIR": project}
        for event in EVENTS:
            for command in dict.fromkeys(
                command for _, _, command in installed_hooks(world.settings_files, event)
            ):
                # Settings come with the repository, so a command that we didn't write is not run.
                if command not in (hook_command(event), hook_command(event, tells=False)):
                    yield Finding(ERROR, f"the {event} hook's command has been changed", _INSTALL)
                    continue
                ran = True
                payload = {"hook_event_name": event, "session_id": "check", "cwd": project, **call}
                if trouble := _run(command, json.dumps(payload), environment):
                    yield Finding(ERROR, f"the {event} hook {trouble}", _INSTALL)
        records = [record for folder in Path(state).glob("projects/*") for record in read_log(str(folder))]
    faults = [record.get("reason") for record in records if record.get("event") == "error"]
    if faults:
        yield Finding(ERROR, f"a hook failed: {faults[0]}", f"reinstall tool-router, then {_INSTALL}")
    elif any(record.get("classes") == ["local-modify"] for record in records):
        yield Finding(OK, "the installed hooks run, and classify `sed -i`")
    elif ran:
        yield Finding(
            ERROR,
            "the hooks do nothing: your per-user install is missing or its environment is gone",
            _INSTALL,
        )


def _run(command: str, payload: str, environment: dict[str, str]) -> str:
    try:
        done = subprocess.run(
            [system.SHELL, "-c", command],
            input=payload,
            env=environment,
            capture_output=True,
            text=True,
            timeout=_PATIENCE,
        )
    except subprocess.TimeoutExpired:
        return "hangs"
    if done.returncode:
        return f"exits with {done.returncode}"
    return "prints something other than JSON" if done.stdout.strip()[:1] not in ("", "{") else ""


def _state(world: DryWorld) -> Iterator[Finding]:
    state = Path(world.folders.state)
    nearest = next(folder for folder in (state, *state.parents) if folder.exists())
    if not world.folders.state or not nearest.is_dir() or not os.access(nearest, os.W_OK):
        yield Finding(
            ERROR,
            f"the state folder {world.folders.state} can't be written, so redirects are only advice",
            "set TOOL_ROUTER_HOME to a folder of your own",
        )


def _config(world: DryWorld) -> Iterator[Finding]:
    modes = {world.mode(route) for route in world.config["routes"].values()}
    if modes == {"off"}:
        yield Finding(ERROR, "every route is off", 'unset TOOL_ROUTER_MODE, or set "mode" to "enforce"')
    findings = lint_config(world.config, probed_tools(world.health))
    yield from (Finding(WARNING, finding.problem, finding.fix) for finding in findings)
    if not findings:
        yield Finding(OK, f"the config is valid; mode {', '.join(sorted(modes))}")


def _docs(world: DryWorld) -> Iterator[Finding]:
    folders, sync = world.folders, "run `tool-router sync-docs`"
    try:
        if hides_agents_files(folders):
            yield Finding(
                WARNING,
                "the CLAUDE.md that tool-router created keeps AGENTS.md from the model",
                f"{sync}; if CLAUDE.md has text of yours too, make its first line @AGENTS.md",
            )
        elif all(scope != "project" for scope, _, _ in installed_hooks(world.settings_files, "PreToolUse")):
            return  # the section belongs to the project's own install
        elif not has_section(folders):
            yield Finding(WARNING, "CLAUDE.md has no Dynamic Tool Router section", sync)
        elif (change := docs_changes(folders, read_committed_config(folders))[0]).is_needed:
            yield Finding(WARNING, f"{change.path.name} has drifted from the config", sync)
        else:
            yield Finding(OK, f"{change.path.name} matches the config")
    except UserError as error:
        yield Finding(WARNING, str(error), error.hint)


def _rungs(world: DryWorld) -> Iterator[Finding]:
    """A server that the user doesn't have is no problem; one that is set up and unusable is."""
    configured = {world.config.server_key(server.name) for server in world.servers}
    for operation, route in world.config["routes"].items():
        for step in survey_route(route, world):
            if step["tool"] in (ASK, DOWNLOAD):
                continue
            rung = f"{operation} {step['priority']}. {step['tool']}"
            if step["usable"]:
                yield Finding(OK, f"{rung}: usable")
            elif "optOut" in step or world.config.server_key(split_tool(step["tool"])[0]) in configured:
                yield Finding(
                    WARNING,
                    f"{rung}: {step['reason']}",
                    step.get("optOut", "see that the server works, then run `tool-router check-health`"),
                )
            else:
                yield Finding(OK, f"{rung}: not in use ({step['reason']})")


def _mcp_tools(world: DryWorld) -> Iterator[Finding]:
    """What moving to an MCP editor or shell would cost, for the servers that the user has."""
    names = {world.config.server_key(server.name): server.key for server in world.servers}
    for tool, entry in world.config["tools"].items():
        server, bare = split_tool(tool)
        standing = world.roster.standing(tool)
        if not server or entry["role"] == "other" or (standing.state != HEALTHY and server not in names):
            continue
        name = standing.name if standing.state == HEALTHY else f"mcp__{names[server]}__{bare}"
        counterparts = ["Edit", "Write"] if entry["role"] == "editor" else ["Bash"]
        for event, kind in (("PreToolUse", "a guard"), ("PostToolUse", "such as a formatter")):
            if hook := world.settings.hook_missing(event, counterparts, name, counterparts[0], []):
                yield Finding(
                    WARNING, f"{name} would miss {hook} ({kind})", f"add {name} to that hook's matcher"
                )
        if not world.settings.allows(name):
            yield Finding(
                WARNING, f"{name} would prompt for permission", f'add "{name}" to permissions.allow'
            )
