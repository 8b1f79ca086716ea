"""The distiller replaces a tool's verbose JSON result with compact Markdown, and saves the original.

The engine calls `distill_result` for the tools that the config names. `_Pruner` first takes out the noise,
and the functions at the end of this file write what is left as Markdown.
"""

from __future__ import annotations

from collections import Counter
from itertools import groupby
from typing import Any

from router.facts.live import LiveFacts
from router.front.calls import ToolCall, split_tool
from router.front.codec import Json, as_object, as_text, decode, encode
from router.front.words import words_of
from router.model.memory import LogRecord
from router.state.copies import save_copy

_MAX_CHARACTERS = 2 << 20  # A longer result could not be distilled within the hook's deadline.
_REST_OF_THE_PATH = 40  # The note about the saved copy takes about this much, besides its folder and name.

# The agent is told how many fields of each of these kinds were left out.
_EMPTY = "empty values"
_TIMESTAMPS = "timestamps"
_BOILERPLATE = "boilerplate fields"
_INTERNAL_IDS = "internal ids"
_SHORTENED = "ends of long descriptions"

# A field with one of these words in its name is kept whole.
_VITAL_WORDS = {"error", "warning", "cursor", "continuation"}
# An empty list under one of these keys is itself the answer: nothing was found.
_RESULT_KEYS = {"data", "results", "items", "matches"}
_TIMESTAMP_WORDS = set("created updated modified edited pushed generated fetched timestamp ts".split())
_BOILERPLATE_KEYS = set("$schema __typename __v _meta etag avatar avatar_url avatarurl gravatar_id".split())
_INTERNAL_ID_KEYS = set("versionid instanceid requestid traceid spanid correlationid internalid".split())
# These are internal only when the object has a plain `id` too.
_SECOND_ID_KEYS = {"_id", "uuid", "guid", "node_id"}
# For each key that holds a label, these are the keys whose value it may merely respell.
_LABELS = {"displayName": ("name",), "label": ("value", "name"), "name": ("value",), "title": ("name",)}
_MAX_DESCRIPTION = 200

_MAX_INLINE = 240
_SHORTEST_COUNTED_ITEM = 10
_NEEDS_QUOTES = set(',;|[]{}\n\r"')


def distill_result(call: ToolCall, result: object, facts: LiveFacts) -> tuple[object, list[LogRecord]]:
    """Return the distilled result and the records to log, or None and no records to leave it as it is.

    The new result has the shape of the old one, which is either a text or a list of content blocks.
    """
    if not isinstance(result, list):
        original = as_text(result)
        if text := _distill_and_save(call, original, facts):
            return text, [_log_record(call, original, text)]
        return None, []
    blocks = list(result)
    records = []
    for index, block in enumerate(map(as_object, result)):
        original = as_text(block.get("text"))
        if text := _distill_and_save(call, original, facts):
            blocks[index] = block | {"text": text}
            records.append(_log_record(call, original, text))
    if not records:
        return None, []
    return blocks, records


def _log_record(call: ToolCall, original: str, text: str) -> LogRecord:
    return {"event": "distill", "id": call.id, "tool": call.tool, "before": len(original), "after": len(text)}


def _distill_and_save(call: ToolCall, original: str, facts: LiveFacts) -> str | None:
    """Return the distilled text with the path of the saved original, or None if that would be no shorter."""
    text = distill(original)
    if not text:
        return None
    # The originals have a folder of their own, so that they never push out a remote object's saved copy.
    folder = f"{facts.copies_folder()}-distilled"
    name = "".join(letter for letter in split_tool(call.tool)[1] if letter.isalnum() or letter in "-_")
    if len(text) + len(folder) + len(name) + _REST_OF_THE_PATH >= len(original):
        return None
    try:
        path = save_copy(folder, name, original, facts.request.clock.now)
    except OSError:
        return None  # We leave nothing out unless the agent can get it back.
    return f"{text} Original: {path}"


def distill(text: str) -> str | None:
    """Return Markdown with a note of what it leaves out, or None if `text` is not a JSON object or list."""
    if len(text) > _MAX_CHARACTERS or not text.lstrip().startswith(("{", "[")):
        return None
    pruner = _Pruner()
    try:
        body = "\n".join(_block(pruner.prune(decode(text)), margin=""))
    except (ValueError, RecursionError):
        return None
    left_out = ", ".join(f"{kind} ({count})" for kind, count in pruner.left_out.items())
    return f"{body}\n\ntool-router left out: {left_out or 'nothing'}."


class _Pruner:
    """Takes the noise out of a JSON value, and counts what it took in `left_out`."""

    def __init__(self) -> None:
        self.left_out: Counter[str] = Counter()

    def prune(self, value: Any, in_list: bool = False) -> Any:
        if isinstance(value, list):
            # No item is dropped, because the positions in a list may matter.
            return [self.prune(item, in_list=True) for item in value]
        if not isinstance(value, dict):
            return value
        kept = {}
        for key, item in value.items():
            words = words_of(key)
            noise = ""
            if _VITAL_WORDS.isdisjoint(words):
                noise = _kind_of_noise(key, words, item, siblings=value)
                if not noise:
                    item = self._prune_field(key, item, in_list)
            is_empty_answer = item == [] and key in _RESULT_KEYS and not in_list
            if item in (None, "", [], {}) and not is_empty_answer:
                noise = _EMPTY
            if noise:
                self.left_out[noise] += 1
            else:
                kept[key] = item
        return kept

    def _prune_field(self, key: str, value: Any, in_list: bool) -> Any:
        if key != "description" or not in_list:
            return self.prune(value, in_list)
        if not isinstance(value, str) or len(value) <= _MAX_DESCRIPTION * 1.5:
            return self.prune(value)
        # In a list, a description only helps to choose an item, and its start is enough for that.
        self.left_out[_SHORTENED] += 1
        start = " ".join(value.split())[:_MAX_DESCRIPTION]
        return start.rpartition(" ")[0] + " ..."


def _kind_of_noise(key: str, words: list[str], value: Any, siblings: Json) -> str:
    """Return which kind of noise a field is, or an empty string if it is worth keeping."""
    key_in_lower_case = key.lower()
    has_plain_id = "id" in siblings
    if _TIMESTAMP_WORDS.intersection(words) and _is_a_time(value):
        return _TIMESTAMPS
    if key_in_lower_case == "versionid" and not has_plain_id:
        return ""  # In a list of versions, this is the id that the next call needs.
    if "".join(words) in _INTERNAL_ID_KEYS or (key_in_lower_case in _SECOND_ID_KEYS and has_plain_id):
        return _INTERNAL_IDS
    is_url_template = key_in_lower_case.endswith("_url") and isinstance(value, str) and "{" in value
    if key_in_lower_case in _BOILERPLATE_KEYS or is_url_template or _repeats_a_sibling(key, value, siblings):
        return _BOILERPLATE
    return ""


def _is_a_time(value: Any) -> bool:
    """Return whether the value looks like an ISO date or a Unix time."""
    if isinstance(value, str):
        return value[:4].isdigit() and value[4:5] == "-" and len(value) <= 35
    return isinstance(value, int | float) and value > 1e9


def _repeats_a_sibling(key: str, value: Any, siblings: Json) -> bool:
    """Return whether the field is a label that only respells the name or the value beside it."""
    if not isinstance(value, str):
        return False
    if key == "description":
        return value == siblings.get("displayName")
    if key == "name" and "id" in siblings:
        return False
    others = [siblings.get(name) for name in _LABELS.get(key, ())]
    return any(isinstance(other, str) and words_of(other) == words_of(value) for other in others)


def _block(value: Any, margin: str) -> list[str]:
    """Return the lines of Markdown for a value: a table for a list of objects, and bullets otherwise."""
    if isinstance(value, dict):
        return [line for key, item in value.items() for line in _bullet(f"{key}:", item, margin)]
    if not isinstance(value, list):
        return [margin + _inline(value)]
    if _is_list_of_objects(value):
        return _table(value, margin)
    return [line for item in value for line in _bullet("", item, margin)]


def _is_list_of_objects(items: list[Any]) -> bool:
    return len(items) > 1 and all(isinstance(item, dict) for item in items)


def _keys_of(rows: list[Json]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def _bullet(label: str, value: Any, margin: str) -> list[str]:
    if isinstance(value, str) and "\n" not in value and value == value.strip():
        return [f"{margin}- {label} {value}"]
    line = _inline(value)
    if len(line) <= _MAX_INLINE or not isinstance(value, dict | list):
        return [f"{margin}- {label} {line}"]
    return [f"{margin}- {label}", *_block(value, margin + "  ")]


def _table(rows: list[Json], margin: str) -> list[str]:
    """Return a Markdown table. The fields that are the same in every row are given once, above it."""
    # The values are compared as text, because 1 == True.
    shared = {
        key: value for key, value in rows[0].items() if len({repr(row.get(key, ...)) for row in rows}) == 1
    }
    lines = []
    if shared:
        lines.append(f"{margin}all {len(rows)}: {_inline(shared)}")
    keys = [key for key in _keys_of(rows) if key not in shared]
    if not keys:
        return lines
    # A field that few rows have would be a column of blanks, so such fields share a last column.
    columns = [key for key in keys if 4 * sum(key in row for row in rows) >= len(rows)]
    header = list(columns)
    if len(columns) < len(keys):
        header.append("other")
    lines.append(margin + _table_line(header))
    lines.append(margin + _table_line(["-"] * len(header)))
    for row in rows:
        cells = [_cell(row, key, missing="") for key in columns]
        others = {key: value for key, value in row.items() if key not in columns and key not in shared}
        if others:
            cells.append(_inline(others))
        elif len(cells) < len(header):
            cells.append("")
        lines.append(margin + _table_line(cells))
    return lines


def _cell(row: Json, key: str, missing: str) -> str:
    if key not in row:
        return missing
    return _inline(row[key])


def _table_line(cells: list[str]) -> str:
    return "|" + "|".join(cell.replace("|", "\\|") for cell in cells) + "|"


def _inline(value: Any) -> str:
    """Return a value on one line, with quotes only where it would be ambiguous without them."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return _inline_table(value) or _inline_list(value)
    if isinstance(value, str) and value and value == value.strip() and _NEEDS_QUOTES.isdisjoint(value):
        return value
    return encode(value, for_people=True)


def _inline_table(rows: list[Any]) -> str:
    """Return similar objects in the form `name/size[a, 1; b, 2]`, or an empty string for any other list."""
    if not _is_list_of_objects(rows):
        return ""
    keys = _keys_of(rows)
    filled_cells = sum(len(row) for row in rows)
    if 2 * filled_cells <= len(keys) * len(rows):
        return ""
    lines = [", ".join(_cell(row, key, missing="-") for key in keys) for row in rows]
    return f"{'/'.join(keys)}[{'; '.join(lines)}]"


def _inline_list(items: list[Any]) -> str:
    """Return a list on one line. A long item that repeats is given once, with its count."""
    parts = []
    for text, run in groupby(map(_inline, items)):
        count = len(list(run))
        if count > 1 and len(text) >= _SHORTEST_COUNTED_ITEM:
            parts.append(f"{text} (x{count})")
        else:
            parts += [text] * count
    return f"[{', '.join(parts)}]"
