"""Serena is named only for the source files that it indexes."""

import json

import pytest

from router.policy import indexing
from tests.support.agent import BUILT_IN, Agent, tools_of
from tests.support.programs import link_programs
from tests.support.sandbox import ROOT

FIND, PROJECT_FILE = "mcp__serena__find_symbol", ".serena/project.yml"
RETRY = "def retry():\n    pass\n"
FILES = {
    ".git/HEAD": "",
    ".gitignore": "*.log\n/made/\n",
    "README.md": RETRY,
    "run.log": RETRY,
    "src/net.py": f"{RETRY}# the function call is slow\n",
    "src/.gitignore": "*_pb2.py\n!kept_pb2.py\n",
    "src/api_pb2.py": "class Message: ...\n",
    "src/kept_pb2.py": "class Kept: ...\n",
    "old/net.py": "class Old: ...\n",
    "made/net.py": RETRY,
    "docs/guide.md": RETRY,
    "db/schema.sql": "create function total()\n",
    "web/site.css": "/* class Card */\n",
    "web/app.ts": "export class Widget {}\n",
    "node_modules/x/index.js": "function leftPad() {}\n",
    ".venv/lib/x.py": RETRY,
}


@pytest.fixture(params=["", "language_servers: [python]"], ids=["detected", "set up"])
def agent(box, request):
    box.configure(packs=["serena"])
    for name, text in FILES.items():
        box.write(name, text)
    box.write(box.root / "elsewhere/x.py", RETRY)
    (box.project / "linked").symlink_to(box.root / "elsewhere")
    if request.param:
        box.write(PROJECT_FILE, request.param)
    return Agent(box, loaded=[*BUILT_IN, "Grep"], extra=tools_of("serena-tools", "serena"))


def search(agent, text, path="."):
    """The tool that is named, which must be the same for each way to search."""
    answers = [
        agent.bash(f"grep -rn '{text}' {path}"),
        agent.use("Grep", {"pattern": text, "path": path}),
        agent.bash(f"rg -n '{text}' {path}"),
    ]
    (named,) = {answer.named for answer in answers}
    return named


@pytest.mark.parametrize(
    ("text", "path"),
    [*(("def retry", path) for path in (".", "src", "src/net.py")), ("class Kept", "."), ("def gone", ".")],
)
def test_a_search_of_indexed_source_is_redirected(agent, text, path):
    assert search(agent, text, path) == FIND


def test_a_search_of_other_files_passes(agent):
    paths = "README.md run.log docs db web web/app.ts made made/net.py src/api_pb2.py node_modules .venv"
    for path in [*paths.split(), ".venv/lib/x.py", "../elsewhere", "linked", "linked/x.py", "missing"]:
        assert search(agent, "def retry", path) is None, path


def test_a_search_of_the_project_passes_when_the_server_would_miss_what_it_finds(agent, box):
    for text in ("class Widget", "function total", "class Card", "function leftPad", "function call"):
        assert search(agent, text) is None, text
    box.write("src/widget.py", "class Widget: ...\n")
    assert search(agent, "class Widget") is None


@pytest.mark.parametrize(
    ("extra", "named"),
    [
        *(({"glob": glob}, FIND) for glob in ("*.py", "src/**/*.{py,pyi}", "src/**")),
        *(({"type": kind}, FIND) for kind in ("py", "python")),
        *(({"glob": glob}, None) for glob in ("*.md", "*.{py,md}", "!*.py", "docs/**", ".venv/**/*.py")),
        *(({"type": kind}, None) for kind in ("md", "ts", "rust")),
        ({"-i": True}, None),
        ({"pattern": "def retr+y"}, None),
    ],
)
def test_the_search_tools_filters_count(agent, extra, named):
    assert agent.use("Grep", {"pattern": "def retry"} | extra).named == named


def test_a_grep_that_enters_no_folder_passes(agent):
    assert agent.bash("grep -n 'def retry' src").silent and agent.bash("grep 'def retry'").silent


@pytest.mark.parametrize(
    ("settings", "text", "path", "named"),
    [
        ("languages: [python_jedi, typescript]", "class Widget", "web", FIND),
        ("language: typescript", "def retry", ".", None),
        ("language_servers: []", "def retry", ".", None),
        ("language_servers: [python]\nignored_paths: ['old/**']", "class Old", ".", None),
        ("language_servers: [python]\nignored_paths: ['old/**']", "class Old", "old", None),
        ("language_servers: [python]\nignored_paths: ['old/**']", "def retry", ".", FIND),
        ("language_servers: [python]\nls_workspace_folders: [./src]", "class Old", ".", None),
        ("language_servers: [python]\nls_workspace_folders: [./src]", "def retry", "src", FIND),
        *((broken, "def retry", ".", None) for broken in ("[", "- a", "language_servers: [[1]]", "[" * 9000)),
    ],
    ids=lambda value: str(value)[:50],
)
def test_the_project_file_says_what_is_indexed(agent, box, settings, text, path, named):
    box.write(PROJECT_FILE, settings)
    assert search(agent, text, path) == named


def test_the_local_project_file_overrides_the_shared_one(agent, box):
    box.write(PROJECT_FILE, "language_servers: [python]")
    box.write(".serena/project.local.yml", "languages: [typescript]")
    assert (search(agent, "def retry"), search(agent, "class Widget")) == (None, FIND)


@pytest.mark.parametrize("limit", ["MOST_NAMES", "MOST_CHARACTERS"])
def test_a_project_too_large_to_look_through_passes(agent, monkeypatch, limit):
    monkeypatch.setattr(indexing, limit, 10)
    assert search(agent, "def retry") is None


def test_an_edit_goes_there_only_for_indexed_source(agent, box):
    rung = {"tool": "mcp__serena__replace_content"}
    box.configure(routes=[{"operation": "s", "match": {"tools": ["Edit"]}, "preferences": [rung]}])
    box.write("notes.md", "3\n")
    assert (agent.edit().named, agent.edit(name="notes.md").named) == (rung["tool"], None)


ASK_SERENA = """
import json, sys
from solidlsp.ls_config import LanguageServerId

for name, entries in json.load(sys.stdin).items():
    language = LanguageServerId(name)
    for ending in entries:
        if ending.startswith(".") and not language.get_source_fn_matcher().is_relevant_filename("a" + ending):
            print(name, ending)
"""


@pytest.mark.slow
def test_the_real_serena_knows_each_language_and_ending_in_the_catalogue(box):
    link_programs(box, "serena")
    catalogue = json.loads((ROOT / "tool-router/catalogue/more-servers.json").read_text())
    languages = catalogue["servers"]["serena"]["sourceFiles"]
    del languages["*"]
    python = ROOT / ".programs/serena/bin/python"
    done = box.run(python, "-c", ASK_SERENA, stdin=json.dumps(languages).encode())
    assert (done.returncode, done.stdout) == (0, b""), done.stderr
