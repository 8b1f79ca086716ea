"""Classifies what an interpreter runs: inline code, piped code, or a script in the temp folder."""

from __future__ import annotations

from router.front.classify.cloud import record_request
from router.front.classify.edit_scripts import read_perl
from router.front.classify.other_code import read_javascript, read_ruby_perl_or_php
from router.front.classify.python_code import read_python
from router.front.classify.survey import COMPUTED, MOST_FILES, SHELL_VALUES, UNKNOWN_FLAG
from router.front.paths import basename
from router.front.programs import LANGUAGES, SCRIPT_SUFFIXES, unversioned
from router.front.shell.command import Word, joined, unknown_word
from router.front.shell.options import Options
from router.front.shell.words import text_of
from router.front.work import AdhocWork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.classify.survey import Findings, Survey
    from router.front.shell.command import Command

_MOST_EFFECTS = 100  # No more writes or requests than this are recorded for one piece of code.
_STDIN = ("-", "/dev/stdin")
_USES_SHELL_VALUES = "it uses shell variables or substitutions"
_READS_PIPE = "it reads a pipe"
# The ways in which a path in code may start, each with the shell variable that holds that folder.
_KNOWN_FOLDERS = {"~": "HOME", "$HOME": "HOME", "$TMPDIR": "TMPDIR"}


class _InterpreterFlags:
    """The options of one language's interpreters. Each field lists some, with spaces between them."""

    __slots__ = ("attached", "code", "final", "idle", "valued")

    def __init__(self, code: str, valued: str, idle: str, attached: str = "", final: str = "") -> None:
        self.code = code  # These take code to run.
        self.valued = valued  # These take some other value.
        self.idle = idle  # With one of these, no ad hoc code runs.
        self.attached = attached  # These take only the rest of their own word.
        self.final = final  # After one of these, the other words belong to the program that is run.


_FLAGS = {
    "python": _InterpreterFlags(
        code="-c", valued="-m -W -X --check-hash-based-pycs", idle="-m -V --version -h --help", final="-c -m"
    ),
    "javascript": _InterpreterFlags(
        code="-e --eval",
        valued="-r --require --import --loader --experimental-loader -C --conditions --input-type --env-file"
        " --cwd --tsconfig -P --project -O --compiler-options --config --ext --run",
        idle="-v --version -h --help -c --check --test --run",
    ),
    "ruby": _InterpreterFlags(
        code="-e", valued="-r -I -C -E", idle="-v --version -h --help -c -S", attached="-i -F -x -W"
    ),
    "perl": _InterpreterFlags(
        code="-e -E", valued="-I", idle="-v -V --version -h -c", attached="-i -M -m -F -x -C -d -D -V"
    ),
    "php": _InterpreterFlags(
        code="-r --run -R -B -E", valued="-d -c -f -S -t", idle="-v --version -h -l -S -i -m"
    ),
    "shell": _InterpreterFlags(code="", valued="-o -O --rcfile --init-file", idle="-n -c --version --help"),
}


def inspect_interpreter(command: Command, survey: Survey) -> None:
    """Record the code that an interpreter runs, or a script that is run by its path, and what that does."""
    program = unversioned(command.program)
    language = LANGUAGES.get(program)
    if language is None:
        _run_script(command, command.name, "", survey)
        return
    flags = _FLAGS[language]
    options = Options(command.words, f"{flags.code} {flags.valued}", flags.attached, flags.final)
    verb = ""
    if program in ("deno", "bun", "tsx") and options.operands:
        verb = options.operands[0]
    prints = language == "javascript" and options.has("-p", "--print")
    operand_is_code = verb == "eval" or (prints and not verb)
    if verb in ("run", "eval", "watch"):
        options = Options(options.operands[1:], "--config -c --ext --cwd", stop_after="")
    elif options.has(*flags.idle.split()):
        return
    if language in ("perl", "ruby") and options.has("-i"):
        _edit_in_place(command, language, options, survey)
        return
    code = options.values(*flags.code.split())
    operands = options.values("-f") + options.operands
    if operand_is_code and not code:
        code, operands = operands[:1], operands[1:]
    earlier_edits = len(survey.analysis.local)
    _run(command, language, code, operands, survey)
    # Other flags may load code, change the encoding or the folder, or drop assertions.
    if not options.has_only("-u -B", flags.code) or command.program.startswith(("python2", "ipython")):
        for work in survey.analysis.local[earlier_edits:]:
            work.needs_shell = work.needs_shell or UNKNOWN_FLAG


def _edit_in_place(command: Command, language: str, options: Options, survey: Survey) -> None:
    """Record the edit of `perl -i` or `ruby -i`."""
    scripts = options.values("-e", "-E")
    files = options.operands
    if not scripts:
        files = files[1:]  # The first is the script.
    if language != "perl" or not scripts:
        survey.write(command, files, "change", needs_shell=COMPUTED)
        return
    script = joined(scripts, "\n")
    # With -0 or -0777, perl reads the file whole. Each of those digits has been split off as an option.
    digits = "".join(name[1:] for name, _ in options.given if name[1:].isdigit())
    has_known_flags = (
        options.has("-p") and options.has_only("-p -i -w -0 -7", "-e -E") and digits in ("", "0", "0777")
    )
    survey.edit_by_script(
        command, files, script, has_known_flags, lambda: read_perl(script, is_exact=not digits)
    )


def _run(command: Command, language: str, code: list[Word], operands: list[Word], survey: Survey) -> None:
    """Take the program from where an interpreter does: from its options, from a file, or else from stdin."""
    if code:
        _run_inline(command, language, joined(code, "\n"), operands, _input_reason(command), survey)
    elif operands and operands[0] not in _STDIN:
        _run_script(command, operands[0], language, survey)
    elif command.stdin and command.stdin.path:
        _run_script(command, command.stdin.path, language, survey)
    elif command.stdin and language != "shell":
        _run_inline(command, language, text_of(command.stdin), operands[1:], "", survey)


def _input_reason(command: Command) -> str:
    """Return the reason why a command's input keeps it in the shell, or an empty string."""
    if command.stdin is None or command.stdin.path == "/dev/null":
        return ""
    if command.stdin.is_pipe:
        return _READS_PIPE
    return "it reads data from stdin"


def _setting_reason(command: Command, survey: Survey) -> str:
    """Return the reason why the way that a command is run keeps it in the shell, or an empty string."""
    if command.varies:
        return _USES_SHELL_VALUES
    is_redirected = command.stdout is not None and command.stdout.path != "/dev/null"
    is_repeated = any(name in command.within for name in ("loop", "function", "xargs", "find", "parallel"))
    if survey.analysis.compound or is_redirected or is_repeated:
        return "it is one part of a longer command"
    if "sudo" in command.within:
        return "it needs sudo"
    return ""


def _run_inline(
    command: Command, language: str, code: Word | None, arguments: list[Word], stays: str, survey: Survey
) -> None:
    """Record inline code, which is None if the call doesn't show it. `stays` is as in AdhocWork."""
    if code is not None and code.varies:
        stays = stays or _USES_SHELL_VALUES
    work = AdhocWork(command.program, language, None, stays=stays or _setting_reason(command, survey))
    work.is_bare = bool(command.cwd) and not (arguments or command.assigned or command.within)
    survey.analysis.adhoc.append(work)
    if code is not None:
        work.code = str(code)
        _read_code(command, work, code, arguments, survey)


def _run_script(command: Command, script: Word, language: str, survey: Survey) -> None:
    """Record a script, if it is in the temp folder. With no `language`, the script's own text tells it."""
    if script.unknown and script.startswith("<(") and language != "shell":
        _run_inline(command, language, None, [], _READS_PIPE, survey)
    if not _is_temp_script(command, script, survey):
        return
    path = command.locate(script)
    code = survey.draft_text(command, script)
    language = language or _language_of(path, code)
    stays = _input_reason(command) or _setting_reason(command, survey)
    work = AdhocWork(command.program, language, code, str(path), stays=stays)
    survey.analysis.adhoc.append(work)
    if code is None:
        return
    if language == "shell":
        survey.reader.read(code, command.folder, (*command.within, "script"))
    else:
        _read_code(command, work, Word(code), [], survey)


def _is_temp_script(command: Command, script: Word, survey: Survey) -> bool:
    path = command.locate(script)
    if not path.startswith("/") or not survey.place.is_temp(path):
        return False
    if "/node_modules/" in path or "env/bin/" in path:
        return False  # This is an installed program.
    if command.program in ("bun", "deno"):
        # Their operand may also be a verb, or the name of a task.
        return "." in basename(path) or "/" in script or path in survey.drafts
    if command.program in ("source", "."):
        return path.endswith(".sh")  # Any other file sets up an environment, as a venv's `activate` does.
    return True


def _language_of(path: str, code: str | None) -> str:
    """Return a script's language, by its `#!` line or else by its suffix."""
    if code and code.startswith("#!"):
        for word in code.partition("\n")[0].replace("/", " ").split():
            if language := LANGUAGES.get(unversioned(word)):
                return language
    return SCRIPT_SUFFIXES.get(path.rpartition(".")[2], "shell")


def _read_code(command: Command, work: AdhocWork, code: Word, arguments: list[Word], survey: Survey) -> None:
    """Record the imports, the writes and the requests that some code shows."""
    survey.reader.spend(3 * len(code) // 2)
    if work.language == "python":
        findings = read_python(code, arguments)
    elif work.language == "javascript":
        findings = read_javascript(code)
    else:
        findings = read_ruby_perl_or_php(code, work.language)
    work.imports = findings.imports
    work.foreign_imports = findings.foreign_imports
    _record_writes(command, work, code, findings, survey)
    survey.analysis.file_calls[command] = findings.file_calls[:_MOST_EFFECTS]
    for method, url in findings.requests[:_MOST_EFFECTS]:
        record_request(survey, command.program, method, url, body=code)


def _record_writes(command: Command, work: AdhocWork, code: Word, findings: Findings, survey: Survey) -> None:
    is_literal = findings.change is not None and not work.script and len(findings.writes) <= 2 * MOST_FILES
    for path, action, content in findings.writes[:_MOST_EFFECTS]:
        start, slash, rest = path.partition("/")
        reason = ""
        if code.varies:
            reason = SHELL_VALUES
        elif not is_literal or path.varies or start in _KNOWN_FOLDERS:
            reason = COMPUTED
        if start in _KNOWN_FOLDERS:
            path = path.like(survey.reader.variables[_KNOWN_FOLDERS[start]] + slash + rest)
        if code.unknown and "$" in path:
            path = unknown_word(path)
        survey.write(command, [path], action, content, findings.change, reason)
