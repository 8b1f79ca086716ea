"""Install into Gemini CLI."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

from router.base import system
from router.base.codec import Json, as_texts
from router.engine.facts import LiveFacts
from router.hosts.common.checks import check_protections
from router.hosts.common.setup import TIMEOUT_SECONDS, LesserSetup
from router.hosts.common.trial import SAMPLE
from router.hosts.gemini import transcript
from router.hosts.gemini.settings import has_whole_sandbox, is_trusted, values
from router.hosts.gemini.view import View
from router.model.finding import ERROR, Finding
from router.model.folders import Folders
from router.model.request import Request
from router.reports.replay import TranscriptFormat

_NAME = "tool-router"
_CONTAINERS = ("docker", "podman")


class GeminiSetup(LesserSetup):
    TITLE = "Gemini CLI"
    INSTRUCTIONS_FILE = View.instructions_file
    TRANSCRIPT: TranscriptFormat = transcript
    name = "gemini"
    allows_comments = True
    events = ("BeforeTool", "AfterTool", "SessionStart", "BeforeAgent")

    def hooks_path(self, folders: Folders, scope: str) -> Path:
        return Path(folders.host if scope == "user" else f"{folders.project}/.gemini", "settings.json")

    def entry(self, command: str) -> Json:
        return {
            "hooks": [
                {"name": _NAME, "type": "command", "command": command, "timeout": TIMEOUT_SECONDS * 1000}
            ]
        }

    def sample(self, folders: Folders) -> tuple[Json, dict[str, str]]:
        return {
            "cwd": folders.project,
            "tool_name": "run_shell_command",
            "tool_input": {"command": SAMPLE},
        }, {}

    def after_install(self, folders: Folders, scope: str) -> str:
        limit = "Gemini runs them in a folder that you trust, and only when it starts there."
        return limit if scope == "project" else ""

    def transcripts(self, folders: Folders) -> list[Path]:
        marks = Path(folders.host, "tmp").glob("*/.project_root")
        here = (
            mark.parent
            for mark in marks
            if (system.read_file(str(mark)) or b"").strip() == folders.project.encode()
        )
        return sorted(path for folder in here for path in (folder / "chats").rglob("*.jsonl"))

    def check_host(self, facts: LiveFacts, scopes: list[str]) -> Iterator[Finding]:
        request = facts.request
        disabled = [name for each in values(request, "hooksConfig", "disabled") for name in as_texts(each)]
        if values(request, "hooksConfig", "enabled")[-1:] == [False] or _NAME in disabled:
            yield Finding(ERROR, "hooksConfig turns the hooks off", "change it in Gemini's settings")
        if not is_trusted(request):
            yield Finding(ERROR, "Gemini doesn't trust this folder", "start `gemini` there, and trust it")
        if scopes == ["project"] and request.cwd != request.folders.project:
            yield Finding(
                ERROR,
                f"a session that starts in this folder won't load the hooks of {request.folders.project}",
                "start Gemini there, or install with --scope user",
            )
        if has_whole_sandbox(request):
            yield from _check_sandbox(request)
        yield from check_protections(facts)


def _check_sandbox(request: Request) -> Iterator[Finding]:
    """The sandbox is a container, or on macOS by default Seatbelt, which limits where we may write."""
    chosen = str([request.environment("GEMINI_SANDBOX") or values(request, "tools", "sandbox")[-1:]])
    if sys.platform != "darwin" or any(name in chosen for name in _CONTAINERS):
        yield Finding(
            ERROR,
            "Gemini runs in a container, which doesn't hold your install of tool-router",
            "install tool-router in the sandbox's image, or use security.toolSandboxing in its place",
        )
    elif not Path(request.folders.state).is_relative_to(Path(request.folders.home, ".cache")):
        yield Finding(
            ERROR,
            f"Gemini's sandbox lets no hook write to {request.folders.state}, so redirects are only advice",
            "set TOOL_ROUTER_HOME to ~/.cache/tool-router, which the sandbox allows",
        )
