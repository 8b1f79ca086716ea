"""Advise a temp script when inline code has failed on its quoting."""

from __future__ import annotations

from router.base.paths import basename
from router.config.compiled import BUILT_IN_ROUTES
from router.state.memory import MAX_ENTRIES
from router.state.store import add_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.world import World

_ROUTE = BUILT_IN_ROUTES["adhoc-exec"]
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


def quoting_advice(command: str, output: str, world: World) -> str:
    """Text that bash can't parse has no class, so this goes by the command's words."""
    words, error = command.split()[:200], output[:2000].lower()
    has_interpreter = any(basename(word).startswith(_INTERPRETERS) for word in words)
    is_inline = has_interpreter and any(word in _INLINE_FLAGS for word in words)
    if not (is_inline and any(text in error for text in _QUOTING_ERRORS) and world.speaks(_ROUTE)):
        return ""
    from router.policy.adhoc import TEMP_SCRIPT, TEMP_SCRIPT_STEPS
    from router.policy.decision import HEALTHY

    tools = [rung["tool"] for rung in world.config["routes"][_ROUTE]["preferences"]]
    writers = [world.roster.standing(tool) for tool in tools if world.config.tool(tool)["role"] == "editor"]
    writer = next((standing.name for standing in writers if standing.state == HEALTHY), "")
    if not writer or not add_bounded(world.session["advised"], TEMP_SCRIPT, MAX_ENTRIES):
        return ""
    return (
        "tool-router: this inline code failed on its quoting. "
        f"{TEMP_SCRIPT_STEPS} {writer} can create the file."
    )
