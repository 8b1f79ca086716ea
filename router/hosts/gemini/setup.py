"""Install into Gemini CLI."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from router.base import system
from router.base.codec import Json, as_texts
from router.engine.facts import LiveFacts
from router.hosts.common.setup import TIMEOUT_SECONDS, LesserSetup
from router.hosts.common.trial import SAMPLE
from router.hosts.gemini import transcript
from router.hosts.gemini.settings import is_trusted, values
from router.hosts.gemini.view import View
from router.model.finding import ERROR, Finding
from router.model.folders import Folders
from router.reports.replay import TranscriptFormat

_NAME = "tool-router"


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
