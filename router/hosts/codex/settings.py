"""Codex's servers and protections: its config.toml, its rules, its sandbox, and what an organisation sets.

Codex's view and its setup use this.
"""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from functools import partial
from itertools import islice, product

from router.facts.disk import RealDisk
from router.front import system
from router.front.calls import BASH, EDIT, READ
from router.front.checkouts import git_folder_of
from router.front.codec import Json, as_list, as_object, as_text, encode
from router.front.config import Config
from router.front.hosts.codex import body_of, latest_calls, login_shell
from router.front.hosts.transcript import last_record
from router.front.paths import basename, is_inside, lineage, parent
from router.front.request import Folders, Request
from router.hosts.common.protections import CoarseProtections, CoarseRule, unknown_rule
from router.hosts.common.settings import (
    Files,
    Flags,
    managed_preferences,
    one_or_more,
    plugin_hook_files,
    values_at,
)
from router.model.setup import CommandRule, Server

SYSTEM_FOLDER = "/etc/codex"
# Our word for each decision of a `prefix_rule`.
_KINDS = {"allow": "allow", "prompt": "ask", "forbidden": "deny"}
_MAX_SPELLINGS = 100
# Codex runs commands in these login shells too. For one that it doesn't know, it picks bash or zsh.
_UNREAD_SHELLS = ("sh", "pwsh", "powershell")
# This finds a `shell` argument whose value is not plainly bash.
_OTHER_SHELL = re.compile(r"""[{,]\s*["']?shell\b["']?\s*(?:[,}]|:(?!\s*["'][\w/]*bash["']))""")
_PLUGIN_MANIFESTS = (
    "plugin.json",
    ".codex-plugin/plugin.json",
    ".claude-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
)
# We read some of these requirements. The others are safe to ignore: they stop no call, or do so only through
# the sandbox and the approvals, which we learn from the transcript.
_KNOWN_REQUIREMENT_STARTS = ("allow_", "allowed_", "model", "guardian_")
_KNOWN_REQUIREMENTS = frozenset(
    """additional_developer_instructions apps auto_review browser_use chatgpt_base_url
    check_for_update_on_startup cli_auth_credentials_store computer_use config_server default_permissions
    enforce_residency experimental_network feature_requirements features feedback gateway hooks
    in_app_browser log_dir marketplaces mcp_servers otel permissions plugins remote_sandbox_config rules
    sqlite_home windows""".split()
)


# Where the settings are.


def user_config(folders: Folders, files: Files) -> Json:
    if not folders.host:
        return {}
    return files.read(f"{folders.host}/config.toml")


def main_checkout(project: str) -> str:
    """Return the main checkout of a linked git worktree, or an empty string for any other project.

    In a worktree, Codex takes its trust and its hooks from the main checkout.
    """
    worktrees = parent(git_folder_of(project, RealDisk("")))
    if worktrees == project or basename(worktrees) != "worktrees":
        return ""
    return parent(parent(worktrees))


def is_trusted(folders: Folders) -> bool:
    projects = as_object(user_config(folders, Files()).get("projects"))
    project = projects.get(folders.project) or projects.get(main_checkout(folders.project))
    return as_object(project).get("trust_level") == "trusted"


def _project_folders(request: Request) -> list[str]:
    """Return the `.codex` folders from the project's root down to the current folder."""
    project = request.folders.project
    inside = [folder for folder in lineage(request.cwd) if is_inside(folder, project)]
    return [f"{folder}/.codex" for folder in inside or [project]]


def requirements(folders: Folders, files: Files) -> list[str]:
    """Return the names under which `files` has the administrators' requirements."""
    return [f"{SYSTEM_FOLDER}/requirements.toml", *_delivered_toml("requirements_toml", folders, files)]


def managed_defaults(folders: Folders, files: Files) -> list[str]:
    """Return the names under which `files` has the administrators' config and hooks."""
    paths = [f"{SYSTEM_FOLDER}/{name}" for name in ("config.toml", "managed_config.toml", "hooks.json")]
    return [*paths, f"{folders.host}/managed_config.toml", *_delivered_toml("config_toml", folders, files)]


def _delivered_toml(key: str, folders: Folders, files: Files) -> list[str]:
    """Add to `files` the TOML in a macOS profile and in the copy of a cloud workspace's settings.

    Return the names under which it was added.
    """
    names = []
    for path in managed_preferences("com.openai.codex"):
        if encoded := as_text(files.read(path).get(f"{key}_base64")):
            name = f"{path} ({key})"
            files.add_toml(name, encoded, is_base64=True)
            names.append(name)
    path = f"{folders.host}/cloud-config-bundle-cache.json"
    bundle = as_object(as_object(files.read(path).get("signed_payload")).get("bundle"))
    parts = [part for group in as_object(bundle.get(key)).values() for part in as_list(group)]
    for number, part in enumerate(parts, 1):
        name = f"{path} ({key} {number})"
        files.add_toml(name, as_text(as_object(part).get("contents")))
        names.append(name)
    return names


# The MCP servers.


def servers(request: Request) -> list[Server]:
    """Return the user's and the project's servers. A trusted project's keys override the user's."""
    files = Files()
    layers = [("user", user_config(request.folders, files))]
    layers += [("project", files.read(f"{folder}/config.toml")) for folder in _project_folders(request)]
    is_limited = any("mcp_servers" in files.read(name) for name in requirements(request.folders, files))
    by_name: dict[str, Server] = {}
    for scope, config in layers:
        for name, written in as_object(config.get("mcp_servers")).items():
            server = Server(name, scope, _spec(as_object(written), request))
            if scope == "project" and not is_trusted(request.folders):
                server.state = "unapproved"
                by_name.setdefault(name, server)
                continue
            if name in by_name:
                server.spec = by_name[name].spec | server.spec
            if server.spec.get("enabled") is False:
                server.state = "disabled"
            elif is_limited:
                server.state = "unclear"
            by_name[name] = server
    return list(by_name.values())


def _spec(written: Json, request: Request) -> Json:
    """Return a server's config, with the `type` and the `headers` that a probe of a remote one needs."""
    if "url" not in written:
        return written
    headers = dict(as_object(written.get("http_headers")))
    for name, variable in as_object(written.get("env_http_headers")).items():
        headers[name] = request.environment(as_text(variable))
    if token := request.environment(as_text(written.get("bearer_token_env_var"))):
        headers["Authorization"] = f"Bearer {token}"
    return written | {"type": "http", "headers": headers}


# The protections.


def protections(request: Request, config: Config, configured: list[Server]) -> CoarseProtections:
    """Read the rules, hooks and sandbox that bear on a request."""
    result = CoarseProtections(config)
    files = Files()
    project = request.folders.project
    project_folders = _project_folders(request)
    folders = [request.folders.host, *project_folders]
    if main := main_checkout(project):
        folders += [main + folder.removeprefix(project) for folder in project_folders]

    prefix_rules = []
    for folder in (SYSTEM_FOLDER, *folders):
        for path in files.paths_in(f"{folder}/rules", ".rules"):
            prefix_rules += _read_prefix_rules(path)
    result.rules = [
        CoarseRule(rule.path, BASH, rule.words) for rule in prefix_rules if rule.decision != "allow"
    ]
    result.read_command_rules = partial(_command_rules, prefix_rules)
    for name in requirements(request.folders, files):
        result.rules += _required_rules(name, files.read(name))
    if login_shell() in _UNREAD_SHELLS:
        result.rules.append(CoarseRule("the login shell, which is neither bash nor zsh,", BASH))
    if _OTHER_SHELL.search(source_of_response(request.caller.transcript)):
        result.rules.append(CoarseRule("the call, which picks another shell than bash,", BASH))

    _note_hooks(result, request, folders, files)
    # A hook in a flag only keeps MCP tools from being named, so without a server the flags aren't read.
    if configured and not result.guard and _may_have_hooks(Flags(request.environment)):
        result.guard = "a hook in Codex's flags"
    result.unreadable = files.unreadable
    _note_sandbox(result, request, configured)
    return result


def source_of_response(transcript: str) -> str:
    """Return the scripts in the model's latest response, and the arguments of its plain calls."""
    calls = [call for call in latest_calls(transcript) if call.get("name") != "apply_patch"]
    return "\n".join(as_text(call.get("arguments") or call.get("input")) for call in calls)


def _required_rules(source: str, required: Json) -> list[CoarseRule]:
    """Return the rules that stand for an administrator's requirements."""
    rules = []
    for key in required:
        if key not in _KNOWN_REQUIREMENTS and not key.startswith(_KNOWN_REQUIREMENT_STARTS):
            rules.append(unknown_rule(source, key))
    if "rules" in required:
        rules.append(CoarseRule(source, BASH))
    if as_object(required.get("permissions")).get("filesystem"):
        rules.append(CoarseRule(source, READ))
    return rules


def _note_hooks(result: CoarseProtections, request: Request, folders: list[str], files: Files) -> None:
    own = [f"{folder}/{name}" for folder in folders for name in ("hooks.json", "config.toml")]
    own += files.paths_in(request.folders.host, ".config.toml")  # Any profile may be in use.
    outside = requirements(request.folders, files) + managed_defaults(request.folders, files)
    outside += _plugins_hook_files(request.folders, [files.read(name) for name in own + outside], files)
    result.note_hooks(files, own, outside, ("PreToolUse", "PermissionRequest"), ("PostToolUse",))


def _plugins_hook_files(folders: Folders, configs: list[Json], files: Files) -> list[str]:
    """Return the names under which `files` has the hooks of the plugins.

    Plugins lie in `plugins/cache/MARKETPLACE/NAME/VERSION`. One is left out when a config turns it off and no
    config turns it on.
    """
    names = []
    for marketplace in files.paths_in(f"{folders.host}/plugins/cache"):
        for plugin in files.paths_in(marketplace):
            switches = values_at(configs, "plugins", f"{basename(plugin)}@{basename(marketplace)}", "enabled")
            if False in switches and True not in switches:
                continue
            for version in files.paths_in(plugin):
                names += plugin_hook_files(version, _PLUGIN_MANIFESTS, files)
    return names


def _may_have_hooks(flags: Flags) -> bool:
    return not flags.is_known or any(value.startswith("hooks") for value in flags.values("-c", "--config"))


def _note_sandbox(result: CoarseProtections, request: Request, configured: list[Server]) -> None:
    """Note this turn's sandbox and approvals."""
    # The payload's mode says "bypass" even with the sandbox on, so only the transcript counts.
    turn = body_of(last_record(request.caller.transcript, b'"turn_context"', "turn_context"))
    sandbox = as_object(turn.get("sandbox_policy")).get("type")
    approvals = turn.get("approval_policy")
    result.sandboxed = sandbox != "danger-full-access"
    if result.sandboxed:
        result.confinements["*"] = "Codex's sandbox"
    elif approvals == "untrusted":
        result.confinements["*"] = "Codex's approval of commands"
    result.allowing_lifts_sandbox = "*" in result.confinements
    if sandbox == "read-only":
        result.rules.append(CoarseRule("Codex's read-only sandbox", EDIT))
    if _denies_reads(turn):
        # A ready patch would show the model lines of a file that it may not read.
        result.rules.append(CoarseRule("Codex's permission profile", READ))
    if result.sandboxed or approvals != "never":
        for server in configured:
            if server.spec.get("default_tools_approval_mode") != "approve":
                result.unapproved.append(f"mcp__{server.key.replace('-', '_')}__*")


def _denies_reads(turn: Json) -> bool:
    file_system = as_object(as_object(turn.get("permission_profile")).get("file_system"))
    accesses = [as_object(entry).get("access") for entry in as_list(file_system.get("entries"))]
    return any(access not in ("read", "write") for access in accesses)


# The rules on commands.


@dataclass(eq=False, repr=False)
class _PrefixRule:
    path: str
    decision: str  # It is empty for a part of the file that we can't read.
    words: list[list[str]]  # The choices for each of a command's first words.


def _read_prefix_rules(path: str) -> list[_PrefixRule]:
    """Return the rules in a file of Starlark. Anything but a plain `prefix_rule` may forbid any command."""
    rules = []
    try:
        for statement in ast.parse(system.read_file(path) or b"").body:
            arguments = _prefix_rule_arguments(statement)
            words = [one_or_more(word) for word in arguments["pattern"]]
            rules.append(_PrefixRule(path, as_text(arguments.get("decision", "allow")), words))
    except (SyntaxError, ValueError, KeyError, TypeError):
        rules.append(_PrefixRule(path, "", []))
    return rules


def _prefix_rule_arguments(statement: ast.stmt) -> Json:
    """Return the arguments of a call of `prefix_rule` with literal keywords, or raise ValueError."""
    match statement:
        case ast.Expr(ast.Call(ast.Name("prefix_rule"), [], keywords)):
            return {keyword.arg or "": ast.literal_eval(keyword.value) for keyword in keywords}
    raise ValueError("not a plain prefix_rule")


def _command_rules(prefix_rules: list[_PrefixRule]) -> list[CommandRule]:
    rules = []
    for rule in prefix_rules:
        if rule.decision not in _KINDS:
            continue
        spell = partial(_spell_prefix_rule, rule.decision)
        for words in islice(product(*rule.words), _MAX_SPELLINGS):
            rules.append(CommandRule(_KINDS[rule.decision], " ".join([*words, "*"]), rule.path, spell))
    return rules


def _spell_prefix_rule(decision: str, pattern: str) -> str:
    words = encode(pattern.removesuffix("*").split(), for_people=True)
    return f'prefix_rule(pattern={words}, decision="{decision}")'
