import pytest

from tests.support.awkward_texts import SECRET, configure_imports

FILES = {"gemini": "GEMINI.md", "copilot": ".github/copilot-instructions.md"}
MESSAGE = "Not `Edit`, and not mcp__my-db__query"


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("own_text", ["", "A stray ` of mine\n\n"])
def test_no_text_of_the_config_becomes_an_import(box, host, name, own_text):
    configure_imports(box)
    assert host.command("sync-docs").returncode == 0
    box.write(FILES[name], own_text + box.read(FILES[name]))
    seen = host.run().seen
    assert "### Rules" in seen and "If a call is redirected" in seen and SECRET not in seen


def test_the_briefing_and_a_redirect_keep_a_users_words(box, host):
    box.program("old")
    box.program("new")
    rung = {"command": "new mcp__my-db__query"}
    box.configure(
        routes=[
            {"operation": "swap", "match": {"programs": ["old"]}, "message": MESSAGE, "preferences": [rung]},
            {"operation": "say", "match": {"programs": ["Read"]}, "message": MESSAGE},
        ]
    )
    run = host.run(host.shell("old"))
    assert f"- `Read`: {MESSAGE}." in run.seen
    assert MESSAGE in run.results[0] and "Run `new mcp__my-db__query`" in run.results[0]
