"""The MCP servers that Claude Code is configured with, from every file that it reads them from."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_object, as_text, as_texts, read_object
from router.base.paths import lineage
from router.hosts.claude_code import settings
from router.hosts.claude_code.repository import checkout_roots
from router.model.server import Server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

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
    keys = [*reversed(checkout_roots(folders.project)), folders.project]
    local = as_object(next((projects[key] for key in keys if key in projects), None))
    variables = {
        name: as_text(value) for env in files.values("env") for name, value in as_object(env).items()
    }
    found: dict[str, Server] = {}

    def add(scope: str, specs: object, prefix: str = "", extra: Json | None = None) -> None:
        for name, spec in as_object(specs).items():
            if isinstance(spec, dict):
                state = _approval(name, local, files) if scope == "project" else "on"
                if state == "on" or prefix + name not in found or found[prefix + name].scope == "project":
                    found[prefix + name] = Server(
                        prefix + name, scope, _expanded(spec, variables | (extra or {}), environment), state
                    )

    for plugin, folder in files.plugins():
        for part in settings.plugin_parts(folder, "mcpServers", ".mcp.json"):
            add("plugin", part.get("mcpServers", part), f"plugin:{plugin}:", {"CLAUDE_PLUGIN_ROOT": folder})
    add("user", user.get("mcpServers"))
    for folder in lineage(folders.project):
        add("project", read_object(system.read_file(f"{folder}/.mcp.json")).get("mcpServers"))
    add("local", local.get("mcpServers"))
    for folder in settings.MANAGED_FOLDERS:
        if managed := read_object(system.read_file(f"{folder}/managed-mcp.json")):
            found.clear()  # an administrator's list is the only one
            add("managed", managed.get("mcpServers"))
    for name in as_texts(local.get("disabledMcpServers")):
        if name in found:
            found[name].state = "disabled"
    return list(found.values())


def _approval(name: str, local: Json, files: SettingsFiles) -> ServerState:
    """The committed settings come with the repository, so they approve only once the user trusts it."""
    layers = [(scope, data) for scope, _, data in files.layers] + [("local", local)]
    if any(name in as_texts(data.get("disabledMcpjsonServers")) for _, data in layers):
        return "disabled"
    for scope, data in layers:
        approves = data.get("enableAllProjectMcpServers") is True or name in as_texts(
            data.get("enabledMcpjsonServers")
        )
        if approves and (scope != "project" or local.get("hasTrustDialogAccepted") is True):
            return "on"
    return "unapproved"


def _expanded(value: Any, variables: Json, environment: Environment) -> Any:
    """Fill in ${NAME} and ${NAME:-default}. An unset variable stays as written."""
    if isinstance(value, dict):
        return {key: _expanded(item, variables, environment) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, variables, environment) for item in value]
    if not isinstance(value, str):
        return value
    text, *parts = value.split("${")
    for part in parts:
        reference, closed, rest = part.partition("}")
        name, has_default, default = reference.partition(":-")
        setting = variables.get(name) or environment(name) or default
        text += setting + rest if closed and (setting or has_default) else "${" + part
    return text
