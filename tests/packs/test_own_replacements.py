"""A user's own replacement gets a ready command only where the folder and the operands keep their meaning."""

import os

import pytest

from tests.support.agent import Agent


def answer_to(box, words, rung, command, files=None):
    for name in ("make", "just", "task", "nox", "npm", "prep", "run", "ssh", "python3", "pip3", "pytest"):
        box.program(name)
    for path, text in ({"sub/a": ""} | (files or {})).items():
        os.chmod(box.write(path, text), 0o755)
    rung = rung if isinstance(rung, dict) else {"command": rung}
    mine = {"operation": "mine", "match": {"programs": [words]}, "preferences": [rung]}
    box.configure(mode="strict", routes=[mine, {"operation": "adhoc-code-execute", "mode": "off"}])
    return Agent(box).bash(command)


MAKE = {"Makefile": "test:\n\tpytest\n"}
JUST = {"justfile": "test *args:\n    pytest {{ args }}\n"}


def script(text):
    return {"package.json": f'{{"scripts": {{"test": "{text}"}}}}'}


@pytest.mark.parametrize(
    ("replacement", "files", "command", "expected"),
    [
        ("make test", MAKE, "pytest", "make test"),
        ("make test", MAKE | {"sub/Makefile": ""}, "cd sub && pytest", "cd sub && make test"),
        ("just test", JUST, "pytest a.py b.py", "just test a.py b.py"),
        ("npm test", script("pytest --quiet"), "pytest a.py", "npm test a.py"),
        ("./t.sh", {"t.sh": '#!/bin/sh\npytest "$@"\n'}, "pytest a.py", "./t.sh a.py"),
        ("prep && run", {}, "pytest a.py", "prep && run a.py"),
        ("prep && run", {}, "true || pytest 2>&1", "true || ( prep && run ) 2>&1"),
        ("prep; run", {}, "pytest && ls", "( prep; run ) && ls"),
        ("cd sub && run", {}, "pytest", "( cd sub && run )"),
        ("prep && {}", {}, "ls; pytest -x", "ls; ( prep && pytest -x )"),
        ("prep && pytest", {}, "pytest -x", "prep && pytest -x"),
        ("ssh box {}", {}, "pytest -x a.py", "ssh box pytest -x a.py"),
        ("run", {}, "pytest -- *.py", "run -- *.py"),
        ("python3 -m pytest", {}, "python -m pytest -x", "python3 -m pytest -x"),
    ],
)
def test_a_ready_command(box, replacement, files, command, expected):
    assert answer_to(box, "pytest", replacement, command, files).arguments["command"] == expected
    assert Agent(box, session="s2").bash(expected).silent


@pytest.mark.parametrize(
    ("replacement", "files", "command", "reason"),
    [
        ("make test", MAKE, "pytest tests/t.py", "one more target"),
        ("make test", MAKE, "cd sub && pytest", "make -C "),
        ("make -C sub test", MAKE, "cd sub && pytest", "runs in another folder"),
        ("just test", JUST, "cd sub && pytest", "not the folder of your command"),
        ("just test", JUST, "cd $WHERE && pytest", "may be another"),
        ("just test", JUST, "pytest *.py", "a second time"),
        ("just test", JUST, 'pytest "$FILE"', "a second time"),
        ("just test", {"justfile": "test:\n    pytest\n"}, "pytest a.py", "not known to take"),
        ("just test", {"justfile": "test *a:\n    pytest tests {{a}}\n"}, "pytest a.py", "not known to take"),
        (
            "just test",
            {"justfile": "test name:\n    pytest -k {{name}}x\n"},
            "pytest a.py",
            "not known to take",
        ),
        (
            "just test",
            {"justfile": "test *a:\n    cd sub && pytest {{a}}\n"},
            "pytest a.py",
            "not known to take",
        ),
        ("just test", {}, "pytest a.py", "not known to take"),
        ("npm test", script("pytest tests/"), "pytest a.py", "not known to take"),
        ("npm run test", script("pytest && lint"), "pytest a.py", "not known to take"),
        ("task test", {"Taskfile.yml": ""}, "pytest a.py", "not known to take"),
        ("nox -s tests", {"noxfile.py": ""}, "cd sub && pytest", "--noxfile"),
        ("./t.sh", {"t.sh": "#!/bin/bash\npytest\n"}, "pytest a.py", "reads no arguments"),
        (
            "./t.sh",
            {"t.sh": '#!/bin/sh\ncd "$(dirname "$0")"\nrun\n'},
            "cd sub; pytest",
            "picks its own folder",
        ),
        ("./t.sh", {"t.sh": '#!/bin/sh\npytest "$1"\n'}, "pytest a.py b.py", "all of its arguments"),
        ("prep && make test", MAKE, "pytest a.py", "one more target"),
        ("prep && run", {}, "CI=1 pytest", "only for the replacement's first part"),
        ("prep && run", {}, "timeout 9 pytest", "only for the replacement's first part"),
        ("cd sub && run", {}, "pytest a.py", "another file"),
        ("run | tee log", {}, "pytest a.py", "no place for the arguments"),
        ("sh -c 'prep && run'", {}, "pytest a.py", "no place for the arguments"),
        ("ssh box {}", {}, "pytest -k 'a b'", "expand them again"),
        (
            {"command": "run", "translate": {"flags": {"-k": "-a {} -b {}"}}},
            {},
            'pytest -k "$(next)"',
            "twice",
        ),
    ],
)
def test_a_replacement_that_is_only_named(box, replacement, files, command, reason):
    answer = answer_to(box, "pytest", replacement, command, files)
    assert reason in answer.denial and not answer.is_ready


def test_a_replacement_with_a_missing_part_is_not_named(box):
    assert answer_to(box, "pytest", "prep && absent", "pytest").silent


@pytest.mark.parametrize(
    ("old", "new", "command", "expected"),
    [
        ("python", "python3", "python -u a.py", "python3 -u a.py"),
        ("python", "python3", "python -c 'print(1)'", "python3 -c 'print(1)'"),
        ("python", "python3", "python3 a.py", None),
        ("python", "python3", "python3.12 a.py", None),
        ("python", "python3", ".venv/bin/python a.py", None),
        ("python", "python3", "uv run python a.py", None),
        ("pip install", "pip3 install", "pip -q install -U a", "pip3 -q install -U a"),
    ],
)
def test_a_rule_may_ask_for_another_name_of_the_same_program(box, cli, old, new, command, expected):
    answer = answer_to(box, old, new, command)
    assert (answer.arguments["command"] if answer.denial else None) == expected
    assert cli("validate-config", "--strict").code == 0
