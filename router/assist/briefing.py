"""A few lines on the best usable tools, so that the agent needs no redirect."""

from __future__ import annotations

from router import samples
from router.assist.registry import describe_fix, registry
from router.config.compiled import BUILT_IN_ROUTES
from router.dry_run import looking_ahead
from router.policy.decision import HEALTHY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.dry_run import DryWorld
    from router.world import World

MAX_CHARACTERS = 800
_WAY_OUT = "If a call is redirected, use the tool that is named."
_NO_EVIDENCE = "tool-router is on. Change files with an edit tool, not through the shell."


def briefing(live: World) -> str:
    if not live.speaks():
        return ""
    world = looking_ahead(live)
    lines = [*_preferences(world), *_notes(world)] if _has_evidence(world) else []
    text = "tool-router: preferred tools, where you have them." if lines else _NO_EVIDENCE
    for line in lines:
        if len(f"{text}\n- {line}\n{_WAY_OUT}") <= MAX_CHARACTERS:
            text += f"\n- {line}"
    return f"{text}\n{_WAY_OUT}"


def _has_evidence(world: DryWorld) -> bool:
    return world.roster.has_listing or (not world.caller.agent and bool(world.fresh_probes()))


def _preferences(world: DryWorld) -> list[str]:
    lines = []
    editors = dict.fromkeys(
        filter(None, (samples.best_for_edit(action, world) for action in ("change", "write")))
    )
    if editors:
        lines.append(f"Change files: {' or '.join(editors)}.")
    if runner := samples.best_for_code(world):
        lines.append(f"Ad-hoc code: {runner}, in JavaScript where it can be.")
    routes = [route for route in world.config["routes"].values() if not world.is_quiet(route)]
    for route in routes:
        if route["operation"] == BUILT_IN_ROUTES["cloud-modify"]:
            for system in world.config["systems"].values():
                if prefix := samples.usable_system_prefix(system, world):
                    first = (
                        "; read an object before changing it"
                        if system["stored"] and route["downloadFirst"]
                        else ""
                    )
                    lines.append(f"Change {system['title']}: {prefix}{first}.")
        elif route["match"]:
            best = next((step for step in samples.survey_route(route, world) if step["usable"]), None)
            if best and (best["tool"] != "Bash" or "variant" in best):
                lines.append(f"{route['operation']}: {best.get('variant') or best['tool']}.")
    return lines


def _notes(world: DryWorld) -> list[str]:
    """The newest remembered fix of each tool that this agent has."""
    if not world.config["registry"]["enabled"]:
        return []
    notes = []
    for tool, entry in reversed(registry(world.store).items()):
        if entry["fixes"] and (standing := world.roster.standing(tool)).state == HEALTHY:
            notes.append(f"{standing.name}: {describe_fix(next(reversed(entry['fixes'].values())))}.")
    return notes
