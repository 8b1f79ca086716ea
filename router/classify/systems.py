"""Which system a cloud call reaches, which object it touches, and which MCP tools do the same."""

from __future__ import annotations

from router.base.paths import matches, matches_any
from router.base.urls import Url
from router.base.words import words_of
from router.classify.work import REDACTED
from router.model.tools import split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from router.classify.work import CloudWork
    from router.config.compiled import Config
    from router.model.config import OperationEntry, StoredObject, System, SystemSigns, Template
    from router.model.tools import ToolCall

_SYNONYMS = {
    "read": ("get", "read", "fetch", "retrieve", "show"),
    "create": ("create", "add", "new", "post"),
    "update": ("update", "edit", "patch", "modify", "put"),
    "delete": ("delete", "remove", "destroy"),
}
_READ_VERBS = (*_SYNONYMS["read"], "list", "search", "validate", "check")
WRITE_VERBS = (
    *("create", "add", "update", "edit", "patch", "modify", "delete", "remove", "write"),
    *("merge", "push", "deploy", "manage", "autofix", "cancel", "upload"),
)
_FILLER = ("by", "id", "a", "an", "to", "api", "v1", "v2", "one")
_METHOD_VERBS = {"POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}
_NO_ENTRY: OperationEntry = {
    "http": [],
    "cli": [],
    "exceptFlags": [],
    "tools": [],
    "forms": {},
    "inputs": {},
    "beside": {},
}


class Operation:
    """One thing done to one object of a system, such as updating n8n's workflow 17."""

    __slots__ = ("context", "id", "noun", "system", "verb")

    def __init__(self, system: System, name: str, object_id: str = "", context: Iterable[str] = ()) -> None:
        self.system = system
        self.verb, _, self.noun = name.partition("-")  # both empty when the operation can't be told
        self.id = object_id
        self.context = context  # other words that a fitting tool's name may hold

    @property
    def target(self) -> str:
        """Names the job: the same for every call that changes this object."""
        return f"{self.system['name']}:{self.noun}:{self.id or self.verb}"

    @property
    def shown_id(self) -> str:
        """Empty when the classifier hid the id because it looks like a credential."""
        return "" if self.id == REDACTED else self.id

    @property
    def file_name(self) -> str:
        """For a saved copy. The id comes from the agent, so it must not steer the path."""
        name = f"{self.system['name']}-{self.noun}-{self.id}"
        return "".join(letter if letter.isalnum() or letter in "-_" else "_" for letter in name)[:100]

    @property
    def stored(self) -> StoredObject | None:
        """The config's entry when this object is a definition worth saving before it is changed."""
        return self.system["stored"].get(self.noun) if self.id else None

    @property
    def overwrites(self) -> bool:
        return self.stored is not None and self.verb in ("update", "delete")

    @property
    def entry(self) -> OperationEntry:
        """The config's entry; an empty one for an operation that was read from conventions."""
        return self.system["operations"].get(f"{self.verb}-{self.noun}", _NO_ENTRY)

    def input_of(self, tool: str, names: Iterable[str]) -> Template:
        """A tool's input template, if it is known for the server that lists these names."""
        name = split_tool(tool)[1]
        sibling = self.entry["beside"].get(name)
        if sibling and all(split_tool(other)[1] != sibling for other in names):
            return {}
        return self.entry["inputs"].get(name, {})

    def id_arguments(self, tool: str) -> list[str]:
        """The arguments of a tool that may hold the object's id."""
        template = self.entry["inputs"].get(split_tool(tool)[1], {})
        stored = self.system["stored"].get(self.noun)
        return [
            *(key for key, slot in template.items() if slot == "$id"),
            stored["idArgument"] if stored else "id",
        ]

    def may_be(self, target: str) -> bool:
        return target in (self.target, f"{self.system['name']}:{self.noun}:{REDACTED}")

    def reading(self) -> Operation:
        return Operation(self.system, f"read-{self.noun}", self.id, self.context)

    def tools_among(self, names: Iterable[str]) -> list[str]:
        """Those of a session's tools that do this: the config's first, then any whose name says so."""
        known = self.entry["tools"]
        by_tool = {split_tool(name)[1]: name for name in names}
        named = [by_tool[tool] for tool in known if tool in by_tool]
        return named or [name for tool, name in by_tool.items() if self._is_named_by(tool)]

    def _is_named_by(self, tool: str) -> bool:
        words, nouns = set(words_of(tool)), set(words_of(self.noun))
        verbs = words.intersection(_SYNONYMS.get(self.verb, (self.verb,)))
        others = {*_FILLER, *self.context, *words_of(f"{self.system['name']} {self.system['title']}")}
        return bool(verbs and nouns) and nouns <= words and words - verbs - nouns <= others


def host_matches(patterns: Iterable[str], host: str) -> bool:
    name = host.rpartition(":")[0] if host.rpartition(":")[2].isdigit() else host
    return any(matches(pattern, host) or matches(pattern, name) for pattern in patterns)


def same_host(one: str, other: str) -> bool:
    def plain(url: str) -> str:
        return Url(url).authority.removesuffix(":443").removesuffix(":80").replace("127.0.0.1", "localhost")

    return plain(one) == plain(other)


def system_reached(
    work: CloudWork, config: Config, server_urls: Callable[[SystemSigns], list[str]]
) -> System | None:
    """`server_urls` gives the addresses that a system's MCP server is set up with."""
    if work.via == "mcp":
        return config.system_of(split_tool(work.program)[0])
    known = config.system_signs
    if work.via == "cli":
        found = next((signs for signs in known if signs["cli"] == work.program), None)
    else:
        host = Url(work.url).authority
        found = next((signs for signs in known if _is_addressed(signs, host, work)), None) or next(
            (signs for signs in known if any(same_host(url, work.url) for url in server_urls(signs))), None
        )
    return config.systems[found["name"]] if found else None


def _is_addressed(signs: SystemSigns, host: str, work: CloudWork) -> bool:
    variable_names_it = host.strip("${}").upper() in signs["urlSettings"]
    return (
        variable_names_it
        or host_matches(signs["hosts"], host)
        or not set(signs["headers"]).isdisjoint(work.headers)
    )


def operation_of(work: CloudWork, system: System, call: ToolCall) -> Operation:
    if work.via == "mcp":
        return tool_operation(call, system)
    if work.method:
        path = work.url if work.url.startswith("/") else Url(work.url).path
        return _request_operation(work.method, [part for part in path.split("/") if part], system)
    words = list(work.words)
    for name, operation in system["operations"].items():
        for verbs in map(str.split, operation["cli"]):
            if words[: len(verbs)] == verbs:
                return Operation(system, name, "".join(words[len(verbs) : len(verbs) + 1]))
    if len(words) < 2:
        return Operation(system, "")
    verb = next((verb for verb, synonyms in _SYNONYMS.items() if words[1] in synonyms), words[1])
    return Operation(system, f"{verb}-{words[0]}")


def tool_operation(call: ToolCall, system: System) -> Operation:
    """What a call to one of the system's own MCP tools does."""
    stored = [f"{verb}-{noun}" for noun in system["stored"] for verb in ("read", "update", "delete")]
    for name in (*stored, *system["operations"]):
        operation = Operation(system, name)
        if operation.tools_among([call.tool]):
            ids = (call.input.get(key) for key in operation.id_arguments(call.tool))
            operation.id = next((str(value) for value in ids if isinstance(value, str | int)), "")
            return operation
    return Operation(system, "")


def is_mutating_tool(name: str, system: System) -> bool:
    tool = split_tool(name)[1]
    for operation_name, operation in system["operations"].items():
        if tool in operation["tools"]:
            return not operation_name.startswith("read-")
    verbs = [word for word in words_of(tool) if word in _READ_VERBS or word in WRITE_VERBS]
    return bool(verbs) and verbs[0] in WRITE_VERBS


def _request_operation(method: str, segments: list[str], system: System) -> Operation:
    if any(matches_any(system["triggers"], segment) for segment in segments):
        return Operation(system, "")  # the rest of such a path is the user's own, whatever it looks like
    for name, operation in system["operations"].items():
        for request in operation["http"]:
            verb, pattern = request.split(" /")
            wanted = pattern.strip("/").split("/")
            # Matched from the end, since a self-hosted system may live under a prefix.
            pairs = list(zip(wanted, segments[-len(wanted) :], strict=False))
            fits = len(pairs) == len(wanted) and all(want in ("*", "{id}", got) for want, got in pairs)
            if fits and verb.upper() == method:
                return Operation(system, name, dict(pairs).get("{id}", ""))
    return _conventional_operation(method, segments, system)


def _conventional_operation(method: str, segments: list[str], system: System) -> Operation:
    """By REST's conventions: POST /jobs creates, PUT /jobs/5 updates, POST /jobs/5/cancel cancels."""
    *_, third, second, last = ["", "", "", *segments]
    context, verb = words_of(" ".join(segments)), _METHOD_VERBS.get(method, "")
    if verb and _is_collection(last) and (method == "POST" or not _is_collection(second)):
        noun, object_id = last, ""
    elif verb and _is_collection(second):
        verb, noun, object_id = "update" if method == "POST" else verb, second, last
    elif last.isalpha() and _is_collection(third):
        verb, noun, object_id = last.lower(), third, second
    else:
        return Operation(system, "")
    return Operation(system, "-".join([verb, *words_of(noun)]), object_id, context)


def _is_collection(segment: str) -> bool:
    return segment.endswith("s") and segment.replace("-", "").replace("_", "").isalpha()
