"""Tells which configured system a cloud call reaches, and what a call of a system's MCP tool does there.

The front asks this of an MCP tool's call and of its outcome, for which nothing is parsed. So this module must
not import the parser or `re`. The policy uses an `Operation` to find the tools that do the same job.
"""

from __future__ import annotations

from router.front.calls import split_tool
from router.front.paths import matches
from router.front.urls import Url
from router.front.words import words_of
from router.front.work import REDACTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from router.front.calls import ToolCall
    from router.front.config import Config
    from router.front.work import CloudWork
    from router.model.config import OperationEntry, StoredObject, System, SystemSigns, Template

# The words that a tool's name or a CLI may use for each of our verbs.
SYNONYMS = {
    "read": ("get", "read", "fetch", "retrieve", "show"),
    "create": ("create", "add", "new", "post"),
    "update": ("update", "edit", "patch", "modify", "put"),
    "delete": ("delete", "remove", "destroy"),
}
_READ_VERBS = (*SYNONYMS["read"], "list", "search", "validate", "check")
WRITE_VERBS = (
    *("create", "add", "update", "edit", "patch", "modify", "delete", "remove", "write"),
    *("merge", "push", "deploy", "manage", "autofix", "cancel", "upload"),
)
_FILLER_WORDS = ("by", "id", "a", "an", "to", "api", "v1", "v2", "one")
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
    """One thing that is done to one object of a system, such as updating n8n's workflow 17.

    Its name is a verb and a noun, as in "update-workflow". It is empty if the operation can't be told.
    """

    __slots__ = ("context", "id", "noun", "system", "verb")

    def __init__(self, system: System, name: str, object_id: str = "", context: Iterable[str] = ()) -> None:
        self.system = system
        self.verb, _, self.noun = name.partition("-")
        self.id = object_id
        self.context = context  # Other words that the name of a fitting tool may hold.

    @property
    def target(self) -> str:
        """The name of the job, which is the same for every call that changes this object."""
        return f"{self.system['name']}:{self.noun}:{self.id or self.verb}"

    @property
    def shown_id(self) -> str:
        """The id, or an empty string if the classifier hid it because it looks like a credential."""
        if self.id == REDACTED:
            return ""
        return self.id

    @property
    def file_name(self) -> str:
        """A name for a saved copy of the object. The id comes from the agent, so it must not steer a path."""
        name = f"{self.system['name']}-{self.noun}-{self.id}"
        return "".join(letter if letter.isalnum() or letter in "-_" else "_" for letter in name)[:100]

    @property
    def stored(self) -> StoredObject | None:
        """The config's entry, if this object is a definition that is worth saving before it is changed."""
        if not self.id:
            return None
        return self.system["stored"].get(self.noun)

    @property
    def overwrites(self) -> bool:
        """Whether this changes or deletes a definition that is worth saving."""
        return self.stored is not None and self.verb in ("update", "delete")

    @property
    def entry(self) -> OperationEntry:
        """The config's entry for this operation. It is empty for one that was only read from conventions."""
        return self.system["operations"].get(f"{self.verb}-{self.noun}", _NO_ENTRY)

    def input_of(self, tool: str, names: Iterable[str]) -> Template:
        """Return a tool's input template, or an empty one if none is known for a server with these tools.

        Two servers may use one name for tools with different inputs. The entry's `beside` then names another
        tool, which only the server that the template is for has.
        """
        name = split_tool(tool)[1]
        sibling = self.entry["beside"].get(name)
        if sibling and all(split_tool(other)[1] != sibling for other in names):
            return {}
        return self.entry["inputs"].get(name, {})

    def id_arguments(self, tool: str) -> list[str]:
        """Return the arguments of a tool that may hold the object's id, with the likeliest first."""
        template = self.entry["inputs"].get(split_tool(tool)[1], {})
        arguments = [key for key, slot in template.items() if slot == "$id"]
        if stored := self.system["stored"].get(self.noun):
            return [*arguments, stored["idArgument"]]
        return [*arguments, "id"]

    def may_be(self, target: str) -> bool:
        """Whether a job's target is this operation's, or could be, because its id was hidden."""
        return target in (self.target, f"{self.system['name']}:{self.noun}:{REDACTED}")

    def reading(self) -> Operation:
        """Return the operation that reads the same object."""
        return Operation(self.system, f"read-{self.noun}", self.id, self.context)

    def tools_among(self, names: Iterable[str]) -> list[str]:
        """Return the tools that do this: those that the config lists, or else those whose names say so."""
        full_names = {split_tool(name)[1]: name for name in names}
        listed = [full_names[tool] for tool in self.entry["tools"] if tool in full_names]
        return listed or [name for tool, name in full_names.items() if self._is_named_by(tool)]

    def _is_named_by(self, tool: str) -> bool:
        """Whether a tool's name has this verb and this noun, and no word that could mean something else."""
        words = set(words_of(tool))
        nouns = set(words_of(self.noun))
        verbs = words.intersection(SYNONYMS.get(self.verb, (self.verb,)))
        harmless = {*_FILLER_WORDS, *self.context, *words_of(f"{self.system['name']} {self.system['title']}")}
        return bool(verbs and nouns) and nouns <= words and words - verbs - nouns <= harmless


def tool_operation(call: ToolCall, system: System) -> Operation:
    """Return what a call of one of the system's own MCP tools does."""
    on_stored = [f"{verb}-{noun}" for noun in system["stored"] for verb in ("read", "update", "delete")]
    for name in (*on_stored, *system["operations"]):
        operation = Operation(system, name)
        if operation.tools_among([call.tool]):
            ids = (call.input.get(key) for key in operation.id_arguments(call.tool))
            operation.id = next((str(value) for value in ids if isinstance(value, str | int)), "")
            return operation
    return Operation(system, "")


def is_mutating_tool(name: str, system: System) -> bool:
    """Whether a system's tool changes something, by the config or else by the first verb in its name."""
    tool = split_tool(name)[1]
    for operation_name, operation in system["operations"].items():
        if tool in operation["tools"]:
            return not operation_name.startswith("read-")
    verbs = [word for word in words_of(tool) if word in _READ_VERBS or word in WRITE_VERBS]
    return bool(verbs) and verbs[0] in WRITE_VERBS


def system_reached(
    work: CloudWork, config: Config, server_urls: Callable[[SystemSigns], list[str]]
) -> System | None:
    """Return the system that a call reaches. `server_urls` gives the addresses set for its MCP server."""
    if work.via == "mcp":
        return config.system_of(split_tool(work.program)[0])
    for signs in config.system_signs:
        if _has_signs(work, signs):
            return config.systems[signs["name"]]
    if work.via != "cli":
        # This comes last, because finding those addresses reads the host's settings.
        for signs in config.system_signs:
            if any(same_host(url, work.url) for url in server_urls(signs)):
                return config.systems[signs["name"]]
    return None


def _has_signs(work: CloudWork, signs: SystemSigns) -> bool:
    """Whether a call names a system by its CLI, its host, a variable for its URL, or one of its headers."""
    if work.via == "cli":
        return signs["cli"] == work.program
    host = Url(work.url).authority
    return (
        host.strip("${}").upper() in signs["urlSettings"]
        or host_matches(signs["hosts"], host)
        or not set(signs["headers"]).isdisjoint(work.headers)
    )


def host_matches(patterns: Iterable[str], host: str) -> bool:
    """Whether a host fits one of the patterns, either with its port or without it."""
    name, _, port = host.rpartition(":")
    if not port.isdigit():
        name = host
    return any(matches(pattern, host) or matches(pattern, name) for pattern in patterns)


def same_host(one: str, other: str) -> bool:
    """Whether two URLs lead to the same host and port."""

    def plain(url: str) -> str:
        return Url(url).authority.removesuffix(":443").removesuffix(":80").replace("127.0.0.1", "localhost")

    return plain(one) == plain(other)
