"""Find the hooks that others have set up in Copilot."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_list, as_object, as_text
from router.base.paths import absolute
from router.hosts.common.plugins import hook_holders
from router.hosts.copilot import managed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.hosts.common.settings import Files, Flags
    from router.model.folders import Folders

BEFORE = ("preToolUse", "PreToolUse", "permissionRequest", "PermissionRequest")
AFTER = ("postToolUse", "PostToolUse")
_MANIFESTS = (
    "plugin.json",
    ".plugin/plugin.json",
    ".github/plugin/plugin.json",
    ".claude-plugin/plugin.json",
)


def user_and_project_files(folders: Folders, files: Files) -> list[str]:
    """The user's and the project's files of hooks."""
    places = (f"{folders.host}/hooks", f"{folders.project}/.github/hooks")
    return [path for place in places for path in files.paths_in(place, ".json")]


def outside_holders(folders: Folders, settings: list[Json], flags: Flags, files: Files) -> list[str]:
    """The files of administrators' and plugins' hooks."""
    holders = []
    for folder in managed.SYSTEM_FOLDERS:
        holders += files.paths_in(f"{folder}/policy.d", ".json")
    plugins = _installed_plugins(folders, settings, files)
    plugins += [absolute(folder, folders.project) for folder in flags.values("--plugin-dir")]
    for folder in plugins:
        holders += hook_holders(folder, _MANIFESTS, files)
        holders.append(f"{folder}/com.github.copilot/hooks/hooks.json")
    return holders


def _installed_plugins(folders: Folders, settings: list[Json], files: Files) -> list[str]:
    """Without those that the user has turned off, unless some settings turn them on again."""
    sources = files.paths_in(f"{folders.host}/installed-plugins")
    is_on = {folder: True for source in sources for folder in files.paths_in(source)}
    turned_on = {
        key.partition("@")[0]
        for each in settings
        for key, value in as_object(each.get("enabledPlugins")).items()
        if value
    }
    for plugin in map(as_object, as_list(files.read(f"{folders.host}/config.json").get("installedPlugins"))):
        if folder := as_text(plugin.get("cache_path")):
            is_on[folder] = plugin.get("enabled") is not False or as_text(plugin.get("name")) in turned_on
    return [folder for folder in is_on if is_on[folder]]


def describe_hook_in_code(folders: Folders, files: Files) -> str:
    """An extension, or a custom agent's front matter, may add hooks that no JSON file shows."""
    for root in (folders.host, f"{folders.project}/.github"):
        for folder in files.paths_in(f"{root}/extensions"):
            if system.is_folder(folder):
                return f"a hook of the extension in {folder}"
        for path in files.paths_in(f"{root}/agents", ".md"):
            if b"\nhooks:" in (system.read_file(path) or b""):
                return f"a hook in {path}"
    return ""
