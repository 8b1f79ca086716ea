"""What the reader takes a success to prove, compared with what the real bash does on generated lists."""

import itertools
import random
import subprocess

from router.front.shell.command import Word
from router.front.shell.reader import ShellReader

NAMES = "abc"
SHAPES = [
    *["{} && {}"] * 4,
    *["{} || {}", "{} | {}", "{}; {}", "{}\n{}", "{} & {}", "( {} ) && {}", "{{ {}; }} | {}", "{} && ( {} )"],
    *["( ! {} ) && {}", "( {} || exit 1 ) && {}", "if {}; then {}; fi", "( set -o pipefail; {} | {} )"],
]
# Each command fails if its name is in $failing, and otherwise reports that it has succeeded.
FUNCTIONS = "".join(f"{name}() {{ [[ $failing != *{name}* ]] && echo -n {name} >&3; }}\n" for name in NAMES)


def generated(seed):
    chance = random.Random(seed)
    a, b, c = (chance.choice(["{}", "{}", "{}", "time {}", "{} 2>&1"]).format(name) for name in NAMES)
    if chance.random() < 0.5:
        a, b = chance.choice(SHAPES).format(a, b), c
    else:
        b = chance.choice(SHAPES).format(b, c)
    text = chance.choice(SHAPES).format(a, b)
    if text[0] == "a" and chance.random() < 0.2:
        return f"! {text}"
    return text


def runs_of(text):
    """Return, for each set of failing commands, whether the text succeeds and which commands do."""
    sets = ["".join(names) for size in range(4) for names in itertools.combinations(NAMES, size)]
    script = f'{FUNCTIONS}exec 3>&1\nfor failing in "" {" ".join(sets[1:])}; do\n'
    script += f'(\n{text}\nstatus=$?; wait; exit $status\n) >/dev/null 2>&1; echo " $?"\ndone'
    lines = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout
    return [(line.endswith(" 0"), line.partition(" ")[0]) for line in lines.splitlines()]


def test_a_proven_command_has_succeeded_in_bash():
    proofs = 0
    for seed in range(40):
        text = generated(seed)
        reader = ShellReader("/home", "/tmp")
        commands = reader.read(text, Word("/"))
        for has_succeeded, succeeded in runs_of(text):
            proven = [*reader.proven] if has_succeeded else []
            for command in commands:
                if command.program in succeeded:
                    proven += command.proven
            names = {command.program for command in proven} & set(NAMES)
            assert names <= set(succeeded), text
            proofs += len(names)
    assert proofs > 100
