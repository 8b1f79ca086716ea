"""Install into Copilot CLI, in a file of our own among its hooks, and check that it will run them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from router.facts.live import LiveFacts
from router.front import system
from router.front.codec import Json
from router.front.config import Config
from router.front.hosts.copilot import HOST
from router.front.request import Folders
from router.hosts.common.hook_file import HookFile
from router.hosts.common.settings import Files
from router.hosts.common.setup import HOOK_TIMEOUT_SECONDS, SAMPLE_COMMAND, Setup, started_in
from router.hosts.copilot.settings import is_trusted, managed_settings, sandbox_source, settings_paths
from router.hosts.copilot.view import CopilotView, transcript
from router.model.setup import ERROR, Finding


class CopilotSetup(Setup):
    host = HOST
    TITLE = "Copilot CLI"
    INSTRUCTIONS_FILE = CopilotView.instructions_file
    INSTRUCTION_SOURCES = (INSTRUCTIONS_FILE, ".github/instructions/")
    TRANSCRIPT = transcript
    EVENTS = ("preToolUse", "postToolUse", "postToolUseFailure", "sessionStart", "userPromptSubmitted")
    HOOK_VARIABLES = {"COPILOT_CLI": "1"}

    def hook_file(self, folders: Folders, scope: str) -> HookFile:
        folder = Path(folders.project, ".github")
        if scope == "user":
            folder = Path(folders.host)
        return HookFile(folder / "hooks" / "tool-router.json", required_keys={"version": 1})

    def entry(self, event: str, config: Config) -> Json:
        return {"type": "command", "bash": self.command(event), "timeoutSec": HOOK_TIMEOUT_SECONDS}

    def sample_payloads(self, folders: Folders) -> dict[str, Json]:
        payload = {
            "sessionId": "check",
            "cwd": folders.project,
            "toolName": "bash",
            "toolArgs": {"command": SAMPLE_COMMAND},
        }
        return {"preToolUse": payload}

    def install_launcher(self, folders: Folders) -> None:
        super().install_launcher(folders)
        if folders.state:
            # A hook that finds this folder knows that it is in no sandbox that throws its writes away.
            with suppress(OSError):
                system.make_folder(folders.project_state)

    def after_install(self, folders: Folders, scope: str) -> str:
        if scope == "project":
            return "Copilot runs them in a folder that you trust."
        return ""

    def transcripts(self, folders: Folders) -> list[Path]:
        paths = Path(folders.host, "session-state").glob("*/events.jsonl")
        return started_in(folders.project, paths, transcript)

    def check_host(self, facts: LiveFacts) -> Iterator[Finding]:
        folders = facts.request.folders
        if self.installed_scopes(folders) == ["project"] and not is_trusted(folders):
            yield Finding(ERROR, "Copilot doesn't trust this folder", "start `copilot` there, and trust it")
        if any(Files().read(path).get("disableAllHooks") is True for path in settings_paths(folders)):
            yield Finding(ERROR, "disableAllHooks is set", "remove it from your settings")
        for path, settings in managed_settings(facts.request, Files()).items():
            if settings.get("allowManagedHooksOnly"):
                fix = "ask your administrator to allow ours"
                yield Finding(ERROR, f"{path} allows only administrators' hooks", fix)
        if source := sandbox_source(facts.request, Files()):
            yield Finding(
                ERROR,
                f"{source} turns on Copilot's sandbox. Hooks run inside it, where they can't see Copilot's "
                "flags and rules, so nothing is redirected",
                f"keep the sandbox and rely on {self.INSTRUCTIONS_FILE}, or set sandbox.enabled to false",
            )
