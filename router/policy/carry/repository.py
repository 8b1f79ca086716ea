"""The repository and branches that a forge's CLI would take for a command that doesn't name them."""

from __future__ import annotations

from router.base.urls import Url
from router.policy.carry import cannot
from router.policy.carry.git_files import find_checkout
from router.policy.carry.values import is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.config import Repository
    from router.model.tools import Arguments
    from router.policy.carry.git_files import Checkout
    from router.policy.facts import Facts

_OTHER_HOST = "it may reach another host than the tool would"


def add_repository(
    values: Arguments,
    wanted: list[str],
    folder: str,
    variables: dict[str, str | None],
    rules: Repository,
    facts: Facts,
) -> None:
    """Fill in `owner`, `repo` and what is `wanted` of `head` and `base`, if a checkout can be seen."""

    def variable(name: str) -> str:
        value = variables.get(name, facts.environment(name) if facts.sees_files else "")
        if value is None:
            raise cannot(f"only the shell knows whether it gets {name}")
        return value

    host = rules["host"]
    if variable(rules["hostVariable"]).lower() not in ("", host):
        raise cannot(_OTHER_HOST)
    checkout = find_checkout(folder, facts) if facts.sees_files else None
    # Any remote elsewhere is a sign that the CLI's own default is that host.
    remotes = {name: _repository(url, host) for name, url in checkout.remotes().items()} if checkout else {}
    if "repo" not in wanted or ("owner" in values and "repo" in values):
        return
    named = values.pop("repository", "") or variable(rules["repositoryVariable"])
    repository = _repository(named, host, short=True) if named else None
    if checkout and not repository:
        repository = _chosen(checkout, remotes, rules)
    if repository:
        values.setdefault("owner", repository[0])
        values.setdefault("repo", repository[1])
    if checkout and any(name in wanted and name not in values for name in ("head", "base")):
        fitting = [name for name, each in remotes.items() if str(each).lower() == str(repository).lower()]
        if len(fitting) != 1:
            raise cannot("the checkout doesn't show that repository's branches")
        _add_branches(values, checkout, fitting[0], rules)


def _repository(text: str, host: str, short: bool = False) -> tuple[str, str]:
    """(owner, name) from a git URL, or with `short` also from [HOST/]OWNER/NAME."""
    if "://" in text:
        found, path = Url(text).authority, Url(text).path
    elif ":" in text:
        found, _, path = text.rpartition("@")[2].partition(":")
    elif short:
        found, _, path = (text if text.count("/") > 1 else f"{host}/{text}").partition("/")
    else:
        found = path = ""
    if found.lower() != host:
        raise cannot(_OTHER_HOST)
    owner, _, name = (path.strip("/").removesuffix(".git") if ":" in text else path).partition("/")
    if not is_name(owner) or not is_name(name):
        raise cannot("its repository can't be told")
    return owner, name


def _chosen(checkout: Checkout, remotes: dict[str, tuple[str, str]], rules: Repository) -> tuple[str, str]:
    marked = [entry for entry in checkout.entries("remote", rules["defaultKey"]) if entry[0] in remotes]
    if len(marked) == 1:
        name, choice = marked[0]
        return remotes[name] if choice == "base" else _repository(choice, rules["host"], short=True)
    if marked or len(remotes) != 1:
        raise cannot("the checkout has no one remote that it would go to")
    return next(iter(remotes.values()))


def _add_branches(values: Arguments, checkout: Checkout, remote: str, rules: Repository) -> None:
    if "head" not in values:
        head = values["head"] = checkout.branch()
        targets = {checkout.value("branch", head, key) for key in ("remote", "pushremote")}
        targets.add(checkout.value("remote", "", "pushdefault"))
        is_renamed = checkout.value("branch", head, "merge") not in ("", f"refs/heads/{head}")
        if not head or is_renamed or targets - {"", remote} or checkout.value("remote", remote, "push"):
            raise cannot("which branch it would propose can't be told")
        # The CLI would stop here, where the tool would propose the older commits.
        if checkout.commit(f"refs/heads/{head}") != checkout.commit(f"refs/remotes/{remote}/{head}"):
            raise cannot("the branch is not pushed as it stands")
    if "base" not in values:
        own = checkout.value("branch", values["head"].rpartition(":")[2], rules["baseKey"])
        values["base"] = own or checkout.default_branch(remote)
        if not values["base"]:
            raise cannot("the checkout doesn't show the default branch")
