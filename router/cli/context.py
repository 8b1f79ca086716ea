"""What commands share: their common options, and the project that they run in."""

from __future__ import annotations

import os
import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from router.base.errors import UserError
from router.base.words import did_you_mean
from router.cli.output import complain
from router.config.compiled import Config
from router.config.layers import read_config
from router.engine.dry_run import DryFacts
from router.health.remembered import catalogued_tools
from router.hosts import DEFAULT_HOST, HOSTS, load_host, load_setup
from router.model.folders import Folders
from router.model.kinds import MODES
from router.model.request import Caller, Clock, Request
from router.state.store import Store


class Chosen:
    """The host that this command is about."""

    def __init__(self) -> None:
        self.choose(DEFAULT_HOST)

    def choose(self, name: str) -> str:
        if name not in HOSTS:
            raise typer.BadParameter(f'"{name}"{did_you_mean(name, HOSTS)}; use one of {", ".join(HOSTS)}')
        self.name, self.host, self.setup = name, load_host(name), load_setup(name)
        return name


chosen = Chosen()


class Scope(StrEnum):
    PROJECT = "project"
    LOCAL = "local"
    USER = "user"


AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Healthy = Annotated[
    str | None, typer.Option(metavar="A,B", help="Pretend that just these servers are configured and up.")
]
ScopeOption = Annotated[
    Scope,
    typer.Option(
        case_sensitive=False,
        help="project is committed; local is yours in this project; user is yours everywhere.",
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the diff and change nothing.")]
NoDocs = Annotated[bool, typer.Option("--no-docs", help="Leave the file of instructions alone.")]
HostOption = Annotated[
    str, typer.Option("--host", metavar="|".join(HOSTS), callback=chosen.choose, help="The agent's program.")
]
Timeout = Annotated[float, typer.Option(min=0.1, metavar="SECONDS", help="How long each server may take.")]

_MARKS = (".git", *load_setup().PROJECT_MARKS, "tool-router/tool-router.json")


def environment(name: str) -> str:
    return os.environ.get(name, "")


def working_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise UserError("the working directory has been deleted", "cd to your project") from None


def project_folders(start: Path | None = None) -> Folders:
    """The nearest folder that looks like a project, or else the working directory."""
    if project := load_host().project(environment) or chosen.host.project(environment):
        return chosen.host.folders(os.path.abspath(project), environment)
    start = start or working_folder()
    home = Path(os.environ.get("HOME") or "/")
    # The home folder has the user's own settings, which don't make it the project.
    candidates = (
        folder for folder in (start, *start.parents) if folder != home and folder not in home.parents
    )
    found = (folder for folder in candidates if any((folder / mark).exists() for mark in _MARKS))
    return chosen.host.folders(str(next(found, start)), environment)


def request_in(folders: Folders, caller: Caller | None = None) -> Request:
    """A command has no deadline."""
    clock = Clock(time.time(), time.monotonic, time.monotonic())
    return Request(caller or Caller(), folders, environment, clock)


def require_host_folder(folders: Folders) -> None:
    if not folders.host:
        raise UserError(
            f"HOME is not set, so {chosen.setup.TITLE}'s folder is unknown", chosen.setup.FOLDER_HINT
        )


def current_config(folders: Folders, extra: Path | None = None) -> Config:
    mode = os.environ.get("TOOL_ROUTER_MODE", "").strip().lower()
    if mode and mode not in MODES:
        raise UserError(
            f'TOOL_ROUTER_MODE is "{mode}"{did_you_mean(mode, MODES)}',
            f"use one of {', '.join(MODES)}; hooks ignore any other",
        )
    if extra and not extra.is_file():
        raise UserError(f"{extra}: no such file", "give the path of a tool-router.json")
    return read_config(folders, extra)


def dry_facts(healthy: str | None = None, caller: Caller | None = None) -> DryFacts:
    caller = caller or Caller()
    folders = project_folders(Path(caller.cwd) if caller.cwd.startswith("/") else None)
    here = working_folder()
    caller.cwd = caller.cwd or (str(here) if here.is_relative_to(folders.project) else folders.project)
    config, request = current_config(folders), request_in(folders, caller)
    return DryFacts(request, config, chosen.host.view(request, config), server_names(healthy, config))


def server_names(healthy: str | None, config: Config) -> list[str] | None:
    if healthy is None:
        return None
    names = [name.strip() for name in healthy.split(",") if name.strip() not in ("", "none")]
    for name in names:
        if not config.is_catalogued(name) and not catalogued_tools(name, config):
            problem = (
                "the catalogue has no tools for "
                f'"{name}"{did_you_mean(name, set(config.aliases.values()) - {name})}'
            )
            complain(problem, "`tool-router check-health` learns a configured server's tools", "warning")
    return names


def commit_or_fail(store: Store) -> None:
    if not store.commit():
        raise UserError(
            f"the state folder {store.folder} can't be written",
            "set TOOL_ROUTER_HOME to a folder of your own",
        )
