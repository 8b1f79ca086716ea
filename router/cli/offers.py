"""What `install-hooks` offers once it is done: fitting packs, the import of rules, and the minimal preset.

Each offer is a question whose default is No. Without a terminal we only name the commands.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import typer

from router.cli.changes import carry_out, edited_config
from router.cli.context import ConfigScope, Workspace
from router.cli.import_rules import import_rules
from router.cli.output import complain, has_terminal, printable, say, show_table
from router.cli.packs import add_pack, fitting_packs
from router.config.layers import read_layers
from router.config.origins import own_layers
from router.config.packs import shipped_packs
from router.config.textfile import TextFile, parse_object, read_text
from router.facts.live import LiveFacts
from router.front.calls import split_tool
from router.front.codec import Json, as_list
from router.front.config_cache import shipped
from router.front.errors import UserError
from router.hosts.common.setup import Setup
from router.importing.drafter import default_drafter
from router.importing.project import gather
from router.install.changes import taking_turns
from router.install.json_edit import rewrite
from router.model.wording import listed

_MOST_NAMES = 3


@dataclass
class _Proposal:
    question: str
    accept: Callable[[], None]
    lines: list[str]  # These come before the question.


def make_offers(workspace: Workspace, scope: ConfigScope) -> None:
    """Offer what fits this project and is not on yet.

    `scope` is the one at which the hooks were installed.
    """
    # Someone who has kept the hooks out of the team's files wants the rules kept out of them too.
    if scope != ConfigScope.PROJECT:
        scope = ConfigScope.LOCAL
    try:
        facts = workspace.facts()
    except UserError:
        return  # Another layer of the config is broken, which check-setup reports.
    packs = fitting_packs(facts)
    files = _files_to_import(workspace, facts)
    if not (has_terminal() and sys.stdout.isatty()):
        _name_commands(workspace, packs, files)
        return

    proposals = []
    if packs:
        proposals.append(_packs_proposal(packs, scope))
    if files:
        proposals.append(_import_proposal(workspace, files, scope))
    if _suits_minimal(workspace, facts):
        proposals.append(_minimal_proposal(workspace, scope))
    for proposal in proposals:
        say("\n".join(["", *proposal.lines]))
        try:
            is_wanted = typer.confirm(printable(proposal.question), default=False)
        except typer.Abort:
            say()
            return  # The install itself is done, so leaving here is no failure.
        if is_wanted:
            _accept(proposal)


def _accept(proposal: _Proposal) -> None:
    """Carry out an offer. If that fails, the hooks are still installed and the other offers still stand."""
    try:
        proposal.accept()
    except UserError as error:
        complain(str(error), error.hint)
    except typer.Exit:
        pass  # The command has said why it ended.


def _name_commands(workspace: Workspace, packs: dict[str, str], files: list[str]) -> None:
    if files:
        option = ""
        if _drafter(workspace) is workspace.setup:
            option = workspace.host_option()
        say(f"To enforce the rules in {_some_of(files)}: tool-router import-rules{option}")
    if packs:
        say("\nThese packs of rules fit this project:")
        show_table(["", ""], [[f"  {name}", reason] for name, reason in packs.items()])
        say(f"To turn them on: tool-router add-pack {' '.join(packs)}")


def _some_of(names: list[str]) -> str:
    if len(names) > _MOST_NAMES:
        return listed([*names[:_MOST_NAMES], f"{len(names) - _MOST_NAMES} more"])
    return listed(names)


def _packs_proposal(packs: dict[str, str], scope: ConfigScope) -> _Proposal:
    lines = ["These packs of rules fit this project:"]
    lines += [f"  {name} ({reason}): {shipped_packs()[name].summary}" for name, reason in packs.items()]
    return _Proposal(f"Turn on {listed(packs)}?", partial(add_pack, list(packs), scope=scope), lines)


def _files_to_import(workspace: Workspace, facts: LiveFacts) -> list[str]:
    """Return the instruction files that have more than our section, unless
    rules have been imported already.
    """
    if any(route["source"] for route in facts.config.routes.values()):
        return []
    try:
        project = gather(workspace.folders, facts.config)
    except UserError:
        return []  # The import would refuse these files too.
    return [file.path for file in project.instructions if file.text.strip()]


def _drafter(workspace: Workspace) -> Setup:
    """Return the host that got the hooks, or another if that one can't draft rules."""
    if workspace.setup.HEADLESS:
        return workspace.setup
    return default_drafter(os.environ)


def _import_proposal(workspace: Workspace, files: list[str], scope: ConfigScope) -> _Proposal:
    drafter = _drafter(workspace)
    lines = [
        f"`tool-router import-rules` turns the rules in {_some_of(files)} into ones that are enforced.",
        f"{drafter.TITLE} drafts them, on your account. You see each rule before it is written.",
    ]
    return _Proposal("Import the rules now?", partial(import_rules, host=drafter.name, scope=scope), lines)


def _minimal_preset() -> Json:
    path = Path(shipped("tool-router"), "presets", "minimal.json")
    preset = parse_object(read_text(path).text, path)
    del preset["$schema"]  # Only `init-config` writes the file that this names.
    return preset


def _suits_minimal(workspace: Workspace, facts: LiveFacts) -> bool:
    """Return whether the user has none of the default's servers, and has left the default's routes alone."""
    names = [server.name for server in facts.host.servers]
    names += [split_tool(tool)[0] for tool in facts.roster.mcp_tools()]
    if not set(read_layers([]).servers_in_use).isdisjoint(map(facts.config.server_key, names)):
        return False
    routes = [route["operation"] for route in _minimal_preset()["routes"]]
    return not any(name in layer.routes for layer in own_layers(workspace.folders) for name in routes)


def _minimal_proposal(workspace: Workspace, scope: ConfigScope) -> _Proposal:
    lines = [
        "You have none of the MCP servers that the default config prefers.",
        "The minimal preset only sends shell edits to the edit tool. Your packs and rules still hold.",
    ]
    return _Proposal("Use the minimal preset?", partial(_use_minimal, workspace, scope), lines)


def _use_minimal(workspace: Workspace, scope: ConfigScope) -> None:
    """Add the preset to a config. Unlike `init-config`, this keeps all that the file has already."""
    preset = _minimal_preset()

    def edit(file: TextFile) -> str:
        own = parse_object(file.text, Path(workspace.folders.project_config), comments=True)
        merged = own | {key: value for key, value in preset.items() if key not in own}
        merged["routes"] = [*as_list(own.get("routes")), *preset["routes"]]
        return rewrite(file.text, merged, file.line_end, is_compact=True)

    with taking_turns(workspace.folders):
        _, changes = edited_config(workspace, {scope: edit})
        carry_out(changes, workspace.folders, dry_run=False, as_json=False)
