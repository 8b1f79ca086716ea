"""The settings that keep Claude Code from starting an MCP server. `servers` applies them to each one.

An allowlist or a denylist may name a server by its command or its URL, and may use variables. So the filling
in of variables and the matching of URLs are here too.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from router.front import system
from router.front.codec import Json, as_list, as_object, as_text, as_texts
from router.front.paths import absolute, matches
from router.front.request import Environment
from router.hosts.claude_code import settings
from router.hosts.claude_code.settings import SettingsFiles, SettingsLayer
from router.hosts.common.settings import managed_preferences, map_strings
from router.model.setup import Server, is_stdio

# Returns the value of the variable with this name, or None if it is not set.
Lookup = Callable[[str], str | None]

_ALLOWED = "allowedMcpServers"
_DENIED = "deniedMcpServers"
_PLUGINS_ONLY = "strictPluginOnlyCustomization"
# Either of these variables turns every server off.
_NO_SERVERS = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
# Of two nested references, only the inner one is filled in.
_REFERENCE = re.compile(r"\$\{((?:(?!\$\{)[^}])*)\}")
_USUAL_PORTS = {"http": "80", "https": "443", "ws": "80", "wss": "443"}
_PLAIN_NUMBER = "(0|[1-9][0-9]*)"


def expanded(value: Any, lookup: Lookup) -> Any:
    """Return a JSON value with ${NAME} and ${NAME:-default} filled in. An unset variable stays as written."""

    def fill(reference: re.Match[str]) -> str:
        name, has_default, default = reference[1].partition(":-")
        setting = lookup(name)
        if setting is not None:
            return setting
        if has_default:
            return default
        return reference[0]

    return map_strings(value, lambda text: _REFERENCE.sub(fill, text))


def as_variables(env: object) -> dict[str, str]:
    """Return the variables in an `env`. Claude Code takes numbers and booleans too, spelled as in JSON."""
    variables = {}
    for name, value in as_object(env).items():
        if isinstance(value, str):
            variables[name] = value
        elif isinstance(value, int | float):
            variables[name] = str(value).lower()
    return variables


def endpoint(spec: Json) -> object:
    """Return a server's command with its arguments, or its URL. This identifies it, whatever its name."""
    if is_stdio(spec):
        return [spec.get("command"), *as_list(spec.get("args"))]
    return spec.get("url")


class ServerPolicy:
    """The allowlists, denylists and switches of all scopes. `variables` are those that the settings set."""

    def __init__(self, files: SettingsFiles, environment: Environment, variables: dict[str, str]) -> None:
        self._files = files
        self._environment = environment
        self._variables = variables
        self._managed = [layer.settings for layer in files.layers if layer.scope == "managed"]
        # If an administrator has written such a file, no server but those in it may run.
        paths = [f"{folder}/managed-mcp.json" for folder in settings.MANAGED_FOLDERS]
        self._exclusive_lists = [settings.read_json(path) for path in paths if system.status(path)]
        self._doubt = self._unread_source()

    def managed_servers(self) -> list[Json]:
        """Return the administrator's servers by name, from each source, with the weakest source first."""
        sources = []
        for managed in self._managed:
            specs = as_object(managed.get("managedMcpServers"))
            sources.append({name: spec for name, spec in specs.items() if _is_plain_https(as_object(spec))})
        return sources + [as_object(listed.get("mcpServers")) for listed in self._exclusive_lists]

    def apply(self, server: Server, written: Json) -> None:
        """Change a server's state if it can't or may not run. `written` is its config as the file has it."""
        if ban := self._ban(server, written):
            server.state = "forbidden"
            server.reason = ban
        elif server.state != "on":
            return
        elif variable := self._variable_against_servers():
            server.state = "disabled"
            server.reason = f"{variable} turns every server off"
        elif doubt := self._doubt or self._odd_url(server):
            server.state = "unclear"
            server.reason = doubt

    def _variable_against_servers(self) -> str:
        for name in _NO_SERVERS:
            if self._variables.get(name, self._environment(name)).lower() in ("1", "true", "yes", "on"):
                return name
        return ""

    def _ban(self, server: Server, written: Json) -> str:
        """Return the reason why the settings forbid a server, or an empty string."""
        for layer in self._files.layers:
            if any(self._is_denied(server, entry) for entry in _entries(layer, _DENIED)):
                return f"{_DENIED} in the {layer.scope} settings forbids it"
        if server.scope != "managed" and self._exclusive_lists:
            return "an administrator's managed-mcp.json lists the only servers that may run"
        locks = [managed.get(_PLUGINS_ONLY) for managed in self._managed]
        allows_only_plugins = any(lock is True or "mcp" in as_texts(lock) for lock in locks)
        if allows_only_plugins and server.scope not in ("managed", "plugin"):
            return f"{_PLUGINS_ONLY} in the managed settings allows only plugins' servers"
        # An administrator's server needs no entry, unless a user's variables could make it another server.
        if server.scope == "managed" and "${" not in str(written | {"env": None}):
            return ""
        for layers in self._allowlists():
            entries = [entry for layer in layers for entry in _entries(layer, _ALLOWED)]
            if layers and not self._is_allowed(server, entries):
                scopes = " and ".join(dict.fromkeys(layer.scope for layer in layers))
                return f"{_ALLOWED} in the {scopes} settings doesn't list it"
        return ""

    def _allowlists(self) -> list[list[SettingsLayer]]:
        """Return the layers that make up each allowlist that may be in force.

        Claude Code obeys either the remote managed settings or the machine's. We can't tell which, so a
        server must pass both.
        """
        managed = [layer for layer in self._files.layers if layer.scope == "managed"]
        remote = [layer for layer in managed if layer.path.endswith("/remote-settings.json")]
        machine = [layer for layer in managed if layer not in remote]
        sources = [source for source in (remote, machine) if source] or [[]]
        # A malformed list counts as an empty one in managed settings, and as no list elsewhere.
        own = [layer for layer in self._files.layers if layer.scope != "managed"]
        own = [layer for layer in own if isinstance(layer.settings.get(_ALLOWED), list)]
        allowlists = []
        for source in sources:
            layers = [layer for layer in source if _ALLOWED in layer.settings]
            if not any(layer.settings.get("allowManagedMcpServersOnly") for layer in source):
                layers += own
            allowlists.append(layers)
        return allowlists

    def _is_allowed(self, server: Server, entries: list[Json]) -> bool:
        # Once a list has a command or a URL, a name no longer admits a server of that kind.
        key = _endpoint_key(server)
        endpoints = [expanded(entry[key], self._value_at_start) for entry in entries if key in entry]
        if endpoints:
            return any(_fits(server, allowed, loosely=False) for allowed in endpoints)
        # Claude Code drops a name with any other character, so a plugin's server can't be allowed by name.
        is_plain = re.fullmatch(r"[A-Za-z0-9_-]+", server.name) is not None
        return is_plain and {"serverName": server.name} in entries

    def _is_denied(self, server: Server, entry: Json) -> bool:
        denied = entry.get(_endpoint_key(server))
        if denied is None:
            return entry.get("serverName") == server.name
        readings = [expanded(denied, self._value_at_start), expanded(denied, self._value_in_session)]
        return any(_fits(server, reading, loosely=True) for reading in readings)

    def _value_at_start(self, name: str) -> str | None:
        """Look up a variable in an entry. No settings but an administrator's can change what one means."""
        for managed in reversed(self._managed):
            variables = as_variables(managed.get("env"))
            if name in variables:
                return variables[name]
        return self._environment(name) or None

    def _value_in_session(self, name: str) -> str | None:
        return self._value_at_start(name) or self._variables.get(name)

    def _odd_url(self, server: Server) -> str:
        """Return a reason if the lists go by URL and we can't compare this server's, or an empty string."""
        entries = []
        for layer in self._files.layers:
            entries += _entries(layer, _ALLOWED) + _entries(layer, _DENIED)
        if is_stdio(server.spec) or not any("serverUrl" in entry for entry in entries):
            return ""
        if _is_plain_url(as_text(server.spec.get("url"))):
            return ""
        return "its URL is too unusual to compare with the settings' serverUrl entries"

    def _unread_source(self) -> str:
        """Return a reason if settings that we can't read may forbid any server, or an empty string."""
        if self._files.unreadable:
            return f"{self._files.unreadable} can't be read, and may forbid it"
        if any(managed.get("policyHelper") for managed in self._managed):
            return "the managed settings come from a policyHelper program, and may forbid it"
        for path in managed_preferences("com.anthropic.claudecode", self._environment("USER")):
            profile = system.read_file(path) or b""
            if any(key.encode() in profile for key in (_ALLOWED, _DENIED, _PLUGINS_ONLY, "policyHelper")):
                return "a device profile limits MCP servers, and may forbid it"
        return ""


def _entries(layer: SettingsLayer, key: str) -> list[Json]:
    """Return the entries of a list. Claude Code drops an entry that doesn't have exactly one key."""
    return [entry for entry in map(as_object, as_list(layer.settings.get(key))) if len(entry) == 1]


def _endpoint_key(server: Server) -> str:
    if is_stdio(server.spec):
        return "serverCommand"
    return "serverUrl"


def _fits(server: Server, listed: object, loosely: bool) -> bool:
    """Return whether a list's command or URL pattern stands for this server."""
    if is_stdio(server.spec):
        return listed == endpoint(server.spec)
    return _url_fits(as_text(listed), as_text(server.spec.get("url")), loosely)


def _is_plain_https(spec: Json) -> bool:
    """Return whether this is the only kind of server that managed settings may provide."""
    return (
        not is_stdio(spec)
        and as_text(spec.get("url")).startswith("https://")
        and not spec.keys() & {"command", "args", "env", "headersHelper"}
        and "${" not in str(spec)
    )


class _UrlParts:
    """The parts of a URL or of a pattern for one. `urlsplit` can't take a `*` for the scheme or the port."""

    def __init__(self, url: str) -> None:
        scheme, _, rest = url.partition("#")[0].partition("://")
        authority = re.split("[/?]", rest)[0]
        address = authority.rpartition("@")[2].lower()
        host, colon, port = address.rpartition(":")
        if not colon or port.endswith("]"):
            host = address
            port = ""
        self.scheme = scheme.lower()
        self.host = host.removesuffix(".")
        self.port = port
        self.path = rest.removeprefix(authority)  # It includes the query.


def _url_fits(pattern: str, url: str, loosely: bool) -> bool:
    """Match a URL part by part, as Claude Code does.

    `loosely` is for the denylist, which also ignores a query and a closing slash.
    """
    if pattern == "*":
        return True
    wanted = _UrlParts(pattern)
    given = _UrlParts(url)
    if (
        "://" not in pattern
        or not matches(wanted.scheme, given.scheme)
        or not matches(wanted.host, given.host)
    ):
        return False
    usual_port = _USUAL_PORTS.get(given.scheme, "")
    allows_any_port = not wanted.port and wanted.host.endswith("*")
    if not allows_any_port and not matches(wanted.port or usual_port, given.port or usual_port):
        return False
    written, question_mark, query = given.path.partition("?")
    resolved = _without_dot_segments(written)
    paths = [resolved + question_mark + query]
    if loosely:
        bare_paths = [written, written.removesuffix("/"), resolved]
        paths += bare_paths
        if wanted.path.endswith("/"):
            paths += [f"{path}/" for path in bare_paths]
    return any(matches(wanted.path or "*", path) for path in paths)


def _without_dot_segments(path: str) -> str:
    """Return the path of a URL with `.` and `..` resolved, and with its closing slash kept."""
    if "/." not in path:
        return path or "/"
    resolved = absolute(path, "/")
    if path.endswith("/") and resolved != "/":
        return f"{resolved}/"
    return resolved


def _is_plain_url(url: str) -> bool:
    """Return whether a URL has only one spelling. Claude Code would first turn `127.1` into `127.0.0.1`."""
    parts = _UrlParts(url)
    is_address = parts.host == "[::1]" or re.fullmatch(r"\.".join([_PLAIN_NUMBER] * 4), parts.host)
    ends_in_number = parts.host.rpartition(".")[2][:1].isdigit()
    is_name = re.sub("[._-]", "", parts.host).isalnum() and not ends_in_number
    return (
        url.isascii()
        and url.isprintable()
        and not re.search(r"[\\ ]", url)
        and "%2e" not in parts.path.partition("?")[0].lower()
        and parts.scheme in _USUAL_PORTS
        and bool(is_address or is_name)
        and bool(not parts.port or re.fullmatch(_PLAIN_NUMBER, parts.port))
    )
