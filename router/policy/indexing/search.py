"""Read a text search, from a shell command or from a search tool: what it looks for, and in which files."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from router.base.codec import as_text
from router.base.paths import absolute
from router.classify.call import read_input
from router.classify.command_line import CommandLine, read_line
from router.policy.decision import Skip

if TYPE_CHECKING:
    from router.policy.job import Job

_GREPS = ("grep", "egrep", "fgrep")
_RECURSIVE_FLAGS = ("-r", "-R", "--recursive")
# These take no value, and change neither which files are read nor which text is found.
_PLAIN_FLAGS = ("-n", "--line-number", "-H", "-I", "-l", "-s", "-w", "-E", "-F")
_CHOICES = re.compile(r"([^{}]*)\{([^{}]*)\}([^{}]*)")
_MOST_GLOBS = 16


@dataclass
class Search:
    text: str
    paths: list[str]  # absolute
    enters_folders: bool = True
    globs: list[str] = field(default_factory=list)  # if there are any, a file must fit one
    file_type: str = ""  # ripgrep's name for one, such as `py` or `rust`


def search_of(job: Job) -> Search | None:
    """None when the job is not a text search."""
    for command in job.own_commands():
        is_search = command.program in (*_GREPS, "rg") and not job.files
        if is_search and (line := read_line(command, command.program, valued=())):
            return _from_command(line, job.folder())
    task, values = read_input(job.call, job.config)
    if task != "search-text":
        return None
    if values.get("ignoreCase"):
        raise Skip("can't do the job: the server tells capitals from small letters")
    return Search(
        text=as_text(values.get("pattern")),
        paths=[absolute(as_text(values.get("path")) or ".", job.folder())],
        globs=_spelled_out(as_text(job.call.input.get("glob"))),
        file_type=as_text(job.call.input.get("type")),
    )


def _from_command(line: CommandLine, folder: str) -> Search:
    is_grep = line.command.program in _GREPS
    # To ripgrep, -r means "replace".
    known = (*_PLAIN_FLAGS, *_RECURSIVE_FLAGS) if is_grep else _PLAIN_FLAGS
    if not line.operands or not line.command.cwd or any(flag.name not in known for flag in line.flags):
        raise Skip("can't do the job: the files that it searches can't be told")
    text, *names = map(str, line.operands)
    return Search(
        text=text,
        paths=[absolute(name, folder) for name in names or ["."]],
        enters_folders=not is_grep or line.has(*_RECURSIVE_FLAGS),
    )


def _spelled_out(glob: str) -> list[str]:
    """`*.{ts,tsx}` gives `*.ts` and `*.tsx`."""
    globs = [glob] if glob else []
    if found := _CHOICES.fullmatch(glob):
        globs = [found[1] + choice + found[3] for choice in found[2].split(",")]
    if len(globs) > _MOST_GLOBS or any(re.search(r"^[!#]|[{},\s]", each) for each in globs):
        raise Skip("can't do the job: the files that it searches can't be told")
    return globs
