"""Copilot's servers and protections: its settings, its flags, its hooks, and what an organisation sets.

Most of a user's rules are flags. Copilot's view and its setup use this.
"""

from __future__ import annotations

from functools import partial

from router.front import system
from router.front.calls import BASH, EDIT, READ, WEB_FETCH, as_in_tool_names
from router.front.codec import Json, as_list, as_object, as_text, as_texts, decode
from router.front.config import Config
from router.front.hosts.copilot import OWN_SERVER, TOOLS
from router.front.paths import absolute, is_inside
from router.front.request import Folders, Request
from router.hosts.common.protections import (
    CoarseProtections,
    CoarseRule,
    rules_in_unknown_flags,
    unknown_rule,
    words_before_wildcard,
)
from router.hosts.common.settings import Files, Flags, managed_preferences, plugin_hook_files, split_rule
from router.model.setup import CommandRule, Server

SYSTEM_FOLDERS = ["/etc/github-copilot", "/Library/Application Support/GitHubCopilot"]
_PROJECT_SETTINGS = (
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
)
# The managed keys that we read, or that are known to stop no call. `policyHelper` is missing on purpose: it
# names a program that gives more rules, which we don't run.
_KNOWN_MANAGED_KEYS = frozenset(
    """$schema allowManagedHooksOnly allowManagedMcpServersOnly allowedMcpServers autoTier contextTier
    deniedMcpServers effortLevel enabledPlugins extraKnownMarketplaces features forceLoginOrgs
    forceRemoteSettingsRefresh fusionTier model permissions policyHelperFailureMode remoteControl
    requireBase64ImageAttachments sandbox strictKnownMarketplaces strictPluginOnlyCustomization telemetry
    vscode""".split()
)
# The keys that `permissions` may have in the managed settings.
_RULE_LISTS = ("allow", "ask", "deny", "limitTo")
_MODE_KEYS = ("defaultMode", "disableAssistedPermissionsMode", "disableBypassPermissionsMode", "model")

# The kinds of rule. A flag writes a kind in lower case, and the managed settings with a capital.
_SHELL_KINDS = ("shell", "bash", "powershell")
_FILE_KINDS = {"write": EDIT, "edit": EDIT, "read": READ}
_ADDRESS_KINDS = ("url", "domain")
_SIGNS_OF_AN_ADDRESS = ("curl", "wget", "http", "https")
# Copilot knows a command by its program, and for these by the verb too. No rule matches a further word.
_WITH_VERBS = "git gh npm npx pnpm yarn cargo go pip poetry dotnet gradle mvn composer bundle".split()

_EVENTS_BEFORE = ("preToolUse", "PreToolUse", "permissionRequest", "PermissionRequest")
_EVENTS_AFTER = ("postToolUse", "PostToolUse")
_PLUGIN_MANIFESTS = (
    "plugin.json",
    ".plugin/plugin.json",
    ".github/plugin/plugin.json",
    ".claude-plugin/plugin.json",
)
_MAX_VIEWED_BYTES = 10_000


# The settings files.


def settings_paths(folders: Folders) -> list[str]:
    """Return the paths of the user's and the project's settings."""
    own = [f"{folders.host}/config.json", f"{folders.host}/settings.json"]
    return own + [f"{folders.project}/{name}" for name in _PROJECT_SETTINGS]


def is_trusted(folders: Folders) -> bool:
    config = Files().read(f"{folders.host}/config.json")
    trusted = as_texts(config.get("trustedFolders")) + as_texts(config.get("trusted_folders"))
    return any(is_inside(folders.project, folder) for folder in trusted)


def managed_settings(request: Request, files: Files) -> dict[str, Json]:
    """Return an organisation's settings by path: from a file, a macOS profile, or the copy of a server's."""
    paths = [f"{folder}/managed-settings.json" for folder in SYSTEM_FOLDERS]
    by_path = {path: files.read(path) for path in paths}
    for path in managed_preferences("com.github.copilot"):
        by_path[path] = _settings_in_profile(files.read(path))
    for folder in _cache_folders(request):
        for path in files.paths_in(f"{folder}/managed-settings", ".json"):
            by_path[path] = as_object(files.read(path).get("response"))
    return by_path


def _cache_folders(request: Request) -> list[str]:
    """Return the folders in which Copilot may keep its copy of the settings on the server."""
    if moved := request.environment("COPILOT_CACHE_HOME"):
        return [moved]
    home = request.folders.home
    caches = request.environment("XDG_CACHE_HOME") or f"{home}/.cache"
    return [f"{caches}/copilot", f"{home}/Library/Caches/copilot"]


def _settings_in_profile(profile: Json) -> Json:
    """Return a profile as nested settings. It has flat keys, such as `permissions.deny`."""
    settings: Json = {}
    for key, value in profile.items():
        if key.startswith("Payload"):  # These describe the profile itself.
            continue
        section, _, inner_key = key.partition(".")
        if inner_key:
            settings[section] = as_object(settings.get(section)) | {inner_key: _profile_value(value)}
        else:
            settings[section] = _profile_value(value)
    return settings


def _profile_value(value: object) -> object:
    """A profile writes a list or an object as JSON text, so a string is parsed if it can be."""
    if not isinstance(value, str):
        return value
    try:
        return decode(value)
    except ValueError:
        return value


def sandbox_source(request: Request, files: Files) -> str:
    """Return the file that turns the sandbox on, or an empty string."""
    by_path = managed_settings(request, files)
    by_path |= {path: files.read(path) for path in settings_paths(request.folders)}
    for path, settings in by_path.items():
        if as_object(settings.get("sandbox")).get("enabled"):
            return path
    return ""


def _is_unattended(request: Request, flags: Flags) -> bool:
    """Return whether a call that no rule allows is refused, since nobody is asked."""
    if not flags.has("-p", "--prompt"):
        return False
    for settings in managed_settings(request, Files()).values():
        if "disableBypassPermissionsMode" in as_object(settings.get("permissions")):
            return True
    allows_all = flags.has("--allow-all-tools", "--allow-all", "--yolo")
    return not allows_all and not request.environment("COPILOT_ALLOW_ALL")


# The tools and servers that the agent has.


def withheld_tools(request: Request) -> set[str]:
    """Return the built-in tools that Copilot's flags keep the model from using."""
    flags = Flags(request.environment)
    withheld = set(flags.values("--excluded-tools"))
    if flags.has("--available-tools"):
        withheld |= set(TOOLS) - set(flags.values("--available-tools"))
    if _is_unattended(request, flags) and "write" not in flags.values("--allow-tool"):
        withheld |= {"edit", "create"}
    return withheld


def servers(request: Request) -> list[Server]:
    """Return the user's and the project's servers. A trusted project's replace the user's of that name."""
    folders = request.folders
    files = Files()
    trusted = is_trusted(folders)
    disabled = []
    for path in settings_paths(folders):
        disabled += as_texts(files.read(path).get("disabledMcpServers"))
    scopes = {
        f"{folders.host}/mcp-config.json": "user",
        f"{folders.project}/.github/mcp.json": "project",
        f"{folders.project}/.mcp.json": "project",
    }
    by_name: dict[str, Server] = {}
    for path, scope in scopes.items():
        for name, written in as_object(files.read(path).get("mcpServers")).items():
            server = Server(name, scope, as_object(written))
            if server.spec.get("type") == "local":
                server.spec = server.spec | {"type": "stdio"}
            if scope == "project" and not trusted:
                server.state = "unapproved"
                by_name.setdefault(name, server)
                continue
            if name in disabled:
                server.state = "disabled"
            by_name[name] = server
    return list(by_name.values())


# The protections.


def protections(request: Request, config: Config) -> CoarseProtections:
    """Read the rules, hooks and sandbox that bear on a request."""
    result = CoarseProtections(config)
    files = Files()
    flags = Flags(request.environment)
    folders = request.folders
    paths = settings_paths(folders)
    managed = managed_settings(request, files)
    server_names = [OWN_SERVER, *(server.name for server in servers(request))]

    result.rules += rules_in_unknown_flags(flags)
    for text in flags.values("--deny-tool"):
        _add_rule(result, "Copilot's --deny-tool", text, server_names)
    # `permissions` has an effect only in the managed settings, and none in the user's or the project's.
    for path, settings in managed.items():
        _add_managed_rules(result, path, settings, server_names)
    for path in paths:
        if files.read(path).get("deniedUrls"):
            _limit_addresses(result, f"the deniedUrls of {path}")
    if flags.has("--deny-url"):
        _limit_addresses(result, "Copilot's --deny-url")

    all_settings = [*map(files.read, paths), *managed.values()]
    outside = _outside_hook_files(folders, all_settings, flags, files)
    own = paths + files.paths_in(f"{folders.host}/hooks", ".json")
    own += files.paths_in(f"{folders.project}/.github/hooks", ".json")
    result.note_hooks(files, own, outside, _EVENTS_BEFORE, _EVENTS_AFTER)
    if not result.guard:
        result.guard = _hook_outside_json(folders, files)

    result.sandboxed = flags.has("--sandbox") or bool(sandbox_source(request, files))
    if result.sandboxed:
        result.confinements["*"] = "Copilot's sandbox"
    result.unreadable = files.unreadable
    result.reader_limit = _reader_limit
    result.is_unattended = _is_unattended(request, flags)
    result.read_command_rules = partial(_command_rules, folders, flags, files, managed)
    return result


def _add_rule(result: CoarseProtections, source: str, text: str, server_names: list[str]) -> None:
    """Add a rule that refuses or asks. One on some files, addresses or tools counts for all of them."""
    name, argument = split_rule(text.strip())
    kind = name.lower()
    if name in server_names:
        result.rules.append(CoarseRule(source, f"mcp__{as_in_tool_names(name)}__*"))
    if kind in _SHELL_KINDS:
        result.rules.append(CoarseRule(source, BASH, words_before_wildcard(argument)))
    elif kind in _FILE_KINDS:
        result.rules.append(CoarseRule(source, _FILE_KINDS[kind]))
    elif kind in _ADDRESS_KINDS:
        _limit_addresses(result, source)
    elif kind != "memory" and name not in server_names:
        result.rules.append(unknown_rule(source, name))


def _limit_addresses(result: CoarseProtections, source: str) -> None:
    """Copilot checks the addresses in a command and in its own fetches, but not those of an MCP tool."""
    result.rules += [CoarseRule(source, BASH, [_SIGNS_OF_AN_ADDRESS]), CoarseRule(source, WEB_FETCH)]
    result.confinements[BASH] = f"the limit on addresses in {source}"


def _add_managed_rules(result: CoarseProtections, path: str, settings: Json, server_names: list[str]) -> None:
    if key := _unknown_key(settings):
        result.rules.append(unknown_rule(path, key))
    permissions = as_object(settings.get("permissions"))
    for text in as_texts(permissions.get("deny")) + as_texts(permissions.get("ask")):
        _add_rule(result, path, text, server_names)
    if "limitTo" in permissions:
        _limit_addresses(result, path)


def _unknown_key(settings: Json) -> str:
    """Return the first managed key that may hold a kind of rule which we can't read, or an empty string."""
    for key in settings:
        if key not in _KNOWN_MANAGED_KEYS:
            return key
    permissions = settings.get("permissions", {})
    if not isinstance(permissions, dict):
        return "permissions"
    for key, value in permissions.items():
        is_rule_list = key in _RULE_LISTS and value == as_texts(value)
        if key not in _MODE_KEYS and not is_rule_list:
            return f"permissions.{key}"
    return ""


def _reader_limit(path: str) -> str:
    if system.read_file(path, _MAX_VIEWED_BYTES) is None:
        return "the size limit of view"
    return ""


# Other people's hooks.


def _outside_hook_files(folders: Folders, all_settings: list[Json], flags: Flags, files: Files) -> list[str]:
    """Return the names under which `files` has the hooks of administrators and of plugins."""
    names = []
    for folder in SYSTEM_FOLDERS:
        names += files.paths_in(f"{folder}/policy.d", ".json")
    plugins = _installed_plugins(folders, all_settings, files)
    plugins += [absolute(folder, folders.project) for folder in flags.values("--plugin-dir")]
    for folder in plugins:
        names += plugin_hook_files(folder, _PLUGIN_MANIFESTS, files)
        names.append(f"{folder}/com.github.copilot/hooks/hooks.json")
    return names


def _installed_plugins(folders: Folders, all_settings: list[Json], files: Files) -> list[str]:
    """Return the plugins' folders, without those that the user has turned off and no settings turn on."""
    sources = files.paths_in(f"{folders.host}/installed-plugins")
    is_on = {folder: True for source in sources for folder in files.paths_in(source)}
    turned_on = set()
    for settings in all_settings:
        switches = as_object(settings.get("enabledPlugins"))
        turned_on |= {name.partition("@")[0] for name in switches if switches[name]}
    for plugin in map(as_object, as_list(files.read(f"{folders.host}/config.json").get("installedPlugins"))):
        if folder := as_text(plugin.get("cache_path")):
            is_on[folder] = plugin.get("enabled") is not False or as_text(plugin.get("name")) in turned_on
    return [folder for folder in is_on if is_on[folder]]


def _hook_outside_json(folders: Folders, files: Files) -> str:
    """Describe a hook that an extension or a custom agent's front matter may add, or return nothing."""
    for root in (folders.host, f"{folders.project}/.github"):
        for folder in files.paths_in(f"{root}/extensions"):
            if system.is_folder(folder):
                return f"a hook of the extension in {folder}"
        for path in files.paths_in(f"{root}/agents", ".md"):
            if b"\nhooks:" in (system.read_file(path) or b""):
                return f"a hook in {path}"
    return ""


# The rules on commands.


def _command_rules(
    folders: Folders, flags: Flags, files: Files, managed: dict[str, Json]
) -> list[CommandRule]:
    saved = f"{folders.host}/permissions-config.json"
    rules = _word_rules("allow", "--allow-tool", _shell_specifiers(flags.values("--allow-tool")))
    rules += _word_rules("deny", "--deny-tool", _shell_specifiers(flags.values("--deny-tool")))
    rules += _word_rules("allow", saved, _saved_approvals(files.read(saved), folders.project))
    # A managed rule, such as `Shell(git push *)`, holds a pattern for the whole command.
    for path, settings in managed.items():
        permissions = as_object(settings.get("permissions"))
        for kind in ("allow", "ask", "deny"):
            for specifier in _shell_specifiers(as_texts(permissions.get(kind))):
                rules.append(
                    CommandRule(kind, specifier.replace(":*", " *") or "*", path, "Shell({})".format)
                )
    return rules


def _shell_specifiers(entries: list[str]) -> list[str]:
    """Return the text in the brackets of each entry such as `shell(npm test)` or `shell(git:*)`."""
    return [specifier for kind, specifier in map(split_rule, entries) if kind.lower() == "shell"]


def _saved_approvals(saved: Json, project: str) -> list[str]:
    """Return the commands that the user has approved for good in this project."""
    commands = []
    for folder, location in as_object(saved.get("locations")).items():
        if is_inside(project, folder):
            for approval in as_list(as_object(location).get("tool_approvals")):
                commands += as_texts(as_object(approval).get("commandIdentifiers"))
    return commands


def _word_rules(kind: str, source: str, specifiers: list[str]) -> list[CommandRule]:
    """Return the rules for specifiers that go by a command's program and verb."""
    rules = []
    for specifier in specifiers:
        words = specifier.removesuffix(":*").split()
        if words != _identifying_words(words):
            continue
        # Without a verb or a wildcard, `git` covers only the bare command.
        is_bare = len(words) == 1 and words[0] in _WITH_VERBS and not specifier.endswith(":*")
        if not is_bare:
            words.append("*")
        rules.append(CommandRule(kind, " ".join(words), source, _spell_word_rule))
    return rules


def _identifying_words(words: list[str]) -> list[str]:
    """Return the first words of a command, by which Copilot knows it."""
    if words and words[0] in _WITH_VERBS:
        return words[:2]
    return words[:1]


def _spell_word_rule(pattern: str) -> str:
    words = _identifying_words(pattern.rstrip(" *").split())
    return f"shell({' '.join(words)}:*)"
