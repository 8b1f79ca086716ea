from __future__ import annotations

from router.cli.changes import carry_out
from router.cli.context import AsJson, DryRun, chosen, project_folders, require_host_folder
from router.cli.output import complain, say
from router.hosts import load_plugin_setup
from router.install.turns import taking_turns


def install_plugin(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Install the plugin for all your projects, with no network.

    Use for less delay than the hooks have, and again after an upgrade. Not for a team: use install-hooks.

    Example: tool-router install-plugin
    """
    folders = project_folders()
    require_host_folder(folders)
    with taking_turns(folders, dry_run):
        changes = load_plugin_setup().plugin_changes(folders, is_wanted=True)
        if not dry_run:
            chosen.setup.install_launcher(folders)
        carry_out(changes, folders, dry_run, as_json)
        if dry_run:
            return
        warning = load_plugin_setup().finish_plugin(folders, is_wanted=True)
    if warning:
        complain(warning, "keep one of the two", "warning")
    if not as_json:
        say("The plugin loads with your next session. `tool-router check-setup` tries it out.")
