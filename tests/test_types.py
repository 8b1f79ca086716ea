"""The records' types catch a mistyped key, and the policy only reads the facts and the memory."""

import ast
import subprocess
import sys
from typing import get_args

import pytest

from router.config.layers import read_layers
from router.engine import progress
from router.model import memory, sets
from tests.support.sandbox import ROOT

MISTAKES = """
from router.policy.job import Job
def mistakes(job: Job) -> None:
    job.route["operaton"]
    job.config.rotues
    job.config.tool("Bash")["capabilites"]
    job.facts.memory.agent["jobs"]["a"]["stat"]
    job.facts.memory.agent["jobs"]["a"]["state"] == "wating"
    job.facts.mode(job.route) == "enforced"
    job.facts.place = job.facts.place
"""


@pytest.mark.slow
def test_each_mistake_is_a_type_error(tmp_path):
    (tmp_path / "mistakes.py").write_text(MISTAKES)
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path, tmp_path / "mistakes.py"]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert {int(line.split(":")[1]) for line in output.splitlines() if ": error:" in line} == set(
        range(4, 11)
    )


MEMORY_KEYS = {
    key
    for record in (memory.AgentRecord, memory.JobRecord, memory.SessionRecord)
    for key in record.__annotations__
}
CHANGING_METHODS = "append clear extend insert pop popitem remove reverse setdefault sort update".split()


def lines_that_change_memory(source):
    """Return the lines that assign to, delete or call a changing method of a part of a stored record."""
    changed = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            changed.append(node)
        elif isinstance(node, ast.Attribute) and node.attr in CHANGING_METHODS:
            changed.append(node.value)
    return sorted(node.lineno for node in changed if is_part_of_memory(node))


def is_part_of_memory(node):
    if isinstance(node, ast.Subscript):
        return getattr(node.slice, "value", None) in MEMORY_KEYS or is_part_of_memory(node.value)
    if isinstance(node, ast.Attribute):
        return node.attr == "memory" or is_part_of_memory(node.value)
    return False


@pytest.mark.parametrize(
    "line",
    [
        'job.facts.memory.agent["jobs"]["a"]["state"] = "done"',
        'agent["off"]["Edit"] = "why"',
        'session["advised"].append("x")',
        'record["batch"] += 1',
        'del agent["jobs"][target]',
        "facts.memory.session.update(turnOff=True)",
    ],
)
def test_a_change_to_memory_is_noticed(line):
    assert lines_that_change_memory(line) == [1]


def test_the_policy_only_reads_memory():
    paths = [*(ROOT / "router/policy").rglob("*.py"), ROOT / "router/health/roster.py"]
    changes = [(path.name, line) for path in paths for line in lines_that_change_memory(path.read_text())]
    assert changes == []


def test_the_records_load_no_library():
    """Hooks import the records, and pydantic alone would take longer than all that a hook may."""
    program = "import sys, router.model.config, router.model.memory; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split()
    assert not {"pydantic", "typing_extensions"} & set(loaded)


def test_every_declared_section_is_compiled():
    compiled = read_layers([])
    assert set(compiled.section.__self__) == set(type(compiled).__annotations__)


@pytest.mark.parametrize("change", get_args(sets.JobChange))
def test_a_released_job_is_never_held_again_and_a_done_one_stays_done(change):
    released, done = {"state": "released"}, {"state": "done"}
    progress.move(released, change)
    progress.move(done, change)
    assert (released["state"], done["state"]) == ("done" if change == "finished" else "released", "done")
