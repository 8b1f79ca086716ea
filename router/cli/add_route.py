from __future__ import annotations

import re
from typing import Annotated

import typer

from router.base.codec import Json
from router.base.errors import UserError
from router.cli.changes import carry_out
from router.cli.config_files import edited_config, warn_of_missed_rules, warn_of_unmatched_tools
from router.cli.context import (
    AsJson,
    DryRun,
    Scope,
    ScopeOption,
    chosen,
    current_config,
    project_folders,
    request_in,
)
from router.cli.output import complain, say
from router.config.compiled import Config
from router.config.lint import lint_config
from router.config.textfile import TextFile
from router.engine.dry_run import DryFacts
from router.engine.judging import find_jobs, judge
from router.install.config_edit import items_of, with_item
from router.install.turns import taking_turns
from router.model.finding import ERROR
from router.model.folders import Folders
from router.model.tools import BASH, split_tool
from router.policy.decide import decide


def add_route(
    program: Annotated[
        str, typer.Argument(help='A command\'s first words, such as "npm install", or a tool.')
    ],
    use: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="The command or the tool to use instead.")
    ] = None,
    message: Annotated[
        str, typer.Option(metavar="TEXT", help="Why. Without --use, the rule only says this.")
    ] = "",
    no_arguments: Annotated[
        bool, typer.Option("--no-arguments", help="The replacement takes no arguments.")
    ] = False,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="The route's operation.")] = None,
    scope: ScopeOption = Scope.PROJECT,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Write one rule into the config, and show what it will do.

    Use for a preference that no pack has. The file keeps its comments and its layout.

    Example: tool-router add-route pytest --use "just test"
    """
    program, use = " ".join(program.split()), use and use.strip()
    if not program or not (use or message):
        raise UserError(
            "a rule needs a program, and --use or --message",
            'try: tool-router add-route pytest --use "just test"',
        )
    folders = project_folders()
    operation = (name or "-".join(re.findall(r"[a-z0-9]+", program.lower()))).strip().lower()
    with taking_turns(folders, dry_run):
        known = current_config(folders)
        route = _route(operation, program, use or "", message, no_arguments, known)
        config, changes = edited_config(folders, scope, lambda file: _with_route(file, route, known))
        before = lint_config(known, {}, chosen.setup.OTHER_TOOLS)
        findings = [
            finding for finding in lint_config(config, {}, chosen.setup.OTHER_TOOLS) if finding not in before
        ]
        if error := next((finding for finding in findings if finding.level == ERROR), None):
            raise UserError(f"nothing was changed: {error.problem}", error.fix)
        carry_out(changes, folders, dry_run, as_json)
    for finding in findings:
        complain(finding.problem, finding.fix, "warning")
    warn_of_missed_rules([config.routes[operation]], config, folders)
    if not as_json:
        _show_effect(program, _is_tool(program, known), _is_tool(use or "", known), config, folders)
    if not dry_run:
        warn_of_unmatched_tools(config, folders)


def _is_tool(text: str, config: Config) -> bool:
    return bool(split_tool(text)[0]) or config.is_catalogued(text) or text in chosen.setup.OTHER_TOOLS


def _route(operation: str, program: str, use: str, message: str, no_arguments: bool, known: Config) -> Json:
    kind = "tools" if _is_tool(program, known) else "programs"
    route: Json = {"operation": operation, "match": {kind: [program]}}
    if message:
        route["message"] = message
    if use:
        rung: Json = {"tool": use} if _is_tool(use, known) else {"tool": BASH, "command": use}
        if no_arguments:
            rung["translate"] = {"takesArguments": False}
        route["preferences"] = [rung]
    return route


def _with_route(file: TextFile, route: Json, known: Config) -> str:
    # A killed command may have written this very route, and must be able to finish its work.
    if route in items_of(file.text, "routes"):
        return file.text
    if route["operation"] in known.routes:
        raise UserError(
            f'there is a route named "{route["operation"]}" already',
            "change it in the config, or give another --name",
        )
    return with_item(file.text, "routes", route, file.line_end)


def _show_effect(program: str, is_tool: bool, names_a_tool: bool, config: Config, folders: Folders) -> None:
    request = request_in(folders)
    facts = DryFacts(request, config, chosen.host.view(request, config))
    # The sample's file isn't there, and a tool that reads files is named only for one that is.
    facts.sees_files = not names_a_tool
    for text in [program] if is_tool else [program, f"{program} FILE"]:
        call = chosen.host.make_call(*((program, {}) if is_tool else (BASH, {"command": text})))
        decision = judge(call, facts)
        # The new rule comes first, and a pack's may be the last to pass the call.
        steps = (step for job in find_jobs(call, facts)[1] for step in decide(job).trace)
        skipped = "; ".join(dict.fromkeys(step["reason"] for step in steps if step["verdict"] == "skipped"))
        say(f"\n{text}", "bold")
        say(decision.message or f"It passes for now: {skipped or decision.reason or 'no route covers it'}.")
