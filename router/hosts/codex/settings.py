"""Codex's config.toml, its rules and its sandbox."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_list, as_object, as_text, as_texts, encode
from router.base.paths import basename, is_inside, lineage
from router.hosts.codex import managed
from router.hosts.codex.transcript import source_of_response, turn_context
from router.hosts.codex.worktree import main_checkout
from router.hosts.common.account import login_shell
from router.hosts.common.protections import Protections, Rule
from router.hosts.common.settings import Files, Flags
from router.model.server import Server
from router.model.tools import BASH, EDIT, READ

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from router.base.codec import Json
    from router.config.compiled import Config
    from router.model.command_rule import CommandRule
    from router.model.folders import Folders
    from router.model.request import Request

_KINDS = {"allow": "allow", "prompt": "ask", "forbidden": "deny"}
_MOST_SPELLINGS = 100
# Codex runs commands in these login shells too. For one that it doesn't know, it picks bash or zsh.
_UNREAD_SHELLS = ("sh", "pwsh", "powershell")
_OTHER_SHELL = r"""[{,]\s*["']?shell\b["']?\s*(?:[,}]|:(?!\s*["'][\w/]*bash["']))"""


def user_config(folders: Folders, files: Files) -> Json:
    return files.read(f"{folders.host}/config.toml") if folders.host else {}


def is_trusted(folders: Folders) -> bool:
    projects = as_object(user_config(folders, Files()).get("projects"))
    project = projects.get(folders.project) or projects.get(main_checkout(folders.project))
    return as_object(project).get("trust_level") == "trusted"


def _project_folders(request: Request) -> list[str]:
    project = request.folders.project
    inside = [folder for folder in lineage(request.cwd) if is_inside(folder, project)]
    return [f"{folder}/.codex" for folder in inside or [project]]


def servers(request: Request) -> list[Server]:
    files = Files()
    found: dict[str, Server] = {}
    layers = [("user", user_config(request.folders, files))]
    layers += [("project", files.read(f"{folder}/config.toml")) for folder in _project_folders(request)]
    is_limited = any(
        "mcp_servers" in files.read(name) for name in managed.requirements(request.folders, files)
    )
    for scope, config in layers:
        for name, given in as_object(config.get("mcp_servers")).items():
            if scope == "project" and not is_trusted(request.folders):
                found.setdefault(name, Server(name, scope, _spec(as_object(given), request), "unapproved"))
                continue
            spec = (found[name].spec if name in found else {}) | _spec(as_object(given), request)
            found[name] = Server(name, scope, spec, "unclear" if is_limited else "on")
            if spec.get("enabled") is False:
                found[name].state = "disabled"
    return list(found.values())


def _spec(given: Json, request: Request) -> Json:
    if "url" not in given:
        return given
    headers = as_object(given.get("http_headers")) | {
        name: request.environment(as_text(variable))
        for name, variable in as_object(given.get("env_http_headers")).items()
    }
    if token := request.environment(as_text(given.get("bearer_token_env_var"))):
        headers["Authorization"] = f"Bearer {token}"
    return given | {"type": "http", "headers": headers}


def protections(request: Request, config: Config, configured: list[Server]) -> Protections:
    found, files = Protections(config), Files()
    folders = [request.folders.host, *_project_folders(request)]
    if main := main_checkout(request.folders.project):
        folders += [main + folder.removeprefix(request.folders.project) for folder in folders[1:]]
    paths = [
        path
        for folder in (managed.SYSTEM_FOLDER, *folders)
        for path in files.paths_in(f"{folder}/rules", ".rules")
    ]
    prefix_rules = [(path, *rule) for path in paths for rule in _prefix_rules(path)]
    found.rules = [Rule(path, BASH, words) for path, decision, words in prefix_rules if decision != "allow"]
    found.read_command_rules = lambda: _command_rules(prefix_rules)
    for name in managed.requirements(request.folders, files):
        found.rules += managed.required_rules(name, files.read(name))
    if basename(login_shell()) in _UNREAD_SHELLS:
        found.rules.append(Rule("the login shell, which is neither bash nor zsh,", BASH))
    if _picks_another_shell(source_of_response(request.caller.transcript)):
        found.rules.append(Rule("the call, which picks another shell than bash,", BASH))
    _note_hooks(found, request, folders, files)
    # A hook in a flag only keeps MCP tools from being named, so without a server the flags aren't read.
    if configured and not found.guard and _may_have_hooks(Flags(request.environment)):
        found.guard = "a hook in Codex's flags"
    found.unreadable = files.unreadable

    # The payload's mode says "bypass" even with the sandbox on, so only the transcript counts.
    turn = turn_context(request.caller.transcript)
    sandbox, approvals = as_object(turn.get("sandbox_policy")).get("type"), turn.get("approval_policy")
    found.sandboxed = sandbox != "danger-full-access"
    if found.sandboxed or approvals == "untrusted":
        found.allowing_lifts_sandbox = True
        found.confinements["*"] = "Codex's sandbox" if found.sandboxed else "Codex's approval of commands"
    if sandbox == "read-only":
        found.rules.append(Rule("Codex's read-only sandbox", EDIT))
    if _denies_reads(turn):
        # A ready patch would show the model lines of a file that it may not read.
        found.rules.append(Rule("Codex's permission profile", READ))
    if found.sandboxed or approvals != "never":
        found.unapproved = [
            f"mcp__{server.key.replace('-', '_')}__*"
            for server in configured
            if server.spec.get("default_tools_approval_mode") != "approve"
        ]
    return found


def _note_hooks(found: Protections, request: Request, folders: list[str], files: Files) -> None:
    own = [f"{folder}/{name}" for folder in folders for name in ("hooks.json", "config.toml")]
    own += files.paths_in(request.folders.host, ".config.toml")  # Any profile may be in use.
    outside = managed.requirements(request.folders, files) + managed.defaults(request.folders, files)
    outside += managed.plugin_holders(request.folders, list(map(files.read, own + outside)), files)
    found.note_hooks(files, own, outside, ("PreToolUse", "PermissionRequest"), ("PostToolUse",))


def _may_have_hooks(flags: Flags) -> bool:
    return not flags.is_known or any(each.startswith("hooks") for each in flags.values("-c", "--config"))


def _denies_reads(turn: Json) -> bool:
    entries = as_object(as_object(turn.get("permission_profile")).get("file_system")).get("entries")
    return any(as_object(entry).get("access") not in ("read", "write") for entry in as_list(entries))


def _picks_another_shell(source: str) -> bool:
    if "shell" not in source:
        return False
    import re

    return bool(re.search(_OTHER_SHELL, source))


def _prefix_rules(path: str) -> Iterator[tuple[str, list[list[str]]]]:
    """Each rule's decision, and the choices for each of its words.

    The files are Starlark. Anything but a plain `prefix_rule` may forbid any command.
    """
    import ast

    try:
        for statement in ast.parse(system.read_file(path) or b"").body:
            call = statement.value if isinstance(statement, ast.Expr) else None
            if not isinstance(call, ast.Call) or call.args or ast.unparse(call.func) != "prefix_rule":
                raise ValueError
            given = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
            words = [as_texts(word) or [as_text(word)] for word in given["pattern"]]
            yield as_text(given.get("decision", "allow")), words
    except (SyntaxError, ValueError, KeyError, TypeError):
        yield "", []


def _command_rules(prefix_rules: list[tuple[str, str, list[list[str]]]]) -> list[CommandRule]:
    from functools import partial
    from itertools import islice, product

    from router.model.command_rule import CommandRule

    return [
        CommandRule(_KINDS[decision], " ".join([*words, "*"]), path, partial(_spelled, decision))
        for path, decision, choices in prefix_rules
        for words in islice(product(*choices), _MOST_SPELLINGS)
        if decision in _KINDS
    ]


def _spelled(decision: str, pattern: str) -> str:
    words = encode(pattern.removesuffix("*").split(), for_people=True)
    return f'prefix_rule(pattern={words}, decision="{decision}")'
