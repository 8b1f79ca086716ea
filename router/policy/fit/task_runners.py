"""When a task runner, or a project's own script, keeps the meaning of a command's folder and operands.

A runner works in the folder of its task file, and it reads an operand as one more task.
"""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING

from router.base.codec import as_object, as_text
from router.base.paths import absolute, basename
from router.policy.fit.site import Fit
from router.policy.job import is_plain_word, shell_quoted

if TYPE_CHECKING:
    from router.policy.fit.site import Site


@dataclass(eq=False, repr=False)
class Runner:
    files: tuple[str, ...]  # The names that its task file may have.
    # The flag that sends it to a folder, for a runner that doesn't look in the folders above by itself.
    folder_flag: str = ""


_PACKAGE_SCRIPTS = Runner(("package.json",))
RUNNERS = {
    "make": Runner(("GNUmakefile", "makefile", "Makefile"), "-C"),
    "just": Runner(("justfile", "Justfile", ".justfile", "JUSTFILE")),
    "task": Runner(("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml")),
    "mise run": Runner(("mise.toml", ".mise.toml")),
    "rake": Runner(("Rakefile", "rakefile")),
    "tox": Runner(("tox.ini", "tox.toml", "pyproject.toml", "setup.cfg")),
    "nox": Runner(("noxfile.py",), "--noxfile"),
    "invoke": Runner(("tasks.py",)),
    "poe": Runner(("pyproject.toml",)),
    "mage": Runner(("magefile.go", "magefiles"), "-d"),
    "composer run": Runner(("composer.json",), "-d"),
    "deno task": Runner(("deno.json", "deno.jsonc")),
    **dict.fromkeys(("npm run", "pnpm run", "yarn run", "bun run"), _PACKAGE_SCRIPTS),
}
# These flags tell a runner where to work, so a replacement that has one has chosen its folder.
# To make alone, -d means "debug".
_CHOOSING_FOLDER = ("-C", "--directory", "-d", "--dir", "--working-directory", "--prefix", "--cwd")
# These paste their arguments into the text of a task.
_PASTING_ARGUMENTS = ("make", "just")
_READS_ALL_ARGUMENTS = re.compile(r"\$\{?[@*]|\bshift\b|^\s*for \w+\s*(;|$)", re.MULTILINE)
_READS_ARGUMENTS = re.compile(rf"\$\{{?1|{_READS_ALL_ARGUMENTS.pattern}", re.MULTILINE)


def runner_in(site: Site, command: str) -> tuple[str, list[str]]:
    """The key in RUNNERS of the runner that these words call, and the words after it. Else an empty key."""
    words = command.split()
    if words[:2] in (["uv", "run"], ["poetry", "run"], ["bundle", "exec"]):
        words = words[2:]
    is_short_form = len(words) > 1 and words[0] in ("npm", "pnpm", "yarn") and words[1] != "run"
    if is_short_form and (words[1] in ("test", "start") or words[1] in _package_scripts(site)):
        words.insert(1, "run")  # `pnpm lint` is short for `pnpm run lint`.
    for key in RUNNERS:
        if words[: len(key.split())] == key.split():
            return key, words[len(key.split()) :]
    return "", []


def fit_task(site: Site, command: str, has_translation: bool) -> Fit:
    """`has_translation` says that the rule's author has written how the arguments carry over."""
    key, task = runner_in(site, command)
    runner, line = RUNNERS[key], site.line
    home = site.nearest(*runner.files)
    if not site.is_folder_known():
        return Fit(
            command, f"`{key}` works in the folder of its task file, and your command's folder may be another"
        )
    flags = {word.partition("=")[0] for word in task} - ({"-d"} if key == "make" else set())
    has_chosen_folder = not flags.isdisjoint(_CHOOSING_FOLDER)
    if has_chosen_folder and site.folder != site.project:
        return Fit(command, f"it is written for {site.project}, and your command runs in another folder")
    if home and home != _folder_of_work(site) and not has_chosen_folder:
        doubt = f"`{key}` runs its task in {home}, which is not the folder of your command"
        return Fit(_run_from(home, command, key), doubt)
    if not task:
        return Fit(command)  # With no task among the replacement's words, the operands are the tasks.
    if line.operands and key == "make":
        return Fit(command, "make would take each operand for one more target, and run the whole task")
    if line.operands and not has_translation and not _hands_on_operands(site, key, task[0], home):
        return Fit(command, f"`{command}` is not known to take these operands as `{line.words}` does")
    if key in _PASTING_ARGUMENTS and not all(map(is_plain_word, line.arguments)):
        recipe = _recipe(site, task[0], home) if key == "just" else None
        if not recipe or "{{" in recipe["body"]:
            return Fit(
                command, f"{key} hands its arguments to a shell, which would expand them a second time"
            )
    return Fit(command)


def fit_script(site: Site, command: str) -> Fit:
    """For a replacement that starts with the path of one of the project's own scripts."""
    path = absolute(shlex.split(command)[0], site.folder)
    text = site.text(path)
    if not re.match(r"#!.*\b(ba|z|da)?sh\b", text):
        return Fit(command)
    if site.line.operands and not _READS_ARGUMENTS.search(text):
        return Fit(command, f"{basename(path)} reads no arguments")
    if len(site.line.operands) > 1 and not _READS_ALL_ARGUMENTS.search(text):
        return Fit(command, f"{basename(path)} may not read all of its arguments")
    if site.folder != site.project and re.search(r"^\s*(cd|pushd) ", text, re.MULTILINE):
        return Fit(command, f"{basename(path)} picks its own folder, and your command runs in another")
    return Fit(command)


def _folder_of_work(site: Site) -> str:
    """The folder that the matched command works in. It may be a runner itself."""
    words = " ".join([site.line.words, *site.line.operands[:1]])
    runner = RUNNERS.get(runner_in(site, words)[0])
    if runner and not runner.folder_flag:
        return site.nearest(*runner.files) or site.folder
    return site.folder


def _run_from(home: str, command: str, key: str) -> str:
    """The command in a form that finds its task file from any folder."""
    runner = RUNNERS[key]
    if not runner.folder_flag:
        return command
    place = f"{home}/{runner.files[0]}" if key == "nox" else home
    return command.replace(key, f"{key} {runner.folder_flag} {shell_quoted(place)}", 1)


def _package_scripts(site: Site) -> dict[str, object]:
    home = site.nearest("package.json")
    return as_object(site.json(f"{home}/package.json").get("scripts")) if home else {}


def _hands_on_operands(site: Site, key: str, task: str, home: str) -> bool:
    """Whether the task gives its arguments to the matched program, as that program's only operands."""
    if not home:
        # `test-routes` has no files to read. There, a runner that can take arguments is assumed to.
        return not site.job.facts.sees_files and (key == "just" or RUNNERS[key] is _PACKAGE_SCRIPTS)
    if RUNNERS[key] is _PACKAGE_SCRIPTS:
        # The arguments are put at the end of the script.
        last_command = re.split(r"&&|\|\||[;|]", as_text(_package_scripts(site).get(task)))[-1]
        return _runs_only(last_command, site.line.words)
    if key == "just":
        return _recipe_hands_on(_recipe(site, task, home), site)
    return False


def _recipe(site: Site, task: str, home: str) -> re.Match[str] | None:
    """The task's recipe in the justfile, if it has exactly one parameter."""
    justfile = site.text(f"{home}/{site.first_in(home, *RUNNERS['just'].files)}") if home else ""
    header = rf"^@?{re.escape(task)} +(?P<many>[*+]?)\$?(?P<name>[\w-]+)(?:=\S+)? *:(?!=).*\n"
    return re.search(header + r"(?P<body>(?:[ \t].*\n|\r?\n)*)", justfile + "\n", re.MULTILINE)


def _recipe_hands_on(recipe: re.Match[str] | None, site: Site) -> bool:
    if not recipe or (len(site.line.operands) > 1 and not recipe["many"]):
        return False
    if "working-directory" in recipe.string or re.search(r"^\s*@?cd ", recipe["body"], re.MULTILINE):
        return False
    slot = re.compile(rf"""\{{\{{ *{recipe["name"]} *\}}\}}|"?\$@"?""")
    uses = [line for line in recipe["body"].splitlines() if slot.search(line)]
    return len(uses) == 1 and _runs_only(slot.sub("", uses[0]).strip().lstrip("@-"), site.line.words)


def _runs_only(text: str, words: str) -> bool:
    """Whether the text runs these words with no operand of its own, which would widen what is asked for."""
    before, found, after = f" {text.strip()} ".partition(f" {words} ")
    return bool(found) and "cd " not in before and all(word.startswith("-") for word in after.split())
