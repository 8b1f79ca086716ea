"""JSON and digests for the per-call path.

Importing `json` pulls in `re` and doubles our start, so this drives its C core directly and falls back to
the public module wherever that fails.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]

_DIGEST_PRIME = 0xC96C5795D7870F75


class _Dialect:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def decode(data: bytes | str) -> Any:
    text = (data.decode(errors="replace") if isinstance(data, bytes) else data).lstrip("\ufeff").strip()
    try:
        import _json

        value, end = _json.make_scanner(_Dialect)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:
        pass
    import json

    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def encode(value: object, for_people: bool = False) -> str:
    """Compact ASCII, or with spaces and unescaped letters for text that a model or a person reads."""
    comma, colon = (", ", ": ") if for_people else (",", ":")
    try:
        import _json

        quote = _json.encode_basestring if for_people else _json.encode_basestring_ascii
        encoder = _json.make_encoder(None, str, quote, None, colon, comma, False, False, True)
        return "".join(encoder(value, 0))
    except (ImportError, AttributeError, TypeError):
        import json

        return json.dumps(value, separators=(comma, colon), ensure_ascii=not for_people, default=str)


def read_object(data: bytes | None) -> Json:
    """The JSON object in `data`; empty when it holds anything else."""
    try:
        value = decode(data) if data else None
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def digest(text: str) -> str:
    """A stable 64-bit name for a text. It tells texts apart; it is no defence against forgery."""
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
