"""Read an MCP tool's definition, which is its entry in the server's answer to `tools/list`.

The first half judges whether the tool changes state, for the tool search and the scout. The second half
reads the tool's input schema, so that the scout can make argument templates and check them.
"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from router.front.codec import Json, as_list, as_object, as_text, as_texts
from router.front.words import words_of
from router.model.sets import SideEffects

if TYPE_CHECKING:
    from router.model.config import Template, ToolEntry

_READING_VERBS = frozenset(
    """blame browse cat check compare count describe diff explain explore fetch find get glob grep
    inspect list lookup ls query read retrieve scrape search show stat validate view""".split()
)
# These are never the object of a reading verb, so they count wherever they stand in a name.
_ALWAYS_CHANGING_VERBS = frozenset(
    "append create delete destroy insert remove rename replace upsert write".split()
)
# We don't believe a readOnlyHint beside one of these. Either it is a mistake, or the tool is a generator,
# which costs money and saves files.
_CHANGING_VERBS = _ALWAYS_CHANGING_VERBS | frozenset(
    """activate add apply approve archive assign cancel checkout clear click clone commit compose convert
    copy deploy disable dismiss download drop edit enable eval evaluate exec execute fill fix flag fork
    generate import init install invite isolate kill make manage mark merge modify move patch pay play
    post press prune publish purge push put reset restart restore revert run save send set submit sync
    synthesize terminate toggle transcribe trigger truncate uninstall update upload""".split()
)
# Most tools with one of these verbs change something, but we believe a readOnlyHint, as on `start_search`.
_OFTEN_CHANGING_VERBS = frozenset(
    "build close give load navigate open pull record refresh resolve start stop take".split()
)
_VERBS = _READING_VERBS | _CHANGING_VERBS | _OFTEN_CHANGING_VERBS
# Each pair changes state, although one of its words is a reading verb.
_CHANGING_PAIRS = {("check", "in"), ("check", "out"), ("as", "read"), ("git", "fetch")}
# A name with no verb reads if it is a report on a known subject, as `git_status` is.
_REPORTS = frozenset(
    "doc documentation health help history info log screenshot snapshot status summary tree version".split()
)
_SUBJECTS = frozenset("browser directory dir file folder git page project repo server system tool".split())
_DATABASES = frozenset("cypher database db graphql mysql postgres sql sqlite".split())
# An input with one of these names lets the caller choose what the tool does.
_OPEN_ENDED_INPUTS = frozenset("action cmd command operation script sql statement".split())
_LOCAL_PLACES = frozenset("dir directory file filename folder path".split())
_REMOTE_PLACES = frozenset(
    "account bucket container drive host hostname namespace owner pod remote sandbox uri url".split()
)

# These are the names of the inputs that take each slot of a template. An input's name is compared in lower
# case, in the singular, and without separators.
_INPUT_NAMES = {
    "path": "path filepath filename file targetfile absolutepath relativepath relpath",
    "folder": "path directory dir folder root rootpath rootdir searchpath relativepath relpath",
    "content": "content text filetext filecontent",
    "old": "old oldstring oldtext oldstr needle search searchtext find findtext",
    "new": "new newstring newtext newstr repl replace replacetext replacement",
    "command": "command cmd",
    "url": "url",
    "pattern": "pattern regex regexp query searchstring searchpattern substringpattern glob mask filemask",
    "all": "replaceall allowmultipleoccurrence",
    "count": "expectedreplacement",
}
# Every other slot is a string.
_INPUT_TYPES = {"all": ("boolean",), "count": ("integer", "number")}


def side_effects_of(tool: Json) -> SideEffects:
    """Return what the tool changes. A tool that is unclear counts as changing something.

    The definition may hold no more than a name.
    """
    name = words_of(as_text(tool.get("name")))
    inputs = [words_of(input_name) for input_name in inputs_of(tool.get("inputSchema"))]
    hints = as_object(tool.get("annotations"))
    if not _plainly_changes(name, inputs):
        if hints.get("readOnlyHint") is True:
            return "none"
        admits_changes = hints.get("readOnlyHint") is False or hints.get("destructiveHint") is True
        if not admits_changes and _plainly_reads(name, inputs, as_text(tool.get("description"))):
            return "none"
    if hints.get("openWorldHint") is True:
        return "remote"
    if hints.get("openWorldHint") is False:
        return "local"
    words = set(name).union(*inputs)
    if words & (_LOCAL_PLACES | {"git"}) and not words & (_REMOTE_PLACES | {"push"}):
        return "local"
    return "remote"


def _verbs_of(name: list[str]) -> list[str]:
    """Return the verb of each clause of a name, or an empty string for a clause that has none.

    `get_or_create_user` has two clauses. Only a clause's first verb counts, because a later one is its
    object, as in `get_commit`.
    """
    verbs = [""]
    for word in name:
        if word in ("and", "or", "then"):
            verbs.append("")
        elif word in _VERBS and not verbs[-1]:
            verbs[-1] = word
    return verbs


def _plainly_changes(name: list[str], inputs: list[list[str]]) -> bool:
    is_converter = "to" in name[1:-1] and _VERBS.isdisjoint(name)  # `text_to_speech` is one.
    saves_output = any("output" in words and not _LOCAL_PLACES.isdisjoint(words) for words in inputs)
    return (
        is_converter
        or saves_output
        or not _CHANGING_VERBS.isdisjoint(_verbs_of(name))
        or not _ALWAYS_CHANGING_VERBS.isdisjoint(name)
        or not _CHANGING_PAIRS.isdisjoint(pairwise(name))
    )


def _plainly_reads(name: list[str], inputs: list[list[str]], description: str) -> bool:
    is_database_query = "query" in name and (len(name) == 1 or not _DATABASES.isdisjoint(name))
    if is_database_query or any(words and words[-1] in _OPEN_ENDED_INPUTS for words in inputs):
        # A query can write, so only the start of the description can vouch for one.
        opening = description.lower().split(".")[0].split()[:4]
        return "query" in name and "read-only" in opening
    if name and name[-1] in _REPORTS and _SUBJECTS.issuperset(name[:-1]):
        return True
    return _READING_VERBS.issuperset(_verbs_of(name))


def inputs_of(schema: object) -> dict[str, Json]:
    """Return the schema of each input, by the input's name."""
    return {name: as_object(spec) for name, spec in as_object(as_object(schema).get("properties")).items()}


def required_of(schema: object) -> set[str]:
    """Return the names of the required inputs."""
    return set(as_texts(as_object(schema).get("required")))


def is_of_type(spec: Json, *wanted: str) -> bool:
    """Return whether an input accepts one of the wanted JSON types."""
    forms = [spec, *map(as_object, as_list(spec.get("anyOf")))]
    types = {name for form in forms for name in (as_text(form.get("type")), *as_texts(form.get("type")))}
    return not types.isdisjoint(wanted)


def input_for(slot: str, schema: object) -> str:
    """Return the one input that takes a slot such as "path", or an empty string if none or several may."""
    names = [
        name
        for name, spec in inputs_of(schema).items()
        if "".join(words_of(name)) in _INPUT_NAMES[slot].split()
        and is_of_type(spec, *_INPUT_TYPES.get(slot, ("string",)))
        and "enum" not in spec
    ]
    if len(names) != 1:
        return ""
    return names[0]


def template_for(schema: object, *slots: str) -> Template:
    """Return a template, such as `{"file": "$path"}`, for those of the slots that the schema takes."""
    return {name: f"${slot}" for slot in slots if (name := input_for(slot, schema))}


def enum_choices(schema: object, wanted: tuple[str, ...], unwanted: tuple[str, ...] = ()) -> Template | None:
    """Return a wanted value for each input that offers one, or None if an input offers only unwanted ones."""
    chosen: Template = {}
    for name, spec in inputs_of(schema).items():
        offered = {value.lower(): value for value in as_texts(spec.get("enum"))}
        matches = [offered[value] for value in wanted if value in offered]
        if matches:
            chosen[name] = matches[0]
        elif not offered.keys().isdisjoint(unwanted):
            return None
    return chosen


def satisfies(template: object, schema: object) -> bool:
    """Return whether the template gives every required input, at every depth, and no unknown one."""
    if isinstance(template, list):
        return all(satisfies(item, as_object(schema).get("items")) for item in template)
    if not isinstance(template, dict):
        return True
    inputs = inputs_of(schema)
    if not required_of(schema) <= template.keys() <= inputs.keys():
        return False
    return all(satisfies(value, inputs[name]) for name, value in template.items())


def accepts_calls_of(tool: Json, entry: ToolEntry) -> bool:
    """Return whether this release of a tool accepts every call that its catalogue entry can make."""
    calls: list[Template] = list(entry["arguments"].values())
    for translation in entry["commands"].values():
        operands = [spec.rstrip("?+").partition(":")[0] for spec in translation["operands"]]
        call: Template = dict.fromkeys([*operands, *translation["needs"], *translation["input"]])
        calls.append(call)
        calls += [call | flag for flag in translation["flags"].values() if isinstance(flag, dict)]
    return all(satisfies(call, tool.get("inputSchema")) for call in calls)
