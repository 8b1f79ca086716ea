"""Gemini's settings, flags and policies."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_object, as_text, as_texts
from router.base.paths import absolute, is_inside, matches, parent
from router.hosts.common.protections import (
    Protections,
    Rule,
    rules_in_unknown_flags,
    unknown_rule,
    words_before_wildcard,
)
from router.hosts.common.settings import Files, Flags
from router.hosts.gemini.calls import TOOLS
from router.hosts.gemini.extensions import excluded_tools, extension_folders
from router.hosts.gemini.file_limits import reader_limit
from router.model.server import Server
from router.model.tools import BASH, EDIT, WEB_FETCH, WRITE, as_in_tool_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from router.base.codec import Json
    from router.config.compiled import Config
    from router.model.command_rule import CommandRule
    from router.model.request import Request

SYSTEM_FOLDERS = ["/etc/gemini-cli", "/Library/Application Support/GeminiCli"]
_EDITORS = ("replace", "write_file")
_OLD_NAMES = {
    "ShellTool": "run_shell_command",
    "EditTool": "replace",
    "WriteFileTool": "write_file",
    "ReadFileTool": "read_file",
    "GrepTool": "grep_search",
    "RipGrepTool": "grep_search",
    "search_file_content": "grep_search",
    "WebFetchTool": "web_fetch",
}
_POLICY_TABLES = ("rule", "safety_checker")


def settings_paths(request: Request) -> dict[str, str]:
    """Each one's scope, weakest first."""
    folders = request.folders
    system_paths = [request.environment("GEMINI_CLI_SYSTEM_SETTINGS_PATH")]
    system_paths += [f"{folder}/settings.json" for folder in SYSTEM_FOLDERS]
    defaults = [request.environment("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")]
    defaults += [f"{parent(path)}/system-defaults.json" for path in system_paths if path]
    paths = dict.fromkeys(filter(None, defaults), "managed")
    paths |= {f"{folders.host}/settings.json": "user", f"{folders.project}/.gemini/settings.json": "project"}
    return paths | dict.fromkeys(filter(None, system_paths), "managed")


def values(request: Request, *keys: str) -> list[object]:
    found: list[object] = [Files().read(path) for path in settings_paths(request)]
    for key in keys:
        found = [value[key] for value in found if isinstance(value, dict) and key in value]
    return found


def _listed(request: Request, *keys: str) -> list[str]:
    return [text for value in values(request, *keys) for text in as_texts(value)]


def _excluded(request: Request, files: Files) -> list[str]:
    extensions = extension_folders(request.folders, files)
    by_extensions = [entry for folder in extensions for entry in excluded_tools(folder, files)]
    return _listed(request, "tools", "exclude") + by_extensions


def is_trusted(request: Request) -> bool:
    if request.environment("GEMINI_CLI_TRUST_WORKSPACE") == "true" or _user_turns_trust_off(request):
        return True
    moved = request.environment("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    marks = Files().read(moved or f"{request.folders.host}/trustedFolders.json")
    around = {parent(path) if mark == "TRUST_PARENT" else path: mark for path, mark in marks.items()}
    nearest = max((path for path in around if is_inside(request.folders.project, path)), key=len, default="")
    return around.get(nearest) in ("TRUST_FOLDER", "TRUST_PARENT")


def _user_turns_trust_off(request: Request) -> bool:
    security = as_object(Files().read(f"{request.folders.host}/settings.json").get("security"))
    return as_object(security.get("folderTrust")).get("enabled") is False


def _approval_mode(request: Request, flags: Flags) -> object:
    modes = [*values(request, "general", "defaultApprovalMode"), *flags.values("--approval-mode")[:1]]
    return "yolo" if flags.has("--yolo", "-y") else next(reversed(modes), "default")


def withheld_tools(request: Request) -> set[str]:
    """With nobody to ask, a tool that would need approval is taken out of the model's list."""
    flags = Flags(request.environment)
    withheld = {_OLD_NAMES.get(name, name) for name in _excluded(request, Files())}
    if core := _listed(request, "tools", "core"):
        withheld |= set(TOOLS) - {_OLD_NAMES.get(name := each.partition("(")[0], name) for each in core}
    if flags.has("-p", "--prompt") and _approval_mode(request, flags) not in ("yolo", "auto_edit"):
        withheld |= set(_EDITORS) - {*flags.values("--allowed-tools"), *_listed(request, "tools", "allowed")}
    return withheld


def servers(request: Request) -> list[Server]:
    found: dict[str, Server] = {}
    allowed, excluded = _listed(request, "mcp", "allowed"), _listed(request, "mcp", "excluded")
    switches, trusted = (
        Files().read(f"{request.folders.host}/mcp-server-enablement.json"),
        is_trusted(request),
    )
    for path, scope in settings_paths(request).items():
        for name, given in as_object(Files().read(path).get("mcpServers")).items():
            if scope == "project" and not trusted and name in found:
                continue
            server = found[name] = Server(name, scope, _spec(as_object(given), request))
            if name in excluded or (allowed and name not in allowed):
                server.state = "forbidden"
            elif as_object(switches.get(name.lower())).get("enabled") is False:
                server.state = "disabled"
            elif not trusted:
                server.state, server.reason = "unapproved", "Gemini doesn't trust this folder"
    return list(found.values())


def _expanded(value: object, request: Request) -> object:
    """With its variables filled in, as Gemini does when it loads its settings."""
    if isinstance(value, dict):
        return {key: _expanded(item, request) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, request) for item in value]
    if not isinstance(value, str) or "$" not in value:
        return value
    import re

    pattern = r"\$(\w+)|\$\{(\w+)(?::-([^}]*))?\}"
    return re.sub(pattern, lambda found: request.environment(found[1] or found[2]) or found[3] or "", value)


def _spec(given: Json, request: Request) -> Json:
    spec = as_object(_expanded(given, request))
    url = spec.get("httpUrl") or spec.get("url")
    return spec | {"url": url, "type": spec.get("type") or "http"} if url else spec


def _policy_files(request: Request, flags: Flags, files: Files) -> list[str]:
    folders = request.folders
    owners = [folders.host, f"{folders.project}/.gemini", *SYSTEM_FOLDERS, *extension_folders(folders, files)]
    places = [f"{folder}/policies" for folder in owners] + flags.values("--policy", "--admin-policy")
    listed = _listed(request, "policyPaths") + _listed(request, "adminPolicyPaths")
    places += as_texts(_expanded(listed, request))
    paths = []
    for place in places:
        if place.startswith("~"):
            place = folders.home + place[1:]
        place = absolute(place, folders.project)
        paths += [place] if system.is_file(place) else files.paths_in(place, ".toml")
    return paths


def has_whole_sandbox(request: Request) -> bool:
    """Whether Gemini is set to run in a sandbox itself, and so its hooks too."""
    if variable := request.environment("GEMINI_SANDBOX").strip().lower():
        return variable not in ("0", "false")
    setting = next(reversed(values(request, "tools", "sandbox")), False)
    return bool(setting.get("enabled") if isinstance(setting, dict) else setting)


def protections(request: Request, config: Config) -> Protections:
    found, files, flags = Protections(config), Files(), Flags(request.environment)
    folders, paths = request.folders, settings_paths(request)
    found.rules += rules_in_unknown_flags(flags)
    for entry in _excluded(request, files) + _listed(request, "tools", "confirmationRequired"):
        name, _, prefix = entry.removesuffix(")").partition("(")
        found.rules += _rules_on("Gemini's settings or extensions", name, [prefix] if prefix else [])
    if any("(" in entry for entry in _listed(request, "tools", "core")):
        found.rules.append(Rule("Gemini's tools.core", BASH))
    policies: list[tuple[str, Json]] = []
    for path in _policy_files(request, flags, files):
        for table, entries in files.read(path).items():
            if table in _POLICY_TABLES and isinstance(entries, list):
                policies += [(path, as_object(given)) for given in entries]
            else:
                found.rules.append(unknown_rule(path, table))
    found.rules += [rule for path, given in policies for rule in _policy(path, given)]
    found.is_unattended = flags.has("-p", "--prompt") and _approval_mode(request, flags) != "yolo"
    found.read_command_rules = lambda: _command_rules(request, flags, policies)

    own = [path for path, scope in paths.items() if scope != "managed"]
    outside = [path for path, scope in paths.items() if scope == "managed"]
    outside += [f"{folder}/hooks/hooks.json" for folder in extension_folders(folders, files)]
    found.note_hooks(files, own, outside, ("BeforeTool",), ("AfterTool",))
    found.unreadable = files.unreadable
    found.reader_limit = lambda path: reader_limit(path, folders.project)

    found.sandboxed = (
        any(values(request, "security", "toolSandboxing") + values(request, "tools", "sandbox"))
        or flags.has("--sandbox", "-s")
        or any(map(request.environment, ("SANDBOX", "GEMINI_SANDBOX")))
    )
    found.confinements = {
        "*": "Gemini's workspace limit",
        BASH: "Gemini's sandbox" if found.sandboxed else "",
    }
    return found


def _command_rules(request: Request, flags: Flags, policies: list[tuple[str, Json]]) -> list[CommandRule]:
    from router.hosts.gemini.command_rules import rules_in_list, rules_in_policy

    return [
        *rules_in_list("allow", "--allowed-tools", flags.values("--allowed-tools")),
        *rules_in_list("allow", "Gemini's tools.allowed", _listed(request, "tools", "allowed")),
        *rules_in_list("deny", "Gemini's tools.exclude", _listed(request, "tools", "exclude")),
        # Gemini doesn't load a project's own policies, so they allow nothing.
        *(
            rule
            for path, given in policies
            for rule in rules_in_policy(path, given)
            if parent(path) != f"{request.folders.project}/.gemini/policies"
        ),
    ]


def _policy(path: str, given: Json) -> Iterator[Rule]:
    """A pattern is not read: it counts for its whole tool."""
    if given.get("decision") != "allow":
        names = as_texts(given.get("toolName")) or [as_text(given.get("toolName")) or "*"]
        prefixes = as_texts(given.get("commandPrefix")) or list(
            filter(None, [as_text(given.get("commandPrefix"))])
        )
        if server := as_text(given.get("mcpName")):
            yield Rule(path, f"mcp__{as_in_tool_names(server) if server != '*' else '*'}__*")
            return
        if names == ["*"] and (prefixes or "commandRegex" in given):
            names = ["run_shell_command"]
        yield from (rule for name in names for rule in _rules_on(path, name, prefixes))


def _rules_on(source: str, name: str, prefixes: list[str]) -> list[Rule]:
    name = _OLD_NAMES.get(name, name)
    known = TOOLS | {"web_fetch": WEB_FETCH}
    # A tool that the config has no name for keeps Gemini's.
    tools = [name, *(ours for theirs, ours in known.items() if matches(name, theirs))]
    tools += [f"mcp__{name[4:].partition('_')[0]}*"] if name.startswith("mcp_") else []
    return [
        Rule(source, EDIT if tool == WRITE else tool, words_before_wildcard(prefix) if tool == BASH else ())
        for tool in tools
        for prefix in prefixes or [""]
    ]
