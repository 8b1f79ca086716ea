"""Read a program's flags from its own help, so that the catalogue can be checked against it."""

import json
import re
from pathlib import Path

_NAME = r"--?(?:\[no-\])?[A-Za-z0-9][\w-]*"
_FLAG_LINE = re.compile(rf" {{2,8}}(?P<names>{_NAME}(?:,? {_NAME})*)(?:\.\.\.)?(?P<rest>.*)")
_NPM_DEFINITIONS = """
const {definitions, shorthands} = require(process.argv[1] + "/node_modules/@npmcli/config/lib/definitions")
const isSwitch = each => [].concat(each.type).includes(Boolean)
const kinds = Object.entries(definitions).map(([name, each]) => [name, isSwitch(each) ? "switch" : "value"])
console.log(JSON.stringify([Object.fromEntries(kinds), shorthands]))
"""


def flags_in_help(box, command):
    """Return the kind of each flag of a command such as "git push", by the tuple of its spellings."""
    program, *verbs = command.split()
    if program == "npm":
        return _flags_of_npm(box)
    asking = "--help"
    if program == "uv" or (program == "git" and len(verbs) > 1):
        asking = "-h"
    elif program == "git":
        asking = "--help-all"
    done = box.run(program, *verbs, asking)
    flags = {}
    for line in (done.stdout + done.stderr).decode().splitlines():
        if found := _FLAG_LINE.fullmatch(line):
            names = tuple(found["names"].replace("[no-]", "").replace(",", "").split())
            flags.setdefault(names, _kind(program, found["rest"]))
    return flags


def _kind(program, rest):
    """Tell a flag's kind by what follows its names."""
    if rest.startswith("[") or (program == "yarn" and rest.startswith(" [")):
        return "optional"
    if program in ("gh", "git") and re.match(r" \S", rest) and not re.match(r" [a-z]+ [a-z]", rest):
        return "value"
    if re.match(r"=| [<({]| \[<| \.\.\.| [A-Z_-]+(  |$)", rest):
        return "value"
    return "switch"


def _flags_of_npm(box):
    """npm's help shows few of its flags, so these come from the table that the help is made of."""
    root = (box.bin / "npm").resolve().parent.parent
    assert Path(root / "package.json").exists()
    kinds, shorthands = json.loads(box.run("node", "-e", _NPM_DEFINITIONS, str(root)).stdout)
    flags = {}
    for name, kind in kinds.items():
        others = [short for short, words in shorthands.items() if words == [f"--{name}"]]
        flags[(*(f"-{short}" for short in others if len(short) == 1), f"--{name}")] = kind
    return flags
