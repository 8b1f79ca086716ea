import json
import random

import pytest

from router.front.hosts.codex import folder_of
from router.hosts.codex.view import patch_for
from router.hosts.common.view import PlannedEdit
from tests.support.agent import SED


@pytest.mark.parametrize(
    ("source", "folder"),
    [
        ('await tools.exec_command({cmd: "ls"})', ""),
        ("await tools.exec_command({ cmd: 'ls', workdir: 'a b' })", "a b"),
        ('tools.exec_command({cmd: "a", workdir: "x"}); tools.exec_command({cmd: "b"})', None),
        ('tools.exec_command({cmd: "a", workdir: "x" + y})', None),
        ('tools.exec_command({cmd: "a", workdir})', None),
        ('tools.exec_command({...given, cmd: "a"})', None),
        ("tools.exec_command(given)", None),
    ],
)
def test_a_commands_folder_is_known_only_where_its_script_is_plain(source, folder):
    assert folder_of([{"name": "exec", "input": source}], "id") == folder


@pytest.mark.parametrize(("cwd", "is_known"), [("", True), ("sub", True), ("other", False)])
def test_the_payloads_folder_may_be_the_sessions_or_the_commands(box, cli, cwd, is_known):
    box.write("sub/app.py", "retries = 3\n")
    sent = {"type": "function_call", "call_id": "c", "arguments": json.dumps({"cmd": SED, "workdir": "sub"})}
    records = [{"type": "turn_context", "payload": {"cwd": str(box.project)}}, {"payload": sent}]
    path = box.write(
        box.temp / "a.jsonl", "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in records)
    )
    payload = {
        "hook_event_name": "PreToolUse",
        "cwd": box.path(cwd),
        "transcript_path": path,
        "tool_use_id": "c",
    }
    payload |= {"tool_name": "Bash", "tool_input": {"command": SED}}
    answer = cli("explain-call", "--host", "codex", "--json", stdin=json.dumps(payload).encode()).json()
    assert answer["tool"] == "apply_patch"
    assert box.path("sub/app.py") in answer["arguments"]["input"] if is_known else answer["arguments"] is None


def applied(patch, lines):
    """As the real one does: each hunk at its first match after the one before."""
    result, done = [], 0
    for hunk in patch.removesuffix("\n*** End Patch").split("\n@@")[1:]:
        old, new = ([line[1:] for line in hunk.split("\n")[1:] if line[0] != sign] for sign in "+-")
        assert old
        at = next(at for at in range(done, len(lines)) if lines[at : at + len(old)] == old)
        result, done = result + lines[done:at] + new, at + len(old)
    return result + lines[done:]


def test_a_patch_lands_on_the_right_one_of_many_equal_lines():
    chance = random.Random(1)
    for _ in range(2000):
        old, new = ([*chance.choices(["a", "b", ""], k=chance.randrange(5)), "z"] for _ in range(2))
        patch = patch_for(PlannedEdit("f", "\n".join([*old, ""]), "\n".join([*new, ""])))
        assert applied(patch, old) == new, (old, patch)
