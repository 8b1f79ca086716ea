"""What commands need of Claude Code. This module is a `hosts.protocol.Setup`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from router.hosts.claude_code import transcript, view
from router.hosts.claude_code.checks import check_docs, check_install, check_tool, live_transport
from router.hosts.claude_code.hook_entries import installed_scopes, settings_change, unmatched_tools
from router.hosts.claude_code.instructions import docs_changes, has_section
from router.hosts.claude_code.launching import install_launcher
from router.hosts.claude_code.servers import configured_servers
from router.hosts.claude_code.settings import SettingsFiles
from router.model.folders import Folders
from router.model.request import Request
from router.model.server import Server
from router.reports.replay import TranscriptFormat

__all__ = [
    "FOLDER_HINT", "INSTRUCTIONS_FILE", "OTHER_TOOLS", "PROJECT_MARKS", "TITLE", "TRANSCRIPT",
    "after_install", "check_docs", "check_install", "check_tool", "docs_changes", "has_section",
    "install_launcher",
    "installed_scopes", "live_transport", "servers", "settings_change", "transcripts", "unmatched_tools",
]  # fmt: skip

TITLE = "Claude Code"
INSTRUCTIONS_FILE = view.INSTRUCTIONS_FILE
TRANSCRIPT: TranscriptFormat = transcript
FOLDER_HINT = "set HOME or CLAUDE_CONFIG_DIR"
PROJECT_MARKS: Sequence[str] = (".claude/settings.json", ".claude/settings.local.json")
OTHER_TOOLS: Sequence[str] = """Skill Task TodoWrite PowerShell EnterPlanMode ExitPlanMode TaskStop Workflow
    SendMessage TaskCreate TaskGet TaskList TaskUpdate TaskOutput CronCreate CronDelete CronList EnterWorktree
    ExitWorktree ListMcpResourcesTool ReadMcpResourceTool ScheduleWakeup TeamCreate TeamDelete""".split()


def transcripts(folders: Folders) -> list[Path]:
    name = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in folders.project)
    return sorted(path for path in Path(folders.host, "projects", name).rglob("*.jsonl") if path.is_file())


def after_install(folders: Folders, scope: str) -> str:
    return ""


def servers(request: Request) -> list[Server]:
    return configured_servers(SettingsFiles(request.folders), request.environment)
