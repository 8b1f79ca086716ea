"""Decides whether a call fits the `match` of a rule.

The front calls `find_matches` for each rule that a call may fall under. Most calls fit none, and end there.
"""

from __future__ import annotations

from router.front.checkouts import fits_globs
from router.front.codec import encode
from router.front.config import FIRM_MODES
from router.front.paths import absolute, matches
from router.front.systems import host_matches
from router.front.urls import Url

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.analysis import Analysis
    from router.front.calls import ToolCall
    from router.front.classify.branches import BranchFinder
    from router.front.classify.command_line import CommandLine
    from router.front.context import Context
    from router.front.shell.command import Command, Word
    from router.model.config import Match, Route

    # A file that a call touches, the command that does so, if any, and whether that only reads it.
    Touch = tuple[str, Command | None, bool]

_UNKNOWN_BRANCH = "Its branch can't be told from its text, and may be one of those. Spell the branch out."
_UNKNOWN_FOLDER = "Its folder can't be told from its text, and may be one of those. Spell the folder out."
_UNKNOWN_CHECKOUT = "Its folder can't be told from its text, so its branch can't be. Spell the folder out."
_UNKNOWN_FILES = "Its folder can't be told from its text, so it may touch those files. Spell the folder out."


class Matched:
    """The part of a call that fits a rule: one simple command (`line`), or else the call as a whole."""

    __slots__ = ("changing", "doubt", "line", "paths", "problem", "reading", "urls")

    def __init__(
        self, line: CommandLine | None, paths: list[str], urls: list[str], problem: str = ""
    ) -> None:
        self.line = line
        self.paths = paths
        self.urls = urls
        self.problem = problem  # Why it can't be told whether the call fits. If set, the rest is empty.
        self.doubt = ""  # For a firm rule that holds because the call may fit it, sentences that say so.
        # For a rule on paths, the commands that change its files, and those that read them.
        self.changing: list[Command] = []
        self.reading: list[Command] = []


def find_matches(route: Route, call: ToolCall, analysis: Analysis, context: Context) -> list[Matched]:
    """Return each part of the call that fits the route's match. Raises SlowPattern."""
    if not route["match"]:
        return []
    matcher = _Matcher(route, call, analysis, context)
    return matcher.find(route["match"])


class _Matcher:
    """Holds one call against a route's match, and against that match's exceptions."""

    __slots__ = (
        "analysis",
        "branch_finder",
        "call",
        "config",
        "context",
        "is_firm",
        "place",
        "switches",
        "valued",
    )

    def __init__(self, route: Route, call: ToolCall, analysis: Analysis, context: Context) -> None:
        self.valued = route["valued"]
        self.switches = route["switches"]
        self.call = call
        self.analysis = analysis
        self.context = context
        self.config = context.config
        self.place = context.place.of(call)
        self.is_firm = route["mode"] in FIRM_MODES
        self.branch_finder: BranchFinder | None = None

    def fits_globs(self, globs: list[str], path: str) -> bool:
        return fits_globs(globs, path, self.context)

    def find(self, match: Match) -> list[Matched]:
        is_about_commands = match["programs"] or match["hosts"] or match["paths"] or match["arguments"]
        if self.call.command and (is_about_commands or not match["writes"]):
            results = [self._in_command(match, command) for command in self.analysis.commands if command.name]
            return [matched for matched in results if matched]
        whole = self._whole_call()
        if match["writes"]:
            touches = self._protected(match, whole)
            if not touches:
                return []
            whole.paths = list(dict.fromkeys(path for path, _, _ in touches))
            whole.changing = [command for _, command, reads in touches if command and not reads]
            whole.reading = [command for _, command, reads in touches if command and reads]
            match = match | {"writes": [], "except": []}  # These two have been checked file by file.
        if not match["programs"] and self._fits(match, whole):
            return [whole]
        return []

    def _whole_call(self) -> Matched:
        whole = Matched(None, [], [])
        if path := self.call.path:
            whole.paths.append(path)
        if isinstance(url := self.call.input.get("url"), str):
            whole.urls.append(url)
        return whole

    def _reading(self, assumed: str = "") -> Analysis:
        """Return the call's analysis with the well-known folders filled in, and `assumed` for any other."""
        if not self.analysis.commands:
            return self.analysis
        from router.front.classify.known_folders import with_known_folders  # It needs the parser.

        return with_known_folders(self.call.command, self.analysis, self.place, self.context.disk, assumed)

    def _placed(self, command: Command) -> Command:
        """Return a command of the call with the well-known folders filled in."""
        from router.front.classify.known_folders import same_command  # It needs the parser.

        return same_command(command, self.analysis, self._reading())

    def _placed_word(self, word: Word, command: Command) -> Word:
        return dict(zip(command.argv, self._placed(command).argv, strict=False)).get(word, word)

    def _protected(self, match: Match, matched: Matched) -> list[Touch]:
        """Return how the call touches the files of `writes`, without what an exception frees."""
        return [
            (path, command, reads)
            for path, command, reads in self._touched(match, matched)
            if not any(self._frees(exception, path, command) for exception in match["except"])
        ]

    def _touched(self, match: Match, matched: Matched, is_exception: bool = False) -> list[Touch]:
        """Return how the call touches the files of `writes`. A firm rule also asks how it may touch them."""
        if not self.analysis.commands or (match["editsOnly"] and not self.is_firm):
            # The suggestion for an edit is made from the classifier's own reading.
            return self._touched_in(self.analysis, match)
        from router.front.classify.known_folders import has_unknown_folder, same_command  # As above.

        readings = [self._reading()]
        if self.is_firm and not is_exception and any(map(has_unknown_folder, readings[0].commands)):
            readings += [self._reading(folder) for folder in (self.place.project, self.place.cwd)]
        touches: list[Touch] = []
        for reading in readings:
            found = self._touched_in(reading, match)
            if found and not touches and reading is not readings[0]:
                matched.doubt = _UNKNOWN_FILES
            for path, command, reads in found:
                touches.append((path, command and same_command(command, reading, self.analysis), reads))
        return touches

    def _touched_in(self, analysis: Analysis, match: Match) -> list[Touch]:
        touched: list[Touch] = []
        if match["editsOnly"]:
            edited = [path for work in analysis.local for path in work.paths]
            if match["files"] == "new":
                edited = [path for path in edited if not self.context.disk.exists(path)]
            touched += [(path, None, False) for path in edited if self.fits_globs(match["writes"], path)]
            if not match["reads"]:
                return touched
        from router.front.classify.protected import ProtectedFiles, effects_of  # Few rules need it.

        effects = effects_of(self.call, analysis, self.config, self.place, self.context.disk)
        if match["editsOnly"]:
            effects = [effect for effect in effects if effect.verb == "read"]
        found = ProtectedFiles(match, self.place, self.context.disk).touched_by(effects)
        return touched + [(path, effect.command, effect.verb == "read") for path, effect in found]

    def _frees(self, exception: Match, path: str, command: Command | None) -> bool:
        """Return whether an exception covers one file, or the one command that touches it."""
        if exception["writes"] and not self.fits_globs(exception["writes"], path):
            return False
        exception = exception | {"writes": []}
        if not exception["programs"]:
            return self._fits(exception, Matched(None, [path], []), is_exception=True)
        return command is not None and self._in_command(exception, command, is_exception=True) is not None

    def _in_command(self, match: Match, command: Command, is_exception: bool = False) -> Matched | None:
        # Imported here because a rule on a tool other than a shell needs nothing of the parser's package.
        from router.front.classify.command_line import reaches, read_line, read_own_line

        catalogue = self.config.flags
        for words in match["programs"] or [""]:
            if not match["programs"]:
                line = read_own_line(command, self.valued, catalogue)
            else:
                line = read_line(command, words, self.valued, False, catalogue, is_exception, self.switches)
                if line is None and self.is_firm and "=" in words.split()[0]:
                    line = self._with_earlier_variables(command, words, is_exception)
            if line is None or line.asks_for_help(surely=self.is_firm):
                continue
            if line.backs_out() and not is_exception and not match["arguments"]:
                continue
            if "|" in words and not reaches(command, words, self.analysis.commands, catalogue):
                continue
            folder = command.cwd or self.place.cwd
            urls = [str(word) for word in command.words if "://" in word]
            paths = [absolute(word, folder) for word in line.operands if word not in urls]
            paths += [path for path in command.files if path != "/dev/null"]
            if self.is_firm and match["paths"]:
                folder = self._placed(command).cwd or folder
                paths += [absolute(self._placed_word(word, command), folder) for word in line.operands]
            matched = Matched(line, paths, urls)
            if self._fits(match, matched, is_exception):
                return matched
        return None

    def _with_earlier_variables(self, command: Command, words: str, is_exception: bool) -> CommandLine | None:
        """Read a command for a rule such as `HUSKY=0 git commit`, where the call exports that variable."""
        from router.front.classify.command_line import read_line  # As above.
        from router.front.classify.variables import sets_variables, split_variables

        wanted, rest = split_variables(words)
        line = read_line(command, rest, self.valued, False, self.config.flags, is_exception, self.switches)
        if line is None or not sets_variables(line, wanted, self.analysis.commands):
            return None
        line.words = words
        line.is_loose = True
        return line

    def _fits(self, match: Match, matched: Matched, is_exception: bool = False) -> bool:
        """Return whether every key of the match holds, apart from `programs`, which the caller checks."""
        if match["tools"] and not self.config.covers(match["tools"], self.call.tool):
            return False
        hosts = (Url(url).authority for url in matched.urls)
        if match["hosts"] and not any(host_matches(match["hosts"], host) for host in hosts):
            return False
        if match["paths"] and not any(self.fits_globs(match["paths"], path) for path in matched.paths):
            return False
        if match["writes"] and not self._touched(match, matched, is_exception):
            return False
        for key, tests in match["input"].items():
            if key not in self.call.input or not _passes_a_test(tests, self.call.input[key]):
                return False
        if not _words_fit(match, matched.line):
            return False
        if match["folders"] and not self._is_in_folders(match, matched, is_exception):
            return False
        if match["branches"] and not self._is_on_branches(match["branches"], matched, is_exception):
            return False
        return not any(self._exempts(exception, matched) for exception in match["except"])

    def _is_in_folders(self, match: Match, matched: Matched, is_exception: bool) -> bool:
        """A command goes by the folder that it works in. A file tool and a path rule go by the files."""
        globs = [folder if folder.startswith("/") else f"./{folder}" for folder in match["folders"]]
        if matched.line is None and matched.paths:
            inside = [path for path in matched.paths if self.fits_globs(globs, path)]
            if is_exception:
                return inside == matched.paths
            matched.paths = inside
            return bool(inside)
        if matched.line is None:
            return self.fits_globs(globs, self.place.cwd)
        from router.front.classify.workspaces import Workspaces, selectors_in  # Few rules need it.

        line = matched.line
        selectors = selectors_in(line.command, self.config.flags)
        selectors = [self._placed_word(word, line.command) for word in selectors]
        workspaces = Workspaces(match["folders"], self.place.project, self.context.disk)
        folders = workspaces.folders_of(self._placed(line.command), selectors, self.config.flags)
        fitting = [each for each in folders if each.startswith("/") and self.fits_globs(globs, each)]
        if is_exception:
            return fitting == folders
        if fitting:
            return True
        is_unknown = any(folder.unknown for folder in folders)
        return is_unknown and self._holds_in_doubt(matched, _UNKNOWN_FOLDER, is_exception)

    def _is_on_branches(self, wanted: list[str], matched: Matched, is_exception: bool) -> bool:
        from router.front.classify.branches import BranchFinder  # Few rules need it.

        commands = self._reading().commands
        finder = self.branch_finder = self.branch_finder or BranchFinder(commands, self.context)
        doubt = _UNKNOWN_BRANCH
        if matched.line:
            command = self._placed(matched.line.command)
            if command not in commands:
                finder = BranchFinder(self.analysis.commands, self.context)
            branches = finder.of_command(command)
            if finder.root_for(command) is None:
                doubt = _UNKNOWN_CHECKOUT
        else:
            branches = finder.of_paths(matched.paths or [self.place.cwd])
        if is_exception:
            return bool(branches) and all(branch.is_only(wanted) for branch in branches)
        fitting = [branch for branch in branches if branch.may_be(wanted)]
        if any(branch.is_sure for branch in fitting):
            return True
        return bool(fitting) and self._holds_in_doubt(matched, doubt, is_exception)

    def _holds_in_doubt(self, matched: Matched, doubt: str, is_exception: bool) -> bool:
        """Only a firm or asking rule holds for a call that may or may not fit it. No exception does."""
        if is_exception or not self.is_firm:
            return False
        matched.doubt = doubt
        return True

    def _exempts(self, exception: Match, matched: Matched) -> bool:
        if not exception["programs"]:
            return self._fits(exception, matched, is_exception=True)
        if matched.line is None:
            return False
        return self._in_command(exception, matched.line.command, is_exception=True) is not None


def _words_fit(match: Match, line: CommandLine | None) -> bool:
    """Return whether the match's `arguments`, `flags` and `operands` hold."""
    if line is None:
        return not match["arguments"] and match["operands"] != "some"
    if match["arguments"] and not any(_passes_a_test(match["arguments"], word) for word in line.arguments):
        return False
    allowed = match["flags"]
    if allowed is not None:
        for flag in line.flags:
            if flag.name not in allowed and flag.word.partition("=")[0] not in allowed:
                return False
    if line.operands:
        return match["operands"] != "none"
    return match["operands"] != "some"


def _passes_a_test(tests: list[str], value: object) -> bool:
    """A test is a text in which `*` is a wildcard, or `re:` and a regular expression to search for."""
    text = value if isinstance(value, str) else encode(value)
    return any(_passes(test, text) for test in tests)


def _passes(test: str, text: str) -> bool:
    if not test.startswith("re:"):
        return matches(test, text)
    from router.front.regexes import searches  # The `regex` package is slow to import.

    return searches(test.removeprefix("re:"), text)
