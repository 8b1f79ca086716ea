"""Apply or preview changes to a user's files, and report them."""

from __future__ import annotations

from router.cli.context import chosen
from router.cli.output import complain, say, show_json
from router.config.compiled import Config
from router.install.files import FileChange, OutsideLink
from router.model.folders import Folders


def safe_docs_changes(folders: Folders, config: Config | None) -> list[FileChange]:
    """The hooks work without the section, so a link in its way is only a warning."""
    try:
        return chosen.setup.docs_changes(folders, config)
    except OutsideLink as error:
        complain(f"left alone: {error}", error.hint, "warning")
        return []


def carry_out(changes: list[FileChange], dry_run: bool, as_json: bool) -> None:
    backups = [
        change.backup if change.is_needed and not dry_run and change.path.exists() else None
        for change in changes
    ]
    if not dry_run:
        for change in changes:
            change.check()
        for change in changes:
            change.apply()
    if as_json:
        files = [
            {
                "path": str(change.path),
                "changed": change.is_needed,
                "backup": backup and str(backup),
                "diff": change.diff(),
            }
            for change, backup in zip(changes, backups, strict=True)
        ]
        show_json({"dryRun": dry_run, "files": files})
        return
    for change, backup in zip(changes, backups, strict=True):
        if not change.is_needed:
            say(f"Unchanged: {change.path}")
        elif dry_run:
            say(change.diff())
        else:
            say(
                f"{'Wrote' if change.path.exists() else 'Removed'} {change.path}"
                + (f" (backup: {backup})" if backup else "")
            )
