"""Keep a pack's hints from naming a command that one of the user's own rules turns away."""

import re

from router.config.lint_matches import catches
from router.model.config import Route


def drop_overruled_hints(routes: list[Route]) -> None:
    """Take each such sentence out of the `how` of the packs' rungs. The rungs themselves stay."""
    own = [route for route in routes if not route["pack"] and route["mode"] not in ("off", "ask")]

    def is_overruled(sentence: str) -> bool:
        return any(catches(route, command) for command in re.findall("`([^`]+)`", sentence) for route in own)

    for rung in (rung for route in routes if route["pack"] for rung in route["preferences"]):
        sentences = re.split(r"(?<=\.) (?=[A-Z])", rung["how"])
        rung["how"] = " ".join(sentence for sentence in sentences if not is_overruled(sentence))
