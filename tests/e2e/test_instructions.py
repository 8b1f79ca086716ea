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


@pytest.mark.parametrize("transport", ["hooks"])
@pytest.mark.parametrize("own_file", ["", "CLAUDE.md"])
def test_the_model_gets_each_rule_once_in_the_projects_words_or_in_ours(box, own_file):
    files = ["AGENTS.md", "docs/more.md", "web/AGENTS.md", ".claude/rules/all.md", ".claude/rules/some.md"]
    routes = []
    for number, file in enumerate(files):
        source = {"file": file, "quote": f"Never run prog{number}."}
        box.write(file, f"{source['quote']}\n")
        match = {"programs": [f"prog{number}"]}
        routes.append({"operation": f"r{number}", "mode": "never", "match": match, "source": source})
    box.write(files[-1], f'---\npaths: ["src/**"]\n---\n{box.read(files[-1])}')
    box.write("AGENTS.md", f"{box.read('AGENTS.md')}\n@docs/more.md\n")
    (box.project / "CLAUDE.md").unlink(missing_ok=True)
    if own_file:
        box.write(own_file, "@docs/more.md\n")
    box.configure(routes=routes)
    assert box.run(COMMAND, "sync-docs").returncode == 0
    seen = run_claude(box, [[]]).seen
    for number in range(len(files)):
        assert (f"Never run prog{number}." in seen) != (f"Never run `prog{number}`." in seen), files[number]
