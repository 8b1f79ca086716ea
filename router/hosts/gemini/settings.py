"""Gemini's servers and protections: its settings, flags, extensions and policies, and its file tools' limits.

Gemini's view and its setup use this.
"""

from __future__ import annotations

import json
import re
from functools import partial
from typing import Any

from router.front import system
from router.front.calls import BASH, EDIT, WEB_FETCH, WRITE, as_in_tool_names
from router.front.codec import Json, as_object, as_text, as_texts
from router.front.config import Config
from router.front.hosts.gemini import TOOLS
from router.front.paths import absolute, is_inside, lineage, matches, parent
from router.front.request import Folders, Request
from router.hosts.common.protections import (
    CoarseProtections,
    CoarseRule,
    rules_in_unknown_flags,
    unknown_rule,
    words_before_wildcard,
)
from router.hosts.common.settings import Files, Flags, map_strings, one_or_more, split_rule, values_at
from router.model.setup import CommandRule, Server

SYSTEM_FOLDERS = ["/etc/gemini-cli", "/Library/Application Support/GeminiCli"]
_SHELL = "run_shell_command"
# Settings may still call a tool by an older name.
_OLD_NAMES = {
    "ShellTool": _SHELL,
    "EditTool": "replace",
    "WriteFileTool": "write_file",
    "ReadFileTool": "read_file",
    "GrepTool": "grep_search",
    "RipGrepTool": "grep_search",
    "search_file_content": "grep_search",
    "WebFetchTool": "web_fetch",
}
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::-([^}]*))?\}")
_POLICY_TABLES = ("rule", "safety_checker")
# Our word for each decision of a policy.
_KINDS = {"allow": "allow", "ask_user": "ask", "deny": "deny"}
# A policy with one of these keys holds only for some of the commands that its prefix fits.
_NARROWING_KEYS = ("commandRegex", "argsPattern", "modes", "mcpName", "subagent", "interactive")
_TEXT_SUFFIXES = frozenset(
    """c cc cpp cs css go h html java js json jsx kt md php py rb rs sh sql swift toml tsx txt xml yaml
    yml""".split()
)


# The settings files.


def settings_paths(request: Request) -> dict[str, str]:
    """Return the scope of each settings file by its path, with the weakest file first."""
    system_paths = [f"{folder}/settings.json" for folder in SYSTEM_FOLDERS]
    if moved := request.environment("GEMINI_CLI_SYSTEM_SETTINGS_PATH"):
        system_paths.insert(0, moved)
    defaults = [f"{parent(path)}/system-defaults.json" for path in system_paths]
    if moved := request.environment("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"):
        defaults.insert(0, moved)
    scopes = dict.fromkeys(defaults, "managed")
    scopes[f"{request.folders.host}/settings.json"] = "user"
    scopes[f"{request.folders.project}/.gemini/settings.json"] = "project"
    return scopes | dict.fromkeys(system_paths, "managed")


def values(request: Request, *keys: str) -> list[object]:
    """Return the value of a nested key in each settings file that sets it, with the weakest first."""
    files = Files()
    return values_at([files.read(path) for path in settings_paths(request)], *keys)


def _listed(request: Request, *keys: str) -> list[str]:
    """Return the strings that all the settings files list under a nested key."""
    return [text for value in values(request, *keys) for text in as_texts(value)]


def _expanded(value: object, request: Request) -> Any:
    """Return a setting with its variables filled in, as Gemini does when it loads its settings."""

    def fill(variable: re.Match[str]) -> str:
        return request.environment(variable[1] or variable[2]) or variable[3] or ""

    return map_strings(value, lambda text: _VARIABLE.sub(fill, text))


def is_trusted(request: Request) -> bool:
    """Return whether Gemini trusts the project. Of the folders marked around it, the nearest decides."""
    files = Files()
    user_settings = files.read(f"{request.folders.host}/settings.json")
    switches = values_at([user_settings], "security", "folderTrust", "enabled")
    if request.environment("GEMINI_CLI_TRUST_WORKSPACE") == "true" or any(on is False for on in switches):
        return True
    moved = request.environment("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    marks = {}
    for path, mark in files.read(moved or f"{request.folders.host}/trustedFolders.json").items():
        if mark == "TRUST_PARENT":
            marks[parent(path)] = "TRUST_FOLDER"
        else:
            marks[path] = mark
    around = [path for path in marks if is_inside(request.folders.project, path)]
    return marks.get(max(around, key=len, default="")) == "TRUST_FOLDER"


def has_whole_sandbox(request: Request) -> bool:
    """Return whether Gemini itself is set to run in a sandbox, and so its hooks too."""
    if variable := request.environment("GEMINI_SANDBOX").strip().lower():
        return variable not in ("0", "false")
    setting = next(reversed(values(request, "tools", "sandbox")), False)
    if isinstance(setting, dict):
        return bool(setting.get("enabled"))
    return bool(setting)


def _approval_mode(request: Request, flags: Flags) -> object:
    if flags.has("--yolo", "-y"):
        return "yolo"
    if in_flag := flags.values("--approval-mode"):
        return in_flag[0]
    return next(reversed(values(request, "general", "defaultApprovalMode")), "default")


def _extension_folders(folders: Folders, files: Files) -> list[str]:
    """Return the folders of all extensions. Those that are off count too, since a flag can turn one on."""
    extensions = []
    for folder in files.paths_in(f"{folders.host}/extensions"):
        install = files.read(f"{folder}/.gemini-extension-install.json")
        if install.get("type") == "link":  # A linked extension stays where it was written.
            extensions.append(as_text(install.get("source")))
        else:
            extensions.append(folder)
    return extensions


# The tools and servers that the agent has.


def _current_name(tool: str) -> str:
    return _OLD_NAMES.get(tool, tool)


def _excluded_tools(request: Request, files: Files) -> list[str]:
    """Return the entries by which the settings and the extensions exclude a tool or a command."""
    entries = _listed(request, "tools", "exclude")
    for folder in _extension_folders(request.folders, files):
        entries += as_texts(files.read(f"{folder}/gemini-extension.json").get("excludeTools"))
    return entries


def withheld_tools(request: Request) -> set[str]:
    """Return the built-in tools that Gemini leaves out of the model's list."""
    flags = Flags(request.environment)
    withheld = {_current_name(entry) for entry in _excluded_tools(request, Files())}
    if core := _listed(request, "tools", "core"):
        withheld |= set(TOOLS) - {_current_name(entry.partition("(")[0]) for entry in core}
    # With nobody to ask, an editor that would need approval is left out.
    if flags.has("-p", "--prompt") and _approval_mode(request, flags) not in ("yolo", "auto_edit"):
        allowed = flags.values("--allowed-tools") + _listed(request, "tools", "allowed")
        withheld |= {"replace", "write_file"} - set(allowed)
    return withheld


def servers(request: Request) -> list[Server]:
    """Return the servers of every scope. Of two with one name, the one that Gemini takes is kept."""
    files = Files()
    allowed = _listed(request, "mcp", "allowed")
    excluded = _listed(request, "mcp", "excluded")
    switches = files.read(f"{request.folders.host}/mcp-server-enablement.json")
    trusted = is_trusted(request)
    by_name: dict[str, Server] = {}
    for path, scope in settings_paths(request).items():
        for name, written in as_object(files.read(path).get("mcpServers")).items():
            if scope == "project" and not trusted and name in by_name:
                continue
            server = Server(name, scope, _spec(as_object(written), request))
            if name in excluded or (allowed and name not in allowed):
                server.state = "forbidden"
            elif as_object(switches.get(name.lower())).get("enabled") is False:
                server.state = "disabled"
            elif not trusted:
                server.state = "unapproved"
                server.reason = "Gemini doesn't trust this folder"
            by_name[name] = server
    return list(by_name.values())


def _spec(written: Json, request: Request) -> Json:
    """Return a server's config, with the `url` and the `type` that a probe of a remote one needs."""
    spec: Json = _expanded(written, request)
    if url := spec.get("httpUrl") or spec.get("url"):
        spec |= {"url": url, "type": spec.get("type") or "http"}
    return spec


# The protections.


def protections(request: Request, config: Config) -> CoarseProtections:
    """Read the rules, hooks and sandbox that bear on a request."""
    result = CoarseProtections(config)
    files = Files()
    flags = Flags(request.environment)

    result.rules += rules_in_unknown_flags(flags)
    for entry in _excluded_tools(request, files) + _listed(request, "tools", "confirmationRequired"):
        tool, prefix = split_rule(entry)
        result.rules += _rules_on("Gemini's settings or extensions", tool, [prefix])
    if any("(" in entry for entry in _listed(request, "tools", "core")):
        result.rules.append(CoarseRule("Gemini's tools.core", BASH))
    policies: list[tuple[str, Json]] = []
    for path in _policy_files(request, flags, files):
        for table, entries in files.read(path).items():
            if table in _POLICY_TABLES and isinstance(entries, list):
                policies += [(path, as_object(entry)) for entry in entries]
            else:
                result.rules.append(unknown_rule(path, table))
    for path, policy in policies:
        result.rules += _restrictions_in_policy(path, policy)
    result.is_unattended = flags.has("-p", "--prompt") and _approval_mode(request, flags) != "yolo"
    result.read_command_rules = partial(_command_rules, request, flags, policies)

    scopes = settings_paths(request)
    own = [path for path in scopes if scopes[path] != "managed"]
    outside = [path for path in scopes if scopes[path] == "managed"]
    outside += [f"{folder}/hooks/hooks.json" for folder in _extension_folders(request.folders, files)]
    result.note_hooks(files, own, outside, ("BeforeTool",), ("AfterTool",))
    result.unreadable = files.unreadable
    result.reader_limit = partial(_reader_limit, project=request.folders.project)

    result.sandboxed = (
        any(values(request, "security", "toolSandboxing") + values(request, "tools", "sandbox"))
        or flags.has("--sandbox", "-s")
        or any(map(request.environment, ("SANDBOX", "GEMINI_SANDBOX")))
    )
    # The file tools stay inside the workspace. Only the sandbox limits a command.
    result.confinements = {"*": "Gemini's workspace limit", BASH: ""}
    if result.sandboxed:
        result.confinements[BASH] = "Gemini's sandbox"
    return result


def _policy_files(request: Request, flags: Flags, files: Files) -> list[str]:
    folders = request.folders
    owners = [
        folders.host,
        f"{folders.project}/.gemini",
        *SYSTEM_FOLDERS,
        *_extension_folders(folders, files),
    ]
    places = [f"{folder}/policies" for folder in owners]
    places += flags.values("--policy", "--admin-policy")
    places += _expanded(_listed(request, "policyPaths") + _listed(request, "adminPolicyPaths"), request)
    paths = []
    for place in places:
        if place.startswith("~"):
            place = folders.home + place[1:]
        place = absolute(place, folders.project)
        if system.is_file(place):
            paths.append(place)
        else:
            paths += files.paths_in(place, ".toml")
    return paths


def _tools_in_policy(policy: Json) -> list[str]:
    """Return the tools that a policy is about. One that names none is about all."""
    return as_texts(policy.get("toolName")) or [as_text(policy.get("toolName")) or "*"]


def _restrictions_in_policy(path: str, policy: Json) -> list[CoarseRule]:
    """Return the rules for a policy that denies or asks. One with a pattern counts for its whole tool."""
    if policy.get("decision") == "allow":
        return []
    server = as_text(policy.get("mcpName"))
    if server == "*":
        return [CoarseRule(path, "mcp__*__*")]
    if server:
        return [CoarseRule(path, f"mcp__{as_in_tool_names(server)}__*")]
    tools = _tools_in_policy(policy)
    written = policy.get("commandPrefix")
    if tools == ["*"] and (as_texts(written) or as_text(written) or "commandRegex" in policy):
        tools = [_SHELL]
    return [rule for tool in tools for rule in _rules_on(path, tool, one_or_more(written))]


def _rules_on(source: str, pattern: str, prefixes: list[str]) -> list[CoarseRule]:
    """Return the rules for the tools that fit a name or a pattern. Prefixes narrow those for the shell."""
    pattern = _current_name(pattern)
    tools = [pattern]  # A tool that the config has no name for keeps Gemini's.
    for theirs, ours in (TOOLS | {"web_fetch": WEB_FETCH}).items():
        if matches(pattern, theirs):
            tools.append(ours)
    if pattern.startswith("mcp_"):
        server = pattern.removeprefix("mcp_").partition("_")[0]
        tools.append(f"mcp__{server}*")
    rules = []
    for tool in tools:
        if tool == BASH:
            rules += [CoarseRule(source, BASH, words_before_wildcard(prefix)) for prefix in prefixes]
        elif tool == WRITE:
            rules.append(CoarseRule(source, EDIT))  # Write belongs to the group of Edit.
        else:
            rules.append(CoarseRule(source, tool))
    return rules


# The rules on commands.


def _command_rules(request: Request, flags: Flags, policies: list[tuple[str, Json]]) -> list[CommandRule]:
    rules = _rules_in_list("allow", "--allowed-tools", flags.values("--allowed-tools"))
    rules += _rules_in_list("allow", "Gemini's tools.allowed", _listed(request, "tools", "allowed"))
    rules += _rules_in_list("deny", "Gemini's tools.exclude", _listed(request, "tools", "exclude"))
    for path, policy in policies:
        # Gemini doesn't load a project's own policies, so they allow nothing.
        if parent(path) != f"{request.folders.project}/.gemini/policies":
            rules += _rules_in_policy(path, policy)
    return rules


def _rules_in_list(kind: str, source: str, entries: list[str]) -> list[CommandRule]:
    """Return the rules for entries such as `run_shell_command(npm test)`."""
    rules = []
    for tool, prefix in map(split_rule, entries):
        if _current_name(tool) == _SHELL:
            rules.append(CommandRule(kind, f"{prefix} *".strip(), source, _spell_entry))
    return rules


def _rules_in_policy(path: str, policy: Json) -> list[CommandRule]:
    decision = as_text(policy.get("decision"))
    is_on_shell = any(_current_name(tool) in ("*", _SHELL) for tool in _tools_in_policy(policy))
    if decision not in _KINDS or not is_on_shell or any(key in policy for key in _NARROWING_KEYS):
        return []
    spell = partial(_spell_policy, decision)
    prefixes = one_or_more(policy.get("commandPrefix"))
    return [CommandRule(_KINDS[decision], f"{prefix} *".strip(), path, spell) for prefix in prefixes]


def _spell_entry(pattern: str) -> str:
    return f"{_SHELL}({pattern.rstrip(' *')})"


def _spell_policy(decision: str, pattern: str) -> str:
    prefix = json.dumps(pattern.rstrip(" *"))
    return f'{{commandPrefix = {prefix}, decision = "{decision}"}}'


# The files that Gemini's own tools refuse.


def path_limit(path: str, project: str) -> str:
    """Return the reason why Gemini's file tools may refuse a path or misread it, or an empty string."""
    if not path.startswith(f"{project}/"):
        return "Gemini's file tools stay inside the workspace"
    if "%" in path:
        return "Gemini's file tools decode a % in a path"
    names = path.removeprefix(f"{project}/").lower().split("/")
    if any(name.startswith(".") or name == "node_modules" for name in names):
        return "Gemini's file tools refuse some hidden files, and node_modules"
    return ""


def _reader_limit(path: str, project: str) -> str:
    """Return what may make Gemini's reader refuse a file, or an empty string."""
    if limit := path_limit(path, project):
        return limit
    if path.rpartition(".")[2] not in _TEXT_SUFFIXES:
        return "Gemini's list of binary files"
    for folder in lineage(parent(path)):
        for name in (".gitignore", ".geminiignore"):
            text = (system.read_file(f"{folder}/{name}") or b"").decode("utf-8-sig", errors="replace")
            if any(_may_ignore(line.strip(), path.removeprefix(project)) for line in text.split("\n")):
                return "an ignore file"
    return ""


def _may_ignore(pattern: str, path: str) -> bool:
    """Return whether a path has all the plain parts of an ignore file's pattern, up to any bracket.

    This is wider than git's own matching on purpose, since a wrong yes only costs a redirect.
    """
    if not pattern or pattern.startswith(("#", "!")):
        return False
    parts = re.split("[*?/]", pattern.partition("[")[0].replace("\\", ""))
    return all(part in path for part in parts)
