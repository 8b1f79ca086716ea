"""Make up calls for a new rule's examples: some that it should stop, and near ones that it should let pass.

These are only candidates. `add-route` tries them against the rule, and keeps the first of each kind that
holds.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator

from router.front.calls import BASH, EDIT, READ, WRITE
from router.front.codec import Json
from router.front.config import Config
from router.model.config import Match, Route

_OTHER_BRANCH = "my-feature"
_OTHER_FILES = ("src/example.py", "example.txt")
_FILE_NAMES = ("example.txt", "example.py", "example")
_UNRELATED_COMMANDS = ("git status", "ls")
# What fills the slots of a tool's input, apart from its path.
_SLOTS = {
    "$old": "old",
    "$new": "new",
    "$content": "text",
    "$command": "ls",
    "$url": "https://example.com/",
    "$pattern": "text",
}


def calls_to_stop(match: Match, config: Config, project: str) -> Iterator[Json]:
    """Yield calls, in the form of examples, that are meant to fit the rule."""
    setting = _setting(match)
    for call in _plain_calls(match, config, project):
        yield call | setting


def calls_to_pass(route: Route, match: Match, stopped: Json, config: Config, project: str) -> Iterator[Json]:
    """Yield calls that differ a little from the `stopped` one. The most telling come first."""
    setting = _setting(match)
    command = stopped.get("call", "")
    for exception in match["except"]:
        yield from ({"call": _filled(words)} | setting for words in exception["programs"])
        for glob in exception["writes"]:
            yield _on_file(match, _files_like(glob, match, project)[0], config) | setting
    if match["branches"]:
        yield stopped | {"branch": _OTHER_BRANCH}
    if match["folders"] and not match["writes"]:
        yield {key: value for key, value in stopped.items() if key != "folder"}
    if match["files"] != "any":
        # Only the files that an example lists exist, and those are committed.
        path = _files_like(match["writes"][0], match, project)[0]
        yield _on_file(match, path, config) | setting | {"files": [] if "files" in stopped else [path]}
    if route["after"] and command:
        yield stopped | {"call": f"{route['after']} && {command}"}
    for rung in route["preferences"]:
        if rung["command"]:
            yield {"call": rung["command"].replace("{}", command)} | setting
    if match["writes"]:
        yield from (_on_file(match, path, config) | setting for path in _OTHER_FILES)
    for words in match["programs"]:
        yield from ({"call": near} | setting for near in _near_commands(_filled(words)))
    for rung in route["preferences"]:
        if not rung["command"]:
            yield _call_of(_filled(rung["tool"], "example"), _OTHER_FILES[0], config)
    yield from ({"call": unrelated} for unrelated in _UNRELATED_COMMANDS)
    yield _call_of(READ, _OTHER_FILES[0], config)


def _setting(match: Match) -> Json:
    """Return the keys of an example that pretend the branch and the folder that a match asks for."""
    setting: Json = {}
    if match["branches"]:
        setting["branch"] = _filled(match["branches"][0], "example")
    if match["folders"] and not match["writes"]:
        setting["folder"] = _filled(match["folders"][0], "example")
    return setting


def _plain_calls(match: Match, config: Config, project: str) -> Iterator[Json]:
    for glob in match["writes"]:
        for path in _files_like(glob, match, project):
            call = _on_file(match, path, config)
            if match["files"] == "existing":
                call["files"] = [path]
            yield call
    if match["writes"]:
        return
    for words in match["programs"]:
        for command in dict.fromkeys([_filled(words), _filled(words, "example")]):
            # An exception may cover the bare command, and a replacement may need operands.
            yield from ({"call": command + rest} for rest in ("", " example", " example example.txt"))
    if not match["programs"]:
        yield from (_call_of(_tool_like(tool, config), _OTHER_FILES[0], config) for tool in match["tools"])


def _near_commands(command: str) -> Iterator[str]:
    """Yield a command without its pipe, without its flags, or without its last operand."""
    if "|" in command:
        yield command.partition("|")[0].strip()
    words = command.split()
    without_flags = [word for word in words if not word.startswith("-")]
    if without_flags != words:
        yield " ".join(without_flags)
    if len(words) > 2:
        yield " ".join([*words[:-1], "example"])
    if words[0] != "git":
        yield f"{command} --help"


def _on_file(match: Match, path: str, config: Config) -> Json:
    """Return a call that does to a file what the match is about."""
    if match["programs"]:
        return {"call": f"{_filled(match['programs'][0])} {_quoted(path)}"}
    tool = EDIT
    if match["tools"]:
        tool = _tool_like(match["tools"][0], config)
    elif match["reads"]:
        tool = READ
    elif match["files"] == "new":
        tool = WRITE
    if config.tool(tool)["role"] == "shell":
        return {"tool": tool, "input": {"command": f"echo text > {_quoted(path)}"}}
    return _call_of(tool, path, config)


def _quoted(path: str) -> str:
    if path.startswith("~/"):
        return "~/" + shlex.quote(path.removeprefix("~/"))
    return shlex.quote(path)


def _call_of(tool: str, path: str, config: Config) -> Json:
    """Return a call of a tool, with the input that the catalogue has for its first task."""
    if tool == BASH:
        return {"call": "ls"}
    template = next(iter(config.tool(tool)["arguments"].values()), {})
    values = _SLOTS | {"$path": path, "$relativePath": path}
    tool_input = {key: values[slot] for key, slot in template.items() if str(slot) in values}
    if not tool_input:
        return {"tool": tool}
    return {"tool": tool, "input": tool_input}


def _tool_like(pattern: str, config: Config) -> str:
    known = [tool for tool in config.all_tools() if "*" in pattern and config.covers([pattern], tool)]
    return next(iter(known), _filled(pattern, "example"))


def _files_like(glob: str, match: Match, project: str) -> list[str]:
    """Return paths, relative to the project, that are meant to fit a glob."""
    is_folder = glob.endswith(("/", "/**", "/*")) or os.path.isdir(os.path.join(project, glob))
    path = glob.removeprefix("./").removesuffix("/**").removesuffix("/*").rstrip("/").replace("**/", "")
    path = _filled(re.sub(r"\[[!^].*?\]|\?", "x", path), "example")
    path = re.sub(r"\[(.).*?\]", r"\1", path)
    if match["folders"] and "/" not in glob.removeprefix("**/").rstrip("/"):
        path = f"{_filled(match['folders'][0], 'example')}/{path}"
    inside = [f"{path}/{name}" for name in _FILE_NAMES]
    # A plain name with no ending, such as `migrations`, is most likely a folder that is not there yet.
    if is_folder or (re.fullmatch(r"[a-z_/-]+", glob) and not os.path.exists(os.path.join(project, glob))):
        return inside
    return [path, path.replace("example", "other"), f"docs/{path}", *inside]


def _filled(pattern: str, filler: str = "") -> str:
    """Return a text that fits a pattern. A wildcard that is a whole word always needs a filler."""
    pattern = re.sub(r"(?<![^\s/=])\*+(?![^\s/])", "example", pattern)
    return re.sub(r"\*+", filler, pattern)
