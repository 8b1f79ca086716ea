"""Give JSON text a new value while keeping every comment and, to the byte, every part that hasn't changed."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from router.config.textfile import blanked, comments_in

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"\s*")
_COLON = re.compile(r"\s*:\s*")
_FIRST_INDENT = re.compile(r'\n([ \t]+)"')
_LINE_BREAK = re.compile(r"[ \t]*[\r\n]")


def rewrite(text: str, value: Any, line_end: str, is_compact: bool = False) -> str:
    """`text` is blank or valid JSON, and may have comments and trailing commas.

    With `is_compact`, a new value is written on one line, but for a list of objects, which get a line each.
    """
    plain = blanked(text)
    if not plain.strip():
        comments = text.rstrip() and text.rstrip() + line_end
        return comments + _Writer("  ", line_end, is_compact).fresh(value, "") + line_end
    start, end = _skip(_SPACE, plain, 0), len(plain.rstrip())
    indent = found[1] if (found := _FIRST_INDENT.search(plain)) else "  "
    body = _Writer(indent, line_end, is_compact).updated(text[start:end], json.loads(plain), value, "")
    return text[:start] + body + text[end:]


@dataclass
class _Member:
    """One member of an object or an array, as it is written."""

    lead: str  # the space and the comments before it
    label: str  # its key and colon; empty in an array
    text: str  # its value
    trail: str = ""  # the space and the comments between its value and its comma
    key: str = ""
    value: Any = None


@dataclass
class _Container:
    """An object or an array, as it is written."""

    brackets: str
    members: list[_Member] = field(default_factory=list)
    has_last_comma: bool = False
    tail: str = ""  # the space and the comments before the closing bracket

    def written(self) -> str:
        members = ",".join(each.lead + each.label + each.text + each.trail for each in self.members)
        last_comma = "," if members and self.has_last_comma else ""
        # Space alone is not worth keeping in a container that has become empty.
        tail = self.tail if members or self.tail.strip() else ""
        return self.brackets[0] + members + last_comma + tail + self.brackets[1]

    def gap(self, at: int) -> str:
        """The space and the comments before that member, or after the last one."""
        return self.members[at].lead if at < len(self.members) else self.tail

    def set_gap(self, at: int, text: str) -> None:
        if at < len(self.members):
            self.members[at].lead = text
        else:
            self.tail = text


def _parsed(text: str) -> _Container:
    plain, with_commas = blanked(text), blanked(text, keeps_commas=True)
    container, at = _Container(text[0] + text[-1]), 1
    while (start := _skip(_SPACE, plain, at)) < len(text) - 1:
        key, value_start = "", start
        if text[0] == "{":
            key, key_end = _DECODER.raw_decode(plain, start)
            value_start = _skip(_COLON, plain, key_end)
        value, end = _DECODER.raw_decode(plain, value_start)
        member = _Member(text[at:start], text[start:value_start], text[value_start:end], "", key, value)
        container.members.append(member)
        at, comma = end, _skip(_SPACE, with_commas, end)
        container.has_last_comma = with_commas[comma] == ","
        if container.has_last_comma:
            member.trail, at = text[end:comma], comma + 1
    container.tail = text[at:-1]
    return container


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _indent_after(gap: str) -> str | None:
    """The indent of the line on which a gap ends. None when that is the line on which it starts."""
    if "\n" not in gap:
        return None
    line = gap.rpartition("\n")[2]
    return line[: _skip(_SPACE, line, 0)]


@dataclass
class _Writer:
    """In its methods, `margin` is the indent of the line on which the value starts."""

    indent: str
    line_end: str
    is_compact: bool

    def fresh(self, value: Any, margin: str) -> str:
        if not self.is_compact:
            text = json.dumps(value, indent=self.indent, ensure_ascii=False)
        elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
            lines = (self.indent + json.dumps(item, ensure_ascii=False) for item in value)
            text = "[\n" + ",\n".join(lines) + "\n]"
        else:
            text = json.dumps(value, ensure_ascii=False)
        return text.replace("\n", self.line_end + margin)

    def updated(self, text: str, old: Any, new: Any, margin: str) -> str:
        if old == new:
            return text
        if type(old) is not type(new) or not isinstance(old, dict | list):
            comments = "".join(comment + self.line_end + margin for comment in comments_in(text))
            return comments + self.fresh(new, margin)
        if not text[1:-1].strip():
            return self.fresh(new, margin)
        container = _parsed(text)
        if isinstance(new, dict):
            self._update_object(container, new, margin)
        else:
            self._update_array(container, new, margin)
        return container.written()

    def _update_object(self, container: _Container, new: dict[str, Any], margin: str) -> None:
        old_members = list(container.members)
        old_keys = {member.key for member in old_members}
        for key, value in new.items():
            if key not in old_keys:
                self._insert(container, len(container.members), f"{json.dumps(key)}: ", value, margin)
        for at, member in reversed(list(enumerate(old_members))):
            if member.key in new:
                self._change(member, new[member.key], margin)
            else:
                self._remove(container, at, margin)

    def _update_array(self, container: _Container, new: list[Any], margin: str) -> None:
        old_items = [json.dumps(member.value, sort_keys=True) for member in container.members]
        new_items = [json.dumps(item, sort_keys=True) for item in new]
        # Working from the end keeps the earlier positions valid.
        stretches = reversed(SequenceMatcher(None, old_items, new_items).get_opcodes())
        for _, start, end, new_start, new_end in stretches:
            values = new[new_start:new_end]
            for at, value in enumerate(values, start):
                if at < end:
                    self._change(container.members[at], value, margin)
                else:
                    self._insert(container, at, "", value, margin)
            for at in reversed(range(start + len(values), end)):
                self._remove(container, at, margin)

    def _change(self, member: _Member, value: Any, margin: str) -> None:
        own_margin = _indent_after(member.lead)
        if own_margin is not None:
            margin = own_margin
        member.text = self.updated(member.text, member.value, value, margin)

    def _insert(self, container: _Container, at: int, label: str, value: Any, margin: str) -> None:
        """On a line of its own, if the last member or else the closing bracket has one."""
        if container.members:
            own_margin = _indent_after(container.members[-1].lead)
        else:
            own_margin = margin + self.indent if "\n" in container.tail else None
        if own_margin is None:
            space, text = " ", json.dumps(value, ensure_ascii=False)
        else:
            space, text = self.line_end + own_margin, self.fresh(value, own_margin)
        comments = ""
        if at == len(container.members):
            # A comment after the last member stays with that member.
            comments = container.tail.rstrip()
            container.tail = container.tail.removeprefix(comments)
        container.members.insert(at, _Member(self._joined(comments, space, margin), label, text))

    def _remove(self, container: _Container, at: int, margin: str) -> None:
        """The comments before it and in it stay where it was."""
        member = container.members.pop(at)
        own_margin = _indent_after(member.lead)
        space = " " if own_margin is None else self.line_end + own_margin
        comments = member.lead.rstrip()
        for comment in comments_in(member.label + member.text + member.trail):
            comments = self._joined(comments, space + comment, margin)
        following = container.gap(at)
        shared_its_line = at < len(container.members) and not following.strip(" \t")
        if shared_its_line and not comments:
            following = member.lead
        container.set_gap(at, self._joined(comments, following, margin))

    def _joined(self, comments: str, following: str, margin: str) -> str:
        """A `//` comment would swallow whatever followed it on its line."""
        if comments and comments_in(comments)[-1].startswith("//") and not _LINE_BREAK.match(following):
            return comments + self.line_end + margin + self.indent + following.lstrip(" \t")
        return comments + following
