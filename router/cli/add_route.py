"""The command `add-route`, which writes one rule into the config and shows its effect."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from router.cli.changes import (
    Edit,
    carry_out,
    config_for_scope,
    config_path,
    edited_config,
    warn_of_missed_rules,
    warn_of_unmatched_tools,
)
from router.cli.context import AsJson, ConfigScope, DryRun, ScopeOption, Workspace, find_workspace
from router.cli.output import say, warn
from router.cli.rewrites import Agrees, seek_agreement
from router.cli.route_edits import with_route, with_routes_on
from router.cli.rule_gaps import warn_of_gaps
from router.cli.rule_names import default_name
from router.cli.rule_options import RuleOptions, never_fires, written_route
from router.cli.rule_trial import RuleTrial
from router.config.layers import read_config
from router.config.lint import lint_config
from router.config.lint_matches import why_it_never_fires, wider_rules
from router.config.origins import Layer, own_layers
from router.config.packs import shipped_packs
from router.config.rule_text import rule_in_words
from router.config.textfile import read_text
from router.front.codec import Json
from router.front.config import Config
from router.front.errors import UserError
from router.hosts.common.setup import OTHER_TOOLS
from router.install.changes import taking_turns
from router.model.setup import ERROR, Finding


def _option(name: str, metavar: str | None, description: str) -> Any:
    return typer.Option(name, metavar=metavar, help=description, show_default=False)


def add_route(
    subject: Annotated[
        str,
        typer.Argument(
            metavar="COMMAND",
            show_default=False,
            help='A command\'s first words and any flags, such as "git push --force", '
            "or a tool, such as WebSearch. * is a wildcard. With --path you may leave it out.",
        ),
    ] = "",
    use: Annotated[
        str,
        _option(
            "--use", "COMMAND", "The command or the tool to use instead. {} stands for the rule's command."
        ),
    ] = "",
    never: Annotated[
        bool, _option("--never", None, "Forbid it. No repeat of the call gets through.")
    ] = False,
    ask: Annotated[bool, _option("--ask", None, "Have the user asked each time.")] = False,
    after: Annotated[
        str, _option("--after", "COMMAND", "Allow it only once this has succeeded since the last change.")
    ] = "",
    message: Annotated[str, _option("--message", "TEXT", "The reason to give the agent.")] = "",
    branches: Annotated[
        list[str] | None, _option("--branch", "NAME", "Only where it acts on this git branch. Repeatable.")
    ] = None,
    folders: Annotated[
        list[str] | None, _option("--in", "DIR", "Only inside this folder of the project. Repeatable.")
    ] = None,
    exceptions: Annotated[
        list[str] | None,
        _option("--except", "COMMAND", "Exempt this command or tool, or with --path this glob. Repeatable."),
    ] = None,
    paths: Annotated[
        list[str] | None, _option("--path", "GLOB", "Cover every way to change these files. Repeatable.")
    ] = None,
    existing: Annotated[bool, _option("--existing", None, "With --path, only committed files.")] = False,
    new: Annotated[bool, _option("--new", None, "With --path, only new files.")] = False,
    reads: Annotated[bool, _option("--reads", None, "With --path, cover reading the files too.")] = False,
    passes_arguments: Annotated[
        bool, _option("--pass-arguments", None, "The replacement takes all of the command's arguments.")
    ] = False,
    no_arguments: Annotated[
        bool, _option("--no-arguments", None, "The replacement takes no arguments.")
    ] = False,
    mode: Annotated[
        str, _option("--mode", "MODE", "enforce, strict, rewrite, advise, shadow, off, never or ask.")
    ] = "",
    name: Annotated[
        str, _option("--name", "NAME", "The rule's name. Given alone, it turns that route on again.")
    ] = "",
    scope: ScopeOption = ConfigScope.PROJECT,
    yes: Agrees = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Add a rule of your own: a swap, a ban, a protected path, or a check that must come first.

    This writes the rule into your config with two examples, and shows a call that it stops and one that it
    lets pass. The file keeps its comments and its layout. For a common preference, list-packs may have a
    ready-made rule.

    \b
    Some common rules:
      "git commit --no-verify" --never
      "git push" --ask
      "git push" --never --branch main
      "git stash" --never --except "git stash list"
      "git commit" --use "git commit -s"
      "git commit" --after "make lint"
      --path "dist/**" --use "npm run build"
      --path "migrations/**" --existing --never

    Example: tool-router add-route pytest --use "just test"
    """
    options = RuleOptions(
        subject=" ".join(subject.split()),
        never=never,
        ask=ask,
        mode=mode,
        branches=branches or [],
        exceptions=exceptions or [],
        paths=paths or [],
        folders=folders or [],
        existing=existing,
        new=new,
        reads=reads,
        use=use.strip(),
        passes_arguments=passes_arguments,
        no_arguments=no_arguments,
        after=after.strip(),
        message=message,
    )
    name = name.strip().lower()
    workspace = find_workspace()
    with taking_turns(workspace.folders, dry_run):
        before = workspace.config()
        edits: dict[ConfigScope, Edit] = {}
        if name not in before.routes or any(vars(options).values()):
            route = written_route(options, before, Path(workspace.folders.project))
            name, edits = _addition(route, name, scope, before, workspace)
        edits = edits or _turning_on(name, scope)
        # Adding a rule takes none away, so we skip the check for lost rules, which would compile the config
        # several times more.
        config, changes = edited_config(workspace, edits, may_lose_rules=True)
        findings = _new_findings(before, config)
        for finding in findings:
            if finding.level == ERROR:
                raise UserError(f"nothing was changed: {finding.problem}", finding.fix)
        carry_out(changes, workspace.folders, dry_run, as_json)

    for finding in findings:
        warn(finding.problem, finding.fix)
    added = config.routes[name]
    if added["mode"] == "off" and mode.strip().lower() != "off":
        warn(f"another layer keeps {name} off", "`tool-router list-routes` shows which")
    warn_of_missed_rules(workspace, [added], config)
    warn_of_gaps(added, Path(workspace.folders.project))
    if not dry_run:
        seek_agreement([name], config, workspace, yes, as_json)
    if not as_json and added["match"]:
        say(f"\nThe rule {name}: {rule_in_words(added)}")
        if any(vars(options).values()):
            RuleTrial(added, config, workspace).show()
    if not dry_run:
        warn_of_unmatched_tools(workspace, config)


def _turning_on(name: str, scope: ConfigScope) -> dict[ConfigScope, Edit]:
    """Return the edits that undo `remove-route`, both at a scope and in the user's local file."""
    return dict.fromkeys([scope, ConfigScope.LOCAL], lambda file: with_routes_on(file, [name]))


def _addition(
    route: Json, name: str, scope: ConfigScope, before: Config, workspace: Workspace
) -> tuple[str, dict[ConfigScope, Edit]]:
    """Return the rule's name, and the edit that adds it.

    There is no edit if the scope has the rule already.
    """
    path = config_path(workspace, scope)
    layers = own_layers(workspace.folders)
    twin = ""
    for layer in layers:
        if found := _twin_in(layer, route, name):
            twin = found
            # A killed command may have written this very rule, and its rerun must be able to finish.
            if layer.path == str(path) or scope == ConfigScope.LOCAL:
                return twin, {}
        elif layer.path == str(path) and (other := _twin_in(layer, route, "", ignoring="message")):
            raise UserError(
                f"the rule {other} is the same, apart from its name or its message", "change it in the config"
            )
    if name in before.routes and not twin:
        raise UserError(
            f'there is a route named "{name}" already', "change it in the config, or give another --name"
        )
    # A route with the name of a pack's route would merge with that, once the pack is turned on.
    taken = {written["operation"] for pack in shipped_packs().values() for written in pack.routes}
    taken.update(before.routes, *(layer.routes for layer in layers))
    if name in taken and name not in before.routes and not any(name in layer.routes for layer in layers):
        raise UserError(f'a pack has a route named "{name}"', "give another --name")
    name = name or twin or default_name(route, taken)
    route = {"operation": name} | route

    file = read_text(path)
    draft = read_config(workspace.folders, drafts={str(path): with_route(file, route)})
    # Rules are tried in their order, so a rule on `uv run` must stand before one on `uv`.
    ahead_of = wider_rules(draft.routes[name], draft)
    at_scope = config_for_scope(workspace.folders, scope, {str(path): with_route(file, route, ahead_of)})
    if reason := why_it_never_fires(at_scope.routes[name], at_scope):
        raise never_fires(reason, "correct the rule; `tool-router list-routes` shows those that you have")
    route["examples"] = RuleTrial(draft.routes[name], draft, workspace).examples()
    return name, {scope: lambda file: with_route(file, route, ahead_of)}


def _twin_in(layer: Layer, route: Json, name: str, ignoring: str = "") -> str:
    """Return the name under which a layer has this very rule, or an empty string.

    If a `name` is given, it must be that one. The key `ignoring` may differ.
    """
    blanks = dict.fromkeys(["operation", "examples", ignoring])
    for own_name, written in layer.routes.items():
        if written | blanks == route | blanks and name in ("", own_name):
            return own_name
    return ""


def _new_findings(before: Config, after: Config) -> list[Finding]:
    old_findings = lint_config(before, {}, OTHER_TOOLS)
    return [finding for finding in lint_config(after, {}, OTHER_TOOLS) if finding not in old_findings]
