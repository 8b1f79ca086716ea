"""How Claude Code starts our scripts."""

from __future__ import annotations

from router.hosts.claude_code.host import CALL_EVENTS, MOD_VARIABLE
from router.install.launcher import NOTICE, write_launcher
from router.model.folders import LAUNCHER, Folders

# Each event, and the name of its script in hooks/.
EVENTS = {
    "PreToolUse": "pre_tool_use",
    "PostToolUse": "post_tool_use",
    "PostToolUseFailure": "post_tool_use_failure",
    "PostToolBatch": "post_tool_batch",
    "SessionStart": "session_start",
    "SubagentStart": "subagent_start",
    "UserPromptSubmit": "user_prompt_submit",
}
_NOTICE_SCRIPT = """#!/bin/sh
# Tell the user, once, that the hooks have stopped because their environment's Python has changed.
[ -d {environment} ] && [ ! -e "$0.told" ] && [ -z "$COPILOT_CLI$CURSOR_VERSION" ] || exit 0
(umask 077; touch "$0.told") 2>/dev/null || exit 0
echo '{{"systemMessage": "tool-router: its Python has changed, so nothing is routed. Install it again."}}'
"""


def hook_command(event: str) -> str:
    """Silent when the install is missing. It sources nothing: a bad file would exit 2 and block."""
    gives_way = f'[ "${{{MOD_VARIABLE}:-no}}" = "$CLAUDE_PID" ] && exit 0; ' if event in CALL_EVENTS else ""
    return gives_way + _launch(event, tells=True)


def known_commands(event: str) -> list[str]:
    """With those that earlier releases have installed."""
    return [hook_command(event), _launch(event, tells=True), _launch(event, tells=False)]


def _launch(event: str, tells: bool) -> str:
    script = f'"$d/{EVENTS[event]}.py"'
    notice = f'[ -x "$d/{NOTICE}" ] && "$d/{NOTICE}"; ' if tells and event == "SessionStart" else ""
    return (
        f'd="${{CLAUDE_CONFIG_DIR:-$HOME/.claude}}{LAUNCHER}"; '
        f'[ -x "$d/bin/python" ] && [ -r {script} ] && exec "$d/bin/python" -I -S {script}; {notice}exit 0'
    )


def install_launcher(folders: Folders) -> None:
    write_launcher(folders, [*EVENTS.values(), "plugin", "other_host"], _NOTICE_SCRIPT)
