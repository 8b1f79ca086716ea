import json

import pytest

from router.front.hosts.codex import failed_command

STOPPED = "error: Read-only file system (os error 30)"


@pytest.mark.parametrize(
    ("recorded_id", "output", "has_failed"),
    [("other", STOPPED, True), ("other", "3 passed", False), ("this", STOPPED, False)],
)
def test_a_command_with_no_recorded_end_has_failed_if_the_sandbox_stopped_it(
    box, recorded_id, output, has_failed
):
    item = {"type": "CommandExecution", "id": recorded_id, "status": "completed", "exit_code": 0}
    record = {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
    path = box.write("rollout.jsonl", json.dumps(record, separators=(",", ":")) + "\n")
    assert bool(failed_command(path, "this", output)) == has_failed


def test_without_a_transcript_no_failure_is_guessed(box):
    assert not failed_command(box.path("missing.jsonl"), "this", STOPPED)
