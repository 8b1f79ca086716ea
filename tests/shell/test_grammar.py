import subprocess
import sys

from router.front.shell import grammar
from tests.classify.support import ROOT

SLOW_MODULES = {"os", "json", "typing", "dataclasses", "pathlib", "urllib", "importlib", "ast", "warnings"}
SCRIPT = """
import sys
sys.path += sys.argv[2:]
from router.front.classify.bash import analyse
from router.front.analysis import Place
TABLE = dict(commands={}, verbs={"merge": True}, flags={}, prefixes=[], lastVerb=False, otherwise=False)
place = Place("/repo", "/repo", "/h", lambda path: False, ["/tmp"], {"gh": TABLE}, bool)
print(*analyse(sys.argv[1], place).classes, *sys.modules)
import tree_sitter
"""


def run_isolated(command):
    argv = [sys.executable, "-I", "-S", "-c", SCRIPT, command, str(ROOT), *sys.path]
    result = subprocess.run(argv, capture_output=True, text=True, check=True)
    assert result.stderr == ""
    return set(result.stdout.split())


def test_falls_back_to_the_public_api(monkeypatch):
    monkeypatch.setattr(grammar, "_load_extension", lambda package: None)
    assert grammar.new_parser().parse(b"a").root_node.type == "program"


def test_no_family_imports_a_slow_module_or_warns():
    printed = run_isolated(
        "sed -i s/a/b/ f; echo x | tee g; gh pr merge; curl -d x example.com; node -e 1; ruby -e 1; "
        "python -c 'print(\"\\d\", 1if 2 else 3)'"
    )
    assert {"cloud-modify", "local-modify", "adhoc-exec"} <= printed
    assert not printed & SLOW_MODULES


def test_the_extensions_load_without_their_packages():
    assert not run_isolated("sed -i s/a/b/ f") & {"tree_sitter", "tree_sitter_bash"}
