"""The settings files that we made, and so may remove."""

from __future__ import annotations

from pathlib import Path

from router.model.folders import Folders
from router.state.store import Store


def created_files(store: Store) -> list[str]:
    return store.document("installs.json", {"created": [""]})["created"]


def note_install(folders: Folders, path: Path, is_created: bool) -> None:
    store = Store(folders.launcher)
    paths = created_files(store)
    paths[:] = [*(other for other in paths if other != str(path)), *([str(path)] if is_created else [])]
    store.commit()
