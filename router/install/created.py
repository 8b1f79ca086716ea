"""What we made and what we found, so that uninstalling removes only the first."""

from __future__ import annotations

from pathlib import Path

from router.model.folders import Folders
from router.state.store import Store


def _installs(store: Store) -> dict[str, list[str]]:
    return store.document("installs.json", {"created": [""], "foundFolders": [""]})


def created_files(folders: Folders) -> list[str]:
    """The settings files that we made."""
    return _installs(Store(folders.launcher, dry=True))["created"]


def found_folders(folders: Folders) -> list[str]:
    """The user's folders that were empty until we put a file there."""
    return _installs(Store(folders.launcher, dry=True))["foundFolders"]


def note_install(folders: Folders, path: Path, is_created: bool) -> None:
    _note(folders, "created", path, is_created)


def note_empty_folder(folders: Folders, folder: Path) -> None:
    """Call it with the nearest folder that exists, before making a file."""
    if not any(folder.iterdir()):
        _note(folders, "foundFolders", folder, is_listed=True)


def _note(folders: Folders, key: str, path: Path, is_listed: bool) -> None:
    store = Store(folders.launcher)
    installs = _installs(store)
    installs[key] = [other for other in installs[key] if other != str(path)]
    if is_listed:
        installs[key].append(str(path))
    store.commit()
