from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from router.base.errors import UserError
from router.cli.context import AsJson, chosen, current_config, project_folders, request_in
from router.cli.output import say, show_findings, show_json
from router.config.files import project_files
from router.config.layers import read_layer, read_user_config
from router.config.lint import lint_config
from router.config.trust import overruled_keys
from router.health.evidence import probed_tools
from router.model.finding import ERROR, WARNING, Finding
from router.model.folders import Folders
from router.state.health import health_cache
from router.state.store import Store


def validate_config(
    file: Annotated[
        Path | None, typer.Argument(help="A file to check on top of the config in force.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too, as in CI.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check the config; exit 1 on an error.

    Finds bad keys, unknown tools, unreachable rungs, cycles and blocked prerequisites. Not for the
    install as a whole: use check-setup.

    Example: tool-router validate-config
    """
    folders = project_folders()
    try:
        findings = _findings(folders, file)
    except UserError as error:
        if not as_json:
            raise
        findings = [Finding(ERROR, str(error), error.hint)]
    is_valid = not any(strict or finding.level == ERROR for finding in findings)
    layers = [
        path
        for path in (folders.user_config, *project_files(folders), str(file or ""))
        if Path(path).is_file()
    ]
    if as_json:
        show_json({"valid": is_valid, "layers": layers, "findings": list(map(asdict, findings))})
    else:
        show_findings(findings)
        if is_valid:
            say(f"The config is valid: {', '.join(['the default', *layers])}.")
    raise typer.Exit(0 if is_valid else 1)


def _findings(folders: Folders, file: Path | None) -> list[Finding]:
    config = current_config(folders, file)
    findings = lint_config(
        config, probed_tools(health_cache(Store(folders.state, dry=True))), chosen.setup.OTHER_TOOLS
    )
    trusted = read_user_config(folders)
    for path in filter(None, (*project_files(folders), str(file or ""))):
        for key in overruled_keys(read_layer(Path(path)), trusted) if path != folders.user_config else ():
            findings.append(
                Finding(WARNING, f"{path}: {key} is ignored here", f"move it to {folders.user_config}")
            )
    if tools := chosen.setup.unmatched_tools(config, request_in(folders)):
        fix = "run `tool-router install-hooks` again, with --scope local for a route that isn't committed"
        findings.append(Finding(WARNING, f"the installed matcher doesn't cover {', '.join(tools)}", fix))
    return findings
