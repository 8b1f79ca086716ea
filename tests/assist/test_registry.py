import pytest

from router.front.outcomes import MAX_TOOLS
from tests.support.agent import START_PROCESS, Agent
from tests.support.sandbox import stand_in

TOOL = "mcp__notes__find_note"


def test_a_mended_error_is_recalled_in_another_session_without_its_values(box, cli):
    first = Agent(box)
    assert first.use(TOOL, {"text": "PRIVATE-one"}, error="Nothing to look for in PRIVATE-one (try 1)").silent
    first.use(TOOL, {"query": "PRIVATE-one"})
    second = Agent(box, session="s2")
    assert (
        "pass query in place of text"
        in second.use(TOOL, {"text": "other"}, error="Nothing to look for in other (try 7)").context
    )
    assert second.use(TOOL, {"text": "x"}, error="The index is locked").silent
    assert "PRIVATE" not in box.stored_text()
    entry = cli("show-registry", "--json").json()["tools"][TOOL]
    assert (entry["calls"], entry["successes"]) == (4, 1)
    cli("clear-registry")
    assert cli("show-registry", "--json").json()["tools"] == {}


@pytest.mark.parametrize(
    ("error", "fields"),
    [
        (
            (
                '[{"code": "invalid_type", "expected": "number", "received": "undefined", '
                '"path": ["limit"], "message": "Required"}]'
            ),
            "Missing: limit (number).",
        ),
        ("Invalid input: expected string, received number\n  → at query", "Wrong: query (string)."),
        ("1 validation error for find_note\nlimit\n  Field required [type=missing]", "Missing: limit."),
        ("Input validation error: 'limit' is a required property", "Missing: limit."),
        (
            "Missing required parameters for find_note: limit, tag. Please provide them.",
            "Missing: limit, tag.",
        ),
        (
            "The required parameter `limit` is missing\nAn unexpected parameter `query` was provided",
            "Missing: limit. Not accepted: query.",
        ),
    ],
)
def test_a_schema_error_names_its_fields(box, error, fields):
    assert Agent(box).use(TOOL, {"query": 5}, error=error).context.endswith(fields)


def test_a_probed_schema_fills_in_for_a_vague_error(box, cli):
    box.servers({"desktop-commander": stand_in("desktop-commander")})
    cli("check-health")
    context = (
        Agent(box).use(START_PROCESS, {"cmd": "ls", "timeout_ms": "5"}, error="Invalid arguments").context
    )
    assert context.endswith("Missing: command (string). Wrong: timeout_ms (number). Not accepted: cmd.")


def test_a_shipped_pattern_and_the_off_switch(box, cli):
    error = "Exit code 1\nno changes added to commit"
    assert "git add" in Agent(box).bash("git commit -m x", error=error).context
    cli("clear-registry")
    box.configure(registry=False)
    assert Agent(box).bash("git commit -m x", error=error).silent
    assert cli("show-registry", "--json").json()["tools"] == {}


def test_it_is_bounded(box, cli):
    agent = Agent(box)
    for number in range(MAX_TOOLS + 20):
        agent.use("Read", {})
        agent.use(f"mcp__x__tool{number}", {})
    tools = cli("show-registry", "--json").json()["tools"]
    assert len(tools) == MAX_TOOLS and len(tools["Read"]["next"]) == 8
