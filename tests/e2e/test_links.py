"""A project and a temp folder that are reached through links, as on macOS, in the real Claude Code."""

import json
import re
from pathlib import Path

from tests.support.claude import run_claude
from tests.support.sandbox import stand_in
from tests.support.scripted_api import call
from tests.support.turns import allow, bash, named_in, obey

WORKFLOW = json.dumps({"id": "17", "nodes": []})


def test_files_are_told_apart_and_copies_saved_under_either_spelling(box):
    link = box.root / "link"
    link.symlink_to(".")
    project = link / box.project.name
    box.servers({"n8n": stand_in("n8n-mcp", "ok", WORKFLOW)})
    allow(box, "n8n")
    script = [
        bash(f"echo a > $TMPDIR/notes && echo b >> {box.temp}/notes"),
        call("Read", file_path=str(project / "app.py")),
        bash(f"sed -i s/3/5/ '{project}/app.py'"),
        obey,
        bash("sed -i s/5/6/ app.py"),
        call("mcp__n8n__n8n_get_workflow", id="17"),
    ]
    entering = ["sh", "-c", 'cd "$0" && exec "$@"', project]
    run = run_claude(box, script, wrapper=entering, TMPDIR=f"{link}/tmp/")
    assert list(map(named_in, run.results)) == [None, None, "Edit", None, "Edit", None]
    assert box.read("app.py") == "retries = 5\n" and box.read(box.temp / "notes") == "a\nb\n"
    (copy,) = re.findall(r"saved this reply for workflow 17 to (\S+\.json)", run.seen)
    assert Path(copy).read_text() == WORKFLOW
