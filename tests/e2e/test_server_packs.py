"""The packs for MCP servers and gh, in the real Claude Code and against the real programs.

Each suggestion is followed to the letter. No request leaves loopback.
"""

import json
import re
import struct
import tempfile
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.claude import results_in, run_claude
from tests.support.loopback import QuietHandler, serving
from tests.support.programs import link_programs
from tests.support.sandbox import stand_in
from tests.support.scripted_api import call
from tests.support.servers import server_entry
from tests.support.turns import allow, bash, named_in, obey

FIND = "mcp__serena__find_symbol"
RESOLVE, QUERY = "mcp__context7__resolve-library-id", "mcp__context7__query-docs"
NAVIGATE, SCREENSHOT = "mcp__playwright__browser_navigate", "mcp__playwright__browser_take_screenshot"


@pytest.fixture
def transport():
    """These servers are slow to start, and other tests show that the plugin gives the same answers."""
    return "hooks"


def turn_on(box, pack, name, server):
    box.servers({name: server})
    allow(box, name)
    box.configure(packs=[pack])
    box.install()


@contextmanager
def site(pages, kind="application/json"):
    """Serves `pages` by path, and keeps each request's path, query and body in `requests`."""

    class Pages(QuietHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
            server.requests.append((url.path, dict(parse_qsl(url.query)), body))
            self.send_response(server.status if url.path in pages else 404)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(pages.get(url.path, "{}").encode())

        do_POST = do_GET

    with serving(Pages) as server:
        server.requests, server.status = [], 200
        yield server


def test_serena_finds_the_definitions_that_it_is_named_for_and_lacks_those_that_pass(box):
    link_programs(box, "serena", "pyright-langserver")
    pyright = {"ls_path": str(box.bin / "pyright-langserver")}
    box.write(
        box.home / ".serena/serena_config.yml", {"projects": [], "ls_specific_settings": {"python": pyright}}
    )
    box.write("src/net.py", "def retry():\n    pass\n\n\nclass Client:\n    def retry_later(self): ...\n")
    box.write("web/widget.ts", "export class Widget {}\n")
    box.write("made/stub.py", "class Stub: ...\n")
    box.write(".gitignore", "made/\n")
    server = server_entry("serena", box.project)
    server["args"] += ["--project", str(box.project)]
    server["env"]["PYRIGHT_PYTHON_IGNORE_WARNINGS"] = "1"  # or it asks for its newest version
    turn_on(box, "serena", "serena", server)
    script = [
        bash("grep -rn 'def retry' ."),
        obey,
        call("Grep", pattern="class Cli", path="src"),
        call(FIND, name_path_pattern="Cli", substring_matching=True, relative_path="src"),
        bash("grep -rn 'class Widget' ."),
        call(FIND, name_path_pattern="Widget"),
        bash("grep -rn 'class Stub' made"),
        call(FIND, name_path_pattern="Stub"),
    ]
    results = run_claude(box, script, "--tools", "Bash,Grep").results
    assert list(map(named_in, results[::2])) == [FIND, FIND, None, None]
    assert re.findall(r"retry\w*", results[1]) == ["retry", "retry_later"] and "src/net.py" in results[1]
    assert "substring_matching" in results[2] and "Client" in results[3]
    assert "web/widget.ts" in results[4] and "widget.ts" not in results[5]
    assert "made/stub.py" in results[6] and "stub.py" not in results[7]


def test_context7_gives_the_docs_and_its_failure_frees_the_search(box):
    library = {"id": "/encode/httpx", "title": "HTTPX", "description": "An HTTP client"}
    pages = {"/v2/libs/search": json.dumps({"results": [library]}), "/v2/context": "Pass timeout=10."}
    question = "httpx timeout documentation"
    fetch = call("WebFetch", url="https://docs.rs/serde", prompt="How is a field renamed?")

    def ask_by_id(body):
        return call(QUERY, libraryId=re.search(r"library ID: (\S+)", results_in(body)[-1])[1], query=question)

    def look_up_in_vain(body):
        api.status = 500
        return call(RESOLVE, libraryName="serde", query="rename a field")

    with site(pages) as api:
        settings = {"CONTEXT7_API_URL": api.url, "OTEL_SDK_DISABLED": "true"}
        turn_on(box, "context7", "context7", server_entry("context7", box.project) | {"env": settings})
        script = [
            call("WebSearch", query=question),
            call(RESOLVE, libraryName="httpx", query=question),
            ask_by_id,
            call("WebSearch", query="Google Docs outage"),
            fetch,
            look_up_in_vain,
            fetch,
        ]
        results = run_claude(box, script).results
    assert list(map(named_in, results)) == [RESOLVE, None, None, None, RESOLVE, None, None]
    assert "Pass timeout=10." in results[2]
    assert [query["libraryId"] for path, query, _ in api.requests if path == "/v2/context"] == [library["id"]]
    # The web tools are not allowed here, so a call that we let through stops at the host's own check.
    assert "haven't granted" in results[3] and "haven't granted" in results[6]


@pytest.fixture
def short_temp():
    """Chromium keeps a socket in its temp folder, and the sandbox's path is too long for one."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        yield folder


def test_playwright_opens_a_local_page_and_takes_its_picture(box, short_temp):
    link_programs(box, "chromium")
    server = server_entry("playwright", box.project) | {"env": {"TMPDIR": short_temp}}
    server["args"] += ["--isolated", "--no-sandbox", "--executable-path", str(box.bin / "chromium")]
    turn_on(box, "playwright", "playwright", server)
    box.program("npx", "echo npx ran")
    page = "<body style='height: 3000px'><script>document.write('<h1>Total ' + 6 * 7 + '</h1>')</script>"
    with site({"/cart": page}, "text/html") as shop:
        script = [
            call("WebFetch", url=f"{shop.url}/cart", prompt="What is the total?"),
            obey,
            call("mcp__playwright__browser_snapshot"),
            bash(f"npx playwright screenshot --full-page {shop.url}/cart cart.png"),
            obey,
            call(SCREENSHOT, filename=box.path("cart.png"), fullPage=True, scale="css"),
            bash(f"npx playwright screenshot {shop.url}/cart {box.temp}/cart.png"),
            call(SCREENSHOT, filename=f"{box.temp}/cart.png", scale="css"),
        ]
        results = run_claude(box, script).results
    assert list(map(named_in, results)) == [NAVIGATE, None, None, NAVIGATE, None, None, None, None]
    assert "browser_snapshot" in results[0] and "Total 42" in results[2]
    # The server writes nothing outside the project, so such a picture is left to the command.
    assert "npx ran" in results[6] and "outside allowed roots" in results[7]
    (height,) = struct.unpack(">I", (box.project / "cart.png").read_bytes()[20:24])
    assert "fullPage" in results[3] and height >= 3000


def test_gh_does_the_job_of_githubs_server_and_is_not_sent_back_there(box):
    link_programs(box, "gh")
    turn_on(box, "gh-first", "github", stand_in("github"))
    path = "/repos/acme/shop/issues/12/comments"
    with site({path: '{"id": 7}'}) as github:
        # gh speaks plain HTTP to this one host, and the mock gets its requests as their proxy.
        settings = {"GH_HOST": "github.localhost", "GH_TOKEN": "dummy", "GH_TELEMETRY": "false"}
        proxy = {"HTTP_PROXY": github.url, "http_proxy": github.url, "NO_PROXY": "127.0.0.1"}
        script = [
            call("mcp__github__add_issue_comment", owner="acme", repo="shop", issue_number=12, body="Done"),
            bash(f"gh api {path} -f body=Done"),
        ]
        results = run_claude(box, script, **settings, **proxy).results
    assert list(map(named_in, results)) == ["Bash", None] and "`gh api`" in results[0]
    assert json.loads(results[1]) == {"id": 7}
    assert [json.loads(body) for where, _, body in github.requests if where == path] == [{"body": "Done"}]
