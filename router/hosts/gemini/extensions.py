"""Gemini's extensions, which may bring policies, hooks and a list of excluded tools."""

from __future__ import annotations

from router.base.codec import as_text, as_texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.hosts.common.settings import Files
    from router.model.folders import Folders


def extension_folders(folders: Folders, files: Files) -> list[str]:
    """Those that are turned off count too, since a flag can turn one on for a session."""
    found = []
    for folder in files.paths_in(f"{folders.host}/extensions"):
        install = files.read(f"{folder}/.gemini-extension-install.json")
        # A linked extension stays where it was written.
        found.append(as_text(install.get("source")) if install.get("type") == "link" else folder)
    return found


def excluded_tools(folder: str, files: Files) -> list[str]:
    return as_texts(files.read(f"{folder}/gemini-extension.json").get("excludeTools"))
