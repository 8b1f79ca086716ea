"""Infer a catalogue entry for a tool. A capability needs evidence in its words and in its inputs."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NotRequired, TypedDict

from router.assist.effects import side_effects_of
from router.assist.tool_inputs import (
    choices_of,
    fills,
    input_for,
    inputs_of,
    is_of_type,
    required_of,
    slots_of,
)
from router.base.codec import Json, as_object, as_text
from router.base.words import words_of
from router.model.config import Template
from router.model.sets import Role, SideEffects
from router.model.tools import PATH_ARGUMENTS

# Beside one of these, a path or a command belongs to some other machine or store.
_FAR = set(
    """account bucket cloud container device drive dropbox ftp gist github gitlab host hostname namespace
    notebook owner pod remote s3 sandbox sftp ssh storage vault vm""".split()
)
_FAR_INPUTS = _FAR | {"repo", "repository", "branch", "ref", "id", "server", "connection"}
# A tool about one of these doesn't give or take a file's plain text.
_NOT_TEXT = set(
    """audio base64 binary csv diagnostic docx excel image json media memory metadata pdf spreadsheet symbol
    video""".split()
)
_PLAIN_OBJECTS = set("block by content file for in local new or pattern str string text to".split())
_LIMITS = {"length", "limit", "max", "end", "count"}
_REGEX = {"regex", "regexp", "regular"}
_WEB = {"web", "internet"}


class ProposedTool(TypedDict):
    sideEffects: SideEffects
    capabilities: NotRequired[list[str]]
    reversible: NotRequired[bool]
    arguments: NotRequired[dict[str, Template]]
    commands: NotRequired[dict[str, Json]]
    role: NotRequired[Role]


class Evidence:
    """What one entry of tools/list says."""

    def __init__(self, tool: Json) -> None:
        description = as_text(tool.get("description")).strip()
        self.schema = tool.get("inputSchema")
        self.inputs = inputs_of(self.schema)
        self.name = words_of(tool["name"])
        self.summary = words_of(re.split(r"[.!]\s|\n\s*\n", description)[0])
        self.text = set(words_of(description))
        self.said = {*self.name, *self.summary}
        self.effects = side_effects_of(tool)
        self.is_closed = as_object(tool.get("annotations")).get("openWorldHint") is False

    def about(self, name: str) -> set[str]:
        """The words of an input's name and description."""
        return set(words_of(f"{name} {as_text(self.inputs.get(name, {}).get('description'))}"))

    def does(self, verbs: str, objects: set[str]) -> bool:
        """Whether the name is one of the verbs and these objects; or else the description starts so."""
        wanted = set(verbs.split())
        if place := next((at for at, word in enumerate(self.name, 1) if word in wanted), 0):
            return set(self.name[place:]) <= objects | wanted
        subjects = objects & {"file", "command", "url", "page"}
        return not wanted.isdisjoint(self.summary[:1]) and not subjects.isdisjoint(self.summary)

    def is_far(self) -> bool:
        paths = [self.about(input_for(slot, self.schema)) for slot in ("path", "folder")]
        named = {word for name in self.inputs for word in words_of(name)}
        return bool(_FAR & self.said.union(*paths) or _FAR_INPUTS & named)

    def path(self, slot: str = "path") -> Template:
        """Empty when the tool takes no path of a plain file or folder."""
        name = input_for(slot, self.schema)
        if not name or self.said & _NOT_TEXT:
            return {}
        about = self.about(name)
        # Often only the tool's description says which kind it takes.
        words = about if about & {"relative", "rel", "absolute"} else self.text | about
        is_relative = bool(words & {"relative", "rel"}) and "absolute" not in words
        return {name: "$relativePath" if is_relative else "$path"}

    def switches(self, words: set[str]) -> list[str]:
        return [
            name
            for name, spec in self.inputs.items()
            if is_of_type(spec, "boolean") and words.intersection(words_of(name))
        ]


# None: the tool doesn't do this task. Empty: it does, but the exact call isn't known.
Reader = Callable[[Evidence], Template | None]


def _read_file(tool: Evidence) -> Template | None:
    verbs = "read cat view" + " get" * ("content" in tool.name)
    return (tool.path() or None) if tool.does(verbs, _PLAIN_OBJECTS) else None


def _create_file(tool: Evidence) -> Template | None:
    path, content = tool.path(), slots_of(tool.schema, "content")
    if not (path and content and tool.does("write create save", _PLAIN_OBJECTS)):
        return None
    mode = choices_of(tool.schema, ("rewrite", "overwrite", "write"), ("append", "prepend", "insert"))
    no_append = dict.fromkeys(tool.switches({"append"}), False)
    if mode is None or ("append" in tool.said and not mode and not no_append):
        return None
    return {} if "base64" in tool.about(*content) else path | content | mode | no_append


def _edit_file(tool: Evidence) -> Template | None:
    path = tool.path()
    is_of_one_file = required_of(tool.schema).issuperset(path)
    if not (path and is_of_one_file and tool.does("edit replace patch modify", _PLAIN_OBJECTS | {"and"})):
        return None
    swap, old_words = _swap(tool)
    mode = choices_of(tool.schema, ("literal", "exact", "plain", "text"), ("regex", "regexp"))
    literal = (mode or {}) | dict.fromkeys(tool.switches(_REGEX), False)
    literal |= dict.fromkeys(tool.switches({"literal"}), True)
    may_be_regex = mode is None or (not literal and _REGEX & (tool.text | old_words))
    if not swap or may_be_regex:
        return {}
    applied = {name: False for name in tool.switches({"dry", "preview"}) if tool.inputs[name].get("default")}
    return path | swap | literal | applied


def _swap(tool: Evidence) -> tuple[Template, set[str]]:
    """The old and the new text, as inputs or as one item of a list; and all that is said of them."""
    if len(flat := slots_of(tool.schema, "old", "new")) == 2:
        return flat | slots_of(tool.schema, "all", "count"), tool.about(input_for("old", tool.schema))
    for name, spec in tool.inputs.items():
        if len(item := slots_of(spec.get("items"), "old", "new")) == 2:
            return {name: [item]}, set(words_of(str(spec)))
    return {}, set()


def _searched(tool: Evidence) -> str:
    """What a search's pattern is matched with: `text`, `names`, or nothing that is known."""
    pattern = input_for("pattern", tool.schema)
    if not (pattern and tool.path("folder")) or {"semantic", "start"} & tool.said:
        return ""
    if not {"search", "grep", "find", "glob"} & {*tool.name, *tool.summary[:2]}:
        return ""
    words = tool.said | tool.about(pattern)
    of_text = bool(words & {"grep", "content", "line", "text", "substring", "inside", "containing"})
    of_names = bool(words & {"glob", "mask", "filename", "name"})
    if of_text == of_names:
        return "names" if not of_text and "glob" in tool.text and "content" not in tool.text else ""
    return "text" if of_text else "names"


def _search_text(tool: Evidence) -> Template | None:
    if _searched(tool) != "text":
        return None
    pattern = slots_of(tool.schema, "pattern")
    regex = (choices_of(tool.schema, ("regex", "regexp"), ()) or {}) | dict.fromkeys(
        tool.switches(_REGEX), True
    )
    regex |= dict.fromkeys(tool.switches({"literal", "fixed"}), False)
    # $pattern is a regular expression in which case counts.
    if not regex and not _REGEX & (tool.said | tool.about(*pattern)):
        return {}
    case = {
        name: "sensitive" in words_of(name)
        for name in tool.switches({"case"})
        if {"sensitive", "insensitive", "ignore"}.intersection(words_of(name))
    }
    if not case and "insensitive" in tool.text:
        return {}
    return pattern | tool.path("folder") | regex | case


def _find_files(tool: Evidence) -> Template | None:
    # Tools differ on what a glob is anchored to, so there is no template.
    return {} if _searched(tool) == "names" else None


def _run_command(tool: Evidence) -> Template | None:
    command = slots_of(tool.schema, "command")
    is_shell = {"shell", "bash", "terminal"} & tool.said.union(*map(tool.about, command), tool.inputs)
    objects = {"command", "shell", "terminal", "process", "bash"}
    if not (command and is_shell and tool.does("run execute exec start shell bash", objects)):
        return None
    # With a list of arguments beside it, the command is only a program's name.
    return {} if {"args", "argv", "arguments"} & tool.inputs.keys() else command


def _fetch_page(tool: Evidence) -> Template | None:
    url = slots_of(tool.schema, "url")
    is_fetch = tool.does("fetch scrape", {"page", "url", "web", "webpage", "html", "content", "once"})
    return url if url and is_fetch and not tool.said & _NOT_TEXT else None


def _search_web(tool: Evidence) -> Template | None:
    is_search = "search" in tool.name and _WEB & {*tool.name, *tool.summary[:3]}
    return {} if is_search and input_for("pattern", tool.schema) else None


_LOCAL_READS: dict[str, Reader] = {
    "read-file": _read_file,
    "search-text": _search_text,
    "find-files": _find_files,
}
_LOCAL_CHANGES: dict[str, Reader] = {
    "edit-file": _edit_file,
    "create-file": _create_file,
    "run-command": _run_command,
}
_WEB_READS: dict[str, Reader] = {"fetch-page": _fetch_page, "search-web": _search_web}


def infer(tool: Json, is_here: bool = True) -> ProposedTool:
    """`is_here` says that its server sees this machine's files under their own paths."""
    evidence = Evidence(tool)
    is_reader = evidence.effects == "none"
    readers = dict(_WEB_READS) if is_reader else {}
    if is_here and not evidence.is_far():
        readers |= _LOCAL_READS if is_reader else _LOCAL_CHANGES
    # A tool that is on its way out is no tool to name.
    found = {
        task: template
        for task, reader in readers.items()
        if "deprecated" not in evidence.text and (template := reader(evidence)) is not None
    }
    entry: ProposedTool = {"sideEffects": evidence.effects}
    if is_reader:
        entry["reversible"] = True
    if found:
        entry["capabilities"] = list(found)
    if templates := {task: form for task, form in found.items() if form and fills(form, evidence.schema)}:
        entry["arguments"] = templates
    if role := _role(evidence, found):
        entry["role"] = role
    if _reads_whole_files(evidence, templates.get("read-file", {})):
        entry["commands"] = {"cat": {"operands": [f"{name}:file" for name in templates["read-file"]]}}
    return entry


def _role(tool: Evidence, found: dict[str, Template]) -> Role | None:
    """A role has the tool's own calls judged and redirected, so we must be able to read them right."""
    if "run-command" in found:
        has_folder = any({"cwd", "dir", "directory", "workdir"} & set(words_of(name)) for name in tool.inputs)
        is_readable = found["run-command"] and fills(found["run-command"], tool.schema)
        return "shell" if is_readable and not has_folder else None
    if found.keys().isdisjoint(_LOCAL_CHANGES) or "file" not in tool.said | tool.about(*tool.path()):
        return None
    ((name, slot),) = tool.path().items()
    # An input with one of the usual names is taken to start from the agent's folder.
    return None if slot == "$relativePath" and name in PATH_ARGUMENTS else "editor"


def _reads_whole_files(tool: Evidence, template: Template) -> bool:
    """Whether it can stand in for `cat`: it reads this disk, and nothing says that it cuts or marks up."""
    if list(template.values()) != ["$path"] or not next(iter(template)).isidentifier():
        return False
    is_of_this_disk = tool.is_closed or "absolute" in tool.about(*template) or {"local", "disk"} & tool.said
    has_limit = any(_LIMITS.intersection(words_of(name)) for name in tool.inputs)
    is_altered = tool.text & {"truncated", "truncate", "numbered", "number", "summary", "markdown"}
    is_whole = tool.text & {"complete", "entire", "whole", "full"}
    return bool(is_of_this_disk and is_whole and not has_limit and not is_altered)
