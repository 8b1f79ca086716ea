from __future__ import annotations

from router.cli.changes import carry_out
from router.cli.context import AsJson, DryRun, project_folders, require_host_folder
from router.cli.output import complain, say
from router.hosts import load_plugin_setup
from router.install.turns import taking_turns


def uninstall_plugin(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Remove what install-plugin wrote.

    Not for the hooks: use uninstall-hooks. Your config and state stay.

    Example: tool-router uninstall-plugin
    """
    folders = project_folders()
    require_host_folder(folders)
    with taking_turns(folders, dry_run):
        changes = load_plugin_setup().plugin_changes(folders, is_wanted=False)
        carry_out(changes, folders, dry_run, as_json)
    if not dry_run and (warning := load_plugin_setup().finish_plugin(folders, is_wanted=False)):
        complain(warning, "run that command", "warning")
    elif not changes and not as_json:
        say("The plugin is not installed.")
