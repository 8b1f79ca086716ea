"""Give JSON text a new value while keeping, to the byte, every part that hasn't changed."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"\s*")
_COLON = re.compile(r"\s*:\s*")
_FIRST_INDENT = re.compile(r'\n([ \t]+)"')


@dataclass
class _Member:
    """One member of an object or an array, as it is written."""

    lead: str  # the space before it
    label: str  # its key and colon
    key: str
    value: Any
    text: str


def rewrite(text: str, value: Any, line_end: str) -> str:
    body = text.strip()
    if not body:
        return _Writer("  ", line_end).fresh(value, "") + line_end
    indent = found[1] if (found := _FIRST_INDENT.search(body)) else "  "
    start = text.index(body)
    return (
        text[:start]
        + _Writer(indent, line_end).updated(body, json.loads(body), value, "")
        + text[start + len(body) :]
    )


@dataclass
class _Writer:
    indent: str
    line_end: str

    def fresh(self, value: Any, margin: str) -> str:
        return json.dumps(value, indent=self.indent, ensure_ascii=False).replace("\n", self.line_end + margin)

    def updated(self, text: str, old: Any, new: Any, margin: str) -> str:
        if old == new:
            return text
        if type(old) is not type(new) or not isinstance(old, dict | list) or not old or not new:
            return self.fresh(new, margin)
        members, tail = _members(text)
        usual_lead = members[-1].lead if len(members) > 1 or "\n" in members[0].lead else " "
        parts: list[str] = []
        for key, item in new.items() if isinstance(new, dict) else (("", item) for item in new):
            member = next(
                (m for m in members if m.key == key and (isinstance(new, dict) or m.value == item)), None
            )
            lead = member.lead if member else usual_lead
            inner = lead.rpartition("\n")[2] if "\n" in lead else margin
            if member:
                members.remove(member)
                parts.append(lead + member.label + self.updated(member.text, member.value, item, inner))
            else:
                label = f"{json.dumps(key)}: " if isinstance(new, dict) else ""
                parts.append(
                    lead
                    + label
                    + (self.fresh(item, inner) if "\n" in lead else json.dumps(item, ensure_ascii=False))
                )
        return text[0] + ",".join(parts) + tail


def _members(text: str) -> tuple[list[_Member], str]:
    """The members of a valid, non-empty container, and the text that closes it."""
    members, at = [], 1
    while True:
        start = value_start = _skip(_SPACE, text, at)
        key = ""
        if text[0] == "{":
            key, key_end = _DECODER.raw_decode(text, start)
            value_start = _skip(_COLON, text, key_end)
        value, end = _DECODER.raw_decode(text, value_start)
        members.append(_Member(text[at:start], text[start:value_start], key, value, text[value_start:end]))
        at = _skip(_SPACE, text, end) + 1
        if text[at - 1] != ",":
            return members, text[end:]


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at
