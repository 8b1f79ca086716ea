"""The tree keeps its layers, and its generated files match the code."""

import ast
import json
import re

import jsonschema
import pytest

from router.cli.app import COMMANDS
from router.config.cache import default_files
from router.config.layers import read_layers
from router.config.schema import json_schema
from router.install.section import render_section
from tests.support.sandbox import HERE, ROOT

# Top to bottom. A module may import from its own line and from those below it.
LAYERS = [
    {"cli", "events"},
    {"install", "reports", "assist"},
    {"pipeline", "outcomes", "recovery", "quoting", "world", "dry_run", "samples", "disk", "refusals"},
    {"host"},
    {"health", "cloud"},
    {"policy"},
    {"classify"},
    {"shell"},
    {"config", "state"},
    {"base", "bundle", "__init__", "__version__"},
]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def depth(name):
    return next(index for index, layer in enumerate(LAYERS) if name in layer)


def test_imports_run_downward_only():
    upward = [
        (str(path), name)
        for path in (ROOT / "router").rglob("*.py")
        for name in imports_of(path)
        if name.startswith("router.")
        and depth(name.split(".")[1]) < depth(path.relative_to(ROOT).parts[1].removesuffix(".py"))
    ]
    assert upward == []


def test_the_policy_has_no_io_and_no_clock():
    names = {name for path in (ROOT / "router/policy").glob("*.py") for name in imports_of(path)}
    assert {name.split(".")[0] for name in names} == {"__future__", "collections", "router", "typing"}
    assert "router.base.system" not in names


def test_posix_calls_stay_in_their_place():
    users = {
        path.name
        for path in (ROOT / "router").rglob("*.py")
        if {"posix", "fcntl", "signal"} & set(imports_of(path))
    }
    assert users == {"system.py", "bundle.py"}  # the bundle's importer loads before system.py does


def test_our_claude_md_matches_the_config():
    assert render_section(read_layers([])) in (ROOT / "CLAUDE.md").read_text()


def test_the_example_settings_are_what_the_installer_writes(box, cli):
    cli("install-hooks")
    assert box.read(".claude/settings.json") == (ROOT / "settings.example.json").read_text()


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "tool-router/tool-router.schema.json").read_text()) == json_schema()


@pytest.mark.parametrize(
    "path",
    [*default_files(), ROOT / "tool-router/presets/builtin-first.json", HERE / "t5.json"],
    ids=lambda path: str(path).rpartition("/")[2],
)
def test_shipped_configs_fit_the_published_schema(path):
    with open(path) as file:
        assert list(jsonschema.Draft202012Validator(json_schema()).iter_errors(json.load(file))) == []


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_documented(name, cli):
    assert f"tool-router {name}" in " ".join(cli(name, "--help").out.partition("Example:")[2].split())
    section = (ROOT / "docs/commands.md").read_text().partition(f"\n### {name}\n")[2].partition("\n#")[0]
    assert all(f"- **{part}:**" in section for part in ("Input", "Output", "Errors", "Example"))


def test_the_docs_config_examples_load(box, cli):
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    examples = [
        text for page in pages for text in re.findall(r"```json\n(.*?)```", page.read_text(), re.DOTALL)
    ]
    assert len(examples) > 5
    for text in examples:
        box.write(box.claude / "tool-router/tool-router.json", text)
        assert cli("validate-config").code == 0, text
