"""Edit JSON text, keeping every comment and, to the byte, every part that hasn't changed.

`rewrite` gives a whole text a new value, and is how our hook entries get into a host's settings. The commands
that change a list in a config use `with_item` and `without_items`. Every text given to this module is blank
or valid JSON, and may have comments and trailing commas.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from router.config.textfile import TextFile, blanked, comments_in
from router.front.codec import as_list

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"\s*")
_COLON = re.compile(r"\s*:\s*")
_FIRST_INDENT = re.compile(r'\n([ \t]+)"')
_LINE_BREAK = re.compile(r"[ \t]*[\r\n]")
_DEFAULT_INDENT = "  "


def rewrite(text: str, value: Any, line_end: str, is_compact: bool = False) -> str:
    """Return `text`, changed as little as possible so that it holds `value`.

    With `is_compact`, a new value is written on one line, but for a list of objects, which get a line each.
    """
    plain = blanked(text)
    indent = _DEFAULT_INDENT
    if first_indent := _FIRST_INDENT.search(plain):
        indent = first_indent[1]
    writer = _JsonWriter(indent, line_end, is_compact)
    if not plain.strip():
        comments = text.rstrip()
        if comments:
            comments += line_end
        return comments + writer.fresh(value, "") + line_end
    start = _skip(_SPACE, plain, 0)
    end = len(plain.rstrip())
    return text[:start] + writer.updated(text[start:end], json.loads(plain), value, "") + text[end:]


def items_of(text: str, key: str) -> list[object]:
    """Return the list that a config's text has under a top-level key."""
    return as_list(_config_in(text).get(key))


def with_item(text: str, key: str, item: object, line_end: str, place: int | None = None) -> str:
    """Return a config's text with `item` added to the list under a top-level key, by default at its end."""
    if not blanked(text).strip():
        text = rewrite(text, {"version": 1}, line_end)
    items = items_of(text, key)
    items.insert(len(items) if place is None else place, item)
    return rewrite(text, _config_in(text) | {key: items}, line_end, is_compact=True)


def without_items(text: str, key: str, is_unwanted: Callable[[object], bool]) -> str:
    """Return a config's text without the unwanted items of the list under a top-level key."""
    return with_items(text, key, [item for item in items_of(text, key) if not is_unwanted(item)])


def with_items(text: str, key: str, items: Sequence[object]) -> str:
    """Return a config's text with these items as the list under a top-level key."""
    if items == items_of(text, key):
        return text
    return rewrite(text, _config_in(text) | {key: items}, TextFile(text).line_end, is_compact=True)


def value_of(text: str, key: str) -> object:
    """Return what a config's text has under a top-level key, or None."""
    return _config_in(text).get(key)


def with_key(file: TextFile, key: str, value: object) -> str:
    """Return a config's text with this value under a top-level key. None takes the key out."""
    text = file.text
    if value == value_of(text, key):
        return text
    if not blanked(text).strip():
        text = rewrite(text, {"version": 1}, file.line_end)
    config = _config_in(text) | {key: value}
    if value is None:
        del config[key]
    return rewrite(text, config, file.line_end, is_compact=True)


def _config_in(text: str) -> dict[str, Any]:
    config: dict[str, Any] = json.loads(blanked(text).strip() or "{}")
    return config


@dataclass
class _Member:
    """One member of an object or an array, as it is written."""

    lead: str  # The space and the comments before it.
    label: str  # Its key and colon, or nothing in an array.
    text: str  # The text of its value.
    trail: str = ""  # The space and the comments between its value and its comma.
    key: str = ""
    value: Any = None


@dataclass
class _Container:
    """An object or an array, as it is written."""

    opening: str
    closing: str
    members: list[_Member] = field(default_factory=list)
    has_trailing_comma: bool = False
    tail: str = ""  # The space and the comments before the closing bracket.

    def written(self) -> str:
        inside = ",".join(member.lead + member.label + member.text + member.trail for member in self.members)
        if self.members and self.has_trailing_comma:
            inside += ","
        # Space alone is not worth keeping in a container that has become empty.
        if self.members or self.tail.strip():
            inside += self.tail
        return self.opening + inside + self.closing

    def gap(self, index: int) -> str:
        """Return the space and the comments before that member, or after the last one."""
        if index < len(self.members):
            return self.members[index].lead
        return self.tail

    def set_gap(self, index: int, text: str) -> None:
        if index < len(self.members):
            self.members[index].lead = text
        else:
            self.tail = text


def _parse_container(text: str) -> _Container:
    """Split the text of an object or an array into its members, without going into those."""
    plain = blanked(text)
    with_commas = blanked(text, keeps_commas=True)
    container = _Container(text[0], text[-1])
    position = 1
    while (start := _skip(_SPACE, plain, position)) < len(text) - 1:
        key = ""
        value_start = start
        if container.opening == "{":
            key, key_end = _DECODER.raw_decode(plain, start)
            value_start = _skip(_COLON, plain, key_end)
        value, end = _DECODER.raw_decode(plain, value_start)
        member = _Member(text[position:start], text[start:value_start], text[value_start:end], "", key, value)
        container.members.append(member)

        position = end
        comma = _skip(_SPACE, with_commas, end)
        container.has_trailing_comma = with_commas[comma] == ","
        if container.has_trailing_comma:
            member.trail = text[end:comma]
            position = comma + 1
    container.tail = text[position:-1]
    return container


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    """Return the position just after what `pattern` matches there."""
    if match := pattern.match(text, position):
        return match.end()
    return position


def _indent_after(gap: str) -> str | None:
    """Return the indent of the line on which a gap ends, or None if the gap has no line break."""
    if "\n" not in gap:
        return None
    line = gap.rpartition("\n")[2]
    return line[: _skip(_SPACE, line, 0)]


@dataclass
class _JsonWriter:
    """Writes values in one file's style.

    In its methods, `margin` is the indent of the line on which the value, or its container, starts.
    """

    indent: str
    line_end: str
    is_compact: bool

    def fresh(self, value: Any, margin: str) -> str:
        """Return the text for a value that has none yet."""
        if not self.is_compact:
            text = json.dumps(value, indent=self.indent, ensure_ascii=False)
        elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
            lines = (self.indent + json.dumps(item, ensure_ascii=False) for item in value)
            text = "[\n" + ",\n".join(lines) + "\n]"
        else:
            text = json.dumps(value, ensure_ascii=False)
        return text.replace("\n", self.line_end + margin)

    def updated(self, text: str, old: Any, new: Any, margin: str) -> str:
        """Return `text`, which holds the value `old`, changed to hold `new`."""
        if old == new:
            return text
        if type(old) is not type(new) or not isinstance(old, dict | list):
            comments = "".join(comment + self.line_end + margin for comment in comments_in(text))
            return comments + self.fresh(new, margin)
        if not text[1:-1].strip():
            return self.fresh(new, margin)
        container = _parse_container(text)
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
        for index, member in reversed(list(enumerate(old_members))):
            if member.key in new:
                self._change(member, new[member.key], margin)
            else:
                self._remove(container, index, margin)

    def _update_array(self, container: _Container, new: list[Any], margin: str) -> None:
        old_items = [json.dumps(member.value, sort_keys=True) for member in container.members]
        new_items = [json.dumps(item, sort_keys=True) for item in new]
        # Working from the end keeps the earlier positions valid.
        stretches = reversed(SequenceMatcher(None, old_items, new_items).get_opcodes())
        for _, start, end, new_start, new_end in stretches:
            values = new[new_start:new_end]
            for index, value in enumerate(values, start):
                if index < end:
                    self._change(container.members[index], value, margin)
                else:
                    self._insert(container, index, "", value, margin)
            for index in reversed(range(start + len(values), end)):
                self._remove(container, index, margin)

    def _change(self, member: _Member, value: Any, margin: str) -> None:
        own_margin = _indent_after(member.lead)
        if own_margin is not None:
            margin = own_margin
        member.text = self.updated(member.text, member.value, value, margin)

    def _insert(self, container: _Container, index: int, label: str, value: Any, margin: str) -> None:
        """Add a member. It gets a line of its own if the last member, or else the bracket, has one."""
        own_margin = None
        if container.members:
            own_margin = _indent_after(container.members[-1].lead)
        elif "\n" in container.tail:
            own_margin = margin + self.indent

        if own_margin is None:
            space = " "
            text = json.dumps(value, ensure_ascii=False)
        else:
            space = self.line_end + own_margin
            text = self.fresh(value, own_margin)
        comments = ""
        if index == len(container.members):
            # A comment after the last member stays with that member.
            comments = container.tail.rstrip()
            container.tail = container.tail.removeprefix(comments)
        container.members.insert(index, _Member(self._joined(comments, space, margin), label, text))

    def _remove(self, container: _Container, index: int, margin: str) -> None:
        """Remove a member, and leave the comments that were before it and in it where it was."""
        member = container.members.pop(index)
        own_margin = _indent_after(member.lead)
        space = " "
        if own_margin is not None:
            space = self.line_end + own_margin
        comments = member.lead.rstrip()
        for comment in comments_in(member.label + member.text + member.trail):
            comments = self._joined(comments, space + comment, margin)

        following = container.gap(index)
        next_shares_its_line = index < len(container.members) and not following.strip(" \t")
        if next_shares_its_line and not comments:
            following = member.lead
        container.set_gap(index, self._joined(comments, following, margin))

    def _joined(self, comments: str, following: str, margin: str) -> str:
        """Join two texts, with a line break where a `//` comment would otherwise swallow the second."""
        if comments and comments_in(comments)[-1].startswith("//") and not _LINE_BREAK.match(following):
            return comments + self.line_end + margin + self.indent + following.lstrip(" \t")
        return comments + following
