"""The records' types match the data, and catch a mistyped key or a write to the facts."""

import subprocess
import sys
from typing import get_args, get_type_hints

import pytest

from router.config import programs, routes, schema, systems
from router.config.layers import read_layers
from router.engine import progress
from router.model import config, sets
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
    job.facts.memory.agent["jobs"]["a"]["state"] = "done"
    job.facts.memory.agent["off"]["Edit"] = "why"
    job.facts.memory.session["advised"].append("x")
    job.facts.place = job.facts.place
"""


def test_each_mistake_is_a_type_error(tmp_path):
    (tmp_path / "mistakes.py").write_text(MISTAKES)
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path, tmp_path / "mistakes.py"]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert {int(line.split(":")[1]) for line in output.splitlines() if ": error:" in line} == set(
        range(4, 14)
    )


@pytest.mark.parametrize(
    ("record", "model", "added"),
    [
        (config.Conditions, routes.Conditions, ""),
        (config.Lockfile, routes.Lockfile, ""),
        (config.Rung, routes.Preference, "tools translations"),
        (config.Translation, routes.Translation, "wraps isAssumed"),
        (config.Example, routes.Example, ""),
        (config.Match, routes.Match, ""),
        (config.FrameworkException, routes.FrameworkException, ""),
        (config.Route, routes.Route, "valued pack isForTurn"),
        (config.ServerEntry, schema.Server, ""),
        (config.ToolEntry, schema.Tool, ""),
        (config.Safeguards, schema.Safeguards, ""),
        (config.PromptRouting, schema.PromptRouting, ""),
        (config.RegistryPattern, schema.RegistryPattern, ""),
        (config.RegistrySettings, schema.Registry, ""),
        (config.Distill, schema.Distill, ""),
        (config.RecipeStep, schema.Step, ""),
        (config.Recipe, schema.Recipe, ""),
        (config.Search, schema.Search, ""),
        (config.Form, systems.Form, ""),
        (config.Repository, systems.Repository, ""),
        (config.Carry, systems.Carry, ""),
        (config.OperationEntry, systems.Operation, ""),
        (config.StoredObject, systems.StoredObject, ""),
        (config.System, systems.System, "name"),
        (config.VerbCondition, programs.Condition, ""),
    ],
)
def test_a_config_record_has_the_keys_of_its_schema(record, model, added):
    keys = {field.alias or name for name, field in model.model_fields.items() if not field.exclude}
    assert set(get_type_hints(record)) == keys - {"examples"} | set(added.split())


def test_every_declared_section_is_compiled():
    compiled = read_layers([])
    assert set(compiled.section.__self__) == set(type(compiled).__annotations__)


@pytest.mark.parametrize("change", get_args(sets.JobChange))
def test_a_released_job_is_never_held_again_and_a_done_one_stays_done(change):
    released, done = {"state": "released"}, {"state": "done"}
    progress.move(released, change)
    progress.move(done, change)
    assert (released["state"], done["state"]) == ("done" if change == "finished" else "released", "done")
