"""What the commands share: their common options, and the `Workspace` that each of them works in."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from router.cli.output import warn
from router.config.layers import read_config
from router.facts.dry import DryFacts
from router.front.config import FIRM_MODES, MODES, Config
from router.front.disk import BasicDisk, is_checkout
from router.front.errors import UserError
from router.front.hosts import DEFAULT_HOST
from router.front.hosts.base import Host
from router.front.request import Caller, Clock, Folders, Request
from router.front.store import Store
from router.health.roster import catalogued_tools
from router.hosts.common.setup import Setup
from router.hosts.registry import PROJECT_MARKS, SETUPS
from router.model.wording import did_you_mean

_PROJECT_MARKS = (*PROJECT_MARKS, "tool-router/tool-router.json")


class ConfigScope(StrEnum):
    PROJECT = "project"
    LOCAL = "local"
    USER = "user"


def check_host(name: str) -> str:
    if name not in SETUPS:
        raise typer.BadParameter(f'"{name}"{did_you_mean(name, SETUPS)}; use one of {", ".join(SETUPS)}')
    return name


AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]
Healthy = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="Pretend that these MCP servers are set up and working, and no others."),
]
HostOption = Annotated[
    str,
    typer.Option("--host", metavar="|".join(SETUPS), callback=check_host, help="Which coding agent you use."),
]
ScopeOption = Annotated[
    ConfigScope,
    typer.Option(
        case_sensitive=False,
        help="Who it is for: everyone in this project (project), you in this project (local), "
        "or you in every project (user).",
    ),
]


def environment(name: str) -> str:
    return os.environ.get(name, "")


@dataclass(frozen=True)
class Workspace:
    """One project, as one host sees it. A command gets its own from `find_workspace`, and passes it on."""

    setup: Setup
    folders: Folders

    @property
    def host(self) -> Host:
        return self.setup.host

    def for_every_host(self) -> list[Workspace]:
        """Return this project as each of the hosts sees it."""
        project = self.folders.project
        return [Workspace(setup, setup.host.folders(project, environment)) for setup in SETUPS.values()]

    def request(self, caller: Caller | None = None) -> Request:
        """Return a request like a hook's, but without a deadline."""
        clock = Clock(time.time(), time.monotonic, time.monotonic())
        return Request(caller or Caller(), self.folders, environment, clock)

    def config(self, extra: Path | None = None) -> Config:
        """Return the config in force, with the `extra` file on top of it."""
        mode = environment("TOOL_ROUTER_MODE").strip().lower()
        if mode and mode not in MODES:
            raise UserError(
                f'TOOL_ROUTER_MODE is "{mode}"{did_you_mean(mode, MODES)}',
                f"use one of {', '.join(MODES)}; hooks ignore any other",
            )
        if extra and not extra.is_file():
            raise UserError(f"{extra}: no such file", "give the path of a tool-router.json")
        return read_config(self.folders, extra)

    def facts(self, healthy: str | None = None, caller: Caller | None = None) -> DryFacts:
        """Return the facts for an agent in the working directory. `healthy` is the value of that option."""
        caller = caller or Caller()
        here = _working_folder()
        if not here.is_relative_to(self.folders.project):
            here = Path(self.folders.project)
        caller.cwd = caller.cwd or str(here)
        config = self.config()
        request = self.request(caller)
        return DryFacts(request, config, self.host.view(request, config), healthy_servers(healthy, config))

    def facts_under(self, config: Config, caller: Caller | None = None) -> DryFacts:
        """Return the facts as they would be under another config, such as one that is not saved yet."""
        request = self.request(caller)
        return DryFacts(request, config, self.host.view(request, config))

    def host_option(self) -> str:
        """Return the `--host` option to append to a command that we suggest, unless it is the default."""
        if self.setup.name == DEFAULT_HOST:
            return ""
        return f" --host {self.setup.name}"


def find_workspace(host: str = DEFAULT_HOST, start: Path | None = None) -> Workspace:
    """Return the project that the environment names, or else the one around `start` (by default, here)."""
    setup = SETUPS[host]
    if named := SETUPS[DEFAULT_HOST].host.project(environment) or setup.host.project(environment):
        project = os.path.abspath(named)
    else:
        project = str(_nearest_project(start or _working_folder()))
    return Workspace(setup, setup.host.folders(project, environment))


def _nearest_project(start: Path) -> Path:
    home = Path(environment("HOME") or "/")
    for folder in (start, *start.parents):
        # The home folder has the user's own settings, which don't make it a project.
        if home.is_relative_to(folder):
            break
        is_marked = any((folder / mark).exists() for mark in _PROJECT_MARKS)
        if is_marked or is_checkout(str(folder), BasicDisk("")):
            return folder
    return start


def _working_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise UserError("the working directory has been deleted", "cd to your project") from None


def healthy_servers(option: str | None, config: Config) -> list[str] | None:
    """Return the names in the option `--healthy`, and warn of any whose tools are unknown."""
    if option is None:
        return None
    names = [name.strip() for name in option.split(",") if name.strip() not in ("", "none")]
    for name in names:
        if not config.is_catalogued(name) and not catalogued_tools(name, config):
            suggestion = did_you_mean(name, set(config.aliases.values()) - {name})
            warn(
                f'the catalogue has no tools for "{name}"{suggestion}',
                "`tool-router check-health` learns a configured server's tools",
            )
    return names


def commit_or_fail(store: Store) -> None:
    if not store.commit():
        raise UserError(
            f"the state folder {store.folder} can't be written",
            "set TOOL_ROUTER_HOME to a folder of your own",
        )


def check_mode(mode: str) -> None:
    """Raise UserError unless a rule can have this mode."""
    modes = (*MODES, *FIRM_MODES)
    if mode not in modes:
        raise UserError(f'unknown mode "{mode}"{did_you_mean(mode, modes)}', f"use one of {', '.join(modes)}")


def unknown_route(name: str, config: Config, hint: str = "") -> UserError:
    """Return the error for a name that no route has."""
    hint = hint or "`tool-router list-routes` shows them all"
    return UserError(f'no route is named "{name}"{did_you_mean(name, config.routes)}', hint)
