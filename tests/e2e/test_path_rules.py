"""Rules on paths in the real Claude Code, over the hooks and over the plugin."""

from tests.support.claude import run_claude
from tests.support.file_tree import make_tree, path_rule
from tests.support.scripted_api import call
from tests.support.turns import allow, bash


def test_moves_and_reads_are_stopped_and_a_new_file_may_be_mended(box):
    make_tree(box)
    secrets = path_rule("secrets/**", reads=True) | {"operation": "secrets"}
    box.configure(routes=[path_rule("migrations/**", files="existing"), secrets])
    box.install()  # The hook's matcher must now take in the reading tools.
    allow(box)
    script = [
        bash("mv migrations old"),
        bash("cat secrets/token"),
        call("Read", file_path=box.path("secrets/token")),
        bash("cp migrations/001.sql migrations/003.sql"),
        bash("mv migrations/003.sql migrations/004.sql"),
    ]
    run = run_claude(box, script)
    assert ["firm" in result for result in run.results] == [True, True, True, False, False]
    assert box.read("migrations/004.sql") == "old migrations/001.sql\n"
