"""Add to and remove from a top-level list of a config's text, keeping its comments and layout."""

from __future__ import annotations

import json
import re
from collections.abc import Callable

from router.config.textfile import blanked

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")

Span = tuple[int, int]


def with_item(text: str, key: str, item: object, line_end: str) -> str:
    """`text` is a valid config, or blank."""
    if not (plain := blanked(text)).strip():
        lead = text.rstrip() and text.rstrip() + line_end
        text = lead + line_end.join(["{", '  "version": 1', "}", ""])
        plain = blanked(text)
    start = plain.index("{")
    members, end = _values(plain, start)
    found = _value_of(key, members, plain)
    if found and plain[found[0]] == "[":
        items, closer = _values(plain, found[0])
        return _appended(
            text,
            found[0],
            items[-1:],
            items[-1][0] if items else 0,
            closer,
            json.dumps(item, ensure_ascii=False),
            line_end,
        )
    written = json.dumps([item], ensure_ascii=False)
    last_key = members[-2][0] if members else 0
    if isinstance(item, dict) and (margin := _margin(text, last_key)) is not None and members:
        written = f"[{line_end}{margin * 2}{written[1:-1]}{line_end}{margin}]"
    if found:
        return text[: found[0]] + written + text[found[1] :]
    return _appended(text, start, members[-1:], last_key, end, f'"{key}": {written}', line_end)


def without_items(text: str, key: str, is_unwanted: Callable[[object], bool]) -> str:
    plain = blanked(text)
    found = _value_of(key, _values(plain, plain.index("{"))[0], plain) if plain.strip() else None
    items = _values(plain, found[0])[0] if found and plain[found[0]] == "[" else []
    at = next(
        (at for at, (start, end) in enumerate(items) if is_unwanted(json.loads(plain[start:end]))), None
    )
    if at is None:
        return text
    (start, end), bare = items[at], blanked(text, keeps_commas=True)
    comma = _comma_after(bare, end)
    comma = _comma_after(bare, items[at - 1][1]) if comma is None and at else comma
    cuts = [(start, end)]
    if comma is not None:
        cuts.append(
            (
                comma,
                comma
                + 1
                + ((comma >= end and text[comma + 1] == " ") or text[comma + 1 : comma + 3] == ' "'),
            )
        )
    for first, last in sorted(cuts, reverse=True):
        text = text[:first] + text[last:]
    start -= cuts[-1][1] - cuts[-1][0] if cuts[-1][0] < start else 0
    line_start, line_end = text.rfind("\n", 0, start) + 1, text.find("\n", start) + 1
    if line_end and not text[line_start:line_end].strip():
        text = text[:line_start] + text[line_end:]
    return without_items(text, key, is_unwanted)


def _values(plain: str, opener: int) -> tuple[list[Span], int]:
    """Where each key and value of the container stands, and where it closes."""
    spans, at = [], opener + 1
    while plain[at := _skip(plain, at)] not in "]}":
        spans.append((at, at := _DECODER.raw_decode(plain, at)[1]))
    return spans, at


def _skip(plain: str, at: int) -> int:
    return found.end() if (found := _GAP.match(plain, at)) else at


def _value_of(key: str, members: list[Span], plain: str) -> Span | None:
    pairs = zip(members[::2], members[1::2], strict=True)
    return next((value for (start, end), value in pairs if json.loads(plain[start:end]) == key), None)


def _comma_after(bare: str, end: int) -> int | None:
    return end + bare[end:].index(",") if bare[end:].lstrip().startswith(",") else None


def _margin(text: str, at: int) -> str | None:
    """The indent of what starts at `at`, if it is the first thing on its line."""
    before = text[text.rfind("\n", 0, at) + 1 : at]
    return None if before.strip() else before


def _appended(
    text: str, opener: int, last: list[Span], last_start: int, closer: int, new: str, line_end: str
) -> str:
    if not last and "\n" in text[opener:closer] and (outer := _margin(text, closer)) is not None:
        return f"{text[:closer]}{outer or '  '}{new}{line_end}{outer}{text[closer:]}"
    if not last:
        return text[: opener + 1] + new + text[opener + 1 :]
    end, margin = last[0][1], _margin(text, last_start)
    if margin is None:
        return f"{text[:end]}, {new}{text[end:]}"
    # A comment on the last item's line stays with that item.
    has_comma = _comma_after(blanked(text, keeps_commas=True), end) is not None
    between = text[end:closer].rstrip()
    before, after = text[:end] + "," * (not has_comma) + between, text[end + len(between) :]
    return before + line_end + margin + new + "," * has_comma + after
