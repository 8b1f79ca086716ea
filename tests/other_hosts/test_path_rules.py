"""Rules on paths on the real Codex, Gemini and Copilot, each with its own tools for files."""

from tests.support.file_tree import make_tree, path_rule

PATCH = "*** Begin Patch\n*** Add File: a.txt\n+a\n*** Delete File: migrations/001.sql\n*** End Patch\n"


def calls_of(name, box):
    token = box.path("secrets/token")
    migration = box.path("migrations/001.sql")
    return {
        "codex": [("apply_patch", {"input": PATCH})],
        "gemini": [
            ("write_file", {"file_path": migration, "content": "x"}),
            ("read_file", {"file_path": token}),
            ("list_directory", {"dir_path": "secrets"}),
            ("glob", {"pattern": "secrets/*"}),
            ("grep_search", {"pattern": "old", "include_pattern": "secrets/**"}),
        ],
        "copilot": [
            ("edit", {"path": migration, "old_str": "old", "new_str": "new"}),
            ("view", {"path": token}),
            ("glob", {"pattern": "secrets/*"}),
            ("grep", {"pattern": "old", "paths": [box.path("secrets")]}),
        ],
    }[name]


def test_every_tool_keeps_them(box, host, name):
    make_tree(box)
    secrets = path_rule("secrets/**", reads=True) | {"operation": "secrets"}
    box.configure(routes=[path_rule("migrations/**", files="existing"), secrets])
    stopped = [*calls_of(name, box), host.shell("cat secrets/token"), host.shell("rm migrations/001.sql")]
    run = host.run(*stopped, host.shell("cp migrations/001.sql migrations/003.sql"))
    assert ["firm" in result for result in run.results] == [True] * len(stopped) + [False]
    assert box.read("migrations/003.sql") == "old migrations/001.sql\n"
