"""Rewrites a grep for ripgrep, or for a search tool that is built on ripgrep, if the results stay the same.

The operands become one pattern in ripgrep's dialect, followed by the paths. What else the replacement must
do is added as marks. A translation maps the marks that it has an answer to, and any other mark refuses it.

The marks for a command are:
- `:unfiltered`: hidden and ignored files are searched too.
- `:everything`: binary files are searched as well as those.
- `:skip`, with a glob: the host's own grep leaves these files out.
- `:in-order`: there are several operands.
- `:own-config`: ripgrep has a config file here.
- `:no-path`: the search is of the folder that it runs in.

A tool may also take over an `rg`. Besides `:skip` and `:own-config`, its marks are:
- `:hidden`: a hidden file may match, which rg skips and a tool may not.
- `:ignored`: a file may match that a tool skips and grep does not.
- `:long-lines` and `:many`: a tool may cut a line or the list short.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from router.front.shell.command import Word
from router.rules.grep_files import FILTERS, GrepScope, GrepWalk, RipgrepRules
from router.rules.grep_patterns import GrepPattern, GrepReading, converted, escaped
from router.rules.search_setting import FileTree, SearchSetting, TreeEntry, Unseen, looks_like_file
from router.rules.translator import Flags, Parts, ResultsMayDiffer, Untranslatable, spelled_out

if TYPE_CHECKING:
    from router.model.config import Translation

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
# grep and ripgrep settle a mix of the flags in any one of these rows in different ways.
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
# No translation maps these, but ripgrep has an equivalent, and they don't change which files are searched.
_HARMLESS = (
    *(*_PATTERN, *_PATTERN_FILE, *_EXTENDED, *_FIXED),
    *("-P", "--perl-regexp", "-L", "--files-without-match", "-b", "--byte-offset"),
    *("--color", "--colour", "--line-buffered"),
)
# For a word like one of these, the host's shell function may hand the search to the system's grep.
_FOR_SYSTEM_GREP = re.compile(
    r"-(.*-(decompress|fuzzy|hexdump|filter|pager|view|format|config)|--|@|\w*[Zz])"
)
# What a search tool is sure to show whole.
_LONGEST_LINE = 500
_MOST_LINES = 250


def rewrite(parts: Parts, setting: SearchSetting, is_for_shell: bool) -> None:
    """Rewrite the search's flags and operands in place. Raises Refusal."""
    if setting.command.program == "rg":
        _rewrite_ripgrep(parts, setting)
        return
    scope = _scope(parts, setting)
    if _hides_binary_matches(parts, setting):
        parts.add("-I")
    pattern = _pattern(parts, setting)
    reading = _reading(parts, pattern, setting)
    _check_flags(parts, reading)
    parts.flags = _flags_for_ripgrep(parts.flags)
    parts.operands = [pattern, *scope.paths]
    if is_for_shell:
        _add_marks_for_command(parts, scope, reading, setting)
    else:
        _add_marks_for_tool(parts, scope, reading, setting)


def marks_for_same_files(setting: SearchSetting, translation: Translation) -> Flags:
    """Return the marks that keep ripgrep to the files of a grep that has no ready command."""
    parts = Parts(setting.line.flags, setting.line.operands)
    if any(name not in translation["flags"] and name not in _HARMLESS for name, _ in parts.flags):
        raise ResultsMayDiffer("one of its flags may have no equivalent in ripgrep")
    scope = _scope(parts, setting)
    walk = GrepWalk(scope, setting.is_hosts_own)
    try:
        walk.run(FileTree(setting))
    except Unseen as unseen:
        _check_safe_unseen(unseen, scope, setting)
    return _marks_for_files(parts, walk, setting)


def _hides_binary_matches(parts: Parts, setting: SearchSetting) -> bool:
    """The system's grep reports a match in a binary file as an error, which the call may throw away."""
    prints_lines = not parts.has(*_NAMES, *_COUNT, *_QUIET, *_AS_TEXT)
    hides_errors = re.search(r"\s2> ?/dev/null", setting.command.text) is not None
    return prints_lines and hides_errors and not setting.is_hosts_own and not setting.is_status_used()


def _scope(parts: Parts, setting: SearchSetting) -> GrepScope:
    paths = parts.operands
    if not parts.has(*_PATTERN, *_PATTERN_FILE):
        paths = paths[1:]
    scope = GrepScope.of(parts, paths)
    reads_input = setting.command.stdin is not None and "xargs" not in setting.command.within
    if reads_input or "-" in paths or not (paths or scope.is_recursive):
        raise ResultsMayDiffer("it searches no file")
    if setting.is_hosts_own and any(_FOR_SYSTEM_GREP.match(word) for word in setting.line.arguments):
        raise ResultsMayDiffer("the shell may hand it to another grep")
    if setting.is_hosts_own and parts.has("-NUM"):
        raise ResultsMayDiffer("this shell's grep takes a flag such as -2 for a depth")
    return scope


def _pattern(parts: Parts, setting: SearchSetting) -> Word:
    """Return all of the grep's patterns as one pattern for ripgrep."""
    if parts.has(*_PATTERN_FILE):
        raise Untranslatable("its patterns are in a file")
    given = parts.values(*_PATTERN) or parts.operands[:1]
    texts = [spelled_out(word) for word in given]
    if not texts or any("\n" in text for text in texts):
        raise Untranslatable("its pattern is not one line")
    program = setting.command.program
    if (program == "egrep" and parts.has(*_FIXED)) or (program == "fgrep" and parts.has(*_EXTENDED)):
        raise ResultsMayDiffer("it asks for two kinds of pattern")
    if parts.has(*_FIXED) or program == "fgrep":
        pattern = "|".join(escaped(text) for text in texts)
    else:
        is_extended = parts.has(*_EXTENDED) or program == "egrep"
        pattern = "|".join(converted(text, is_extended, setting.is_hosts_own) for text in texts)
    # Where a line matches in several ways, grep prints the longest match and ripgrep the first.
    has_choices = any(mark in pattern for mark in (*"|?*({", "\\b", "\\B"))
    if parts.has(*_ONLY) and (has_choices or not pattern.strip("^$")):
        raise Untranslatable("ripgrep may print other parts of a line")
    if pattern == given[0]:
        return given[0]  # The call's own word keeps its quotes in the replacement.
    return Word(pattern)


def _reading(parts: Parts, pattern: str, setting: SearchSetting) -> GrepReading:
    skips_binary_files = setting.is_hosts_own or parts.has("-I")
    return GrepReading(
        GrepPattern(pattern, ignores_case=parts.has("-i", "--ignore-case")),
        is_ugrep=setting.is_hosts_own,
        skips_binary_files=skips_binary_files and not parts.has(*_AS_TEXT, *_COUNT),
        is_inverted=parts.has(*_INVERT),
        counts=parts.has(*_COUNT),
        has_context=parts.has(*_CONTEXT),
        wants_words=parts.has(*_WORDS),
        wants_whole_lines=parts.has(*_WHOLE_LINES),
    )


def _check_flags(parts: Parts, reading: GrepReading) -> None:
    if any(sum(parts.has(*names) for names in rivals) > 1 for rivals in _RIVALS):
        raise Untranslatable("ripgrep would read this mix of flags differently")
    counts = parts.values(*_CONTEXT, *_LIMIT)
    if not all(re.fullmatch(r"[1-9][0-9]{0,5}", count) for count in counts):
        raise Untranslatable("a count is not a plain number above 0")
    if reading.is_ugrep:
        _check_for_ugrep(parts, reading.pattern)


def _check_for_ugrep(parts: Parts, pattern: GrepPattern) -> None:
    """Refuse the cases in which ugrep does what neither the system's grep nor ripgrep does."""
    if pattern.can_match_nothing():
        raise Untranslatable("its pattern may match an empty text")
    if "\\W" in pattern.tokens:
        raise ResultsMayDiffer("this shell's grep lets the pattern match a line's end")
    if parts.has(*_INVERT) and parts.has(*_COUNT, *_NAMES, *_QUIET, *_CONTEXT):
        raise ResultsMayDiffer("this shell's grep has its own way with this mix of flags")
    if pattern.tokens == ["-"]:
        raise ResultsMayDiffer("this shell's grep takes a lone dash for its input")


def _flags_for_ripgrep(flags: Flags) -> Flags:
    """Drop the flags that the pattern has absorbed, and put the filters that exclude last.

    Of all the globs that fit a name, ripgrep obeys the last.
    """
    ordered: Flags = []
    for name, value in sorted(flags, key=lambda flag: flag[0] in ("--exclude", "--exclude-dir")):
        if name in FILTERS and value is not None and value.glob:
            ordered.append((name, Word(value)))  # In `--include=*.py` the shell finds nothing to expand.
        elif name not in (*_PATTERN, *_EXTENDED, *_FIXED):
            ordered.append((name, value))
    return ordered


def _check_safe_unseen(unseen: Unseen, scope: GrepScope, setting: SearchSetting) -> None:
    """Check that a search may be swapped although its files can't be looked at.

    The system's grep skips nothing, so in simple cases flags alone make ripgrep show all that grep would.
    """
    has_filters = scope.included or scope.excluded_folders
    may_name_file = any(looks_like_file(path) or path.glob for path in scope.paths)
    may_name_folder = not all(looks_like_file(path) or path == "{}" for path in scope.paths)
    names_excluded = any(name in scope.excluded_folders for path in scope.paths for name in path.split("/"))
    if setting.is_hosts_own or setting.must_be_exact or scope.excluded or names_excluded:
        raise ResultsMayDiffer(str(unseen))
    if (has_filters and may_name_file) or (may_name_folder and not scope.is_recursive):
        raise ResultsMayDiffer(str(unseen))


def _marks_for_files(parts: Parts, walk: GrepWalk, setting: SearchSetting) -> Flags:
    """Return the marks that make ripgrep enter and skip the same files as a recursive grep."""
    if setting.is_hosts_own:
        globs = [".git"]
        if setting.facts.sees_files:
            globs = walk.globs_to_skip()
        return [(":unfiltered", None), *((":skip", Word(glob)) for glob in globs)]
    if parts.has("-I"):
        return [(":unfiltered", None)]
    return [(":everything", None)]


def _add_marks_for_command(
    parts: Parts, scope: GrepScope, reading: GrepReading, setting: SearchSetting
) -> None:
    walk = GrepWalk(scope, setting.is_hosts_own)
    matching_files = 0
    searches_nothing = False
    try:
        tree = FileTree(setting)
        walk.run(tree)
        matching_files = sum(bool(reading.checked_text(file, tree)) for file in walk.files)
        searches_nothing = tree.is_real and not walk.files
    except Unseen as unseen:
        _check_safe_unseen(unseen, scope, setting)
    if setting.is_hosts_own:
        if reading.has_context and matching_files > 1:
            raise ResultsMayDiffer("ripgrep would put separators between the files")
        if reading.counts and (searches_nothing or not scope.paths):
            raise ResultsMayDiffer("this shell's grep may print a count for its input too")
        _print_names_as_ugrep(parts, scope, walk.operands)
    if scope.is_recursive:
        parts.flags += _marks_for_files(parts, walk, setting)
    if len(scope.paths) > 1 or any(path.glob or path.unknown for path in scope.paths):
        parts.add(":in-order")
    if _has_ripgrep_config(setting):
        parts.add(":own-config")
    if len(parts.operands) == 1 and searches_nothing:
        parts.operands.append(Word("."))  # With no path, ripgrep takes an empty search for an error.
    elif len(parts.operands) == 1:
        parts.add(":no-path")


def _print_names_as_ugrep(parts: Parts, scope: GrepScope, operands: list[TreeEntry]) -> None:
    """ugrep puts no `./` before what it finds in `.`, and with -r it names even a single file."""
    missing = sum(operand.kind is None for operand in operands)
    if 0 < missing < len(operands) and (parts.has(*_QUIET) or not scope.is_recursive):
        raise ResultsMayDiffer("programs go on differently when one of the files is missing")
    if parts.has(*_QUIET) or (parts.has(*_WITHOUT_NAME) and not parts.has(*_NAMES)):
        return
    if any(operand.path in (".", "./") for operand in operands):
        if len(operands) > 1:
            raise ResultsMayDiffer("ripgrep would print its paths differently")
        del parts.operands[1:]
    is_one_file = len(operands) == 1 and operands[0].kind == "file"
    if scope.is_recursive and is_one_file and not parts.has(*_WITH_NAME, *_NAMES):
        parts.add("-H")


def _has_ripgrep_config(setting: SearchSetting) -> bool:
    name = "RIPGREP_CONFIG_PATH"
    return bool(setting.facts.environment(name)) or name in setting.call_text


def _rewrite_ripgrep(parts: Parts, setting: SearchSetting) -> None:
    """An rg needs only its marks. Every file is looked at, since the tool applies the same globs as rg."""
    if not parts.operands or parts.has(*_PATTERN) or _has_ripgrep_config(setting):
        raise Untranslatable("a tool may read its pattern or its settings differently")
    for glob in parts.values("-g", "--glob"):
        outside_braces = re.sub(r"\{[^{}\s]*\}", "", glob)
        if re.search(r"\s|,", outside_braces):
            raise Untranslatable("a tool would split its glob")
    scope = GrepScope(parts.operands[1:], is_recursive=True)
    reading = _reading(parts, spelled_out(parts.operands[0]), setting)
    reading.skips_binary_files = True
    _add_marks_for_tool(parts, scope, reading, setting)


def _add_marks_for_tool(parts: Parts, scope: GrepScope, reading: GrepReading, setting: SearchSetting) -> None:
    try:
        marks = _marks_for_tool(scope, reading, setting, prints_lines=not parts.has(*_NAMES))
    except Unseen as unseen:
        raise ResultsMayDiffer(str(unseen)) from None
    if _has_ripgrep_config(setting):
        marks.add(":own-config")
    for mark in sorted(marks):
        parts.add(mark)


def _marks_for_tool(
    scope: GrepScope, reading: GrepReading, setting: SearchSetting, prints_lines: bool
) -> set[str]:
    """Return a mark for each way in which a tool might show other results than the command."""
    tree = FileTree(setting)
    walk = GrepWalk(scope, setting.is_hosts_own)
    walk.run(tree)
    rules = RipgrepRules(setting.facts)
    marks = set()
    if walk.skipped:
        marks.add(":skip")
    output_lines = 0
    for file in walk.files:
        text = reading.checked_text(file, tree)
        if not text:
            continue
        if setting.command.program == "rg":
            if _is_hidden_below_operand(file):
                marks.add(":hidden")
        elif file.depth and rules.may_skip(setting.facts.disk.real_path(tree.locate(file.path))):
            marks.add(":ignored")
        if not prints_lines:
            output_lines += 1
            continue
        shown = text.split(b"\n")
        if reading.has_context:
            output_lines += 1  # A separator may follow each file's lines.
        elif reading.may_select(text):
            shown = [line for line in shown if reading.may_select(line)]
        else:
            shown = []
        output_lines += len(shown)
        if any(len(line) >= _LONGEST_LINE for line in shown):
            marks.add(":long-lines")
    if output_lines > _MOST_LINES and not setting.later_stages:
        marks.add(":many")
    return marks


def _is_hidden_below_operand(file: TreeEntry) -> bool:
    return file.depth > 0 and any(name.startswith(".") for name in file.path.split("/")[-file.depth :])
