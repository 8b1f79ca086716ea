"""`Setup`, the base class through which commands install us into a host and check that install.

Each host has a subclass in its own `setup.py`, and `router.hosts.registry` lists them. This module also has
the trial, in which `check-setup` runs the installed hooks on a sample call.
"""

from __future__ import annotations

import json
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from router.facts.live import LiveFacts
from router.front.calls import BASH, EDIT, READ, WEB_FETCH
from router.front.codec import Json, read_object
from router.front.config import Config
from router.front.errors import UserError
from router.front.hosts import DEFAULT_HOST
from router.front.hosts.base import OWN_FOLDER_IN_SHELL, Host
from router.front.request import LAUNCHER, Environment, Folders, Request
from router.hosts.common.headless import Headless
from router.hosts.common.hook_file import HookFile
from router.hosts.common.settings import HOST_PROCESS, Files, command_of, hooks_on, is_ours
from router.install.changes import FileChange
from router.install.launcher import write_launcher
from router.model.memory import LogRecord
from router.model.sets import Role
from router.model.setup import ERROR, OK, Finding
from router.reports.history import read_log
from router.reports.replay import TranscriptFormat

HOOK_TIMEOUT_SECONDS = 5
CHECK_TIMEOUT_SECONDS = 20
SAMPLE_COMMAND = "sed -i s/a/b/ sample.txt"
# A config is written once for all hosts, in Claude Code's words. These are the built-in tools that it may
# name although the catalogue doesn't describe them.
OTHER_TOOLS = """Skill Task TodoWrite PowerShell EnterPlanMode ExitPlanMode TaskStop Workflow
    SendMessage TaskCreate TaskGet TaskList TaskUpdate TaskOutput CronCreate CronDelete CronList EnterWorktree
    ExitWorktree ListMcpResourcesTool ReadMcpResourceTool ScheduleWakeup TeamCreate TeamDelete""".split()
# The launcher runs this script in place of a hook that can no longer import us.
NOTICE_SCRIPT = """#!/bin/sh
# Tell the user, once, that the hooks have stopped because their environment's Python has changed.
[ -d {environment} ] && [ ! -e "$0.told" ] && [ -z "$COPILOT_CLI$CURSOR_VERSION" ] || exit 0
(umask 077; touch "$0.told") 2>/dev/null || exit 0
echo '{{"systemMessage": "tool-router: its Python has changed, so nothing is routed. Install it again."}}'
"""
_TRIAL_INHERITS = ("HOME", "PATH", "TMPDIR", "CLAUDE_CONFIG_DIR", "TOOL_ROUTER_MODE", "LD_LIBRARY_PATH")


@dataclass
class InstalledHook:
    """One hook of ours that a host's settings hold."""

    scope: str
    path: Path
    command: str
    matcher: str = ""


class Setup(ABC):
    """Installs us into one host, checks that install, and tells commands about the host."""

    host: Host
    TITLE: str  # The host's name as its users write it.
    INSTRUCTIONS_FILE: str  # The file that gets the generated section, from the project's folder.
    # The instructions that the host reads in any folder. A name that ends in / is a folder of Markdown files.
    INSTRUCTION_SOURCES: Sequence[str]
    TRANSCRIPT: TranscriptFormat
    EVENTS: Sequence[str]  # The host's names for the events that we hook.
    SCOPES: Sequence[str] = ("project", "user")
    HEADLESS: Headless | None = None  # A host without one can't draft rules.
    FOLDER_HINT = "set HOME"  # How the user makes the host's own folder known.
    HOOK_VARIABLES: Mapping[str, str] = {}  # What the host sets for every hook, and a trial must set too.

    @property
    def name(self) -> str:
        return self.host.name

    @abstractmethod
    def hook_file(self, folders: Folders, scope: str) -> HookFile:
        """Return the file that holds the hooks of a scope."""

    @abstractmethod
    def sample_payloads(self, folders: Folders) -> dict[str, Json]:
        """Return a payload about `SAMPLE_COMMAND` for each event that the trial should run."""

    @abstractmethod
    def check_host(self, facts: LiveFacts) -> Iterator[Finding]:
        """Report whether the host, as it is set up here, will run our hooks."""

    @abstractmethod
    def transcripts(self, folders: Folders) -> list[Path]:
        """Return the transcripts of this project's sessions."""

    def command(self, event: str) -> str:
        """Return the shell command of our hook.

        It must never change, since a host may trust a hook by its text. It always exits 0, since any other
        code may block a call.
        """
        return (
            f'd="{OWN_FOLDER_IN_SHELL}{LAUNCHER}"; [ -x "$d/bin/python" ] && [ -r "$d/other_host.py" ] && '
            f'{HOST_PROCESS}=$PPID "$d/bin/python" -I -S "$d/other_host.py" {self.name} {event} '
            "2>/dev/null; exit 0"
        )

    def entry(self, event: str, config: Config) -> Json:
        """Return our item in the hook file's list for an event."""
        return {
            "hooks": [{"type": "command", "command": self.command(event), "timeout": HOOK_TIMEOUT_SECONDS}]
        }

    def settings_change(self, folders: Folders, scope: str, config: Config | None) -> FileChange:
        """Return the change that installs our hooks for `config`, or that removes them if there is none."""
        if scope not in self.SCOPES:
            raise UserError(f"{self.TITLE} has no {scope} scope", "use --scope project or --scope user")
        entries = {}
        if config:
            entries = {event: self.entry(event, config) for event in self.EVENTS}
        return self.hook_file(folders, scope).change(entries, self.EVENTS, folders, scope)

    def install_launcher(self, folders: Folders) -> None:
        write_launcher(folders, NOTICE_SCRIPT)

    def after_install(self, folders: Folders, scope: str) -> str:
        """Return what the user must still do before the hooks run, or an empty string."""
        return ""

    def installed_hooks(self, folders: Folders, event: str) -> list[InstalledHook]:
        """Return our hooks on an event, from every file that the host reads."""
        installed = []
        for scope in self.SCOPES:
            path = self.hook_file(folders, scope).path
            for hook in hooks_on(Files().read(str(path)), event):
                if is_ours(hook):
                    installed.append(InstalledHook(scope, path, command_of(hook)))
        return installed

    def installed_scopes(self, folders: Folders) -> list[str]:
        """Return the scopes whose own file, for this project, has our hooks."""
        paths = {hook.path for hook in self.installed_hooks(folders, self.host.before_call)}
        return [scope for scope in self.SCOPES if self.hook_file(folders, scope).path in paths]

    def unmatched_tools(self, config: Config, request: Request) -> list[str]:
        """Return the routed tools for which the installed hooks don't run. Most hosts run them for all."""
        return []

    def check_install(self, facts: LiveFacts) -> Iterator[Finding]:
        """Report whether our hooks are installed, whether the host will run them, and whether they work."""
        if unreadable := facts.host.protections.unreadable:
            yield Finding(ERROR, f"{unreadable} can't be read, and may hold a rule", "correct it")
        entries = self._check_entries(facts)
        yield entries
        if entries.level != ERROR:
            yield from self.check_host(facts)
            yield from _check_protections(facts)
            yield from self._try_hooks(facts)

    def check_tool(self, tool: str, role: Role, facts: LiveFacts) -> Iterator[Finding]:
        """Report what it would cost the user to move to this MCP editor or shell."""
        yield from ()

    def advice(self, command: str, scope: str = "project") -> str:
        """Return the advice to run one of our commands for this host and scope."""
        if self.name != DEFAULT_HOST:
            command += f" --host {self.name}"
        if scope != "project" and scope in self.SCOPES:
            command += f" --scope {scope}"
        return f"run `tool-router {command}`"

    def _check_entries(self, facts: LiveFacts) -> Finding:
        """Return whether each scope that has our hooks has all of them, just as we write them."""
        folders = facts.request.folders
        scopes = self.installed_scopes(folders)
        if not scopes:
            return Finding(
                ERROR, f"the hooks are not installed in {self.TITLE}", self.advice("install-hooks")
            )
        for scope in scopes:
            for event in self.EVENTS:
                commands = [
                    hook.command for hook in self.installed_hooks(folders, event) if hook.scope == scope
                ]
                if commands != [self.command(event)]:
                    problem = f"the {event} hook is missing or has been changed"
                    return Finding(ERROR, problem, self.advice("install-hooks", scope))
        return Finding(OK, f"the hooks are installed at {' and '.join(scopes)} scope")

    def _try_hooks(self, facts: LiveFacts) -> Iterator[Finding]:
        """Run the installed commands as the host would, and report how that went."""
        folders = facts.request.folders
        install = self.advice("install-hooks")
        variables = dict(self.HOOK_VARIABLES)
        if self.host.project_variable:
            variables[self.host.project_variable] = folders.project
        has_run = False
        with trial_with(facts.environment, variables) as trial:
            for event, payload in self.sample_payloads(folders).items():
                scopes = {hook.command: hook.scope for hook in self.installed_hooks(folders, event)}
                for command, scope in scopes.items():
                    # Settings come with the repository, so a command that we didn't write is not run.
                    if command != self.command(event):
                        problem = f"the {event} hook's command has been changed, or is an old release's"
                        yield Finding(ERROR, problem, self.advice("install-hooks", scope))
                        continue
                    has_run = True
                    if trouble := trial.run(["/bin/sh", "-c", command], json.dumps(payload)):
                        yield Finding(ERROR, f"the {event} hook {trouble}", install)
            if fault := trial.fault():
                yield Finding(ERROR, f"a hook failed: {fault}", f"reinstall tool-router, then {install}")
            elif trial.has_classified():
                yield Finding(OK, "the installed hooks run, and classify `sed -i`")
            elif has_run:
                problem = "the hooks do nothing: your per-user install is missing or its environment is gone"
                yield Finding(ERROR, problem, install)


def _check_protections(facts: LiveFacts) -> Iterator[Finding]:
    """Report a protection that leaves us no tool to name."""
    protections = facts.host.protections
    reasons = [protections.rule_against_tool(tool, "") for tool in (BASH, EDIT, READ, WEB_FETCH)]
    if all(reasons):
        yield Finding(
            ERROR,
            f"{reasons[-1]} may stop any call, so none is redirected",
            'for a hook that stops nothing, set "safeguards": {"guardHooks": false} in your user config; '
            "for a rule, ask its owner to change it",
        )


def started_in(project: str, paths: Iterable[Path], transcript: TranscriptFormat) -> list[Path]:
    """Return the transcripts whose first record names a folder inside the project."""
    inside = []
    for path in paths:
        with path.open("rb") as file:
            first_record = read_object(file.readline())
        if Path(transcript.cwd_in(first_record)).is_relative_to(project):
            inside.append(path)
    return sorted(inside)


class Trial:
    """Runs our installed programs with a scratch folder for their state, and reads what they logged there."""

    def __init__(self, state: str, environment: dict[str, str]) -> None:
        self._state = Path(state)
        self._environment = environment | {"TOOL_ROUTER_HOME": state}

    def run(self, command: list[str], text: str) -> str:
        """Run a command with `text` as its input. Return what is wrong with how it ends, if anything."""
        try:
            done = subprocess.run(
                command,
                input=text.encode(),
                env=self._environment,
                capture_output=True,
                timeout=CHECK_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return "hangs"
        except OSError:
            return "can't be started"
        if done.returncode:
            return f"exits with {done.returncode}"
        output = done.stdout.strip()
        if output and not output.startswith(b"{"):
            return "prints something other than JSON"
        return ""

    def fault(self) -> str:
        """Return the first error that was logged, or an empty string."""
        for record in self._records():
            if record["event"] == "error":
                return record["reason"]
        return ""

    def has_classified(self) -> bool:
        """Return whether `SAMPLE_COMMAND` was recognised as an edit."""
        return any(record.get("classes") == ["local-modify"] for record in self._records())

    def _records(self) -> Iterator[LogRecord]:
        for folder in (*self._state.glob("projects/*"), *self._state.glob("projects/*/hosts/*")):
            yield from read_log(str(folder))


@contextmanager
def trial_with(environment: Environment, variables: dict[str, str]) -> Iterator[Trial]:
    """Yield a trial whose programs get `variables`, and the few of the user's that they need."""
    inherited = {name: environment(name) for name in _TRIAL_INHERITS if environment(name)}
    with tempfile.TemporaryDirectory() as state:
        yield Trial(state, inherited | variables)
