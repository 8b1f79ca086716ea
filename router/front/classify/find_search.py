"""Reads the words of `find`, to tell which files it hands to `-delete`, to `-exec` or to a pipe."""

from __future__ import annotations

from router.front.paths import basename, matches_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.shell.command import Word

_RUNNING = ("-exec", "-execdir", "-ok", "-okdir")
_ACTIONS = ("-delete", "-print", "-print0", *_RUNNING)
_WITH_VALUE = ("-name", "-iname", "-path", "-ipath", "-wholename", "-type", "-maxdepth", "-mindepth")
_SIGNS = ("(", ")", "!", "-not", "-a", "-and", "-o", "-or", "-prune", "-depth", "-xdev", "-true")
_MOST_TERMS = 100


def split_find(words: list[Word]) -> tuple[list[Word], list[Word]]:
    """Return the folders that find starts from, and the words of its expression."""
    words = [word for word in words if word not in ("-H", "-L", "-P")]
    for index, word in enumerate(words):
        if word.startswith("-") or word in ("(", "!"):
            return words[:index], words[index:]
    return words, []


class FindSearch:
    """The expression of a find, for one of the folders that it starts from."""

    __slots__ = ("_acts", "_at", "_is_folder", "_path", "_prunes", "_start", "_terms", "is_understood")

    def __init__(self, start: str, expression: list[Word]) -> None:
        self._start = start  # As the command spells it, since `-path` goes by that.
        self._terms: list[tuple[str, str]] = []  # Each is a test, an action or a sign, with its value.
        self.is_understood = len(expression) < _MOST_TERMS
        words = iter(expression)
        for word in words:
            value = ""
            if word in _WITH_VALUE:
                value = next(words, "")
            elif word in _RUNNING:
                next((end for end in words if end in (";", "+")), None)
            elif word not in _ACTIONS and word not in _SIGNS:
                self.is_understood = False
            self._terms.append((word, value))

    def visit(self, below: str, is_folder: bool) -> tuple[bool, bool]:
        """Return whether find acts on a file, and whether it looks inside it.

        `below` is the rest of the file's path after the start. It is empty, or begins with a slash.
        """
        depth = below.count("/")
        limits = {name: int(value) for name, value in self._terms if "depth" in name and value.isdecimal()}
        goes_deeper = depth < limits.get("-maxdepth", depth + 1)
        if depth < limits.get("-mindepth", 0):
            return False, goes_deeper
        self._path = self._start.rstrip("/") + below
        self._is_folder = is_folder
        self._at = 0
        self._acts = self._prunes = False
        holds = self._alternatives(is_reached=True)
        if any(name in _ACTIONS for name, _ in self._terms):
            holds = self._acts
        return holds, goes_deeper and not self._prunes

    def _upcoming(self) -> str:
        if self._at < len(self._terms):
            return self._terms[self._at][0]
        return ")"

    def _alternatives(self, is_reached: bool) -> bool:
        """Evaluate terms up to a closing bracket.

        A term that find doesn't reach is read, but does nothing.
        """
        one_has_held = False
        holds = True
        while self._upcoming() != ")":
            if self._upcoming() in ("-o", "-or"):
                self._at += 1
                one_has_held = one_has_held or holds
                holds = True
            else:
                holds = self._term(is_reached and holds and not one_has_held) and holds
        self._at += 1
        return one_has_held or holds

    def _term(self, is_reached: bool) -> bool:
        name, value = self._terms[self._at]
        self._at += 1
        if name == "(":
            return self._alternatives(is_reached)
        if name in ("!", "-not"):
            return self._upcoming() != ")" and not self._term(is_reached)
        if name == "-type":
            return ("d" if self._is_folder else "f") in value
        if name.endswith(("name", "path")):
            text = basename(self._path) if name in ("-name", "-iname") else self._path
            if name.startswith("-i"):
                return matches_name(value.lower(), text.lower())
            return matches_name(value, text)
        if is_reached:
            self._acts = self._acts or name in _ACTIONS
            self._prunes = self._prunes or name == "-prune"
        return True
