"""Scratch files and the project's, where a link leads to their folder, as /tmp and /var do on macOS."""

import itertools
import json
import re
from pathlib import Path

import pytest

from router.front.analysis import Place
from router.front.classify.bash import analyse_or_raise
from tests.support.agent import Agent
from tests.support.turns import allow

SPELLINGS = ("real", "link")


@pytest.fixture
def root(tmp_path):
    (tmp_path / "real/temp/project").mkdir(parents=True)
    (tmp_path / "link").symlink_to("real")
    return tmp_path


def place_in(root, temp="real", project="real", home="/home/me"):
    project = f"{root}/{project}/temp/project"
    return Place(project, project, home, lambda path: False, [f"{root}/{temp}/temp"], {}, lambda work: False)


def classes(command, place):
    return analyse_or_raise(command, place).classes


@pytest.mark.parametrize(("temp", "project", "written"), list(itertools.product(SPELLINGS, repeat=3)))
def test_either_spelling_of_a_folder_is_that_folder(root, temp, project, written):
    place = place_in(root, temp, project)
    folder = f"{root}/{written}/temp"
    assert classes(f"echo a > {folder}/new/notes", place) == []
    assert classes(f"cd {folder} && sed -i s/a/b/ notes", place) == []
    assert classes(f"python3 {folder}/try.py", place) == ["adhoc-exec"]
    assert classes(f"echo a > {folder}/project/new/notes", place) == ["local-modify"]
    assert classes(f"cd {folder}/project && sed -i s/a/b/ notes", place) == ["local-modify"]
    assert classes(f"python3 {folder}/project/build.py", place) == []


@pytest.mark.parametrize(("home", "written"), list(itertools.product(SPELLINGS, repeat=2)))
def test_a_home_in_the_temp_folder_is_no_scratch(root, home, written):
    assert not place_in(root, home=f"{root}/{home}/temp/me").is_scratch(f"{root}/{written}/temp/me/.zshrc")


def test_an_unknown_home_holds_nothing(root):
    assert place_in(root, home="").is_scratch(f"{root}/link/temp/notes")


def test_a_link_makes_no_file_of_the_project_scratch(root):
    (root / "real/temp/shortcut").symlink_to("project")
    (root / "real/temp/project/out").symlink_to("..")
    place = place_in(root, project="link")
    assert not place.is_scratch(f"{root}/real/temp/shortcut/app.py")
    assert not any(place.is_scratch(f"{root}/{each}/temp/project/out/notes") for each in SPELLINGS)


@pytest.fixture
def linked(box, monkeypatch):
    """Another spelling of the sandbox, which TMPDIR and the project's variable use."""
    link = box.root / "link"
    link.symlink_to(".")
    monkeypatch.setenv("TMPDIR", f"{link}/tmp/")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(link / box.project.name))
    return link


def test_the_hooks_route_a_project_that_is_reached_through_a_link(box, linked):
    allow(box, "morph")
    for number, folder in enumerate((box.project, linked / box.project.name)):
        agent = Agent(box, session=f"s{number}")
        answer = agent.bash(f"sed -i s/3/5/ '{folder}/app.py'")
        assert answer.named == "Edit" and Path(answer.arguments["file_path"]).samefile(box.path("app.py"))
        assert agent.use("Edit", answer.arguments).silent
        assert agent.bash(f"echo a > $TMPDIR/notes; echo b > {box.temp}/notes").silent
        assert Agent(box, "morph", session=f"m{number}").edit(name=folder / "app.py").named


def test_a_copy_is_saved_and_its_upload_passes_under_either_spelling(box, linked):
    agent, workflow = Agent(box, "n8n"), json.dumps({"id": "17", "nodes": []})
    said = agent.use("mcp__n8n__n8n_get_workflow", {"id": "17"}, result=workflow).context
    (copy,) = map(Path, re.findall(r"to (\S+\.json)", said))
    assert copy.read_text() == workflow
    for path in (copy, copy.resolve()):
        assert agent.bash(f"sed -i s/17/18/ {path}").silent
        assert agent.bash(f"curl -X PUT https://acme.app.n8n.cloud/api/v1/workflows/17 -d @{path}").silent
