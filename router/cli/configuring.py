"""The commands that start a config file, check it, and write its rules into the agent's instructions."""

from __future__ import annotations

import re
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from router.cli.changes import carry_out, config_path, hiding_local_config
from router.cli.consent import Yes, ask_to_lose, lost_firm_rules
from router.cli.context import AsJson, ConfigScope, HostOption, ScopeOption, Workspace, find_workspace
from router.cli.output import complain, say, show_findings, show_json
from router.config.layers import read_committed_config, read_layer, read_user_config
from router.config.lint import lint_config
from router.config.textfile import read_text
from router.config.trust import overruled_keys
from router.front.config_cache import project_files, shipped
from router.front.errors import UserError
from router.front.hosts import DEFAULT_HOST
from router.front.memory import health_cache, probed_tools
from router.front.request import Folders
from router.front.store import Store
from router.hosts.common.setup import OTHER_TOOLS
from router.hosts.registry import instructions_of
from router.install.changes import FileChange, check_links, taking_turns
from router.model.setup import ERROR, WARNING, Finding
from router.reports.examples import run_examples
from router.reports.stale_rules import check_sources

_SCHEMA_FILE = "tool-router.schema.json"


class Preset(StrEnum):
    MCP_FIRST = "mcp-first"
    BUILTIN_FIRST = "builtin-first"
    MINIMAL = "minimal"


_PRESET_FILES = {
    Preset.MCP_FIRST: "tool-router.json",  # This preset is the default config itself.
    Preset.BUILTIN_FIRST: "presets/builtin-first.json",
    Preset.MINIMAL: "presets/minimal.json",
}


def init_config(
    preset: Annotated[
        Preset, typer.Option(case_sensitive=False, help="Which kind of tool the routes prefer.")
    ] = Preset.MCP_FIRST,
    scope: ScopeOption = ConfigScope.PROJECT,
    force: Annotated[
        bool, typer.Option("--force", help="Replace an existing config file, and keep a backup of it.")
    ] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Start a config file from a preset.

    You need a file only to change the default routes by hand.

    Example: tool-router init-config --preset builtin-first
    """
    workspace = find_workspace()
    folders = workspace.folders
    path = config_path(workspace, scope)
    schema = path.with_name(_SCHEMA_FILE)
    if scope != ConfigScope.USER:
        check_links(schema, folders)
    source = Path(shipped("tool-router"))
    text = read_text(source / _PRESET_FILES[preset]).text
    schema_text = read_text(source / _SCHEMA_FILE).text
    with taking_turns(folders):
        before = read_text(path, lenient=True)
        if before.text not in ("", text) and not force:
            raise UserError(f"{path} exists", "pass --force to replace it; a backup is kept")
        if before.text not in ("", text) and not yes:
            ask_to_lose(_rules_lost_with(path, before.text, text, folders))
        changes = [
            FileChange(path, before, text, keeps_backup=True, discards=True),
            FileChange(schema, read_text(schema), schema_text, keeps_backup=True, discards=True),
        ]
        if scope == ConfigScope.LOCAL:
            changes += hiding_local_config(folders)
        carry_out(changes, folders, dry_run=False, as_json=as_json)
    if not as_json:
        say("After editing it, run `tool-router validate-config`, then `tool-router sync-docs`.")


def _rules_lost_with(path: Path, old_text: str, new_text: str, folders: Folders) -> dict[str, str]:
    """Return the firm and asking rules that replacing a file takes away."""
    try:
        return lost_firm_rules(folders, {str(path): new_text})
    except UserError:
        # Hooks go on with the last good config, so a broken file's rules may still be in force.
        if re.search(r'"mode"\s*:\s*"\s*(never|ask)', old_text, re.IGNORECASE):
            return {f"those in {path.name}": "The file can't be read, but it has a firm or an asking rule."}
        return {}


def validate_config(
    file: Annotated[Path | None, typer.Argument(help="A file to check on top of your config.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on a warning too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check the config for mistakes.

    This finds bad keys, unknown tools, preferences that can never be reached, routes that lead in a circle,
    and blocked prerequisites. It exits with 1 on an error. To check the whole install, use check-setup.

    Example: tool-router validate-config
    """
    workspace = find_workspace()
    try:
        findings = _config_findings(workspace, file)
    except UserError as error:
        if not as_json:
            raise
        findings = [Finding(ERROR, str(error), error.hint)]
    is_valid = not any(strict or finding.level == ERROR for finding in findings)
    paths = [workspace.folders.user_config, *_other_files(workspace, file)]
    layers = [path for path in paths if Path(path).is_file()]
    if as_json:
        show_json({"valid": is_valid, "layers": layers, "findings": list(map(asdict, findings))})
    else:
        show_findings(findings)
        if is_valid:
            say(f"The config is valid: {', '.join(['the default', *layers])}.")
    if not is_valid:
        raise typer.Exit(1)


def _other_files(workspace: Workspace, extra: Path | None) -> list[str]:
    """Return the config files that lie on top of the user's own."""
    paths = [path for path in project_files(workspace.folders) if path]
    if extra:
        paths.append(str(extra))
    return paths


def _config_findings(workspace: Workspace, extra: Path | None) -> list[Finding]:
    folders = workspace.folders
    config = workspace.config(extra)
    probed = probed_tools(health_cache(Store(folders.state, dry=True)))
    findings = lint_config(config, probed, OTHER_TOOLS)
    findings += check_sources(config, folders)
    trusted = read_user_config(folders)
    for path in _other_files(workspace, extra):
        if path == folders.user_config:
            continue
        for key in overruled_keys(read_layer(Path(path)), trusted):
            fix = f"move it to {folders.user_config}"
            findings.append(Finding(WARNING, f"{path}: {key} is ignored here", fix))
    if tools := workspace.setup.unmatched_tools(config, workspace.request()):
        fix = "run `tool-router install-hooks` again, with --scope local for a route that isn't committed"
        findings.append(Finding(WARNING, f"the installed matcher doesn't cover {', '.join(tools)}", fix))
    return findings


def test_routes(
    file: Annotated[Path | None, typer.Argument(help="A file to test on top of your config.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check that each rule does what its examples say.

    Use this in CI, and after you change a rule. It runs none of the examples' commands, and needs no program
    or server to be installed. It exits with 1 if an example gets another answer.

    Example: tool-router test-routes
    """
    workspace = find_workspace()
    results = list(run_examples(workspace.config(file), workspace.host))
    misses = [result for result in results if not result["ok"]]
    if as_json:
        show_json({"passed": len(results) - len(misses), "failed": len(misses), "examples": results})
    elif results:
        for miss in misses:
            say(f"{miss['route']}: {miss['call']}\n  expected: {miss['expected']}\n  got:      {miss['got']}")
        say(f"Examples: {len(results)}. Missed: {len(misses)}.")
    else:
        say('No route has "examples" yet.')
    if misses:
        raise typer.Exit(1)


def sync_docs(
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing, and exit with 1 if the file is out of date.")
    ] = False,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """Write the rules into your agent's instructions file.

    Use this after you edit the project's config by hand. It rewrites our section of CLAUDE.md, or of the file
    that your agent reads instead, and leaves the rest alone.

    Example: tool-router sync-docs --check
    """
    workspace = find_workspace(host)
    folders = workspace.folders
    with taking_turns(folders, is_dry=check):
        instructions = instructions_of(workspace.setup, folders)
        changes = instructions.changes(read_committed_config(folders))
        carry_out(changes, folders, dry_run=check, as_json=as_json)
    if check and any(change.is_needed for change in changes):
        hint = f"run `tool-router sync-docs{workspace.host_option()}`"
        if not instructions.has_section():
            hint = f"it has no generated section, which the plugin doesn't need; to add one, {hint}"
        complain(f"{changes[0].path.name} has drifted from the config", hint)
        raise typer.Exit(1)
