"""Whether a call fits the `match` of a route."""

from __future__ import annotations

from router.base.codec import encode
from router.base.paths import absolute, matches
from router.classify.call import named_path, place_of, shell_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from router.classify.command_line import CommandLine, Flag
    from router.classify.work import Analysis, Place
    from router.config.compiled import Config
    from router.model.config import Match, Route
    from router.model.tools import ToolCall
    from router.shell.command import Command

    # Whether a path fits one of a rule's globs.
    FitsGlobs = Callable[[list[str], str], bool]

_MOST_MATCHES = 16
_ASKS_ABOUT_ITSELF = ("--help", "--version")


class Matched:
    """What fitted: the call as a whole, or one simple command of it."""

    __slots__ = ("line", "paths", "problem", "urls")

    def __init__(
        self, line: CommandLine | None, paths: list[str], urls: list[str], problem: str = ""
    ) -> None:
        self.problem = problem  # why it can't be told whether the call fits; then nothing else is known
        self.line = line
        self.paths = paths
        self.urls = urls


def find_matches(
    route: Route, call: ToolCall, analysis: Analysis, config: Config, place: Place, fits: FitsGlobs
) -> list[Matched]:
    """Raises SlowPattern."""
    matcher = _Matcher(route, call, analysis, config, place_of(call, config, place), fits)
    return matcher.matches(route["match"])[:_MOST_MATCHES] if route["match"] else []


class _Matcher:
    __slots__ = ("analysis", "call", "config", "fits_globs", "place", "valued")

    def __init__(
        self, route: Route, call: ToolCall, analysis: Analysis, config: Config, place: Place, fits: FitsGlobs
    ) -> None:
        self.fits_globs = fits
        self.valued = route["valued"]
        self.call = call
        self.analysis = analysis
        self.config = config
        self.place = place

    def matches(self, match: Match) -> list[Matched]:
        is_about_commands = match["programs"] or match["hosts"] or match["paths"] or match["arguments"]
        if shell_command(self.call, self.config) and (is_about_commands or not match["writes"]):
            found = (self._in_command(match, command) for command in self.analysis.commands if command.name)
            return [each for each in found if each]
        whole = self._whole_call()
        if match["writes"]:
            whole.paths = self._written(match["writes"])
        return [whole] if not match["programs"] and self._fits(match, whole) else []

    def _whole_call(self) -> Matched:
        path, url = named_path(self.call, self.config, self.place.cwd), self.call.input.get("url")
        return Matched(None, [path] if path else [], [url] if isinstance(url, str) else [])

    def _written(self, globs: list[str]) -> list[str]:
        return [path for work in self.analysis.local for path in work.paths if self.fits_globs(globs, path)]

    def _in_command(self, match: Match, command: Command) -> Matched | None:
        from router.classify.command_line import read_line

        for words in match["programs"] or [command.program]:
            if not words.split() or not (line := read_line(command, words, self.valued)):
                continue
            urls = [str(word) for word in command.words if "://" in word]
            paths = [
                absolute(word, command.cwd or self.place.cwd) for word in line.operands if word not in urls
            ]
            found = Matched(line, paths + [path for path in command.files if path != "/dev/null"], urls)
            if (
                line.arguments[:1] != ["help"]
                and not line.has(*_ASKS_ABOUT_ITSELF)
                and self._fits(match, found)
            ):
                return found
        return None

    def _fits(self, match: Match, found: Matched) -> bool:
        line, call = found.line, self.call
        if match["tools"] and not self.config.covers(match["tools"], call.tool):
            return False
        if match["hosts"] and not _is_on_hosts(match["hosts"], found.urls):
            return False
        if match["paths"] and not any(self.fits_globs(match["paths"], path) for path in found.paths):
            return False
        if match["writes"] and not self._written(match["writes"]):
            return False
        if not all(
            key in call.input and _fits_any(tests, call.input[key]) for key, tests in match["input"].items()
        ):
            return False
        if match["arguments"] and not (
            line and any(_fits_any(match["arguments"], word) for word in line.arguments)
        ):
            return False
        if (
            match["flags"] is not None
            and line
            and not all(_is_allowed(flag, match["flags"]) for flag in line.flags)
        ):
            return False
        if match["operands"] not in ("any", "some" if line and line.operands else "none"):
            return False
        return not any(self._exempts(exception, found) for exception in match["except"])

    def _exempts(self, exception: Match, found: Matched) -> bool:
        if exception["programs"]:
            return bool(found.line and self._in_command(exception, found.line.command))
        return self._fits(exception, found)


def _is_on_hosts(hosts: list[str], urls: list[str]) -> bool:
    from router.base.urls import Url
    from router.classify.systems import host_matches

    return any(host_matches(hosts, Url(url).authority) for url in urls)


def _fits_any(tests: list[str], value: object) -> bool:
    """A test is a text in which `*` is a wildcard, or `re:` and a regular expression to search for."""
    text = value if isinstance(value, str) else encode(value)
    return any(_searches(test[3:], text) if test.startswith("re:") else matches(test, text) for test in tests)


def _searches(pattern: str, text: str) -> bool:
    from router.base.patterns import searches

    return searches(pattern, text)


def _is_allowed(flag: Flag, allowed: list[str]) -> bool:
    return flag.name in allowed or flag.word.partition("=")[0] in allowed
