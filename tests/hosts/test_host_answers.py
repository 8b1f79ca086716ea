import pytest

from router.front.hosts import load_host


@pytest.mark.parametrize(
    ("host", "text", "is_missing"),
    [
        ("codex", "tools.mcp__a__b is not a function", True),
        ("codex", "Exit code 1\nTypeError: x is not a function", False),
        ("gemini", 'Tool "mcp_a_b" not found. Did you mean', True),
        ("gemini", 'Symbol "x" not found', False),
        ("copilot", "Tool 'a-b' does not exist.", True),
        ("copilot", "Table 'x' does not exist.", False),
    ],
)
def test_only_the_hosts_own_words_say_that_a_tool_is_missing(host, text, is_missing):
    failure = load_host(host).own_failure(text, None)
    assert bool(failure and failure.is_tool_missing) == is_missing
