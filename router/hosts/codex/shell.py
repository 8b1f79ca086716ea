"""What the user's start-up files add to the shell in which Codex runs commands."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from router.base import system
from router.model.health import Listing
from router.model.request import Request

_BASH_FILES = (".bash_profile", ".bash_login", ".profile", ".bashrc", ".bash_aliases")
_ZSH_FILES = (".zshenv", ".zprofile", ".zshrc", ".zlogin")
_MOST_FILES = 100
_MAX_BYTES = 2 << 20
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
# A command starts a line, or follows an operator or a keyword.
_START = r"(?:^|[;&|{]|\b(?:then|else|do)[ \t])[ \t]*"
_SOURCED = re.compile(rf"""{_START}(?:source|\\?\.)[ \t]+((?:"[^"\n]*"|'[^'\n]*'|[^\s;&|])+)""", re.MULTILINE)
_FUNCTION = re.compile(rf"{_START}(?:function[ \t]+([\w.:+-]+)|([\w.:+-]+)[ \t]*\([ \t]*\))", re.MULTILINE)
_ALIASES = re.compile(rf"{_START}alias[ \t](.*)", re.MULTILINE)
_ALIAS_NAME = re.compile(r"""(?:^|\s)["']?([\w.:+-]+)["']?=""")
_COLOURING = re.compile(r"""(\w+)=(["'])\1 --colou?r=auto\2""")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::-([^}]*))?\}")
# These options change what a redirect, a quote or `echo` does, whichever program runs.
_OPTIONS = re.compile(
    rf"{_START}(?:(?:setopt|set[ \t]+-o|shopt[ \t]+-s)\b.*\b(?:no_?clobber|rc_?quotes|xpg_echo)"
    r"|unsetopt\b.*\bclobber|set[ \t]+-(?-i:\w*C))\b",
    re.MULTILINE | re.IGNORECASE,
)


class ShellSetup:
    """A `policy.facts.ShellSetup`. The files are read as text, and nothing in them is run."""

    is_scripted = False
    narrows_file_tools = False

    def __init__(self, request: Request, shell: str) -> None:
        self._request = request
        text = "\n".join(self._texts(self._first_files(shell)))
        aliases = "\n".join(_ALIASES.findall(text))
        functions = {"".join(names) for names in _FUNCTION.findall(text)}
        self._redefined = functions | set(_ALIAS_NAME.findall(aliases))
        self._changed = functions | set(_ALIAS_NAME.findall(_COLOURING.sub("", aliases)))
        self._has_other_options = bool(_OPTIONS.search(text))

    def redefines(self, program: str) -> bool:
        return program in self._redefined or self._has_other_options

    def changes_results_of(self, program: str) -> bool:
        return program in self._changed or self._has_other_options

    def has_own_searches(self, listing: Listing) -> bool:
        return False

    def _first_files(self, shell: str) -> list[Path]:
        request, home = self._request, self._request.folders.home
        if shell == "zsh":
            folders = {home, request.environment("ZDOTDIR") or home, f"{home}/.config/zsh"}
            paths = [Path(folder, name) for folder in folders for name in _ZSH_FILES]
        else:
            paths = [Path(home, name) for name in _BASH_FILES]
            paths.append(Path(request.environment("BASH_ENV")))
        # Where Codex has saved the session's shell, that also shows what a framework has defined.
        saved = Path(request.folders.host, "shell_snapshots")
        paths += [path for path in saved.glob("*") if path.name.startswith(f"{request.caller.session}.")]
        return [path for path in paths if path.is_absolute()]

    def _texts(self, paths: list[Path]) -> Iterator[str]:
        """The text of these files, and of those that they source by a path that we can work out."""
        pending = list(paths)
        seen: set[Path] = set()
        while pending and len(seen) < _MOST_FILES:
            path = pending.pop(0)
            if path in seen:
                continue
            seen.add(path)
            data = system.read_file(str(path), _MAX_BYTES) or b""
            text = _COMMENT.sub("", data.decode(errors="replace"))
            pending += [found for word in _SOURCED.findall(text) for found in self._sourced(word)]
            yield text

    def _sourced(self, word: str) -> list[Path]:
        try:
            name = "".join(shlex.split(word))
        except ValueError:
            return []
        name = re.sub(r"^~(?=/)", "$HOME", name)
        name = _VARIABLE.sub(self._value_of, name)
        return [Path(self._request.folders.home, name)]

    def _value_of(self, variable: re.Match[str]) -> str:
        value = self._request.environment(variable[1] or variable[2])
        return value or _VARIABLE.sub(self._value_of, variable[3] or "")
