"""Generated commands that edit files, and awkward files for them. Each is harmless in a scratch folder."""

import json
import shlex
import subprocess

from tests.support.editors import plant, tree
from tests.support.sandbox import HERE

AWKWARD = [json.loads(line) for line in (HERE / "awkward_edits.jsonl").read_text().splitlines()]

_USUAL = ["a", "aa", "b", "x = 1;", "a = 3", "y", " ", "f(a)", "a.b", "a/b", '"hi"', "é", "# TODO", "\t"]
_ODD = [
    "  ",
    "\u201chi\u201d",
    "\r",
    "\udce9",
    "\x01",
    "\xa0",
    "$&",
    "\\n",
    "😀",
    "\ufeff",
    "%s",
    "existing code",
]
_PATTERNS = [
    *(
        "a",
        "a",
        "aa",
        "b",
        ";",
        " = ",
        "3",
        '"hi"',
        "é",
        " # TODO",
        "a.b",
        "a\\.b",
        "a\\/b",
        "f(a)",
        "\\t",
        " ",
    ),
    *("^a", "b$", "^", "$", "^$", ".", "a*", "[ab]", "\\(a\\)", "a+", "a\\|b", "^y$", "\\\\n", "\\$", "}"),
    *("a.*", ".*", "^a.*$", ".*b.*", "a\\.*", ".*a", "a..*"),
]
_REPLACEMENTS = [
    "",
    "",
    "x",
    "x",
    "aa",
    "x ",
    " ",
    "x\\ny",
    "&",
    "\\&",
    "\\t",
    "é",
    "$",
    "\\\\",
    "\\/",
    '"yo"',
    "@",
]
_ADDRESSES = ["", "", "", "", "1", "2", "$", "2,3", "3,1", "2,$", "/a/", "/^b/", "/a/,/b/", "1!"]
_SEDS = [
    *["sed -i"] * 6,
    "sed -Ei",
    "sed -i -e",
    "sed --in-place -r",
    "sed -i.bak",
    "sed -zi",
    "sed -ni",
    "sed -i ''",
]
_PERLS = ["perl -pi -e", "perl -i -pe", "perl -0pi -e", "perl -lpi -e", "perl -pi.bak -e", "perl -ni -e"]
_FORMATS = ["%s", "'%s\\n'", ""]
_ORDERS = ["d", "d", "a new", "i  x;y", "a\\\n  b", "c z"]
_NAMES = [
    *["f"] * 8,
    "f.md",
    "f.svg",
    "new",
    "sub/f",
    "sub/../f",
    "link",
    "deep/../f",
    "gone/f",
    "sub",
    "f/",
    "'f '",
]
_SETTINGS = [
    *["{}"] * 14,
    *("cd sub && {}", "cd sub; {}", "cd gone; {}", "cd gone && {}", "(cd sub); {}", "cd deep && cd .. && {}"),
    *(
        "false && {}",
        "true || {}",
        "[ -f f ] || {}",
        "grep -q a f && {}",
        "cat f; {}",
        "set -C; {}",
        "set -e; {}",
    ),
    *("mkdir -p gone && {}", "mkdir gone; {}", "mv f g; {}", "rm f; {}", "if false; then {}\nfi", "exit; {}"),
    *("{}\ncat f", "{}\nrm f", "{}\n{}", "{{ {}\n}} 2>/dev/null", "( {}\n)", "! {}", "LC_ALL=C {}", "env {}"),
    *(
        "true | {}",
        "> f; {}",
        "echo start && {}",
        "f() {{ cd sub; }}; f; {}",
        "cd sub || exit; {}",
        "time {}",
    ),
]


def _line(random, odd):
    return "".join(
        random.choice(_ODD if random.random() < odd else _USUAL) for _ in range(random.randint(0, 3))
    )


def _text(random):
    odd = random.choice([0, 0, 0, 0.2])
    lines = [_line(random, odd) for _ in range(random.choice([0, 1, 2, 3, 5, 12]))]
    lines = lines if random.random() < 0.3 else [line.rstrip() for line in lines]
    end = random.choice(["\n"] * 7 + ["\r\n"])
    text = "".join(line + end for line in lines)
    return random.choice([text] * 8 + [text.removesuffix(end), "\ufeff" + text])


def _script(random, addresses):
    flag = random.choice(["", "", "g", "g", "2", "I"])
    return f"{random.choice(addresses)}s/{random.choice(_PATTERNS)}/{random.choice(_REPLACEMENTS)}/{flag}"


def _editor(random, name):
    if random.random() < 0.25:
        return f"{random.choice(_PERLS)} {shlex.quote(_script(random, ['']))} {name}"
    orders = [
        random.choice(
            [_script(random, _ADDRESSES)] * 4 + [random.choice(_ADDRESSES) + random.choice(_ORDERS)]
        )
        for _ in range(random.choice([1, 1, 1, 2]))
    ]
    return f"{random.choice(_SEDS)} {shlex.quote('; '.join(orders))} {name}"


def _printer(random, name):
    text, sign = (
        _line(random, 0.15).replace("\udce9", ""),
        random.choice([">", ">>", ">>", ">|", "| tee", "| tee -a"]),
    )
    word = random.choice(
        [shlex.quote(text)] * 6 + ["a=~/x", "$'\\xe9'", "$'a\\tb'", "{a,b}", "'\\0101'", "-n", "~"]
    )
    mark = random.choice(["E", "'E'", "-E"])
    return random.choice(
        [
            f"echo {word} {sign} {name}",
            f"echo {random.choice(['-n', '-e', '-ne'])} {word} {sign} {name}",
            f"printf {random.choice(_FORMATS)} {word} {sign} {name}",
            f"cat <<{mark} {sign} {name}\n{text}\n\t{_line(random, 0)}\nE",
            f"{{ echo {word}; echo b; }} {sign} {name}",
            f"echo {word} > $TMPDIR/t && {random.choice(['cp', 'mv', 'cp -n'])} $TMPDIR/t {name}",
        ]
    )


def _python(random, name):
    path, old, new = (
        repr(name.strip("'")),
        repr(random.choice(_USUAL)),
        repr(_line(random, 0.1).replace("\udce9", "")),
    )
    read, encoding = f"s = open({path}).read()", random.choice(["utf-8", "utf-16"])
    code = random.choice(
        [
            f"{read}; open({path}, 'w').write(s.replace({old}, {new}))",
            f"{read}; assert {old} in s; open({path}, 'w').write(s.replace({old}, {new}, 1))",
            f"open({path}, 'w').write(open({path}).read().replace({old}, {new}))",
            f"{read}\nif {old} not in s:\n  with open({path}, 'a') as f: f.write({old})",
            f"{read}; i = s.index({old}); open({path}, 'w').write(s[:i] + {new} + s[i + 1:])",
            f"from pathlib import Path; Path({path}).write_text({new}, encoding={encoding!r})",
            f"f = open({path}, {random.choice('wax')!r}); f.write({new}); f.write('\\n'); f.close()",
        ]
    )
    return f"python3 -c {shlex.quote(code)}"


def generated(random):
    """Half are spelled in the usual way, so that their files and scripts are what is tried."""
    if random.random() < 0.5:
        text = "".join(_text(random) for _ in range(random.choice([1, 1, 2])))
        script = random.choice(
            [_script(random, _ADDRESSES), _script(random, [""]), random.choice(_ADDRESSES) + "d"]
        )
        program = random.choice(["sed -i", "sed -i", "sed -Ei", "perl -pi -e"])
        commands = [f"{program} {shlex.quote(script)} f"] * 4 + [_printer(random, "f"), _python(random, "f")]
        return {"files": {"f": text}, "command": random.choice(commands)}

    def edit():
        return random.choice([_editor] * 5 + [_printer] * 4 + [_python])(random, random.choice(_NAMES))

    files = {name: _text(random) for name in ("f", "f.md", "f.svg", "sub/f", "sub/in/f")}
    return {
        "files": files | {"link": "->f", "deep": "->sub/in"},
        "command": random.choice(_SETTINGS).format(edit(), edit()),
    }


def left_by_bash(box, case, folder):
    plant(folder, case["files"])
    subprocess.run(
        ["bash", "-c", case["command"]],
        cwd=folder,
        env=box.env | {"LANG": "C.UTF-8"},
        capture_output=True,
        stdin=subprocess.DEVNULL,
        timeout=60,
    )
    return tree(folder)
