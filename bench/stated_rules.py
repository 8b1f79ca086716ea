"""The share of rules from public instruction files that one `add-route` command enforces.

Usage: python -m bench.stated_rules FILE.jsonl [--misses]
Each row of FILE has a `repo`, a `file` and its `rules`. A rule has its `line`, a call that `breaks` it and
one that `obeys` it. stated_rules.json has the arguments of add-route for each rule, or nothing where no
command can say it. A rule counts if the first call is stopped and the second passes. No call is run.
"""

import argparse
import contextlib
import io
import json
import os
import shlex
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from router.cli.app import main as run_command
from router.front.codec import Json
from tests.support.agent import Agent
from tests.support.sandbox import Sandbox

COMMANDS = Path(__file__).with_suffix(".json")
_SCRIPTS = ("build", "check", "db:migrate", "dev", "lint", "test")
_GIT = "git -c user.name=a -c user.email=a@example.com"
_PROGRAMS = "bd black bun cargo docker fnm gh gofumpt node npm pnpm rg sqlite3 uv xvfb-run".split()


def as_call(call: Any, box: Sandbox) -> tuple[str, Json]:
    """Return a labelled call's tool and input, with its file inside the project."""
    if isinstance(call, str):
        return "Bash", {"command": call}
    tool_input = dict(call["input"])
    if "file_path" in tool_input:
        tool_input["file_path"] = box.path(tool_input["file_path"])
    return call["tool"], tool_input


def add_files_of(calls: list[tuple[str, Json]], box: Sandbox) -> None:
    """Write each file that a call reads or edits, unless the project has it."""
    for tool, tool_input in calls:
        if tool in ("Edit", "Read") and not os.path.exists(tool_input["file_path"]):
            box.write(tool_input["file_path"], tool_input.get("old_string", "a"))


def fake_programs(box: Sandbox, others: Iterable[str] = ()) -> None:
    for program in (*_PROGRAMS, *others):
        box.program(program)


def commit_all(box: Sandbox) -> None:
    script = f"git init -qb main && git add -A && {_GIT} commit -qm start --allow-empty"
    box.run("sh", "-c", script, check=True)


@contextlib.contextmanager
def inside(box: Sandbox) -> Iterator[None]:
    """Work in the sandbox's project. Its environment stays afterwards, for the agent that is played."""
    os.environ.clear()
    os.environ.update(box.env)
    with contextlib.chdir(box.project):
        yield


def run_in(box: Sandbox, *arguments: str) -> tuple[int, str, str]:
    """Run a command of ours in this process, with no terminal. Return its status, output and errors."""
    output, errors = io.StringIO(), io.StringIO()
    with inside(box), contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
        status = run_command(list(arguments))
    return status, output.getvalue(), errors.getvalue()


def make_project(box: Sandbox, arguments: list[str], calls: list[tuple[str, Json]]) -> None:
    """Make a repository on `main` that has the files and the programs that the rule and its calls need."""
    box.write("src/app.py", "a\nb\n")
    box.write("package.json", {"scripts": dict.fromkeys(_SCRIPTS, "true")})
    box.write("pyproject.toml", '[project]\nname = "app"\n')
    add_files_of(calls, box)
    for flag in ("--use", "--after"):
        if flag in arguments:
            program = arguments[arguments.index(flag) + 1].split()[0]
            if "/" in program and "=" not in program:
                os.chmod(box.write(program, '#!/bin/sh\nexec true "$@"\n'), 0o755)
    fake_programs(box)
    commit_all(box)


def miss_of(rule: Json, command: str, root: str) -> str:
    """Return why the command doesn't enforce the rule, or an empty string if it does."""
    if not command:
        return "no command can say it"
    box = Sandbox(root)
    arguments = shlex.split(command)
    breaking, obeying = as_call(rule["breaks"], box), as_call(rule["obeys"], box)
    make_project(box, arguments, [breaking, obeying])
    status, output, errors = run_in(box, "add-route", *arguments)
    if status:
        return f"add-route refused it: {(output + errors).strip()}"

    tools = [breaking[0], obeying[0]]
    stopped = Agent(box, session="breaks", extra=tools).propose(breaking[0], **breaking[1])
    passed = Agent(box, session="obeys", extra=tools).propose(obeying[0], **obeying[1])
    if not (stopped.denial or stopped.question):
        return f"the breaking call passes: {box.log('call')[0].get('reason', 'no rule matches')}"
    if passed.denial or passed.question:
        return "the obeying call is stopped"
    return ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--misses", action="store_true", help="say why each miss is one")
    options = parser.parse_args()
    commands = json.loads(COMMANDS.read_text())
    results = {}
    for row in map(json.loads, options.file.read_text().splitlines()):
        for rule in row["rules"]:
            place = f"{row['repo']}/{row['file']}:{rule['line']}"
            with tempfile.TemporaryDirectory() as root:
                results[place] = miss_of(rule, commands[place], root)
    misses = {place: miss for place, miss in results.items() if miss}
    if options.misses:
        for place, miss in misses.items():
            print(f"{place}\n    {commands[place]}\n    {miss}")
    enforced = len(results) - len(misses)
    print(f"One command enforces {enforced} of {len(results)} rules ({enforced / len(results):.0%}).")


if __name__ == "__main__":
    main()
