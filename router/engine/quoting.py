"""Advise a temp script when inline code has failed on its quoting."""

from __future__ import annotations

from router.base.paths import basename
from router.config.compiled import ADHOC_ROUTE
from router.model.kinds import HEALTHY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context

_INLINE_FLAGS = ("-c", "-e", "-p", "-r", "--eval", "eval")
_INTERPRETERS = ("python", "node", "ruby", "perl", "php", "deno", "bun")
_QUOTING_ERRORS = (
    "unexpected eof while looking for matching",
    "unterminated quoted string",
    "unterminated string",
    "unterminated f-string",
    "unterminated template",
    "unmatched '",
    'unmatched "',
    "syntax error near unexpected token",
    "unexpected character after line continuation",
    "invalid or unexpected token",
    "bad substitution",
    "event not found",
    "can't find string terminator",
)


def quoting_advice(command: str, output: str, context: Context) -> str:
    """Text that bash can't parse has no class, so this goes by the command's words."""
    words, error = command.split()[:200], output[:2000].lower()
    has_interpreter = any(basename(word).startswith(_INTERPRETERS) for word in words)
    is_inline = has_interpreter and any(word in _INLINE_FLAGS for word in words)
    if not (is_inline and any(text in error for text in _QUOTING_ERRORS)):
        return ""
    from router.engine.progress import note_advice
    from router.policy.adhoc import TEMP_SCRIPT, TEMP_SCRIPT_STEPS
    from router.policy.modes import may_speak

    if not may_speak(context.facts, ADHOC_ROUTE):
        return ""
    config, roster = context.config, context.facts.roster
    tools = [rung["tool"] for rung in config.routes[ADHOC_ROUTE]["preferences"]]
    writers = [roster.health_of(tool) for tool in tools if config.tool(tool)["role"] == "editor"]
    writer = next((health.name for health in writers if health.state == HEALTHY), "")
    if not writer or not note_advice(context.memory.session, TEMP_SCRIPT):
        return ""
    return (
        "tool-router: this inline code failed on its quoting. "
        f"{TEMP_SCRIPT_STEPS} {context.facts.host.spell(writer)} can create the file."
    )
