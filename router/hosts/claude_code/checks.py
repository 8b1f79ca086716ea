"""Check an install in Claude Code from end to end."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Iterator

from router.base import system
from router.base.errors import UserError
from router.config.layers import read_committed_config
from router.engine.facts import LiveFacts
from router.hosts.claude_code.hook_entries import installed_hooks, installed_scopes, unmatched_tools
from router.hosts.claude_code.instructions import docs_changes, has_section, hides_agents_files
from router.hosts.claude_code.launching import EVENTS, known_commands
from router.hosts.claude_code.plugin_checks import (
    PLUGIN_ROUTES,
    UNDER_WAY,
    check_disabled,
    check_drift,
    check_plugin,
    sample_payload,
)
from router.hosts.claude_code.repository import checkout_roots
from router.hosts.claude_code.settings import SettingsFiles
from router.hosts.claude_code.view import View
from router.hosts.common.trial import PATIENCE, trial_with
from router.model.finding import ERROR, OK, WARNING, Finding
from router.model.folders import Folders
from router.model.sets import Role

_INSTALL = "run `tool-router install-hooks`"
_OLDEST_HOST = (2, 1, 101)  # before this, an event name that it doesn't know disables every hook in the file
_TESTED_HOST = (2, 1, 358)
_PASSED_ON = ("HOME", "PATH", "TMPDIR", "CLAUDE_CONFIG_DIR", "TOOL_ROUTER_MODE", "LD_LIBRARY_PATH")


def check_install(facts: LiveFacts) -> Iterator[Finding]:
    folders, version = facts.request.folders, _host_version()
    yield from _host(facts, version)
    plugin = check_plugin(folders, version, _passed_on(facts))
    yield from filter(None, (*plugin, check_drift(folders)))
    findings = [*_entries(facts), *_hooks_run(facts)]
    hooks_work = all(finding.level != ERROR for finding in findings)
    if not plugin and not hooks_work:
        yield from check_disabled(folders)
    if PLUGIN_ROUTES in plugin:
        if hooks_work:
            yield Finding(OK, "the hooks are installed too, and leave calls to the plugin while it runs")
    elif not hooks_work and any(finding.problem == UNDER_WAY for finding in plugin):
        # The user has chosen the plugin, and needs no advice on the hooks.
        yield Finding(ERROR, "calls pass until the plugin is set up", "wait; it needs no new session")
    else:
        yield from findings


def live_transport(findings: list[Finding]) -> str:
    return "plugin" if PLUGIN_ROUTES in findings else "hooks"


def _passed_on(facts: LiveFacts) -> dict[str, str]:
    return {name: value for name in _PASSED_ON if (value := facts.environment(name))}


def _host(facts: LiveFacts, version: tuple[int, ...]) -> Iterator[Finding]:
    files = SettingsFiles(facts.request.folders)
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
    if files.last("env", "TOOL_ROUTER_MODE") == "off":
        yield Finding(ERROR, "the settings' env sets TOOL_ROUTER_MODE to off", "remove it from your settings")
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
            timeout=PATIENCE,
            stdin=subprocess.DEVNULL,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ()
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", output)
    return tuple(map(int, found.groups())) if found else ()


def _entries(facts: LiveFacts) -> Iterator[Finding]:
    files = SettingsFiles(facts.request.folders)
    installed = {event: installed_hooks(files, event) for event in EVENTS}
    scopes = [scope for scope, _, _ in installed["PreToolUse"]]
    root = "".join(checkout_roots(facts.request.folders.project)[:1])
    if (
        not scopes
        and root
        and "project" in installed_scopes(Folders(root, facts.request.folders.host, facts.environment))
    ):
        yield Finding(
            ERROR,
            f"a session that starts in this folder won't load the hooks of {root}",
            f"start Claude Code there, or {_INSTALL} here",
        )
    elif missing := [event for event, hooks in installed.items() if not hooks]:
        yield Finding(
            ERROR,
            f"no hook is installed for {', '.join(missing)}" if scopes else "the hooks are not installed",
            _INSTALL,
        )
    elif (
        scopes == ["project"]
        and facts.request.cwd != facts.request.folders.project
        and not facts.environment("CLAUDE_PROJECT_DIR")
    ):
        yield Finding(
            ERROR,
            f"a session that starts in this folder won't load the hooks of {facts.request.folders.project}",
            f"start Claude Code there, or {_INSTALL[:-1]} --scope local`",
        )
    elif len(scopes) > 1:
        yield Finding(
            WARNING,
            f"duplicate installs: {', '.join(scopes)}; each call still gets one answer",
            f"run `tool-router uninstall-hooks --scope {scopes[0]}` unless you need both",
        )
    else:
        yield Finding(OK, f"the hooks are installed at {scopes[0]} scope")
    if tools := unmatched_tools(facts.config, facts.request):
        yield Finding(
            WARNING,
            f"the installed matcher doesn't cover {', '.join(tools)}",
            f"{_INSTALL}, with --scope local for a route that isn't committed",
        )


def _hooks_run(facts: LiveFacts) -> Iterator[Finding]:
    """Run each installed command as the host would."""
    folders, ran = facts.request.folders, False
    files = SettingsFiles(folders)
    with trial_with(_passed_on(facts) | {"CLAUDE_PROJECT_DIR": folders.project}) as trial:
        for event in EVENTS:
            for command in dict.fromkeys(command for _, _, command in installed_hooks(files, event)):
                # Settings come with the repository, so a command that we didn't write is not run.
                if command not in known_commands(event):
                    yield Finding(ERROR, f"the {event} hook's command has been changed", _INSTALL)
                    continue
                ran = True
                if trouble := trial.run([system.SHELL, "-c", command], sample_payload(event, folders)):
                    yield Finding(ERROR, f"the {event} hook {trouble}", _INSTALL)
        if fault := trial.fault():
            yield Finding(ERROR, f"a hook failed: {fault}", f"reinstall tool-router, then {_INSTALL}")
        elif trial.has_classified():
            yield Finding(OK, "the installed hooks run, and classify `sed -i`")
        elif ran:
            yield Finding(
                ERROR,
                "the hooks do nothing: your per-user install is missing or its environment is gone",
                _INSTALL,
            )


def check_docs(facts: LiveFacts) -> Iterator[Finding]:
    folders, sync = facts.request.folders, "run `tool-router sync-docs`"
    try:
        if hides_agents_files(folders):
            yield Finding(
                WARNING,
                "the CLAUDE.md that tool-router created keeps AGENTS.md from the model",
                f"{sync}; if CLAUDE.md has text of yours too, make its first line @AGENTS.md",
            )
        elif all(
            scope != "project"
            for scope, _, _ in installed_hooks(SettingsFiles(facts.request.folders), "PreToolUse")
        ):
            return  # the section belongs to the project's own install
        elif not has_section(folders):
            yield Finding(WARNING, "CLAUDE.md has no Dynamic Tool Router section", sync)
        elif (change := docs_changes(folders, read_committed_config(folders))[0]).is_needed:
            yield Finding(WARNING, f"{change.path.name} has drifted from the config", sync)
        else:
            yield Finding(OK, f"{change.path.name} matches the config")
    except UserError as error:
        yield Finding(WARNING, str(error), error.hint)


def check_tool(tool: str, role: Role, facts: LiveFacts) -> Iterator[Finding]:
    protections = View(facts.request, facts.config).protections
    counterparts = ["Edit", "Write"] if role == "editor" else ["Bash"]
    for event, kind in (("PreToolUse", "a guard"), ("PostToolUse", "such as a formatter")):
        if hook := protections.hook_missing(event, counterparts, tool, counterparts[0], []):
            yield Finding(WARNING, f"{tool} would miss {hook} ({kind})", f"add {tool} to that hook's matcher")
    if not protections.allows(tool):
        yield Finding(WARNING, f"{tool} would prompt for permission", f'add "{tool}" to permissions.allow')
