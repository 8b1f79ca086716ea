"""Whether a call fits the `match` of a user's own route."""

from __future__ import annotations

from router.base.paths import absolute, matches_glob
from router.base.urls import Url
from router.classify.call import named_path, place_of, shell_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import Analysis, Place
    from router.config.compiled import Config
    from router.model.config import Match
    from router.model.tools import ToolCall
    from router.shell.command import Command

_QUOTING = str.maketrans("", "", "'\"\\")


class Matched:
    """What fitted: for a shell, one simple command and the arguments that follow the matched words."""

    __slots__ = ("arguments", "command", "paths", "urls", "words")

    def __init__(self, command: Command | None, words: list[str], paths: list[str], urls: list[str]) -> None:
        self.command = command
        self.words = words
        self.arguments = command.args[max(len(words) - 1, 0) :] if command else []
        self.paths = paths
        self.urls = urls

    @property
    def operands(self) -> list[str]:
        return [argument for argument in self.arguments if not argument.startswith("-")]

    @property
    def flags(self) -> list[str]:
        return [argument for argument in self.arguments if argument.startswith("-")]


def needs_parse(match: Match, command: str, tool: str, config: Config) -> bool:
    """The cheap test: false only when no part of `command` can fit."""
    if match["tools"] and not config.covers(match["tools"], tool):
        return False
    text = command.translate(_QUOTING)
    if match["programs"]:
        return any(all(word in text for word in program.split()) for program in match["programs"])
    return "://" in text if match["hosts"] else True


def find_match(
    match: Match, call: ToolCall, analysis: Analysis, config: Config, place: Place
) -> Matched | None:
    if match["tools"] and not config.covers(match["tools"], call.tool):
        return None
    if shell_command(call, config):
        place = place_of(call, config, place)
        candidates = [found for command in analysis.commands for found in _in_command(match, command, place)]
    elif match["programs"]:
        return None
    else:
        path = named_path(call, config, place.cwd)
        urls = [url] if isinstance(url := call.input.get("url"), str) else []
        candidates = [Matched(None, [], [path] if path else [], urls)]
    return next((found for found in candidates if _fits(match, found, place)), None)


def _in_command(match: Match, command: Command, place: Place) -> list[Matched]:
    argv, results = [command.program, *command.args], []
    for words in [program.split() for program in match["programs"]] or [[command.program]]:
        if argv[: len(words)] == words:
            found = Matched(command, words, [], [word for word in command.args if "://" in word])
            operands = [word for word in found.operands if word not in found.urls]
            found.paths = [*(absolute(word, command.cwd or place.cwd) for word in operands), *command.files]
            results.append(found)
    return results


def _fits(match: Match, found: Matched, place: Place) -> bool:
    if match["hosts"]:
        from router.classify.systems import host_matches

        if not any(host_matches(match["hosts"], Url(url).authority) for url in found.urls):
            return False
    if match["paths"] and not any(
        matches_glob(pattern, path, place.project) for pattern in match["paths"] for path in found.paths
    ):
        return False
    if match["flags"] is not None and not all(_is_allowed(flag, match["flags"]) for flag in found.flags):
        return False
    return match["operands"] in ("any", "some" if found.operands else "none")


def _is_allowed(flag: str, allowed: list[str]) -> bool:
    is_cluster = len(flag) > 1 and not flag.startswith("--")
    return flag.partition("=")[0] in allowed or (
        is_cluster and all(f"-{letter}" in allowed for letter in flag[1:])
    )
