"""Apply or preview changes to a user's files, and report them."""

from __future__ import annotations

import os
from pathlib import Path

from router.cli.context import chosen
from router.cli.output import complain, say, show_json
from router.config.compiled import Config
from router.hosts import HOSTS, load_setup
from router.install.applying import STATE_HINT, apply_change
from router.install.files import FileChange, OutsideLink
from router.install.leftovers import clear_all_drafts, stageable_backup
from router.model.folders import Folders


def safe_docs_changes(folders: Folders, config: Config | None, host: str = "") -> list[FileChange]:
    """The hooks work without the section, so a link in its way is only a warning."""
    try:
        return load_setup(host or chosen.name).docs_changes(folders, config)
    except OutsideLink as error:
        complain(f"left alone: {error}", error.hint, "warning")
        return []


def carry_out(changes: list[FileChange], folders: Folders, dry_run: bool, as_json: bool) -> None:
    """The caller has been `taking_turns` since before it read the files."""
    changes = _without_repeats(changes)
    backups = {} if dry_run else _apply_all(changes, folders)
    if as_json:
        files = [
            {
                "path": str(change.path),
                "changed": change.is_needed,
                "backup": backups.get(change.path),
                "diff": change.diff(),
            }
            for change in changes
        ]
        show_json({"dryRun": dry_run, "files": files})
        return
    for change in changes:
        if not change.is_needed:
            say(f"Unchanged: {change.path}")
        elif dry_run:
            say(change.diff())
        else:
            verb = "Wrote" if change.path.exists() else "Removed"
            note = f" (backup: {backups[change.path]})" if change.path in backups else ""
            say(f"{verb} {change.path}{note}")


def _without_repeats(changes: list[FileChange]) -> list[FileChange]:
    """Through a link, several hosts may ask for the same change to one file."""
    first: dict[tuple[str, str, bool], FileChange] = {}
    for change in changes:
        first.setdefault((os.path.realpath(change.path), change.text, change.unlinks), change)
    return list(first.values())


def _apply_all(changes: list[FileChange], folders: Folders) -> dict[Path, str]:
    """Returns where the backup of each file went."""
    for change in changes:
        change.check()
    instructions = [Path(folders.project, load_setup(name).INSTRUCTIONS_FILE) for name in HOSTS]
    clear_all_drafts(folders, [*instructions, *(change.path for change in changes)])
    backups = {}
    for change in changes:
        applied = apply_change(change, folders)
        if applied.backup:
            backups[change.path] = str(applied.backup)
        if applied.warning:
            complain(applied.warning, STATE_HINT, "warning")
        if change.path.suffix == ".json" and (backup := stageable_backup(change.path)):
            complain(
                f"git would stage {backup}, a backup that may hold secrets",
                "an earlier release may have left it; delete it, or move it out of the project",
                "warning",
            )
    return backups
