"""Install into Codex, and see whether it trusts our hooks. Only the user may grant that."""

from __future__ import annotations

import json
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

from router.base.codec import Json, as_list, as_object, read_object
from router.engine.facts import LiveFacts
from router.hosts.codex import managed, transcript
from router.hosts.codex.settings import is_trusted, user_config
from router.hosts.codex.view import View
from router.hosts.codex.worktree import main_checkout
from router.hosts.common.checks import check_protections
from router.hosts.common.entries import hooks_on, is_ours
from router.hosts.common.settings import Files
from router.hosts.common.setup import TIMEOUT_SECONDS, LesserSetup
from router.hosts.common.trial import PATIENCE, SAMPLE
from router.model.finding import ERROR, OK, WARNING, Finding
from router.model.folders import Folders
from router.model.tools import BASH
from router.reports.replay import TranscriptFormat

_HOW_TO_TRUST = "start `codex` in the project, and trust them when it asks or under /hooks"


class CodexSetup(LesserSetup):
    TITLE = "Codex"
    INSTRUCTIONS_FILE = View.instructions_file
    TRANSCRIPT: TranscriptFormat = transcript
    name = "codex"
    events = ("PreToolUse", "PostToolUse", "SessionStart", "SubagentStart", "UserPromptSubmit")

    def hooks_path(self, folders: Folders, scope: str) -> Path:
        return Path(folders.host if scope == "user" else f"{folders.project}/.codex", "hooks.json")

    def entry(self, command: str) -> Json:
        return {"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]}

    def sample(self, folders: Folders) -> tuple[Json, dict[str, str]]:
        return {"cwd": folders.project, "tool_name": BASH, "tool_input": {"command": SAMPLE}}, {}

    def after_install(self, folders: Folders, scope: str) -> str:
        return f"Codex runs hooks only once you trust them: {_HOW_TO_TRUST}."

    def transcripts(self, folders: Folders) -> list[Path]:
        def is_here(path: Path) -> bool:
            with path.open("rb") as file:
                cwd = transcript.cwd_in(read_object(file.readline()))
            return Path(cwd).is_relative_to(folders.project)

        return sorted(filter(is_here, Path(folders.host, "sessions").rglob("rollout-*.jsonl")))

    def check_host(self, facts: LiveFacts, scopes: list[str]) -> Iterator[Finding]:
        folders, files = facts.request.folders, Files()
        yield from check_protections(facts)
        for name in managed.requirements(folders, files):
            if files.read(name).get("allow_managed_hooks_only"):
                yield Finding(
                    ERROR, f"{name} allows only administrators' hooks", "ask your administrator to allow ours"
                )
                return
        main = main_checkout(folders.project)
        if main and scopes == ["project"]:
            loaded = hooks_on(files.read(f"{main}/.codex/hooks.json"), self.events[0])
            if not any(map(is_ours, loaded)):
                yield Finding(
                    ERROR,
                    f"in this worktree Codex loads the hooks of the main checkout, {main}, which lacks ours",
                    "run `tool-router install-hooks --host codex` there, or here with --scope user",
                )
                return
        yield from self._check_trust(folders, scopes)

    def _check_trust(self, folders: Folders, scopes: list[str]) -> Iterator[Finding]:
        if scopes == ["project"] and not is_trusted(folders):
            yield Finding(ERROR, "Codex doesn't trust this project", "start `codex` there, and trust it")
            return
        hooks = _hooks_as_codex_sees_them(folders)
        if hooks is not None:
            trusted = [
                hook for hook in hooks if hook.get("trustStatus") == "trusted" and hook.get("enabled", True)
            ]
            if len({hook.get("eventName") for hook in trusted}) == len(self.events):
                yield Finding(OK, "Codex trusts the hooks")
                return
        else:
            state = as_object(as_object(user_config(folders, Files()).get("hooks")).get("state"))
            if any(
                key.startswith(f"{self.hooks_path(folders, scope)}:") for key in state for scope in scopes
            ):
                yield Finding(
                    WARNING, "whether Codex trusts the hooks as they are is not known", "put `codex` on PATH"
                )
                return
        yield Finding(ERROR, "Codex doesn't trust the hooks yet, and skips them", _HOW_TO_TRUST)


def _hooks_as_codex_sees_them(folders: Folders) -> list[Json] | None:
    """None when it can't be asked."""
    requests = [
        ("initialize", {"clientInfo": {"name": "tool-router", "version": "1"}}),
        ("hooks/list", {"cwds": [folders.project]}),
    ]
    pipe, reply = subprocess.PIPE, {}
    try:
        with subprocess.Popen(
            ["codex", "app-server"],
            cwd=folders.project,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        ) as server:
            watchdog = threading.Timer(PATIENCE, server.kill)
            watchdog.start()
            try:
                for number, (method, params) in enumerate(requests):
                    assert server.stdin and server.stdout
                    server.stdin.write(
                        f"{json.dumps({'id': number, 'method': method, 'params': params})}\n".encode()
                    )
                    reply = next(
                        (each for each in map(read_object, server.stdout) if each.get("id") == number), {}
                    )
            finally:
                watchdog.cancel()
                server.terminate()
    except OSError:
        return None
    places = as_list(as_object(reply.get("result")).get("data"))
    hooks = [as_object(hook) for place in places for hook in as_list(as_object(place).get("hooks"))]
    return [hook for hook in hooks if is_ours(hook)] if places else None
