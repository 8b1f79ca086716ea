"""Our entries in a host's file of hooks: add, update and remove them, and touch nothing else."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

from router.base.codec import Json
from router.base.errors import UserError
from router.config.textfile import comments_in, parse_object, read_text
from router.hosts.common.entries import hooks_of, is_ours
from router.install.created import created_files
from router.install.files import FileChange, check_links
from router.install.json_edit import rewrite
from router.model.folders import Folders


def hooks_change(
    path: Path,
    folders: Folders,
    scope: str,
    entries: Json,
    events: Collection[str],
    head: Json | None = None,
    comments: bool = False,
) -> FileChange:
    """The file with exactly these entries of ours, by event. `head` is what a new file must also hold."""
    if scope != "user":
        check_links(path, folders, is_settings=True)
    before = read_text(path)
    settings = parse_object(before.text, path, comments)
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in events):
        raise UserError(
            f'{path}: "hooks" must be an object of lists', "correct the file; it has not been changed"
        )
    merged = dict(hooks)
    for event in dict.fromkeys([*hooks, *entries]):
        if isinstance(groups := hooks.get(event, []), list):
            merged[event] = _with_entry(groups, entries.get(event))
            if groups and not merged[event]:
                del merged[event]
    if merged == hooks:
        return FileChange(path, before, before.text)
    changed = (settings or head or {}) | {"hooks": merged}
    if not merged:
        del changed["hooks"]
    is_emptied = changed == (head or {}) and not comments_in(before.text)
    if is_emptied and str(path) in created_files(folders):
        above = path.relative_to(folders.project).parts[:-1] if scope != "user" else ()
        return FileChange(path, before, "", removes=True, own_folders=above)
    return FileChange(path, before, rewrite(before.text, changed, before.line_end), keeps_backup=True)


def _with_entry(groups: list[Any], entry: Json | None) -> list[Any]:
    """Ours keeps its place, or comes last: a host may know a trusted hook by its position."""
    kept: list[Any] = []
    for group in groups:
        hooks = hooks_of(group)
        others = [hook for hook in hooks if not is_ours(hook)]
        if len(others) == len(hooks):
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
        elif entry:
            kept.append(entry)
            entry = None
    return [*kept, entry] if entry else kept
