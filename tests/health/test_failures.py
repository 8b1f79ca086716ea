import json

import pytest

from router.config.layers import read_layers
from router.front.failures import error_failure, hidden_failure
from router.front.hosts import load_host
from tests.support.sandbox import HERE

CONFIG = read_layers([])
OK, MISTAKE = None, "mistake"


@pytest.mark.parametrize(
    ("file", "server", "kinds"),
    [
        ("desktop-commander", "desktop-commander", [OK, *[MISTAKE] * 5, OK, MISTAKE, OK, OK, OK, MISTAKE]),
        ("morph", "morph-mcp", ["transport"] * 2),
        ("morph-nokey", "morph-mcp", ["auth"]),
        ("morph-mock401", "morph-mcp", ["auth"]),
        ("morph-mock402", "morph-mcp", ["auth"]),
        ("morph-mock429", "morph-mcp", ["rate-limit"]),
        ("n8n-mcp", "n8n-mcp", ["transport"] * 2),
    ],
)
def test_the_real_servers_replies(file, server, kinds):
    results = [
        case["response"]["result"] for case in json.loads((HERE / "replies" / f"{file}.json").read_text())
    ]
    failures = [
        (error_failure if result.get("isError") else hidden_failure)(
            result["content"][0]["text"], server, CONFIG
        )
        for result in results
    ]
    assert [failure and failure.kind for failure in failures] == kinds


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Connection closed", "transport"),
        ('MCP server "x" is not connected', "transport"),
        ('MCP server "x" tool "t" timed out after 2s', "transport"),
        ("Error POSTing to endpoint: ", "transport"),
        ("connect ECONNREFUSED 127.0.0.1:1", "transport"),
        ("Error POSTing to endpoint: Unauthorized", "auth"),
        ("Error POSTing to endpoint: Too Many Requests", "rate-limit"),
        ("Something new", MISTAKE),
        ("ENOENT: no such file 'Connection closed.txt'", MISTAKE),
        ("Could not update /src/unauthorized.py", MISTAKE),
    ],
)
def test_errors_of_any_server(text, kind):
    assert error_failure(text, "x", CONFIG).kind == kind


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("<tool_use_error>Error: No such tool available: mcp__x__y</tool_use_error>", "absent"),
        ("Claude requested permissions to use mcp__x__y, but you haven't granted it yet.", "absent"),
        ("Permission to use Bash with command rm a.txt has been denied.", "refused"),
        ("<tool_use_error>File is in a directory that is denied by your permission settings.", "refused"),
        ("<tool_use_error>InputValidationError: Edit failed", MISTAKE),
        ("1\tThe docs say: No such tool available", None),
    ],
)
def test_the_hosts_own_answers(text, kind):
    failure = load_host().own_failure(text, CONFIG)
    assert (failure and failure.kind) == kind


def test_a_success_that_quotes_an_error_is_a_success():
    assert hidden_failure("[Reading 1 line]\nSearch content not found", "desktop-commander", CONFIG) is None
