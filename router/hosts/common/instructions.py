"""Keep the generated section right for every host that reads a file of instructions.

Teams often link one host's file to another's. Hosts whose files are the same file are its sharers. Such a
file has one section, which is written for all the sharers that have asked for it. They are its owners, and
the section goes when the last of them leaves. Commands get here by `router.hosts.registry.instructions_of`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from router.assist.told import rules_told
from router.config.layers import read_committed_config, read_layers
from router.config.rule_text import code
from router.config.textfile import read_text
from router.front.calls import ASK, BASH, DOWNLOAD, EDIT, READ, SYSTEM_MCP, WRITE, split_tool
from router.front.config import Config
from router.front.errors import UserError
from router.front.hosts import DEFAULT_HOST
from router.front.request import Caller, Clock, Folders, Request
from router.hosts.common.setup import OTHER_TOOLS, Setup
from router.install.changes import FileChange
from router.install.section import (
    Audience,
    hosts_named_in,
    render_section,
    section_change,
    section_in,
    with_hosts_named,
)
from router.model.setup import OK, WARNING, Finding

_IMPORT = re.compile(r"(?<!\S)@(\S+)")


class Instructions:
    """One host's file of instructions in a project. `all_setups` are those of every host, in their order."""

    def __init__(self, setup: Setup, all_setups: Iterable[Setup], folders: Folders) -> None:
        self._setup = setup
        self._all_setups = list(all_setups)
        self._folders = folders
        self._path = self._file_of(setup)
        self._sharers = self._sharers_of(self._path)

    def changes(self, config: Config | None) -> list[FileChange]:
        """Return the changes that give this host the section for `config`, or none if there is no config.

        The first change is to the file that holds this host's section.
        """
        section = section_in(self._path)
        section = self._after_joining(section, config) if config else self._after_leaving(section)
        change = section_change(self._path, section, self._folders)
        return [replace(change, own_folders=Path(self._setup.INSTRUCTIONS_FILE).parts[:-1])]

    def removals(self) -> list[FileChange]:
        """Return the changes that take the section out, whichever other hosts it is for."""
        change = section_change(self._path, "", self._folders)
        return [replace(change, own_folders=Path(self._setup.INSTRUCTIONS_FILE).parts[:-1])]

    def has_section(self) -> bool:
        """Return whether there is a section that is meant for this host."""
        return self._setup in self._owners(section_in(self._path))

    def check(self) -> Iterator[Finding]:
        """Report whether the section is there and matches the committed config."""
        try:
            if finding := self._finding():
                yield finding
        except UserError as error:
            yield Finding(WARNING, str(error), error.hint)

    def _finding(self) -> Finding | None:
        if "project" not in self._setup.installed_scopes(self._folders):
            return None  # The section belongs to the project's own install.
        sync = self._setup.advice("sync-docs")
        if not self.has_section():
            return Finding(WARNING, f"{self._path.name} has no Dynamic Tool Router section", sync)
        change = self.changes(read_committed_config(self._folders))[0]
        if change.is_needed:
            return Finding(WARNING, f"{change.path.name} has drifted from the config", sync)
        return Finding(OK, f"{change.path.name} matches the config")

    def _after_joining(self, section: str, config: Config) -> str:
        """Return the section for `config`, with this host among its owners."""
        # A checkout parts a hard link. The copies keep their owners, so that a check passes there too.
        names = [self._setup.name, *_names(self._owners(section)), *hosts_named_in(section)]
        owners = [setup for setup in self._all_setups if setup.name in names]
        return self._render(config, owners, section)

    def _after_leaving(self, section: str) -> str:
        """Return the section as it is once this host has left it. It is empty if no owner stays."""
        owners = self._owners(section)
        if self._setup not in owners:
            return section
        staying = [owner for owner in owners if owner is not self._setup]
        if not staying:
            return ""
        try:
            return self._render(read_committed_config(self._folders), staying, section, is_leaving=True)
        except UserError:
            return with_hosts_named(section, _names(staying))  # A broken config must not stop an uninstall.

    def _render(self, config: Config, owners: list[Setup], old_section: str, is_leaving: bool = False) -> str:
        """Return the section for these owners.

        It names them only where it must, so that a lone host's section is the same however files are linked.
        """
        audiences = [self._audience_here(owner, config) for owner in owners]
        unnamed = render_section(config, audiences)
        named_them_before = len(self._sharers) > 1 and hosts_named_in(old_section) == _names(owners)
        is_owner_clear = len(owners) == 1 and self._owners(unnamed, is_leaving) == owners
        if is_owner_clear and not named_them_before and not self._is_imported(self._file_of(owners[0])):
            return unnamed
        return render_section(config, audiences, names_them=True)

    def _audience_here(self, setup: Setup, config: Config) -> Audience:
        """Return a host as a reader of this project, whose own files already tell it some of the rules."""
        project = self._folders.project
        files = setup.host.view(_team_request(setup, project), config).team_files()
        return replace(_audience(setup, config), told=rules_told(config, project, files))

    def _owners(self, section: str, is_leaving: bool = False) -> list[Setup]:
        """Return the sharers that a section is for. If this host `is_leaving`, its hooks no longer count."""
        if not section:
            return []
        if len(self._sharers) == 1:
            return self._sharers
        named = [sharer for sharer in self._sharers if sharer.name in hosts_named_in(section)]
        if named:
            return named

        # The section names no host, so it goes to those with hooks here and to the one whose words it uses.
        owners = {sharer for sharer in self._sharers if self._has_project_hooks(sharer)}
        if is_leaving:
            owners.discard(self._setup)
        config = read_layers([])
        counts = {sharer: _count_tools(section, _audience(sharer, config)) for sharer in self._sharers}
        writer = max(self._sharers, key=lambda sharer: counts[sharer])
        if counts[writer] or not owners:
            owners.add(writer)
        return [sharer for sharer in self._sharers if sharer in owners]

    def _has_project_hooks(self, setup: Setup) -> bool:
        with suppress(UserError):
            return "project" in setup.installed_scopes(_without_user(setup, self._folders.project))
        return False

    def _is_imported(self, path: Path) -> bool:
        """Return whether another host's file pulls this one in, with an `@path`."""
        for setup in self._all_setups:
            other = self._file_of(setup)
            if _is_same_file(other, path):
                continue
            with suppress(UserError, ValueError):  # That file's faults are for its own host to report.
                imports = _IMPORT.findall(read_text(other, lenient=True).text)
                if any(_is_same_file(other.parent / name, path) for name in imports):
                    return True
        return False

    def _sharers_of(self, path: Path) -> list[Setup]:
        return [setup for setup in self._all_setups if _is_same_file(self._file_of(setup), path)]

    def _file_of(self, setup: Setup) -> Path:
        return Path(self._folders.project, setup.INSTRUCTIONS_FILE)


def _names(setups: list[Setup]) -> list[str]:
    return [setup.name for setup in setups]


def _is_same_file(one: Path, other: Path) -> bool:
    """Return whether two paths lead to one file. A symbolic link counts even before its target exists."""
    with suppress(OSError):
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


def _count_tools(section: str, audience: Audience) -> int:
    """Return how many of the usual built-in tools a section names in this host's words."""
    return sum(code(audience.spell(tool)) in section for tool in (BASH, EDIT, WRITE, READ, ASK))


def _without_user(setup: Setup, project: str) -> Folders:
    """Return a host's folders without the user's own, which must not shape a section that is committed."""
    return setup.host.folders(project, lambda _: "")


def _team_request(setup: Setup, project: str) -> Request:
    return Request(Caller(), _without_user(setup, project), lambda _: "", Clock(0, float, 0))


def _audience(setup: Setup, config: Config) -> Audience:
    if setup.name == DEFAULT_HOST:
        return Audience(setup.name, setup.TITLE)  # The config is written in this host's words.
    spell = setup.host.view(_team_request(setup, "/"), config).spell

    def has_tool(tool: str) -> bool:
        """A host has a built-in tool of the config only if it has a name of its own for it."""
        server, _ = split_tool(tool)
        if server or tool in (SYSTEM_MCP, DOWNLOAD) or spell(tool) != tool:
            return True
        return not config.is_catalogued(tool) and tool not in OTHER_TOOLS

    return Audience(setup.name, setup.TITLE, spell, has_tool)
