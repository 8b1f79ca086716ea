"""The MCP servers that Claude Code is configured with, from every file that it reads them from."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_list, as_object, as_texts, read_object
from router.base.paths import lineage
from router.hosts.claude_code import settings
from router.hosts.claude_code.repository import checkout_roots
from router.hosts.claude_code.server_launch import Launcher
from router.hosts.claude_code.server_policy import Policy, endpoint
from router.model.server import Server, is_stdio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.hosts.claude_code.settings import SettingsFiles
    from router.model.request import Environment
    from router.model.sets import ServerState


def configured_servers(files: SettingsFiles, environment: Environment) -> list[Server]:
    folders = files.folders
    user_folder = folders.host if environment("CLAUDE_CONFIG_DIR") else folders.home
    user = read_object(system.read_file(f"{user_folder}/.claude.json")) if user_folder else {}
    projects = as_object(user.get("projects"))
    # The host files a project under its repository's root, and a worktree under its main checkout's.
    repository = checkout_roots(folders.project)[-1:]
    local = as_object(projects.get(repository[0] if repository else folders.project))
    is_in_trusted_folder = any(
        _is_trusted(projects.get(folder)) for folder in repository or lineage(folders.project)
    )
    launcher = Launcher(files, environment, user, _is_trusted(local), is_in_trusted_folder)
    policy = Policy(files, environment, launcher.variables)
    found: dict[str, Server] = {}

    def add(scope: str, specs: object, plugin: tuple[str, str] | None = None) -> None:
        for name, spec in as_object(specs).items():
            if not isinstance(spec, dict):
                continue
            server = launcher.server(name, scope, spec, plugin)
            if fault := _fault(spec):
                server.state, server.reason = "invalid", fault
            elif scope == "project":
                server.state = _approval(name, local, files)
            if server.state == "on" or server.name not in found or found[server.name].scope == "project":
                # A forbidden server still hides one of its name in a weaker scope.
                if refusal := policy.refusal(server, spec):
                    server.state, server.reason = refusal
                found[server.name] = server

    for plugin in files.plugins():
        for part in settings.plugin_parts(plugin[1], "mcpServers", ".mcp.json"):
            add("plugin", part.get("mcpServers", part), plugin)
    add("user", user.get("mcpServers"))
    for folder in lineage(folders.project):
        add("project", read_object(system.read_file(f"{folder}/.mcp.json")).get("mcpServers"))
    add("local", local.get("mcpServers"))
    for specs in policy.managed_servers():
        add("managed", specs)
    for name in as_texts(local.get("disabledMcpServers")):
        if name in found and found[name].state != "forbidden":
            found[name].state, found[name].reason = "disabled", ""
    _drop_plugins_copies(list(found.values()))
    return list(found.values())


def _is_trusted(project: object) -> bool:
    return as_object(project).get("hasTrustDialogAccepted") is True


def _approval(name: str, local: Json, files: SettingsFiles) -> ServerState:
    """Either settings file of a project may have come with it, so they approve only once it is trusted."""
    layers = [(scope, data) for scope, _, data in files.layers] + [("user", local)]
    if any(name in as_texts(data.get("disabledMcpjsonServers")) for _, data in layers):
        return "disabled"
    for scope, data in layers:
        approves = data.get("enableAllProjectMcpServers") is True or name in as_texts(
            data.get("enabledMcpjsonServers")
        )
        if approves and (scope in ("user", "managed") or _is_trusted(local)):
            return "on"
    return "unapproved"


def _fault(spec: Json) -> str:
    """Why the host skips this entry."""
    if "type" not in spec and "url" in spec and "command" not in spec:
        return 'its config has a url but no type; add "type": "http"'
    for key, kind in (("args", list), ("env", dict)) if is_stdio(spec) else (("headers", dict),):
        given = spec.get(key, kind())
        values = [*as_list(given), *as_object(given).values()]
        if not isinstance(given, kind) or len(as_texts(values)) < len(values):
            return f'its "{key}" must be {"a list" if kind is list else "an object"} of strings'
    return ""


def _drop_plugins_copies(servers: list[Server]) -> None:
    running = [server for server in servers if server.state == "on"]
    for copy in (server for server in running if server.scope == "plugin"):
        for server in running:
            if server.scope != "plugin" and endpoint(server.spec) == endpoint(copy.spec):
                same = "command" if is_stdio(copy.spec) else "URL"
                copy.state, copy.reason = "disabled", f"{server.name} has the same {same}, and replaces it"
