"""Hook entries, as the hosts' settings hold them."""

from __future__ import annotations

from router.base.codec import as_list, as_object, as_text
from router.model.folders import LAUNCHER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json

# The names that the hosts' matchers give to their tools for reading and changing files, in lower case.
_FILE_TOOLS = frozenset(
    "apply_patch create edit glob grep multiedit read read_file replace view write write_file".split()
)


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


def hooks_beyond_file_tools(settings: Json, event: str) -> list[object]:
    """Those that may see a command or an MCP call. Only a matcher that lists file tools rules that out."""
    hooks = []
    for entry in as_list(as_object(settings.get("hooks")).get(event)):
        matcher = as_text(as_object(entry).get("matcher"))
        if not _FILE_TOOLS.issuperset(matcher.lower().strip("^($)").split("|")):
            hooks += hooks_of(entry)
    return hooks
