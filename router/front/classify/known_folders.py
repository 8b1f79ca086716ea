"""Reads a call once more for the rules, with the well-known names for the project's folders filled in.

The classifier leaves `$(git rev-parse --show-toplevel)` and `$CLAUDE_PROJECT_DIR` unknown, since a suggested
call must not rest on them. A rule only asks where a command works, so it may.
"""

from __future__ import annotations

import re

from router.front.checkouts import checkout_of
from router.front.classify.bash import analyse_or_raise
from router.front.file_programs import GIT_OPTIONS
from router.front.hosts import PROJECT_VARIABLES
from router.front.paths import absolute, basename
from router.front.shell.command import Unparsed, Word, locate
from router.front.shell.options import Options
from router.front.shell.reader import ShellReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.analysis import Analysis, Place
    from router.front.disk import BasicDisk
    from router.front.shell.command import Command, Stream
    from router.front.shell.reader import Proof
    from router.front.shell.scope import ShellScope

_ASKS_FOR_ROOT = "--show-toplevel"
_UP_TO_LAST_EXPANSION = r"(?s)^.*[$`~)}][^/]*"


def with_known_folders(
    text: str, analysis: Analysis, place: Place, disk: BasicDisk, assumed: str = ""
) -> Analysis:
    """Return a call's analysis with those folders filled in. Any other unknown folder becomes `assumed`."""
    if not assumed and not any(name in text for name in (_ASKS_FOR_ROOT, *PROJECT_VARIABLES)):
        return analysis
    if assumed not in analysis.readings:
        try:
            analysis.readings[assumed] = analyse_or_raise(text, place, _FolderReader(place, disk, assumed))
        except Unparsed:
            analysis.readings[assumed] = analysis
    return analysis.readings[assumed]


def same_command(command: Command, source: Analysis, target: Analysis) -> Command:
    """Return a command of one reading as another reading has it, or else as it is."""
    if source is target:
        return command
    own, others = ([each for each in one.commands if each.text == command.text] for one in (source, target))
    return dict(zip(own, others, strict=False)).get(command, command)


def has_unknown_folder(command: Command) -> bool:
    return not command.folder.startswith("/") or bool(_unknown_git_folders(command.argv))


def _unknown_git_folders(argv: list[Word]) -> list[Word]:
    if not argv or basename(argv[0]) != "git":
        return []
    folders = Options(argv[1:], GIT_OPTIONS, stop_after="").values("-C")
    return [folder for folder in folders if not locate(folder, Word("/")).startswith("/")]


class _FolderReader(ShellReader):
    __slots__ = ("_assumed", "_disk")

    def __init__(self, place: Place, disk: BasicDisk, assumed: str) -> None:
        temp_folder, *_ = place.temp_dirs or ["/tmp"]
        super().__init__(place.home, temp_folder)
        self.variables.update(dict.fromkeys(PROJECT_VARIABLES, Word(place.project)))
        self._disk = disk
        self._assumed = assumed

    def _output_of(self, stream: Stream, scope: ShellScope) -> Word | None:
        # In a checkout, a second writer such as the `pwd` of `git ... || pwd` doesn't run.
        if stream.writers and (root := self._root_printed_by(stream.writers[0])):
            return Word(root)
        return super()._output_of(stream, scope)

    def _root_printed_by(self, command: Command) -> str:
        options = Options(command.words, GIT_OPTIONS, stop_after="")
        if command.program != "git" or options.operands != ["rev-parse", _ASKS_FOR_ROOT]:
            return ""
        folder = command.folder
        for given in options.values("-C"):
            folder = locate(given, folder)
        if not folder.startswith("/"):
            return ""
        return checkout_of(self._disk.real_path(folder), self._disk)

    def _run(self, text: str, argv: list[Word], scope: ShellScope, assignments: list[Word]) -> Proof:
        if not self._assumed:
            return super()._run(text, argv, scope, assignments)
        unknown = _unknown_git_folders(argv)
        argv = [self._guess_at(word) if word in unknown else word for word in argv]
        proof = super()._run(text, argv, scope, assignments)
        if not scope.folder.startswith("/"):
            scope.variables["PWD"] = self._guess_at(scope.folder)
        return proof

    def _guess_at(self, folder: Word) -> Word:
        """Put the assumed folder in place of the unknown start of one such as `$DIR/vendor`."""
        return Word(absolute(re.sub(_UP_TO_LAST_EXPANSION, ".", folder), self._assumed))
