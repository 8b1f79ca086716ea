"""Context7 is named for a library's docs, and for no other search or page."""

import json
import re
import time

import pytest

from tests.support.agent import Agent
from tests.support.sandbox import ROOT

RESOLVE = "mcp__context7__resolve-library-id"
FOR_LIBRARIES = [
    "httpx timeout documentation",
    "react useEffect docs",
    "Next.js docs app router 2026",
    "FastAPI documentation dependency injection",
    "pydantic docs model_validator",
    "documentation for sqlalchemy sessions",
    "Django 5.2 release docs 2026",
    "express docs",
    "leftpad npm package docs",
    "@tanstack/query docs",
    "trio.open_nursery documentation",
    "kysely API reference",
]
FOR_OTHER_THINGS = [
    "Google Docs outage",
    "google docs timeout error",
    "share a folder of Google Docs",
    "docs.google.com not loading",
    "react docs site down",
    "is the httpx timeout documentation wrong",
    "best tool for django documentation",
    "express entry required documentation",
    "documentation for a mortgage",
    "iPhone warranty documentation",
    "irs.gov documentation requirements",
    "public library card documentation",
    "Acme billing API documentation",
    "technical writer documentation jobs",
    "react useEffect docs site:reddit.com",
    "react useEffect runs twice",
]
PAGES_OF_DOCS = [
    "https://requests.readthedocs.io",
    "https://requests.readthedocs.io/en/latest/user/advanced/#timeouts",
    "https://trio.readthedocs.io/en/stable/generated/trio.run.html",
    "https://docs.rs/tokio/latest/tokio/sync/struct.Mutex.html",
    "https://pkg.go.dev/net/http#Client",
    "https://pkg.go.dev/github.com/spf13/cobra",
]
OTHER_PAGES = [
    "https://docs.readthedocs.io/en/stable/",
    "https://trio.readthedocs.io/en/v0.9.0/tutorial.html",
    "https://trio.readthedocs.io/en/stable/history.html",
    "https://trio.readthedocs.io/en/stable/_modules/trio.html",
    "https://trio.readthedocs.io/en/stable/objects.inv",
    "https://trio.readthedocs.io/_/downloads/en/stable/pdf/",
    "https://docs.rs/",
    "https://docs.rs/releases",
    "https://docs.rs/crate/serde/latest/builds",
    "https://docs.rs/serde/latest/src/serde/lib.rs.html",
    "https://pkg.go.dev/search?q=yaml",
    "https://pkg.go.dev/vuln/GO-2024-2687",
    "https://pkg.go.dev/github.com/spf13/cobra?tab=versions",
    "https://pkg.go.dev/github.com/spf13/cobra@v1.2.0",
]


@pytest.fixture
def agent(box):
    box.configure(packs=["context7"])
    return Agent(box, "context7", extra=["WebSearch"])


@pytest.mark.parametrize("query", FOR_LIBRARIES + FOR_OTHER_THINGS)
def test_a_search_needs_a_sign_of_a_library(agent, query):
    assert agent.use("WebSearch", {"query": query}).named == (RESOLVE if query in FOR_LIBRARIES else None)


def test_a_search_of_chosen_sites_passes(agent):
    assert agent.use("WebSearch", {"query": FOR_LIBRARIES[0], "allowed_domains": ["example.com"]}).silent


@pytest.mark.parametrize("url", PAGES_OF_DOCS + OTHER_PAGES)
def test_a_page_must_be_of_the_current_docs(agent, url):
    answer = agent.use("WebFetch", {"url": url, "prompt": "Read"})
    assert answer.named == (RESOLVE if url in PAGES_OF_DOCS else None)


def test_no_expression_is_slow_on_a_long_text():
    pack = (ROOT / "tool-router/packs/context7.json").read_text()
    patterns = [json.loads(text)[3:] for text in re.findall(r'"re:(?:[^"\\]|\\.)*"', pack)]
    starts = ["", "https://a.readthedocs.io/en/latest", "https://docs.rs/a/latest", "https://pkg.go.dev"]
    pieces = ["a", "a.", "/a", "/a.a", ".a", "docs ", "docs 1.", "react ", " @a", "a-"]
    texts = [start + piece * (3900 // len(piece)) + "?x" for start in starts for piece in pieces]
    for pattern in map(re.compile, patterns):
        began = time.process_time()
        for text in texts:
            pattern.search(text)
        assert time.process_time() - began < 0.3, pattern
