"""Install into a host that came after the default one. With a subclass, a `protocol.Setup`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from router.base import system
from router.base.codec import Json
from router.base.errors import UserError
from router.config.compiled import Config
from router.config.layers import read_committed_config, read_layers
from router.engine.facts import LiveFacts
from router.hosts.common.entries import command_of, hooks_on, is_ours
from router.hosts.common.hook_file import hooks_change
from router.hosts.common.instructions import instructions_change, owns_section
from router.hosts.common.settings import HOST_PROCESS, Files
from router.hosts.common.trial import trial_with
from router.install.files import FileChange
from router.model.finding import ERROR, OK, WARNING, Finding
from router.model.folders import LAUNCHER, Folders
from router.model.request import Request
from router.model.server import Server
from router.model.sets import Role
from router.reports.replay import TranscriptFormat

if TYPE_CHECKING:
    from router.hosts.protocol import Host, Setup

TIMEOUT_SECONDS = 5
_SCOPES = ("project", "user")


class LesserSetup:
    TITLE: str
    INSTRUCTIONS_FILE: str
    TRANSCRIPT: TranscriptFormat
    FOLDER_HINT = "set HOME"
    PROJECT_MARKS: Sequence[str] = ()
    name: str
    events: Sequence[str]  # the one before a call comes first
    allows_comments = False
    head: Mapping[str, object] = {}

    def __init__(self, host: Host, default: Setup, own_folder: str) -> None:
        self._host, self._default, self._own_folder = host, default, own_folder
        self.OTHER_TOOLS = default.OTHER_TOOLS  # a config is written once for all hosts

    # What each host says for itself.

    def hooks_path(self, folders: Folders, scope: str) -> Path:
        raise NotImplementedError

    def entry(self, command: str) -> Json:
        raise NotImplementedError

    def sample(self, folders: Folders) -> tuple[Json, dict[str, str]]:
        """The payload that proposes `SAMPLE`, and the variables that come with it."""
        raise NotImplementedError

    def check_host(self, facts: LiveFacts, scopes: list[str]) -> Iterator[Finding]:
        """Whether the host will run the hooks of these scopes."""
        raise NotImplementedError

    # The rest follows from that.

    def command(self, event: str) -> str:
        """It never changes, since trust may hang on it. It exits 0: any other code may block a call."""
        return (
            f'd="{self._own_folder}{LAUNCHER}"; [ -x "$d/bin/python" ] && [ -r "$d/other_host.py" ] && '
            f'{HOST_PROCESS}=$PPID "$d/bin/python" -I -S "$d/other_host.py" {self.name} {event} '
            "2>/dev/null; exit 0"
        )

    def settings_change(self, folders: Folders, scope: str, config: Config | None) -> FileChange:
        if scope not in _SCOPES:
            raise UserError(f"{self.TITLE} has no {scope} scope", "use --scope project or --scope user")
        entries = {event: self.entry(self.command(event)) for event in self.events if config}
        return hooks_change(
            self.hooks_path(folders, scope),
            folders,
            scope,
            entries,
            self.events,
            dict(self.head),
            self.allows_comments,
        )

    def _commands(self, folders: Folders, scope: str, event: str) -> list[str]:
        settings = Files().read(str(self.hooks_path(folders, scope)))
        return [command_of(hook) for hook in hooks_on(settings, event) if is_ours(hook)]

    def installed_scopes(self, folders: Folders) -> list[str]:
        return [scope for scope in _SCOPES if self._commands(folders, scope, self.events[0])]

    def docs_changes(self, folders: Folders, config: Config | None) -> list[FileChange]:
        change = instructions_change(self.name, folders, config)
        return [replace(change, own_folders=Path(self.INSTRUCTIONS_FILE).parts[:-1])]

    def has_section(self, folders: Folders) -> bool:
        return owns_section(self.name, folders)

    def install_launcher(self, folders: Folders) -> None:
        self._default.install_launcher(folders)

    def after_install(self, folders: Folders, scope: str) -> str:
        return ""

    def servers(self, request: Request) -> list[Server]:
        return self._host.view(request, read_layers([])).servers

    def live_transport(self, findings: list[Finding]) -> str:
        return "hooks"

    def unmatched_tools(self, config: Config, request: Request) -> list[str]:
        return []

    def check_tool(self, tool: str, role: Role, facts: LiveFacts) -> Iterator[Finding]:
        yield from ()

    def check_install(self, facts: LiveFacts) -> Iterator[Finding]:
        folders, fix = facts.request.folders, f"run `tool-router install-hooks --host {self.name}`"
        if unreadable := facts.host.protections.unreadable:
            yield Finding(ERROR, f"{unreadable} can't be read, and may hold a rule", "correct it")
        if not (scopes := self.installed_scopes(folders)):
            yield Finding(ERROR, f"the hooks are not installed in {self.TITLE}", fix)
            return
        for scope in scopes:
            for event in self.events:
                # Settings come with the repository, so a command that we didn't write is not run.
                if self._commands(folders, scope, event) != [self.command(event)]:
                    yield Finding(
                        ERROR,
                        f"the {event} hook is missing or has been changed",
                        f"{fix[:-1]} --scope {scope}`",
                    )
                    return
        yield Finding(OK, f"the hooks are installed at {' and '.join(scopes)} scope")
        yield from self.check_host(facts, scopes)
        if self._classifies(facts):
            yield Finding(OK, "the installed hooks run, and classify `sed -i`")
        else:
            yield Finding(ERROR, "the hooks do nothing: your per-user install is missing or too old", fix)

    def _classifies(self, facts: LiveFacts) -> bool:
        folders = facts.request.folders
        payload, variables = self.sample(folders)
        names = ("HOME", "PATH", "LD_LIBRARY_PATH", *re.findall(r"\$\{(\w+)", self._own_folder))
        variables |= {name: value for name in names if (value := facts.environment(name))}
        with trial_with(variables, f"projects/*/hosts/{self.name}") as trial:
            trial.run([system.SHELL, "-c", self.command(self.events[0])], json.dumps(payload))
            return trial.has_classified()

    def check_docs(self, facts: LiveFacts) -> Iterator[Finding]:
        folders, sync = facts.request.folders, f"run `tool-router sync-docs --host {self.name}`"
        try:
            if "project" not in self.installed_scopes(folders):
                return
            if self.docs_changes(folders, read_committed_config(folders))[0].is_needed:
                yield Finding(WARNING, f"{self.INSTRUCTIONS_FILE} doesn't match the config", sync)
            else:
                yield Finding(OK, f"{self.INSTRUCTIONS_FILE} matches the config")
        except UserError as error:
            yield Finding(WARNING, str(error), error.hint)
