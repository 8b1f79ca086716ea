"""Install our command hooks into Claude Code, and check them and the plugin from end to end."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from router.config.host_filters import systems_in_use
from router.facts.live import LiveFacts
from router.front.codec import Json
from router.front.config import Config
from router.front.hosts.base import OWN_FOLDER_IN_SHELL
from router.front.hosts.claude_code import CALL_EVENTS, HOST, MOD_VARIABLE
from router.front.request import LAUNCHER, Folders, Request
from router.hosts.claude_code.headless import ClaudeCodeHeadless
from router.hosts.claude_code.matchers import pre_tool_matcher, routed_tools
from router.hosts.claude_code.plugin_install import (
    PLUGIN_ROUTES,
    SET_UP_UNDER_WAY,
    check_disabled_plugin,
    check_plugin,
    sample_payload,
)
from router.hosts.claude_code.settings import (
    SettingsFiles,
    checkout_roots,
    hooks_in,
    matcher_covers,
    settings_path,
)
from router.hosts.claude_code.view import ClaudeCodeView, transcript
from router.hosts.common.hook_file import HookFile
from router.hosts.common.settings import is_ours
from router.hosts.common.setup import CHECK_TIMEOUT_SECONDS, InstalledHook, Setup
from router.install.launcher import NOTICE, is_from_first_release
from router.model.sets import Role
from router.model.setup import ERROR, OK, WARNING, Finding

# Each event that we hook, with the name of its script in hooks/.
SCRIPTS = {
    "PreToolUse": "pre_tool_use",
    "PostToolUse": "post_tool_use",
    "PostToolUseFailure": "post_tool_use_failure",
    "PostToolBatch": "post_tool_batch",
    "SessionStart": "session_start",
    "SubagentStart": "subagent_start",
    "UserPromptSubmit": "user_prompt_submit",
}
# Before this version, an event name that Claude Code doesn't know disables every hook in the file.
_OLDEST_VERSION = (2, 1, 101)
_TESTED_VERSION = (2, 1, 358)


class ClaudeCodeSetup(Setup):
    host = HOST
    TITLE = "Claude Code"
    INSTRUCTIONS_FILE = ClaudeCodeView.instructions_file
    INSTRUCTION_SOURCES = (
        INSTRUCTIONS_FILE,
        ".claude/CLAUDE.md",
        "CLAUDE.local.md",
        ".claude/AGENTS.md",
        ".claude/rules/",
    )
    HEADLESS = ClaudeCodeHeadless()
    TRANSCRIPT = transcript
    EVENTS = tuple(SCRIPTS)
    SCOPES = ("user", "project", "local")
    FOLDER_HINT = "set HOME or CLAUDE_CONFIG_DIR"

    def hook_file(self, folders: Folders, scope: str) -> HookFile:
        return HookFile(Path(settings_path(folders, scope)))

    def command(self, event: str) -> str:
        """The command is silent when the install is missing. It sources no file, as a bad one would block."""
        script = f'"$d/{SCRIPTS[event]}.py"'
        steps = []
        if event in CALL_EVENTS:
            # The plugin's mod has these events while it runs.
            steps.append(f'[ "${{{MOD_VARIABLE}:-no}}" = "$CLAUDE_PID" ] && exit 0')
        steps.append(f'd="{OWN_FOLDER_IN_SHELL}{LAUNCHER}"')
        steps.append(f'[ -x "$d/bin/python" ] && [ -r {script} ] && exec "$d/bin/python" -I -S {script}')
        if event == "SessionStart":
            steps.append(f'[ -x "$d/{NOTICE}" ] && "$d/{NOTICE}"')
        return "; ".join([*steps, "exit 0"])

    def entry(self, event: str, config: Config) -> Json:
        entry = super().entry(event, config)
        if event == "PreToolUse":
            return {"matcher": pre_tool_matcher(config), **entry}
        if event == "PostToolUse":
            # A built-in tool's success is counted as its batch ends, which saves a process.
            return {"matcher": "mcp__.*", **entry}
        return entry

    def sample_payloads(self, folders: Folders) -> dict[str, Json]:
        return {event: sample_payload(event, folders) for event in self.EVENTS}

    def transcripts(self, folders: Folders) -> list[Path]:
        folder = Path(folders.host, "projects", re.sub(r"[^A-Za-z0-9]", "-", folders.project))
        return sorted(path for path in folder.rglob("*.jsonl") if path.is_file())

    def installed_hooks(self, folders: Folders, event: str) -> list[InstalledHook]:
        """Claude Code also reads managed settings, and the local ones of the project's checkouts."""
        installed = []
        for scope, path, settings in SettingsFiles(folders).layers:
            for matcher, hook in hooks_in(settings, event):
                if is_ours(hook):
                    installed.append(InstalledHook(scope, Path(path), hook["command"], matcher))
        return installed

    def unmatched_tools(self, config: Config, request: Request) -> list[str]:
        hooks = self.installed_hooks(request.folders, "PreToolUse")
        if not hooks:
            return []
        systems_tools = [f"mcp__{system['server']}__update_*" for system in systems_in_use(config)]
        return [
            tool
            for tool in routed_tools(config) + systems_tools
            if not any(matcher_covers(hook.matcher, tool.replace("*", "x")) for hook in hooks)
        ]

    def check_install(self, facts: LiveFacts) -> Iterator[Finding]:
        """Either the plugin or the hooks may route, so the hooks' faults count only without the plugin."""
        version = _installed_version()
        yield from self.check_host(facts)
        yield _check_version(version)
        plugin_findings = list(check_plugin(facts, version))
        yield from plugin_findings

        hook_findings = list(self._check_hooks(facts))
        hooks_work = all(finding.level != ERROR for finding in hook_findings)
        if PLUGIN_ROUTES in plugin_findings:
            if hooks_work:
                yield Finding(OK, "the hooks are installed too, and leave calls to the plugin while it runs")
            elif outdated := self._check_release(facts.request.folders):
                yield Finding(WARNING, outdated.problem, outdated.fix)
        elif hooks_work:
            yield from hook_findings
        elif any(finding.problem == SET_UP_UNDER_WAY for finding in plugin_findings):
            # The user has chosen the plugin, and needs no advice on the hooks.
            yield Finding(ERROR, "calls pass until the plugin is set up", "wait; it needs no new session")
        else:
            yield from check_disabled_plugin(facts.request.folders)
            yield from hook_findings

    def check_host(self, facts: LiveFacts) -> Iterator[Finding]:
        files = SettingsFiles(facts.request.folders)
        remove = "remove it from your settings"
        if files.unreadable:
            fix = "correct it: Claude Code ignores its hooks and rules"
            yield Finding(ERROR, f"{files.unreadable} is not valid JSON", fix)
        for key in ("disableAllHooks", "allowManagedHooksOnly"):
            if files.last(key) is True:
                yield Finding(ERROR, f"{key} is set, so Claude Code runs none of our hooks", remove)
        if files.last("env", "TOOL_ROUTER_MODE") == "off":
            yield Finding(ERROR, "the settings' env sets TOOL_ROUTER_MODE to off", remove)

    def check_tool(self, tool: str, role: Role, facts: LiveFacts) -> Iterator[Finding]:
        protections = ClaudeCodeView(facts.request, facts.config).protections
        built_ins = ["Bash"]
        if role == "editor":
            built_ins = ["Edit", "Write"]
        for event, kind in (("PreToolUse", "a guard"), ("PostToolUse", "such as a formatter")):
            if hook := protections.hook_missing(event, built_ins, tool, built_ins[0], []):
                fix = f"add {tool} to that hook's matcher"
                yield Finding(WARNING, f"{tool} would miss {hook} ({kind})", fix)
        if not protections.allows(tool):
            yield Finding(
                WARNING, f"{tool} would prompt for permission", f'add "{tool}" to permissions.allow'
            )

    def _check_hooks(self, facts: LiveFacts) -> Iterator[Finding]:
        if outdated := self._check_release(facts.request.folders):
            yield outdated
            return
        yield self._check_entries(facts)
        if tools := self.unmatched_tools(facts.config, facts.request):
            yield Finding(
                WARNING,
                f"the installed matcher doesn't cover {', '.join(tools)}",
                f"{self.advice('install-hooks')}, with --scope local for a route that isn't committed",
            )
        yield from self._try_hooks(facts)

    def _check_release(self, folders: Folders) -> Finding | None:
        """Return a finding if the hooks are those of release 0.1, which fail without a word."""
        hooks = self.installed_hooks(folders, "PreToolUse")
        if not hooks or not is_from_first_release(folders):
            return None
        problem = "the hooks were installed by release 0.1, and no longer route"
        return Finding(ERROR, problem, self.advice("install-hooks", hooks[0].scope))

    def _check_entries(self, facts: LiveFacts) -> Finding:
        """Claude Code merges its scopes, and loads a project's settings only if it starts there."""
        folders = facts.request.folders
        install = self.advice("install-hooks")
        scopes = [hook.scope for hook in self.installed_hooks(folders, "PreToolUse")]
        if not scopes:
            for root in checkout_roots(folders.project)[:1]:
                if "project" in self.installed_scopes(Folders(root, folders.host, facts.environment)):
                    return _wrong_folder(root, f"{install} here")
            return Finding(ERROR, "the hooks are not installed", install)

        missing = [event for event in self.EVENTS if not self.installed_hooks(folders, event)]
        if missing:
            return Finding(ERROR, f"no hook is installed for {', '.join(missing)}", install)
        starts_elsewhere = facts.request.cwd != folders.project and not facts.environment(
            "CLAUDE_PROJECT_DIR"
        )
        if scopes == ["project"] and starts_elsewhere:
            return _wrong_folder(folders.project, self.advice("install-hooks", "local"))
        if len(scopes) > 1:
            return Finding(
                WARNING,
                f"duplicate installs: {', '.join(scopes)}; each call still gets one answer",
                f"run `tool-router uninstall-hooks --scope {scopes[0]}` unless you need both",
            )
        return Finding(OK, f"the hooks are installed at {scopes[0]} scope")


def _wrong_folder(project: str, other_fix: str) -> Finding:
    problem = f"a session that starts in this folder won't load the hooks of {project}"
    return Finding(ERROR, problem, f"start Claude Code there, or {other_fix}")


def _installed_version() -> tuple[int, ...]:
    """Return the version of the `claude` on PATH, or an empty tuple if it can't be found out."""
    try:
        done = subprocess.run(
            ["claude", "--version"],
            capture_output=True,
            text=True,
            timeout=CHECK_TIMEOUT_SECONDS,
            stdin=subprocess.DEVNULL,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ()
    if version := re.search(r"(\d+)\.(\d+)\.(\d+)", done.stdout):
        return tuple(map(int, version.groups()))
    return ()


def _check_version(version: tuple[int, ...]) -> Finding:
    if not version:
        return Finding(WARNING, "Claude Code's version is unknown", "put `claude` on PATH")
    title = f"Claude Code {'.'.join(map(str, version))}"
    if version < _OLDEST_VERSION:
        return Finding(ERROR, f"{title} is too old for these hooks", "run `claude update`")
    if version < _TESTED_VERSION:
        return Finding(
            WARNING,
            f"{title} is older than the tested version and may not list its tools",
            "run `claude update`, or `tool-router check-health`",
        )
    return Finding(OK, title)
