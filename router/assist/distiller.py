"""Replace a verbose JSON result with compact Markdown, and keep the untouched original."""

from __future__ import annotations

from router.assist.markdown import to_markdown
from router.assist.pruning import Pruner
from router.base.codec import as_object, as_text, decode
from router.model.tools import split_tool
from router.state.copies import save_copy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.facts import LiveFacts
    from router.model.log import LogRecord
    from router.model.tools import ToolCall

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


def distill_result(call: ToolCall, result: object, facts: LiveFacts) -> tuple[object, list[LogRecord]]:
    """The result in the shape in which it came, or None to leave it as it is; and what to log."""
    blocks = result if isinstance(result, list) else [{"type": "text", "text": result}]
    distilled = list(blocks)
    records: list[LogRecord] = []
    for index, block in enumerate(map(as_object, blocks)):
        original = as_text(block.get("text"))
        if text := _distill_and_save(call, original, facts):
            distilled[index] = block | {"text": text}
            records.append(
                {
                    "event": "distill",
                    "id": call.id,
                    "tool": call.tool,
                    "before": len(original),
                    "after": len(text),
                }
            )
    if not records:
        return None, []
    return distilled if isinstance(result, list) else distilled[0]["text"], records


def _distill_and_save(call: ToolCall, original: str, facts: LiveFacts) -> str | None:
    folder = f"{facts.copies_folder()}-distilled"  # apart, so that these never push out a saved copy
    name = "".join(letter for letter in split_tool(call.tool)[1] if letter.isalnum() or letter in "-_")
    if not (text := distill(original)):
        return None
    if len(text) + len(folder) + len(name) + 40 >= len(original):
        return None
    try:
        text += f" Original: {save_copy(folder, name, original, facts.request.clock.now)}"
    except OSError:
        return None  # nothing may be left out that can't be got back
    return text
