"""No stranded agent, in the real Claude Code."""

import json

import pytest

from tests.support.agent import EDIT_BLOCK, MORPH, WRITE_FILE
from tests.support.claude import real_server, run_claude
from tests.support.loopback import QuietHandler, serving
from tests.support.sandbox import stand_in
from tests.support.scripted_api import call
from tests.support.turns import allow, bash, edit, morph_edit, named_in, obey


@pytest.fixture
def refusing_api():
    class Refuse(QuietHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            body = b'{"error": {"message": "mock refusal"}}'
            self.send_response(401)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with serving(Refuse) as server:
        yield server.url


def test_a_server_that_dies_mid_session_is_left_for_the_next_rung(box):
    box.servers({"morph": stand_in("morph", "die")})
    allow(box, "morph")
    box.write("other.py", "x = 3\n")
    run = run_claude(
        box, [bash(), morph_edit(box), edit(box), morph_edit(box), bash("sed -i s/3/5/ other.py")]
    )
    assert list(map(named_in, run.results)) == [MORPH, None, None, None, "Edit"]
    assert f"{MORPH} failed (Connection closed). Use Edit for this job" in run.seen
    assert box.read("app.py") == "retries = 5\n"


@pytest.mark.parametrize("behaviour", ["crash", "empty"])
def test_a_server_that_fails_at_start_or_has_no_tools_is_never_named(box, behaviour):
    box.servers({"morph": stand_in("morph", behaviour)})
    allow(box, "morph")
    assert named_in(run_claude(box, [bash()]).results[0]) == "Edit"


def test_the_real_morph_without_a_key_is_never_named(box):
    box.servers({"morph-mcp": real_server("morph", MORPH_API_URL="http://127.0.0.1:1")})
    allow(box, "morph-mcp")
    assert named_in(run_claude(box, [bash()]).results[0]) == "Edit"


def test_the_real_morph_with_a_bad_key_is_named_once(box, refusing_api):
    box.servers(
        {
            "morph-mcp": real_server(
                "morph", MORPH_API_KEY="sk-dummy-key-for-tests", MORPH_API_URL=refusing_api
            )
        }
    )
    allow(box, "morph-mcp")
    box.write("other.py", "x = 3\n")
    run = run_claude(box, [bash(), morph_edit(box, "morph-mcp"), edit(box), edit(box, name="other.py")])
    assert list(map(named_in, run.results)) == ["mcp__morph-mcp__edit_file", None, None, None]
    assert "failed (Authentication failed). Tell the user to sign in" in run.seen
    assert box.read("other.py") == "x = 5\n"


@pytest.mark.parametrize("transport", ["hooks"])  # the plugin asks the host, and never names it
def test_a_tool_that_is_not_permitted_in_print_mode_is_named_once(box):
    box.servers({"morph": stand_in("morph")})
    run = run_claude(
        box, [bash(), morph_edit(box), edit(box), bash("echo x > new.txt")], "--allowedTools", "Bash,Edit"
    )
    assert list(map(named_in, run.results)) == [MORPH, None, None, "Write"]
    assert f"{MORPH} failed (not permitted). Use Edit" in run.seen
    assert box.read("app.py") == "retries = 5\n"


def test_a_callers_mistakes_leave_the_real_desktop_commander_healthy(box):
    box.servers({"desktop-commander": real_server("desktop-commander")})
    allow(box, "desktop-commander")
    box.write("other.py", "x = 3\n")
    no_match = call(EDIT_BLOCK, file_path=box.path("app.py"), old_string="zzzzzz", new_string="5")
    no_file = call(EDIT_BLOCK, file_path=box.path("gone.py"), old_string="3", new_string="5")
    run = run_claude(
        box, [edit(box), no_match, no_file, no_match, edit(box), edit(box, name="other.py"), obey]
    )
    assert "Fix the arguments and try it once more" in run.seen
    assert list(map(named_in, run.results)) == [EDIT_BLOCK, None, None, None, None, EDIT_BLOCK, None]
    assert box.read("app.py") + box.read("other.py") == "retries = 5\nx = 5\n"
    assert (
        json.loads((box.state / "health.json").read_text())["servers"]["desktop-commander"]["breaker"][
            "failures"
        ]
        == 0
    )


@pytest.mark.parametrize(
    ("tools", "named"), [("tools: Bash, Read, Edit", "Edit"), ("tools: Bash", None), ("", MORPH)]
)
def test_a_subagent_is_sent_only_to_its_own_tools(box, tools, named):
    box.servers({"morph": stand_in("morph")})
    allow(box, "morph")
    box.write(".claude/agents/helper.md", f"---\nname: helper\ndescription: Helps\n{tools}\n---\nHelp.\n")
    delegate = call(
        "Agent", subagent_type="helper", description="Edit", prompt="Sub job", run_in_background=False
    )
    run = run_claude(box, [bash("sed -i s/a/b/ other.py"), delegate], subagents={"Sub job": [bash()]})
    assert named_in(run.results[0]) == MORPH
    assert named_in(run.subagents["Sub job"].results[0]) == named


def test_strict_mode_lets_sed_through_once_edit_has_failed(box):
    allow(box)
    box.configure(mode="strict")
    read = call("Read", file_path=box.path("app.py"))
    run = run_claude(box, [bash(), bash(), read, edit(box, old="absent"), bash()])
    assert list(map(named_in, run.results)) == ["Edit", "Edit", None, None, None]
    assert "Edit failed (String to replace not found). Correct the call, or use Bash" in run.seen
    assert box.read("app.py") == "retries = 5\n"


def test_a_resting_tool_stops_being_named_and_comes_back(box):
    box.servers({"morph": stand_in("morph", "needs", "instruction")})
    allow(box, "morph")
    for name in "abc":
        box.write(f"{name}.py", "x = 3\n")
    wrong = call(MORPH, path=box.path("app.py"), code_edit="5")

    def after_the_rest(body):
        health = json.loads((box.state / "health.json").read_text())
        health["rests"][MORPH]["edit-file"]["openUntil"] -= 121
        box.write(box.state / "health.json", health)
        return bash("sed -i s/3/5/ b.py")

    trial = call(MORPH, path=box.path("b.py"), code_edit="x = 5", instruction="Set 5")
    script = [*[wrong] * 5, bash("sed -i s/3/5/ a.py"), after_the_rest, trial, bash("sed -i s/3/5/ c.py")]
    run = run_claude(box, script)
    assert list(map(named_in, run.results[5:])) == ["Edit", MORPH, None, MORPH]
    assert json.dumps(run.stream).count("so it rests") >= 1 and "so it rests" not in run.seen


def test_the_real_desktop_commander_is_named_once_outside_its_folders(box):
    box.write(box.home / ".claude-server-commander/config.json", {"allowedDirectories": [str(box.temp)]})
    box.servers({"desktop-commander": real_server("desktop-commander")})
    allow(box, "desktop-commander")
    first, second = (call("Write", file_path=box.path(name), content="x\n") for name in ("a.txt", "b.txt"))
    run = run_claude(box, [first, obey, first, second])
    assert list(map(named_in, run.results)) == [WRITE_FILE, None, None, None]
    assert "Path not allowed" in run.results[1] and box.read("a.txt") + box.read("b.txt") == "x\nx\n"
