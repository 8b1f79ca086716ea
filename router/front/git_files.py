"""Reads a checkout's settings and refs from git's own files.

We never run git, since that could run programs which the project's settings name.
"""

from __future__ import annotations

from router.front.paths import absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.disk import BasicDisk
    from router.front.request import Environment
    from router.model.facts import Disk


class UnclearSettings(Exception):
    """The checkout's files can't be read with certainty."""


class _GitSetting:
    __slots__ = ("key", "section", "subsection", "value")

    def __init__(self, section: str, subsection: str, key: str, value: str) -> None:
        self.section = section
        self.subsection = subsection
        self.key = key
        self.value = value  # As it is written, with any quotes, escapes or comment.


class GitCheckout:
    """The settings and refs of one checkout."""

    __slots__ = ("_common", "_disk", "_own", "_settings", "has_includes")

    def __init__(self, git_folder: str, disk: Disk | BasicDisk, home: str, environment: Environment) -> None:
        self._disk = disk
        self._own = git_folder  # A worktree has its own HEAD here, and shares the rest.
        self._common = absolute(self._text(f"{git_folder}/commondir") or ".", git_folder)
        local = self._settings_in(f"{self._common}/config", f"{git_folder}/config.worktree")
        # Included files are not read, so with this set, any setting may be missing.
        self.has_includes = any(setting.section in ("include", "includeif") for setting in local)
        config_home = environment("XDG_CONFIG_HOME") or f"{home}/.config"
        self._settings = self._settings_in(f"{config_home}/git/config", f"{home}/.gitconfig") + local

    def _text(self, path: str) -> str:
        return (self._disk.read_text(path) or "").strip()

    def _settings_in(self, *paths: str) -> list[_GitSetting]:
        return [setting for path in paths for setting in _parsed_settings(self._text(path))]

    def entries(self, section: str, key: str) -> list[tuple[str, str]]:
        """Return the subsection and the value of each setting with this key."""
        settings = [setting for setting in self._settings if (setting.section, setting.key) == (section, key)]
        if any(mark in setting.value for setting in settings for mark in '"\\#;'):
            raise UnclearSettings
        return [(setting.subsection, setting.value) for setting in settings]

    def value(self, section: str, subsection: str, key: str) -> str:
        return dict(self.entries(section, key)).get(subsection, "")

    def likely_values(self, name: str) -> list[str]:
        """Return each value of a setting such as "push.default", without its quotes or a comment."""
        section, _, rest = name.partition(".")
        subsection, _, key = rest.rpartition(".")
        wanted = (section, subsection, key)
        values = [
            each.value for each in self._settings if (each.section, each.subsection, each.key) == wanted
        ]
        return [value.partition("#")[0].partition(";")[0].strip().strip('"') for value in values]

    def has_reftable(self) -> bool:
        """Return whether the refs are kept in a binary form, which we don't read."""
        return self._text(f"{self._own}/HEAD").endswith("refs/heads/.invalid")

    def remotes(self) -> dict[str, str]:
        """Return the URL of each remote by its name, after any `insteadOf` has rewritten it."""
        urls = self.entries("remote", "url")
        if len(dict(urls)) != len(urls):
            raise UnclearSettings
        rewrites = sorted(self.entries("url", "insteadof"), key=lambda rewrite: -len(rewrite[1]))
        return {name: _rewritten(url, rewrites) for name, url in urls}

    def branch(self) -> str:
        """Return the current branch, or an empty string if HEAD is detached or the refs are in a reftable."""
        name = self._text(f"{self._own}/HEAD").partition("ref: refs/heads/")[2]
        if name == ".invalid":
            return ""
        return name

    def has_branch(self, name: str) -> bool:
        try:
            return bool(self.commit(f"refs/heads/{name}"))
        except UnclearSettings:
            return True  # With too many refs to read, any name may be among them.

    def default_branch(self, remote: str) -> str:
        head = self._text(f"{self._common}/refs/remotes/{remote}/HEAD")
        return head.partition(f"ref: refs/remotes/{remote}/")[2]

    def commit(self, ref: str) -> str:
        """Return the commit that a ref points to, or an empty string if there is no such ref."""
        if loose := self._text(f"{self._common}/{ref}"):
            return loose
        path = f"{self._common}/packed-refs"
        packed = self._disk.read_text(path)
        if packed is None and self._disk.exists(path):
            raise UnclearSettings
        for line in (packed or "").split("\n"):
            if line.endswith(f" {ref}"):
                return line.removesuffix(f" {ref}")
        return ""


def _rewritten(url: str, rewrites: list[tuple[str, str]]) -> str:
    for new, old in rewrites:
        if url.startswith(old):
            return new + url.removeprefix(old)
    return url


def _parsed_settings(text: str) -> list[_GitSetting]:
    """Read a git config file. A continued line keeps its backslash, so that `entries` refuses its value."""
    settings = []
    section = subsection = ""
    for line in text.replace("\\\n", "\\").split("\n"):
        rest = line.strip()
        if rest.startswith("["):
            section, subsection, rest = _split_header(rest)
        if rest and not rest.startswith(("#", ";")):
            key, _, value = rest.partition("=")
            settings.append(_GitSetting(section, subsection, key.strip().lower(), value.strip()))
    return settings


def _split_header(line: str) -> tuple[str, str, str]:
    """Return the section and subsection of `[a "b"]` or `[a.b]`, and any setting on the same line."""
    closer = '"]' if '"]' in line else "]"
    header, _, rest = line[1:].partition(closer)
    if '"' in header:
        section, _, subsection = header.partition('"')
    else:
        section, _, subsection = header.partition(".")
    return section.strip().lower(), subsection, rest.strip()
