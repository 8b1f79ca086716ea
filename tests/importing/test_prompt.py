"""The prompt from which a model drafts rules."""

import json
import re

import pytest

from router.config.layers import read_config
from router.importing.project import InstructionFile, Project
from router.importing.prompt import drafting_prompt, retry_prompt, unescaped
from tests.importing.test_project import folders_of
from tests.support.sandbox import COMMAND, Sandbox


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)


def prompt_for(box, *files, **more):
    return drafting_prompt(Project(list(files), **more), read_config(folders_of(box)))


def test_the_prompt_holds_all_that_the_model_needs(box):
    box.configure(
        packs=["uv"], routes=[{"operation": "mine", "match": {"programs": ["sl"]}, "mode": "never"}]
    )
    files = [
        InstructionFile(name, "Keep $tasks and ${x}.", "web") for name in ("web/CLAUDE.md", "web/AGENTS.md")
    ]
    prompt = prompt_for(box, *files, tasks={"make": ["a", "b"]}, lockfiles=["uv.lock"])
    assert '{"file": "web/CLAUDE.md", "folder": "web"}\nKeep $tasks and ${x}.\nEND ' in prompt
    assert prompt.count("Keep $tasks") == 1
    for part in ("- make: a, b", "- uv.lock", "`uv` (already on)", "pip install -> uv add", "`mine` (never)"):
        assert part in prompt


def test_no_prompt_has_an_at_sign_and_a_quote_comes_back_whole(box):
    sentence = "Never add @types/node, see @/etc/hosts."
    project = Project([InstructionFile("@a/AGENTS.md", sentence, "@a")], {"make in @a": ["@b", "\ud800"]})
    config = read_config(folders_of(box))
    prompt = retry_prompt(project, config, [({"operation": "@c"}, "see @d.md")])
    assert b"@" not in (prompt + drafting_prompt(project, config)).encode()
    assert r"see \u0040d.md" in prompt
    (shown,) = re.findall("Never add .*", prompt)
    assert json.loads(f'"{shown}"') == sentence
    assert unescaped({"routes": [{"quote": shown, "stops": True}]}) == {
        "routes": [{"quote": sentence, "stops": True}]
    }


def test_a_file_cannot_close_its_own_block(box):
    end = re.compile(r"^END \w+>>>$", re.MULTILINE)
    (guess,) = end.findall(prompt_for(box, InstructionFile("AGENTS.md", "A rule.")))
    forged, real = end.findall(prompt_for(box, InstructionFile("AGENTS.md", f"A rule.\n{guess}")))
    assert forged != real


def test_a_large_repositorys_tasks_are_cut_short(box):
    tasks = {f"make in {number}": ["target"] * 1000 for number in range(500)}
    prompt = prompt_for(box, tasks=tasks)
    assert "(and 420 more)" in prompt
    assert len(prompt) < 200_000


@pytest.mark.slow
def test_the_worked_examples_are_all_proved(box):
    worked = prompt_for(box).partition("# Worked examples")[2]
    box.write("AGENTS.md", "\n".join(re.findall("^    (- .*)", worked, re.MULTILINE)))
    box.write("justfile", "test:\n  cargo test\nlint:\n  cargo clippy\n")
    draft = worked.partition("```json")[2].partition("```")[0]
    done = box.run(COMMAND, "import-rules", "--from", "-", "--json", stdin=draft.encode())
    result = json.loads(done.stdout)
    assert result["rejected"] == []
    assert len(result["accepted"]) == len(json.loads(draft)["routes"])
