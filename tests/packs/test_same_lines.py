"""A grep or a find, and the command that is suggested for it, print the same lines. Both really run.

SEARCH_SEEDS=40 runs more seeds.
"""

import os
import random
import shlex

import pytest

from tests.support.agent import Agent
from tests.support.programs import link_programs

SEEDS = range(int(os.environ.get("SEARCH_SEEDS", 2)))
PIECES = r"""a b ab A foo Foo f(x) a|b a+b a?b {2} a.b a*b [a] ^a a$ x_1 42 - -- \ / é & ~ ] ) : ,""".split()
ATOMS = r"""a b foo x 4 é . . * + ? | ( ) { } ^ $ - _ / \| \| \( \) \+ \? \. \* \[ \] \b \w \s \W \\ \<
    \1 \d \- \{2\} {2} {1,2} \{1,\} [ab] [^a] [a-c] []a] [\.] [a-] [[:digit:]] [[:space:]] [[:alpha:]]
    [&&] [a^] [[] \$ \^""".split()
GREP_FLAGS = """-n -n -i -v -w -x -l -c -o -q -s -H -h -E -E -F -I -A1 -B2 -C1 -2 -m1 -L -P -e
    --include=*.py --include='*.md' --include=*.{py,md} --exclude=*.md --exclude-dir=src
    --exclude-dir={lib,src} --line-number --context=1 -ni -vc""".split()
PATHS = [
    "",
    ".",
    "src",
    "src/",
    "src lib",
    "a.py",
    "a.py b.md",
    "*.py",
    "src/*",
    "lib/*.md",
    "missing.py",
    "link",
]
NAMES = ["a.py", "b.md", "A.PY", "foo", "x y.py", "a.py.md"]
TESTS = [
    *("! -name '*.md'", "-name '[Aa]*'", "-path '*/lib/*'", "-path '*c/l*b'"),
    *(
        f"-name {shlex.quote(name)}"
        for name in ("*.py", "*.md", "a*", "foo", "src", "?.py", "*", "[ab].*", "*o*")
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


def grow_tree(box, chance):
    for folder in ("", "src/", "lib/", "src/lib/", "lib/src/deep/"):
        for name in {"a.py", "b.md", *chance.sample(NAMES, 3)}:
            lines = (" ".join(chance.choices(PIECES, k=chance.randint(0, 4))) for _ in range(8))
            box.write(folder + name, "\n".join(lines) + chance.choice(["\n", ""]))
    os.symlink("src", box.path("link"))


def a_grep(chance):
    pattern = "".join(chance.choices(ATOMS, k=chance.choice([1, 1, 2, 2, 3, 4])))
    flags = sorted(chance.sample(GREP_FLAGS, chance.randint(0, 3)), key="-e".__eq__)
    return " ".join(
        ["grep", chance.choice(["-r", "-r", "-R", ""]), *flags, shlex.quote(pattern), chance.choice(PATHS)]
    )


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
            *['"$PWD"', '"$PWD"/src'] * 2,
        ]
    )
    tests = " ".join(chance.sample(TESTS, chance.randint(0, 3)))
    form = chance.choice(["{}"] * 4 + ["-name lib -prune -o {} -print", "-path '*/deep' -prune -o {}"])
    return f"find {root} {depth} {form.format(tests)}"


def lines_of(box, command):
    """Sorted, since neither program promises an order in a folder. fd ends a folder's name with a slash."""
    done = box.run("bash", "-c", command, env=box.env | {"LC_ALL": "C.UTF-8"})
    lines = done.stdout.decode().splitlines()
    return sorted(line.rstrip("/") if command.startswith("f") else line for line in lines), done.returncode


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("pack", "make"), [("rg", a_grep), ("fd", a_find)])
def test_a_search_and_its_translation_print_the_same_lines(box, pack, make, seed):
    link_programs(box, pack)
    box.configure(packs=[pack], mode="strict")
    chance = random.Random(seed)
    grow_tree(box, chance)
    agent, compared, differing = Agent(box), 0, []
    for command in (make(chance) for _ in range(250)):
        if (answer := agent.bash(command)).is_ready:
            suggested = answer.arguments["command"]
            (theirs, status), (ours, our_status) = lines_of(box, command), lines_of(box, suggested)
            compared += bool(theirs)
            # grep also fails on a folder that it is told not to enter.
            if theirs != ours or (status != our_status and status != 2):
                differing.append((command, suggested))
            assert agent.bash(suggested).silent
    assert differing == []
    assert compared > 25
