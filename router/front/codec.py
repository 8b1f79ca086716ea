"""JSON and digests for the front, with helpers for reading values of unknown shape.

Importing `json` loads `re`, which doubles a hook's start. So we drive the C core of `json` directly. That
core is private to Python, so the public module takes over wherever it fails.
"""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]

_DIGEST_PRIME = 0xC96C5795D7870F75


class _DecoderSettings:
    """The attributes of a `json.JSONDecoder` that the C scanner reads."""

    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def decode(data: bytes | str) -> Any:
    """Parse JSON, or raise ValueError."""
    if isinstance(data, bytes):
        data = data.decode(errors="replace")
    text = data.lstrip("\ufeff").strip()
    try:
        value, end = _json.make_scanner(_DecoderSettings)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:
        pass
    import json  # It gives the proper error for bad JSON.

    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def encode(value: object, for_people: bool = False) -> str:
    """Return compact ASCII JSON. With `for_people` it has spaces, and letters are not escaped."""
    comma, colon = ",", ":"
    quote = _json.encode_basestring_ascii
    if for_people:
        comma, colon = ", ", ": "
        quote = _json.encode_basestring
    try:
        encoder = _json.make_encoder(None, str, quote, None, colon, comma, False, False, True)
        return "".join(encoder(value, 0))
    except (AttributeError, TypeError):
        import json  # Another version of Python may take other arguments above.

        return json.dumps(value, separators=(comma, colon), ensure_ascii=not for_people, default=str)


def read_object(data: bytes | None) -> Json:
    """Return the JSON object in `data`, or an empty one if it holds anything else."""
    if not data:
        return {}
    try:
        return as_object(decode(data))
    except ValueError:
        return {}


def digest(text: str) -> str:
    """Return a stable 64-bit name for a text. It tells texts apart, but is no defence against forgery."""
    number = int.from_bytes(b"tool-router" + text.encode(errors="replace") + b"tool-router", "big")
    return f"{number % _DIGEST_PRIME:016x}"


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_texts(value: object) -> list[str]:
    return [item for item in as_list(value) if isinstance(item, str)]
