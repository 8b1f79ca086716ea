"""Copilot's settings and flags. Most of its rules are flags."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_object, as_texts
from router.base.paths import is_inside
from router.hosts.common.protections import Protections, Rule, words_before_wildcard
from router.hosts.common.settings import Files, Flags, files_in
from router.hosts.copilot.calls import TOOLS
from router.model.server import Server
from router.model.tools import BASH, EDIT, READ, WRITE, as_in_tool_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config
    from router.model.command_rule import CommandRule
    from router.model.folders import Folders
    from router.model.request import Request

_KINDS = {"shell": BASH, "write": EDIT, "read": READ, BASH: BASH, EDIT: EDIT, WRITE: EDIT, READ: READ}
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
    allows_all = flags.has(*_ALLOWING_ALL) or request.environment("COPILOT_ALLOW_ALL")
    return flags.has("-p", "--prompt") and not allows_all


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
    found, files, flags = Protections(config), Files(), Flags(request.environment)
    folders, paths = request.folders, settings_paths(request.folders)
    found.rules = [_rule("Copilot's --deny-tool", text) for text in flags.values("--deny-tool")]
    for path in paths:
        settings = files.read(path)
        rules = as_object(settings.get("permissions"))
        found.rules += [_rule(path, text) for kind in ("deny", "ask") for text in as_texts(rules.get(kind))]
        found.sandboxed |= as_object(settings.get("sandbox")).get("enabled") is True
        if settings.get("deniedUrls"):
            found.confinements[BASH] = "Copilot's deniedUrls"
    holders = [
        *paths,
        *files_in(f"{folders.host}/hooks", ".json"),
        *files_in(f"{folders.project}/.github/hooks", ".json"),
    ]
    found.guard = files.foreign_hook(
        holders, ("preToolUse", "PreToolUse", "permissionRequest", "PermissionRequest")
    )
    found.after_hook = files.foreign_hook(holders, ("postToolUse", "PostToolUse"))
    found.unreadable, found.reader_limit = files.unreadable, _reader_limit
    found.is_unattended = _is_unattended(request, flags)
    found.read_command_rules = lambda: _command_rules(folders, flags, files)
    found.sandboxed |= flags.has("--sandbox")
    if found.sandboxed or flags.has("--deny-url"):
        found.confinements["*"] = "Copilot's sandbox" if found.sandboxed else "Copilot's --deny-url"
    return found


def _command_rules(folders: Folders, flags: Flags, files: Files) -> list[CommandRule]:
    from router.hosts.copilot.command_rules import rules_in_flag, saved_approvals

    saved = f"{folders.host}/permissions-config.json"
    return [
        *rules_in_flag("allow", "--allow-tool", flags.values("--allow-tool")),
        *rules_in_flag("deny", "--deny-tool", flags.values("--deny-tool")),
        *saved_approvals(saved, files.read(saved), folders.project),
    ]


def _reader_limit(path: str) -> str:
    return "the size limit of view" if system.read_file(path, _MOST_VIEWED_BYTES) is None else ""


def _rule(source: str, text: str) -> Rule:
    """A rule on some files, or on one tool of a server, counts for all of them."""
    kind, _, argument = text.removesuffix(")").partition("(")
    if kind in _KINDS:
        return Rule(source, _KINDS[kind], words_before_wildcard(argument) if _KINDS[kind] == BASH else ())
    return Rule(source, f"{kind}*" if kind.startswith("mcp__") else f"mcp__{as_in_tool_names(kind)}__*")
