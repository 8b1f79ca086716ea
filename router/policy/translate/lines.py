"""The syntax of `sed -n 'FIRST,LASTp'`. Marks: `:first` and `:count`, each with a number."""

from __future__ import annotations

from router.policy.translate import Untranslatable, literal
from router.shell.command import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.policy.job import Job
    from router.policy.translate import Parts


def read(parts: Parts, line: CommandLine, job: Job, tool: str) -> None:
    script = literal(parts.operands.pop(0)) if parts.operands else ""
    first, comma, last = script.removesuffix("p").partition(",")
    ends = [first, last if comma else first]
    is_range = script.endswith("p") and all(end.isascii() and end.isdigit() and len(end) < 9 for end in ends)
    if not is_range or not 0 < int(ends[0]) <= int(ends[1]):
        raise Untranslatable("it doesn't print one range of lines")
    parts.flags += [(":first", Word(first)), (":count", Word(int(ends[1]) - int(first) + 1))]
