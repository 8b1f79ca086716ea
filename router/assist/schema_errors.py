"""Name the fields at fault in a schema error, whichever validator worded it."""

from __future__ import annotations

import re

from router.base.codec import as_object, as_texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.classify.call import ToolCall

_FIELD = r"(?P<field>[A-Za-z_][\w-]{0,63})"
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf'"expected":\s*"(?P<type>\w+)"[^{{}}]{{0,200}}?"path":\s*\[\s*"{_FIELD}"\s*\]',  # zod
        rf'"path":\s*\[\s*"{_FIELD}"\s*\]',
        rf"(?:Required|expected (?P<type>\w+), received \w+)\s+(?:→ )?at {_FIELD}",
        rf"parameter `{_FIELD}` (?:is missing|type is expected as `(?P<type>\w+)`)",  # Claude Code
        rf"(?m)^{_FIELD}\n\s+(?:Field required|Missing required argument)",  # pydantic
        rf"(?m)^{_FIELD}\n\s+Input should be a valid (?P<type>\w+)",
        rf"'{_FIELD}' is a required property",  # JSON Schema
        rf"required property '{_FIELD}'",
        rf"\b{_FIELD}: (?P=field) (?:is required|must be)",  # n8n
    )
]
_MISSING_LIST = re.compile(r"Missing required (?:parameter|argument)s?(?: for \w+)?: (\w+(?:, \w+)*)")
_UNEXPECTED = re.compile(
    rf"(?:unexpected parameter `|Unrecognized keys?(?:\(s\) in object)?: \\?['\"]){_FIELD}"
)
_SOUNDS_LIKE_ONE = re.compile(r"(?i)invalid (?:arguments|param|input)|validation|required|missing")
_TYPES = {
    "string": str,
    "number": (int, float),
    "integer": int,
    "boolean": bool,
    "array": list,
    "object": dict,
}


def explain_schema_error(text: str, call: ToolCall, schema: Json) -> str:
    """`schema` is what the last probe saw of the tool; it fills in for errors that name no field."""
    expected: dict[str, str] = {}
    for pattern in _PATTERNS:
        for found in pattern.finditer(text):
            expected.setdefault(found["field"], found.groupdict().get("type") or "")
    for found in _MISSING_LIST.finditer(text):
        expected = dict.fromkeys(found[1].split(", "), "") | expected
    unknown = [found["field"] for found in _UNEXPECTED.finditer(text)]
    if schema and (expected or _SOUNDS_LIKE_ONE.search(text)):
        types = as_object(schema.get("types"))
        for name in as_texts(schema.get("required")):
            if name not in call.input:
                expected.setdefault(name, str(types.get(name, "")))
        for name, value in call.input.items():
            if name not in types:
                unknown += [name] if types else []
            elif not isinstance(value, _TYPES.get(str(types[name]), object)):  # type: ignore[arg-type]
                expected.setdefault(name, types[name])
    typed = {name: f"{name} ({kind})" if kind else name for name, kind in expected.items()}
    parts = {
        "Missing": [label for name, label in typed.items() if name not in call.input],
        "Wrong": [label for name, label in typed.items() if name in call.input],
        "Not accepted": list(dict.fromkeys(unknown)),
    }
    return " ".join(f"{title}: {', '.join(names[:12])}." for title, names in parts.items() if names)
