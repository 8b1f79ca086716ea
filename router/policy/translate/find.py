"""find's syntax, where its tests come down to kinds of file, one set of names, and folders to leave out.

The operands become a glob for the name, then the folders. The flags are `-type`, `-maxdepth`, `-mindepth`,
and `-name` or `-iname` without a value. Marks: `:skip` (a folder to leave out), `:except` (a name to leave
out), `:hidden` (a name starts with a dot) and `:folders` (it may list folders). With `-path`, whose value
becomes a regular expression, the name becomes one too, and `:whole-path` stands for `-name`.
"""

from __future__ import annotations

from router.base.paths import absolute, basename, matches, matches_glob, parent
from router.policy.translate import Untranslatable, literal
from router.policy.translate.patterns import escaped
from router.shell.command import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.policy.job import Job
    from router.policy.translate import Parts

    Tests = list[tuple[str, str]]  # all of which must hold

_DEPTHS = ("-maxdepth", "-mindepth")
_MOST_WAYS = 32
# These don't mind that fd ends a folder's name with a slash.
_INDIFFERENT = ("head", "tail", "wc", "sort", "cat")
_TOO_INTRICATE = "its tests are more than kinds of file and names"


def read(parts: Parts, line: CommandLine, job: Job, tool: str) -> None:
    count = next((at for at, word in enumerate(line.arguments) if word[:1] in "-(!"), len(line.arguments))
    roots = line.arguments[:count] or [Word(".")]
    words = [literal(word) for word in line.arguments[count:]]
    pruned = _take_pruned(words)
    if words[-1:] == ["-print"] and ("-o" not in words or words[-2] == ")"):
        words.pop()
    depths: dict[str, str] = {}
    rest = words[::-1]
    ways = _either(rest, depths)
    if (
        rest
        or (pruned and "-mindepth" in depths)
        or (pruned and len(ways) > 1 and words[-1] != ")")
        or "0" in depths.get("-maxdepth", "")[:1]
    ):
        raise Untranslatable(_TOO_INTRICATE)
    kinds, names, shared, name_flag = _summed_up(ways)
    globs = [glob for mark, glob in shared if mark == "-path"]
    skipped = [name for mark, name in shared if mark == ":skip"]
    lists_folders = "d" in kinds or not (
        kinds or all(name.rpartition(".")[2].isalnum() and "." in name[1:] for name in names or [""])
    )

    def may_list(folder: str) -> bool:
        is_named = not names or any(matches_glob(name.lower(), f"/{folder.lower()}", "/") for name in names)
        return is_named and (not kinds or "d" in kinds)

    for root in roots:
        _check_root(root, skipped + pruned, line, job)
        if globs and (name_flag != "-name" or root != absolute(root, "/") or "[" in "".join(names)):
            raise Untranslatable("fd matches a path from the root of the disk")
        fits_path = all(matches(glob, root) for glob in globs)
        if fits_path and may_list(basename(root.rstrip("/")) or "/") and depths.get("-mindepth", "0") == "0":
            raise Untranslatable("it would list the folder that it starts from")
    if any(map(may_list, skipped)) or (lists_folders and not _is_output_indifferent(line, job)):
        raise Untranslatable("the folders in its output would differ")
    parts.flags = [("-type", Word(kind)) for kind in kinds]
    parts.flags += [(name, Word(depth)) for name, depth in depths.items() if depth != "0"]
    shared += [(":except", name) for name in pruned]
    parts.flags += [
        (mark, Word(f"^{_regex(text, '.')}$" if mark == "-path" else text)) for mark, text in shared
    ]
    name_flag = ":whole-path" if globs else name_flag
    marks = {":hidden": any(name[0] == "." for name in names), ":folders": lists_folders, name_flag: True}
    parts.flags += [(name, None) for name, applies in marks.items() if applies]
    pattern = f"{{{','.join(names)}}}" if len(names) > 1 else "".join(names) or "*"
    if globs:
        pattern = f"/({'|'.join(_regex(name, '[^/]') for name in names or ['*'])})$"
    parts.operands = [Word(pattern), *roots]


def _regex(glob: str, any_letter: str) -> str:
    return "".join({"*": f"{any_letter}*", "?": any_letter}.get(letter) or escaped(letter) for letter in glob)


def _take_pruned(words: list[str]) -> list[str]:
    """The names in each leading `-name NAME -prune -o`. Without a closing `-print`, find would list them."""
    names = []
    while words[-1:] == ["-print"] and words[2:4] == ["-prune", "-o"]:
        name = (
            words[1].removeprefix("*/")
            if words[0] == "-path" and words[1][:2] == "*/"
            else words[1]
            if words[0] == "-name"
            else ""
        )
        if not _is_plain(name):
            raise Untranslatable(_TOO_INTRICATE)
        names.append(name)
        del words[:4]
    return names


def _is_plain(name: str) -> bool:
    return bool(name.strip(".")) and all(letter.isalnum() or letter in "._-" for letter in name)


def _is_simple_glob(glob: str) -> bool:
    """With no bracket but one that lists letters."""
    first, *brackets = glob.split("[")
    are_simple = all(each.count("]") == 1 and each.partition("]")[0].isalnum() for each in brackets)
    return (
        bool(glob) and are_simple and "]" not in first and not any(mark in glob for mark in (*"/\\{},", "**"))
    )


def _either(rest: list[str], depths: dict[str, str]) -> list[Tests]:
    """The ways in which a file may fit. `rest` holds the words in reverse, and is used up to a `)`."""
    ways: list[Tests] = []
    current: list[Tests] = [[]]
    while rest and rest[-1] != ")":
        word = rest.pop()
        if word in ("-o", "-or"):
            ways, current = ways + current, [[]]
        elif word == "(" and len(rest) < 4 * _MOST_WAYS:
            inner = _either(rest, depths)
            current = [outer + tests for outer in current for tests in inner]
            if not rest or rest.pop() != ")" or len(current) > _MOST_WAYS:
                raise Untranslatable(_TOO_INTRICATE)
        elif word in _DEPTHS and rest and rest[-1].isascii() and rest[-1].isdigit():
            depths[word] = rest.pop()
        elif word not in ("-a", "-and"):
            test = _test(word, rest)
            current = [[*tests, test] for tests in current]
    return ways + current


def _test(word: str, rest: list[str]) -> tuple[str, str]:
    if word in ("!", "-not") and len(rest) > 1:
        test, pattern = rest.pop(), rest.pop()
        if test == "-path" and pattern == f"*/{pattern[2:-2]}/*" and _is_plain(pattern[2:-2]):
            return ":skip", pattern[2:-2]
        # fd would not enter a folder of that name either, so only a file's ending will do.
        if test == "-name" and pattern[:1] == "*" and _is_plain(pattern[1:]) and "." in pattern:
            return ":except", pattern
    elif (word == "-type" and rest and rest[-1] in ("f", "d", "l")) or (
        word in ("-name", "-iname") and rest and _is_simple_glob(rest[-1])
    ):
        return word, rest.pop()
    raise Untranslatable(_TOO_INTRICATE)


def _summed_up(ways: list[Tests]) -> tuple[list[str], list[str], Tests, str]:
    """The kinds, names and shared tests, and the flag of the names, if every mix of them is a way."""
    rows = set()
    for tests in ways:
        kinds = [value for name, value in tests if name == "-type"]
        names = [test for test in tests if test[0] in ("-name", "-iname")]
        if len(kinds) > 1 or len(names) > 1:
            raise Untranslatable(_TOO_INTRICATE)
        skips = tuple(sorted({test for test in tests if test[0] in (":skip", ":except", "-path")}))
        rows.add(("".join(kinds), *(names[0] if names else ("-name", "")), skips))
    kinds, flags, globs = (sorted({str(row[at]) for row in rows}) for at in range(3))
    is_uneven = any("" in column and len(column) > 1 for column in (kinds, globs))
    if (
        is_uneven
        or len(flags) > 1
        or len({row[3] for row in rows}) > 1
        or len(rows) != len(kinds) * len(globs)
    ):
        raise Untranslatable(_TOO_INTRICATE)
    return list(filter(None, kinds)), list(filter(None, globs)), list(rows.pop()[3]), flags[0]


def _check_root(root: Word, skipped: list[str], line: CommandLine, job: Job) -> None:
    path, disk = literal(line.command.locate(root)), job.facts.disk
    is_link = disk.real_path(path) != f"{disk.real_path(parent(path)).rstrip('/')}/{basename(path)}"
    if job.facts.sees_files and (not disk.is_folder(path) or (is_link and not root.endswith("/"))):
        raise Untranslatable("it doesn't start from a plain folder")
    if not set(root.split("/")).isdisjoint(skipped):
        raise Untranslatable("it starts inside a folder that it leaves out")


def _is_output_indifferent(line: CommandLine, job: Job) -> bool:
    output = line.command.stdout
    for command in job.analysis.commands:
        if output is not None and command.stdin is output:
            if command.program not in _INDIFFERENT:
                return False
            output = command.stdout
    return output is None
