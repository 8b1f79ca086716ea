"""Fill a tool's input from named values."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.config import Template
    from router.model.tools import Arguments


def fill(template: Template, values: Arguments) -> tuple[Arguments, list[str]]:
    """The input, and the arguments that it still lacks. `$NAME` is required, and `$NAME?` is not."""
    arguments, missing = {}, []
    for key, slot in template.items():
        if not (name := _name_in(slot)):
            arguments[key] = slot
        elif values.get(name) is not None:
            arguments[key] = values[name]
        elif name in values or not slot.endswith("?"):
            missing.append(key)
    return arguments, missing


def takes_all(template: Template, values: Arguments) -> bool:
    return set(values) <= set(map(_name_in, template.values()))


def _name_in(slot: object) -> str:
    return slot[1:].removesuffix("?") if isinstance(slot, str) and slot.startswith("$") else ""
