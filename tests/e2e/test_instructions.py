import pytest

from tests.support.awkward_texts import SECRET, configure_imports
from tests.support.claude import run_claude
from tests.support.sandbox import COMMAND


@pytest.mark.parametrize("transport", ["hooks"])
def test_no_text_of_the_config_becomes_an_import(box):
    configure_imports(box)
    assert box.run(COMMAND, "sync-docs").returncode == 0
    box.write("notes.md", "my own import")
    box.write("CLAUDE.md", f"@notes.md\n\nA stray ` of mine\n\n{box.read('CLAUDE.md')}")
    seen = run_claude(box, [[]]).seen
    assert "my own import" in seen and "is private" in seen and SECRET not in seen
