"""Finds the repository and the branches that a CLI such as `gh` takes when a command doesn't name them.

`cloud_commands` needs them, because an MCP tool has no checkout to look at. They are read from git's files,
since running git could run programs that the project's settings name. Any doubt raises Untranslatable.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from router.front.calls import Arguments
from router.front.checkouts import checkout_of, git_folder_of
from router.front.git_files import GitCheckout, UnclearSettings
from router.front.urls import Url
from router.model.facts import Facts
from router.rules.translator import Untranslatable

if TYPE_CHECKING:
    from router.model.config import Repository

# With any of these set, git may use other files than those that we would read.
_REDIRECTING_VARIABLES = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_CEILING_DIRECTORIES", "GIT_NAMESPACE"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"),
)
_UNCLEAR = "the repository's settings can't be read with certainty"
_OTHER_HOST = "it may reach another host than the tool would"

OwnerAndName = tuple[str, str]


def add_repository(
    values: Arguments,
    wanted: list[str],
    folder: str,
    variables: dict[str, str | None],
    forge: Repository,
    facts: Facts,
) -> None:
    """Add `owner` and `repo` to the values, and what is `wanted` of `head` and `base`.

    `variables` are those that the call sets. Where files can't be seen, as in a replay, only a repository
    that the command names is added.
    """
    try:
        _add_repository(values, wanted, folder, variables, forge, facts)
    except UnclearSettings:
        raise Untranslatable(_UNCLEAR) from None


def _add_repository(
    values: Arguments,
    wanted: list[str],
    folder: str,
    variables: dict[str, str | None],
    forge: Repository,
    facts: Facts,
) -> None:
    host = forge["host"]
    if _variable(forge["hostVariable"], variables, facts).lower() not in ("", host):
        raise Untranslatable(_OTHER_HOST)
    checkout = _find_checkout(folder, facts)
    remotes = {}
    if checkout:
        # This refuses a remote on any other host, which is a sign that the CLI's own default is that host.
        remotes = {name: _repository_at(url, host) for name, url in checkout.remotes().items()}
    if "repo" not in wanted or ("owner" in values and "repo" in values):
        return

    named = values.pop("repository", "") or _variable(forge["repositoryVariable"], variables, facts)
    if named:
        repository = _repository_named(named, host)
    elif checkout:
        repository = _default_repository(checkout, remotes, forge)
    else:
        return
    values.setdefault("owner", repository[0])
    values.setdefault("repo", repository[1])

    if checkout and any(name in wanted and name not in values for name in ("head", "base")):
        remote = _remote_for(repository, remotes)
        if "head" not in values:
            values["head"] = _pushed_branch(checkout, remote)
        if "base" not in values:
            values["base"] = _base_branch(checkout, remote, values["head"], forge)


def is_name(text: str) -> bool:
    """Return whether the text can stand as one segment of a path, as an owner's name does."""
    is_plain = re.fullmatch(r"[A-Za-z0-9._-]+", text) is not None
    return is_plain and bool(text.strip(".")) and not text.endswith(".git")


def _variable(name: str, variables: dict[str, str | None], facts: Facts) -> str:
    """Return the value that the CLI gets for a variable, from the call or else from the environment."""
    if name in variables:
        value = variables[name]
        if value is None:
            raise Untranslatable(f"only the shell knows whether it gets {name}")
        return value
    if facts.sees_files:
        return facts.environment(name)
    return ""


def _repository_at(url: str, host: str) -> OwnerAndName:
    """Return the repository of a git URL, which may also have the form USER@HOST:PATH."""
    if "://" in url:
        own_host, path = Url(url).authority, Url(url).path
    elif ":" in url:
        own_host, _, path = url.rpartition("@")[2].partition(":")
    else:
        raise Untranslatable(_OTHER_HOST)
    return _owner_and_name(own_host, path.strip("/").removesuffix(".git"), host)


def _repository_named(text: str, host: str) -> OwnerAndName:
    """Return the repository that a user names, by a git URL or as [HOST/]OWNER/NAME."""
    if ":" in text:
        return _repository_at(text, host)
    if text.count("/") < 2:
        return _owner_and_name(host, text, host)
    own_host, _, path = text.partition("/")
    return _owner_and_name(own_host, path, host)


def _owner_and_name(own_host: str, path: str, host: str) -> OwnerAndName:
    if own_host.lower() != host:
        raise Untranslatable(_OTHER_HOST)
    owner, _, name = path.partition("/")
    if not is_name(owner) or not is_name(name):
        raise Untranslatable("its repository can't be told")
    return owner, name


def _default_repository(
    checkout: GitCheckout, remotes: dict[str, OwnerAndName], forge: Repository
) -> OwnerAndName:
    """Return the repository that the CLI has marked as the default, or else that of the only remote."""
    marked = [entry for entry in checkout.entries("remote", forge["defaultKey"]) if entry[0] in remotes]
    if len(marked) == 1:
        remote, choice = marked[0]
        if choice == "base":
            return remotes[remote]
        return _repository_named(choice, forge["host"])
    if marked or len(remotes) != 1:
        raise Untranslatable("the checkout has no one remote that it would go to")
    return next(iter(remotes.values()))


def _remote_for(repository: OwnerAndName, remotes: dict[str, OwnerAndName]) -> str:
    path = "/".join(repository).lower()
    fitting = [remote for remote, other in remotes.items() if "/".join(other).lower() == path]
    if len(fitting) != 1:
        raise Untranslatable("the checkout doesn't show that repository's branches")
    return fitting[0]


def _pushed_branch(checkout: GitCheckout, remote: str) -> str:
    """Return the current branch, if it is pushed to the remote as it stands and under its own name."""
    branch = checkout.branch()
    targets = {
        checkout.value("branch", branch, "remote"),
        checkout.value("branch", branch, "pushremote"),
        checkout.value("remote", "", "pushdefault"),
    }
    is_renamed = checkout.value("branch", branch, "merge") not in ("", f"refs/heads/{branch}")
    if not branch or is_renamed or targets - {"", remote} or checkout.value("remote", remote, "push"):
        raise Untranslatable("which branch it would propose can't be told")
    # The CLI would stop here, where the tool would propose the older commits.
    if checkout.commit(f"refs/heads/{branch}") != checkout.commit(f"refs/remotes/{remote}/{branch}"):
        raise Untranslatable("the branch is not pushed as it stands")
    return branch


def _base_branch(checkout: GitCheckout, remote: str, head: str, forge: Repository) -> str:
    branch = head.rpartition(":")[2]  # A head may be given as OWNER:BRANCH.
    base = checkout.value("branch", branch, forge["baseKey"]) or checkout.default_branch(remote)
    if not base:
        raise Untranslatable("the checkout doesn't show the default branch")
    return base


def _find_checkout(folder: str, facts: Facts) -> GitCheckout | None:
    """Return the checkout that holds the folder, or None if there is none or files can't be seen."""
    if not facts.sees_files:
        return None
    if not folder or any(facts.environment(name) for name in _REDIRECTING_VARIABLES):
        raise Untranslatable("only the shell knows which repository it is in")
    root = checkout_of(facts.disk.real_path(folder), facts.disk)
    if not root:
        return None
    checkout = GitCheckout(git_folder_of(root, facts.disk), facts.disk, facts.place.home, facts.environment)
    if checkout.has_includes:
        raise UnclearSettings
    return checkout
