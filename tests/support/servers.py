"""The real MCP servers of `scripts/setup --all`, as `mcpServers` entries. All list their tools offline."""

import shutil

from tests.support.claude import MODULES, real_server
from tests.support.sandbox import ROOT

SCOUTED = ("filesystem", "git", "playwright", "context7", "postgres", "serena")
_NODE = shutil.which("node")  # now, before a test's sandbox replaces the environment


def are_installed():
    return (MODULES / "@playwright/mcp").is_dir() and (ROOT / ".programs/serena/bin/serena").exists()


def server_entry(name, project):
    def node(script, *arguments):
        return {"command": _NODE, "args": [str(MODULES / script), *arguments]}

    serena = (
        "start-mcp-server --agent-interface tools --enable-web-dashboard false --open-web-dashboard false"
    )
    entries = {
        "filesystem": node("@modelcontextprotocol/server-filesystem/dist/index.js", str(project)),
        "playwright": node("@playwright/mcp/cli.js", "--headless"),
        "context7": node("@upstash/context7-mcp/dist/index.js"),
        "postgres": node("@modelcontextprotocol/server-postgres/dist/index.js", "postgresql://127.0.0.1:1/x"),
        "git": {"command": str(ROOT / ".programs/git-server/bin/mcp-server-git"), "args": []},
        "serena": {
            "command": str(ROOT / ".programs/serena/bin/serena"),
            "args": serena.split(),
            "env": {"SERENA_USAGE_REPORTING": "false"},
        },
    }
    return entries.get(name) or real_server(name) | {"command": _NODE}
