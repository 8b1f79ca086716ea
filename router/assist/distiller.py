"""Replace a verbose JSON result with compact Markdown, and keep the untouched original."""

from __future__ import annotations

from router.assist.markdown import to_markdown
from router.assist.pruning import Pruner
from router.base.codec import as_object, decode
from router.cloud.copies import save_copy
from router.config.compiled import split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.call import ToolCall
    from router.world import World

_MAX_CHARACTERS = 2 << 20  # more could not be distilled within the hook's deadline


def distill(text: str) -> str | None:
    """The Markdown and a note of what it leaves out; None when `text` is no JSON object or list."""
    if len(text) > _MAX_CHARACTERS or not text.lstrip().startswith(("{", "[")):
        return None
    pruner = Pruner()
    try:
        body = to_markdown(pruner.prune(decode(text)))
    except (ValueError, RecursionError):
        return None
    left_out = ", ".join(f"{kind} ({count})" for kind, count in pruner.left_out.items())
    return f"{body}\n\ntool-router left out: {left_out or 'nothing'}."


def distill_result(call: ToolCall, response: object, world: World) -> object:
    """The result in the shape in which it came, or None to leave it as it is."""
    blocks = response if isinstance(response, list) else [{"type": "text", "text": response}]
    distilled = [_distill_block(call, as_object(block), world) or block for block in blocks]
    if distilled == blocks:
        return None
    return distilled if isinstance(response, list) else distilled[0]["text"]


def _distill_block(call: ToolCall, block: dict[str, object], world: World) -> dict[str, object] | None:
    original = block.get("text")
    folder = f"{world.copies_folder()}-distilled"  # apart, so that these never push out a saved copy
    name = "".join(letter for letter in split_tool(call.tool)[1] if letter.isalnum() or letter in "-_")
    if not isinstance(original, str) or not (text := distill(original)):
        return None
    if len(text) + len(folder) + len(name) + 40 >= len(original):
        return None
    try:
        text += f" Original: {save_copy(folder, name, original, world.now)}"
    except OSError:
        return None  # nothing may be left out that can't be got back
    world.log("distill", id=call.id, tool=call.tool, before=len(original), after=len(text))
    return block | {"text": text}
