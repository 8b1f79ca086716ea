"""In the real git, an amended call does what the original did, but for the one change."""

import random

import pytest

from tests.packs.test_amendments import HOOKS, LEASE, SIGN, configure, told

MESSAGES = ["-m x", "-m 'a -n b'", "-m -s", "--message=--no-verify", "-m \"$(cat <<'E'\nit's -n\n\nb\nE\n)\""]
STATE = "git log -1 --format='%an|%B' --name-status; git status --short"


def run(box, command):
    return box.run("bash", "-c", command).stdout.decode()


@pytest.fixture(autouse=True)
def repository(box):
    box.write(box.home / ".gitconfig", "[user]\nname = A\nemail = a@example.com\n")
    box.write(".gitignore", "tool-router\n.claude\n")
    run(box, "git init -qb main; echo 1 > a; git add -A; git commit -qm first; git tag first")


def commit_spelling(chance, extra):
    flags = chance.sample(
        ["-a", "-q", "--amend", "--author='B <b@example.com>'", "2>&1"], chance.randint(0, 3)
    )
    message = chance.choice(MESSAGES)
    if extra == "-n" and message.startswith("-m") and chance.random() < 0.5:
        message, extra = chance.choice(["-n", "-qn", "-nq"]) + message[1:], ""
    words = [*flags, message, extra]
    chance.shuffle(words)
    start = chance.choice(["git commit", "git -C . commit", "true && git -c a.b=c commit"])
    return " ".join([start, *words])


def state_after(box, command):
    start = "git reset -q --hard first; rm -f .git/ran; echo 2 > a; echo 3 > b; git add b"
    return run(box, f"{start}; {{ {command}\n}} >/dev/null; {STATE}")


@pytest.mark.parametrize("seed", range(12))
def test_a_signed_commit_differs_only_by_its_trailer(box, seed):
    configure(box, SIGN)
    command = commit_spelling(random.Random(seed), "")
    signed = state_after(box, told(box, command))
    trailer = "Signed-off-by: A <a@example.com>"
    assert trailer in signed
    assert signed.replace(trailer, "").split() == state_after(box, command).split()


@pytest.mark.parametrize("seed", range(12))
def test_a_commit_without_no_verify_differs_only_by_its_hook(box, seed):
    configure(box, HOOKS)
    box.write(".git/hooks/pre-commit", "#!/bin/sh\ntouch .git/ran\n")
    (box.project / ".git/hooks/pre-commit").chmod(0o755)
    chance = random.Random(seed)
    command = commit_spelling(chance, chance.choice(["-n", "-n", "--no-verify", "--no-verif"]))
    original = state_after(box, command)
    assert not (box.project / ".git/ran").exists()
    assert state_after(box, told(box, command)) == original
    assert (box.project / ".git/ran").exists()


@pytest.mark.parametrize("seed", range(12))
def test_a_lease_forces_the_same_refs_unless_the_remote_has_moved(box, seed):
    configure(box, LEASE)
    chance = random.Random(seed)
    force = chance.choice(["-f", "-uf", "-fq", "--force", "", "", ""])
    words = ["origin", chance.choice(["x", "x:x", "x:refs/heads/x"]), *chance.choice([[], ["y"]])]
    if force:
        words.insert(chance.randint(0, len(words)), force)
    else:
        words[1] = f"+{words[1]}"
    command = " ".join(["git push", *words])
    run(box, "git init -q --bare ../remote; git remote add origin ../remote; git branch x; git branch y")
    run(box, "git commit -qm second --allow-empty; git tag second; git commit -qm third --allow-empty")

    def remote_after(push, meanwhile="true"):
        start = "git push -qf origin main second:refs/heads/x second:refs/heads/y"
        return run(box, f"{start}; {meanwhile}; {push} >/dev/null; git -C ../remote rev-parse x y").split()

    suggested = told(box, command)
    first, third = run(box, "git rev-parse first main").split()
    assert remote_after(suggested) == remote_after(command), (command, suggested)
    assert remote_after(suggested)[0] == first
    assert remote_after(suggested, "git -C ../remote branch -f x main")[0] == third
