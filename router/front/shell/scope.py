"""What the shell reader knows at one point of a text: the shell's folder, variables and streams."""

from __future__ import annotations

from router.front.shell.command import Word, joined, locate, unknown_word
from router.front.shell.options import Options
from router.front.shell.words import assigned_name, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.shell.command import Command, Pipeline, Stream
    from router.model.sets import FileVerb

_DECLARING_BUILTINS = ("export", "local", "declare", "readonly", "typeset")
_SECRET_NAMES = ("TOKEN", "SECRET", "PASS", "KEY", "AUTH", "CREDENTIAL")
PIPEFAIL = "-o pipefail"  # The option is kept among the variables, since subshells inherit it alike.
_MOST_VARIABLES = 200  # Every subshell copies them.


class ShellScope:
    """The state that a command inherits. Apart from `variables`, the fields mean what `Command`'s do."""

    __slots__ = (
        "conditions",
        "files",
        "loops",
        "odd_streams",
        "pipeline",
        "proven",
        "redirects",
        "stdin",
        "stdout",
        "variables",
        "within",
    )

    def __init__(self, variables: dict[str, Word]) -> None:
        self.variables = variables
        self.stdin: Stream | None = None
        self.stdout: Stream | None = None
        self.files: list[str] = []
        self.redirects: tuple[tuple[FileVerb, Word], ...] = ()
        self.loops: tuple[tuple[str, list[Word]], ...] = ()
        self.within: tuple[str, ...] = ()
        self.conditions: tuple[Command, ...] = ()
        self.proven: tuple[Command, ...] = ()
        self.pipeline: Pipeline | None = None
        self.odd_streams = False

    @property
    def folder(self) -> Word:
        return self.variables["PWD"]

    def inner(self, *within: str, subshell: bool = False) -> ShellScope:
        """Return a scope inside this one. It shares this one's variables, unless it is a subshell."""
        scope = ShellScope(self.variables)
        if subshell:
            scope.variables = dict(self.variables)
        scope.stdin = self.stdin
        scope.stdout = self.stdout
        scope.files = self.files
        scope.redirects = self.redirects
        scope.loops = self.loops
        scope.within = self.within + within
        scope.conditions = self.conditions
        scope.proven = self.proven
        scope.pipeline = self.pipeline
        scope.odd_streams = self.odd_streams
        return scope

    def forget(self, name: str) -> None:
        if name in self.variables:
            self.variables[name] = unknown_word(f"${name}")

    def assign(self, assignment: Word) -> None:
        """Follow `NAME=value`. Secrets stay unknown, so that they reach no URL, log or message."""
        name = assigned_name(assignment)
        value = assignment.like(assignment[len(name) + 1 :])
        is_path_or_url = value.startswith(("/", "http://", "https://"))
        is_secret = any(part in name.upper() for part in _SECRET_NAMES) and not is_path_or_url
        is_unknown_output = value.unknown and value.startswith(("$(", "`"))
        is_partial = assignment[len(name)] != "="  # It is `NAME+=value` or `NAME[1]=value`.
        if is_secret or is_unknown_output or is_partial or len(self.variables) > _MOST_VARIABLES:
            self.forget(name)
        else:
            self.variables[name] = value

    def loop_over(self, name: str, values: list[Word]) -> None:
        """Make a loop's variable unknown, but keep the folder that all its values lie in, if there is one."""
        self.forget(name)
        self.loops = (*(loop for loop in self.loops if loop[0] != name), (name, values))
        folders = {value.rpartition("/")[0] for value in values}
        if len(folders) == 1 and values[0].startswith("/"):
            self.variables[name] = unknown_word(f"{folders.pop()}/${name}")

    def follow(self, command: Command) -> None:
        """Apply what a builtin does to the shell's folder and variables."""
        if command.program == "cd":
            self._move_to(self._destination(command))
        elif command.program == "pushd":
            self._move_to(self._destination(command))
            self.variables["DIRSTACK"] = self._previous_folder()
        elif command.program == "popd":
            self._move_to(self.variables.pop("DIRSTACK", unknown_word("$PWD")))
        elif command.program in _DECLARING_BUILTINS:
            for word in command.words:
                if assigned_name(word):
                    self.assign(word)
        elif command.program in ("read", "unset", "mapfile"):
            for word in command.words:
                self.forget(word)
        elif command.program == "set" and "pipefail" in command.words[1:]:
            self._set_pipefail(command)

    def _set_pipefail(self, command: Command) -> None:
        switch = command.words[command.words.index(Word("pipefail"), 1) - 1]
        is_sure_to_run = "branch" not in command.within and "loop" not in command.within
        if switch.startswith("+"):
            self.variables.pop(PIPEFAIL, None)
        elif switch.startswith("-") and switch.endswith("o") and is_sure_to_run:
            self.variables[PIPEFAIL] = Word()

    def _destination(self, cd: Command) -> Word:
        operands = Options(cd.words).operands or [self.variables["HOME"]]
        if operands[0] == "-":
            return self._previous_folder()
        return locate(operands[0], self.folder)

    def _previous_folder(self) -> Word:
        return self.variables.get("OLDPWD") or unknown_word("$OLDPWD")

    def _move_to(self, folder: Word) -> None:
        if folder.glob:
            folder = unknown_word(folder)
        self.variables["OLDPWD"] = self.folder
        self.variables["PWD"] = folder

    def output_of(self, stream: Stream, serial: int) -> Word | None:
        """Return the value of a substitution whose commands wrote to `stream`, or None if it is not known.

        `serial` tells apart the names that different calls of mktemp give.
        """
        if not stream.writers:
            return None
        command = stream.writers[0]
        if command.program == "pwd" and len(stream.writers) == 1:
            return command.folder
        if command.program == "mktemp":
            return self._temp_name(command, serial)
        if command.program not in ("cat", "echo", "printf") or "loop" in command.within:
            return None
        text = text_of(stream)
        if text is None:
            return None
        return text.like(text.rstrip("\n"))

    def _temp_name(self, mktemp: Command, serial: int) -> Word:
        """Make up a name in the folder where mktemp would put its file."""
        options = Options(mktemp.words, "-p --suffix")
        path, *_ = options.operands or [Word("tmp.XXXXXX")]
        if not options.operands or options.has("-t", "-p", "--tmpdir"):
            folder = options.last("-p", "--tmpdir") or self.variables["TMPDIR"]
            path = joined([folder, path], "/")
        name = mktemp.locate(path).replace("XXX", f"XXX{serial}", 1)
        return unknown_word(name + (options.last("--suffix") or ""))
