"""Check that a task runner, or a project's own script, keeps the meaning of a command's folder and operands.

A runner such as make or just works in the folder of its task file, and may read an operand as one more task.
These checks never skip a rung. In doubt they leave it to the agent to write the command.
"""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING

from router.front.codec import Json, as_object, as_text
from router.front.paths import absolute, basename
from router.front.shell.command import Word
from router.policy.fit.site import Fit, ProjectFiles, Site
from router.rules.replacements import is_plain_word, shell_quoted

if TYPE_CHECKING:
    from router.model.config import Translation


@dataclass(eq=False, repr=False)
class TaskRunner:
    name: str  # The words that call it, such as `npm run`.
    files: tuple[str, ...]  # The names that its task file may have.
    # The flag that sends it to a folder, for a runner that doesn't look in the folders above by itself.
    folder_flag: str = ""


@dataclass(eq=False, repr=False)
class TaskCall:
    runner: TaskRunner
    words: list[str]  # Those after the runner's name. The first is the task.


_JUSTFILES = ("justfile", "Justfile", ".justfile", "JUSTFILE")
_PACKAGE_JSON = ("package.json",)
_RUNNERS = (
    TaskRunner("make", ("GNUmakefile", "makefile", "Makefile"), "-C"),
    TaskRunner("just", _JUSTFILES),
    TaskRunner(
        "task", ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml")
    ),
    TaskRunner("mise run", ("mise.toml", ".mise.toml")),
    TaskRunner("rake", ("Rakefile", "rakefile")),
    TaskRunner("tox", ("tox.ini", "tox.toml", "pyproject.toml", "setup.cfg")),
    TaskRunner("nox", ("noxfile.py",), "--noxfile"),
    TaskRunner("invoke", ("tasks.py",)),
    TaskRunner("poe", ("pyproject.toml",)),
    TaskRunner("mage", ("magefile.go", "magefiles"), "-d"),
    TaskRunner("composer run", ("composer.json",), "-d"),
    TaskRunner("deno task", ("deno.json", "deno.jsonc")),
    TaskRunner("npm run", _PACKAGE_JSON),
    TaskRunner("pnpm run", _PACKAGE_JSON),
    TaskRunner("yarn run", _PACKAGE_JSON),
    TaskRunner("bun run", _PACKAGE_JSON),
)
# These runners take every flag before a `--` for their own.
_NEEDING_DASHES = ("npm run", "task", "tox", "nox", "composer run")
# These flags tell a runner where to work, so a replacement that has one has chosen its folder.
_FOLDER_FLAGS = ("-C", "--directory", "-d", "--dir", "--working-directory", "--prefix", "--cwd")
# With an included file, a pattern or a computed name, a task file may have a task that it doesn't spell out.
_HIDES_TASKS = re.compile(r"^(?:[-s]?include|import|mod|set fallback|\.DEFAULT *:|%|\$)", re.MULTILINE)
_READS_ALL_ARGUMENTS = re.compile(r"\$\{?[@*]|\bshift\b|^\s*for \w+\s*(;|$)", re.MULTILINE)
_READS_ARGUMENTS = re.compile(rf"\$\{{?1|{_READS_ALL_ARGUMENTS.pattern}", re.MULTILINE)


def task_files_of(runner_name: str) -> tuple[str, ...]:
    """Return the names that a runner's task file may have, in the order that the runner tries them."""
    return next(runner.files for runner in _RUNNERS if runner.name == runner_name)


def task_call_in(site: ProjectFiles, command: str) -> TaskCall | None:
    """Return the call of a task runner that this command is, or None."""
    words = command.split()
    if words[:2] in (["uv", "run"], ["poetry", "run"], ["bundle", "exec"]):
        words = words[2:]
    may_be_short_form = len(words) > 1 and words[0] in ("npm", "pnpm", "yarn") and words[1] != "run"
    if may_be_short_form and (words[1] in ("test", "start") or words[1] in _package_scripts(site)):
        words.insert(1, "run")  # `pnpm lint` is short for `pnpm run lint`.
    for runner in _RUNNERS:
        name = runner.name.split()
        if words[: len(name)] == name:
            return TaskCall(runner, words[len(name) :])
    return None


def lacks_task(files: ProjectFiles, argv: list[str]) -> bool:
    """Return True if these words call a task runner, and the folder surely has no such task."""
    call = task_call_in(files, " ".join(argv))
    if call is None or any(word.startswith("-") for word in call.words[:1]) or _chooses_folder(call):
        return False
    home = files.nearest(*call.runner.files)
    if not home or (call.runner.folder_flag and home != files.folder):
        return True
    if not call.words:
        return False
    task = call.words[0]
    if call.runner.files == _PACKAGE_JSON:
        # yarn and bun also run a package's program, or a file.
        is_a_program = files.first_in(home, task, f"node_modules/.bin/{task}")
        return task not in _package_scripts(files) and not is_a_program
    if call.runner.name not in ("make", "just"):
        return False
    text = files.text(f"{home}/{files.first_in(home, *call.runner.files)}")
    names_task = re.search(
        rf"(?m)^(?!\.PHONY)(?![#\t])[^\n:#]*(?<![\w-]){re.escape(task)}(?![\w-])[^\n]*:", text
    )
    return bool(text) and not names_task and not _HIDES_TASKS.search(text)


def fit_task(site: Site, command: str, call: TaskCall, translation: Translation) -> Fit:
    """Return the fit of a replacement that calls a task runner. This may change `site.line.arguments`."""
    name = call.runner.name
    if not site.is_folder_known():
        doubt = f"`{name}` works in the folder of its task file, and your command's folder may be another"
        return Fit(command, doubt)
    home = site.nearest(*call.runner.files)
    if _chooses_folder(call):
        if site.folder != site.project:
            return Fit(command, f"it is written for {site.project}, and your command runs in another folder")
    elif home and home != _folder_of_work(site):
        doubt = f"`{name}` runs its task in {home}, which is not the folder of your command"
        return Fit(_pointed_at(home, command, call.runner), doubt)

    line = site.line
    is_handing_on = translation["passesArguments"] and (call.words or name in ("tox", "nox"))
    if is_handing_on and (doubt := _place_dashes(site, call)):
        return Fit(command, doubt)
    if not call.words:
        return Fit(command)  # With no task among the replacement's words, the operands are the tasks.
    if site.handed_on(translation) and name == "make":
        return Fit(command, "make would take each operand for one more target, and run the whole task")
    if line.operands and translation["isAssumed"] and not _hands_on_operands(site, call, home):
        return Fit(command, f"`{command}` is not known to take these operands as `{line.words}` does")
    if not all(map(is_plain_word, line.arguments)) and _may_paste_arguments(site, call, home):
        return Fit(command, f"{name} hands its arguments to a shell, which would expand them a second time")
    return Fit(command)


def _place_dashes(site: Site, call: TaskCall) -> str:
    """Put a `--` before the arguments if the runner needs one to hand them on. Return any doubt."""
    line = site.line
    name = call.runner.name
    if name in _NEEDING_DASHES:
        # Task and the Python runners would take even a plain word for a task's name.
        has_only_operands = not any(word.startswith("-") or word.unknown for word in line.arguments)
        is_needed = line.arguments and not (name == "npm run" and has_only_operands)
        if is_needed and "--" not in call.words:
            line.arguments = [Word("--"), *line.arguments]
    elif name in ("yarn run", "bun run") and line.arguments[:1] == ["--"]:
        return f"`{name}` may drop a `--`"
    return ""


def fit_script(site: Site, command: str, translation: Translation) -> Fit:
    """Return the fit of a replacement that starts with the path of one of the project's own scripts."""
    path = absolute(shlex.split(command)[0], site.folder)
    name = basename(path)
    text = site.text(path)
    is_shell_script = re.match(r"#!.*\b(ba|z|da)?sh\b", text)
    if not is_shell_script:
        return Fit(command)
    handed_on = site.handed_on(translation)
    if handed_on and not _READS_ARGUMENTS.search(text):
        return Fit(command, f"{name} reads no arguments")
    if len(handed_on) > 1 and not _READS_ALL_ARGUMENTS.search(text):
        return Fit(command, f"{name} may not read all of its arguments")
    may_change_folder = not translation["keepsFolder"] and re.search(r"^\s*(cd|pushd) ", text, re.MULTILINE)
    if site.folder != site.project and may_change_folder:
        return Fit(command, f"{name} picks its own folder, and your command runs in another")
    return Fit(command)


def _chooses_folder(call: TaskCall) -> bool:
    flags = {word.partition("=")[0] for word in call.words}
    if call.runner.name == "make":
        flags.discard("-d")  # To make alone, -d means "debug".
    return not flags.isdisjoint(_FOLDER_FLAGS)


def _folder_of_work(site: Site) -> str:
    """Return the folder that the matched command works in, which may itself be a task runner."""
    call = task_call_in(site, " ".join([site.line.words, *site.line.operands[:1]]))
    if call and not call.runner.folder_flag:
        return site.nearest(*call.runner.files) or site.folder
    return site.folder


def _pointed_at(home: str, command: str, runner: TaskRunner) -> str:
    """Return the command in a form that finds its task file in `home`, from any folder."""
    if not runner.folder_flag:
        return command
    place = home
    if runner.name == "nox":
        place = f"{home}/{runner.files[0]}"  # Its flag takes the file, and not the folder.
    return command.replace(runner.name, f"{runner.name} {runner.folder_flag} {shell_quoted(place)}", 1)


def _package_scripts(site: ProjectFiles) -> Json:
    if home := site.nearest("package.json"):
        return as_object(site.json(f"{home}/package.json").get("scripts"))
    return {}


def _may_paste_arguments(site: Site, call: TaskCall, home: str) -> bool:
    """Return whether the runner may paste its arguments into the text of the task."""
    if call.runner.name == "just":
        recipe = _just_recipe(site, call.words[0], home)
        return recipe is None or "{{" in recipe["body"]
    return call.runner.name == "make"


def _hands_on_operands(site: Site, call: TaskCall, home: str) -> bool:
    """Return whether the task gives its arguments to the matched program, as that program's only operands."""
    is_package_script = call.runner.files == _PACKAGE_JSON
    if not is_package_script and call.runner.name != "just":
        return False
    if not home:
        # `test-routes` has no files to read. There, a runner that can take arguments is assumed to.
        return not site.job.facts.sees_files
    task = call.words[0]
    if is_package_script:
        # The arguments are put at the end of the script.
        script = as_text(_package_scripts(site).get(task))
        last_command = re.split(r"&&|\|\||[;|]", script)[-1]
        return _runs_only(last_command, site.line.words)
    recipe = _just_recipe(site, task, home)
    return recipe is not None and _recipe_hands_on(recipe, site)


def _just_recipe(site: Site, task: str, home: str) -> re.Match[str] | None:
    """Return the task's recipe in the justfile, if it has exactly one parameter.

    The match has the parameter's `name`, the mark that lets it take `many` values, and the recipe's `body`.
    """
    if not home:
        return None
    justfile = site.text(f"{home}/{site.first_in(home, *_JUSTFILES)}")
    header = rf"^@?{re.escape(task)} +(?P<many>[*+]?)\$?(?P<name>[\w-]+)(?:=\S+)? *:(?!=).*\n"
    body = r"(?P<body>(?:[ \t].*\n|\r?\n)*)"
    return re.search(header + body, justfile + "\n", re.MULTILINE)


def _recipe_hands_on(recipe: re.Match[str], site: Site) -> bool:
    if len(site.line.operands) > 1 and not recipe["many"]:
        return False
    justfile = recipe.string
    if "working-directory" in justfile or re.search(r"^\s*@?cd ", recipe["body"], re.MULTILINE):
        return False
    parameter = re.compile(rf"""\{{\{{ *{recipe["name"]} *\}}\}}|"?\$@"?""")  # Either {{name}} or "$@".
    uses = [line for line in recipe["body"].splitlines() if parameter.search(line)]
    if len(uses) != 1:
        return False
    return _runs_only(parameter.sub("", uses[0]).strip().lstrip("@-"), site.line.words)


def _runs_only(text: str, words: str) -> bool:
    """Return whether the text runs these words with no operand of its own, which would widen the job."""
    before, match, after = f" {text.strip()} ".partition(f" {words} ")
    return bool(match) and "cd " not in before and all(word.startswith("-") for word in after.split())
