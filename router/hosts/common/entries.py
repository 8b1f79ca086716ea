"""Hook entries, as the hosts' settings hold them."""

from __future__ import annotations

from router.base.codec import as_list, as_object, as_text
from router.model.folders import LAUNCHER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json


def command_of(hook: object) -> str:
    return as_text(as_object(hook).get("command") or as_object(hook).get("bash"))


def is_ours(hook: object) -> bool:
    return f'{LAUNCHER}";' in command_of(hook)


def hooks_of(entry: object) -> list[object]:
    """An entry is a group of hooks, or in some hosts one hook."""
    group = as_object(entry)
    return as_list(group["hooks"]) if "hooks" in group else [entry]


def hooks_on(settings: Json, event: str) -> list[object]:
    return [
        hook for entry in as_list(as_object(settings.get("hooks")).get(event)) for hook in hooks_of(entry)
    ]
