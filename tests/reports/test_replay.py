import json

import pytest

from tests.support.agent import MORPH, SED, delta_record

ASK_FIRST = {"operation": "db", "match": {"programs": ["mysql"]}, "message": "Ask first"}


def uses(box, *commands):
    blocks = [
        {"type": "tool_use", "id": "x", "name": "Bash", "input": {"command": command}} for command in commands
    ]
    return json.dumps({"type": "assistant", "cwd": str(box.project), "message": {"content": blocks}})


def test_calls_are_counted_and_judged_by_the_tool_list_of_their_time(box, cli):
    lines = [
        uses(box, "ls", SED),
        "{broken",
        "",
        "[1]",
        json.dumps(delta_record([MORPH])),
        uses(box, SED, SED, "echo \ud83d"),
    ]
    report = cli("replay-transcripts", box.write("a.jsonl", "\n".join(lines)), "--json").json()
    assert (report["calls"], report["redirects"], report["brokenLines"], report["faults"]) == (5, 3, 2, 0)
    assert report["classes"] == {"local-modify": 3, "none": 2}
    assert [(rule["to"], rule["count"], rule["examples"]) for rule in report["rules"]] == [
        (MORPH, 2, [f"sed ... {box.path('app.py')}"]),
        ("Edit", 1, [f"sed ... {box.path('app.py')}"]),
    ]
    assert not (box.root / "state").exists()


def test_healthy_and_config(box, cli):
    path = box.write("old/a.jsonl", uses(box, SED))
    assert cli("replay-transcripts", "old", "--healthy", "morph", "--json").json()["rules"][0]["to"] == MORPH
    for mode, redirects in (("off", 0), ("shadow", 1)):
        config = box.write("try.json", {"mode": mode})
        assert cli("replay-transcripts", path, "--config", config, "--json").json()["redirects"] == redirects


@pytest.mark.parametrize(
    ("command", "example"),
    [
        ("echo hunter2 > a.txt", "echo ... PROJECT/a.txt"),
        ("sed -i s/3/hunter2/ app.py", "sed ... PROJECT/app.py"),
        ("PW=hunter2 mysql -p hunter2", "mysql ..."),
        ("mysql hunter2 app.py", "mysql ... PROJECT/app.py"),
        ("mysql https://db.example:8/hunter2?hunter2", "mysql ... db.example"),
        ("mysql https://hunter2:12/x@db.example", "mysql ..."),
        ("mysql hunter2://hunter2", "mysql ..."),
        ("mysql --password https://hunter2", "mysql ..."),
        ("mysql -p https://hunter2 https://db.example", "mysql ... db.example"),
    ],
)
@pytest.mark.slow
def test_an_example_shows_only_the_program_and_its_target(box, cli, command, example):
    box.configure(routes=[ASK_FIRST])
    path = box.write("a.jsonl", uses(box, command))
    report = cli("replay-transcripts", path, "--json")
    assert report.json()["rules"][0]["examples"] == [example.replace("PROJECT", str(box.project))]
    assert "hunter2" not in report.out + cli("replay-transcripts", path).out


def test_whole_commands_come_on_request_and_with_no_escapes(box, cli):
    box.configure(routes=[ASK_FIRST])
    command = f"mysql -e '\x1b[31m[bold]\n{'long ' * 50}'"
    path = box.write("a.jsonl", uses(box, command))
    report = cli("replay-transcripts", path, "--show-commands", "--json").json()
    assert report["rules"][0]["examples"] == [command]
    out = cli("replay-transcripts", path, "--show-commands").out
    assert "\x1b" not in out and "\\x1b[31m[bold]" in out


@pytest.mark.parametrize(
    ("result", "redirects"),
    [("ok", 1), ("The user doesn't want to proceed with this tool use. The tool use was rejected", 0)],
)
def test_a_shell_edit_after_a_refused_editor_is_no_redirect(box, cli, result, redirects):
    edit = {"file_path": box.path("app.py"), "old_string": "3", "new_string": "5"}
    use = {"type": "tool_use", "id": "e", "name": "Edit", "input": edit}
    done = {"type": "tool_result", "tool_use_id": "e", "content": result, "is_error": result != "ok"}
    lines = [
        json.dumps({"type": kind, "cwd": str(box.project), "message": {"content": [block]}})
        for kind, block in (("assistant", use), ("user", done))
    ]
    path = box.write("a.jsonl", "\n".join([*lines, uses(box, SED)]))
    assert cli("replay-transcripts", path, "--json").json()["redirects"] == redirects
