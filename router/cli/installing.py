"""The commands that install the hooks or the plugin, check that they work, and remove them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import typer

from router.cli.changes import carry_out, config_for_scope, section_changes
from router.cli.context import AsJson, ConfigScope, DryRun, HostOption, ScopeOption, Workspace, find_workspace
from router.cli.offers import make_offers
from router.cli.output import say, show_findings, show_json, warn
from router.front.errors import UserError
from router.front.hosts import DEFAULT_HOST
from router.hosts.claude_code.plugin_install import finish_plugin, live_transport, plugin_changes
from router.hosts.common.setup import OTHER_TOOLS
from router.hosts.registry import instructions_of
from router.install.changes import taking_turns
from router.install.records import note_install
from router.model.setup import ERROR, Finding
from router.reports import setup_checks
from router.reports.rewriting_checks import check_rewriting
from router.reports.stale_rules import check_sources

NoDocs = Annotated[bool, typer.Option("--no-docs", help="Leave the agent's file of instructions alone.")]


def install_hooks(
    scope: ScopeOption = ConfigScope.PROJECT,
    dry_run: DryRun = False,
    no_docs: NoDocs = False,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """Add the hooks to your agent's settings.

    Each teammate runs this once. Run it again after you write a route for a new tool by hand. For the
    project's scope, it also writes the rules into the agent's instructions file. Your other settings stay.
    In a terminal, it ends by offering the rules that fit this project.

    Example: tool-router install-hooks --scope local --dry-run
    """
    workspace = find_workspace(host)
    setup = workspace.setup
    folders = workspace.folders
    _require_host_folder(workspace)
    with taking_turns(folders, dry_run):
        config = workspace.config() if scope == ConfigScope.LOCAL else config_for_scope(folders, scope)
        settings = setup.settings_change(folders, scope, config)
        changes = [settings]
        if scope == ConfigScope.PROJECT and not no_docs:
            changes += section_changes(setup, folders, config)
        if not dry_run:
            setup.install_launcher(folders)
            # We note the install first. After a kill, the next run could not tell who had made the file.
            is_new = not settings.path.exists()
            if is_new or scope not in setup.installed_scopes(folders):
                note_install(folders, settings.path, is_created=is_new)
        carry_out(changes, folders, dry_run, as_json)
    if dry_run or as_json:
        return
    say(f"The hooks are installed. `tool-router check-setup{workspace.host_option()}` tries them out.")
    if still_to_do := setup.after_install(folders, scope):
        say(still_to_do)
    make_offers(workspace, scope)


def _require_host_folder(workspace: Workspace) -> None:
    setup = workspace.setup
    if not workspace.folders.host:
        raise UserError(f"HOME is not set, so {setup.TITLE}'s folder is unknown", setup.FOLDER_HINT)


def uninstall_hooks(
    scope: ScopeOption = ConfigScope.PROJECT,
    dry_run: DryRun = False,
    no_docs: NoDocs = False,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """Remove the hooks from your agent's settings.

    This also takes our rules out of the agent's instructions file. Your config and the log stay.
    To pause the hooks instead, set TOOL_ROUTER_MODE=off.

    Example: tool-router uninstall-hooks --scope user
    """
    workspace = find_workspace(host)
    folders = workspace.folders
    with taking_turns(folders, dry_run):
        settings = workspace.setup.settings_change(folders, scope, None)
        changes = [settings]
        if scope == ConfigScope.PROJECT and not no_docs:
            changes += section_changes(workspace.setup, folders, None)
        carry_out(changes, folders, dry_run, as_json)
        if settings.removes and not dry_run:
            note_install(folders, settings.path, is_created=False)
    if as_json:
        return
    for other in workspace.for_every_host():
        if other.setup.name != host and other.setup.installed_scopes(other.folders):
            say(f"{other.setup.TITLE} keeps its hooks. To remove them too, add --host {other.setup.name}.")


def install_plugin(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Install the Claude Code plugin for all your projects.

    The plugin does the hooks' work with less delay. Installing it needs no network. Run this again after an
    upgrade. To share a setup with your team, use install-hooks instead.

    Example: tool-router install-plugin
    """
    workspace = find_workspace()
    folders = workspace.folders
    _require_host_folder(workspace)
    with taking_turns(folders, dry_run):
        changes = plugin_changes(folders, is_wanted=True)
        if not dry_run:
            workspace.setup.install_launcher(folders)
        carry_out(changes, folders, dry_run, as_json)
        if dry_run:
            return
        warning = finish_plugin(folders, is_wanted=True)
    if warning:
        warn(warning, "keep one of the two")
    if not as_json:
        say("The plugin loads with your next session. `tool-router check-setup` tries it out.")


def uninstall_plugin(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Remove the Claude Code plugin.

    This removes what install-plugin wrote. Your config and the log stay. For the hooks, use uninstall-hooks.

    Example: tool-router uninstall-plugin
    """
    workspace = find_workspace()
    folders = workspace.folders
    _require_host_folder(workspace)
    with taking_turns(folders, dry_run):
        changes = plugin_changes(folders, is_wanted=False)
        carry_out(changes, folders, dry_run, as_json)
    if not dry_run and (warning := finish_plugin(folders, is_wanted=False)):
        warn(warning, "run that command")
    elif not changes and not as_json:
        say("The plugin is not installed.")


def check_setup(
    host: HostOption = DEFAULT_HOST,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show a line for each preference.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check that routing works, and say how to fix it if not.

    This runs the installed hooks or the plugin for real. Use it after installing, or when nothing is being
    redirected. It exits with 0 when routing works, and with 1 when it doesn't.

    Example: tool-router check-setup
    """
    verdict = "Routing does not work."
    try:
        findings = list(_setup_findings(find_workspace(host), in_detail=verbose or as_json))
    except UserError as error:
        verdict = "Routing does not work as configured. Hooks use the last good config, if they have had one."
        findings = [Finding(ERROR, f"the config is broken: {error}", error.hint)]
    works = all(finding.level != ERROR for finding in findings)
    transport = "none"
    if works:
        transport = live_transport(findings)
        verdict = f"Routing works. The live transport is the {transport}."
    if as_json:
        show_json({"works": works, "transport": transport, "findings": list(map(asdict, findings))})
    else:
        # The worst comes last, where it is still on the screen.
        show_findings(sorted(findings, key=lambda finding: (bool(finding.fix), finding.level == ERROR)))
        say(f"\n{verdict}", "bold")
    if not works:
        raise typer.Exit(1)


def _setup_findings(workspace: Workspace, in_detail: bool) -> Iterator[Finding]:
    setup = workspace.setup
    facts = workspace.facts()
    of_install = list(setup.check_install(facts))
    yield from of_install
    yield from check_rewriting(facts, is_plugin_live=live_transport(of_install) == "plugin")
    yield from setup_checks.check_state(facts)
    yield from setup_checks.check_config(facts, OTHER_TOOLS)
    yield from check_sources(facts.config, workspace.folders)
    yield from instructions_of(setup, workspace.folders).check()
    yield from setup_checks.check_programs(facts)
    yield from setup_checks.check_rungs(facts, in_detail)
    active_routes = [route for route in facts.config.routes.values() if facts.mode(route) != "off"]
    yield from setup_checks.missed_rules(active_routes, facts)
    for tool, role in setup_checks.stand_ins(facts):
        yield from setup.check_tool(tool, role, facts)
