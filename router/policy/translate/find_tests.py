"""Boil find's expression down to kinds of file, one set of names, and tests that hold for all of them."""

from __future__ import annotations

from dataclasses import dataclass

from router.policy.translate import Untranslatable

Tests = list[tuple[str, str]]  # all of which must hold

_DEPTHS = ("-maxdepth", "-mindepth")
_MOST_WAYS = 32
_TOO_INTRICATE = "its tests are more than kinds of file and names"


@dataclass
class Query:
    """What a find asks for. An empty list, or a depth of 0, sets no limit."""

    kinds: list[str]  # as `-type` has them
    names: list[str]  # globs, one of which must fit
    ignores_case: bool
    paths: list[str]  # globs, all of which must fit
    unwanted_names: list[str]  # from `! -name`
    skipped_folders: list[str]  # from `! -path '*/NAME/*'`
    pruned: list[str]
    least_depth: int
    most_depth: int

    @property
    def counts_letters(self) -> bool:
        """Whether it matters if a letter past ASCII is one letter or several bytes."""
        globs = "".join(self.names)
        return "?" in globs or "[" in globs or (self.ignores_case and not globs.isascii())


def read_tests(words: list[str]) -> Query:
    """Raises Untranslatable."""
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
    return Query(
        kinds,
        names,
        ignores_case=name_flag == "-iname",
        paths=[value for test, value in shared if test == "-path"],
        unwanted_names=[value for test, value in shared if test == ":except"],
        skipped_folders=[value for test, value in shared if test == ":skip"],
        pruned=pruned,
        least_depth=int(depths.get("-mindepth", 0)),
        most_depth=int(depths.get("-maxdepth", 0)),
    )


def _take_pruned(words: list[str]) -> list[str]:
    """The names in each leading `-name NAME -prune -o`. Without a closing `-print`, find would list them."""
    names = []
    while words[-1:] == ["-print"] and words[2:4] == ["-prune", "-o"]:
        prefix = {"-path": "*/", "-name": ""}.get(words[0])
        name = words[1].removeprefix(prefix) if prefix is not None and words[1].startswith(prefix) else ""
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
        elif word in _DEPTHS and rest and rest[-1].isascii() and rest[-1].isdigit() and len(rest[-1]) < 5:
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
    elif rest and _takes(word, rest[-1]):
        return word, rest.pop()
    raise Untranslatable(_TOO_INTRICATE)


def _takes(test: str, value: str) -> bool:
    if test == "-path":
        return bool(value) and set(value).isdisjoint("[]?\\")
    return (
        value in ("f", "d", "l")
        if test == "-type"
        else test in ("-name", "-iname") and _is_simple_glob(value)
    )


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
