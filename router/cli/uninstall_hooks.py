from __future__ import annotations

from router.cli.changes import carry_out, safe_docs_changes
from router.cli.context import AsJson, DryRun, HostOption, NoDocs, Scope, ScopeOption, chosen, project_folders
from router.hosts import DEFAULT_HOST
from router.install.created import note_install


def uninstall_hooks(
    scope: ScopeOption = Scope.PROJECT,
    dry_run: DryRun = False,
    no_docs: NoDocs = False,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """Remove the hooks, and the generated section.

    Not for a pause: set TOOL_ROUTER_MODE=off instead. Your config and state stay.

    Example: tool-router uninstall-hooks --scope user
    """
    folders = project_folders()
    changes = [chosen.setup.settings_change(folders, scope, None)]
    if scope == Scope.PROJECT and not no_docs:
        changes += safe_docs_changes(folders, None)
    carry_out(changes, dry_run, as_json)
    if changes[0].removes and not dry_run:
        note_install(folders, changes[0].path, is_created=False)
