"""The command `replay-transcripts`. `suggest-packs` sets up its replays here too."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from router.cli.context import (
    AsJson,
    Healthy,
    HostOption,
    Workspace,
    environment,
    find_workspace,
    healthy_servers,
)
from router.cli.output import progress_bar, say, show_counts, show_json, show_table
from router.cli.stats import show_advice
from router.front.config import Config
from router.front.errors import UserError
from router.front.hosts import DEFAULT_HOST
from router.front.request import Request
from router.reports.replay import Replay, ReplayReport
from router.reports.worth import ModeAdvice, advice_on_modes

_PATH_HINT = "give the path of a .jsonl transcript, or of a folder"


def replay_transcripts(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Transcripts, or folders of them. The default is all of this project's."),
    ] = None,
    config_file: Annotated[
        Path | None, typer.Option("--config", metavar="FILE", help="A config file to try on top of yours.")
    ] = None,
    healthy: Healthy = None,
    show_commands: Annotated[
        bool,
        typer.Option("--show-commands", help="Show whole commands as examples, with any secrets in them."),
    ] = False,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """Show what the hooks would have done in past sessions.

    Use this before you install the hooks or change a rule. It estimates the turns that each rule would cost,
    and changes nothing. To see what the hooks really did, use show-stats.

    Example: tool-router replay-transcripts --healthy morph,desktop-commander
    """
    workspace = find_workspace(host)
    config = workspace.config(config_file)
    if paths:
        files = list(dict.fromkeys(file for path in paths for file in _transcripts_in(path)))
    else:
        files = workspace.setup.transcripts(workspace.folders)
        if not files:
            raise UserError(f"this project has no transcripts in {workspace.folders.host}", _PATH_HINT)
    replay = new_replay(workspace, config, healthy_servers(healthy, config), show_commands)
    with progress_bar("Replaying", sum(file.stat().st_size for file in files)) as advance:
        for file in files:
            replay.add_file(file, advance)
    report = replay.report()
    advice = list(advice_on_modes(report["routes"], report["calls"], workspace.facts_under(config)))
    if as_json:
        show_json({**report, "advice": advice})
    else:
        _show_report(report, advice)


def new_replay(
    workspace: Workspace, config: Config, healthy: list[str] | None = None, shows_commands: bool = False
) -> Replay:
    """Return a replay that takes the folder in which each session started for its project."""
    setup = workspace.setup

    def request_in(cwd: str) -> Request:
        if not cwd:
            return workspace.request()
        return Workspace(setup, setup.host.folders(cwd, environment)).request()

    return Replay(config, setup.TRANSCRIPT, request_in, setup.host.view, healthy, shows_commands)


def _transcripts_in(path: Path) -> list[Path]:
    if not path.exists():
        raise UserError(f"{path}: no such file or folder", _PATH_HINT)
    if path.is_dir():
        return sorted(file for file in path.rglob("*.jsonl") if file.is_file())
    return [path]


def _show_report(report: ReplayReport, advice: list[ModeAdvice]) -> None:
    rows = [
        [name, cost["redirects"], cost["rewrites"], cost["turns"], cost["turnsWithRewrite"]]
        for name, cost in report["routes"].items()
    ]
    show_table(["Rule", "Redirects", "Rewrites", "Turns lost", "With every rewrite"], rows)
    show_advice(advice)
    if rows:
        say("")
    share = report["redirects"] / max(report["calls"], 1)
    say(
        f"Transcripts: {report['files']}. Calls: {report['calls']}. "
        f"Broken lines skipped: {report['brokenLines']}."
    )
    say(f"Would redirect: {report['redirects']} ({share:.1%}). Would advise: {report['advised']}.")
    say(
        f"Would rewrite: {report['rewrites']}. Turns lost: {report['turns']}, "
        f"or {report['turnsWithRewrite']} if every rule that can were to rewrite."
    )
    show_counts(report["classes"], "Calls by class")
    if report["rules"]:
        say("\nNoisiest rules", "bold")
    for rule in report["rules"]:
        better = rule["replacement"] or rule["to"] or "stopped"
        say(f"{rule['count']:>6}  {rule['from']} -> {better} ({rule['route']})")
        for example in rule["examples"]:
            say(f"          {example}", "dim")
