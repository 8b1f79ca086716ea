"""Check that the scripts, targets and tasks which a drafted rule tells
the agent to run are in the project.
"""

import os
import re

from router.config.sources import file_inside
from router.facts.disk import RealDisk
from router.front.codec import as_object
from router.front.config import Config
from router.front.shell.command import Command
from router.importing.project import Project
from router.policy.fit.site import ProjectFiles
from router.policy.fit.task_runners import lacks_task, task_call_in
from router.rules.replacements import commands_in

# A fresh clone lacks these folders, and gets them when its packages are installed.
_INSTALLED = re.compile(r"(?:^|/)(?:\.?venv|node_modules|vendor)/")
_SCRIPT = re.compile(r"[\w./-]+\.(?:sh|bash|py|[cm]?[jt]s|rb|pl|php|ps1)")
_RUNS_A_SCRIPT = re.compile(
    r"(?:(?:uv|poetry|bun|deno) run|npx tsx|tsx|bash|sh|zsh|python[\d.]*|node|bun|ruby|perl|php|pwsh|source)"
    r"(?: python[\d.]*)?"
)


class _ProjectDisk(RealDisk):
    """A disk with nothing on it but the project. A link that leads out of the project leads nowhere."""

    def __init__(self, root: str) -> None:
        super().__init__("")
        self._root = root

    def exists(self, path: str) -> bool:
        return self._is_inside(path) and super().exists(path)

    def read_text(self, path: str) -> str | None:
        if not self._is_inside(path):
            return None
        return super().read_text(path)

    def _is_inside(self, path: str) -> bool:
        return file_inside(self._root, os.path.relpath(path, self._root)) is not None


def missing_from_project(text: str, folder: str, root: str, project: Project, config: Config) -> str:
    """Return the first script or task of a command line that the project lacks, or an empty string.

    The command line runs in `folder`, which is relative to the project's `root`.
    """
    root = os.path.realpath(root)
    disk = _ProjectDisk(root)
    for command in commands_in(text, os.path.join(root, folder).rstrip("/")):
        if not command.cwd:
            continue
        files = ProjectFiles(disk, command.cwd, root)
        for script in _scripts_of(command):
            if not any(disk.exists(f"{above}/{script}") for above in files.upward):
                return script
        words = [str(command.name), *command.args]
        if _lacks_task(files, words, project, config):
            return " ".join(words)
    return ""


def _scripts_of(command: Command) -> list[str]:
    """Return the paths of the project's own scripts that a command runs, by itself or by an interpreter."""
    words = [str(word) for word in command.argv]
    paths = [name for name in dict.fromkeys([words[0], str(command.name)]) if "/" in name]
    for place, word in enumerate(words):
        if _SCRIPT.fullmatch(word) and _RUNS_A_SCRIPT.fullmatch(" ".join(words[:place])):
            paths.append(word)
    return [path for path in paths if not path.startswith(("/", "~", "$")) and not _INSTALLED.search(path)]


def _lacks_task(files: ProjectFiles, words: list[str], project: Project, config: Config) -> bool:
    words = _in_long_form(words, config)
    call = task_call_in(files, " ".join(words))
    if call is None:
        return False
    task = next(iter(call.words), "")
    if "=" in task or "{" in task:
        return False
    if call.runner.name in ("pnpm run", "yarn run", "bun run") and task in _packages(files):
        return False  # These also run a package's program, which may not be installed yet.
    if call.runner.name == "mise run" and task[:1].isalnum():
        return not any(task in names for runner, names in project.tasks.items() if runner.startswith("mise"))
    if call.runner.name in ("make", "just") and task[:1].isalnum() and not _is_known(task, project):
        return True  # A pattern or an included file might define it, but nothing shows that one does.
    return lacks_task(files, words)


def _is_known(task: str, project: Project) -> bool:
    """Return whether the project's task files or its instructions have a task's name."""
    if any(task in names for names in project.tasks.values()):
        return True
    word = re.compile(rf"(?<![\w-]){re.escape(task)}(?![\w-])")
    return any(word.search(file.text) for file in project.instructions)


def _in_long_form(words: list[str], config: Config) -> list[str]:
    """Return `pnpm run lint` for `pnpm lint`. A package manager's own subcommands stay as they are."""
    grammars = config.flags.get(words[0], {})
    grammar = grammars.get("", {})
    if len(words) < 2 or not grammar.get("scriptsBy") or not words[1][:1].isalnum() or "." in words[1]:
        return words
    if words[1] in grammars or words[1] in grammar.get("aliases", {}):
        return words
    return [words[0], "run", *words[1:]]


def _packages(files: ProjectFiles) -> set[str]:
    """Return the words in the names of the packages that the project depends on, such as `playwright`."""
    names = []
    for folder in files.upward:
        manifest = files.json(f"{folder}/package.json")
        names += [*as_object(manifest.get("dependencies")), *as_object(manifest.get("devDependencies"))]
    if "typescript" in names:
        names.append("tsc")
    return {word for name in names for word in re.split("[@/]", name)}
