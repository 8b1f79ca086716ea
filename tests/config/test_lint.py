import pytest

LOCAL = "local-object-modify"


def route(operation, *tools, **match):
    rungs = [tool if isinstance(tool, dict) else {"tool": tool} for tool in tools]
    return {"operation": operation, "preferences": rungs} | ({"match": match} if match else {})


@pytest.mark.parametrize(
    ("routes", "problem"),
    [
        ([route(LOCAL, "Eddit")], 'unknown tool "Eddit"; did you mean "Edit"?'),
        ([route(LOCAL, "mcp__morph__edit_fil")], 'did you mean "mcp__morph__edit_file"?'),
        ([route("a", "Read", tools=["WebFetchh"])], 'did you mean "WebFetch"?'),
        ([route(LOCAL, "Edit", "Bash", "Write")], "Write at priority 3 is unreachable"),
        ([route(LOCAL, "AskUserQuestion", "Edit")], "Edit at priority 2 is unreachable"),
        ([route(LOCAL, "Read", "Edit")], "Read is unreachable: it can't change files"),
        ([route("a", "WebSearch", tools=["WebFetch"]), route("b", "WebFetch", tools=["WebSearch"])], "cycle"),
        ([route("a", "Edit", tools=["mcp__morph__edit_file"])], "cycle"),
        (
            [
                route("a", {"tool": "Bash", "command": "b x"}, programs=["a x"]),
                route("b", {"tool": "Bash", "command": "a x"}, programs=["b x"]),
            ],
            "cycle",
        ),
        ([route("a", "Edit", tools=["Read"])], "redirects Read, the prerequisite of its own target Edit"),
        (
            [route(LOCAL, "Edit", "Bash"), route("a", "mcp__desktop-commander__read_file", tools=["Read"])],
            None,
        ),
    ],
)
@pytest.mark.slow
def test_findings(box, cli, routes, problem):
    box.configure(routes=routes)
    result = cli("validate-config")
    assert result.code == (1 if problem else 0) and (problem or "valid") in result.out


def test_an_unseen_mcp_tool_and_misplaced_safeguards_are_warnings(box, cli):
    box.configure(
        routes=[route("a", "mcp__pdf__read_pdf", tools=["WebFetch"])], safeguards={"sandbox": False}
    )
    report = cli("validate-config", "--json").json()
    assert report["valid"] and [finding["level"] for finding in report["findings"]] == ["warning"] * 2


def test_a_route_that_diverts_another_routes_prerequisite_is_a_warning(box, cli):
    box.configure(routes=[route("a", "mcp__desktop-commander__read_file", tools=["Read"])])
    assert "warning: routes[a]: it redirects Read, the prerequisite of Edit" in cli("validate-config").out


def test_a_recipes_unknown_task(box, cli):
    box.configure(recipes={"mine": {"intents": ["x"], "steps": [{"parallel": [{"task": "read-files"}]}]}})
    assert 'did you mean "read-file"?' in cli("validate-config").out


@pytest.mark.parametrize("preset", ["mcp-first", "builtin-first"])
def test_presets_are_clean_and_replace_nothing_unasked(box, cli, preset):
    cli("init-config", "--preset", preset)
    assert cli("validate-config", "--json").json()["findings"] == []
    box.configure(mode="off")
    assert cli("init-config", "--preset", preset).code == 1 and '"off"' in box.read(
        "tool-router/tool-router.json"
    )
    replaced = cli("init-config", "--preset", preset, "--force", "--json").json()["files"][0]
    assert '"off"' in box.read(replaced["backup"])
