"""The settings that keep Claude Code from starting a server."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_list, as_object, as_text, as_texts, read_object
from router.hosts.claude_code import settings
from router.hosts.claude_code.expansion import as_variables, expanded
from router.model.server import is_stdio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.hosts.claude_code.expansion import Lookup
    from router.hosts.claude_code.settings import SettingsFiles
    from router.model.request import Environment
    from router.model.server import Server
    from router.model.sets import ServerState

DEVICE_PROFILES = "/Library/Managed Preferences"
_PROFILE = "com.anthropic.claudecode.plist"
_NO_SERVERS = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
_ALLOWED, _DENIED = "allowedMcpServers", "deniedMcpServers"
_PLUGINS_ONLY = "strictPluginOnlyCustomization"


def endpoint(spec: Json) -> object:
    """What a server is, whatever its name."""
    return [spec.get("command"), *as_list(spec.get("args"))] if is_stdio(spec) else spec.get("url")


class Policy:
    __slots__ = ("_doubt", "_environment", "_exclusive", "_files", "_managed", "_variables")

    def __init__(self, files: SettingsFiles, environment: Environment, variables: dict[str, str]) -> None:
        self._files = files
        self._environment = environment
        self._variables = variables
        self._managed = [data for scope, _, data in files.layers if scope == "managed"]
        paths = (f"{folder}/managed-mcp.json" for folder in settings.MANAGED_FOLDERS)
        self._exclusive = [read_object(system.read_file(path)) for path in paths if system.status(path)]
        self._doubt = self._unread_source()

    def managed_servers(self) -> list[Json]:
        """An administrator's servers, weakest first."""
        provided = [
            {
                name: spec
                for name, spec in as_object(data.get("managedMcpServers")).items()
                if _may_be_provided(as_object(spec))
            }
            for data in self._managed
        ]
        return provided + [as_object(listed.get("mcpServers")) for listed in self._exclusive]

    def refusal(self, server: Server, written: Json) -> tuple[ServerState, str] | None:
        """`written` is its config before variables were filled in."""
        if reason := self._ban(server, written):
            return "forbidden", reason
        if server.state != "on":
            return None
        for name in _NO_SERVERS:
            if self._variables.get(name, self._environment(name)).lower() in ("1", "true", "yes", "on"):
                return "disabled", f"{name} turns every server off"
        if doubt := self._doubt or self._odd_url(server):
            return "unclear", doubt
        return None

    def _ban(self, server: Server, written: Json) -> str:
        for scope, _, data in self._files.layers:
            if any(self._is_denied(server, entry) for entry in _entries(data, _DENIED)):
                return f"{_DENIED} in the {scope} settings forbids it"
        if server.scope != "managed" and self._exclusive:
            return "an administrator's managed-mcp.json lists the only servers that may run"
        locks = [data.get(_PLUGINS_ONLY) for data in self._managed]
        if server.scope not in ("managed", "plugin") and any(
            lock is True or "mcp" in as_texts(lock) for lock in locks
        ):
            return f"{_PLUGINS_ONLY} in the managed settings allows only plugins' servers"
        # An administrator's server needs no entry, unless a user's variables could make it another.
        if server.scope == "managed" and "${" not in str(written | {"env": None}):
            return ""
        for scopes, entries in self._allowlists():
            if not self._is_allowed(server, entries):
                return f"{_ALLOWED} in the {' and '.join(scopes)} settings doesn't list it"
        return ""

    def _allowlists(self) -> list[tuple[list[str], list[Json]]]:
        """The host obeys the remote managed settings or the machine's. We can't tell which: both count."""
        own = [(scope, data) for scope, _, data in self._files.layers if scope != "managed"]
        sources: dict[bool, list[tuple[str, Json]]] = {}
        for scope, path, data in self._files.layers:
            if scope == "managed":
                sources.setdefault(path.endswith("/remote-settings.json"), []).append((scope, data))
        lists = []
        for managed in list(sources.values()) or [[]]:
            is_alone = any(data.get("allowManagedMcpServersOnly") for _, data in managed)
            # A malformed list is an empty one in managed settings, and no list elsewhere.
            layers = [(scope, data) for scope, data in managed if _ALLOWED in data]
            if not is_alone:
                layers += [(scope, data) for scope, data in own if isinstance(data.get(_ALLOWED), list)]
            if layers:
                entries = [entry for _, data in layers for entry in _entries(data, _ALLOWED)]
                lists.append((list(dict.fromkeys(scope for scope, _ in layers)), entries))
        return lists

    def _is_allowed(self, server: Server, entries: list[Json]) -> bool:
        key = _endpoint_key(server)
        if stricter := [entry[key] for entry in entries if key in entry]:
            return any(_fits(server, expanded(each, self._at_start), loosely=False) for each in stricter)
        # The host drops an entry with any other character, so a plugin's server can't be allowed by name.
        is_plain = server.name.isascii() and server.name.replace("-", "a").replace("_", "a").isalnum()
        return is_plain and {"serverName": server.name} in entries

    def _is_denied(self, server: Server, entry: Json) -> bool:
        if (given := entry.get(_endpoint_key(server))) is None:
            return entry.get("serverName") == server.name
        lookups: list[Lookup] = [
            self._at_start,
            lambda name: self._at_start(name) or self._variables.get(name),
        ]
        return any(_fits(server, expanded(given, lookup), loosely=True) for lookup in lookups)

    def _at_start(self, name: str) -> str | None:
        """No settings but an administrator's can change what an entry means."""
        values = (as_variables(data.get("env")).get(name) for data in reversed(self._managed))
        return next((value for value in values if value is not None), self._environment(name) or None)

    def _odd_url(self, server: Server) -> str:
        layers = self._files.layers
        if is_stdio(server.spec) or not any(
            "serverUrl" in entry
            for _, _, data in layers
            for key in (_ALLOWED, _DENIED)
            for entry in _entries(data, key)
        ):
            return ""
        from router.hosts.claude_code.url_patterns import is_plain_url

        is_plain = is_plain_url(as_text(server.spec.get("url")))
        return "" if is_plain else "its URL is too unusual to compare with the settings' serverUrl entries"

    def _unread_source(self) -> str:
        if self._files.unreadable:
            return f"{self._files.unreadable} can't be read, and may forbid it"
        if any(data.get("policyHelper") for data in self._managed):
            return "the managed settings come from a policyHelper program, and may forbid it"
        for folder in (DEVICE_PROFILES, f"{DEVICE_PROFILES}/{self._environment('USER')}"):
            profile = system.read_file(f"{folder}/{_PROFILE}") or b""
            if any(key.encode() in profile for key in (_ALLOWED, _DENIED, _PLUGINS_ONLY, "policyHelper")):
                return "a device profile limits MCP servers, and may forbid it"
        return ""


def _entries(data: Json, key: str) -> list[Json]:
    """The host drops an entry that doesn't have just one key."""
    return [entry for entry in map(as_object, as_list(data.get(key))) if len(entry) == 1]


def _endpoint_key(server: Server) -> str:
    return "serverCommand" if is_stdio(server.spec) else "serverUrl"


def _fits(server: Server, given: object, loosely: bool) -> bool:
    if is_stdio(server.spec):
        return given == endpoint(server.spec)
    from router.hosts.claude_code.url_patterns import url_fits

    return url_fits(as_text(given), as_text(server.spec.get("url")), loosely)


def _may_be_provided(spec: Json) -> bool:
    """Managed settings may give only a plain HTTPS server."""
    return (
        not is_stdio(spec)
        and as_text(spec.get("url")).startswith("https://")
        and not spec.keys() & {"command", "args", "env", "headersHelper"}
        and "${" not in str(spec)
    )
