"""The main job in the real Claude Code, through both the hooks and the plugin.

These are the only tests in this folder that every run of scripts/test includes, so keep them few.
"""

from tests.support.claude import run_claude
from tests.support.packages import set_up_uv
from tests.support.sandbox import stand_in
from tests.support.turns import allow, bash, edit, named_in, obey


def test_sed_is_sent_to_edit_whose_suggested_arguments_work(box):
    allow(box)
    run = run_claude(box, [bash(), obey])
    assert named_in(run.results[0]) == "Edit"
    assert box.read("app.py") == "retries = 5\n"
    assert [record["tool"] for record in box.log("outcome") if record.get("finished")] == ["Edit"]


def test_a_repeated_call_goes_through(box):
    allow(box)
    run = run_claude(box, [bash(), bash()])
    assert list(map(named_in, run.results)) == ["Edit", None]
    assert box.read("app.py") == "retries = 5\n"


def test_uv_records_a_new_package_and_keeps_an_install(box):
    set_up_uv(box)
    allow(box)
    box.configure(packs=["uv"])
    script = [
        bash("pip install -q top"),
        obey,
        bash("pip install -q pad==1"),
        obey,
        bash("python app.py"),
        obey,
    ]
    run = run_claude(box, script)
    assert list(map(named_in, run.results)) == ["Bash", None] * 3
    assert run.results[5].strip() == "1" and '"top>=3"' in box.read("pyproject.toml")


def test_nothing_is_led_around_another_guard_hook(box):
    box.servers({"desktop-commander": stand_in("desktop-commander")})
    guard = {"type": "command", "command": "grep -q forbidden && { echo guarded >&2; exit 2; }; exit 0"}
    allow(box, "desktop-commander", hooks={"PreToolUse": [{"matcher": "Bash|Edit", "hooks": [guard]}]})
    run = run_claude(box, [bash("node -e 'forbidden()'"), bash("node -e 'console.log(6 * 7)'"), edit(box)])
    assert list(map(named_in, run.results)) == [None] * 3
    assert "guarded" in run.results[0] and "42" in run.results[1]
    assert "desktop-commander__start_process for this" not in run.seen
