from __future__ import annotations

from dataclasses import asdict

import typer

from router.base.errors import UserError
from router.cli.context import AsJson, dry_world
from router.cli.output import say, show_findings, show_json
from router.config.lint import ERROR, Finding
from router.reports import setup_checks


def check_setup(as_json: AsJson = False) -> None:
    """Run the installed hooks for real, and name each problem with its fix.

    Use after installing, or when nothing is redirected. Exits 0 when routing works, 1 when it doesn't.

    Example: tool-router check-setup
    """
    try:
        findings = setup_checks.check_setup(dry_world())
    except UserError as error:
        findings = [Finding(ERROR, f"the config is broken: {error}", error.hint)]
    works = all(finding.level != ERROR for finding in findings)
    if as_json:
        show_json({"works": works, "findings": list(map(asdict, findings))})
    else:
        show_findings(sorted(findings, key=lambda finding: (bool(finding.fix), finding.level == ERROR)))
        say("\nRouting works." if works else "\nRouting does not work.", "bold")
    raise typer.Exit(0 if works else 1)
