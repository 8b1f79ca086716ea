"""Name the fields that are at fault when a tool rejects its input, whichever validator wrote the error.

The engine adds the explanation to a failed call, so that the agent's next try is right.
"""

from __future__ import annotations

import re

from router.front.calls import ToolCall
from router.model.memory import ToolOutline

# The patterns are left for `re` to compile on first use, because few calls fail in this way.
_FIELD = r"(?P<field>[A-Za-z_][\w-]{0,63})"
_MISSING_OR_WRONG = (
    # zod
    rf'"expected":\s*"(?P<type>\w+)"[^{{}}]{{0,200}}?"path":\s*\[\s*"{_FIELD}"\s*\]',
    rf'"path":\s*\[\s*"{_FIELD}"\s*\]',
    rf"(?:Required|expected (?P<type>\w+), received \w+)\s+(?:→ )?at {_FIELD}",
    # pydantic
    rf"(?m)^{_FIELD}\n\s+(?:Field required|Missing required argument)",
    rf"(?m)^{_FIELD}\n\s+Input should be a valid (?P<type>\w+)",
    # JSON Schema
    rf"'{_FIELD}' is a required property",
    rf"required property '{_FIELD}'",
    # n8n
    rf"\b{_FIELD}: (?P=field) (?:is required|must be)",
)
_MISSING_LIST = r"Missing required (?:parameter|argument)s?(?: for \w+)?: (\w+(?:, \w+)*)"
_NOT_ACCEPTED = rf"Unrecognized keys?(?:\(s\) in object)?: \\?['\"]{_FIELD}"
_ANY_SCHEMA_ERROR = r"(?i)invalid (?:arguments|param|input)|validation|required|missing"

_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "number": (int, float),
    "integer": int,
    "boolean": bool,
    "array": list,
    "object": dict,
}
_MAX_NAMES = 12


def explain_schema_error(
    text: str, call: ToolCall, outline: ToolOutline | None, expected: dict[str, str], unknown: list[str]
) -> str:
    """Return sentences that list the missing, wrong and unaccepted fields, or an empty string.

    `expected` and `unknown` are what the host has reported itself: the type of each field that is missing
    or wrong, and the fields that the tool doesn't take. `outline` is what the last probe saw of the tool.
    It fills in for an error that names no field.
    """
    expected = _with_fields_named_in(text, expected)
    unknown = unknown + [match["field"] for match in re.finditer(_NOT_ACCEPTED, text)]
    if outline and (expected or re.search(_ANY_SCHEMA_ERROR, text)):
        types = outline["types"]
        for name in outline["required"]:
            if name not in call.input:
                expected.setdefault(name, types.get(name, ""))
        for name, value in call.input.items():
            if types and name not in types:
                unknown.append(name)
            elif types and not isinstance(value, _PYTHON_TYPES.get(types[name], object)):
                expected.setdefault(name, types[name])
    faults = {
        "Missing": [_label(name, kind) for name, kind in expected.items() if name not in call.input],
        "Wrong": [_label(name, kind) for name, kind in expected.items() if name in call.input],
        "Not accepted": list(dict.fromkeys(unknown)),
    }
    return " ".join(f"{title}: {', '.join(names[:_MAX_NAMES])}." for title, names in faults.items() if names)


def _with_fields_named_in(text: str, expected: dict[str, str]) -> dict[str, str]:
    """Return `expected` and the fields that the error names, each with its type if the error gives one."""
    fields = dict(expected)
    for pattern in _MISSING_OR_WRONG:
        for match in re.finditer(pattern, text):
            fields.setdefault(match["field"], match.groupdict().get("type") or "")
    for match in re.finditer(_MISSING_LIST, text):
        fields = dict.fromkeys(match[1].split(", "), "") | fields
    return fields


def _label(name: str, kind: str) -> str:
    if kind:
        return f"{name} ({kind})"
    return name
