"""Set up the real Claude Code and Codex as drafters, against an API that gives scripted answers."""

import json
import shlex
import threading
from contextlib import contextmanager

from tests.other_hosts.apis import Responses
from tests.other_hosts.drivers import Codex, toml
from tests.support.claude import claude_binary, environment_for
from tests.support.loopback import QuietHandler, serving
from tests.support.scripted_api import sse

REFUSE, HANG = object(), object()


class Answers(QuietHandler):
    """Gives each request for a model the next of the server's `answers`, and then repeats the last."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server = self.server
        answer = server.answers[min(len(server.requests), len(server.answers) - 1)]
        server.requests.append(body)
        server.sign_ins.append(f"{self.headers['authorization']} {self.headers['x-api-key']}")
        status, kind = 200, "text/event-stream"
        if answer is HANG:
            server.is_over.wait()
            return
        if answer is REFUSE:
            error = {"type": "authentication_error", "message": "invalid key"}
            status, kind, text = 401, "application/json", json.dumps({"type": "error", "error": error})
        elif "input" in body:
            text = Responses.reply(self, body, [])[1].replace('"done"', json.dumps(answer))
        else:
            text = sse(body["model"], [{"type": "text", "text": answer}])
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


@contextmanager
def answering():
    with serving(Answers) as api:
        api.answers, api.requests, api.sign_ins, api.is_over = ["{}"], [], [], threading.Event()
        try:
            yield api
        finally:
            api.is_over.set()


def tools_in(request):
    """Codex lists the tools of some models among the input."""
    holders = [request, *request.get("input", [])]
    return [tool for holder in holders for tool in holder.get("tools") or []]


class Drafter:
    def __init__(self, box, api):
        self.box, self.api, self.marks = box, api, box.root / "marks"
        self.marks.mkdir()
        self.set_up()

    def marking(self, name):
        return {"command": "touch", "args": [str(self.marks / name)]}

    def hooks(self, name):
        hook = {"type": "command", "command": shlex.join(["touch", str(self.marks / name)])}
        return {
            "hooks": {event: [{"hooks": [hook]}] for event in ("SessionStart", "UserPromptSubmit", "Stop")}
        }

    def ran(self):
        return {path.name for path in self.marks.iterdir()}


class ClaudeCodeDrafter(Drafter):
    name, program = "claude-code", "claude"
    plain_run = ("claude", "-p", "--tools", "")

    def set_up(self):
        (self.box.bin / "claude").symlink_to(claude_binary())
        self.box.env = environment_for(self.box, self.api.url)

    def customise(self):
        box = self.box
        box.settings(**self.hooks("user hook"), enableAllProjectMcpServers=True)
        box.write(".claude/settings.json", self.hooks("project hook"))
        box.servers({"mine": self.marking("user server")})
        box.write(".mcp.json", {"mcpServers": {"ours": self.marking("project server")}})
        box.write(box.claude / "skills/extra/.claude-plugin/plugin.json", {"name": "extra"})
        box.write(box.claude / "skills/extra/hooks/hooks.json", self.hooks("plugin hook"))
        box.write(box.claude / "CLAUDE.md", "PRIVATE-INSTRUCTIONS")
        return {"user hook", "project hook", "plugin hook", "user server", "project server"}

    def sign_in_by_file(self, token):
        self.sign_out()
        account = {"accessToken": token, "expiresAt": 1 << 42, "scopes": ["user:inference"]}
        self.box.write(self.box.claude / ".credentials.json", {"claudeAiOauth": account})

    def sign_out(self):
        del self.box.env["ANTHROPIC_API_KEY"]


class CodexDrafter(Drafter):
    name = program = "codex"
    plain_run = ("codex", "exec", "--dangerously-bypass-hook-trust")

    def set_up(self):
        self.home, self.driver = self.box.home / ".codex", Codex(self.box, None)
        self.box.env["KEY"] = "dummy"
        self.driver.configure(self.api.url)

    def change_config(self, old, new):
        path = self.home / "config.toml"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def customise(self):
        box = self.box
        servers = {"my.own": self.marking("x") | {"enabled": False}, "mine": self.marking("user server")}
        notify = ["touch", str(self.marks / "notify")]
        self.change_config("mcp_servers = {}", f"mcp_servers = {toml(servers)}\nnotify = {toml(notify)}")
        self.change_config('web_search = "disabled"', 'developer_instructions = "PRIVATE-SETTING"')
        box.write(self.home / "hooks.json", self.hooks("user hook"))
        box.write(".codex/hooks.json", self.hooks("project hook"))
        box.write(".codex/config.toml", f"mcp_servers.ours = {toml(self.marking('project server'))}")
        box.write(self.home / "AGENTS.md", "PRIVATE-INSTRUCTIONS")
        skill = "---\nname: deploy\ndescription: PRIVATE-SKILL\n---\nPRIVATE-SKILL"
        box.write(box.home / ".agents/skills/deploy/SKILL.md", skill)
        # Codex runs only hooks that the user trusts, so the drafter must hold even where it runs them all.
        real = shlex.quote(str((box.bin / "codex").resolve()))
        (box.bin / "codex").unlink()
        trusting = f'case "$*" in *--ephemeral*) shift; exec {real} exec {self.plain_run[2]} "$@";; esac'
        box.program("codex", f'{trusting}\nexec {real} "$@"')
        return {"user hook", "project hook", "user server", "project server"}

    def sign_in_by_file(self, token):
        self.change_config('"env_key" = "KEY"', '"requires_openai_auth" = true')
        self.box.write(self.home / "auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": token})
        self.box.write(self.home / "AGENTS.md", "With this file, Codex is given another folder.")

    def sign_out(self):
        self.change_config('"env_key" = "KEY"', '"requires_openai_auth" = true, "stream_max_retries" = 0')
        self.api.answers = [REFUSE]


DRAFTERS = {drafter.name: drafter for drafter in (ClaudeCodeDrafter, CodexDrafter)}
