"""Build the scratch projects on which bench.import_rules measures, from local clones.

Usage: python -m bench.import_projects CLONES PROJECTS
CLONES is the path of each clone's git directory, with `{name}` in place of OWNER+REPOSITORY.
A project gets one instruction file, the real task files, empty lockfiles, and a stub for each script that
the instruction file mentions. It gets nothing from the labels, and nothing from a clone is run.
"""

import argparse
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

_CHOSEN = Path(__file__).with_name("import_rules.json")
_COPIED = """package.json pnpm-workspace.yaml pyproject.toml Makefile makefile GNUmakefile justfile Justfile
    .justfile mise.toml .mise.toml Taskfile.yml Taskfile.yaml composer.json Cargo.toml go.mod""".split()
_LOCKFILES = """package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb uv.lock poetry.lock pdm.lock
    Pipfile.lock Cargo.lock go.sum Gemfile.lock composer.lock""".split()
_SCRIPT_SUFFIXES = (".sh", ".bash", ".ps1", ".bat", ".py", ".js", ".mjs", ".cjs", ".ts")
_SCRIPT_FOLDERS = {"bin", "script", "scripts", "tools"}
_DEEPEST_TASK_FILE = 3


@dataclass
class Chosen:
    """An instruction file of the sample."""

    repo: str
    file: str
    commit: str
    half: str

    @property
    def name(self) -> str:
        return self.repo.replace("/", "+")


def chosen_files(half: str | None = None) -> list[Chosen]:
    """Return the sample, or one half of it."""
    files = [Chosen(**row) for row in json.loads(_CHOSEN.read_text())]
    return [file for file in files if half in (None, file.half)]


def git(*arguments: str | Path) -> bytes:
    return subprocess.run(["git", *arguments], capture_output=True, check=True).stdout


def tracked_files(clone: str, commit: str) -> dict[PurePosixPath, bool]:
    """Return the commit's ordinary files, and whether each is executable."""
    files = {}
    for entry in git("--git-dir", clone, "ls-tree", "-rz", commit).decode(errors="replace").split("\0"):
        description, _, name = entry.partition("\t")
        path = PurePosixPath(name)
        if description.startswith("100") and not {"..", ".git", "node_modules"} & set(path.parts):
            files[path] = description.startswith("100755")
    return files


def is_mentioned_script(path: PurePosixPath, is_executable: bool, instructions: str) -> bool:
    if path.suffix == ".md":
        return False
    if path.suffix in _SCRIPT_SUFFIXES and _SCRIPT_FOLDERS & set(path.parts):
        return path.name in instructions
    if is_executable or path.suffix in _SCRIPT_SUFFIXES or path.name in ("gradlew", "mvnw", "artisan"):
        return str(path) in instructions
    return False


def build(chosen: Chosen, clone: str, project: Path) -> None:
    """Make the project, as a git repository on `main`."""

    def stored(path: PurePosixPath | str) -> bytes:
        return git("--git-dir", clone, "show", f"{chosen.commit}:{path}")

    def write(path: PurePosixPath | str, content: bytes, mode: int = 0o644) -> None:
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_bytes(content)
        (project / path).chmod(mode)

    instructions = stored(chosen.file)
    write(chosen.file, instructions)
    for path, is_executable in tracked_files(clone, chosen.commit).items():
        is_shallow = len(path.parts) <= _DEEPEST_TASK_FILE
        if is_shallow and path.name in _COPIED:
            write(path, stored(path))
        elif is_shallow and path.name in _LOCKFILES:
            write(path, b"")
        elif is_mentioned_script(path, is_executable, instructions.decode()):
            write(path, b"#!/bin/sh\nexit 0\n", 0o755)
    git("-C", project, "init", "-qb", "main")
    git("-C", project, "add", "-Af")
    git("-C", project, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "start")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones")
    parser.add_argument("projects", type=Path)
    options = parser.parse_args()
    for chosen in chosen_files():
        project = options.projects / chosen.name
        if not project.exists():
            build(chosen, options.clones.format(name=chosen.name), project)


if __name__ == "__main__":
    main()
