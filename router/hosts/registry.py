"""The setups of all hosts, by the name that `--host` takes. Commands look a host up here; hooks never do."""

from __future__ import annotations

from router.front.request import Folders
from router.hosts.claude_code.instructions import ClaudeCodeInstructions
from router.hosts.claude_code.setup import ClaudeCodeSetup
from router.hosts.codex.setup import CodexSetup
from router.hosts.common.instructions import Instructions
from router.hosts.common.setup import Setup
from router.hosts.copilot.setup import CopilotSetup
from router.hosts.gemini.setup import GeminiSetup

SETUPS: dict[str, Setup] = {
    setup.name: setup for setup in (ClaudeCodeSetup(), CodexSetup(), GeminiSetup(), CopilotSetup())
}
# A folder that has one of these files is a project, whichever host a command is for.
PROJECT_MARKS = (".claude/settings.json", ".claude/settings.local.json")


def instructions_of(setup: Setup, folders: Folders) -> Instructions:
    """Return a host's file of instructions in this project, which other hosts may read too."""
    if isinstance(setup, ClaudeCodeSetup):
        return ClaudeCodeInstructions(setup, SETUPS.values(), folders)
    return Instructions(setup, SETUPS.values(), folders)
