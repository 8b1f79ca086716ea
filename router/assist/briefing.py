"""A few lines on the best usable tools, so that the agent needs no redirect."""

from __future__ import annotations

from router.config.compiled import CLOUD_ROUTE
from router.engine.dry_run import looking_ahead
from router.engine.registry import describe_fix
from router.model.kinds import HEALTHY
from router.model.tools import BASH
from router.policy import samples
from router.policy.modes import is_quiet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.facts import LiveFacts

MAX_CHARACTERS = 800
_WAY_OUT = "If a call is redirected, use the tool that is named."
_NO_EVIDENCE = "tool-router is on. Change files with an edit tool, not through the shell."


def write_briefing(live: LiveFacts) -> str:
    facts = looking_ahead(live)
    lines = [*_preferences(facts), *_notes(facts)] if _has_evidence(facts) else []
    text = "tool-router: preferred tools, where you have them." if lines else _NO_EVIDENCE
    for line in lines:
        if len(f"{text}\n- {line}\n{_WAY_OUT}") <= MAX_CHARACTERS:
            text += f"\n- {line}"
    return f"{text}\n{_WAY_OUT}"


def _has_evidence(facts: LiveFacts) -> bool:
    return facts.roster.has_listing or (not facts.request.caller.agent and bool(facts.fresh_probes()))


def _preferences(facts: LiveFacts) -> list[str]:
    lines = []
    editors = dict.fromkeys(
        filter(None, (samples.best_for_edit("change", facts), samples.best_for_edit("write", facts)))
    )
    if editors:
        lines.append(f"Change files: {' or '.join(editors)}.")
    if runner := samples.best_for_code(facts):
        lines.append(f"Ad-hoc code: {runner}, in JavaScript where it can be.")
    routes = [route for route in facts.config.routes.values() if not is_quiet(route, facts)]
    for route in routes:
        if route["operation"] == CLOUD_ROUTE:
            servers = filter(facts.roster.tools_of, facts.config.system_of_server)
            for system in filter(None, map(facts.config.system_of, servers)):
                if prefix := samples.usable_system_prefix(system, facts):
                    first = (
                        "; read an object before changing it"
                        if system["stored"] and route["downloadFirst"]
                        else ""
                    )
                    lines.append(f"Change {system['title']}: {prefix}{first}.")
        elif route["match"]:
            best = next((step for step, is_usable in samples.survey_route(route, facts) if is_usable), None)
            if best and (best["tool"] != BASH or "variant" in best):
                lines.append(f"{route['operation']}: {best.get('variant') or best['tool']}.")
    return lines


def _notes(facts: LiveFacts) -> list[str]:
    """The newest remembered fix of each tool that this agent has."""
    if not facts.config.registry["enabled"]:
        return []
    notes = []
    for tool, entry in reversed(facts.memory.registry.items()):
        if entry["fixes"] and (health := facts.roster.health_of(tool)).state == HEALTHY:
            notes.append(f"{health.name}: {describe_fix(next(reversed(entry['fixes'].values())))}.")
    return notes
