"""The mod's word test may say yes wrongly, but never no."""

import itertools
import json
import re
import shutil
import subprocess

import pytest

from router.config.host_filters import IGNORED, word_test
from router.config.layers import read_layers
from tests.classify.support import analysed

NODE = shutil.which("node")
WORDS = word_test(read_layers([]), "Bash")
WORK = [
    *("A=se; ${A}d -i 1d f", "$'\\x73ed' -i 1d f", "echo `/tmp/a.sh`", "sed 1d -Ei f", "sed --in-place 1d f"),
    *("sed -i 1d f", 's""ed -i 1d f', "se\\\nd -i 1d f", "/usr/bin/python3.12 -c 1", "git -C d apply p"),
    *("echo a >f", "echo a >/dev/nullx", "cat <<E >f\na\nE", "echo a | tee f", "gh pr merge 1"),
    *(
        "/tmp/a.py",
        "'/tmp/a.sh'",
        ". /tmp/a.sh",
        "source /tmp/a.sh",
        "cd /tmp && ./a.js",
        "curl -d a https://b.c",
    ),
]
AROUND = [
    *("{}", "ls; {}", "ls&&{}", "ls\n{}", "({}\n)", "A='b c' {}", "sudo -u x {}", "timeout 5 {}", "! {}"),
    *("if true; then {}\nfi", "2>/dev/null {}", "</dev/null {}", "{{ {}\n}}", "case a in a) {}\n;; esac"),
]
COMMANDS = [around.format(work) for around, work in itertools.product(AROUND, WORK)]
ORDINARY = [
    "ls -la",
    "git status 2>&1 | head",
    "grep -rn x src/app.py 2>/dev/null",
    "cat /a/b.ts",
    "go test ./...",
]


def waits(command, words=WORDS):
    return bool(re.search(words, re.sub(IGNORED, "", command)))


def test_every_command_with_a_class_is_waited_for():
    classed = [command for command in COMMANDS if analysed(command).classes]
    assert len(classed) > 150 and [command for command in classed if not waits(command)] == []


def test_ordinary_commands_are_not():
    assert list(filter(waits, ORDINARY)) == []


@pytest.mark.parametrize(
    ("match", "command"),
    [
        ({"programs": ["pip install"]}, "pip3 -q 'install' x"),
        ({"programs": ["./build.sh"]}, "./build.sh"),
        ({"programs": ["g++"]}, "g++ a.c"),
        ({"hosts": ["b.c"]}, "lynx https://b.c"),
        ({"tools": ["Bash"]}, "ls"),
    ],
)
def test_a_command_that_a_route_may_fit_is(box, match, command):
    path = box.configure(routes=[{"operation": "x", "match": match, "message": "No"}])
    assert waits(command, word_test(read_layers([path]), "Bash"))


@pytest.mark.skipif(not NODE, reason="node is not installed")
def test_javascript_agrees():
    script = """const [words, ignored, commands] = JSON.parse(require("fs").readFileSync(0, "utf8"))
        const waits = each => RegExp(words).test(each.replace(RegExp(ignored, "g"), ""))
        console.log(JSON.stringify(commands.map(waits)))"""
    given = json.dumps([WORDS, IGNORED, COMMANDS + ORDINARY]).encode()
    done = subprocess.run([NODE, "-e", script], input=given, capture_output=True, check=True)
    assert json.loads(done.stdout) == list(map(waits, COMMANDS + ORDINARY))
