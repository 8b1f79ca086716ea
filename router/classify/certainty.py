"""Whether a command is sure to make its edits, just as they read.

Everything up to its last edit must be on a list of what is known to leave those edits alone.
"""

from __future__ import annotations

from router.base.paths import is_inside, parent
from router.classify.work import Premises, Unsure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.survey import Survey
    from router.shell.command import Command, Word

_MAY_NOT_RUN = "the edit may not run"
_EARLIER_PART = "an earlier part of the command may change what the edit does"
_HOW_RUN = "the way that it is run may change what it writes"

_PRINTERS = ("echo", "printf", "cat")
_READERS = frozenset(
    "cat cmp cut diff egrep fgrep grep head ls nl rg sleep stat tail test tr wc which [".split()
)
_GIT_READERS = ("status", "diff", "log", "show", "grep", "rev-parse")
_FILE_MOVERS = frozenset("cp install ln mkdir mv rm rmdir rsync touch truncate".split())
_SETTINGS = frozenset(("pipeline", "bash"))
_WRAPPERS = frozenset(("time", "timeout", "command"))  # but echo behind one may be another echo
_LOCALE = ("LC_ALL", "LC_CTYPE", "LANG")
_SYSTEM_FOLDERS = ("/bin", "/usr/bin")


def check_certainty(survey: Survey) -> None:
    """Give the analysis its premises, or its edits a reason to stay in the shell."""
    try:
        survey.analysis.premises = _premises(survey)
    except Unsure as doubt:
        for work in survey.analysis.local:
            work.needs_shell = str(doubt)


def _premises(survey: Survey) -> Premises:
    commands, premises = survey.analysis.commands, Premises()
    end = max(at for at, command in enumerate(commands, 1) if _edits_project(command, survey))
    if survey.place.shell == "zsh":
        _check_zsh(commands[:end], survey)
    may_fail: set[Command] = set()
    stops_on_error = False
    for command in commands[:end]:
        _check_setting(command, survey)
        succeeds = _succeeds(command, survey, premises)
        if (succeeds and not may_fail.isdisjoint(command.conditions)) or (stops_on_error and not succeeds):
            raise Unsure(_MAY_NOT_RUN)
        if not succeeds:
            may_fail.add(command)
        stops_on_error = stops_on_error or command.program == "set"
    paths = [path for work in survey.analysis.local for path in work.paths]
    if len(set(paths)) < len(paths) and any("pipeline" in writer.within for writer in survey.writers):
        raise Unsure("parts of a pipeline may write one file at once")
    if any(is_inside(folder, path) for folder in premises.made for path in paths):
        raise Unsure(_EARLIER_PART)
    premises.has_other_parts = not all(_serves_an_edit(command, survey) for command in commands)
    premises.does_more = any(_moves_files(command, survey) for command in commands[end:])
    return premises


def _edits_project(command: Command, survey: Survey) -> bool:
    paths = map(command.locate, survey.writers.get(command, ()))
    return any(not survey.is_scratch(path) and not path.startswith("/dev/") for path in paths)


def _serves_an_edit(command: Command, survey: Survey) -> bool:
    output = command.stdout
    feeds = output is not None and any(output in (other.stdin, other.stdout) for other in survey.writers)
    return feeds or command in survey.writers or command.program in ("", "bash", "cd", "mktemp", "set")


def _check_setting(command: Command, survey: Survey) -> None:
    program, within = command.program, set(command.within) - _SETTINGS
    if not within.isdisjoint(("branch", "background", "negation", "loop", "function")):
        raise Unsure(_MAY_NOT_RUN)
    is_builtin = program in ("echo", "printf", "cd", "set")
    allowed = {"substitution"} if program == "mktemp" else () if is_builtin else _WRAPPERS
    is_usual_name = command.name == program or (not is_builtin and parent(command.name) in _SYSTEM_FOLDERS)
    sets_more = program and any(name not in _LOCALE for name in command.assigned)
    has_wrapper_flags = bool(within) and " -" in command.text.partition(command.name)[0]
    if (
        has_wrapper_flags
        or within.difference(allowed)
        or not is_usual_name
        or sets_more
        or command.name.varies
    ):
        raise Unsure(_HOW_RUN)
    if any(word.unknown and not survey.is_scratch(word) for word in command.words):
        raise Unsure(_EARLIER_PART)
    files, output = [path for path in command.files if path != "/dev/null"], command.stdout
    is_our_output = (
        output is not None
        and (files == [output.path] or (not files and output.path is not None and output.path.unknown))
        and all(writer.program in _PRINTERS and writer.stdout is output for writer in output.writers)
        and any(writer in survey.writers for writer in output.writers)
    )
    if command.odd_streams or (files and not is_our_output):
        raise Unsure("it has another redirect, which may fail or touch a file")


def _check_zsh(commands: list[Command], survey: Survey) -> None:
    from router.classify.zsh import reads_alike, runs_alike

    mask = survey.reader.outermost
    if not mask or not reads_alike(mask) or not all(map(runs_alike, commands)):
        raise Unsure("zsh may read it in its own way")


def _succeeds(command: Command, survey: Survey, premises: Premises) -> bool:
    """True of a command that does its part, given the premises; false of one that only reads."""
    program, words = command.program, command.words
    if command in survey.writers:
        for target in survey.writers[command]:
            _note_path(command, target, survey, premises)
        return True
    if program == "cd" and len(words) == 1 and _is_literal_path(words[0]):
        premises.entered.append(_as_written(command, words[0]))
        return True
    if program == "mkdir" and words[:1] == ["-p"] and words[1:] and all(map(_is_literal_path, words[1:])):
        if not any(".." in word for word in words):
            premises.made += map(command.locate, words[1:])
            return True
    elif _always_succeeds(command):
        return True
    elif _only_reads(command):
        return False
    raise Unsure(_EARLIER_PART)


def _always_succeeds(command: Command) -> bool:
    program, words = command.program, command.words
    if program == "set":
        flags = [word for word in words if word != "pipefail"]
        has_option = "o" in "".join(flags)
        return all(word[:1] == "-" and not word[1:].strip("euxo") for word in flags) and (
            words[-1:] == ["pipefail"] or not has_option
        )
    if program == "bash":
        return command.delegates and len(words) == 2 and words[0] == "-c" and not command.varies
    if program == "mktemp":
        return words in ([], ["-d"])
    if program == "":
        return all(name.islower() or f"{name}=$(mktemp" in command.text for name in command.assigned) and (
            "${" not in command.text and "$((" not in command.text
        )
    if program == "printf":
        from router.shell.output import printed_by

        return printed_by(command) is not None
    return program in ("echo", "true", ":", "pwd") or (program == "cat" and not words and bool(command.stdin))


def _only_reads(command: Command) -> bool:
    program, words = command.program, command.words
    if any(word.startswith(("--o", "--pre", "-O")) for word in words):
        return False  # such as --output, and options that run a program
    if program == "sed":
        is_listing = words[:1] == ["-n"] and not "".join(words[1:2]).strip("0123456789,;p$")
        return is_listing and not any(word.startswith("-") for word in words[1:])
    return program in _READERS or (program == "git" and "".join(words[:1]) in _GIT_READERS)


def _note_path(command: Command, target: Word, survey: Survey, premises: Premises) -> None:
    if target == "-" or target.endswith(("/", "/.", "/..")):
        raise Unsure("it names a folder or a stream, not a file")
    path = command.locate(target)
    if survey.is_scratch(path) and not path.unknown:
        premises.entered.append(parent(path))
    elif ".." in target.split("/"):
        premises.detours.append(_as_written(command, target))


def _is_literal_path(word: Word) -> bool:
    return bool(word) and not (word.varies or word.glob or word.startswith("-"))


def _as_written(command: Command, path: Word) -> str:
    return str(path) if path.startswith("/") else f"{command.folder}/{path}"


def _moves_files(command: Command, survey: Survey) -> bool:
    is_elsewhere = any(not survey.place.is_scratch(path) and path != "/dev/null" for path in command.files)
    return command.program in _FILE_MOVERS or is_elsewhere
