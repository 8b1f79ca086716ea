"""Have Codex answer one prompt, with no tool, server, hook, instructions or memory.

Codex has no one flag for that. The user's config stays, since it may name the provider, and each thing that
it or Codex adds is turned off by a setting of its own.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from subprocess import CompletedProcess

from router.front.codec import Json, as_list, as_object, as_text, read_object
from router.front.request import Folders
from router.hosts.codex import settings
from router.hosts.common.headless import SYSTEM_PROMPT, Headless, NoAnswer, NotIsolated, Session, complaint_in
from router.hosts.common.settings import Files

# Each of these features brings a tool, runs a program or adds to the prompt.
_FEATURES = """agent_message_board apps artifact browser_use code_mode code_mode_only computer_use
    config_tools context_management current_time_reminder goals hooks image_generation memories multi_agent
    multi_agent_v2 plugins request_permissions_tool send_message_to_user_async shell_snapshot shell_tool
    skill_mcp_dependency_install sleep_tool standalone_web_search token_budget tool_suggest unified_exec
    view_image""".split()
# With the first, a shared server would outlive the run. With the second, a run without a network never ends.
_UNWANTED_FEATURES = ("daemon_auto_start", "unbounded_connection_retries")
_SETTINGS = (
    "agents.enabled=false",
    'approval_policy="never"',
    'developer_instructions=""',
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "notify=[]",
    "project_doc_max_bytes=0",
    "project_root_markers=[]",
    "skills.bundled.enabled=false",
    "skills.include_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    'web_search="disabled"',
)
# A model's entry in Codex's catalogue gives it tools, whatever the settings say. These values give it none.
_MODEL_WITHOUT_TOOLS: Json = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "shell_type": "disabled",
    "supports_search_tool": False,
    "tool_mode": None,
}
_EXEC = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules", "--sandbox=read-only")
_USERS_INSTRUCTIONS = ("AGENTS.md", "AGENTS.override.md")
# What Codex needs of its own folder to sign in, and to follow its organisation's settings.
_NEEDED_IN_HOME = (
    "auth.json",
    "config.toml",
    ".env",
    "managed_config.toml",
    "cloud-config-bundle-cache.json",
)
# Codex takes `$name` for an order to send the user's skill of that name.
_SKILL_MENTION = re.compile(r"\$(?=[\w:-])")


class CodexHeadless(Headless):
    PROGRAM = "codex"
    SIGN_IN = "codex login"
    SESSION_VARIABLES = ("CODEX_THREAD_ID", "CODEX_SESSION_ID")

    def answer(self, prompt: str, session: Session) -> str:
        _check_managed_settings(session.folders)
        _hide_users_instructions(session)
        # With no place to run commands in, Codex also offers no tool that works on files.
        session.variables["CODEX_EXEC_SERVER_URL"] = "none"
        instructions = session.scratch / "instructions.md"
        instructions.write_text(SYSTEM_PROMPT)
        flags = [f"--config={setting}" for setting in _SETTINGS]
        flags.append(f"--config=model_instructions_file={_quoted(instructions)}")
        flags += _features_off(session, flags)
        flags += _servers_off(session, flags)
        flags.append(f"--config=model_catalog_json={_quoted(_catalogue_without_tools(session, flags))}")
        return _answer_in(session.run([*_EXEC, *flags, "-"], _SKILL_MENTION.sub(r"\\u0024", prompt)))


def _answer_in(done: CompletedProcess[str]) -> str:
    """Return the last message among the events that Codex has printed, or raise NoAnswer."""
    answer = failure = ""
    for line in done.stdout.split("\n"):
        event = read_object(line.encode())
        item = as_object(event.get("item"))
        if item.get("type") == "agent_message":
            answer = as_text(item.get("text"))
        if event.get("type") == "turn.failed":
            failure = as_text(as_object(event.get("error")).get("message"))
    if done.returncode or failure:
        raise NoAnswer(failure or complaint_in(done))
    return answer


def _managed_files(folders: Folders, files: Files) -> list[str]:
    return settings.requirements(folders, files) + settings.managed_defaults(folders, files)


def _check_managed_settings(folders: Folders) -> None:
    """Raise NotIsolated if an administrator has set up anything that may outrank our settings."""
    files = Files()
    for name in _managed_files(folders, files):
        managed = files.read(name)
        if any(as_object(managed.get("hooks")).values()) or managed.get("notify"):
            raise NotIsolated(f"an administrator's hooks in {name} can't be turned off")
        if name == f"{settings.SYSTEM_FOLDER}/config.toml":
            continue  # This file holds only defaults.
        features = as_object(managed.get("features")) | as_object(managed.get("feature_requirements"))
        if pinned := [feature for feature in _FEATURES if features.get(feature)]:
            raise NotIsolated(f"{name} keeps the feature {pinned[0]} on")
    if files.unreadable:
        raise NotIsolated(f"{files.unreadable} can't be read, and may hold an administrator's hooks")


def _hide_users_instructions(session: Session) -> None:
    """Give Codex a folder of its own that lacks the user's AGENTS.md, which no setting turns off.

    Codex writes a renewed sign-in through the link to it. One in the system's keyring is found only from the
    real folder, so there the user's own AGENTS.md is sent.
    """
    home = Path(session.folders.host)
    if not session.folders.host or not any((home / name).exists() for name in _USERS_INSTRUCTIONS):
        return
    files = Files()
    configs = map(files.read, [str(home / "config.toml"), *_managed_files(session.folders, files)])
    if any(config.get("cli_auth_credentials_store", "file") != "file" for config in configs):
        return
    stand_in = session.scratch / "home"
    stand_in.mkdir()
    for name in _NEEDED_IN_HOME:
        if (home / name).exists():
            (stand_in / name).symlink_to(home / name)
    session.variables["CODEX_HOME"] = str(stand_in)


def _features_off(session: Session, flags: list[str]) -> list[str]:
    """Return the flags that turn the features off. Codex refuses a name that its version doesn't know."""
    listing = _output_of(session, ["features", "list", *flags])
    known = re.findall(r"^\S+", listing, re.MULTILINE)
    return [f"--disable={name}" for name in (*_FEATURES, *_UNWANTED_FEATURES) if name in known]


def _servers_off(session: Session, flags: list[str]) -> list[str]:
    """Return the flags that turn off each server that Codex lists."""
    entries = [f"{_quoted(name)}={{enabled=false}}" for name in _enabled_servers(session, flags)]
    if not entries:
        return []
    flag = f"--config=mcp_servers={{{','.join(entries)}}}"
    if left := _enabled_servers(session, [*flags, flag]):
        raise NotIsolated(f"its server {left[0]} can't be turned off")
    return [flag]


def _enabled_servers(session: Session, flags: list[str]) -> list[str]:
    servers = map(as_object, as_list(_json_from(session, "mcp list --json", flags)))
    return [as_text(server.get("name")) for server in servers if server.get("enabled")]


def _catalogue_without_tools(session: Session, flags: list[str]) -> Path:
    """Write a copy of Codex's catalogue in which no model has a tool, and return its path."""
    catalogue = as_object(_json_from(session, "debug models", flags))
    models = [as_object(model) | _MODEL_WITHOUT_TOOLS for model in as_list(catalogue.get("models"))]
    path = session.scratch / "models.json"
    path.write_text(json.dumps({"models": models}))
    return path


def _json_from(session: Session, command: str, flags: list[str]) -> object:
    try:
        return json.loads(_output_of(session, [*command.split(), *flags]))
    except ValueError:
        raise NotIsolated(f"`codex {command}` prints no JSON in this version") from None


def _output_of(session: Session, arguments: list[str]) -> str:
    """Return what a command prints that only reads Codex's settings."""
    done = session.run(arguments, "")
    if done.returncode:
        raise NoAnswer(complaint_in(done))
    return done.stdout


def _quoted(text: object) -> str:
    """Return a TOML string, which JSON's form of it is too."""
    return json.dumps(str(text), ensure_ascii=False)
