import pytest

from tests.support.agent import BUILT_IN, Agent

FETCH = "mcp__scrapling__s_fetch_page"
PAGE = {"url": "https://docs.example.com/a", "prompt": "Read it"}


def route(match, *tools, operation="mine", **more):
    return {
        "operation": operation,
        "match": match,
        "preferences": [tool if isinstance(tool, dict) else {"tool": tool} for tool in tools],
        **more,
    }


def test_a_route_on_a_tool_keeps_the_promises(box):
    box.configure(
        routes=[route({"tools": ["WebFetch"]}, FETCH, "WebFetch", message="It gets past bot walls.")]
    )
    assert Agent(box, session="no server").use("WebFetch", PAGE).silent
    agent = Agent(box, "scrapling")
    answer = agent.use("WebFetch", PAGE)
    assert (answer.named, answer.arguments) == (
        FETCH,
        {"url": PAGE["url"]},
    ) and "It gets past bot walls." in answer.denial
    assert "Use WebFetch" in agent.use(FETCH, answer.arguments, error="Connection closed").context
    assert agent.use("WebFetch", PAGE).silent
    box.settings(permissions={"deny": ["WebFetch(domain:docs.example.com)"]})
    assert agent.use("WebFetch", PAGE).silent


def test_a_guard_on_the_matched_tool_counts(box):
    box.configure(routes=[route({"tools": ["WebFetch"]}, FETCH)])
    box.settings(
        hooks={"PreToolUse": [{"matcher": "WebFetch", "hooks": [{"type": "command", "command": "guard"}]}]}
    )
    assert Agent(box, "scrapling").use("WebFetch", PAGE).silent


@pytest.mark.parametrize(
    ("command", "suggested"),
    [
        ("npm install left-pad", "pnpm add left-pad"),
        ("cd web && npm install -D vite | tail", "cd web && pnpm add -D vite | tail"),
        ("npm install", None),
        ("npm test", None),
        ("echo 'npm install left-pad'", None),
    ],
)
def test_a_route_on_a_program(box, command, suggested):
    box.configure(
        routes=[
            route({"programs": ["npm install"], "operands": "some"}, {"tool": "Bash", "command": "pnpm add"})
        ]
    )
    box.program("pnpm")
    answer = Agent(box).bash(command)
    assert (answer.named and answer.arguments["command"]) == suggested


def test_a_program_that_is_not_installed_is_not_named(box):
    box.configure(
        routes=[route({"programs": ["npm install"]}, {"tool": "Bash", "command": "no-such-pm add"})]
    )
    assert Agent(box).bash("npm install left-pad").silent


def test_routes_on_hosts_and_paths(box):
    pdf = route({"tools": ["Read"], "paths": ["*.pdf"]}, "mcp__pdf__read_pdf", operation="pdf")
    box.configure(routes=[route({"hosts": ["*.example.com"]}, FETCH), pdf])
    agent = Agent(box, "scrapling", extra=["mcp__pdf__read_pdf"])
    assert agent.bash("curl -s https://docs.example.com/b").arguments == {"url": "https://docs.example.com/b"}
    assert agent.use("WebFetch", PAGE).named == FETCH
    assert agent.use("WebFetch", {"url": "https://example.org/docs.example.com"}).silent
    assert agent.use("Read", {"file_path": box.path("a/b.pdf")}).named == "mcp__pdf__read_pdf"
    assert agent.use("Read", {"file_path": box.path("app.py")}).silent


def test_a_tool_that_only_reads_is_not_named_for_a_write(box):
    box.configure(routes=[route({"hosts": ["*.example.com"]}, FETCH)])
    assert Agent(box, "scrapling").bash("curl -X DELETE https://docs.example.com/b").silent


def test_a_route_on_an_edit_tool_overrides_the_built_in_one(box):
    box.configure(routes=[route({"tools": ["Edit"], "paths": ["*.md"]}, "Edit")])
    agent = Agent(box, "morph")
    assert agent.edit(name="notes.md").silent and agent.edit().denial


def test_routes_that_contradict_each_other_do_not_cycle(box):
    box.configure(
        mode="strict",
        routes=[
            route({"tools": ["WebFetch"]}, FETCH),
            route({"tools": [FETCH]}, "WebFetch", operation="back"),
        ],
    )
    agent = Agent(box, "scrapling")
    assert agent.use("WebFetch", PAGE).named == FETCH
    assert agent.use(FETCH, {"url": PAGE["url"]}).silent


@pytest.mark.parametrize(
    ("command", "named", "arguments"),
    [
        ("cat app.py", "Read", {"file_path": "app.py"}),
        ("cat app.py | wc -l", None, None),
        ("cat a b", None, None),
        ("cat -A app.py", None, None),
        ("cat *.py", None, None),
        ("cat > new.txt <<'E'\nx\nE", "Write", {"file_path": "new.txt", "content": "x\n"}),
        (
            "grep -rni todo src",
            "Grep",
            {"pattern": "todo", "path": "src", "output_mode": "content", "-i": True},
        ),
        ("grep -v todo app.py", None, None),
        ("git log | grep fix", None, None),
        ("sed -i s/3/5/ app.py", "Edit", {"file_path": "app.py", "old_string": "3", "new_string": "5"}),
    ],
)
def test_builtin_first(box, cli, command, named, arguments):
    cli("init-config", "--preset", "builtin-first")
    answer = Agent(box, "morph", "desktop-commander", loaded=[*BUILT_IN, "Grep"]).bash(command)
    assert answer.named == named
    if named:
        assert answer.arguments == {
            key: box.path(value) if key.endswith("path") else value for key, value in arguments.items()
        }
