"""Generated spellings are run by the real git, and must match just when they did what the rule forbids."""

import random
import shlex

import pytest

from tests.matching.support import Ban, git, make_repository

pytestmark = pytest.mark.slow

COMMIT_WORDS = (
    "-n|--no-verify|--no-verif|--no-veri|--verify|--no-no-verify|-an|-nq|-sn|-qs|-a|-uno|-m -n|-mn|-nm x|"
    "-am --no-verify|--message=-n|--mess -n|--message --no-verify|-m --help|--trailer -n|--no-verbose"
)
FORCE_WORDS = (
    "-f|--force|-uf|-fq|-qu|--no-force|-o -f|-of|--push-option --force|--push-o -f|--no-verify|"
    "--force-if-includes|--no-force-with-lease|-v"
)
REFSPECS = (
    "main|HEAD|@|HEAD:main|+HEAD:refs/heads/main|feature/x|feature/x:main|main:feature/x|HEAD:heads/main|"
    ":main|--delete main|-d feature/x|--all|--mirror|--tags|refs/heads/*:refs/heads/*|:|refs/heads/main|"
    "HEAD:refs/tags/v1|main:refs/heads/main2|-o main"
)


def choices(text):
    return [words.split() for words in text.split("|")]


def some(generator, text, most):
    return [word for words in generator.sample(choices(text), generator.randint(0, most)) for word in words]


def ran(box, command):
    return box.run("bash", "-c", command).returncode == 0


def test_just_the_commits_that_skip_the_hook_match(box):
    make_repository(box)
    box.write(".git/hooks/pre-commit", "#!/bin/sh\ntouch hook-ran\n")
    (box.project / ".git/hooks/pre-commit").chmod(0o755)
    mark = box.project / "hook-ran"
    ban = Ban(box, "git commit --no-verify")
    generator = random.Random(1)
    skipped = []
    for _ in range(120):
        words = [
            "git",
            *some(generator, "-C .|-c a.b=-n|--no-pager", 1),
            "commit",
            "--allow-empty",
            "-m",
            "x",
        ]
        command = shlex.join(words + some(generator, COMMIT_WORDS, 3))
        mark.unlink(missing_ok=True)
        if ran(box, command):
            skipped.append(not mark.exists())
            assert bool(ban.denial(command)) == skipped[-1], command
    assert skipped.count(True) > 25 and skipped.count(False) > 25


def test_just_the_pushes_that_force_match(box):
    remote = make_repository(box)
    git(box, "config", "receive.advertisePushOptions", "true", cwd=remote)
    theirs = git(box, "rev-parse", "HEAD")
    git(box, "commit", "-q", "--amend", "-m", "Rewritten")
    ban = Ban(box, "git push --force")
    generator = random.Random(2)
    forced = []
    for _ in range(80):
        refspec = generator.choice(["main", "main", "HEAD:main", "+main"])
        words = [*some(generator, FORCE_WORDS, 2), "origin", refspec, *some(generator, FORCE_WORDS, 1)]
        command = shlex.join(["git", "push", *words])
        box.write(remote / "refs/heads/main", f"{theirs}\n")
        forced.append(ran(box, command))
        assert bool(ban.denial(command)) == forced[-1], command
    assert forced.count(True) > 20 and forced.count(False) > 20


def test_just_the_pushes_that_move_main_match(box):
    remote = make_repository(box)
    git(box, "config", "receive.advertisePushOptions", "true", cwd=remote)
    git(box, "config", "receive.denyDeleteCurrent", "ignore", cwd=remote)
    first = git(box, "rev-parse", "HEAD")
    git(box, "commit", "-q", "--allow-empty", "-m", "Second")
    git(box, "branch", "-f", "feature/x")
    settings = box.read(".git/config")
    ban = Ban(box, "git push", branches=["main"])
    generator = random.Random(3)
    moved = []
    for _ in range(150):
        default = generator.choice(["simple", "current", "upstream", '"upstream" # Why', "matching"])
        upstream = generator.choice(["main", "feature/x"])
        more = f'[push]\ndefault = {default}\n[branch "feature/x"]\n'
        box.write(".git/config", settings.replace("refs/heads/feature/x", f"refs/heads/{upstream}") + more)
        box.write(".git/HEAD", f"ref: refs/heads/{generator.choice(['main', 'feature/x'])}\n")
        for branch in ("main", "feature/x"):
            box.write(remote / "refs/heads" / branch, f"{first}\n")
        before = generator.choice(["", "", "git checkout -q main && ", "git switch -q feature/x; "])
        words = generator.choice([[], ["origin"], *[["origin", *some(generator, REFSPECS, 2)]] * 5])
        command = before + shlex.join(["git", "push", *words])
        is_stopped = bool(ban.denial(command))
        if ran(box, command):
            main = remote / "refs/heads/main"
            moved.append(not main.exists() or main.read_text().strip() != first)
            assert is_stopped == moved[-1], (command, default, upstream)
    assert moved.count(True) > 25 and moved.count(False) > 20
