"""Keep a user's text from being read as anything but text, in a file of instructions.

Hosts take `@path` for an order to send that file to the model, and they read each other's files.
No one escape holds in all of them. One ignores a backslash before the `@`. Others look inside a code span,
though there only for an `@` after white space.
"""

from __future__ import annotations

import re

# Nothing in such a text can hide a backtick, as a tag or a link can, so all hosts find the same code spans.
_PLAIN_SPANS = re.compile(r"(?:[^`\\<\]]|\\[^`]|\](?![(\[])|`[^`\n]++`(?!`))*+")
# No host imports from the middle of a word, as in `pkg@2`, or takes a lone `@` for a path.
_AT_SIGN = re.compile(r"(?<![A-Za-z0-9])@(?! |$)")
_MENTION = re.compile(r"(?<![A-Za-z0-9`\\])@[\w./~-]*[\w/](?![\w./~-]*[`@])")
_AFTER_SPACE = re.compile(r"(?<=[^!-~])@")
_ENTITY = "&#64;"


def one_line(text: str) -> str:
    """Text that can't start a block of its own, or pass for one of our markers."""
    return " ".join(text.split()).replace("<!--", "&lt;!--")


def without_imports(block: str) -> str:
    """A paragraph, a table or a list's item, in which no host finds an import."""
    if not _PLAIN_SPANS.fullmatch(block):
        return _AT_SIGN.sub(_ENTITY, block)
    # From here on, every second part is inside a code span. A shell reads `\@` there as `@`.
    parts = _MENTION.sub(_as_code, block).split("`")
    parts[0::2] = [_AT_SIGN.sub(_ENTITY, part) for part in parts[0::2]]
    parts[1::2] = [_AFTER_SPACE.sub(r"\\@", part) for part in parts[1::2]]
    return "`".join(parts)


def _as_code(mention: re.Match[str]) -> str:
    is_code = mention.string.count("`", 0, mention.start()) % 2 == 1
    return mention[0] if is_code else f"`{mention[0]}`"
