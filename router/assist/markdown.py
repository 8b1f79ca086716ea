"""JSON as compact Markdown: bullets for objects, a table for a list of like ones, one line for small ones."""

from __future__ import annotations

from router.base.codec import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from router.base.codec import Json

_MAX_INLINE = 240
_AMBIGUOUS = frozenset(',;|[]{}\n\r"')


def to_markdown(value: Any) -> str:
    return "\n".join(_block(value, ""))


def _block(value: Any, margin: str) -> list[str]:
    if isinstance(value, dict):
        return [line for key, item in value.items() for line in _member(f"{key}:", item, margin)]
    if not isinstance(value, list):
        return [margin + _inline(value)]
    if len(value) > 1 and all(isinstance(item, dict) for item in value):
        return _table(value, margin)
    return [line for item in value for line in _member("", item, margin)]


def _member(label: str, value: Any, margin: str) -> list[str]:
    if isinstance(value, str) and "\n" not in value and value == value.strip():
        return [f"{margin}- {label} {value}"]
    line = _inline(value)
    if len(line) <= _MAX_INLINE or not isinstance(value, dict | list):
        return [f"{margin}- {label} {line}"]
    return [f"{margin}- {label}", *_block(value, margin + "  ")]


def _table(rows: list[Json], margin: str) -> list[str]:
    # Compared as text, since 1 == True.
    alike = [key for key in rows[0] if len({repr(row.get(key, ...)) for row in rows}) == 1]
    shared = {key: rows[0][key] for key in alike}
    keys = [key for key in dict.fromkeys(key for row in rows for key in row) if key not in shared]
    # A field that few rows have would be a column of blanks, so those share a last column.
    columns = [key for key in keys if 4 * sum(key in row for row in rows) >= len(rows)]
    cells = []
    for row in rows:
        others = {key: value for key, value in row.items() if key not in columns and key not in shared}
        cells.append(
            [*(_inline(row[key]) if key in row else "" for key in columns), _inline(others) if others else ""]
        )
    header = [*columns, "other"] if len(columns) < len(keys) else columns
    lines = [f"{margin}all {len(rows)}: {_inline(shared)}"] if shared else []
    if header:
        table = (header, ["-"] * len(header), *cells)
        lines += [
            margin + "|" + "|".join(cell.replace("|", "\\|") for cell in row[: len(header)]) + "|"
            for row in table
        ]
    return lines


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return _inline_rows(value) or "[" + ", ".join(_runs(list(map(_inline, value)))) + "]"
    if isinstance(value, str) and value and value == value.strip() and not _AMBIGUOUS.intersection(value):
        return value
    return encode(value, for_people=True)


def _inline_rows(rows: list[Any]) -> str:
    """Like objects with their keys said once, as in `name/size[a, 1; b, 2]`; empty for any other list."""
    if len(rows) < 2 or not all(isinstance(row, dict) for row in rows):
        return ""
    keys = list(dict.fromkeys(key for row in rows for key in row))
    if 2 * sum(map(len, rows)) <= len(keys) * len(rows):
        return ""
    lines = (", ".join(_inline(row[key]) if key in row else "-" for key in keys) for row in rows)
    return f"{'/'.join(keys)}[{'; '.join(lines)}]"


def _runs(items: list[str]) -> list[str]:
    """A long item that repeats is said once, with its count."""
    starts = [at for at, item in enumerate(items) if not at or item != items[at - 1] or len(item) < 10]
    counts = (end - start for start, end in zip(starts, [*starts[1:], len(items)], strict=False))
    return [items[at] + f" (x{count})" * (count > 1) for at, count in zip(starts, counts, strict=False)]
