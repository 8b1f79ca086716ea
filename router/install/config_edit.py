"""Add to and remove from a top-level list of a config's text, keeping its comments and layout."""

from __future__ import annotations

import json
from collections.abc import Callable

from router.base.codec import as_list
from router.config.textfile import TextFile, blanked
from router.install.json_edit import rewrite


def items_of(text: str, key: str) -> list[object]:
    """`text` is a valid config, or blank, here and below."""
    return as_list(json.loads(blanked(text).strip() or "{}").get(key))


def with_item(text: str, key: str, item: object, line_end: str) -> str:
    if not blanked(text).strip():
        text = rewrite(text, {"version": 1}, line_end)
    return _with_items(text, key, [*items_of(text, key), item], line_end)


def without_items(text: str, key: str, is_unwanted: Callable[[object], bool]) -> str:
    items = items_of(text, key)
    kept = [item for item in items if not is_unwanted(item)]
    if kept == items:
        return text
    return _with_items(text, key, kept, TextFile(text).line_end)


def _with_items(text: str, key: str, items: list[object], line_end: str) -> str:
    return rewrite(text, json.loads(blanked(text)) | {key: items}, line_end, is_compact=True)
