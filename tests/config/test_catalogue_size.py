"""Servers that a project doesn't use cost it nothing, and change none of its committed files."""

import json

import pytest

from router.config import layers
from router.front import config_cache as cache
from router.front.config_cache import PackedFile, default_files
from tests.support.agent import MORPH, SED, Agent
from tests.support.catalogue import more_servers


@pytest.fixture
def grow(box, monkeypatch):
    def grow():
        files = [*default_files(), box.write(box.root / "more.json", more_servers(300))]
        for module in (cache, layers):
            monkeypatch.setattr(module, "default_files", lambda: files)

    return grow


def committed(box, cli):
    assert cli("install-hooks").code == 0
    return box.read(".claude/settings.json"), box.read("CLAUDE.md")


@pytest.mark.slow
def test_the_matcher_and_the_section_stay_the_same(box, cli, grow):
    box.configure(
        routes=[{"operation": "docs", "match": {"paths": ["*.md"]}, "preferences": [{"tool": "Read"}]}]
    )
    before = committed(box, cli)
    grow()
    assert committed(box, cli) == before


@pytest.mark.parametrize(
    "config",
    [
        {"routedServers": ["vendor-9"]},
        {
            "routes": [
                {"operation": "local-object-modify", "preferences": [{"tool": "mcp__vendor-9__change_9"}]}
            ]
        },
        {"tools": {"mcp__vendor9__change_9": {"cost": 1}}},
        {"systems": {"vendor-9": {"title": "Nine"}}},
    ],
)
@pytest.mark.slow
def test_a_server_that_the_config_uses_is_covered(box, cli, grow, config):
    grow()
    box.configure(**config)
    settings, section = committed(box, cli)
    assert "change_9" in settings and "change_12" not in settings
    assert "mcp__vendor-9__*" in section and "vendor-12" not in section


def test_a_call_unpacks_only_the_servers_that_it_meets(box, grow, monkeypatch):
    grow()
    agent = Agent(box, "morph", extra=["mcp__vendor-9__change_9"])
    agent.bash("ls")
    parts, read = [], PackedFile.read
    monkeypatch.setattr(PackedFile, "read", lambda file, span: parts.append(read(file, span)) or parts[-1])
    assert agent.bash(SED).named == MORPH
    assert agent.use("mcp__vendor-9__change_9", {}, error="Vendor 9 is down").silent
    assert box.log("outcome")[-1]["failure"] == "transport"
    assert b"Vendor 9 is down" in b"".join(parts) and b"Vendor 12 is down" not in b"".join(parts)
    assert b"input_12" not in b"".join(parts)


@pytest.mark.parametrize("text", [b"desktop-commander-files", b"exceptFiles", b"secretFiles"])
def test_a_damaged_part_of_the_cache_costs_only_time(box, text):
    agent = Agent(box, "morph")
    agent.bash("ls")
    path = box.state / "config.cache"
    path.write_bytes(path.read_bytes().replace(text, text.upper()))
    assert agent.bash(SED).named == MORPH
    assert text.upper() not in path.read_bytes()


def test_rung_is_still_a_name_for_a_tools_group(box, cli):
    box.configure(tools={"mcp__x__put": {"role": "editor", "rung": "Edit", "capabilities": ["edit-file"]}})
    assert cli("validate-config").code == 0
    call = ["--tool", "mcp__x__put", "--input", json.dumps({"path": "app.py"}), "--healthy", "", "--json"]
    assert [step["verdict"] for step in cli("explain-call", *call).json()["trace"]][2] == "reached"
