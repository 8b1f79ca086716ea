"""Work out what an unknown MCP server or tool is, from the definitions that a probe has read.

`recognise` tells a server of the catalogue by its tools, whatever name it is registered under. `infer` writes
a catalogue entry for any other tool. The scout proposes config from both.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NotRequired, TypedDict

from router.assist.definitions import (
    enum_choices,
    input_for,
    inputs_of,
    is_of_type,
    required_of,
    satisfies,
    side_effects_of,
    template_for,
)
from router.front.calls import PATH_ARGUMENTS
from router.front.codec import Json, as_object, as_text
from router.front.config_cache import shipped
from router.front.words import words_of
from router.model.config import Template
from router.model.sets import Role, SideEffects

_LEAST_SHARE_OF_KNOWN_TOOLS = 0.8  # A newer release of a server may have added some tools.
_ENOUGH_KNOWN_TOOLS = 10  # A large server may run with few of its tools switched on.
_TOO_FEW_FOR_A_PARTIAL_MATCH = 2

# Beside one of these words, a path or a command belongs to some other machine or store.
_REMOTE_WORDS = set(
    """account bucket cloud container device drive dropbox ftp gist github gitlab host hostname namespace
    notebook owner pod remote s3 sandbox sftp ssh storage vault vm""".split()
)
_REMOTE_INPUTS = _REMOTE_WORDS | {"repo", "repository", "branch", "ref", "id", "server", "connection"}
# A tool that is about one of these doesn't give or take a file's plain text.
_NOT_PLAIN_TEXT = set(
    """audio base64 binary csv diagnostic docx excel image json media memory metadata pdf spreadsheet symbol
    video""".split()
)
# Only these words may follow the verb in the name of a tool for plain files.
_FILE_WORDS = set("block by content file for in local new or pattern str string text to".split())
_LIMIT_WORDS = {"length", "limit", "max", "end", "count"}
_REGEX_WORDS = {"regex", "regexp", "regular"}
_RELATIVE_WORDS = {"relative", "rel"}


class ServerSignature(TypedDict):
    """What a server of the catalogue is known by. The signatures are in catalogue/signatures.json."""

    server: str
    # This lists each tool's required inputs. For a small server it has the optional ones too, as `NAME?`.
    tools: dict[str, str]
    # If the tools say too little, this word must be in the command that starts the server.
    launch: NotRequired[str]


class ProposedTool(TypedDict):
    """An entry for the `tools` of a config file."""

    sideEffects: SideEffects
    capabilities: NotRequired[list[str]]
    reversible: NotRequired[bool]
    arguments: NotRequired[dict[str, Template]]
    commands: NotRequired[dict[str, Json]]
    role: NotRequired[Role]


@cache
def signatures() -> list[ServerSignature]:
    path = Path(shipped("tool-router"), "catalogue", "signatures.json")
    known: list[ServerSignature] = json.loads(path.read_bytes())["signatures"]
    return known


def recognise(tools: list[Json], launch: str) -> str:
    """Return the catalogue's key for the one server that has these tools, or an empty string if in doubt."""
    keys = {signature["server"] for signature in signatures() if _has_signature(signature, tools, launch)}
    if len(keys) != 1:
        return ""
    return keys.pop()


def _has_signature(signature: ServerSignature, tools: list[Json], launch: str) -> bool:
    if signature.get("launch", "") not in launch.lower():
        return False
    known = signature["tools"]
    agreeing = {
        tool["name"]
        for tool in tools
        if tool["name"] in known and _has_inputs(tool, known[tool["name"]].split())
    }
    if len(known) <= _TOO_FEW_FOR_A_PARTIAL_MATCH:
        return len(agreeing) == len(known) == len(tools)
    is_enough = len(agreeing) >= min(_ENOUGH_KNOWN_TOOLS, len(known) * 2 / 3)
    return is_enough and len(agreeing) >= _LEAST_SHARE_OF_KNOWN_TOOLS * len(tools)


def _has_inputs(tool: Json, inputs: list[str]) -> bool:
    schema = tool.get("inputSchema")
    required = {name for name in inputs if not name.endswith("?")}
    return required == required_of(schema) and all(name.rstrip("?") in inputs_of(schema) for name in inputs)


class _Definition:
    """The words and the inputs of one tool's definition."""

    def __init__(self, tool: Json) -> None:
        description = as_text(tool.get("description")).strip()
        first_sentence = re.split(r"[.!]\s|\n\s*\n", description)[0]
        self.schema = tool.get("inputSchema")
        self.inputs = inputs_of(self.schema)
        self.input_words = {word for name in self.inputs for word in words_of(name)}
        self.name = words_of(tool["name"])
        self.summary = words_of(first_sentence)
        self.headline = {*self.name, *self.summary}
        self.description = set(words_of(description))
        self.is_closed_world = as_object(tool.get("annotations")).get("openWorldHint") is False

    def words_about(self, *inputs: str) -> set[str]:
        """Return the words in the names and the descriptions of these inputs."""
        texts = [f"{name} {as_text(self.inputs.get(name, {}).get('description'))}" for name in inputs]
        return set(words_of(" ".join(texts)))

    def does(self, verbs: set[str], objects: set[str]) -> bool:
        """Return whether the name has one of the verbs, with nothing after it but these objects.

        If the name has none of the verbs, the description must start with one and mention its object.
        """
        for index, word in enumerate(self.name):
            if word in verbs:
                return set(self.name[index:]) <= objects | verbs
        subjects = objects & {"file", "command", "url", "page"}
        return not verbs.isdisjoint(self.summary[:1]) and not subjects.isdisjoint(self.summary)

    def is_remote(self) -> bool:
        about_paths = self.words_about(input_for("path", self.schema), input_for("folder", self.schema))
        return bool(_REMOTE_WORDS & (self.headline | about_paths) or _REMOTE_INPUTS & self.input_words)

    def path_template(self, slot: str = "path") -> Template:
        """Return the template for the path of a plain file or folder. It is empty if the tool takes none."""
        name = input_for(slot, self.schema)
        if not name or self.headline & _NOT_PLAIN_TEXT:
            return {}
        words = self.words_about(name)
        if not words & _RELATIVE_WORDS and "absolute" not in words:
            # Often only the tool's own description says which kind of path it takes.
            words |= self.description
        if words & _RELATIVE_WORDS and "absolute" not in words:
            return {name: "$relativePath"}
        return {name: "$path"}

    def switches(self, words: set[str], value: bool) -> Template:
        """Return a template that gives the value to each boolean input with one of the words in its name."""
        return {
            name: value
            for name, spec in self.inputs.items()
            if is_of_type(spec, "boolean") and words.intersection(words_of(name))
        }


# Each function from here to `_search_web` looks for one capability, and needs evidence of it both in the
# tool's words and in its inputs. It returns the template of the call, or an empty template if the tool has
# the capability but the exact call is unknown, or None if the tool lacks the capability.
Detector = Callable[[_Definition], Template | None]


def _read_file(tool: _Definition) -> Template | None:
    verbs = {"read", "cat", "view"}
    if "content" in tool.name:
        verbs.add("get")
    path = tool.path_template()
    if not path or not tool.does(verbs, _FILE_WORDS):
        return None
    return path


def _create_file(tool: _Definition) -> Template | None:
    path = tool.path_template()
    content = template_for(tool.schema, "content")
    if not (path and content and tool.does({"write", "create", "save"}, _FILE_WORDS)):
        return None
    mode = enum_choices(tool.schema, ("rewrite", "overwrite", "write"), ("append", "prepend", "insert"))
    no_append = tool.switches({"append"}, False)
    if mode is None or ("append" in tool.headline and not mode and not no_append):
        return None
    if "base64" in tool.words_about(*content):
        return {}
    return path | content | mode | no_append


def _edit_file(tool: _Definition) -> Template | None:
    path = tool.path_template()
    edits_one_file = bool(path) and required_of(tool.schema).issuperset(path)
    if not edits_one_file or not tool.does({"edit", "replace", "patch", "modify"}, _FILE_WORDS | {"and"}):
        return None
    replacement, about_old_text = _replacement(tool)
    mode = enum_choices(tool.schema, ("literal", "exact", "plain", "text"), ("regex", "regexp"))
    if not replacement or mode is None:
        return {}
    literal = mode | tool.switches(_REGEX_WORDS, False) | tool.switches({"literal"}, True)
    if not literal and _REGEX_WORDS & (tool.description | about_old_text):
        return {}  # The old text may be read as a regular expression.
    previews = tool.switches({"dry", "preview"}, False)
    no_preview = {name: False for name in previews if tool.inputs[name].get("default")}
    return path | replacement | literal | no_preview


def _replacement(tool: _Definition) -> tuple[Template, set[str]]:
    """Return the template for the old and the new text, and the words that the schema says about them.

    A tool takes the two either as inputs of their own or as one item in a list of edits.
    """
    texts = template_for(tool.schema, "old", "new")
    if len(texts) == 2:
        counts = template_for(tool.schema, "all", "count")
        return texts | counts, tool.words_about(input_for("old", tool.schema))
    for name, spec in tool.inputs.items():
        item = template_for(spec.get("items"), "old", "new")
        if len(item) == 2:
            return {name: [item]}, set(words_of(str(spec)))
    return {}, set()


def _what_is_searched(tool: _Definition) -> str:
    """Return "text" or "names" for a tool that searches files by a pattern, or else an empty string."""
    pattern = input_for("pattern", tool.schema)
    if not (pattern and tool.path_template("folder")) or {"semantic", "start"} & tool.headline:
        return ""
    if not {"search", "grep", "find", "glob"} & {*tool.name, *tool.summary[:2]}:
        return ""
    words = tool.headline | tool.words_about(pattern)
    mentions_text = bool(words & {"grep", "content", "line", "text", "substring", "inside", "containing"})
    mentions_names = bool(words & {"glob", "mask", "filename", "name"})
    if mentions_text and mentions_names:
        return ""
    if mentions_text:
        return "text"
    if mentions_names or ("glob" in tool.description and "content" not in tool.description):
        return "names"
    return ""


def _search_text(tool: _Definition) -> Template | None:
    if _what_is_searched(tool) != "text":
        return None
    # The slot $pattern is a case-sensitive regular expression, so the call must ask for both.
    pattern = template_for(tool.schema, "pattern")
    regex = enum_choices(tool.schema, ("regex", "regexp")) or {}
    regex |= tool.switches(_REGEX_WORDS, True) | tool.switches({"literal", "fixed"}, False)
    if not regex and not _REGEX_WORDS & (tool.headline | tool.words_about(*pattern)):
        return {}
    case = {
        name: "sensitive" in words_of(name)
        for name in tool.switches({"case"}, True)
        if {"sensitive", "insensitive", "ignore"}.intersection(words_of(name))
    }
    if not case and "insensitive" in tool.description:
        return {}
    return pattern | tool.path_template("folder") | regex | case


def _find_files(tool: _Definition) -> Template | None:
    if _what_is_searched(tool) != "names":
        return None
    return {}  # Tools differ in what a glob is anchored to, so the exact call is unknown.


def _run_command(tool: _Definition) -> Template | None:
    command = template_for(tool.schema, "command")
    words = tool.headline | tool.words_about(*command) | set(tool.inputs)
    if not command or not words & {"shell", "bash", "terminal"}:
        return None
    verbs = {"run", "execute", "exec", "start", "shell", "bash"}
    if not tool.does(verbs, {"command", "shell", "terminal", "process", "bash"}):
        return None
    if {"args", "argv", "arguments"} & tool.inputs.keys():
        return {}  # With a list of arguments beside it, the command is only a program's name.
    return command


def _fetch_page(tool: _Definition) -> Template | None:
    url = template_for(tool.schema, "url")
    fetches = tool.does({"fetch", "scrape"}, {"page", "url", "web", "webpage", "html", "content", "once"})
    if not url or not fetches or tool.headline & _NOT_PLAIN_TEXT:
        return None
    return url


def _search_web(tool: _Definition) -> Template | None:
    is_about_the_web = bool({"web", "internet"} & {*tool.name, *tool.summary[:3]})
    if "search" in tool.name and is_about_the_web and input_for("pattern", tool.schema):
        return {}
    return None


_WEB_READS: dict[str, Detector] = {"fetch-page": _fetch_page, "search-web": _search_web}
_LOCAL_READS: dict[str, Detector] = {
    "read-file": _read_file,
    "search-text": _search_text,
    "find-files": _find_files,
}
_LOCAL_CHANGES: dict[str, Detector] = {
    "edit-file": _edit_file,
    "create-file": _create_file,
    "run-command": _run_command,
}


def infer(tool: Json, is_here: bool = True) -> ProposedTool:
    """Return a catalogue entry for a tool's definition.

    `is_here` says that the tool's server sees this machine's files under their own paths.
    """
    definition = _Definition(tool)
    entry: ProposedTool = {"sideEffects": side_effects_of(tool)}
    is_read_only = entry["sideEffects"] == "none"
    if is_read_only:
        entry["reversible"] = True
    capabilities = _capabilities(definition, is_read_only, is_here)
    if capabilities:
        entry["capabilities"] = list(capabilities)
    templates = {
        task: template
        for task, template in capabilities.items()
        if template and satisfies(template, definition.schema)
    }
    if templates:
        entry["arguments"] = templates
    if "run-command" in capabilities:
        if "run-command" in templates and _can_be_judged_as_a_shell(definition):
            entry["role"] = "shell"
    elif capabilities.keys() & _LOCAL_CHANGES.keys() and _can_be_judged_as_an_editor(definition):
        entry["role"] = "editor"
    if _can_replace_cat(definition, templates.get("read-file", {})):
        entry["commands"] = {"cat": {"operands": [f"{name}:file" for name in templates["read-file"]]}}
    return entry


def _capabilities(tool: _Definition, is_read_only: bool, is_here: bool) -> dict[str, Template]:
    if "deprecated" in tool.description:
        return {}  # We never name a tool that is on its way out.
    is_local = is_here and not tool.is_remote()
    detectors: dict[str, Detector] = {}
    if is_read_only:
        detectors |= _WEB_READS
        if is_local:
            detectors |= _LOCAL_READS
    elif is_local:
        detectors |= _LOCAL_CHANGES
    templates = {task: detect(tool) for task, detect in detectors.items()}
    return {task: template for task, template in templates.items() if template is not None}


# The calls of a tool with a role are judged and redirected, so it gets one only if we can read them right.
def _can_be_judged_as_a_shell(tool: _Definition) -> bool:
    return tool.input_words.isdisjoint({"cwd", "dir", "directory", "workdir"})


def _can_be_judged_as_an_editor(tool: _Definition) -> bool:
    ((name, slot),) = tool.path_template().items()
    if "file" not in tool.headline | tool.words_about(name):
        return False
    # The classifier would take a relative path in an input with a usual name to start at the agent's folder.
    return slot != "$relativePath" or name not in PATH_ARGUMENTS


def _can_replace_cat(tool: _Definition, template: Template) -> bool:
    """Return whether the tool reads whole files from this disk, with no sign of cutting or marking them."""
    if list(template.values()) != ["$path"]:
        return False
    (name,) = template
    reads_this_disk = (
        tool.is_closed_world
        or "absolute" in tool.words_about(name)
        or bool({"local", "disk"} & tool.headline)
    )
    is_whole = bool(tool.description & {"complete", "entire", "whole", "full"})
    has_limit = bool(tool.input_words & _LIMIT_WORDS)
    is_altered = bool(
        tool.description & {"truncated", "truncate", "numbered", "number", "summary", "markdown"}
    )
    return name.isidentifier() and reads_this_disk and is_whole and not has_limit and not is_altered
