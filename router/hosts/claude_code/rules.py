"""One permission rule, and what it may match. A wrong "may match" only costs a redirect."""

from __future__ import annotations

from router.base import system
from router.base.codec import encode
from router.base.paths import absolute, matches, matches_glob, parent
from router.model.tools import split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json

_NO_QUOTES = str.maketrans("", "", "'\"\\")


class Rule:
    """One that we can't parse has no specifier, so it covers its whole tool."""

    __slots__ = ("is_parsed", "kind", "source", "specifier", "text", "tool")

    def __init__(self, kind: str, text: str, source: str) -> None:
        self.kind = kind
        self.text = text
        self.source = source
        tool, bracket, rest = text.strip().partition("(")
        self.tool = "".join(tool.split()[:1])
        self.is_parsed = tool.strip() == self.tool and (not bracket or rest.endswith(")"))
        self.specifier = rest[:-1].strip() if self.is_parsed else ""

    def __str__(self) -> str:
        return f"the {self.kind} rule {self.text} in {self.source}"

    def names(self, tool: str) -> bool:
        server = split_tool(tool)[0]
        return matches(self.tool, tool) or (bool(server) and self.tool == f"mcp__{server}")

    @property
    def parameter(self) -> str:
        """The NAME of `Tool(NAME:VALUE)`. `Bash(git:*)` looks the same, so both readings are tried."""
        name, colon, _ = self.specifier.partition(":")
        return name.strip() if colon and name.strip().replace("-", "_").isidentifier() else ""

    def covers_input(self, tool_input: Json) -> bool:
        if self.parameter not in tool_input:
            return False
        value, wanted = tool_input[self.parameter], self.specifier.partition(":")[2].strip()
        text = value if isinstance(value, str) else encode(value).removesuffix(".0")
        return matches(_loose(wanted), _loose(text))

    def covers_command(self, text: str) -> bool:
        pattern, text = _loose(self.specifier), _loose(text)
        if pattern.endswith(":*"):
            pattern = pattern[:-2] + "*"
        return matches(pattern or "*", text) or matches(pattern.removesuffix(" *"), text)

    def covers_any(self, paths: list[str], roots: list[str], home: str) -> bool:
        """`roots` are the folders that a relative pattern may start from."""
        if "{" in self.specifier and "," in self.specifier:
            return True  # whether the host expands braces is not documented
        patterns = {pattern.lower() for pattern in self._patterns(roots, home)}
        return any(
            matches_glob(pattern, path, "/") for path in set(map(str.lower, paths)) for pattern in patterns
        )

    def _patterns(self, roots: list[str], home: str) -> list[str]:
        """`//x` is absolute and `~/x` is at home. The anchor of other forms varies, so all are tried."""
        pattern = _widened(self.specifier)
        if pattern.startswith("//"):
            starts = [("", pattern[1:])]
        elif pattern.startswith("~/") or pattern == "~":
            starts = [(home, pattern[1:])]
        elif pattern.startswith("/"):
            starts = [
                (root, pattern) for root in (*roots, parent(self.source), parent(parent(self.source)), "")
            ]
        else:
            starts = [(root, f"/{pattern}") for root in (*roots, parent(self.source))]
            if not (pattern.startswith(("./", "../")) and "/" in pattern[2:]):
                starts.append(("/**", f"/{pattern.removeprefix('./')}"))
        patterns = [absolute(root + rest, "/") for root, rest in starts]
        # A rule that goes through a link holds where the link leads too.
        return [_widened(each) for pattern in patterns for each in {pattern, system.real_path(pattern)}]


def _loose(text: str) -> str:
    """Without the quotes, escapes, spacing and letter case in which two spellings may differ."""
    return " ".join(text.translate(_NO_QUOTES).lower().split())


def _widened(pattern: str) -> str:
    """With `*` for each class and `?`, escaped or not, so that either reading of them fits."""
    pattern = pattern.replace("\\", "").replace("?", "*")
    start = pattern.find("[")
    while start >= 0:
        segment_end = (pattern + "/").index("/", start)
        end = pattern.rfind("]", start, segment_end) + 1 or start + 1
        pattern = f"{pattern[:start]}*{pattern[end:]}"
        start = pattern.find("[")
    return pattern
