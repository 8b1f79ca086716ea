"""Quote the project's sentence in a rule's message.

The sentence and its file's name come from whoever wrote the repository, so both are made harmless first.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from router.model.config import Route

_MAX_QUOTE_LENGTH = 300
_MAX_NAME_LENGTH = 120
# A host may take `@path` for an order to send that file. None does so in the middle of a word, as in `pkg@2`.
_AT_SIGN = re.compile(r"(?<![A-Za-z0-9])@(?! |$)")
_WIDE_AT_SIGN = "\uff20"
# An agent uses what follows this label as the input of its next call.
_ARGUMENTS_LABEL = re.compile(r"(arguments) ?:", re.IGNORECASE)


def citation(route: Route) -> str:
    """Return the sentence that quotes a rule's source, or an empty string if the rule has none."""
    source = route["source"]
    if not source:
        return ""
    file = _harmless(source["file"], _MAX_NAME_LENGTH)
    quote = _harmless(source["quote"], _MAX_QUOTE_LENGTH)
    return f'From {file}: "{quote}"'


def _harmless(text: str, most: int) -> str:
    """Return a text as one short line that can't pass for a mention of a file, or for our suggested input."""
    visible = "".join(letter for letter in text if letter.isprintable() or letter.isspace())
    line = " ".join(visible.split())
    line = _AT_SIGN.sub(_WIDE_AT_SIGN, line)
    line = _ARGUMENTS_LABEL.sub(r"\1 -", line)
    if len(line) > most:
        return f"{line[:most].rstrip()}..."
    return line
