"""Reads sed's and perl's `s/old/new/`."""

from __future__ import annotations

# What is special in a pattern when bare. After a backslash, these and a few more are literal.
_SPECIAL = {"basic": ".*[^$", "extended": ".*[^$+?(){|", "perl": ".*[^$+?(){|@"}


def literal_swap(script: str, dialect: str) -> tuple[str, str, bool] | None:
    """(old, new, everywhere), when the script is one substitution of literal text with no address."""
    script = script.strip().removesuffix(";")
    if len(script) < 4 or script[0] != "s" or script[1].isalnum() or script[1] in "\\\n ({[<'":
        return None
    delimiter = script[1]
    parts = _split(script[2:], delimiter)
    if len(parts) != 3 or parts[2] not in ("", "g") or "\n" in parts[0]:
        return None
    special = _SPECIAL[dialect]
    if delimiter in special and "\\" + delimiter in parts[0] and dialect != "basic":
        return None
    old = _literal(parts[0], special, special + '\\/]-"' + delimiter + ("}" if dialect != "basic" else ""))
    new = _literal(parts[1], "$@" if dialect == "perl" else "&", '&$@\\/."[]*\n' + delimiter, True)
    return (old, new, parts[2] == "g") if old and new is not None else None


def _split(text: str, delimiter: str) -> list[str]:
    parts = []
    start = at = 0
    while at < len(text):
        if text[at] == delimiter:
            parts.append(text[start:at])
            start = at + 1
        at += 2 if text[at] == "\\" else 1
    return [*parts, text[start:]]


def _literal(text: str, special: str, escapable: str, is_replacement: bool = False) -> str | None:
    result = []
    chars = iter(text)
    for char in chars:
        if char in special:
            return None
        if char == "\\":
            char = next(chars, "\0")
            if char == "t" or (char == "n" and is_replacement):
                char = "\t" if char == "t" else "\n"
            elif char not in escapable:
                return None
        result.append(char)
    return "".join(result)


def sed_reason(script: str) -> str:
    """Why no edit tool can stand in for a literal sed script; usually nothing."""
    if any(mark in script for mark in ("\\r", "\r", "\\x")):
        return "it changes line endings or raw bytes"
    for line in script.split("\n"):
        order, _, file = line.strip().rpartition(" ")
        address = order.removesuffix("r").rstrip()
        if file and order.endswith("r") and (address.isdigit() or address.endswith(("/", "$"))):
            return "its content comes from another file"
    return ""


def perl_reason(script: str) -> str:
    """Why no edit tool can stand in for a `perl -pi` script that is more than substitutions."""
    flags = [statement.rpartition("/")[2].strip() for statement in script.split(";") if "/" in statement]
    evaluates = any("e" in letters and not letters.strip("gimsxe") for letters in flags)
    return "its code computes what it writes" if evaluates or "$ENV" in script else sed_reason(script)
