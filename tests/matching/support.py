"""Try commands against one firm rule, through the hook and through the mod's word test."""

import re

from router.config.host_filters import IGNORED, word_test
from router.config.layers import read_layers
from tests.support.agent import Agent


class Ban:
    def __init__(self, box, *programs, mode="never", **match):
        route = {"operation": "ban", "mode": mode, "message": "No", "match": {"programs": programs, **match}}
        path = box.configure(routes=[route])
        self.agent = Agent(box)
        self.words = word_test(read_layers([path]), "Bash")

    def denial(self, command):
        """Return what the agent is told. The mod must wait for every command that is stopped."""
        denial = self.agent.propose("Bash", command=command).denial
        assert not denial or re.search(self.words, re.sub(IGNORED, "", command)), command
        return denial

    def stopped(self, commands):
        return [command for command in commands if self.denial(command)]


def git(box, *words, cwd=None):
    done = box.run("git", *words, cwd=cwd or box.project)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def make_repository(box):
    """Make the project a checkout of main, with a second branch and a bare remote that has both."""
    box.write(box.home / ".gitconfig", "[user]\nname = A\nemail = a@example.com\n[gc]\nauto = 0\n")
    remote = box.root / "remote.git"
    git(box, "init", "-q", "--bare", "-b", "main", str(remote))
    git(box, "init", "-q", "-b", "main")
    git(box, "add", "app.py")
    git(box, "commit", "-qm", "First")
    git(box, "branch", "feature/x")
    git(box, "remote", "add", "origin", str(remote))
    git(box, "push", "-qu", "origin", "main", "feature/x")
    return remote
