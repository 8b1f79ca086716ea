"""A git checkout's settings and refs, read from its files: running git could run the project's programs."""

from __future__ import annotations

from router.base.paths import absolute
from router.policy.carry import cannot
from router.policy.checkouts import checkout_of, git_folder_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.policy.facts import Facts

_REDIRECTING = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_CEILING_DIRECTORIES", "GIT_NAMESPACE"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"),
)
_UNCLEAR = "the repository's settings can't be read with certainty"


class Checkout:
    __slots__ = ("common", "facts", "own", "settings")

    def __init__(self, own: str, facts: Facts) -> None:
        self.facts = facts
        self.own = own  # a worktree has its own HEAD, and shares the rest
        self.common = absolute(self._text(f"{own}/commondir") or ".", own)
        local = _settings(self._text(f"{self.common}/config"))
        if facts.disk.exists(f"{own}/config.worktree"):
            local += _settings(self._text(f"{own}/config.worktree"))
        if any(section in ("include", "includeif") for section, _, _, _ in local):
            raise cannot(_UNCLEAR)
        home = facts.place.home
        users = (
            f"{facts.environment('XDG_CONFIG_HOME') or f'{home}/.config'}/git/config",
            f"{home}/.gitconfig",
        )
        self.settings = [entry for path in users for entry in _settings(self._text(path))] + local

    def _text(self, path: str) -> str:
        return (self.facts.disk.read_text(path) or "").strip()

    def entries(self, section: str, key: str) -> list[tuple[str, str]]:
        """(subsection, value) of each setting with this key."""
        found = [(sub, value) for part, sub, name, value in self.settings if (part, name) == (section, key)]
        if any(mark in value for _, value in found for mark in '"\\#;'):
            raise cannot(_UNCLEAR)
        return found

    def value(self, section: str, subsection: str, key: str) -> str:
        return dict(self.entries(section, key)).get(subsection, "")

    def remotes(self) -> dict[str, str]:
        """Name -> URL, after any `insteadOf`."""
        urls = self.entries("remote", "url")
        if len(dict(urls)) != len(urls):
            raise cannot(_UNCLEAR)
        rewrites = sorted(self.entries("url", "insteadof"), key=lambda entry: -len(entry[1]))
        return {
            name: next((new + url[len(old) :] for new, old in rewrites if url.startswith(old)), url)
            for name, url in urls
        }

    def branch(self) -> str:
        """Empty when HEAD is detached, or the refs are in a reftable."""
        name = self._text(f"{self.own}/HEAD").partition("ref: refs/heads/")[2]
        return "" if name == ".invalid" else name

    def default_branch(self, remote: str) -> str:
        return self._text(f"{self.common}/refs/remotes/{remote}/HEAD").partition(
            f"ref: refs/remotes/{remote}/"
        )[2]

    def commit(self, ref: str) -> str:
        if loose := self._text(f"{self.common}/{ref}"):
            return loose
        packed = self.facts.disk.read_text(path := f"{self.common}/packed-refs")
        if packed is None and self.facts.disk.exists(path):
            raise cannot(_UNCLEAR)
        before, found, _ = f"{packed}\n".partition(f" {ref}\n")
        return before.rpartition("\n")[2] if found else ""


def find_checkout(folder: str, facts: Facts) -> Checkout | None:
    if not folder or any(map(facts.environment, _REDIRECTING)):
        raise cannot("only the shell knows which repository it is in")
    root = checkout_of(facts.disk.real_path(folder), facts.disk)
    if not root:
        return None
    return Checkout(git_folder_of(root, facts.disk), facts)


def _settings(text: str) -> list[tuple[str, str, str, str]]:
    """(section, subsection, key, value), with the value as it is written."""
    entries = []
    section = subsection = ""
    for line in map(str.strip, text.replace("\\\n", "\\").split("\n")):
        if line.startswith("["):
            header, _, line = line[1:].partition('"]' if '"]' in line else "]")
            section, _, subsection = header.partition('"' if '"' in header else ".")
            section, line = section.strip().lower(), line.strip()
        if line and line[0] not in "#;":
            key, _, value = line.partition("=")
            entries.append((section, subsection, key.strip().lower(), value.strip()))
    return entries
