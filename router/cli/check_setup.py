from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict

import typer

from router.base.errors import UserError
from router.cli.context import AsJson, HostOption, chosen, dry_facts
from router.cli.output import say, show_findings, show_json
from router.engine.facts import LiveFacts
from router.hosts import DEFAULT_HOST
from router.model.finding import ERROR, Finding
from router.reports import setup_checks
from router.reports.missed_rules import missed_rules


def check_setup(host: HostOption = DEFAULT_HOST, as_json: AsJson = False) -> None:
    """Run the installed hooks or plugin for real, and name each problem with its fix.

    Use after installing, or when nothing is redirected. Exits 0 when routing works, 1 when it doesn't.

    Example: tool-router check-setup
    """
    try:
        findings = list(_findings(dry_facts()))
    except UserError as error:
        findings = [Finding(ERROR, f"the config is broken: {error}", error.hint)]
    works = all(finding.level != ERROR for finding in findings)
    transport = chosen.setup.live_transport(findings) if works else "none"
    if as_json:
        show_json({"works": works, "transport": transport, "findings": list(map(asdict, findings))})
    else:
        show_findings(sorted(findings, key=lambda finding: (bool(finding.fix), finding.level == ERROR)))
        say(
            f"\nRouting works. The live transport is the {transport}."
            if works
            else "\nRouting does not work.",
            "bold",
        )
    raise typer.Exit(0 if works else 1)


def _findings(facts: LiveFacts) -> Iterator[Finding]:
    yield from chosen.setup.check_install(facts)
    yield from setup_checks.check_state(facts)
    yield from setup_checks.check_config(facts, chosen.setup.OTHER_TOOLS)
    yield from chosen.setup.check_docs(facts)
    yield from setup_checks.check_programs(facts)
    yield from setup_checks.check_rungs(facts)
    active = [route for route in facts.config.routes.values() if facts.mode(route) != "off"]
    yield from missed_rules(active, facts)
    for tool, role in setup_checks.stand_ins(facts):
        yield from chosen.setup.check_tool(tool, role, facts)
