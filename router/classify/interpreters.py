"""Interpreters: inline code, piped code and scripts in the temp folder."""

from __future__ import annotations

from router.classify.survey import COMPUTED, MOST_FILES, SHELL_VALUES, UNKNOWN_FLAG
from router.classify.work import AdhocWork
from router.model.programs import LANGUAGES, SCRIPT_SUFFIXES, unversioned
from router.shell.command import Word, joined, unknown_word
from router.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.code import Findings
    from router.classify.survey import Survey
    from router.shell.command import Command

# Per language, the options that: give code; take a value; take the rest of their word; run no code.
_OPTIONS = {
    "python": ("-c", "-m -W -X --check-hash-based-pycs", "", "-m -V --version -h --help"),
    "javascript": (
        "-e --eval",
        "-r --require --import --loader --experimental-loader -C --conditions --input-type --env-file --cwd "
        "--tsconfig -P --project -O --compiler-options --config --ext --run",
        "",
        "-v --version -h --help -c --check --test --run",
    ),
    "ruby": ("-e", "-r -I -C -E", "-i -F -x -W", "-v --version -h --help -c -S"),
    "perl": ("-e -E", "-I", "-i -M -m -F -x -C -d -D -V", "-v -V --version -h -c"),
    "php": ("-r --run -R -B -E", "-d -c -f -S -t", "", "-v --version -h -l -S -i -m"),
    "shell": ("", "-o -O --rcfile --init-file", "", "-n -c --version --help"),
}
_MOST_EFFECTS = 100
_STDIN = ("-", "/dev/stdin")


def inspect(command: Command, survey: Survey) -> None:
    program = unversioned(command.program)
    language = LANGUAGES.get(program)
    if language is None:
        _run_script(command, command.name, "", survey)
        return
    inline, valued, attached, idle = _OPTIONS[language]
    options = Options(command.words, f"{inline} {valued}", attached, "-c -m" if language == "python" else "")
    prints = language == "javascript" and options.has("-p", "--print")  # its operand is code
    verb = options.operands[0] if program in ("deno", "bun", "tsx") and options.operands else ""
    if verb in ("run", "eval", "watch"):
        options = Options(options.operands[1:], "--config -c --ext --cwd", stop_after="")
    elif options.has(*idle.split()):
        return
    # Other flags may load code, change the encoding or the folder, or drop assertions.
    is_usual = options.has_only("-u -B", inline) and not command.program.startswith(("python2", "ipython"))
    codes, operands = options.values(*inline.split()), options.values("-f") + options.operands
    if not codes and (verb == "eval" or (prints and not verb)):
        codes, operands = operands[:1], operands[1:]
    earlier_edits = len(survey.analysis.local)
    if language in ("perl", "ruby") and options.has("-i"):
        _edit_in_place(command, language, options, survey)
        return
    if codes:
        _run_inline(command, language, joined(codes, "\n"), operands, _input_reason(command), survey)
    elif operands and operands[0] not in _STDIN:
        _run_script(command, operands[0], language, survey)
    elif command.stdin and command.stdin.path:
        _run_script(command, command.stdin.path, language, survey)
    elif command.stdin and language != "shell":
        from router.shell.output import text_of

        _run_inline(command, language, text_of(command.stdin), operands[1:], "", survey)
    for work in () if is_usual else survey.analysis.local[earlier_edits:]:
        work.needs_shell = work.needs_shell or UNKNOWN_FLAG


def _edit_in_place(command: Command, language: str, options: Options, survey: Survey) -> None:
    from router.classify.edit_scripts import read_perl

    scripts = options.values("-e", "-E")
    script, files = joined(scripts, "\n"), options.operands[0 if scripts else 1 :]
    if language != "perl" or not scripts:
        survey.write(command, files, "change", needs_shell=COMPUTED)
        return
    # -0 and -0777 read the file whole.
    digits = "".join(name[1:] for name, _ in options.given if name[1:].isdigit())
    is_known = (
        options.has("-p") and options.has_only("-p -i -w -0 -7", "-e -E") and digits in ("", "0", "0777")
    )
    survey.run_script(command, files, script, is_known, lambda: read_perl(script, is_exact=not digits))


def _input_reason(command: Command) -> str:
    if command.stdin is None or command.stdin.path == "/dev/null":
        return ""
    return "it reads a pipe" if command.stdin.is_pipe else "it reads data from stdin"


def _setting_reason(command: Command, survey: Survey) -> str:
    if command.varies:
        return "it uses shell variables or substitutions"
    redirected = command.stdout is not None and command.stdout.path != "/dev/null"
    repeated = any(name in command.within for name in ("loop", "function", "xargs", "find", "parallel"))
    if survey.analysis.compound or redirected or repeated:
        return "it is one part of a longer command"
    return "it needs sudo" if "sudo" in command.within else ""


def _run_inline(
    command: Command, language: str, code: Word | None, arguments: list[Word], stays: str, survey: Survey
) -> None:
    if code is not None and code.varies:
        stays = stays or "it uses shell variables or substitutions"
    stays = stays or _setting_reason(command, survey)
    work = AdhocWork(command.program, language, None if code is None else str(code), stays=stays)
    work.is_bare = bool(command.cwd) and not (arguments or command.assigned or command.within)
    survey.analysis.adhoc.append(work)
    if code is not None:
        _read_code(command, work, code, arguments, survey)


def _run_script(command: Command, script: Word, language: str, survey: Survey) -> None:
    path = command.locate(script)
    if script.unknown and script.startswith("<(") and language != "shell":
        _run_inline(command, language, None, [], "it reads a pipe", survey)
    if not path.startswith("/") or not survey.place.is_temp(path):
        return
    is_script = "." in path.rpartition("/")[2] or "/" in script or path in survey.drafts
    if (
        (command.program in ("bun", "deno") and not is_script)
        or "/node_modules/" in path
        or "env/bin/" in path
    ):
        return
    if command.program in ("source", ".") and not path.endswith(".sh"):
        return  # an environment, such as a venv's `activate`
    code = survey.text_at(command, script)
    language = language or _language_of(path, code)
    stays = _input_reason(command) or _setting_reason(command, survey)
    work = AdhocWork(command.program, language, code, str(path), stays=stays)
    survey.analysis.adhoc.append(work)
    if code is not None and language == "shell":
        survey.reader.read(code, command.folder, (*command.within, "script"))
    elif code is not None:
        _read_code(command, work, Word(code), [], survey)


def _language_of(path: str, code: str | None) -> str:
    if code and code.startswith("#!"):
        for word in code.partition("\n")[0].replace("/", " ").split():
            if unversioned(word) in LANGUAGES:
                return LANGUAGES[unversioned(word)]
    return SCRIPT_SUFFIXES.get(path.rpartition(".")[2], "shell")


def _read_code(command: Command, work: AdhocWork, code: Word, arguments: list[Word], survey: Survey) -> None:
    survey.reader.spend(3 * len(code) // 2)
    findings = _findings(work.language, code, arguments)
    work.imports, work.foreign_imports = findings.imports, findings.foreign_imports
    is_literal = findings.change is not None and not work.script and len(findings.writes) <= 2 * MOST_FILES
    for path, action, content in findings.writes[:_MOST_EFFECTS]:
        reason = SHELL_VALUES if code.varies else "" if is_literal and not path.varies else COMPUTED
        start, slash, rest = path.partition("/")
        if start in ("~", "$HOME", "$TMPDIR"):
            reason = reason or COMPUTED
            path = path.like(survey.reader.variables["TMPDIR" if "TMP" in start else "HOME"] + slash + rest)
        if code.unknown and "$" in path:
            path = unknown_word(path)
        survey.write(command, [path], action, content, findings.change, reason)
    if findings.requests:
        from router.classify.remote import request

        for method, url in findings.requests[:_MOST_EFFECTS]:
            request(survey, command.program, method, url, body=code)


def _findings(language: str, code: str, arguments: list[Word]) -> Findings:
    if language == "python":
        from router.classify.code.python import read_python

        return read_python(code, arguments)
    if language == "javascript":
        from router.classify.code.javascript import read_javascript

        return read_javascript(code)
    from router.classify.code.scripting import read_script

    return read_script(code, language)
