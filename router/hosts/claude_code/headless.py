"""Have Claude Code answer one prompt, with no tool, server, hook, instructions or memory."""

from __future__ import annotations

from router.front import system
from router.front.codec import Json, as_object
from router.front.hosts.claude_code import MOD_VARIABLE
from router.front.request import Folders
from router.hosts.claude_code import settings
from router.hosts.common.headless import SYSTEM_PROMPT, Headless, NoAnswer, NotIsolated, Session, complaint_in
from router.hosts.common.settings import Files, managed_preferences

# `--bare` would do much of this, but it also skips a subscriber's sign-in. The user's settings stay, since
# they may hold the sign-in or the provider, and safe mode turns off all that they add.
_ARGUMENTS = (
    "--print",
    "--safe-mode",
    "--tools=",
    "--strict-mcp-config",
    "--setting-sources=user",
    '--settings={"disableAllHooks": true}',
    "--disable-slash-commands",
    "--no-session-persistence",
    "--no-chrome",
    "--permission-mode=dontAsk",  # The user's default may be plan mode, in which the model writes a plan.
    "--output-format=text",
    f"--system-prompt={SYSTEM_PROMPT}",
)
_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # With this, no `@path` is expanded.
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_ADVISOR_TOOL": "1",
}
# By default, it tries a key that has been refused again and again for minutes.
_RETRIES = "3"


class ClaudeCodeHeadless(Headless):
    PROGRAM = "claude"
    SIGN_IN = "claude auth login"
    SESSION_VARIABLES = (
        "CLAUDECODE",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_MESSAGING_SOCKET",
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLAUDE_CODE_PLUGIN_DIRS",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_SSE_PORT",
        "CLAUDE_ENV_FILE",
        "CLAUDE_PROJECT_DIR",
        MOD_VARIABLE,
    )

    def answer(self, prompt: str, session: Session) -> str:
        _check_managed_settings(session.folders)
        session.variables |= _VARIABLES
        session.variables.setdefault("CLAUDE_CODE_MAX_RETRIES", _RETRIES)
        done = session.run(_ARGUMENTS, prompt)
        if done.returncode and "unknown option" in done.stderr:
            raise NotIsolated("this version is too old for that, and `claude update` gets a newer one")
        if done.returncode:
            raise NoAnswer(complaint_in(done))
        return done.stdout


def _check_managed_settings(folders: Folders) -> None:
    """Raise NotIsolated if an administrator has set up anything that no flag turns off."""
    for folder in settings.MANAGED_FOLDERS:
        if system.status(f"{folder}/managed-mcp.json"):
            raise NotIsolated(f"an administrator's servers in {folder}/managed-mcp.json can't be turned off")
    files = settings.SettingsFiles(folders)
    if files.unreadable.startswith(tuple(settings.MANAGED_FOLDERS)):
        raise NotIsolated(f"{files.unreadable} can't be read, and may hold an administrator's hooks")
    managed = {layer.path: layer.settings for layer in files.layers if layer.scope == "managed"}
    managed |= {path: Files().read(path) for path in managed_preferences("com.anthropic.claudecode")}
    for path, values in managed.items():
        if _may_run_hooks(values):
            raise NotIsolated(f"an administrator's hooks or plugins in {path} can't be turned off")


def _may_run_hooks(managed: Json) -> bool:
    if managed.get("policyHelper"):
        return True  # That program may give any settings.
    if managed.get("disableAllHooks") is True:
        return False
    return any(any(as_object(managed.get(key)).values()) for key in ("hooks", "enabledPlugins"))
