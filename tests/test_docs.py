"""The manual covers every command, its config examples load, and its links lead somewhere."""

import re

import pytest

from router.cli.app import COMMANDS
from tests.support.sandbox import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "plugin/README.md"])


def prose_of(page):
    """Return the page's text without its code blocks."""
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    """Return the anchors that GitHub makes of the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / (path or page.name)
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_documented(name, cli):
    help_text = cli(name, "--help").out
    assert f"tool-router {name}" in " ".join(help_text.partition("Example:")[2].split())
    page = (ROOT / "docs/reference/commands.md").read_text()
    assert re.search(rf"^\|[^|]*`{name}[` ]", page, re.MULTILINE)
    flags = set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", help_text, re.MULTILINE))
    assert "--help" in flags
    assert [flag for flag in flags if not re.search(rf"{flag}[` ]", page)] == []


def test_the_docs_config_examples_load(box, cli):
    examples = [text for page in PAGES for text in re.findall(r"```json\n(.*?)```", page.read_text(), re.S)]
    assert len(examples) > 5
    for text in examples:
        box.write(box.claude / "tool-router/tool-router.json", text)
        assert cli("validate-config").code == 0, text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page))
    assert [link for link in links if not resolves(link, page)] == []
