"""Install into Codex, and see whether it trusts our hooks. Only the user may grant that trust."""

from __future__ import annotations

import json
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

from router.facts.live import LiveFacts
from router.front.calls import BASH
from router.front.codec import Json, as_list, as_object, read_object
from router.front.hosts.codex import HOST
from router.front.request import Folders
from router.hosts.codex import settings as managed
from router.hosts.codex.headless import CodexHeadless
from router.hosts.codex.settings import is_trusted, main_checkout, user_config
from router.hosts.codex.view import CodexView, transcript
from router.hosts.common.hook_file import HookFile
from router.hosts.common.settings import Files, hooks_on, is_ours
from router.hosts.common.setup import CHECK_TIMEOUT_SECONDS, SAMPLE_COMMAND, Setup, started_in
from router.model.setup import ERROR, OK, WARNING, Finding

_HOW_TO_TRUST = "start `codex` in the project, and trust them when it asks or under /hooks"


class CodexSetup(Setup):
    host = HOST
    TITLE = "Codex"
    INSTRUCTIONS_FILE = CodexView.instructions_file
    INSTRUCTION_SOURCES = (INSTRUCTIONS_FILE, "AGENTS.override.md")
    HEADLESS = CodexHeadless()
    TRANSCRIPT = transcript
    EVENTS = ("PreToolUse", "PostToolUse", "SessionStart", "SubagentStart", "UserPromptSubmit")

    def hook_file(self, folders: Folders, scope: str) -> HookFile:
        if scope == "user":
            return HookFile(Path(folders.host, "hooks.json"))
        return HookFile(Path(folders.project, ".codex", "hooks.json"))

    def sample_payloads(self, folders: Folders) -> dict[str, Json]:
        payload = {"cwd": folders.project, "tool_name": BASH, "tool_input": {"command": SAMPLE_COMMAND}}
        return {"PreToolUse": payload}

    def after_install(self, folders: Folders, scope: str) -> str:
        advice = f"Codex runs hooks only once you trust them: {_HOW_TO_TRUST}."
        if scope == "project" and (main := main_checkout(folders.project)):
            advice += f" In a worktree it loads the main checkout's hooks, so install them in {main} too."
        return advice

    def transcripts(self, folders: Folders) -> list[Path]:
        return started_in(
            folders.project, Path(folders.host, "sessions").rglob("rollout-*.jsonl"), transcript
        )

    def check_host(self, facts: LiveFacts) -> Iterator[Finding]:
        folders = facts.request.folders
        scopes = self.installed_scopes(folders)
        yield _obstacle(folders, scopes) or self._check_trust(folders, scopes)

    def _check_trust(self, folders: Folders, scopes: list[str]) -> Finding:
        untrusted = Finding(ERROR, "Codex doesn't trust the hooks yet, and skips them", _HOW_TO_TRUST)
        hooks = _hooks_as_codex_sees_them(folders)
        if hooks is None:
            # Codex's config shows whether it has ever trusted a hook of this file, but not in which version.
            trusted_keys = as_object(as_object(user_config(folders, Files()).get("hooks")).get("state"))
            our_files = tuple(f"{self.hook_file(folders, scope).path}:" for scope in scopes)
            if any(key.startswith(our_files) for key in trusted_keys):
                problem = "whether Codex trusts the hooks as they are is not known"
                return Finding(WARNING, problem, "put `codex` on PATH")
            return untrusted
        trusted = [
            hook for hook in hooks if hook.get("trustStatus") == "trusted" and hook.get("enabled", True)
        ]
        if len({hook.get("eventName") for hook in trusted}) == len(self.EVENTS):
            return Finding(OK, "Codex trusts the hooks")
        return untrusted


def _obstacle(folders: Folders, scopes: list[str]) -> Finding | None:
    """Return the reason why Codex won't even load the hooks of these scopes, if there is one."""
    files = Files()
    for name in managed.requirements(folders, files):
        if files.read(name).get("allow_managed_hooks_only"):
            fix = "ask your administrator to allow ours"
            return Finding(ERROR, f"{name} allows only administrators' hooks", fix)
    if scopes != ["project"]:
        return None
    if main := main_checkout(folders.project):
        loaded = hooks_on(files.read(f"{main}/.codex/hooks.json"), "PreToolUse")
        if not any(map(is_ours, loaded)):
            return Finding(
                ERROR,
                f"in this worktree Codex loads the hooks of the main checkout, {main}, which lacks ours",
                "run `tool-router install-hooks --host codex` there, or here with --scope user",
            )
    if not is_trusted(folders):
        return Finding(ERROR, "Codex doesn't trust this project", "start `codex` there, and trust it")
    return None


def _hooks_as_codex_sees_them(folders: Folders) -> list[Json] | None:
    """Return what Codex's app server says about each of our hooks, or None if it can't be asked."""
    try:
        with subprocess.Popen(
            ["codex", "app-server"],
            cwd=folders.project,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        ) as server:
            watchdog = threading.Timer(CHECK_TIMEOUT_SECONDS, server.kill)
            watchdog.start()
            try:
                _ask(server, 0, "initialize", {"clientInfo": {"name": "tool-router", "version": "1"}})
                result = _ask(server, 1, "hooks/list", {"cwds": [folders.project]})
            finally:
                watchdog.cancel()
                server.terminate()
    except OSError:
        return None
    places = as_list(result.get("data"))
    if not places:
        return None
    hooks = [as_object(hook) for place in places for hook in as_list(as_object(place).get("hooks"))]
    return [hook for hook in hooks if is_ours(hook)]


def _ask(server: subprocess.Popen[bytes], request_id: int, method: str, params: Json) -> Json:
    """Send the app server a request and return its result, which is empty if the server ends first."""
    assert server.stdin and server.stdout
    request = {"id": request_id, "method": method, "params": params}
    server.stdin.write(f"{json.dumps(request)}\n".encode())
    for line in server.stdout:
        reply = read_object(line)
        if reply.get("id") == request_id:
            return as_object(reply.get("result"))
    return {}
