"""Works out which git branches a call acts on, for a rule's `branches`.

A push acts on the branches that it moves at the remote, and `git branch` on those that it names. Anything
else acts on the current branch, which an earlier command of the same call may have changed.
"""

from __future__ import annotations

import re

from router.front.checkouts import checkout_of, git_folder_of
from router.front.classify.command_line import folder_of, usage_of
from router.front.git_files import GitCheckout
from router.front.paths import is_inside, matches, matches_any
from router.front.shell.command import Word, locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.classify.usage import Usage
    from router.front.context import Context
    from router.front.shell.command import Command

_PRINTS_CURRENT_BRANCH = (
    r"(?:\$\(|`)\s*git (?:branch --show-current|rev-parse --abbrev-ref (?:HEAD|@)"
    r"|symbolic-ref (?:-q |--quiet )?--short (?:-q )?HEAD)\s*(?:2>\s*/dev/null\s*)?[)`]"
)
_MAY_NOT_RUN = ("branch", "loop", "function", "background")


class Branch:
    """A branch that a command acts on. A `*` in its name stands for any text.

    It `is_sure` unless the shell or a condition decides whether the command acts on it.
    """

    __slots__ = ("is_sure", "name")

    def __init__(self, name: str, is_sure: bool = True) -> None:
        self.name = name
        self.is_sure = is_sure

    def may_be(self, patterns: list[str]) -> bool:
        return any(_overlap(self.name, pattern) for pattern in patterns)

    def is_only(self, patterns: list[str]) -> bool:
        return matches_any(patterns, self.name)


_ANY_BRANCH = Branch("*", is_sure=False)
_EVERY_BRANCH = Branch("*")


def _overlap(name: str, pattern: str) -> bool:
    """Return whether some branch could fit both of two names with wildcards."""
    if "*" not in name or "*" not in pattern:
        return matches(pattern, name) or matches(name, pattern)
    shorter, longer = sorted((name.partition("*")[0], pattern.partition("*")[0]), key=len)
    return longer.startswith(shorter)


class BranchFinder:
    """Follows the commands of one call, and reads git's files for the rest."""

    __slots__ = ("_checkouts", "_commands", "_context", "_current", "_followed", "_previous")

    def __init__(self, commands: list[Command], context: Context) -> None:
        self._commands = commands
        self._context = context
        self._followed = 0  # How many of the commands have been followed.
        self._checkouts: dict[str, GitCheckout] = {}
        # These two are by a checkout's folder. They hold what the commands so far have made of its branch.
        self._current: dict[str, list[Branch]] = {}
        self._previous: dict[str, list[Branch]] = {}

    def of_paths(self, paths: list[str]) -> list[Branch]:
        """Return the branches that are checked out where these paths lie, once the call has run."""
        roots = dict.fromkeys(self._root_of(Word(path)) for path in paths)
        self._follow_up_to(len(self._commands))
        return [branch for root in roots for branch in self._current_in(root)]

    def of_command(self, command: Command) -> list[Branch]:
        self._follow_up_to(self._commands.index(command))
        root = self.root_for(command)
        if command.program != "git":
            return self._current_in(root)
        usage = usage_of(command, self._context.config.flags)
        operands = usage.operands
        if usage.subcommand == "push":
            return self._pushed(usage, root)
        if usage.subcommand == "branch" and operands and not usage.has("--list"):
            return self._changed_by_branch(usage, root)
        if usage.subcommand == "rebase":
            return self._rebased(usage, root) or self._current_in(root)
        return self._current_in(root)

    def root_for(self, command: Command) -> str | None:
        """Return the folder of the checkout that a command works in. None means that only the shell knows."""
        catalogue = self._context.config.flags
        folder = folder_of(command, catalogue)
        if command.program == "git":
            given = [word.like(word[8:]) for word in command.assignments if word.startswith("GIT_DIR=")]
            for git_folder in given + usage_of(command, catalogue).values("--git-dir"):
                if not git_folder.rstrip("/").endswith(".git"):
                    return None
                return self._root_of(locate(git_folder, folder))
        return self._root_of(folder)

    def _root_of(self, folder: Word) -> str | None:
        if folder.unknown or not folder.startswith("/"):
            return None
        disk = self._context.disk
        path = disk.real_path(folder)
        # The call may have made a worktree, which is not on the disk yet.
        made = [root for root in self._current if is_inside(path, root)]
        return max([checkout_of(path, disk), *made], key=len)

    def _checkout(self, root: str) -> GitCheckout:
        if root not in self._checkouts:
            context = self._context
            git_folder = git_folder_of(root, context.disk)
            environment = context.request.environment
            self._checkouts[root] = GitCheckout(git_folder, context.disk, context.place.home, environment)
        return self._checkouts[root]

    def _current_in(self, root: str | None) -> list[Branch]:
        """Return what the current branch may be. There is none outside a checkout, or if HEAD is detached."""
        if root is None:
            return [_ANY_BRANCH]
        if root in self._current:
            return self._current[root]
        if not root:
            return []
        checkout = self._checkout(root)
        if checkout.has_reftable():
            return [_ANY_BRANCH]
        if name := checkout.branch():
            return [Branch(name)]
        return []

    def _named(self, word: Word, root: str | None) -> list[Branch]:
        """Return the branch that a word names. The list is empty for a ref that is no branch."""
        if word in ("HEAD", "@") or (word.unknown and self._is_current_branch(word)):
            return self._current_in(root)
        name = word.removeprefix("refs/").removeprefix("heads/")
        if word.unknown or (word.glob and "{" in word) or "@{" in word:
            return [Branch(re.split(r"[$`{@]", name)[0] + "*", is_sure=False)]
        if word.startswith("refs/") and not word.startswith(("refs/heads/", "refs/*")):
            return []
        return [Branch(name)]

    def _is_current_branch(self, word: Word) -> bool:
        """Return whether a word is git's own answer for the current branch, or a variable that holds it."""
        texts = [str(word)]
        if variable := re.fullmatch(r"\$\{?(\w+)\}?", word):
            start = f"{variable[1]}="
            given = [each for command in self._commands for each in command.assignments]
            texts = [each.removeprefix(start) for each in given if each.startswith(start)]
            if self._current:
                return False  # The variable may be from before the call changed the branch.
        return bool(texts) and all(re.fullmatch(_PRINTS_CURRENT_BRANCH, text) for text in texts)

    # What the earlier commands of a call do to the current branch.

    def _follow_up_to(self, count: int) -> None:
        if count < self._followed:
            self._followed = 0
            self._current.clear()
            self._previous.clear()
        for command in self._commands[self._followed : count]:
            self._follow(command)
        self._followed = count

    def _follow(self, command: Command) -> None:
        if command.program not in ("git", "gh"):
            return
        usage = usage_of(command, self._context.config.flags)
        if usage.subcommand not in ("checkout", "switch", "branch", "rebase", "worktree add", "pr checkout"):
            return
        root = self.root_for(command)
        if root is None:
            return
        if usage.subcommand == "worktree add":
            self._add_worktree(usage, command, root)
            return
        branches = self._switched_to(usage, command, root)
        if branches is None:
            return
        before = self._previous[root] = self._current_in(root)
        may_not_run = any(kind in command.within for kind in _MAY_NOT_RUN)
        if (may_not_run or self._makes_existing_branch(usage, root)) and not self._is_needed(command):
            names = dict.fromkeys(branch.name for branch in before + branches)
            branches = [Branch(name, is_sure=len(names) == 1 and "*" not in name) for name in names]
        self._current[root] = branches

    def _makes_existing_branch(self, usage: Usage, root: str) -> bool:
        """Return whether a command would make a branch that exists already, which git refuses."""
        return bool(root) and any(map(self._checkout(root).has_branch, usage.values("-b", "--create")))

    def _is_needed(self, command: Command) -> bool:
        """Return whether the commands after this one run only if it has succeeded."""
        later = self._commands[self._commands.index(command) + 1 :]
        return all(command in other.proven for other in later if other.program == "git")

    def _switched_to(self, usage: Usage, command: Command, root: str) -> list[Branch] | None:
        """Return the current branch after a command, or None if the command leaves it as it is."""
        operands = usage.operands
        if usage.subcommand == "pr checkout":
            return [_ANY_BRANCH]
        if usage.subcommand == "rebase":
            return self._rebased(usage, root) or None
        if usage.subcommand == "branch":
            if usage.has("--move") and len(operands) == 1:
                return self._named(operands[0], root)
            return None
        if created := usage.values("-b", "-B", "--create", "--force-create", "--orphan"):
            return self._named(created[-1], root)
        if usage.has("--detach"):
            return []
        if len(operands) != 1 or usage.has("--patch"):
            return None
        target = operands[0]
        if target in ("-", "@{-1}"):
            return self._previous.get(root, [_ANY_BRANCH])
        if usage.has("--track"):
            return self._named(target.like(target.partition("/")[2]), root)
        if usage.subcommand == "checkout" and self._is_path(target, usage, command, root):
            return None
        return self._named(target, root)

    def _is_path(self, word: Word, usage: Usage, command: Command, root: str) -> bool:
        """Return whether the one operand of `git checkout` names files. A branch of that name would win."""
        if usage.has_dashes:
            return command.words[-1] != "--"
        if word.unknown:
            return False
        if root and self._checkout(root).has_branch(word):
            return False
        path = locate(word, folder_of(command, self._context.config.flags))
        return "*" in word or "." in word.split("/") or self._context.disk.exists(path)

    def _add_worktree(self, usage: Usage, command: Command, root: str) -> None:
        if not usage.operands:
            return
        path = locate(usage.operands[0], folder_of(command, self._context.config.flags))
        names = usage.values("-b", "-B") or usage.operands[1:] or [path.like(path.rpartition("/")[2])]
        branches = self._named(names[0], root)
        if usage.has("--detach") or names[0] in ("HEAD", "@"):
            branches = []
        if not path.unknown:
            self._current[self._context.disk.real_path(path)] = branches

    # The commands that name their branches.

    def _rebased(self, usage: Usage, root: str | None) -> list[Branch]:
        """Return the branch that `git rebase UPSTREAM BRANCH` switches to first, if it names one."""
        place = 0 if usage.has("--root") else 1
        return [branch for word in usage.operands[place:][:1] for branch in self._named(word, root)]

    def _changed_by_branch(self, usage: Usage, root: str | None) -> list[Branch]:
        words = usage.operands
        if usage.has("--move") and len(words) == 1:
            words = [Word("HEAD"), *words]
        elif usage.has("--copy"):
            words = words[-1:]
        elif not usage.has("--delete", "--move"):
            words = words[:1]  # The second operand is where the new branch starts.
        return [branch for word in words for branch in self._named(word, root)]

    def _pushed(self, usage: Usage, root: str | None) -> list[Branch]:
        """Return the branches that a push moves at the remote."""
        if usage.has("--all", "--branches", "--mirror"):
            return [_EVERY_BRANCH]
        remotes, refspecs = usage.operands[:1], usage.operands[1:]
        if not refspecs:
            if usage.has("--tags"):
                return []
            return self._pushed_by_default(usage, remotes, root)
        branches = []
        for before, refspec in zip(["", *refspecs], refspecs, strict=False):
            if "tag" not in (before, refspec):
                branches += self._destinations(refspec, usage, root)
        return branches

    def _destinations(self, refspec: Word, usage: Usage, root: str | None) -> list[Branch]:
        spec = refspec.removeprefix("+")
        if spec == ":":
            return [_EVERY_BRANCH]
        source, colon, destination = spec.rpartition(":")
        if "${" in source and "}" not in source:
            return [_ANY_BRANCH]  # The colon belongs to an expansion, as in `${BRANCH:-main}`.
        branches = self._named(refspec.like(destination), root)
        if refspec.unknown and not any(mark in destination for mark in "$`{"):
            branches = self._named(Word(destination), root)
        is_mapped = not colon and spec not in ("HEAD", "@") and not usage.has("--delete")
        if is_mapped and self._setting("push.default", usage, root) in ("upstream", "tracking"):
            return [self._upstream_of(branch, usage, root) for branch in branches]
        return branches

    def _pushed_by_default(self, usage: Usage, remotes: list[Word], root: str | None) -> list[Branch]:
        """Return where a push with no refspec goes, by the remote's settings or else by `push.default`."""
        current = self._current_in(root)
        names = [f"branch.{branch.name}.pushremote" for branch in current]
        names += ["remote.pushdefault", *(f"branch.{branch.name}.remote" for branch in current)]
        choices = [*remotes, *usage.values("--repo"), *(self._setting(name, usage, root) for name in names)]
        remote = next(filter(None, choices), "origin")
        if self._setting(f"remote.{remote}.mirror", usage, root) == "true":
            return [_EVERY_BRANCH]
        if refspecs := self._settings(f"remote.{remote}.push", usage, root):
            return [
                branch for refspec in refspecs for branch in self._destinations(Word(refspec), usage, root)
            ]
        default = self._setting("push.default", usage, root)
        if default == "matching":
            return [_EVERY_BRANCH]
        if default == "nothing":
            return []
        if default in ("upstream", "tracking"):
            return [self._upstream_of(branch, usage, root) for branch in current]
        return current

    def _upstream_of(self, branch: Branch, usage: Usage, root: str | None) -> Branch:
        upstream = self._setting(f"branch.{branch.name}.merge", usage, root)
        return Branch(upstream.removeprefix("refs/heads/") or branch.name, branch.is_sure)

    def _setting(self, name: str, usage: Usage, root: str | None) -> str:
        return "".join(self._settings(name, usage, root)[-1:])

    def _settings(self, name: str, usage: Usage, root: str | None) -> list[str]:
        """Return a setting's values from git's files, and then from the command's own `-c`."""
        values = []
        if root:
            values = self._checkout(root).likely_values(name)
        for given in usage.values("-c"):
            key, _, value = given.partition("=")
            if key.lower() == name.lower():
                values.append(value)
        return values
