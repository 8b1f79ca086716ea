"""Drive the real Claude Code binary, offline, against the scripted API."""

import json
import os
import shutil
import time
from types import SimpleNamespace

from tests.support import network
from tests.support.sandbox import ROOT
from tests.support.scripted_api import Api, blocks

MODULES = ROOT / "tests" / "e2e" / "node" / "node_modules"
PROMPT = "Do the scripted job"
_PATIENCE = 20
_OTHER_BINARY = os.environ.get("TESTS_CLAUDE")
_QUIET = {
    "ANTHROPIC_API_KEY": "dummy",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DESKTOP_COMMANDER_DISABLE_TELEMETRY": "1",
    "N8N_MCP_TELEMETRY_DISABLED": "true",
}
_ENTRY_POINTS = {
    "desktop-commander": "@wonderwhy-er/desktop-commander/dist/index.js",
    "morph": "@morphllm/morphmcp/dist/index.js",
    "n8n": "n8n-mcp/dist/mcp/stdio-wrapper.js",
}


def claude_binary():
    """TESTS_CLAUDE names another version to try."""
    return _OTHER_BINARY or next(iter(sorted(MODULES.glob("@anthropic-ai/claude-code-*/claude"))), None)


def real_server(name, **env):
    return {
        "command": shutil.which("node"),
        "args": [str(MODULES / _ENTRY_POINTS[name])],
        "env": _QUIET | env,
    }


def text_of(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


def results_in(body):
    messages = body["messages"]
    return [
        text_of(b["content"]) for message in messages for b in blocks(message) if b["type"] == "tool_result"
    ]


def _after_the_tool_list(script, box, pattern):
    """The transcript is flushed about 100 ms late, and no real model answers faster than that."""
    earlier = set(box.claude.glob(pattern))

    def first(body):
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            if any(
                b'"api-request-shape"' in path.read_bytes()
                for path in set(box.claude.glob(pattern)) - earlier
            ):
                break
            time.sleep(0.05)
        time.sleep(0.1)
        return script[0](body) if callable(script[0]) else script[0]

    return [first, *script[1:]]


def environment_for(box, api_url):
    inherited = {name: value for name, value in box.env.items() if name != "CLAUDE_PROJECT_DIR"}
    fence = {} if network.is_isolated() else network.DEAD_PROXY
    # Or a server that is slow to start on a busy machine would miss the first turn.
    patience = {"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000"}
    return inherited | _QUIET | fence | patience | {"ANTHROPIC_BASE_URL": api_url}


def under_managed_settings(box, **settings):
    """The start of a command that has an /etc of its own. None where the system allows no such thing."""
    box.write(box.root / "etc/claude-code/managed-settings.json", settings)
    for name in ("passwd", "group", "hosts"):
        shutil.copy(f"/etc/{name}", box.root / "etc")
    wrapper = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"', str(box.root / "etc")]
    return wrapper if shutil.which("unshare") and box.run(*wrapper, "true").returncode == 0 else None


def run_claude(box, script, *flags, prompt=PROMPT, subagents=None, wrapper=(), pause=0, **env):
    """`results` are the tool results that the model got, and `seen` is all the text of its last request.

    The model takes `pause` seconds after each call that it sends.
    """
    scripts = {prompt: _after_the_tool_list(script, box, "projects/*/*.jsonl")}
    for key, turns in (subagents or {}).items():
        scripts[key] = _after_the_tool_list(turns, box, "projects/*/*/subagents/*.jsonl")
    api = Api(scripts, pause)
    environment = environment_for(box, api.url) | env
    mode = [] if "--permission-mode" in flags else ["--permission-mode", "default"]
    try:
        done = box.run(
            *wrapper,
            claude_binary(),
            "-p",
            prompt,
            "--output-format",
            "stream-json",
            "--verbose",
            *mode,
            *flags,
            env=environment,
        )
    finally:
        api.shutdown()
        api.server_close()
    assert done.returncode == 0, done.stderr or done.stdout[-2000:]

    def conversation(key):
        body = [request["body"] for request in api.requests if request["script"] == key][-1]
        texts = [
            text_of(b["content"]) if b["type"] == "tool_result" else b.get("text", "")
            for m in body["messages"]
            for b in blocks(m)
        ]
        return SimpleNamespace(results=results_in(body), seen="\n".join(texts))

    run = conversation(prompt)
    run.subagents = {key: conversation(key) for key in subagents or {}}
    run.times = [request["at"] for request in api.requests if request["script"] == prompt]
    run.stream = [json.loads(line) for line in done.stdout.splitlines() if line.startswith(b"{")]
    return run
