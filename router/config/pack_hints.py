"""Keep a pack from telling the agent what one of the user's own rules turns away."""

import re

from router.config.lint_matches import catches
from router.config.rule_text import better_rungs
from router.model.config import Route


def mark_overruled(routes: list[Route]) -> None:
    """Mark each pack's rule whose calls, or whose replacements, a firm rule of the user's forbids."""
    bans = [route for route in routes if not route["pack"] and route["mode"] == "never"]

    def are_all_banned(commands: list[str]) -> bool:
        return bool(commands) and all(any(catches(ban, command) for ban in bans) for command in commands)

    for route in routes:
        if route["pack"] and route["match"] and bans:
            programs = route["match"]["programs"]
            commands = [rung["command"] or "" for rung in better_rungs(route)]
            replacements = [command.replace("{}", words) for command in commands for words in programs]
            route["isOverruled"] = are_all_banned(programs) or are_all_banned(replacements)


def drop_overruled_hints(routes: list[Route]) -> None:
    """Take each such sentence out of the `how` of the packs' rungs. The rungs themselves stay."""
    own = [route for route in routes if not route["pack"] and route["mode"] not in ("off", "ask")]

    def is_overruled(sentence: str) -> bool:
        return any(catches(route, command) for command in re.findall("`([^`]+)`", sentence) for route in own)

    for rung in (rung for route in routes if route["pack"] for rung in route["preferences"]):
        sentences = re.split(r"(?<=\.) (?=[A-Z])", rung["how"])
        rung["how"] = " ".join(sentence for sentence in sentences if not is_overruled(sentence))
