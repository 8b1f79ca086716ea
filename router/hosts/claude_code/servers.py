"""The MCP servers that Claude Code is configured with, and what it gives each one that it starts.

The view and the setup call `configured_servers`, which reads every file that Claude Code takes servers from.
"""

from __future__ import annotations

from router.front.calls import as_in_tool_names
from router.front.codec import Json, as_object, as_text, as_texts
from router.front.paths import lineage, matches_any
from router.front.request import Environment
from router.hosts.claude_code.server_policy import Lookup, ServerPolicy, as_variables, endpoint, expanded
from router.hosts.claude_code.settings import (
    EnabledPlugin,
    SettingsFiles,
    checkout_roots,
    plugin_manifest,
    plugin_parts,
    read_json,
)
from router.model.credentials import is_secret_name
from router.model.sets import ServerState
from router.model.setup import HeadersHelper, Server, is_stdio

# A project's settings can't set these variables.
_NOT_FROM_A_PROJECT = ["HOME", "TMPDIR", "TMP", "TEMP", "XDG_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_TMPDIR"]
# These variables read as empty in a URL or a header, so that no config can send them away.
_NEVER_SENT = """
    ANTHROPIC_*API_KEY ANTHROPIC_*TOKEN ANTHROPIC_CUSTOM_HEADERS CLAUDE_CODE_*TOKEN AWS_BEARER_TOKEN_BEDROCK
    AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AZURE_CLIENT_SECRET GOOGLE_APPLICATION_CREDENTIALS OTEL_*HEADERS
    ACTIONS_*TOKEN HTTP_PROXY HTTPS_PROXY ALL_PROXY NPM_TOKEN NODE_AUTH_TOKEN CARGO_REGISTRY_TOKEN
    TWINE_PASSWORD PIP_*INDEX_URL
""".split()
_UNTIL_TRUSTED = "until you trust this project in Claude Code"


class UserFile:
    """What the user's `.claude.json` says about the user and about one project."""

    def __init__(self, files: SettingsFiles, environment: Environment) -> None:
        folders = files.folders
        folder = folders.home
        if environment("CLAUDE_CONFIG_DIR"):
            folder = folders.host
        self.user: Json = {}
        if folder:
            self.user = read_json(f"{folder}/.claude.json")
        projects = as_object(self.user.get("projects"))
        # Claude Code files a project under its repository's root, and a worktree under its main checkout's.
        if roots := checkout_roots(folders.project):
            key = roots[-1]
            trusting_folders = [key]
        else:
            key = folders.project
            trusting_folders = lineage(key)
        self.project = as_object(projects.get(key))
        self.is_trusted = _is_trusted(self.project)
        # A folder above the project can lend its trust to the project's `env`, but not to a helper.
        self.is_in_trusted_folder = any(_is_trusted(projects.get(folder)) for folder in trusting_folders)


def _is_trusted(project: object) -> bool:
    return as_object(project).get("hasTrustDialogAccepted") is True


def configured_servers(files: SettingsFiles, environment: Environment) -> list[Server]:
    """Return the servers of every scope. Of two with one name, the one that Claude Code takes is kept."""
    user_file = UserFile(files, environment)
    launcher = ServerLauncher(files, environment, user_file)
    policy = ServerPolicy(files, environment, launcher.variables)
    servers: dict[str, Server] = {}

    def add(scope: str, specs: object, plugin: EnabledPlugin | None = None) -> None:
        for name, spec in as_object(specs).items():
            if not isinstance(spec, dict):
                continue
            server = launcher.server(name, scope, spec, plugin)
            if fault := _fault(spec):
                server.state = "invalid"
                server.reason = fault
            elif scope == "project":
                server.state = _approval(name, user_file, files)
            weaker = servers.get(server.name)
            if server.state == "on" or not weaker or weaker.scope == "project":
                # The policy comes last, because a forbidden server still hides a weaker one of its name.
                policy.apply(server, spec)
                servers[server.name] = server

    for plugin in files.plugins():
        for part in plugin_parts(plugin.folder, "mcpServers", ".mcp.json"):
            add("plugin", part.get("mcpServers", part), plugin)
    add("user", user_file.user.get("mcpServers"))
    for folder in lineage(files.folders.project):
        add("project", read_json(f"{folder}/.mcp.json").get("mcpServers"))
    add("local", user_file.project.get("mcpServers"))
    for specs in policy.managed_servers():
        add("managed", specs)
    for name in as_texts(user_file.project.get("disabledMcpServers")):
        if name in servers and servers[name].state != "forbidden":
            servers[name].state = "disabled"
            servers[name].reason = ""
    _disable_plugins_copies(list(servers.values()))
    return list(servers.values())


def _fault(spec: Json) -> str:
    """Return the reason why Claude Code skips this entry, or an empty string."""
    if "type" not in spec and "url" in spec and "command" not in spec:
        return 'its config has a url but no type; add "type": "http"'
    strings_key = "headers"
    if is_stdio(spec):
        strings_key = "env"
        if spec.get("args", []) != as_texts(spec.get("args")):
            return 'its "args" must be a list of strings'
    strings = spec.get(strings_key, {})
    if not isinstance(strings, dict) or not all(isinstance(value, str) for value in strings.values()):
        return f'its "{strings_key}" must be an object of strings'
    return ""


def _approval(name: str, user_file: UserFile, files: SettingsFiles) -> ServerState:
    """Return whether the user has approved a server of the project's `.mcp.json`."""
    sources = [(layer.scope, layer.settings) for layer in files.layers]
    sources.append(("user", user_file.project))
    if any(name in as_texts(settings.get("disabledMcpjsonServers")) for _, settings in sources):
        return "disabled"
    for scope, settings in sources:
        # Either settings file of a project may have come with it, so they count only once it is trusted.
        if scope not in ("user", "managed") and not user_file.is_trusted:
            continue
        approves_all = settings.get("enableAllProjectMcpServers") is True
        if approves_all or name in as_texts(settings.get("enabledMcpjsonServers")):
            return "on"
    return "unapproved"


def _disable_plugins_copies(servers: list[Server]) -> None:
    """Claude Code doesn't start a plugin's server if another server has the same command or URL."""
    running = [server for server in servers if server.state == "on"]
    copies = [server for server in running if server.scope == "plugin"]
    originals = [server for server in running if server.scope != "plugin"]
    for copy in copies:
        for original in originals:
            if endpoint(original.spec) == endpoint(copy.spec):
                same = "command" if is_stdio(copy.spec) else "URL"
                copy.state = "disabled"
                copy.reason = f"{original.name} has the same {same}, and replaces it"


class ServerLauncher:
    """Works out the variables that Claude Code starts a server with, and the helper for its headers."""

    def __init__(self, files: SettingsFiles, environment: Environment, user_file: UserFile) -> None:
        self._files = files
        self._environment = environment
        self._is_trusted = user_file.is_trusted
        self._withholds_env = False
        self.variables = as_variables(user_file.user.get("env"))
        for layer in files.layers:
            variables = as_variables(layer.settings.get("env"))
            if layer.scope in ("user", "managed"):
                self.variables |= variables
            elif user_file.is_in_trusted_folder:
                for name, value in variables.items():
                    if not matches_any(_NOT_FROM_A_PROJECT, name):
                        self.variables[name] = value
            elif variables:
                # PATH or NODE_OPTIONS from a repository would run its code inside the user's own servers.
                self._withholds_env = True

    def server(self, name: str, scope: str, written: Json, plugin: EnabledPlugin | None) -> Server:
        """Return a server with its variables filled in. `written` is its config as the file has it."""
        provided = {"CLAUDE_PROJECT_DIR": self._files.folders.project}
        known = self.variables
        if plugin:
            name = f"plugin:{plugin.name}:{name}"
            provided |= self._plugin_folders(plugin)
            # Any other server finds the project in its environment, but not through ${...}.
            known = known | provided | self._plugin_options(plugin)

        def lookup(variable: str) -> str | None:
            if not is_stdio(written) and matches_any(_NEVER_SENT, variable.upper()):
                return ""
            return known.get(variable, self._environment(variable) or None)

        server = Server(name, scope, expanded(written, lookup))
        launch = server.launch
        launch.variables = dict(self.variables)
        if is_stdio(written):
            launch.variables |= provided | {"CLAUDECODE": "1"}
        has_helper = not is_stdio(written) and bool(as_text(written.get("headersHelper")))
        if has_helper and (self._is_trusted or scope not in ("project", "local")):
            launch.helper = self._helper(server, written, plugin, lookup)

        if has_helper and not launch.helper:
            launch.missing = f"its headersHelper is not run {_UNTIL_TRUSTED}"
        elif plugin and "${user_config." in str(server.spec):
            launch.missing = "it takes an option of its plugin that is in no settings file"
        elif self._withholds_env and (is_stdio(written) or has_helper or "${" in str(written)):
            launch.missing = f"the env of the project's settings is left out {_UNTIL_TRUSTED}"
        return server

    def _helper(
        self, server: Server, written: Json, plugin: EnabledPlugin | None, lookup: Lookup
    ) -> HeadersHelper:
        # A helper that a repository or a plugin wrote doesn't get the user's credentials.
        is_foreign = server.scope in ("project", "plugin")

        def may_read(name: str) -> bool:
            return not is_foreign or name.startswith("GIT_CONFIG_KEY_") or not is_secret_name(name)

        def value_in_url(name: str) -> str | None:
            if not may_read(name):
                return "REDACTED"
            return lookup(name)

        def value_in_command(name: str) -> str | None:
            if not may_read(name) or name.startswith("user_config."):
                return None
            return lookup(name)

        command = written["headersHelper"]
        variables = {
            "CLAUDE_CODE_MCP_SERVER_NAME": server.name,
            "CLAUDE_CODE_MCP_SERVER_URL": expanded(as_text(written.get("url")), value_in_url),
        }
        if plugin:
            command = expanded(command, value_in_command)
            folder = variables["CLAUDE_PLUGIN_ROOT"] = plugin.folder
        elif server.scope in ("project", "local"):
            folder = self._files.folders.project
        else:
            folder = self._files.folders.host
        return HeadersHelper(command, folder, variables, may_read)

    def _full_name(self, plugin: EnabledPlugin) -> str:
        """Return a plugin's `name@marketplace`."""
        for switches in self._files.values("enabledPlugins"):
            for name, is_on in as_object(switches).items():
                if is_on and name.partition("@")[0] == plugin.name:
                    return name
        return plugin.name

    def _plugin_folders(self, plugin: EnabledPlugin) -> dict[str, str]:
        """Return the variables that name a plugin's own folder and the folder for its data."""
        data = as_in_tool_names(self._full_name(plugin).replace("@", "-").replace(".", "-"))
        return {
            "CLAUDE_PLUGIN_ROOT": plugin.folder,
            "CLAUDE_PLUGIN_DATA": f"{self._files.folders.host}/plugins/data/{data}",
        }

    def _plugin_options(self, plugin: EnabledPlugin) -> dict[str, str]:
        """Return a plugin's options as variables. Sensitive ones are in Claude Code's store, and missing."""
        declared = as_object(plugin_manifest(plugin.folder).get("userConfig"))
        options = {name: as_object(option).get("default") for name, option in declared.items()}
        for layer in self._files.layers:
            if layer.scope in ("user", "managed"):  # A project can't set a plugin's options.
                config = as_object(layer.settings.get("pluginConfigs")).get(self._full_name(plugin))
                options |= as_object(as_object(config).get("options"))
        return {f"user_config.{name}": value for name, value in as_variables(options).items()}
