"""Decides whether a command is sure to make its edits just as they read. It is the last step of `analyse`.

Everything up to the command's last edit must be on a list of what is known to leave those edits alone. We
read commands as bash, but macOS runs them in zsh. So there the words must also be on a list of what the two
shells are known to read alike.
"""

from __future__ import annotations

import re

from router.front.paths import is_inside, parent
from router.front.shell.grammar import Mask
from router.front.shell.words import printed_by
from router.front.work import Premises, Unsure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.classify.survey import Survey
    from router.front.shell.command import Command, Word

_MAY_NOT_RUN = "the edit may not run"
_EARLIER_PART = "an earlier part of the command may change what the edit does"

_PRINTERS = ("echo", "printf", "cat")
_READERS = frozenset(
    "cat cmp cut diff egrep fgrep grep head ls nl rg sleep stat tail test tr wc which [".split()
)
_GIT_READERS = ("status", "diff", "log", "show", "grep", "rev-parse")
_FILE_MOVERS = frozenset("cp install ln mkdir mv rm rmdir rsync touch truncate".split())
_UNCERTAIN_SYNTAX = frozenset(("branch", "background", "negation", "loop", "function"))
_HARMLESS_SETTINGS = frozenset(("pipeline", "bash"))
_HARMLESS_WRAPPERS = frozenset(("time", "timeout", "command"))
_LOCALE_VARIABLES = ("LC_ALL", "LC_CTYPE", "LANG")
_SYSTEM_FOLDERS = ("/bin", "/usr/bin")

_SIGNS_ALIKE_IN_ZSH = frozenset("-_./,:@%+=<>&| \t\n")
_ESCAPES_ALIKE_IN_ZSH = ("n", "t", "r")
# zsh gives these names a meaning of its own. For example, `path` is its PATH, and `status` can't be set.
_ZSH_VARIABLES = frozenset(
    """aliases argv builtins cdpath commands dirstack fignore fpath funcstack functions galiases histchars
    history jobdirs jobstates jobtexts keymaps mailpath manpath module_path modules nameddirs options
    parameters path pipestatus prompt psvar reswords saliases signals status termcap terminfo userdirs
    watch widgets""".split()
)
_ZSH_EXPANSION = r"\$[=~^+]"  # Bash leaves these as they are.
_ZSH_MODIFIER = r"\$\w*[:\[]"  # To zsh, `$name:h` is a folder and `$name[1]` a letter, even in double quotes.


def check_certainty(survey: Survey) -> None:
    """Give the analysis its premises, or else give each of its edits a reason to stay in the shell."""
    try:
        survey.analysis.premises = _premises(survey)
    except Unsure as doubt:
        for work in survey.analysis.local:
            work.needs_shell = str(doubt)


def _premises(survey: Survey) -> Premises:
    """Return what must be true on disk for the edits to happen as they read. Raises Unsure."""
    commands = survey.analysis.commands
    end = max(number for number, command in enumerate(commands, 1) if _edits_project(command, survey))
    up_to_last_edit, afterwards = commands[:end], commands[end:]
    if survey.place.shell == "zsh" and not _is_alike_in_zsh(up_to_last_edit, survey.reader.outermost):
        raise Unsure("zsh may read it in its own way")
    premises = Premises()
    may_fail: set[Command] = set()
    stops_on_error = False
    for command in up_to_last_edit:
        _check_surroundings(command, survey)
        if _succeeds(command, survey, premises):
            if not may_fail.isdisjoint(command.conditions):
                raise Unsure(_MAY_NOT_RUN)
        elif stops_on_error:
            raise Unsure(_MAY_NOT_RUN)
        else:
            may_fail.add(command)
        if command.program == "set":
            stops_on_error = True
    paths = [path for work in survey.analysis.local for path in work.paths]
    if len(set(paths)) < len(paths) and any("pipeline" in writer.within for writer in survey.writers):
        raise Unsure("parts of a pipeline may write one file at once")
    if any(is_inside(folder, path) for folder in premises.made for path in paths):
        raise Unsure(_EARLIER_PART)
    premises.has_other_parts = not all(_serves_an_edit(command, survey) for command in commands)
    premises.does_more = any(_moves_files(command, survey) for command in afterwards)
    return premises


def _edits_project(command: Command, survey: Survey) -> bool:
    paths = map(command.locate, survey.writers.get(command, ()))
    return any(not survey.is_scratch(path) and not path.startswith("/dev/") for path in paths)


def _serves_an_edit(command: Command, survey: Survey) -> bool:
    """Whether a command is an edit, gives an edit its text, or only prepares for one."""
    if command in survey.writers or command.program in ("", "bash", "cd", "mktemp", "set"):
        return True
    output = command.stdout
    return output is not None and any(output in (writer.stdin, writer.stdout) for writer in survey.writers)


def _moves_files(command: Command, survey: Survey) -> bool:
    if command.program in _FILE_MOVERS:
        return True
    return any(not survey.place.is_scratch(path) and path != "/dev/null" for path in command.files)


def _check_surroundings(command: Command, survey: Survey) -> None:
    """Raise Unsure unless the command runs once, in the usual way, with known words and redirects."""
    if not _UNCERTAIN_SYNTAX.isdisjoint(command.within):
        raise Unsure(_MAY_NOT_RUN)
    if not _is_run_plainly(command):
        raise Unsure("the way that it is run may change what it writes")
    if any(word.unknown and not survey.is_scratch(word) for word in command.words):
        raise Unsure(_EARLIER_PART)
    if command.odd_streams or _has_other_redirect(command, survey):
        raise Unsure("it has another redirect, which may fail or touch a file")


def _is_run_plainly(command: Command) -> bool:
    """Whether the usual program of that name runs, with no wrapper or variable that could change it."""
    program = command.program
    wrappers = set(command.within) - _HARMLESS_SETTINGS
    if command.name.varies:
        return False
    if program and any(name not in _LOCALE_VARIABLES for name in command.assigned):
        return False
    if program in ("echo", "printf", "cd", "set"):
        # Behind a wrapper or a path, another program of that name may run in place of the builtin.
        return command.name == program and not wrappers
    if command.name != program and parent(command.name) not in _SYSTEM_FOLDERS:
        return False
    if wrappers and " -" in command.text.partition(command.name)[0]:
        return False  # A wrapper has flags.
    if program == "mktemp":
        return wrappers <= {"substitution"}
    return wrappers <= _HARMLESS_WRAPPERS


def _has_other_redirect(command: Command, survey: Survey) -> bool:
    """Whether a command redirects to or from any file besides the one that an edit prints its text to."""
    files = [path for path in command.files if path != "/dev/null"]
    output = command.stdout
    if not files:
        return False
    if output is None or files != [output.path]:
        return True
    only_prints = all(writer.program in _PRINTERS and writer.stdout is output for writer in output.writers)
    is_edit = any(writer in survey.writers for writer in output.writers)
    return not (only_prints and is_edit)


def _succeeds(command: Command, survey: Survey, premises: Premises) -> bool:
    """Return True for a command that is sure to succeed, and add what that rests on to the premises.

    Return False for one that may fail but only reads. Raise Unsure for any other.
    """
    program, words = command.program, command.words
    if command in survey.writers:
        for target in survey.writers[command]:
            _add_path_premise(command, target, survey, premises)
        return True
    if program == "cd" and len(words) == 1 and _is_literal_path(words[0]):
        premises.entered.append(_as_written(command, words[0]))
        return True
    if program == "mkdir" and words[:1] == ["-p"]:
        folders = words[1:]
        if folders and all(_is_literal_path(folder) and ".." not in folder for folder in folders):
            premises.made += map(command.locate, folders)
            return True
    if _always_succeeds(command):
        return True
    if _only_reads(command):
        return False
    raise Unsure(_EARLIER_PART)


def _always_succeeds(command: Command) -> bool:
    program, words = command.program, command.words
    if program == "set":
        flags = [word for word in words if word != "pipefail"]
        if "o" in "".join(flags) and words[-1] != "pipefail":
            return False
        return all(flag.startswith("-") and not flag[1:].strip("euxo") for flag in flags)
    if program == "bash":
        return command.delegates and len(words) == 2 and words[0] == "-c" and not command.varies
    if program == "mktemp":
        return words in ([], ["-d"])
    if program == "":
        if "${" in command.text or "$((" in command.text:
            return False
        # A variable in capitals may be one that the shell or a program acts on.
        return all(name.islower() or f"{name}=$(mktemp" in command.text for name in command.assigned)
    if program == "printf":
        return printed_by(command) is not None
    if program == "cat":
        return not words and command.stdin is not None
    return program in ("echo", "true", ":", "pwd")


def _only_reads(command: Command) -> bool:
    program, words = command.program, command.words
    if any(word.startswith(("--o", "--pre", "-O")) for word in words):
        return False  # These are options such as --output, and options that run a program.
    if program == "sed":
        prints_lines = words[:1] == ["-n"] and not "".join(words[1:2]).strip("0123456789,;p$")
        return prints_lines and not any(word.startswith("-") for word in words[1:])
    if program == "git":
        return bool(words) and words[0] in _GIT_READERS
    return program in _READERS


def _add_path_premise(command: Command, target: Word, survey: Survey, premises: Premises) -> None:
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
    """Return the absolute path with its `..` parts kept, because one of them may come after a link."""
    if path.startswith("/"):
        return str(path)
    return f"{command.folder}/{path}"


def _is_alike_in_zsh(commands: list[Command], mask: Mask | None) -> bool:
    """Whether zsh would do just what bash does. `mask` is that of the call's whole text."""
    if mask is None or not _redirects_alike(mask):
        return False
    if any(expands and re.search(_ZSH_EXPANSION, body) for body, expands in mask.heredocs.values()):
        return False
    return all(_runs_alike(command) and _is_spelled_alike(command) for command in commands)


def _redirects_alike(mask: Mask) -> bool:
    """Given two outputs, zsh writes to both, and given two inputs it reads both. A pipe counts as one."""
    masked = mask.masked.decode()
    if any(sign == ">" and mask.text.startswith("!", at + 1) for at, sign in enumerate(masked)):
        return False  # To zsh, `>!` is one operator.
    for spelling, plain in ((">>", ">"), (">|", ">"), (" 2>", " "), ("<<<", "<"), ("&&", ";"), ("||", ";")):
        masked = masked.replace(spelling, plain)
    # A line that ends in a pipe goes on in the next one.
    masked = "|".join(part.lstrip() for part in masked.split("|"))
    for pipeline in masked.replace("\n", ";").split(";"):
        stages = pipeline.split("|")
        if any(stage.count("<") > 1 or stage.count(">") > 1 for stage in stages):
            return False
        if any("<" in stage for stage in stages[1:]) or any(">" in stage for stage in stages[:-1]):
            return False
    return True


def _runs_alike(command: Command) -> bool:
    program, words = command.program, command.words
    if not program and (command.stdin or command.stdout) and "substitution" not in command.within:
        return False  # For a redirect with no command, zsh runs `cat`.
    if program in ("", "cd", "set") and "pipeline" in command.within:
        return False  # zsh runs the last part of a pipeline in the shell itself.
    if not _ZSH_VARIABLES.isdisjoint(command.assigned):
        return False
    if program == "echo":
        return not any("\\" in word or word == "-" for word in words)
    if program == "printf":
        if words[:1] == ["--"]:
            words = words[1:]
        return not words or _escapes_alike(words[0])
    if program == "cd":
        return not "".join(words).startswith("+")
    return True


def _is_spelled_alike(command: Command) -> bool:
    """Whether both shells make the same words of a command's text."""
    text = command.text
    if re.search(_ZSH_EXPANSION, text) or (command.varies and re.search(_ZSH_MODIFIER, text)):
        return False
    # Only bash splits the value of a variable into words.
    may_split = any(word.varies and not word.unknown for word in command.argv)
    mask = Mask(text)
    at = 0
    while at < len(text):
        sign, pair = text[at], text[at : at + 2]
        end = at + 1
        if sign in "\\'\"$":
            end = mask.end_of(at)
        if pair == "$'":
            is_alike = _escapes_alike(text[at:end])
        elif sign == "$":
            is_alike = pair != '$"' and not may_split
        elif sign == "=":
            starts_word = at == 0 or text[at - 1] in " \t<>=:'\""
            is_alike = pair == "= " or not starts_word  # To zsh, `=ls` is the path of ls.
        elif sign in "[]":
            is_alike = command.program == "["
        else:
            is_alike = sign in "\\'\"" or sign in _SIGNS_ALIKE_IN_ZSH or sign.isalnum() or pair == "~/"
        if not is_alike:
            return False
        at = end
    return True


def _escapes_alike(text: str) -> bool:
    return all(rest.startswith(_ESCAPES_ALIKE_IN_ZSH) for rest in text.replace("\\\\", "").split("\\")[1:])
