from __future__ import annotations

from typing import TypedDict

from router.assist.pack_advice import fitting_packs
from router.cli.context import AsJson, chosen, dry_facts
from router.cli.output import progress_bar, say, show_json, show_table
from router.cli.replaying import new_replay
from router.config.layers import read_config
from router.config.packs import shipped_packs


class _Suggestion(TypedDict):
    name: str
    why: str
    calls: int
    summary: str


def suggest_packs(as_json: AsJson = False) -> None:
    """Name the packs that fit this project, and count the past calls that each would have changed.

    Use after installing. It goes by lockfiles, manifests and configured servers, and turns nothing on.

    Example: tool-router suggest-packs
    """
    facts = dry_facts()
    folders, reasons = facts.request.folders, fitting_packs(facts)
    files = chosen.setup.transcripts(folders)
    packs = {name: shipped_packs()[name] for name in reasons}
    suggestions: list[_Suggestion] = []
    with progress_bar("Replaying", len(packs) * sum(file.stat().st_size for file in files)) as advance:
        for name, pack in packs.items():
            replay = new_replay(read_config(folders, packs=[name]), folders, None)
            for file in files:
                replay.add_file(file, advance)
            calls = sum(replay.by_route[route.operation] for route in pack.routes)
            suggestions.append({"name": name, "why": reasons[name], "calls": calls, "summary": pack.summary})
    suggestions.sort(key=lambda each: -each["calls"])
    if as_json:
        show_json(suggestions)
    elif suggestions:
        show_table(
            ["Pack", "Past calls", "Why"],
            ([each["name"], each["calls"] if files else "-", each["why"]] for each in suggestions),
        )
        say(f"\nTo turn them on: tool-router add-pack {' '.join(each['name'] for each in suggestions)}")
    else:
        say("No further pack fits this project. `tool-router list-packs` shows them all.")
