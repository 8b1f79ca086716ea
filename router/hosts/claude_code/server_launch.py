"""What Claude Code gives a server that it starts: variables, and the headers from its helper."""

from __future__ import annotations

from router.base.codec import as_object, as_text
from router.base.credentials import is_secret_name
from router.base.paths import matches_any
from router.hosts.claude_code import settings
from router.hosts.claude_code.expansion import as_variables, expanded
from router.model.server import HeadersHelper, Server, is_stdio
from router.model.tools import as_in_tool_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.hosts.claude_code.expansion import Lookup
    from router.hosts.claude_code.settings import SettingsFiles
    from router.model.request import Environment

_NOT_FROM_A_PROJECT = ["HOME", "TMPDIR", "TMP", "TEMP", "XDG_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_TMPDIR"]
# These read as empty in a URL or a header, so that no config can send them away.
_NEVER_SENT = [
    *("ANTHROPIC_*API_KEY", "ANTHROPIC_*TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_*TOKEN"),
    *("AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AZURE_CLIENT_SECRET"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "OTEL_*HEADERS", "ACTIONS_*TOKEN", "HTTP_PROXY", "HTTPS_PROXY"),
    *(
        "ALL_PROXY",
        "NPM_TOKEN",
        "NODE_AUTH_TOKEN",
        "CARGO_REGISTRY_TOKEN",
        "TWINE_PASSWORD",
        "PIP_*INDEX_URL",
    ),
]
_UNTIL_TRUSTED = "until you trust this project in Claude Code"


class Launcher:
    """A folder above the project can lend its trust to the project's `env`, but not to a helper."""

    __slots__ = ("_environment", "_files", "_is_trusted", "_withholds_env", "variables")

    def __init__(
        self,
        files: SettingsFiles,
        environment: Environment,
        user: Json,
        is_trusted: bool,
        is_in_trusted_folder: bool,
    ) -> None:
        self._files = files
        self._environment = environment
        self._is_trusted = is_trusted
        self._withholds_env = False
        self.variables = as_variables(user.get("env"))
        for scope, _, data in files.layers:
            given = as_variables(data.get("env"))
            if scope in ("user", "managed"):
                self.variables |= given
            elif is_in_trusted_folder:
                self.variables |= {n: v for n, v in given.items() if not matches_any(_NOT_FROM_A_PROJECT, n)}
            elif given:
                # PATH or NODE_OPTIONS from a repository would run its code inside the user's own servers.
                self._withholds_env = True

    def server(self, name: str, scope: str, written: Json, plugin: tuple[str, str] | None) -> Server:
        """`plugin` is the name and the folder of the plugin that brings it."""
        given = {"CLAUDE_PROJECT_DIR": self._files.folders.project}
        known = self.variables
        if plugin:
            name, full_name = f"plugin:{plugin[0]}:{name}", self._full_name(plugin[0])
            data = as_in_tool_names(full_name.replace("@", "-").replace(".", "-"))
            given["CLAUDE_PLUGIN_ROOT"] = plugin[1]
            given["CLAUDE_PLUGIN_DATA"] = f"{self._files.folders.host}/plugins/data/{data}"
            # Any other server finds the project in its environment, but not through ${...}.
            known = known | given | self._options(full_name, plugin[1])

        def lookup(variable: str) -> str | None:
            return known.get(variable, self._environment(variable) or None)

        def sent(variable: str) -> str | None:
            return "" if matches_any(_NEVER_SENT, variable.upper()) else lookup(variable)

        server = Server(name, scope, expanded(written, lookup if is_stdio(written) else sent))
        launch = server.launch
        launch.variables = self.variables | (given | {"CLAUDECODE": "1"} if is_stdio(written) else {})
        has_helper = not is_stdio(written) and bool(as_text(written.get("headersHelper")))
        if has_helper and (self._is_trusted or scope not in ("project", "local")):
            launch.helper = self._helper(server, written, plugin[1] if plugin else "", sent)
        if has_helper and not launch.helper:
            launch.missing = f"its headersHelper is not run {_UNTIL_TRUSTED}"
        elif plugin and "${user_config." in str(server.spec):
            launch.missing = "it takes an option of its plugin that is in no settings file"
        elif self._withholds_env and (is_stdio(written) or has_helper or "${" in str(written)):
            launch.missing = f"the env of the project's settings is left out {_UNTIL_TRUSTED}"
        return server

    def _helper(self, server: Server, written: Json, plugin_folder: str, lookup: Lookup) -> HeadersHelper:
        folders = self._files.folders
        # One that a repository or a plugin wrote doesn't get the user's credentials.
        is_foreign = server.scope in ("project", "plugin")

        def may_read(name: str) -> bool:
            return not is_foreign or name.startswith("GIT_CONFIG_KEY_") or not is_secret_name(name)

        def in_url(name: str) -> str | None:
            return lookup(name) if may_read(name) else "REDACTED"

        def in_command(name: str) -> str | None:
            return lookup(name) if may_read(name) and not name.startswith("user_config.") else None

        command = written["headersHelper"]
        variables = {
            "CLAUDE_CODE_MCP_SERVER_NAME": server.name,
            "CLAUDE_CODE_MCP_SERVER_URL": expanded(as_text(written.get("url")), in_url),
        }
        if plugin_folder:
            command, variables["CLAUDE_PLUGIN_ROOT"] = expanded(command, in_command), plugin_folder
        folder = plugin_folder or (folders.project if server.scope in ("project", "local") else folders.host)
        return HeadersHelper(command, folder, variables, may_read)

    def _full_name(self, plugin: str) -> str:
        """With its marketplace."""
        enabled = (
            name
            for value in self._files.values("enabledPlugins")
            for name, on in as_object(value).items()
            if on
        )
        return next((name for name in enabled if name.partition("@")[0] == plugin), plugin)

    def _options(self, full_name: str, folder: str) -> dict[str, str]:
        """A project can't set a plugin's options. Sensitive ones are in the host's own store."""
        declared = as_object(settings.plugin_manifest(folder).get("userConfig"))
        options = {name: as_object(option).get("default") for name, option in declared.items()}
        for scope, _, data in self._files.layers:
            if scope in ("user", "managed"):
                config = as_object(as_object(data.get("pluginConfigs")).get(full_name))
                options |= as_object(config.get("options"))
        return {f"user_config.{name}": value for name, value in as_variables(options).items()}
