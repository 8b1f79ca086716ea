"""Copilot's settings and flags. Most of its rules are flags."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_object, as_texts
from router.base.paths import is_inside
from router.hosts.common.protections import Protections, rules_in_unknown_flags, unknown_rule
from router.hosts.common.settings import Files, Flags
from router.hosts.copilot import hooks
from router.hosts.copilot.calls import OWN_SERVER, TOOLS
from router.hosts.copilot.managed import managed_settings, unknown_key
from router.hosts.copilot.rules import add_rule, limit_addresses
from router.model.server import Server

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.config.compiled import Config
    from router.model.command_rule import CommandRule
    from router.model.folders import Folders
    from router.model.request import Request

_MOST_VIEWED_BYTES = 10_000
_ALLOWING_ALL = ("--allow-all-tools", "--allow-all", "--yolo")
_PROJECT_SETTINGS = (
    *(".github/copilot/settings.json", ".github/copilot/settings.local.json"),
    *(".claude/settings.json", ".claude/settings.local.json"),
)


def settings_paths(folders: Folders) -> list[str]:
    own = [f"{folders.host}/config.json", f"{folders.host}/settings.json"]
    return own + [f"{folders.project}/{name}" for name in _PROJECT_SETTINGS]


def is_trusted(folders: Folders) -> bool:
    config = Files().read(f"{folders.host}/config.json")
    trusted = as_texts(config.get("trustedFolders")) + as_texts(config.get("trusted_folders"))
    return any(is_inside(folders.project, folder) for folder in trusted)


def withheld_tools(request: Request) -> set[str]:
    flags = Flags(request.environment)
    withheld = set(flags.values("--excluded-tools"))
    if flags.has("--available-tools"):
        withheld |= set(TOOLS) - set(flags.values("--available-tools"))
    if _is_unattended(request, flags) and "write" not in flags.values("--allow-tool"):
        withheld |= {"edit", "create"}
    return withheld


def _is_unattended(request: Request, flags: Flags) -> bool:
    """Whether a call that no rule allows is refused."""
    if not flags.has("-p", "--prompt"):
        return False
    for settings in managed_settings(request, Files()).values():
        if "disableBypassPermissionsMode" in as_object(settings.get("permissions")):
            return True
    return not flags.has(*_ALLOWING_ALL) and not request.environment("COPILOT_ALLOW_ALL")


def sandbox_source(request: Request, files: Files) -> str:
    """The file that turns the sandbox on, if any."""
    sources = managed_settings(request, files)
    sources |= {path: files.read(path) for path in settings_paths(request.folders)}
    return next((path for path, each in sources.items() if as_object(each.get("sandbox")).get("enabled")), "")


def servers(request: Request) -> list[Server]:
    folders, files, trusted = request.folders, Files(), is_trusted(request.folders)
    found: dict[str, Server] = {}
    disabled = [
        name
        for path in settings_paths(folders)
        for name in as_texts(files.read(path).get("disabledMcpServers"))
    ]
    places = {f"{folders.host}/mcp-config.json": "user"}
    places |= {f"{folders.project}/{name}": "project" for name in (".github/mcp.json", ".mcp.json")}
    for path, scope in places.items():
        for name, given in as_object(files.read(path).get("mcpServers")).items():
            spec = as_object(given)
            server = Server(name, scope, spec | {"type": "stdio"} if spec.get("type") == "local" else spec)
            if scope == "project" and not trusted:
                server.state = "unapproved"
                found.setdefault(name, server)
            else:
                server.state = "disabled" if name in disabled else "on"
                found[name] = server
    return list(found.values())


def protections(request: Request, config: Config) -> Protections:
    """`permissions` acts only in the managed settings. In the user's and the project's it has no effect."""
    found, files, flags = Protections(config), Files(), Flags(request.environment)
    folders, paths = request.folders, settings_paths(request.folders)
    managed = managed_settings(request, files)
    names = [OWN_SERVER, *(server.name for server in servers(request))]

    found.rules += rules_in_unknown_flags(flags)
    for text in flags.values("--deny-tool"):
        add_rule(found, "Copilot's --deny-tool", text, names)
    for path, settings in managed.items():
        _add_managed_rules(found, path, settings, names)
    for path in paths:
        if files.read(path).get("deniedUrls"):
            limit_addresses(found, f"the deniedUrls of {path}")
    if flags.has("--deny-url"):
        limit_addresses(found, "Copilot's --deny-url")

    outside = hooks.outside_holders(folders, [*map(files.read, paths), *managed.values()], flags, files)
    found.note_hooks(
        files, paths + hooks.user_and_project_files(folders, files), outside, hooks.BEFORE, hooks.AFTER
    )
    found.guard = found.guard or hooks.describe_hook_in_code(folders, files)

    found.sandboxed = flags.has("--sandbox") or bool(sandbox_source(request, files))
    if found.sandboxed:
        found.confinements["*"] = "Copilot's sandbox"
    found.unreadable, found.reader_limit = files.unreadable, _reader_limit
    found.is_unattended = _is_unattended(request, flags)
    found.read_command_rules = lambda: _command_rules(folders, flags, files, managed)
    return found


def _add_managed_rules(found: Protections, path: str, settings: Json, servers: list[str]) -> None:
    if key := unknown_key(settings):
        found.rules.append(unknown_rule(path, key))
    permissions = as_object(settings.get("permissions"))
    for text in as_texts(permissions.get("deny")) + as_texts(permissions.get("ask")):
        add_rule(found, path, text, servers)
    if "limitTo" in permissions:
        limit_addresses(found, path)


def _command_rules(
    folders: Folders, flags: Flags, files: Files, managed: dict[str, Json]
) -> list[CommandRule]:
    from router.hosts.copilot.command_rules import managed_rules, rules_in_flag, saved_approvals

    saved = f"{folders.host}/permissions-config.json"
    return [
        *rules_in_flag("allow", "--allow-tool", flags.values("--allow-tool")),
        *rules_in_flag("deny", "--deny-tool", flags.values("--deny-tool")),
        *saved_approvals(saved, files.read(saved), folders.project),
        *(rule for path, settings in managed.items() for rule in managed_rules(path, settings)),
    ]


def _reader_limit(path: str) -> str:
    return "the size limit of view" if system.read_file(path, _MOST_VIEWED_BYTES) is None else ""
