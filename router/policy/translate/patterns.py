"""grep's regular expressions -> those of ripgrep. Whatever the two may read differently is refused."""

from __future__ import annotations

from router.policy.translate import Untranslatable

_OPERATORS = "(){}|+?"  # plain in an extended expression, and behind a backslash in a basic one
_SPECIAL = frozenset("\\.^$*[]" + _OPERATORS)
_CLASSES = {"[:digit:]": "0-9", "[:xdigit:]": "0-9A-Fa-f", "[:space:]": "\\s", "[:blank:]": " \\t"}
_DIFFERS = "ripgrep may read its pattern differently"


def escaped(text: str) -> str:
    return "".join(f"\\{letter}" if letter in _SPECIAL else letter for letter in text)


def converted(pattern: str, is_extended: bool, is_ugrep: bool) -> str:
    """Raises Untranslatable."""
    parts: list[str] = []
    at = depth = 0
    can_repeat = False
    while at < len(pattern):
        letter, is_escaped = pattern[at], pattern[at] == "\\"
        letter = pattern[at + 1 : at + 2] if is_escaped else letter
        at += 1 + is_escaped
        is_operator = letter in _OPERATORS and is_escaped != is_extended
        is_start = parts[-1:] in ([], ["("], ["|"])
        if not letter or (is_escaped and (letter in "<>`'" or (letter.isalnum() and letter not in "bBwWsS"))):
            raise Untranslatable(_DIFFERS)
        if (is_operator and letter in "+?{") or (letter == "*" and not is_escaped):
            if not can_repeat:
                raise Untranslatable(_DIFFERS)
            part, at = _interval(pattern, at, is_extended) if letter == "{" else (letter, at)
            can_repeat = False
        elif is_operator and letter != "}":
            depth += (letter == "(") - (letter == ")")
            part, can_repeat = letter, letter == ")"
        elif is_escaped:
            part, can_repeat = f"\\{letter}" if letter in "bBwWsS" else escaped(letter), letter not in "bB"
        elif letter == "[":
            (part, end), can_repeat = _bracket(pattern, at), True
            # In brackets, a backslash is a plain letter to the system's grep, and an escape to ugrep.
            if is_ugrep and "\\" in pattern[at:end]:
                raise Untranslatable(_DIFFERS)
            at = end
        elif letter in "^$":
            is_end = at == len(pattern) or pattern.startswith(("\\)", "\\|"), at)
            is_anchor = is_extended or (is_start if letter == "^" else is_end)
            # ugrep takes these for anchors wherever they stand, and refuses some of them.
            if is_ugrep and not (is_start if letter == "^" else _ends_a_way(pattern, at, is_extended)):
                raise Untranslatable(_DIFFERS)
            part, can_repeat = letter if is_anchor else escaped(letter), not is_anchor
        else:
            part, can_repeat = "." if letter == "." else escaped(letter), True
        if depth < 0 or (is_operator and letter == "}" and not is_extended):
            raise Untranslatable(_DIFFERS)
        parts.append(part)
    if depth:
        raise Untranslatable(_DIFFERS)
    return "".join(parts)


def _ends_a_way(pattern: str, at: int, is_extended: bool) -> bool:
    return at == len(pattern) or pattern.startswith((")", "|") if is_extended else ("\\)", "\\|"), at)


def _interval(pattern: str, at: int, is_extended: bool) -> tuple[str, int]:
    closer = "}" if is_extended else "\\}"
    inside, closed, _ = pattern[at:].partition(closer)
    least, _, most = inside.partition(",")
    counts = [least, most or least]
    is_valid = all(count.isascii() and count.isdigit() and len(count) < 3 for count in counts)
    if not closed or not is_valid or int(counts[0]) > int(counts[1]):
        raise Untranslatable(_DIFFERS)
    return f"{{{inside}}}", at + len(inside) + len(closer)


def _bracket(pattern: str, at: int) -> tuple[str, int]:
    parts = ["[^" if pattern.startswith("^", at) else "["]
    at += len(parts[0]) - 1
    while at < len(pattern) and (pattern[at] != "]" or len(parts) == 1):
        name = next((name for name in _CLASSES if pattern.startswith(name, at)), "")
        first, dash, last = [*pattern[at : at + 3], "", ""][:3]
        if name:
            part, length = _CLASSES[name], len(name)
        elif dash == "-" and last != "]":
            kinds = [
                next((kind for kind in ("az", "AZ", "09") if kind[0] <= each <= kind[1]), "")
                for each in (first, last)
            ]
            part, length = f"{first}-{last}" if kinds[0] and kinds[0] == kinds[1] and first <= last else "", 3
        else:
            is_unsure = pattern.startswith(("[:", "[.", "[="), at) or (first == ":" and len(parts) == 1)
            is_unsure = is_unsure or (first == "-" and len(parts) > 1 and dash != "]")
            part, length = "" if is_unsure else f"\\{first}" if first in "\\[]^-&~" else first, 1
        if not part:
            raise Untranslatable(_DIFFERS)
        parts.append(part)
        at += length
    if at >= len(pattern):
        raise Untranslatable(_DIFFERS)
    return "".join(parts) + "]", at + 1
