"""Add to and remove from a top-level list of a config's text, keeping its comments and layout."""

from __future__ import annotations

import json
from collections.abc import Callable

from router.base.codec import as_list
from router.config.textfile import TextFile, blanked
from router.install.json_edit import rewrite


def with_item(text: str, key: str, item: object, line_end: str) -> str:
    """`text` is a valid config, or blank."""
    if not blanked(text).strip():
        text = rewrite(text, {"version": 1}, line_end)
    config = json.loads(blanked(text))
    return rewrite(text, config | {key: [*as_list(config.get(key)), item]}, line_end, is_compact=True)


def without_items(text: str, key: str, is_unwanted: Callable[[object], bool]) -> str:
    config = json.loads(blanked(text).strip() or "{}")
    items = as_list(config.get(key))
    kept = [item for item in items if not is_unwanted(item)]
    if kept == items:
        return text
    return rewrite(text, config | {key: kept}, TextFile(text).line_end, is_compact=True)
