from __future__ import annotations

from router.assist.pack_advice import fitting_packs
from router.base.errors import UserError
from router.cli.changes import carry_out, safe_docs_changes
from router.cli.config_files import config_for
from router.cli.context import (
    AsJson,
    DryRun,
    HostOption,
    NoDocs,
    Scope,
    ScopeOption,
    chosen,
    current_config,
    dry_facts,
    project_folders,
    require_host_folder,
)
from router.cli.output import say, show_table
from router.hosts import DEFAULT_HOST
from router.install.created import note_install
from router.install.turns import taking_turns


def install_hooks(
    scope: ScopeOption = Scope.PROJECT,
    dry_run: DryRun = False,
    no_docs: NoDocs = False,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """Add the hooks to your agent's settings.

    Use once per teammate, and again after routing a new tool. Other entries are left as they are.

    Example: tool-router install-hooks --scope local --dry-run
    """
    folders = project_folders()
    require_host_folder(folders)
    with taking_turns(folders, dry_run):
        config = current_config(folders) if scope == Scope.LOCAL else config_for(folders, scope)
        changes = [chosen.setup.settings_change(folders, scope, config)]
        if scope == Scope.PROJECT and not no_docs:
            changes += safe_docs_changes(folders, config)
        if not dry_run:
            chosen.setup.install_launcher(folders)
            # Noted first: after a kill, the next run could no longer tell who made the file.
            is_new = not changes[0].path.exists()
            if is_new or scope not in chosen.setup.installed_scopes(folders):
                note_install(folders, changes[0].path, is_created=is_new)
        carry_out(changes, folders, dry_run, as_json)
    if not dry_run and not as_json:
        option = "" if host == DEFAULT_HOST else f" --host {host}"
        say(f"The hooks are installed. `tool-router check-setup{option}` tries them out.")
        if left := chosen.setup.after_install(folders, scope):
            say(left)
        _name_fitting_packs()


def _name_fitting_packs() -> None:
    try:
        packs = fitting_packs(dry_facts())
    except UserError:
        return  # another layer is broken, which check-setup reports
    if packs:
        say("\nThese packs of rules fit this project:")
        show_table(["", ""], ([f"  {name}", why] for name, why in packs.items()))
        say(f"To turn them on: tool-router add-pack {' '.join(packs)}")
