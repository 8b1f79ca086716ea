"""What the shell knows at a point of the text: its folder, variables and streams."""

from __future__ import annotations

from router.shell.command import Word, joined, locate, unknown_word
from router.shell.options import Options
from router.shell.words import assigned_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.shell.command import Command, Stream

_DECLARERS = ("export", "local", "declare", "readonly", "typeset")
_SECRET_NAMES = ("TOKEN", "SECRET", "PASS", "KEY", "AUTH", "CREDENTIAL")
_MOST_VARIABLES = 200  # every subshell copies them


class Scope:
    __slots__ = ("conditions", "files", "odd_streams", "stdin", "stdout", "variables", "within")

    def __init__(self, variables: dict[str, Word]) -> None:
        self.variables = variables
        self.stdin: Stream | None = None
        self.stdout: Stream | None = None
        self.files: list[str] = []
        self.within: tuple[str, ...] = ()
        self.conditions: tuple[Command, ...] = ()
        self.odd_streams = False

    @property
    def folder(self) -> Word:
        return self.variables["PWD"]

    def inner(self, *within: str, subshell: bool = False) -> Scope:
        scope = Scope(dict(self.variables) if subshell else self.variables)
        scope.stdin, scope.stdout, scope.files = self.stdin, self.stdout, self.files
        scope.within = self.within + within
        scope.conditions, scope.odd_streams = self.conditions, self.odd_streams
        return scope

    def forget(self, name: str) -> None:
        if name in self.variables:
            self.variables[name] = unknown_word(f"${name}")

    def assign(self, assignment: Word) -> None:
        """Follow `NAME=value`. Secrets stay unknown, so that they reach no URL, log or message."""
        name = assigned_name(assignment)
        value = assignment.like(assignment[len(name) + 1 :])
        is_place = value.startswith(("/", "http://", "https://"))
        is_secret = any(part in name.upper() for part in _SECRET_NAMES) and not is_place
        is_opaque = value.unknown and value.startswith(("$(", "`"))
        if is_secret or is_opaque or assignment[len(name)] != "=" or len(self.variables) > _MOST_VARIABLES:
            self.forget(name)
        else:
            self.variables[name] = value

    def loop_over(self, name: str, values: list[Word]) -> None:
        """A loop's variable is unknown, but for the folder that all its values lie in."""
        self.forget(name)
        folders = {value.rpartition("/")[0] for value in values}
        if len(folders) == 1 and values[0].startswith("/"):
            self.variables[name] = unknown_word(f"{folders.pop()}/${name}")

    def follow(self, command: Command) -> None:
        """Apply what a builtin does to the shell."""
        program, words = command.program, command.words
        if program in ("cd", "pushd"):
            operands = Options(words).operands
            target = operands[0] if operands else self.variables["HOME"]
            self._move(self._previous() if target == "-" else locate(target, self.folder))
        elif program == "popd":
            self._move(self.variables.pop("DIRSTACK", unknown_word("$PWD")))
        elif program in _DECLARERS:
            for word in words:
                if assigned_name(word):
                    self.assign(word)
        elif program in ("read", "unset", "mapfile"):
            for word in words:
                self.forget(word)
        if program == "pushd":
            self.variables["DIRSTACK"] = self._previous()

    def _previous(self) -> Word:
        return self.variables.get("OLDPWD") or unknown_word("$OLDPWD")

    def _move(self, folder: Word) -> None:
        self.variables["OLDPWD"] = self.folder
        self.variables["PWD"] = unknown_word(folder) if folder.glob else folder

    def output_of(self, stream: Stream, serial: int) -> Word | None:
        """The value of a substitution whose commands wrote to `stream`, when it can be told."""
        if not stream.writers:
            return None
        command = stream.writers[0]
        if command.program == "pwd" and len(stream.writers) == 1:
            return command.folder
        if command.program == "mktemp":
            return self._temp_name(command, serial)
        if command.program not in ("cat", "echo", "printf") or "loop" in command.within:
            return None
        from router.shell.output import text_of

        text = text_of(stream)
        return None if text is None else text.like(text.rstrip("\n"))

    def _temp_name(self, mktemp: Command, serial: int) -> Word:
        options = Options(mktemp.words, "-p --suffix")
        template = options.operands[0] if options.operands else Word("tmp.XXXXXX")
        if options.operands and not options.has("-t", "-p", "--tmpdir"):
            path = template
        else:
            path = joined([options.last("-p", "--tmpdir") or self.variables["TMPDIR"], template], "/")
        name = mktemp.locate(path).replace("XXX", f"XXX{serial}", 1)
        return unknown_word(name + (options.last("--suffix") or ""))
