"""A user's text stays as it was written, and only tools get a host's own names."""

import pytest

from router.front.hosts import HOSTS
from router.hosts.registry import SETUPS
from router.install.section import without_imports


def section(box, cli, host, **config):
    box.configure(**config)
    assert cli("sync-docs", "--host", host).code == 0
    return box.read(SETUPS[host].INSTRUCTIONS_FILE)


def rule(match, *preferences, **more):
    return {"operation": "mine", "match": match, "preferences": list(preferences), **more}


@pytest.mark.parametrize("host", HOSTS)
def test_a_message_is_not_reworded(box, cli, host):
    message = "Use `Edit` or mcp__my-db__query for a | b, and ask ops@example.com"
    routes = [rule({"programs": ["Read"]}, message=message)]
    assert f"- `Read`: {message}.\n" in section(box, cli, host, routes=routes)


@pytest.mark.parametrize("host", HOSTS)
def test_a_program_with_a_capital_is_no_tool(box, cli, host):
    routes = [rule({"programs": ["R"]}, {"command": "Rscript"})]
    assert "- Use `Rscript` for `R`.\n" in section(box, cli, host, routes=routes, section="brief")


@pytest.mark.parametrize("style", ["full", "brief"])
@pytest.mark.parametrize(
    "route",
    [
        rule({"programs": ["cat"]}, {"tool": "Read"}),
        rule({"tools": ["Write"]}, {"tool": "Edit"}),
    ],
)
def test_a_rule_that_means_nothing_on_a_host_is_left_out(box, cli, style, route):
    text = section(box, cli, "codex", routes=[route], section=style)
    assert "mine" not in text and "- Use" not in text and "`apply_patch`, `apply_patch`" not in text


def test_a_rule_keeps_the_rungs_that_a_host_has(box, cli):
    routes = [rule({"programs": ["cat"]}, {"tool": "Read"}, {"command": "bat"})]
    assert "- Use `bat` for `cat`.\n" in section(box, cli, "codex", routes=routes, section="brief")
    assert "`Read`" not in section(box, cli, "codex", routes=routes)


def test_a_backtick_ends_no_code_span(box, cli):
    routes = [rule({"paths": ["a`b"]}, message="No")]
    assert "files like `` a`b ``: No." in section(box, cli, "claude-code", routes=routes)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Not @.env.", "Not `@.env`."),
        ("**@.env** `x`@.env", "**`@.env`** `x`&#64;.env"),
        ("`npx @scope/tool`", r"`npx \@scope/tool`"),
        ("`@.env` and `", "`&#64;.env` and `"),
        ("`@scope/ui`, `lib/@types`, pkg@2 @ 3", "`@scope/ui`, `lib/@types`, pkg@2 @ 3"),
    ],
)
def test_an_at_sign_is_escaped_where_it_could_import(text, written):
    assert without_imports(text) == written
