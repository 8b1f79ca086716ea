"""Make up the name of a rule that the user has not named, such as `no-git-push-on-main`."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import count

from router.front.codec import Json

_OPENINGS = {"never": "no", "ask": "ask"}
_LONGEST_NAME = 60


def default_name(route: Json, taken: Collection[str]) -> str:
    """Return a name that says what a written route is about, and that is not one of those taken."""
    name = _slug(_words(route)) or "rule"
    candidates = [name]
    for rung in route.get("preferences", []):
        candidates.append(_slug([name, "to", rung.get("command") or rung["tool"]]))
    for candidate in candidates:
        if candidate not in taken:
            return candidate
    return next(f"{name}-{number}" for number in count(2) if f"{name}-{number}" not in taken)


def _words(route: Json) -> list[str]:
    match = route["match"]
    words = [_OPENINGS.get(route.get("mode", ""), ""), *match.get("tools", []), *match.get("programs", [])]
    if match.get("reads") and "tools" not in match:
        words.append("reading")
    words.append(match.get("files", ""))
    for glob in match.get("writes", []):
        words.append(glob)
        if "*." in glob:
            words.append("files")
    for joint, key in (("on", "branches"), ("in", "folders")):
        if key in match:
            words += [joint, *match[key]]
    if "after" in route:
        # "no-git-commit-after-make-lint" would say the opposite of the rule.
        words += ["without" if words[0] else "after", route["after"]]
    return words


def _slug(words: list[str]) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", " ".join(words).lower()))
    if len(slug) > _LONGEST_NAME:
        return slug[:_LONGEST_NAME].rsplit("-", 1)[0]
    return slug
