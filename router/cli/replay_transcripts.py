from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from router.base.errors import UserError
from router.cli.context import (
    AsJson,
    Healthy,
    HostOption,
    chosen,
    current_config,
    project_folders,
    server_names,
)
from router.cli.output import progress_bar, say, show_counts, show_json
from router.cli.replaying import new_replay, transcripts_in
from router.hosts import DEFAULT_HOST


def replay_transcripts(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Transcripts, or folders of them; the default is this project's."),
    ] = None,
    config_file: Annotated[
        Path | None, typer.Option("--config", metavar="FILE", help="A config to try on top of yours.")
    ] = None,
    healthy: Healthy = None,
    show_commands: Annotated[
        bool,
        typer.Option("--show-commands", help="Give whole commands as examples, with any secret in them."),
    ] = False,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """Show what the hooks would have done in past sessions.

    Use before installing, or before changing a route. It touches no state. Not for what they did: use
    show-stats.

    Example: tool-router replay-transcripts --healthy morph,desktop-commander
    """
    folders = project_folders()
    config = current_config(folders, config_file)
    files = list(dict.fromkeys(file for path in paths or () for file in transcripts_in(path)))
    if not paths and not (files := chosen.setup.transcripts(folders)):
        raise UserError(
            f"this project has no transcripts in {folders.host}",
            "give the path of a .jsonl transcript, or of a folder",
        )

    replay = new_replay(config, folders, server_names(healthy, config), show_commands)
    with progress_bar("Replaying", sum(file.stat().st_size for file in files)) as advance:
        for file in files:
            replay.add_file(file, advance)
    report = replay.report()
    if as_json:
        show_json(report)
        return
    share = report["redirects"] / max(report["calls"], 1)
    say(
        f"Transcripts: {report['files']}. Calls: {report['calls']}. "
        f"Broken lines skipped: {report['brokenLines']}."
    )
    say(f"Would redirect: {report['redirects']} ({share:.1%}). Would advise: {report['advised']}.")
    show_counts(report["classes"], "Calls by class")
    if report["rules"]:
        say("\nNoisiest rules", "bold")
    for rule in report["rules"]:
        say(f"{rule['count']:>6}  {rule['from']} -> {rule['to']} ({rule['route']})")
        for example in rule["examples"]:
            say(f"          {example}", "dim")
