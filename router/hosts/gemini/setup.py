"""Install into Gemini CLI's settings, and check that it will run our hooks."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

from router.facts.live import LiveFacts
from router.front import system
from router.front.codec import Json, as_texts
from router.front.config import Config
from router.front.hosts.gemini import HOST
from router.front.request import Folders, Request
from router.hosts.common.hook_file import HookFile
from router.hosts.common.setup import HOOK_TIMEOUT_SECONDS, SAMPLE_COMMAND, Setup
from router.hosts.gemini.settings import has_whole_sandbox, is_trusted, values
from router.hosts.gemini.view import GeminiView, transcript
from router.model.setup import ERROR, Finding

# Gemini's settings can turn a hook off by its name.
_HOOK_NAME = "tool-router"
_CONTAINERS = ("docker", "podman")


class GeminiSetup(Setup):
    host = HOST
    TITLE = "Gemini CLI"
    INSTRUCTIONS_FILE = GeminiView.instructions_file
    INSTRUCTION_SOURCES = (INSTRUCTIONS_FILE,)
    TRANSCRIPT = transcript
    EVENTS = ("BeforeTool", "AfterTool", "SessionStart", "BeforeAgent")

    def hook_file(self, folders: Folders, scope: str) -> HookFile:
        folder = Path(folders.project, ".gemini")
        if scope == "user":
            folder = Path(folders.host)
        return HookFile(folder / "settings.json", allows_comments=True)

    def entry(self, event: str, config: Config) -> Json:
        milliseconds = HOOK_TIMEOUT_SECONDS * 1000
        hook = {
            "name": _HOOK_NAME,
            "type": "command",
            "command": self.command(event),
            "timeout": milliseconds,
        }
        return {"hooks": [hook]}

    def sample_payloads(self, folders: Folders) -> dict[str, Json]:
        payload = {
            "cwd": folders.project,
            "tool_name": "run_shell_command",
            "tool_input": {"command": SAMPLE_COMMAND},
        }
        return {"BeforeTool": payload}

    def after_install(self, folders: Folders, scope: str) -> str:
        if scope == "project":
            return "Gemini runs them in a folder that you trust, and only when it starts there."
        return ""

    def transcripts(self, folders: Folders) -> list[Path]:
        paths: list[Path] = []
        for mark in Path(folders.host, "tmp").glob("*/.project_root"):
            project = system.read_file(str(mark)) or b""
            if project.strip() == folders.project.encode():
                paths += (mark.parent / "chats").rglob("*.jsonl")
        return sorted(paths)

    def check_host(self, facts: LiveFacts) -> Iterator[Finding]:
        request = facts.request
        project = request.folders.project
        are_all_off = values(request, "hooksConfig", "enabled")[-1:] == [False]
        is_ours_off = any(
            _HOOK_NAME in as_texts(names) for names in values(request, "hooksConfig", "disabled")
        )
        if are_all_off or is_ours_off:
            yield Finding(ERROR, "hooksConfig turns the hooks off", "change it in Gemini's settings")
        if not is_trusted(request):
            yield Finding(ERROR, "Gemini doesn't trust this folder", "start `gemini` there, and trust it")
        if self.installed_scopes(request.folders) == ["project"] and request.cwd != project:
            yield Finding(
                ERROR,
                f"a session that starts in this folder won't load the hooks of {project}",
                "start Gemini there, or install with --scope user",
            )
        if has_whole_sandbox(request):
            yield from _check_sandbox(request)


def _check_sandbox(request: Request) -> Iterator[Finding]:
    """Report what the sandbox keeps our hooks from doing.

    It is a container, or on macOS by default Seatbelt, which limits where we may write.
    """
    choice = request.environment("GEMINI_SANDBOX") or str(values(request, "tools", "sandbox")[-1:])
    if sys.platform != "darwin" or any(name in choice for name in _CONTAINERS):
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
