"""Rewrites a find for fd, or for a tool that finds files, if that would list the same files.

This works where find's tests come down to kinds of file, one set of names, and folders to leave out. The
operands become a glob for the name, followed by the folders. The flags become `-type`, `-maxdepth`,
`-mindepth`, and `-name` or `-iname` without a value. With `-path`, whose value becomes a regular expression,
the name becomes one too, and the mark `:whole-path` stands for `-name`.

The other marks are:
- `:skip`, with a name: a folder to leave out.
- `:except`, with a glob: names to leave out.
- `:everything`, for a command: hidden and ignored files are listed too.
- `:not-files` and `:many`, for a tool: find would list a folder or a link, or more than a tool may show.
"""

from __future__ import annotations

from fnmatch import fnmatchcase

from router.front.paths import absolute, basename, parent
from router.front.shell.command import Word
from router.rules.grep_patterns import escaped
from router.rules.search_setting import FileTree, SearchSetting, TreeEntry, Unseen, looks_like_file
from router.rules.translator import (
    ONLY_SHELL_KNOWS,
    Flags,
    Parts,
    ResultsMayDiffer,
    Untranslatable,
    is_number,
    spelled_out,
)

_KINDS = {"f": "file", "d": "folder", "l": "link"}
_MOST_FOR_A_TOOL = 100
_MOST_ALTERNATIVES = 32
_TOO_INTRICATE = "its tests are more than kinds of file and names"
# fd has an equivalent for each of these, though a translation doesn't always give it.
_OPERATORS = ("(", ")", "!", "-not", "-o", "-or", "-a", "-and", "-print", "-prune", "-empty")
_TESTS_WITH_VALUE = """-name -iname -path -ipath -regex -iregex -type -maxdepth -mindepth -mtime -mmin -size
    -user -group""".split()

# One way in which a file may fit find's expression: tests with their values, all of which must hold.
Alternative = list[tuple[str, str]]


def rewrite(parts: Parts, setting: SearchSetting, is_for_shell: bool) -> None:
    """Rewrite the search's flags and operands in place. Raises Refusal."""
    roots, expression = _roots_and_expression(setting.line.arguments)
    query = FindQuery([spelled_out(word) for word in expression])
    for root in roots:
        _check_root(root, setting)
        _check_query_from(root, query)
    parts.flags = query.flags()
    parts.operands = [Word(query.pattern()), *roots]
    try:
        listed = _listed(roots, query, setting)
    except Unseen as unseen:
        # Flags alone make fd list as much, though it would end a folder's name with a slash.
        if not is_for_shell or setting.must_be_exact or query.unwanted_names or query.may_list_folders():
            raise ResultsMayDiffer(str(unseen)) from None
        listed = []
    if is_for_shell:
        _check_for_command(listed, setting)
        parts.flags.insert(0, (":everything", None))
        return
    if setting.facts.host.shell_setup().narrows_file_tools:
        raise ResultsMayDiffer("a setting makes the tool skip some files")
    if any(entry.kind != "file" for entry in listed):
        parts.add(":not-files")
    if len(listed) > _MOST_FOR_A_TOOL:
        parts.add(":many")


def marks_for_same_files(setting: SearchSetting) -> Flags:
    """Return the marks that keep fd to the files of a find that has no ready command."""
    roots, expression = _roots_and_expression(setting.line.arguments)
    unread = iter(expression)
    for word in unread:
        if word in _TESTS_WITH_VALUE:
            next(unread, None)
        elif word not in _OPERATORS:
            raise ResultsMayDiffer("one of its tests may have no equivalent in fd")
    for root in roots:
        if not root.unknown and not root.glob:
            _check_root(root, setting)
    return [(":everything", None)]


def _roots_and_expression(words: list[Word]) -> tuple[list[Word], list[Word]]:
    """Split find's words into the folders that it starts from, and the expression that follows them."""
    count = 0
    while count < len(words) and words[count] and not words[count].startswith(("-", "(", "!")):
        count += 1
    return words[:count] or [Word(".")], words[count:]


def _check_root(root: Word, setting: SearchSetting) -> None:
    path = setting.command.locate(root)
    if path.unknown or path.glob:
        raise Untranslatable(ONLY_SHELL_KNOWS)
    disk = setting.facts.disk
    is_link = disk.real_path(path) != f"{disk.real_path(parent(path)).rstrip('/')}/{basename(path)}"
    # find doesn't enter a link unless its name ends in a slash, and fd always does.
    is_plain = disk.is_folder(path) and (not is_link or basename(root) in ("", "."))
    if "//" in root or (setting.facts.sees_files and not is_plain):
        raise ResultsMayDiffer("it doesn't start from a plain folder")


def _check_query_from(root: Word, query: FindQuery) -> None:
    if not set(root.split("/")).isdisjoint(query.skipped_folders + query.pruned):
        raise ResultsMayDiffer("it starts inside a folder that it leaves out")
    if query.lists(TreeEntry(root, basename(root.rstrip("/")) or "/", "folder")):
        raise ResultsMayDiffer("it lists the folder that it starts from, which fd never does")
    if query.paths and (query.ignores_case or root != absolute(root, "/") or "[" in "".join(query.names)):
        raise Untranslatable("fd matches a path from the root of the disk")


def _check_for_command(listed: list[TreeEntry], setting: SearchSetting) -> None:
    is_only_counted = [(stage.program, stage.args) for stage in setting.later_stages] == [("wc", ["-l"])]
    if not is_only_counted and any(entry.kind == "folder" for entry in listed):
        raise ResultsMayDiffer("it lists a folder, whose name fd would end with a slash")


def _listed(roots: list[Word], query: FindQuery, setting: SearchSetting) -> list[TreeEntry]:
    """Return what find would list. Raises ResultsMayDiffer where fd would list something else, and Unseen."""
    tree = FileTree(setting)
    if not tree.is_real and query.may_list_folders():
        return [TreeEntry("", "", "folder")]
    folders = tree.operands(roots)
    if query.paths and any(setting.facts.disk.real_path(root) != root for root in roots):
        raise ResultsMayDiffer("fd may match a path with its links resolved")
    return [entry for folder in folders for entry in _listed_below(folder, query, tree)]


def _listed_below(folder: TreeEntry, query: FindQuery, tree: FileTree) -> list[TreeEntry]:
    if query.most_depth and folder.depth >= query.most_depth:
        return []
    listed = []
    for entry in tree.children(folder):
        if entry.name in query.pruned:
            continue
        if any(fnmatchcase(entry.name, glob) for glob in query.unwanted_names):
            if entry.kind == "folder":
                raise ResultsMayDiffer("fd would not enter a folder whose name it leaves out")
            continue
        if not entry.name.isascii() and query.counts_letters():
            raise ResultsMayDiffer("programs match a letter past ASCII differently")
        if query.lists(entry):
            if not entry.path.isprintable():
                raise ResultsMayDiffer("programs print an odd name differently")
            listed.append(entry)
        if entry.kind == "folder" and entry.name not in query.skipped_folders:
            listed += _listed_below(entry, query, tree)
    return listed


class FindQuery:
    """What a find's expression asks for. An empty list, or a depth of 0, sets no limit.

    The constructor raises Untranslatable for an expression that can't be put in these terms.
    """

    def __init__(self, words: list[str]) -> None:
        self.pruned = _take_pruned(words)
        if words[-1:] == ["-print"] and ("-o" not in words or words[-2] == ")"):
            words.pop()
        depths: dict[str, str] = {}
        unread = words[::-1]
        alternatives = _read_alternatives(unread, depths)
        if unread or depths.get("-maxdepth", "").startswith("0"):
            raise Untranslatable(_TOO_INTRICATE)
        if self.pruned and ("-mindepth" in depths or (len(alternatives) > 1 and words[-1] != ")")):
            raise Untranslatable(_TOO_INTRICATE)
        self.least_depth = int(depths.get("-mindepth", 0))
        self.most_depth = int(depths.get("-maxdepth", 0))

        # `kinds` are letters, as `-type` has them. `names` are globs, one of which must fit.
        self.kinds, self.names, self.ignores_case = _kinds_and_names(alternatives)
        shared = _shared_tests(alternatives)
        self.paths = _values_of(shared, "-path")  # Globs, all of which must fit.
        self.unwanted_names = _values_of(shared, ":except")  # From `! -name GLOB`.
        self.skipped_folders = _values_of(shared, ":skip")  # From `! -path '*/NAME/*'`.

    def lists(self, entry: TreeEntry) -> bool:
        """Return whether an entry fits, apart from the names and folders that are left out."""
        if entry.depth < self.least_depth:
            return False
        if self.kinds and entry.kind not in [_KINDS[kind] for kind in self.kinds]:
            return False
        if not all(fnmatchcase(entry.path, glob) for glob in self.paths):
            return False
        if self.ignores_case:
            return any(fnmatchcase(entry.name.lower(), glob.lower()) for glob in self.names)
        return not self.names or any(fnmatchcase(entry.name, glob) for glob in self.names)

    def may_list_folders(self) -> bool:
        """Guess, from the tests alone, whether a folder would be listed."""
        if self.kinds:
            return "d" in self.kinds
        return not self.names or not all(looks_like_file(name) for name in self.names)

    def counts_letters(self) -> bool:
        """Return whether it matters if a letter past ASCII is one letter or several bytes."""
        globs = "".join(self.names)
        return "?" in globs or "[" in globs or (self.ignores_case and not globs.isascii())

    def flags(self) -> Flags:
        flags: Flags = [("-type", Word(kind)) for kind in self.kinds]
        if self.most_depth:
            flags.append(("-maxdepth", Word(self.most_depth)))
        if self.least_depth:
            flags.append(("-mindepth", Word(self.least_depth)))
        flags += [(":skip", Word(name)) for name in self.skipped_folders]
        flags += [(":except", Word(name)) for name in self.unwanted_names + self.pruned]
        flags += [("-path", Word(f"^{_regex(glob, '.')}$")) for glob in self.paths]
        if self.paths:
            flags.append((":whole-path", None))
        elif self.ignores_case:
            flags.append(("-iname", None))
        else:
            flags.append(("-name", None))
        return flags

    def pattern(self) -> str:
        """Return one glob for all the names. Beside `-path`, it is a regular expression instead."""
        names = self.names or ["*"]
        if self.paths:
            return "/(" + "|".join(_regex(name, "[^/]") for name in names) + ")$"
        if len(names) > 1:
            return "{" + ",".join(names) + "}"
        return names[0]


def _regex(glob: str, any_letter: str) -> str:
    wildcards = {"*": f"{any_letter}*", "?": any_letter}
    return "".join(wildcards.get(letter) or escaped(letter) for letter in glob)


def _take_pruned(words: list[str]) -> list[str]:
    """Remove each leading `-name NAME -prune -o` or `-path '*/NAME' -prune -o`, and return the names.

    Without a closing `-print` they stay, since find would then list those folders themselves.
    """
    names = []
    while words[-1:] == ["-print"] and words[2:4] == ["-prune", "-o"]:
        test, value = words[:2]
        name = ""
        if test == "-name":
            name = value
        elif test == "-path" and value.startswith("*/"):
            name = value.removeprefix("*/")
        if not _is_plain(name):
            raise Untranslatable(_TOO_INTRICATE)
        names.append(name)
        del words[:4]
    return names


def _read_alternatives(unread: list[str], depths: dict[str, str]) -> list[Alternative]:
    """Multiply an expression out into its alternatives, and put any limits of depth into `depths`.

    `unread` holds the words in reverse. They are used up, as far as a closing parenthesis.
    """
    finished: list[Alternative] = []
    current: list[Alternative] = [[]]
    while unread and unread[-1] != ")":
        word = unread.pop()
        if word in ("-o", "-or"):
            finished += current
            current = [[]]
        elif word == "(" and len(unread) < 4 * _MOST_ALTERNATIVES:
            inner = _read_alternatives(unread, depths)
            current = [before + tests for before in current for tests in inner]
            if not unread or unread.pop() != ")" or len(current) > _MOST_ALTERNATIVES:
                raise Untranslatable(_TOO_INTRICATE)
        elif word in ("-maxdepth", "-mindepth") and unread and is_number(unread[-1], most_digits=4):
            depths[word] = unread.pop()
        elif word not in ("-a", "-and"):
            test = _read_test(word, unread)
            current = [[*tests, test] for tests in current]
    return finished + current


def _read_test(word: str, unread: list[str]) -> tuple[str, str]:
    if word in ("!", "-not") and len(unread) > 1:
        test, glob = unread.pop(), unread.pop()
        folder = glob[2:-2]
        if test == "-path" and glob == f"*/{folder}/*" and _is_plain(folder):
            return ":skip", folder
        # fd would not enter a folder of that name either, so only a file's ending will do.
        if test == "-name" and glob.startswith("*") and _is_plain(glob[1:]) and "." in glob:
            return ":except", glob
    elif unread and _is_known_test(word, unread[-1]):
        return word, unread.pop()
    raise Untranslatable(_TOO_INTRICATE)


def _is_known_test(test: str, value: str) -> bool:
    if test == "-path":
        return bool(value) and set(value).isdisjoint("[]?\\")
    if test == "-type":
        return value in _KINDS
    return test in ("-name", "-iname") and _is_simple_glob(value)


def _is_plain(name: str) -> bool:
    return bool(name.strip(".")) and all(letter.isalnum() or letter in "._-" for letter in name)


def _is_simple_glob(glob: str) -> bool:
    """Return whether find and fd read a glob alike. Its brackets may only list letters."""
    if not glob or any(mark in glob for mark in (*"/\\{},", "**")):
        return False
    start, *brackets = glob.split("[")
    are_simple = all(rest.count("]") == 1 and rest.partition("]")[0].isalnum() for rest in brackets)
    return are_simple and "]" not in start


def _values_of(tests: Alternative, *names: str) -> list[str]:
    return [value for name, value in tests if name in names]


def _kinds_and_names(alternatives: list[Alternative]) -> tuple[list[str], list[str], bool]:
    """Return the kinds of file, the globs for names, and whether those ignore case.

    fd takes any of its kinds with any of its names, so each such pair must be one of the alternatives.
    """
    pairs = set()
    ignoring_case = set()
    for tests in alternatives:
        own_kinds, own_names = _values_of(tests, "-type"), _values_of(tests, "-name", "-iname")
        if len(own_kinds) > 1 or len(own_names) > 1:
            raise Untranslatable(_TOO_INTRICATE)
        pairs.add(("".join(own_kinds), "".join(own_names)))
        ignoring_case.add(bool(_values_of(tests, "-iname")))
    kinds = {kind for kind, _ in pairs}
    names = {name for _, name in pairs}
    # An empty string stands for an alternative without such a test, which can't be mixed with the others.
    is_uneven = any("" in values and len(values) > 1 for values in (kinds, names))
    if is_uneven or len(ignoring_case) > 1 or len(pairs) != len(kinds) * len(names):
        raise Untranslatable(_TOO_INTRICATE)
    return sorted(kinds - {""}), sorted(names - {""}), ignoring_case.pop()


def _shared_tests(alternatives: list[Alternative]) -> Alternative:
    """Return the tests of paths and of what to leave out, which must be the same in every alternative."""
    distinct = {
        frozenset(test for test in tests if test[0] in (":skip", ":except", "-path"))
        for tests in alternatives
    }
    if len(distinct) > 1:
        raise Untranslatable(_TOO_INTRICATE)
    return sorted(distinct.pop())
