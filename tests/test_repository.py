"""The tree keeps its layers, and its generated files match the code."""

import ast
import json
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter

import jsonschema
import pytest

from router.config.layers import read_layers
from router.config.schema import json_schema
from router.front.config_cache import default_files
from router.front.hosts import HOSTS
from router.install.section import render_section
from tests.support.sandbox import HERE, ROOT

# Top to bottom. A module may import from its own line and from those below it.
LAYERS = [
    {"cli"},
    {"importing"},
    {"transports"},
    {"hosts"},
    {"install"},
    {"reports"},
    {"engine"},
    {"assist"},
    {"facts"},
    {"health", "policy"},
    {"rules"},
    {"config", "state"},
    {"model"},
    {"front", "bundle", "__init__"},
]
# The only imports of the back in the front. Each one is inside a function.
DOORS = {
    ("router.front.proposals", "router.engine.proposals"),
    ("router.front.outcomes", "router.engine.outcomes"),
    ("router.front.handling", "router.engine.starts"),
    ("router.front.context", "router.facts.live"),
    ("router.front.config_cache", "router.config.caching"),
    ("router.front.config_cache", "router.config.layers"),
}
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "router").rglob("*.py")
}
HOST_NAMES = [name.replace("-", "_") for name in HOSTS]
HOST_PACKAGES = tuple(f"router.{side}hosts.{name}" for name in HOST_NAMES for side in ("", "front."))
# Their payload keys, events, folders, variables, error texts and tools.
HOST_WORDS = re.compile(
    r"(?i:claude|codex|gemini|copilot)|\b(tool_(name|input|use_id|response|calls)|session_id|agent_id|transcript_path)\b"
    r"|hookSpecificOutput|systemMessage|run_in_background|(Pre|Post)ToolUse|PostToolBatch|SessionStart"
    r"|SubagentStart|UserPromptSubmit|tool_use_error|InputValidationError|No such tool|permissions\.allow"
    r"|persisted-output|ToolSearch|AskUserQuestion|NotebookEdit|MultiEdit|WebFetch|PowerShell"
    r"|^(Bash|Edit|Write|Read|Grep|Monitor)$"
)


def running_nodes(node):
    """Walk a syntax tree, leaving out what only type checkers read."""
    yield node
    if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from running_nodes(child)


@cache
def tree_of(name):
    return ast.parse(SOURCES[name].read_text())


def imports_of(name):
    for node in running_nodes(tree_of(name)):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def modules_used_by(name):
    ours = (each for each in imports_of(name) if each.startswith("router."))
    return {each if each in SOURCES else each.rpartition(".")[0] for each in ours}


def is_door(name, used):
    """A host's front also loads that host's own back."""
    own_back = name.replace("router.front.hosts.", "router.hosts.")
    return (name, used) in DOORS or (name in HOST_PACKAGES and own_back != name and used.startswith(own_back))


def package_of(name):
    return [*name.split("."), "__init__"][1]


def depth(name):
    return next(index for index, layer in enumerate(LAYERS) if package_of(name) in layer)


def packages_that_use(*names):
    def uses(module):
        nodes = [node for node in ast.walk(tree_of(module)) if isinstance(node, ast.Name | ast.Attribute)]
        return any(ast.unparse(node) in names for node in nodes)

    return {package_of(module) for module in SOURCES if uses(module)}


def test_imports_run_downward_but_for_the_doors_to_the_back():
    upward = {(name, used) for name in SOURCES for used in modules_used_by(name) if depth(used) < depth(name)}
    assert {pair for pair in upward if not is_door(*pair)} == set()
    assert upward >= DOORS


def test_imports_form_no_circle():
    used = {name: {other for other in modules_used_by(name) if not is_door(name, other)} for name in SOURCES}
    TopologicalSorter({name: others - {name} for name, others in used.items()}).prepare()


def test_only_the_front_is_written_for_start_up_time():
    lean = {
        name
        for name, path in SOURCES.items()
        if re.search("TYPE_CHECKING = False|__slots__", path.read_text())
    }
    entry = {"router.bundle", "router.transports.process", "router.transports.answer"}
    assert {name for name in lean - entry if package_of(name) != "front"} == set()


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name for name in SOURCES for node in tree_of(name).body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_only_the_bundle_lies_loose():
    assert {path.stem for path in (ROOT / "router").glob("*.py")} == {"__init__", "bundle"}


def test_a_hosts_words_stay_in_its_own_modules():
    """`front.calls` and `model.config` hold the names that the config uses on every host."""
    may_know = ("router.front.hosts", "router.hosts", "router.front.calls", "router.model.config")
    found = [
        (name, node.value)
        for name in SOURCES
        if not name.startswith(may_know)
        for node in ast.walk(tree_of(name))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and HOST_WORDS.search(node.value)
        if node.value not in docstrings_of(name)
    ]
    assert found == []


@cache
def docstrings_of(name):
    kinds = ast.Module | ast.ClassDef | ast.FunctionDef
    return {
        ast.get_docstring(node, clean=False) for node in ast.walk(tree_of(name)) if isinstance(node, kinds)
    }


@pytest.mark.parametrize("host", HOST_NAMES)
def test_no_host_imports_another(host):
    own = (f"router.hosts.{host}", f"router.front.hosts.{host}")
    users = {name for name in SOURCES for used in modules_used_by(name) if used.startswith(own)}
    assert {name for name in users if name.startswith(HOST_PACKAGES) and not name.startswith(own)} == set()


def test_only_transports_and_commands_read_their_own_process():
    assert packages_that_use("system.own_environment", "system.call_after") == {"transports"}
    assert packages_that_use("os.environ", "time.process_time") == {"cli", "transports"}


def test_only_the_front_and_the_engine_add_to_memory():
    """The breaker's own functions change the record that the engine hands them."""
    assert packages_that_use("put_bounded", "add_bounded") == {"front", "engine", "health"}
    assert packages_that_use("breaker.note_failure", "breaker.note_success", "breaker.start_trial") == {
        "engine"
    }


def test_the_policy_has_no_io_and_no_clock():
    names = {used for name in SOURCES if package_of(name) in ("policy", "rules") for used in imports_of(name)}
    pure = """__future__ abc ast contextlib codecs collections copy dataclasses enum fnmatch functools
        itertools json packaging pathspec posixpath re router shlex string sys
        tomllib typing urllib yaml"""
    assert {name.split(".")[0] for name in names} - set(pure.split()) == set()
    assert not {"router.front.system", "router.front.store.Store", "router.front.memory.Memory"} & names


def test_our_claude_md_matches_the_config():
    assert render_section(read_layers([])) in (ROOT / "CLAUDE.md").read_text()


def test_the_example_settings_are_what_the_installer_writes(box, cli):
    cli("install-hooks")
    assert box.read(".claude/settings.json") == (ROOT / "settings.example.json").read_text()


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "tool-router/tool-router.schema.json").read_text()) == json_schema()


@pytest.mark.parametrize(
    "path",
    [*default_files(), *sorted(ROOT.glob("tool-router/presets/*.json")), HERE / "t5.json"],
    ids=lambda path: str(path).rpartition("/")[2],
)
def test_shipped_configs_fit_the_published_schema(path):
    with open(path) as file:
        assert list(jsonschema.Draft202012Validator(json_schema()).iter_errors(json.load(file))) == []


def test_no_module_of_the_front_loads_a_slow_one():
    """The parser's extension needs `re`, so the modules that come with it may use that too."""
    front = [name for name in SOURCES if package_of(name) == "front" and name != "router.front.regexes"]
    script = (
        f"import sys; sys.path[:0] = [{str(ROOT)!r}]; list(map(__import__, {front})); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-I", "-S", "-c", script], capture_output=True, text=True)
    assert done.stderr == ""
    assert {"typing", "os", "json", "dataclasses", "pathlib"} & set(done.stdout.split()) == set()
