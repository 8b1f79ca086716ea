"""The five promises on the real Codex, Gemini and Copilot."""

import json
import shutil

from tests.other_hosts.drivers import obey
from tests.support.agent import SED
from tests.support.sandbox import COMMAND, stand_in

MORPH_INPUT = {"code_edit": "retries = 5", "instruction": "Set 5"}
# The file before, and a command that changes it.
EDITS = [
    ("retries = 3\n", "sed -i 's/3/5/' {}"),
    ("a\nb\na\nb\na\n", "sed -i '3s/a/c/' {}"),
    ("x = 1\n\n  y = 1\nx = 1\n", "sed -i 's/1/$\\&2/g' {}"),
    ("a\na\na\n", "echo a >> {}"),
    ("one\n\ntwo\n\nthree\n", "sed -i '/two/d' {}"),
    ("one\ntwo\n", "sed -i '1i zero' {}"),
    ("-a\n+b\n@@\n c\n", "sed -i 's/c/d/' {}"),
    ("caf\u00e9 \u201cq\u201d\n", "sed -i 's/q/r/' {}"),
    (None, "cat > {} <<'E'\nfirst $HOME\n\n\tsecond\nE"),
    ("old\nstuff\n", "echo new > {}"),
]
LEFT_ALONE = [("a\r\nb\r\n", "sed -i 's/a/c/' {}"), (b"\xff\n", "echo a >> {}")]


def test_a_suggested_edit_gives_the_bytes_that_bash_does(box, host):
    turns = []
    for number, (before, command) in enumerate(EDITS + LEFT_ALONE):
        for folder in ("ours", "bash"):
            box.write(f"{folder}/.keep", "")
            before is None or box.write(f"{folder}/{number}.txt", before)
        box.run("bash", "-c", command.format(f"bash/{number}.txt"), check=True)
        turns += [host.shell(command.format(f"ours/{number}.txt")), *([obey] * (number < len(EDITS)))]
    run = host.run(*turns)
    assert all(run.named[: 2 * len(EDITS) : 2]) and not any(run.named[2 * len(EDITS) :])
    ours, theirs = (
        {path.name: path.read_bytes() for path in (box.project / each).iterdir()} for each in ("ours", "bash")
    )
    assert ours == theirs
    assert sum("finished" in record and "followed" in record for record in host.log()) == len(EDITS)


def test_a_pack_swaps_a_command(box, host):
    box.program("uv", 'echo "$@" > ran.txt')
    box.write("uv.lock", "")
    box.write("pyproject.toml", "[project]\n")
    box.run(COMMAND, "add-pack", "uv", check=True)
    run = host.run(host.shell("pip install httpx"), obey)
    assert run.named == [host.shell_name, None] and box.read("ran.txt") == "add httpx\n"
    assert host.command("sync-docs", "--check").returncode == 0


def test_a_repeat_passes_and_calls_sent_together_are_no_repeats(box, host):
    one, two, three = (host.shell(f"sed -i s/3/{number}/ app.py") for number in (5, 6, 7))
    assert host.run([one, two], three).named == [host.editor, host.editor, None]
    assert box.read("app.py") == "retries = 7\n"


def test_a_failing_server_falls_back_and_is_not_named_again(box, host):
    host.servers["morph"] = stand_in("morph", "error", "Rate limited")
    failing = (host.morph, {"path": box.path("app.py"), **MORPH_INPUT})
    run = host.run(failing, host.shell("ls"), host.shell(SED.replace("app", "other")))
    assert f"{host.morph} failed (Rate limit" in run.seen and f"Use {host.editor} for this job" in run.seen
    assert "Rate limited" in run.results[0] and run.named[2] == host.editor


def test_an_mcp_tool_is_named_only_on_evidence(box, host):
    host.servers["morph"] = stand_in("morph")
    host.configure("http://127.0.0.1:1")
    assert json.loads(host.command("check-health", "--json").stdout)["servers"]["morph"]["state"] == "healthy"
    box.write("other.py", "retries = 3\n")
    working = (host.morph, {"path": box.path("app.py"), **MORPH_INPUT})
    run = host.run(host.shell(SED), working, host.shell(SED.replace("app", "other")))
    assert run.named == [host.morph if host.name == "codex" else host.editor, None, host.morph]


def test_a_command_that_a_rule_denies_is_left_to_the_rule(box, host):
    host.deny("sed")
    run = host.run(host.shell(SED), host.shell("echo a > new.txt"))
    assert [bool(name) for name in run.named] == [False, True] and box.read("app.py") == "retries = 3\n"


def test_a_teammate_without_the_tool_notices_nothing(box, host):
    shutil.rmtree(box.claude)
    assert host.run(host.shell(SED)).named == [None] and box.read("app.py") == "retries = 5\n"


def test_a_broken_install_blocks_nothing(box, host):
    box.write(box.claude / "tool-router/env/other_host.py", "print('oops'); raise SystemExit(2)")
    assert host.run(host.shell(SED)).named == [None] and box.read("app.py") == "retries = 5\n"


def test_advice_and_the_briefing_reach_the_model_in_its_own_words(box, host):
    box.configure(mode="advise")
    run = host.run(host.shell(SED))
    assert f"next time use {host.editor} for it" in run.seen and f"Change files: {host.editor}" in run.seen
    assert "Dynamic Tool Router" in run.seen and "`Edit`" not in run.seen


def test_a_generated_file_is_guarded_from_the_hosts_own_editor(box, host):
    rule = {"operation": "x", "match": {"writes": ["b.txt"]}, "message": "It is generated"}
    box.configure(routes=[rule])
    path = box.write("b.txt", "a\n")
    patch = "*** Begin Patch\n*** Add File: a.txt\n+a\n*** Update File: b.txt\n@@\n-a\n+b\n*** End Patch"
    given = {
        "codex": {"input": patch},
        "gemini": {"file_path": path, "old_string": "a", "new_string": "b", "instruction": "x"},
        "copilot": {"path": path, "old_str": "a", "new_str": "b"},
    }
    assert "It is generated" in host.run((host.editor, given[host.name])).results[0]


def test_replay_and_stats_agree_with_the_session(box, host):
    host.run(host.shell("ls"), host.shell(SED), host.shell(SED))
    report = json.loads(host.command("replay-transcripts", "--json").stdout)
    assert [(rule["to"], rule["count"]) for rule in report["rules"]] == [(host.editor, 1)]
    stats = json.loads(box.run(COMMAND, "show-stats", "--json").stdout)
    assert {name: (each["redirects"], each["repeated"]) for name, each in stats["hosts"].items()} == {
        host.name: (1, 1)
    }


def test_the_user_sees_a_line_that_the_model_does_not_and_rewrite_only_redirects(box, host):
    box.program("new", "touch ran.txt")
    rule = {"operation": "new", "match": {"programs": ["old"]}, "preferences": [{"command": "new"}]}
    box.configure_user(mode="rewrite", routes=[rule])
    run = host.run(host.shell("old a"))
    assert run.named == [host.shell_name] and not (box.project / "ran.txt").exists()
    assert "(rule new)" not in run.seen
    # Codex shows a hook's message only in its terminal UI.
    assert host.name == "codex" or "tool-router: old -> new (rule new)" in run.shown
    assert b"rewrite acts as enforce on this host" in host.command("check-setup").stdout
