from __future__ import annotations

from router.cli.changes import carry_out, safe_docs_changes
from router.cli.context import (
    SETUP,
    AsJson,
    DryRun,
    NoDocs,
    Scope,
    ScopeOption,
    current_config,
    project_folders,
    require_host_folder,
)
from router.cli.output import say
from router.config.layers import read_committed_config, read_user_config
from router.install.created import note_install


def install_hooks(
    scope: ScopeOption = Scope.PROJECT,
    dry_run: DryRun = False,
    no_docs: NoDocs = False,
    as_json: AsJson = False,
) -> None:
    """Add the hooks to your agent's settings.

    Use once per teammate, and again after routing a new tool. Other entries are left as they are.

    Example: tool-router install-hooks --scope local --dry-run
    """
    folders = project_folders()
    require_host_folder(folders)
    if scope == Scope.PROJECT:
        config = read_committed_config(folders)
    elif scope == Scope.USER:
        config = read_user_config(folders)
    else:
        config = current_config(folders)
    changes = [SETUP.settings_change(folders, scope, config)]
    if scope == Scope.PROJECT and not no_docs:
        changes += safe_docs_changes(folders, config)
    is_created = not changes[0].path.exists()
    if not dry_run:
        SETUP.install_launcher(folders)
    carry_out(changes, dry_run, as_json)
    if is_created and not dry_run:
        note_install(folders, changes[0].path, is_created=True)
    if not dry_run and not as_json:
        say("The hooks are installed. `tool-router check-setup` tries them out.")
