"""grep's syntax. The operands become one pattern in ripgrep's dialect, then the paths.

Marks for a command:
- `:unfiltered`: hidden and ignored files are searched too.
- `:everything`: and so are binary ones.
- `:skip`, with a glob: the host's own grep leaves these files out.
- `:in-order`: there are several operands.
- `:own-config`: ripgrep has a config file here.
- `:no-path`: it searches the folder that it runs in.

`grep_tool` has the marks for a tool, which may take over an `rg` too.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from router.policy.translate import Parts, Untranslatable, spelled_out
from router.policy.translate.grep_files import FILTERS, Reach, Scope, Walk, globs_to_skip, scope_of
from router.policy.translate.grep_text import Pattern, Reading
from router.policy.translate.grep_tool import marks_for_tool
from router.policy.translate.patterns import converted, escaped
from router.policy.translate.search_setting import Setting, would_differ
from router.policy.translate.tree import Tree, Unseen, looks_like_file
from router.shell.command import Word

if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.model.config import Translation
    from router.policy.job import Job

    Flags = list[tuple[str, Word | None]]

_PATTERN = ("-e", "--regexp")
_PATTERN_FILE = ("-f", "--file")
_EXTENDED = ("-E", "--extended-regexp")
_FIXED = ("-F", "--fixed-strings")
_AROUND = ("-C", "-NUM", "--context")
_ONE_SIDE = ("-A", "-B", "--after-context", "--before-context")
_CONTEXT = (*_AROUND, *_ONE_SIDE)
_ONLY = ("-o", "--only-matching")
_NAMES = ("-l", "--files-with-matches")
_COUNT = ("-c", "--count")
_QUIET = ("-q", "--quiet")
_INVERT = ("-v", "--invert-match")
_WORDS = ("-w", "--word-regexp")
_WHOLE_LINES = ("-x", "--line-regexp")
_LIMIT = ("-m", "--max-count")
_WITH_NAME = ("-H", "--with-filename")
_WITHOUT_NAME = ("-h", "--no-filename")
_AS_TEXT = ("-a", "--text")
# The programs settle a mix of these in different ways.
_RIVALS = (
    (_NAMES, _COUNT, _ONLY, _QUIET, _CONTEXT),
    (_INVERT, _ONLY),
    (_WORDS, _WHOLE_LINES, _ONLY),
    (_LIMIT, _CONTEXT, _ONLY),
    (_AROUND, _ONE_SIDE),
    (_EXTENDED, _FIXED),
    (_WITH_NAME, _WITHOUT_NAME),
    (_AS_TEXT, ("-I",)),
)
# No translation maps these, but ripgrep has their like, and they don't change which files are searched.
_HARMLESS = (
    *(*_PATTERN, *_PATTERN_FILE, *_EXTENDED, *_FIXED),
    *("-P", "--perl-regexp", "-L", "--files-without-match", "-b", "--byte-offset"),
    *("--color", "--colour", "--line-buffered"),
)
# For a word like one of these, the host's function may hand the search to the system's grep.
_FOR_SYSTEM_GREP = re.compile(
    r"-(.*-(decompress|fuzzy|hexdump|filter|pager|view|format|config)|--|@|\w*[Zz])"
)


def read(parts: Parts, line: CommandLine, job: Job, tool: str) -> None:
    setting = Setting(line, job)
    if line.command.program == "rg":
        _read_ripgrep(parts, setting)
        return
    scope = _scope(parts, setting)
    if _hides_binary_matches(parts, setting):
        parts.flags.append(("-I", None))
    pattern = _pattern(parts, setting)
    reading = _reading(parts, pattern, setting)
    _check_flags(parts, reading)
    parts.flags = _in_ripgreps_order(parts.flags)
    parts.operands = [pattern, *scope.paths]
    if job.config.tool(tool)["role"] == "shell":
        _add_for_command(parts, scope, reading, setting)
    else:
        _add_for_tool(parts, scope, reading, setting)


def flags_for_same_files(setting: Setting, translation: Translation) -> Flags:
    """The marks that keep ripgrep to the files of a grep that has no ready command. Raises Skip."""
    line = setting.line
    parts = Parts([(flag.name, flag.value) for flag in line.flags], list(line.operands))
    if any(name not in translation["flags"] and name not in _HARMLESS for name, _ in parts.flags):
        raise would_differ("one of its flags may have no like in ripgrep")
    scope = _scope(parts, setting)
    try:
        reach = _reach(Tree(setting), scope, setting)
    except Unseen as unseen:
        _check_unseen(unseen, scope, setting)
        reach = Reach([])
    return _reach_flags(parts, reach, setting)


def _hides_binary_matches(parts: Parts, setting: Setting) -> bool:
    """The system's grep reports a match in a binary file as an error, which the call may throw away."""
    prints_lines = not parts.has(*_NAMES, *_COUNT, *_QUIET, *_AS_TEXT)
    hides_errors = re.search(r"\s2> ?/dev/null", setting.command.text) is not None
    return prints_lines and hides_errors and not setting.is_hosts_own and not setting.is_status_used()


def _scope(parts: Parts, setting: Setting) -> Scope:
    has_pattern_flag = parts.has(*_PATTERN, *_PATTERN_FILE)
    scope = scope_of(parts, parts.operands if has_pattern_flag else parts.operands[1:])
    reads_input = setting.command.stdin is not None and "xargs" not in setting.command.within
    if reads_input or "-" in scope.paths or not (scope.paths or scope.is_recursive):
        raise would_differ("it searches no file")
    if setting.is_hosts_own and any(map(_FOR_SYSTEM_GREP.match, setting.line.arguments)):
        raise would_differ("the shell may hand it to another grep")
    if setting.is_hosts_own and parts.has("-NUM"):
        raise would_differ("this shell's grep takes a flag such as -2 for a depth")
    return scope


def _pattern(parts: Parts, setting: Setting) -> Word:
    if parts.has(*_PATTERN_FILE):
        raise Untranslatable("its patterns are in a file")
    given = parts.values(*_PATTERN) or parts.operands[:1]
    texts = [spelled_out(word) for word in given]
    if not texts or any("\n" in text for text in texts):
        raise Untranslatable("its pattern is not one line")
    program = setting.command.program
    if (program == "egrep" and parts.has(*_FIXED)) or (program == "fgrep" and parts.has(*_EXTENDED)):
        raise would_differ("it asks for two kinds of pattern")
    if parts.has(*_FIXED) or program == "fgrep":
        pattern = "|".join(map(escaped, texts))
    else:
        is_extended = parts.has(*_EXTENDED) or program == "egrep"
        pattern = "|".join(converted(text, is_extended, setting.is_hosts_own) for text in texts)
    # Where several ways match, grep prints the longest and ripgrep the first.
    has_choices = any(mark in pattern for mark in (*"|?*({", "\\b", "\\B"))
    if parts.has(*_ONLY) and (has_choices or not pattern.strip("^$")):
        raise Untranslatable("ripgrep may print other parts of a line")
    return given[0] if pattern == given[0] else Word(pattern)


def _reading(parts: Parts, pattern: str, setting: Setting) -> Reading:
    skips_binary_files = setting.is_hosts_own or parts.has("-I")
    return Reading(
        Pattern(pattern, ignores_case=parts.has("-i", "--ignore-case")),
        is_ugrep=setting.is_hosts_own,
        skips_binary_files=skips_binary_files and not parts.has(*_AS_TEXT, *_COUNT),
        is_inverted=parts.has(*_INVERT),
        counts=parts.has(*_COUNT),
        has_context=parts.has(*_CONTEXT),
        wants_words=parts.has(*_WORDS),
        wants_whole_lines=parts.has(*_WHOLE_LINES),
    )


def _check_flags(parts: Parts, reading: Reading) -> None:
    if any(sum(parts.has(*names) for names in rivals) > 1 for rivals in _RIVALS):
        raise Untranslatable("ripgrep would read this mix of flags differently")
    counts = parts.values(*_CONTEXT, *_LIMIT)
    if not all(re.fullmatch(r"[1-9][0-9]{0,5}", count) for count in counts):
        raise Untranslatable("a count is not a plain number above 0")
    if reading.is_ugrep:
        _check_for_ugrep(parts, reading.pattern)


def _check_for_ugrep(parts: Parts, pattern: Pattern) -> None:
    """In these cases ugrep doesn't do what either the system's grep or ripgrep does."""
    if pattern.can_match_nothing():
        raise Untranslatable("its pattern may match an empty text")
    if "\\W" in pattern.tokens:
        raise would_differ("this shell's grep lets the pattern match a line's end")
    if parts.has(*_INVERT) and parts.has(*_COUNT, *_NAMES, *_QUIET, *_CONTEXT):
        raise would_differ("this shell's grep has its own way with this mix of flags")
    if pattern.tokens == ["-"]:
        raise would_differ("this shell's grep takes a lone dash for its input")


def _in_ripgreps_order(flags: Flags) -> Flags:
    """Of the globs that fit a name ripgrep obeys the last, so those that exclude go last."""
    ordered: Flags = []
    for name, value in sorted(flags, key=lambda flag: flag[0] in ("--exclude", "--exclude-dir")):
        if name in FILTERS and value is not None and value.glob:
            value = Word(value)  # In `--include=*.py` the shell finds nothing to expand.
        if name not in (*_PATTERN, *_EXTENDED, *_FIXED):
            ordered.append((name, value))
    return ordered


def _reach(tree: Tree, scope: Scope, setting: Setting) -> Reach:
    operands = tree.operands(scope.paths or [Word(".")])
    return Walk(tree, scope, operands, setting.is_hosts_own).reach


def _check_unseen(unseen: Unseen, scope: Scope, setting: Setting) -> None:
    """The system's grep skips nothing, so flags alone make ripgrep show all that it would. Raises Skip."""
    has_filters = scope.included or scope.excluded_folders
    may_name_file = any(looks_like_file(path) or path.glob for path in scope.paths)
    may_name_folder = not all(looks_like_file(path) or path == "{}" for path in scope.paths)
    names_excluded = any(name in scope.excluded_folders for path in scope.paths for name in path.split("/"))
    if setting.is_hosts_own or setting.must_be_exact or scope.excluded or names_excluded:
        raise would_differ(str(unseen))
    if (has_filters and may_name_file) or (may_name_folder and not scope.is_recursive):
        raise would_differ(str(unseen))


def _reach_flags(parts: Parts, reach: Reach, setting: Setting) -> Flags:
    if not setting.is_hosts_own:
        return [(":unfiltered" if parts.has("-I") else ":everything", None)]
    globs = globs_to_skip(reach) if setting.job.facts.sees_files else [".git"]
    return [(":unfiltered", None), *((":skip", Word(glob)) for glob in globs)]


def _add_for_command(parts: Parts, scope: Scope, reading: Reading, setting: Setting) -> None:
    matching = 0  # how many files may have a match
    searches_nothing = False
    try:
        tree = Tree(setting)
        reach = _reach(tree, scope, setting)
        matching = sum(bool(reading.checked_text(file, tree)) for file in reach.files)
        searches_nothing = tree.is_real and not reach.files
    except Unseen as unseen:
        _check_unseen(unseen, scope, setting)
        reach = Reach([])
    if setting.is_hosts_own:
        if reading.has_context and matching > 1:
            raise would_differ("ripgrep would put separators between the files")
        if reading.counts and (searches_nothing or not scope.paths):
            raise would_differ("this shell's grep may print a count for its input too")
        _print_names_as_ugrep(parts, scope, reach)
    if scope.is_recursive:
        parts.flags += _reach_flags(parts, reach, setting)
    if len(scope.paths) > 1 or any(path.glob or path.unknown for path in scope.paths):
        parts.flags.append((":in-order", None))
    if _has_ripgrep_config(setting):
        parts.flags.append((":own-config", None))
    if len(parts.operands) == 1 and searches_nothing:
        parts.operands.append(Word("."))  # With no path, ripgrep takes that for an error.
    elif len(parts.operands) == 1:
        parts.flags.append((":no-path", None))


def _print_names_as_ugrep(parts: Parts, scope: Scope, reach: Reach) -> None:
    """It puts no `./` before what it finds in `.`, and with -r it names even a single file."""
    operands = reach.operands
    if len({each.kind is None for each in operands}) > 1 and (parts.has(*_QUIET) or not scope.is_recursive):
        raise would_differ("programs go on differently when one of the files is missing")
    if parts.has(*_QUIET) or (parts.has(*_WITHOUT_NAME) and not parts.has(*_NAMES)):
        return
    if any(each.path in (".", "./") for each in operands):
        if len(operands) > 1:
            raise would_differ("ripgrep would print its paths differently")
        del parts.operands[1:]
    is_one_file = len(operands) == 1 and operands[0].kind == "file"
    if scope.is_recursive and is_one_file and not parts.has(*_WITH_NAME, *_NAMES):
        parts.flags.append(("-H", None))


def _has_ripgrep_config(setting: Setting) -> bool:
    name = "RIPGREP_CONFIG_PATH"
    return bool(setting.job.facts.environment(name)) or name in setting.call_text


def _add_for_tool(parts: Parts, scope: Scope, reading: Reading, setting: Setting) -> None:
    try:
        tree = Tree(setting)
        reach = _reach(tree, scope, setting)
        marks = marks_for_tool(reach, reading, tree, setting, prints_lines=not parts.has(*_NAMES))
    except Unseen as unseen:
        raise would_differ(str(unseen)) from None
    if _has_ripgrep_config(setting):
        marks.add(":own-config")
    parts.flags += [(mark, None) for mark in sorted(marks)]


def _read_ripgrep(parts: Parts, setting: Setting) -> None:
    """Its words need no change. The look takes in every file, since the tool applies the same globs."""
    if not parts.operands or parts.has(*_PATTERN) or _has_ripgrep_config(setting):
        raise Untranslatable("a tool may read its pattern or its settings differently")
    if any(re.search(r"\s|,", re.sub(r"\{[^{}\s]*\}", "", glob)) for glob in parts.values("-g", "--glob")):
        raise Untranslatable("a tool would split its glob")
    scope = Scope(parts.operands[1:], True, False, included=[], excluded=[], excluded_folders=[])
    reading = _reading(parts, spelled_out(parts.operands[0]), setting)
    reading.skips_binary_files = True
    _add_for_tool(parts, scope, reading, setting)
