"""Find the hooks that a host's plugins bring."""

from __future__ import annotations

from router.base.codec import as_list, as_object
from router.base.paths import absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from router.hosts.common.settings import Files

_USUAL_FILES = ("hooks.json", "hooks/hooks.json")


def hook_holders(folder: str, manifests: Iterable[str], files: Files) -> list[str]:
    """The names under which `files` has the hooks of the plugin in `folder`.

    A manifest may name files of hooks, or hold the hooks itself.
    """
    holders = [f"{folder}/{name}" for name in _USUAL_FILES]
    for manifest in (f"{folder}/{name}" for name in manifests):
        given = files.read(manifest).get("hooks", [])
        for number, entry in enumerate(as_list(given) or [given], 1):
            if isinstance(entry, str):
                holders.append(absolute(entry, folder))
            elif inline := as_object(entry):
                name = f"{manifest} (entry {number})"
                holders.append(files.add(name, {"hooks": inline.get("hooks", inline)}))
    return holders
