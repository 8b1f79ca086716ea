"""Install into Copilot CLI, in a file of our own among its hooks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from router.base import system
from router.base.codec import Json, read_object
from router.engine.facts import LiveFacts
from router.hosts.common.checks import check_protections
from router.hosts.common.settings import Files
from router.hosts.common.setup import TIMEOUT_SECONDS, LesserSetup
from router.hosts.common.trial import SAMPLE
from router.hosts.copilot import transcript
from router.hosts.copilot.managed import managed_settings
from router.hosts.copilot.settings import is_trusted, sandbox_source, settings_paths
from router.hosts.copilot.view import View
from router.model.finding import ERROR, Finding
from router.model.folders import Folders
from router.reports.replay import TranscriptFormat


class CopilotSetup(LesserSetup):
    TITLE = "Copilot CLI"
    INSTRUCTIONS_FILE = View.instructions_file
    TRANSCRIPT: TranscriptFormat = transcript
    name = "copilot"
    events = ("preToolUse", "postToolUse", "postToolUseFailure", "sessionStart", "userPromptSubmitted")
    head = {"version": 1}

    def hooks_path(self, folders: Folders, scope: str) -> Path:
        return Path(
            folders.host if scope == "user" else f"{folders.project}/.github", "hooks", "tool-router.json"
        )

    def entry(self, command: str) -> Json:
        return {"type": "command", "bash": command, "timeoutSec": TIMEOUT_SECONDS}

    def sample(self, folders: Folders) -> tuple[Json, dict[str, str]]:
        payload = {
            "sessionId": "check",
            "cwd": folders.project,
            "toolName": "bash",
            "toolArgs": {"command": SAMPLE},
        }
        return payload, {"COPILOT_CLI": "1"}

    def install_launcher(self, folders: Folders) -> None:
        super().install_launcher(folders)
        if folders.state:
            # A hook that finds this folder knows that it is in no sandbox that throws its writes away.
            with suppress(OSError):
                system.make_folder(folders.project_state)

    def after_install(self, folders: Folders, scope: str) -> str:
        return "Copilot runs them in a folder that you trust." if scope == "project" else ""

    def transcripts(self, folders: Folders) -> list[Path]:
        def is_here(path: Path) -> bool:
            with path.open("rb") as file:
                return Path(transcript.cwd_in(read_object(file.readline()))).is_relative_to(folders.project)

        return sorted(filter(is_here, Path(folders.host, "session-state").glob("*/events.jsonl")))

    def check_host(self, facts: LiveFacts, scopes: list[str]) -> Iterator[Finding]:
        folders = facts.request.folders
        if scopes == ["project"] and not is_trusted(folders):
            yield Finding(ERROR, "Copilot doesn't trust this folder", "start `copilot` there, and trust it")
        if any(Files().read(path).get("disableAllHooks") is True for path in settings_paths(folders)):
            yield Finding(ERROR, "disableAllHooks is set", "remove it from your settings")
        for path, settings in managed_settings(facts.request, Files()).items():
            if settings.get("allowManagedHooksOnly"):
                yield Finding(
                    ERROR, f"{path} allows only administrators' hooks", "ask your administrator to allow ours"
                )
        if source := sandbox_source(facts.request, Files()):
            yield Finding(
                ERROR,
                f"{source} turns on Copilot's sandbox. Hooks run inside it, where they can't see Copilot's "
                "flags and rules, so nothing is redirected",
                f"keep the sandbox and rely on {self.INSTRUCTIONS_FILE}, or set sandbox.enabled to false",
            )
        yield from check_protections(facts)
