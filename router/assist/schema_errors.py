"""Name the fields at fault in a schema error, whichever validator worded it."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.health import ToolOutline
    from router.model.tools import ToolCall

_FIELD = r"(?P<field>[A-Za-z_][\w-]{0,63})"
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf'"expected":\s*"(?P<type>\w+)"[^{{}}]{{0,200}}?"path":\s*\[\s*"{_FIELD}"\s*\]',  # zod
        rf'"path":\s*\[\s*"{_FIELD}"\s*\]',
        rf"(?:Required|expected (?P<type>\w+), received \w+)\s+(?:→ )?at {_FIELD}",
        rf"(?m)^{_FIELD}\n\s+(?:Field required|Missing required argument)",  # pydantic
        rf"(?m)^{_FIELD}\n\s+Input should be a valid (?P<type>\w+)",
        rf"'{_FIELD}' is a required property",  # JSON Schema
        rf"required property '{_FIELD}'",
        rf"\b{_FIELD}: (?P=field) (?:is required|must be)",  # n8n
    )
]
_MISSING_LIST = re.compile(r"Missing required (?:parameter|argument)s?(?: for \w+)?: (\w+(?:, \w+)*)")
_UNEXPECTED = re.compile(rf"Unrecognized keys?(?:\(s\) in object)?: \\?['\"]{_FIELD}")
_SOUNDS_LIKE_ONE = re.compile(r"(?i)invalid (?:arguments|param|input)|validation|required|missing")
_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "number": (int, float),
    "integer": int,
    "boolean": bool,
    "array": list,
    "object": dict,
}


def explain_schema_error(
    text: str, call: ToolCall, outline: ToolOutline | None, expected: dict[str, str], unknown: list[str]
) -> str:
    """`expected` and `unknown` are the fields that the host has named itself.

    `outline` is what the last probe saw of the tool; it fills in for errors that name no field.
    """
    for pattern in _PATTERNS:
        for found in pattern.finditer(text):
            expected.setdefault(found["field"], found.groupdict().get("type") or "")
    for found in _MISSING_LIST.finditer(text):
        expected = dict.fromkeys(found[1].split(", "), "") | expected
    unknown = unknown + [found["field"] for found in _UNEXPECTED.finditer(text)]
    if outline and (expected or _SOUNDS_LIKE_ONE.search(text)):
        types = outline["types"]
        for name in outline["required"]:
            if name not in call.input:
                expected.setdefault(name, types.get(name, ""))
        for name, value in call.input.items():
            if name not in types:
                unknown += [name] if types else []
            elif not isinstance(value, _TYPES.get(types[name], object)):
                expected.setdefault(name, types[name])
    typed = {name: f"{name} ({kind})" if kind else name for name, kind in expected.items()}
    parts = {
        "Missing": [label for name, label in typed.items() if name not in call.input],
        "Wrong": [label for name, label in typed.items() if name in call.input],
        "Not accepted": list(dict.fromkeys(unknown)),
    }
    return " ".join(f"{title}: {', '.join(names[:12])}." for title, names in parts.items() if names)
