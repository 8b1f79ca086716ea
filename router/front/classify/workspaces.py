"""Finds the folders that a command works in, for a rule's `folders`. A workspace flag may name several."""

from __future__ import annotations

from router.front.classify.command_line import folder_of
from router.front.classify.file_names import spelled_out
from router.front.shell.command import locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.classify.command_line import Catalogue
    from router.front.disk import BasicDisk
    from router.front.shell.command import Command, Word


def folders_worked_in(
    command: Command, selectors: list[Word], catalogue: Catalogue, disk: BasicDisk
) -> list[Word]:
    """Return the folders that the values of its workspace flags name, or else the command's own folder."""
    own = folder_of(command, catalogue)
    folders = []
    for selector in selectors:
        if selector.startswith("!"):
            continue  # It leaves a workspace out.
        # pnpm's dots add the packages on either side of this one, and its braces mark a folder.
        text = selector.removeprefix("...").removesuffix("...").strip("^")
        if text.startswith("{"):
            text = text.strip("{}")
        folder = locate(selector.like(text), own)
        folder.glob = "*" in text
        folders += spelled_out(folder, command, disk)
    return folders or [own]
