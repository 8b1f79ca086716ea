"""A grep or a find, and the command that is suggested for it, give the same lines and status.

Both really run, in a tree with hidden, ignored and oddly named files.

SEARCH_SEEDS=40 runs more seeds.
"""

import os
import random
import shlex

import pytest

from tests.support.programs import link_programs
from tests.support.searches import SHELLS, agent_for, results_of

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("SEARCH_SEEDS", 2)))
PIECES = r"""a b ab A foo Foo f(x) a|b a+b a?b {2} a.b a*b [a] ^a a$ x_1 42 - -- \ / é & ~ ] ) : ,""".split()
ATOMS = r"""a b foo x 4 é . . * + ? | ( ) { } ^ $ - _ / \| \| \( \) \+ \? \. \* \[ \] \b \w \s \W \\ \<
    \1 \d \- \{2\} {2} {1,2} \{1,\} [ab] [^a] [a-c] []a] [\.] [a-] [[:digit:]] [[:space:]] [[:alpha:]]
    [\w] [^\]] [\d.] [&&] [a^] [[] \$ \^""".split()
GREP_FLAGS = """-n -n -i -v -w -x -l -c -o -q -s -H -h -E -E -F -I -A1 -B2 -C1 -2 -m1 -L -P -e
    --include=*.py --include='*.md' --include=*.{py,md} --exclude=*.md --exclude-dir=src
    --exclude-dir={lib,src} --line-number --context=1 -ni -vc -a --include='*.log'
    --exclude-dir=dist --include='*' """.split()
PATHS = [
    *("", "", ".", ".", "./", "src", "src/", "./src", "src lib", ". src", "../*ject", '"$PWD"', '"$PWD"/src'),
    *("a.py", "a.py b.md", "*.py", "./*.py", "*", "src/*", "lib/*.md", "missing.py", "missing a.py", "link"),
    *("dist", ".hid", ".git", "lib/src", "src/a.py"),
]
FOLDERS = ["", "src/", "lib/", "src/lib/", "lib/src/deep/", "dist/", "src/dist/", ".hid/", ".git/"]
NAMES = ["a.py", "b.md", "A.PY", "foo", "x y.py", "a.py.md", ".env", ".h.py", "x.log", "keep.log"]
RARE_NAMES = ["-v.py", "--pre=sh", "é.py", "pkg.py/inner.md", "old.md/c.py"]
IGNORE_FILES = [".gitignore", ".gitignore", ".gitignore", ".ignore", ".rgignore", ".fdignore"]
RULES = """*.log !keep.log dist/ /dist !dist/ .env /a.py a.py !a.py src/lib lib/* **/deep /lib/src/ *.md
    foo/ .* !*.py [ab].* src/**/b.md ?.PY * /src/*.py !/src #foo""".split()
ODD_TEXTS = [b"foo\0a b\n", b"a \xe9 b\nfoo\n", b"\xef\xbb\xbffoo a\n", b"a b\r\nfoo\r\n", b"\xff\xfea\0\n\0"]
ENDINGS = [""] * 6 + [" | sort", " | wc -l", " | grep -v lib", " && echo yes || echo no"]
TESTS = [
    *("! -name '*.md'", "-name '[Aa]*'", "-path '*/lib/*'", "-path '*c/l*b'"),
    *(
        f"-name {shlex.quote(name)}"
        for name in ("*.py", "*.md", "a*", "foo", "src", "?.py", "*", "[ab].*", "*o*", ".*", "*.log", "-*")
    ),
    *(
        "-iname 'a.*'",
        "-iname '*.py'",
        "-type f",
        "-type f",
        "-type d",
        "-type l",
        "-not -path '*/src/*'",
        "! -name foo",
    ),
    *("\\( -name '*.py' -o -name '*.md' \\)", "-o -name foo", "-o -type d", "-print", "-path '*src*'"),
]


def grow_tree(box, chance, is_odd):
    """An odd tree has what makes many a search pass: links, binary files, and names like flags."""
    for folder in FOLDERS:
        names = ["a.py", "b.md", *chance.sample(NAMES, 3), *chance.sample(RARE_NAMES, is_odd)]
        for name in names:
            lines = (" ".join(chance.choices(PIECES, k=chance.randint(0, 4))) for _ in range(8))
            box.write(folder + name, "\n".join(lines) + chance.choice(["\n", ""]))
        if folder == "" or chance.random() < 0.4:
            name = chance.choice(IGNORE_FILES) if folder else ".gitignore"
            box.write(folder + name, "\n".join(chance.sample(RULES, 4)) + "\n")
        if is_odd and chance.random() < 0.3:
            box.write(folder + "odd.txt", chance.choice(ODD_TEXTS))
    box.write(".git/info/exclude", "b.md\n")
    box.write(box.home / ".config/git/ignore", "foo\n")
    box.write(box.home / ".config/fd/ignore", "a.py\n")
    os.symlink("src", box.path("link"))
    if is_odd:
        os.symlink("nowhere", box.path("lib/broken.py"))


def a_grep(chance):
    pattern = "".join(chance.choices(ATOMS, k=chance.choice([1, 1, 2, 2, 3, 4])))
    pattern = chance.choice([pattern, pattern, chance.choice(["foo", "a", "x_1", "^a", "b$", "absent"])])
    flags = sorted(chance.sample(GREP_FLAGS, chance.randint(0, 3)), key="-e".__eq__)
    program = chance.choice(["grep"] * 9 + ["egrep", "command grep", "timeout 9 grep"])
    recursion = chance.choice(["-r", "-r", "-r", "-R", ""])
    errors = chance.choice(["", "", "2>/dev/null | sort"])
    return " ".join([program, recursion, *flags, shlex.quote(pattern), chance.choice(PATHS), errors])


def a_find(chance):
    depth = chance.choice(["", "", "", "-maxdepth 1", "-maxdepth 2", "-mindepth 1", "-mindepth 2"])
    root = chance.choice(
        [
            "",
            ".",
            "src",
            "src/",
            "./lib",
            "src lib",
            "link",
            "link/",
            "a.py",
            "lib/src",
            "dist",
            ".hid",
            *['"$PWD"', '"$PWD"/src'] * 2,
        ]
    )
    tests = " ".join([*chance.choice([[], ["-type f"]]), *chance.sample(TESTS, chance.randint(0, 2))])
    form = chance.choice(["{}"] * 4 + ["-name lib -prune -o {} -print", "-path '*/deep' -prune -o {}"])
    return f"find {root} {depth} {form.format(tests)}"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(("pack", "make"), [("rg", a_grep), ("fd", a_find)])
def test_a_search_and_its_translation_give_the_same_result(box, pack, make, shell, seed):
    link_programs(box, pack)
    box.configure(packs=[pack], mode="strict")
    chance = random.Random(seed)
    grow_tree(box, chance, is_odd=seed % 2)
    agent = agent_for(box, shell)
    swaps = {}
    for command in (make(chance) + chance.choice(ENDINGS) for _ in range(250)):
        if (answer := agent.bash(command)).is_ready:
            swaps[command] = answer.arguments["command"]
            assert agent.bash(swaps[command]).silent
    locale = chance.choice(["C.UTF-8", "C"])
    theirs = results_of(box, shell, list(swaps), locale)
    ours = results_of(box, shell, list(swaps.values()), locale)
    assert [swap for swap, one, other in zip(swaps.items(), theirs, ours, strict=True) if one != other] == []
    assert sum(any(lines) for lines, _ in theirs) > 15
