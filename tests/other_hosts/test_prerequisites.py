"""Lint before you commit, on the real Codex, Gemini and Copilot, which
report exit codes in their own ways.
"""

from tests.other_hosts.drivers import obey

COMMIT = "git commit --allow-empty -qm x"


def test_a_commit_waits_for_a_check_that_has_passed_since_the_last_change(box, host):
    box.program("lint", "! grep -q 'retries = 4' app.py")
    box.program("git", "[ $1 != commit ] || echo committed >> ../commits.txt")
    box.configure(routes=[{"operation": "lint", "match": {"programs": ["git commit"]}, "after": "lint"}])
    commit = host.shell(COMMIT)
    run = host.run(
        *(commit, obey, commit),
        *(host.shell("sed -i s/3/4/ app.py"), obey, commit, obey, commit),
        *(host.shell("rm app.py"), host.shell("lint"), commit),
    )
    assert [number for number, name in enumerate(run.named) if name] == [0, 3, 5, 7]
    assert "`lint` failed" in run.results[7]
    assert (box.root / "commits.txt").read_text().count("committed") == 3
