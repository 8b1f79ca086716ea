"""Drive the real Codex, Gemini and Copilot, offline, in a sandbox."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

from tests.other_hosts.apis import GenerateContent, Messages, Responses
from tests.support import network
from tests.support.loopback import serving
from tests.support.sandbox import COMMAND

MODULES = Path(__file__).parent / "node" / "node_modules"
NODE = shutil.which("node")
PROMPT = "Do the scripted job"


def named_in(result):
    return result.partition("tool-router: use ")[2].split(" ")[0] or None


def obey(results):
    arguments, _ = json.JSONDecoder().raw_decode(results[-1].partition("\nArguments: ")[2])
    return named_in(results[-1]), arguments


class Driver:
    def __init__(self, box, cache):
        self.box, self.cache, self.servers, self.flags = box, cache, {}, []
        del box.env["CLAUDE_PROJECT_DIR"]
        box.env |= {} if network.is_isolated() else network.DEAD_PROXY
        box.run("git", "init", "-q", check=True)
        self.set_up()

    def command(self, *arguments):
        return self.box.run(COMMAND, *arguments, "--host", self.name)

    def install(self):
        assert self.command("install-hooks").returncode == 0

    def log(self):
        return json.loads(self.command("show-log", "--json").stdout)

    def run(self, *turns):
        with serving(self.api) as server:
            server.turns = iter(turns)
            command, variables = self.start(server.url)
            done = self.box.run(*command, env=self.box.env | variables, timeout=240)
        assert done.returncode == 0, done.stderr[-2000:] or done.stdout[-2000:]
        named = list(map(named_in, server.results))
        shown = (done.stdout + done.stderr).decode(errors="replace")
        return SimpleNamespace(results=server.results, seen=server.seen, named=named, shown=shown)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


class Codex(Driver):
    name, api, editor, shell_name = "codex", Responses, "apply_patch", "exec_command"
    morph = "mcp__morph__edit_file"
    model, sandbox, trusts = None, "danger-full-access", True

    def set_up(self):
        (self.box.bin / "codex").symlink_to(next(MODULES.glob("@openai/codex-*/vendor/*/bin/codex")))
        self.configure("http://127.0.0.1:1")

    def shell(self, command, **more):
        return self.shell_name, {"cmd": command, "login": False, **more}

    def deny(self, program):
        self.box.write(
            self.box.home / ".codex/rules/a.rules",
            f'prefix_rule(pattern=["{program}"], decision="forbidden")',
        )

    def configure(self, url):
        provider = {"name": "x", "base_url": f"{url}/v1", "env_key": "KEY", "wire_api": "responses"}
        config = {
            "model_provider": "x",
            "model_providers": {"x": provider},
            "check_for_update_on_startup": False,
            "web_search": "disabled",
            "allow_login_shell": False,
            # The sandbox makes an empty `.git` in each folder that it may write. In /tmp, Claude Code would
            # take that for the repository of every other test's project.
            "sandbox_workspace_write": {"exclude_slash_tmp": True},
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "otel": {"metrics_exporter": "none"},
            "features": {"plugins": False, "apps": False, "daemon_auto_start": False},
            "projects": {str(self.box.project): {"trust_level": "trusted"}},
            "mcp_servers": {
                name: spec | {"required": True, "default_tools_approval_mode": "approve"}
                for name, spec in self.servers.items()
            },
        } | ({"model": self.model} if self.model else {})
        text = "".join(f"{key} = {toml(value)}\n" for key, value in config.items())
        self.box.write(self.box.home / ".codex/config.toml", text)

    def start(self, url):
        self.configure(url)
        trust = ["--dangerously-bypass-hook-trust"] if self.trusts else []
        return ["codex", "exec", "--json", "--sandbox", self.sandbox, *trust, *self.flags, PROMPT], {
            "KEY": "dummy"
        }


class Gemini(Driver):
    name, api, editor, shell_name = "gemini", GenerateContent, "replace", "run_shell_command"
    morph = "mcp_morph_edit_file"
    mode = "yolo"

    def set_up(self):
        self.box.write(self.box.home / ".gemini/trustedFolders.json", {str(self.box.project): "TRUST_FOLDER"})

    def shell(self, command, **more):
        return self.shell_name, {"command": command, **more}

    def deny(self, program):
        rule = (
            f'toolName = "run_shell_command"\ncommandPrefix = "{program}"\ndecision = "deny"\npriority = 500'
        )
        self.box.write(self.box.home / ".gemini/policies/a.toml", f"[[rule]]\n{rule}\n")

    def configure(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "mcpServers": self.servers,
        }
        self.box.write(self.box.home / ".gemini/settings.json", settings)

    def start(self, url):
        self.configure(url)
        variables = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}
        variables |= {"GEMINI_CLI_NO_RELAUNCH": "true", "GEMINI_FORCE_FILE_STORAGE": "true"}
        program = MODULES / "@google/gemini-cli/bundle/gemini.js"
        return [NODE, program, "-p", PROMPT, "--approval-mode", self.mode, *self.flags], variables


class Copilot(Driver):
    name, api, editor, shell_name = "copilot", Messages, "edit", "bash"
    morph = "morph-edit_file"
    model, allowed = "claude-sonnet-4.5", ("--allow-all-tools",)

    def set_up(self):
        self.box.write(self.box.home / ".copilot/config.json", {"trustedFolders": [str(self.box.project)]})

    def shell(self, command, **more):
        return self.shell_name, {"command": command, "description": "Run it", **more}

    def deny(self, program):
        self.flags += ["--deny-tool", f"shell({program})"]

    def configure(self, url):
        self.box.write(".mcp.json", {"mcpServers": self.servers})

    def start(self, url):
        self.configure(url)
        variables = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": self.model}
        variables |= {"COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_PROVIDER_API_KEY": "dummy"}
        variables |= {"COPILOT_PROVIDER_BASE_URL": url, "XDG_CACHE_HOME": str(self.cache)}
        program = next(MODULES.glob("@github/copilot-*/copilot"))
        return [program, "-p", PROMPT, *self.allowed, *self.flags], variables


DRIVERS = {driver.name: driver for driver in (Codex, Gemini, Copilot)}
