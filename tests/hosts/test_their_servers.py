"""Which MCP servers Codex and Gemini CLI have, as their settings files tell."""

import os

import pytest

from router.config.layers import read_layers
from router.front.hosts import load_host
from router.front.request import Caller, Request
from tests.support.engine import clock_at, environment_of


def servers_of(name, box, **variables):
    host, environment = load_host(name), environment_of({**os.environ, **variables})
    request = Request(Caller(), host.folders(str(box.project), environment), environment, clock_at(0))
    return {server.name: server for server in host.view(request, read_layers([])).servers}


def test_a_project_that_codex_trusts_overrides_single_keys_of_the_users_server(box):
    box.write(
        box.home / ".codex/config.toml",
        f'[projects."{box.project}"]\ntrust_level = "trusted"\n'
        '[mcp_servers.a]\ncommand = "mine"\nargs = ["old"]\n[mcp_servers.b]\ncommand = "mine"\n',
    )
    box.write(".codex/config.toml", '[mcp_servers.a]\nargs = ["new"]\n[mcp_servers.b]\nenabled = false\n')
    servers = servers_of("codex", box)
    assert servers["a"].spec == {"command": "mine", "args": ["new"]}
    assert servers["b"].state == "disabled"


def test_codex_takes_a_remote_servers_headers_from_the_environment(box):
    box.write(
        box.home / ".codex/config.toml",
        '[mcp_servers.a]\nurl = "http://127.0.0.1:1/mcp"\nbearer_token_env_var = "TOKEN"\n'
        'env_http_headers = { X-Team = "TEAM" }\n',
    )
    headers = servers_of("codex", box, TOKEN="dummy", TEAM="shop")["a"].spec["headers"]
    assert headers == {"Authorization": "Bearer dummy", "X-Team": "shop"}


@pytest.mark.parametrize(
    ("marks", "is_trusted"),
    [
        ({"sibling": "TRUST_PARENT"}, True),
        ({"sibling": "TRUST_FOLDER"}, False),
        ({"sibling": "TRUST_PARENT", "project": "DO_NOT_TRUST"}, False),
    ],
)
def test_the_nearest_mark_decides_whether_gemini_starts_a_projects_server(box, marks, is_trusted):
    folders = {"sibling": box.project.parent / "sibling", "project": box.project}
    box.write(box.home / ".gemini/trustedFolders.json", {str(folders[name]): marks[name] for name in marks})
    box.write(".gemini/settings.json", {"mcpServers": {"a": {"command": "run"}}})
    assert (servers_of("gemini", box)["a"].state != "unapproved") == is_trusted


@pytest.mark.parametrize("variable", ["GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"])
def test_geminis_system_files_may_be_moved(box, variable):
    moved = box.write(box.root / "moved.json", {"mcpServers": {"a": {"command": "run"}}})
    assert list(servers_of("gemini", box, **{variable: str(moved)})) == ["a"]
