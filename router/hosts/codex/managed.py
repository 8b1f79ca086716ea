"""The requirements and defaults that an organisation sets for Codex, and the hooks of its plugins."""

from __future__ import annotations

from router.base.codec import as_list, as_object, as_text
from router.base.paths import basename
from router.hosts.common.account import managed_preferences
from router.hosts.common.plugins import hook_holders
from router.hosts.common.protections import Rule, unknown_rule
from router.model.tools import BASH, READ

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.hosts.common.settings import Files
    from router.model.folders import Folders

SYSTEM_FOLDER = "/etc/codex"
_MANIFESTS = (
    "plugin.json",
    ".codex-plugin/plugin.json",
    ".claude-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
)
# We read some of these requirements. The others are safe to ignore: they stop no call, or do so only through
# the sandbox and the approvals, which we learn from the transcript.
_KNOWN_STARTS = ("allow_", "allowed_", "model", "guardian_")
_KNOWN_KEYS = frozenset(
    """additional_developer_instructions apps auto_review browser_use chatgpt_base_url
    check_for_update_on_startup cli_auth_credentials_store computer_use config_server default_permissions
    enforce_residency experimental_network feature_requirements features feedback gateway hooks
    in_app_browser log_dir marketplaces mcp_servers otel permissions plugins remote_sandbox_config rules
    sqlite_home windows""".split()
)


def requirements(folders: Folders, files: Files) -> list[str]:
    """Each is a name for `files.read`: a path, or a label for TOML that another file holds as text."""
    return [f"{SYSTEM_FOLDER}/requirements.toml", *_delivered("requirements_toml", folders, files)]


def defaults(folders: Folders, files: Files) -> list[str]:
    """The administrators' config and hooks, as names for `files.read`."""
    paths = [f"{SYSTEM_FOLDER}/{name}" for name in ("config.toml", "managed_config.toml", "hooks.json")]
    return [*paths, f"{folders.host}/managed_config.toml", *_delivered("config_toml", folders, files)]


def _delivered(key: str, folders: Folders, files: Files) -> list[str]:
    """A macOS profile and the copy of a workspace's settings in the cloud both hold TOML as text."""
    names = []
    for path in managed_preferences("com.openai.codex"):
        if encoded := as_text(files.read(path).get(f"{key}_base64")):
            names.append(files.add_toml(f"{path} ({key})", encoded, is_base64=True))
    path = f"{folders.host}/cloud-config-bundle-cache.json"
    bundle = as_object(as_object(files.read(path).get("signed_payload")).get("bundle"))
    parts = [part for group in as_object(bundle.get(key)).values() for part in as_list(group)]
    for number, part in enumerate(parts, 1):
        names.append(files.add_toml(f"{path} ({key} {number})", as_text(as_object(part).get("contents"))))
    return names


def required_rules(source: str, required: Json) -> list[Rule]:
    rules = []
    for key in required:
        if key not in _KNOWN_KEYS and not key.startswith(_KNOWN_STARTS):
            rules.append(unknown_rule(source, key))
    if "rules" in required:
        rules.append(Rule(source, BASH))
    if as_object(required.get("permissions")).get("filesystem"):
        rules.append(Rule(source, READ))
    return rules


def plugin_holders(folders: Folders, configs: list[Json], files: Files) -> list[str]:
    """Plugins lie in `plugins/cache/MARKETPLACE/NAME/VERSION`.

    One is left out when a config turns it off and no config turns it on.
    """
    holders = []
    for marketplace in files.paths_in(f"{folders.host}/plugins/cache"):
        for plugin in files.paths_in(marketplace):
            key = f"{basename(plugin)}@{basename(marketplace)}"
            switches = [as_object(as_object(each.get("plugins")).get(key)).get("enabled") for each in configs]
            if False in switches and True not in switches:
                continue
            for version in files.paths_in(plugin):
                holders += hook_holders(version, _MANIFESTS, files)
    return holders
