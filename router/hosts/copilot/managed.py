"""The settings that an organisation sets for Copilot: in a file, on macOS by a profile, or on a server."""

from __future__ import annotations

from router.base.codec import as_object, decode
from router.hosts.common.account import managed_preferences

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.hosts.common.settings import Files
    from router.model.request import Request

SYSTEM_FOLDERS = ["/etc/github-copilot", "/Library/Application Support/GitHubCopilot"]
# The keys that we read, or that are known to stop no call. `policyHelper` is missing on purpose: it names
# a program that gives more rules, which we don't run.
_KNOWN_KEYS = frozenset(
    """$schema allowManagedHooksOnly allowManagedMcpServersOnly allowedMcpServers autoTier contextTier
    deniedMcpServers effortLevel enabledPlugins extraKnownMarketplaces features forceLoginOrgs
    forceRemoteSettingsRefresh fusionTier model permissions policyHelperFailureMode remoteControl
    requireBase64ImageAttachments sandbox strictKnownMarketplaces strictPluginOnlyCustomization telemetry
    vscode""".split()
)
_RULE_LISTS = ("allow", "ask", "deny", "limitTo")
_MODES = ("defaultMode", "disableAssistedPermissionsMode", "disableBypassPermissionsMode", "model")


def managed_settings(request: Request, files: Files) -> dict[str, Json]:
    """Each source's settings, by the path of its file."""
    paths = [f"{folder}/managed-settings.json" for folder in SYSTEM_FOLDERS]
    found = {path: files.read(path) for path in paths}
    for path in managed_preferences("com.github.copilot"):
        found[path] = _nested(files.read(path))
    for folder in _cache_folders(request):
        for path in files.paths_in(f"{folder}/managed-settings", ".json"):
            found[path] = as_object(files.read(path).get("response"))
    return found


def unknown_key(settings: Json) -> str:
    """The first key that may hold a kind of rule that we can't read."""
    for key in settings:
        if key not in _KNOWN_KEYS:
            return key
    permissions = settings.get("permissions", {})
    if not isinstance(permissions, dict):
        return "permissions"
    for key, value in permissions.items():
        is_list = isinstance(value, list) and all(isinstance(rule, str) for rule in value)
        if key not in _MODES and not (key in _RULE_LISTS and is_list):
            return f"permissions.{key}"
    return ""


def _cache_folders(request: Request) -> list[str]:
    """Where Copilot may keep its copy of the settings on the server."""
    if own := request.environment("COPILOT_CACHE_HOME"):
        return [own]
    home = request.folders.home
    caches = request.environment("XDG_CACHE_HOME") or f"{home}/.cache"
    return [f"{caches}/copilot", f"{home}/Library/Caches/copilot"]


def _nested(profile: Json) -> Json:
    """A profile has keys such as `permissions.deny`, and writes a list or an object as JSON text."""
    settings: Json = {}
    for key, value in profile.items():
        if key.startswith("Payload"):  # These describe the profile itself.
            continue
        first, _, rest = key.partition(".")
        if rest:
            settings[first] = as_object(settings.get(first)) | {rest: _decoded(value)}
        else:
            settings[first] = _decoded(value)
    return settings


def _decoded(value: object) -> object:
    try:
        return decode(value.encode()) if isinstance(value, str) else value
    except ValueError:
        return value
