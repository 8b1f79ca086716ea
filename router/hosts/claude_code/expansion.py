"""Variables in a server's config."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    # A variable's name -> its value; None when it is unset.
    Lookup = Callable[[str], str | None]


def expanded(value: Any, lookup: Lookup) -> Any:
    """Fill in ${NAME} and ${NAME:-default}. An unset variable stays as written."""
    if isinstance(value, dict):
        return {key: expanded(item, lookup) for key, item in value.items()}
    if isinstance(value, list):
        return [expanded(item, lookup) for item in value]
    if not isinstance(value, str):
        return value
    text, *parts = value.split("${")
    for part in parts:
        reference, closed, rest = part.partition("}")
        name, has_default, default = reference.partition(":-")
        setting = lookup(name)
        if setting is None and has_default:
            setting = default
        text += setting + rest if closed and setting is not None else "${" + part
    return text


def as_variables(settings: object) -> dict[str, str]:
    """The host takes numbers and booleans too, and spells them as JSON does."""
    return {
        name: value if isinstance(value, str) else str(value).lower()
        for name, value in (settings.items() if isinstance(settings, dict) else ())
        if isinstance(value, str | int | float)
    }
