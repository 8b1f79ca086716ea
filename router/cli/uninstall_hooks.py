from __future__ import annotations

from router.cli.changes import carry_out, safe_docs_changes
from router.cli.context import (
    AsJson,
    DryRun,
    HostOption,
    NoDocs,
    Scope,
    ScopeOption,
    chosen,
    environment,
    project_folders,
)
from router.cli.output import say
from router.hosts import DEFAULT_HOST, HOSTS, load_host, load_setup
from router.install.created import note_install
from router.install.turns import taking_turns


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
    with taking_turns(folders, dry_run):
        changes = [chosen.setup.settings_change(folders, scope, None)]
        if scope == Scope.PROJECT and not no_docs:
            changes += safe_docs_changes(folders, None)
        carry_out(changes, folders, dry_run, as_json)
        if changes[0].removes and not dry_run:
            note_install(folders, changes[0].path, is_created=False)
    if not as_json:
        for name in HOSTS:
            if name != host and load_setup(name).installed_scopes(
                load_host(name).folders(folders.project, environment)
            ):
                say(f"{load_setup(name).TITLE} keeps its hooks. To remove them too, add --host {name}.")
