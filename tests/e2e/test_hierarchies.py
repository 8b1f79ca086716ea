"""The three routes, in the real Claude Code."""

import shutil

from tests.support.agent import EDIT_BLOCK, START_PROCESS, WRITE_FILE
from tests.support.claude import real_server, run_claude
from tests.support.sandbox import stand_in
from tests.support.scripted_api import call
from tests.support.turns import allow, bash, edit, named_in, obey


def test_ordinary_work_hears_nothing_and_read_never_starts_the_pre_hook(box):
    allow(box)
    box.configure(briefing=False)
    run = run_claude(box, [bash("echo hello"), call("Read", file_path=box.path("app.py")), edit(box)])
    assert "tool-router: " not in run.seen.replace("tool-router:tool-router: ", "")
    assert [record["tool"] for record in box.log("call")] == ["Bash", "Edit"]


def test_the_real_desktop_commander_takes_the_suggested_arguments(box):
    box.servers({"desktop-commander": real_server("desktop-commander")})
    allow(box, "desktop-commander")
    box.write("sub dir/twice.txt", "a\na\n")
    run = run_claude(
        box,
        [
            *(edit(box), obey),
            *(bash("cat > app.py <<'EOF'\nretries = 7\nEOF"), obey),
            *(bash("echo 'debug = 1' >> app.py"), obey),
            *(bash("sed -i 's/a/b/g' 'sub dir/twice.txt'"), obey),
            bash("cd 'sub dir'"),
            *(bash("node -e 'console.log(process.cwd())'"), obey),
        ],
    )
    assert list(filter(None, map(named_in, run.results))) == [
        EDIT_BLOCK,
        WRITE_FILE,
        WRITE_FILE,
        EDIT_BLOCK,
        START_PROCESS,
    ]
    assert "retries = 5" in run.results[1]
    assert box.read("app.py") == "retries = 7\ndebug = 1\n"
    assert box.read("sub dir/twice.txt") == "b\nb\n"
    assert box.path("sub dir") in run.results[-1]


def test_a_tool_is_named_as_this_session_spells_it(box):
    box.servers({"filesystem-with-morph": stand_in("morph")})
    allow(box, "filesystem-with-morph")
    (result,) = run_claude(box, [bash()]).results
    assert named_in(result) == "mcp__filesystem-with-morph__edit_file"
    assert "ToolSearch select:mcp__filesystem-with-morph__edit_file" in result


def test_edits_sent_together_are_all_redirected_and_then_all_pass(box):
    box.servers({"desktop-commander": stand_in("desktop-commander")})
    allow(box, "desktop-commander")
    box.write("app.py", "one two three\n")
    edits = [edit(box, word, word.upper()) for word in ("one", "two", "three")]
    run = run_claude(box, [edits, edits])
    assert list(map(named_in, run.results)) == [EDIT_BLOCK] * 3 + [None] * 3
    assert box.read("app.py") == "ONE TWO THREE\n"


def test_a_teammate_without_the_tool_is_neither_blocked_nor_nagged(box):
    allow(box)
    shutil.rmtree(box.claude / "tool-router")
    run = run_claude(box, [bash()])
    assert box.read("app.py") == "retries = 5\n"
    assert "hook error" not in run.seen
    assert not [event for event in run.stream if event.get("exit_code") or event.get("stderr")]


def test_code_that_fails_on_its_quoting_gets_the_temp_script_advice(box):
    allow(box)
    run = run_claude(box, [bash("""python3 -c 'print("it's")'""")])
    assert "this inline code failed on its quoting" in run.seen
