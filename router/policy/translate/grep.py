"""grep's syntax. The operands become one pattern in ripgrep's dialect, then the paths.

Marks: `:files-only` (a folder among the operands is not searched), `:in-order` (there are several operands),
`:own-config` (ripgrep has a config file here) and `:no-path` (it searches the folder that it runs in).
"""

from __future__ import annotations

from router.base.paths import basename, matches
from router.policy.translate import Untranslatable, spelled_out
from router.policy.translate.patterns import converted, escaped
from router.shell.command import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.policy.job import Job
    from router.policy.translate import Parts

_PATTERN, _EXTENDED, _FIXED = ("-e", "--regexp"), ("-E", "--extended-regexp"), ("-F", "--fixed-strings")
_RECURSIVE = ("-r", "-R", "--recursive", "--dereference-recursive")
_CONTEXT = ("-A", "-B", "-C", "-NUM", "--after-context", "--before-context", "--context")
_ONLY = ("-o", "--only-matching")
# The two programs settle a mix of these in different ways.
_RIVALS = (
    (("-l", "--files-with-matches"), ("-c", "--count"), _ONLY, ("-q", "--quiet"), _CONTEXT),
    (("-v", "--invert-match"), _ONLY),
    (("-w", "--word-regexp"), ("-x", "--line-regexp"), _ONLY),
    (("-m", "--max-count"), _CONTEXT, _ONLY),
    (("-C", "-NUM", "--context"), ("-A", "-B", "--after-context", "--before-context")),
    (_EXTENDED, _FIXED),
)


def read(parts: Parts, line: CommandLine, job: Job, tool: str) -> None:
    if any(sum(parts.has(*names) for names in rivals) > 1 for rivals in _RIVALS):
        raise Untranslatable("ripgrep would read this mix of flags differently")
    given = parts.values(*_PATTERN) or parts.operands[:1]
    paths = parts.operands if parts.has(*_PATTERN) else parts.operands[1:]
    is_recursive = parts.has(*_RECURSIVE)
    if parts.has("-f", "--file"):
        raise Untranslatable("its patterns are in a file")
    if parts.has("-I") and not all(_is_folder(path, line, job) for path in paths):
        raise Untranslatable("ripgrep searches a binary file that it is given")
    if not given or "-" in paths or line.command.stdin or not (paths or is_recursive):
        raise Untranslatable("it searches no file")
    pattern = _pattern(given, parts, line.command.program)
    _check_filters(parts, paths, line, job)
    parts.flags = [
        _unexpanded(flag) for flag in parts.flags if flag[0] not in (*_PATTERN, *_EXTENDED, *_FIXED)
    ]
    marks = {
        ":files-only": not is_recursive and any(_may_be_folder(path, line, job) for path in paths),
        ":in-order": len(paths) > 1 or any(path.glob or path.unknown for path in paths),
        ":own-config": bool(job.facts.environment("RIPGREP_CONFIG_PATH")),
        ":no-path": not paths,
    }
    if marks[":files-only"] and parts.has("-c", "--count"):
        raise Untranslatable("grep would print a count for a folder too")
    parts.flags += [(name, None) for name, applies in marks.items() if applies]
    parts.operands = [pattern, *paths]


def _pattern(given: list[Word], parts: Parts, program: str) -> Word:
    texts = [spelled_out(word) for word in given]
    is_fixed, is_extended = (
        parts.has(*_FIXED) or program == "fgrep",
        parts.has(*_EXTENDED) or program == "egrep",
    )
    if any("\n" in text for text in texts):
        raise Untranslatable("its pattern has several lines")
    pattern = "|".join(escaped(text) if is_fixed else converted(text, is_extended) for text in texts)
    # Where several ways match, grep prints the longest and ripgrep the first.
    if parts.has(*_ONLY) and (
        not pattern.strip("^$") or any(mark in pattern for mark in (*"|?*({", "\\b", "\\B"))
    ):
        raise Untranslatable("ripgrep may print other parts of a line")
    return given[0] if pattern == given[0] else Word(pattern)


def _unexpanded(flag: tuple[str, Word | None]) -> tuple[str, Word | None]:
    """In `--include=*.py` the shell finds nothing to expand."""
    name, value = flag
    return (
        (name, Word(value))
        if value is not None and value.glob and not value.span and not value.unknown
        else flag
    )


def _check_filters(parts: Parts, paths: list[Word], line: CommandLine, job: Job) -> None:
    """grep holds the operands to these too, and ripgrep doesn't."""
    filters = [
        (name, value) for name, value in parts.flags if name in ("--include", "--exclude", "--exclude-dir")
    ]
    for name, value in filters:
        has_braces = value is not None and "{" in value and not (value.glob and "," in value)
        if not value or value.varies or (value.glob and value.span) or has_braces:
            raise Untranslatable("ripgrep would read a filter differently")
        if value[0] in "!#" or any(mark in value for mark in ("/", "\\", "**", "[", "?", " ")):
            raise Untranslatable("ripgrep would read a filter differently")
        if name == "--exclude" and ("." not in value[1:] or parts.has("--include")):
            raise Untranslatable("ripgrep would read a filter differently")
    for path in paths if filters else ():
        name = basename(path.rstrip("/"))
        if _is_folder(path, line, job):
            is_searched = not any(
                matches(value.partition("{")[0] + "*" * ("{" in value), name)
                for value in parts.values("--exclude-dir")
            )
        else:
            wanted = parts.values("--include")
            is_searched = not path.unknown and (not wanted or any(matches(value, name) for value in wanted))
            is_searched = is_searched and not parts.has("--exclude") and not parts.has("--exclude-dir")
        if not is_searched:
            raise Untranslatable("a filter may apply to one of its operands")


def _is_folder(path: Word, line: CommandLine, job: Job) -> bool:
    if path.endswith("/") or path in (".", ".."):
        return True
    located = line.command.locate(path)
    if located.unknown or located.glob:
        return False
    return job.facts.disk.is_folder(located) if job.facts.sees_files else "." not in basename(path)[1:]


def _may_be_folder(path: Word, line: CommandLine, job: Job) -> bool:
    is_open = line.command.locate(path).unknown or path.glob
    return (
        not basename(path).rpartition(".")[2].isalnum() or "." not in basename(path)
        if is_open
        else _is_folder(path, line, job)
    )
