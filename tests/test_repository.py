"""The tree keeps its layers, and its generated files match the code."""

import ast
import json
import re
import subprocess
import sys
from graphlib import TopologicalSorter

import jsonschema
import pytest

from router.cli.app import COMMANDS
from router.config.files import default_files
from router.config.layers import read_layers
from router.config.schema import json_schema
from router.hosts import HOSTS
from router.install.section import render_section
from tests.support.sandbox import HERE, ROOT

# Top to bottom. A module may import from its own line and from those below it.
LAYERS = [
    {"cli", "events"},
    {"transports"},
    {"hosts"},
    {"install"},
    {"reports", "assist"},
    {"engine"},
    {"health", "policy"},
    {"classify", "shell"},
    {"config", "state"},
    {"model", "base", "bundle", "__init__", "__version__"},
]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "router").rglob("*.py")
}
HOST_PACKAGES = tuple(f"router.hosts.{name.replace('-', '_')}" for name in HOSTS)
# Their payload keys, events, folders, variables, error texts and tools.
HOST_WORDS = re.compile(
    r"(?i:claude|codex|gemini|copilot)|\b(tool_(name|input|use_id|response|calls)|session_id|agent_id|transcript_path)\b"
    r"|hookSpecificOutput|systemMessage|run_in_background|(Pre|Post)ToolUse|PostToolBatch|SessionStart"
    r"|SubagentStart|UserPromptSubmit|tool_use_error|InputValidationError|No such tool|permissions\.allow"
    r"|persisted-output|ToolSearch|AskUserQuestion|NotebookEdit|MultiEdit|WebFetch|PowerShell"
    r"|^(Bash|Edit|Write|Read|Grep|Monitor)$"
)


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def modules_used_by(name):
    ours = (each for each in imports_of(SOURCES[name]) if each.startswith("router."))
    return {each if each in SOURCES else each.rpartition(".")[0] for each in ours}


def package_of(name):
    return [*name.split("."), "__init__"][1]


def depth(name):
    return next(index for index, layer in enumerate(LAYERS) if package_of(name) in layer)


def packages_that_use(*names):
    def uses(path):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        words = {node.id for node in nodes if isinstance(node, ast.Name)}
        return not set(names).isdisjoint(
            words | {ast.unparse(n) for n in nodes if isinstance(n, ast.Attribute)}
        )

    return {package_of(name) for name, path in SOURCES.items() if uses(path)}


def test_imports_run_downward_only():
    assert [
        (name, used) for name in SOURCES for used in modules_used_by(name) if depth(used) < depth(name)
    ] == []


def test_imports_form_no_circle():
    """But for one: hosts that share a file of instructions find each other in the list of hosts."""
    used = {name: modules_used_by(name) - {name} for name in SOURCES}
    used["router.hosts.common.instructions"].remove("router.hosts")  # It loads a host only when asked.
    TopologicalSorter(used).prepare()


def test_only_the_bundle_lies_loose():
    assert {path.stem for path in (ROOT / "router").glob("*.py")} == {"__init__", "bundle"}


def test_a_hosts_words_stay_in_its_package():
    """`model.tools` holds the names that the config uses on every host, and `hosts` lists the hosts."""
    found = [
        (name, node.value)
        for name, path in SOURCES.items()
        if not name.startswith(HOST_PACKAGES) and name not in ("router", "router.hosts", "router.model.tools")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and HOST_WORDS.search(node.value)
    ]
    assert found == []


@pytest.mark.parametrize("package", HOST_PACKAGES)
def test_only_the_list_of_hosts_imports_one(package):
    users = {name for name in SOURCES for used in modules_used_by(name) if used.startswith(package)}
    assert {name for name in users if not name.startswith(package)} == {"router.hosts"}


def test_only_transports_and_commands_read_their_own_process():
    assert packages_that_use("system.own_environment", "system.call_after") == {"transports"}
    assert packages_that_use("os.environ", "time.process_time") == {"cli", "transports"}


def test_only_the_engine_adds_to_memory():
    """The breaker's own functions change the record that the engine hands them."""
    assert packages_that_use("put_bounded", "add_bounded") == {"engine", "health"}
    assert packages_that_use("breaker.note_failure", "breaker.note_success", "breaker.start_trial") == {
        "engine"
    }


def test_the_policy_has_no_io_and_no_clock():
    names = {name for path in (ROOT / "router/policy").rglob("*.py") for name in imports_of(path)}
    pure = """__future__ ast codecs collections copy dataclasses enum fnmatch functools itertools json
        packaging pathspec re router shlex sys tomllib typing yaml"""
    assert {name.split(".")[0] for name in names} <= set(pure.split())
    assert not {"router.base.system", "router.state.store.Store", "router.state.memory.Memory"} & names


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
    [*default_files(), *sorted(ROOT.glob("tool-router/presets/*.json")), HERE / "t5.json"],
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


def test_a_module_on_the_per_call_path_loads_no_slow_module():
    """Such a module is known by its `TYPE_CHECKING = False`. Each one must import, too."""
    fast = [name for name, path in SOURCES.items() if "\nTYPE_CHECKING = False" in path.read_text()]
    fast.remove("router.assist.schema_errors")  # only an error in a call's input loads it
    script = (
        f"import sys; sys.path[:0] = [{str(ROOT)!r}]; [__import__(n) for n in {fast}]; print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-I", "-S", "-c", script], capture_output=True, text=True)
    assert done.stderr == "" and not {"typing", "re", "enum", "os", "collections"} & set(done.stdout.split())
