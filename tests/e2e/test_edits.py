"""The real edit tools and the real MCP shell leave what our models and suggestions say they do."""

import contextlib
import random

import pytest

from tests.support import editors
from tests.support.agent import EDIT_BLOCK, MORPH, START_PROCESS, WRITE_FILE
from tests.support.claude import real_server, results_in, run_claude
from tests.support.edit_cases import AWKWARD, generated, left_by_bash
from tests.support.editors import plant, tree
from tests.support.scripted_api import call
from tests.support.turns import allow, bash, edit, named_in, obey

# (file, its text, old, new, matches)
SWAPS = [
    ("f", "a = 3\n", "3", "5", 1),
    ("f", "a b a\n", "a", "$& \\u00e9", 2),
    ("f", "a\nb\n", "a", "x \t\xa0\ny ", 1),
    ("f.md", "a\n", "a", "x  ", 1),
    ("f", "a;\nb\n", ";", "", 1),
    ("f", "a\n\nb\n", "a\n", "", 1),
    ("f", "aaa\n", "aa", "b", 1),
    ("f", "a\r\nb\r\n", "a\nb", "c\nd\ne", 1),
    ("f", "\ufeffa\nb\n", "a", "c", 1),
    ("f", "😀😀 é a\n", "a", "\x1b", 1),
    ("f", "a\x01\x02\n", "a", "b", 1),
    ("f", "%PDF-1 a\n", "a", "b", 1),
    ("f", "Enough plain text for it to pass for a text file: caf\udce9 3\n", "3", "5", 1),
    ("f", "3\n" + "a line of text\n" * 60_000, "3", "5", 1),
    ("f.svg", "<svg>3</svg>\n", "3", "5", 1),
]
# (file, its text, content)
WRITES = [
    ("f", None, "a \n\t\nb"),
    ("f.md", None, "a  \n"),
    ("f", "old\n", "a\x1b\n"),
    ("f", "\ufeffold\n", "a\n"),
    ("f", "old\n", "\ufeffa\r\nb\n"),
    ("d/f", None, "a\n"),
    ("f", "old\n", ""),
    *(
        (f"f.{suffix}", None, "dummy text\n")
        for suffix in "svg png jpg jpeg gif webp bmp pdf docx xls xlsx xlsm".split()
    ),
]


def calls_of(server):
    for name, text, old, new, count in SWAPS:
        more = {"expected_replacements": count} if server else {"replace_all": count > 1}
        yield name, text, EDIT_BLOCK if server else "Edit", {"old_string": old, "new_string": new, **more}
    for name, text, content in WRITES:
        for more in [{"mode": "rewrite"}, {"mode": "append"}] if server else [{}]:
            if not (name.endswith(".pdf") and server):  # it would start a browser to render one
                yield name, text, WRITE_FILE if server else "Write", {"content": content, **more}


@pytest.mark.parametrize("server", [None, "desktop-commander"])
def test_the_models_match_the_real_tools(box, server):
    box.configure(mode="off")
    box.servers({server: real_server(server)} if server else {})
    allow(box, "desktop-commander")
    cases, turns = list(calls_of(server)), []
    for number, (name, text, tool, given) in enumerate(cases):
        for side in ("real", "model"):
            plant(box.project / f"{side}{number}", {} if text is None else {name: text})
        key = "path" if tool == WRITE_FILE else "file_path"
        turns.append(call(tool, **{key: box.path(f"real{number}/{name}")}, **given))
    run_claude(box, turns)
    for number, (name, _, tool, given) in enumerate(cases):
        real, key = tree(box.project / f"real{number}"), "path" if tool == WRITE_FILE else "file_path"
        try:
            with contextlib.suppress(editors.Refused):
                editors.use(tool, {key: box.path(f"model{number}/{name}"), **given})
        except editors.Garbled:
            assert real.get(name) not in (b"dummy text\n", b"<svg>5</svg>\n"), (tool, name)
        else:
            assert real == tree(box.project / f"model{number}"), (tool, name, given)


@pytest.mark.parametrize("server", [None, "desktop-commander"])
def test_an_agent_that_obeys_gets_what_bash_gives(box, server):
    box.servers({server: real_server(server)} if server else {})
    allow(box, "desktop-commander")
    box.configure(mode="strict")
    source = random.Random(0)
    cases, turns, obeyed = AWKWARD + [generated(source) for _ in range(80)], [], []

    def obey_a_ready_call(number):
        def turn(body):
            result = results_in(body)[-1]
            if "\nArguments: " not in result or "to the arguments below" in result:
                return bash("true")
            obeyed.append(number)
            return obey(body)

        return turn

    for number, case in enumerate(cases):
        plant(box.project / str(number), case["files"])
        turns += [bash(f"cd '{box.path(str(number))}' && {case['command']}"), obey_a_ready_call(number)]
    run_claude(box, turns)
    assert len(obeyed) > 10
    for number in obeyed:
        wanted = left_by_bash(box, cases[number], box.project / f"bash{number}")
        assert tree(box.project / str(number)) == wanted, cases[number]


def test_an_edit_of_an_svg_stays_with_edit(box):
    box.servers({"desktop-commander": real_server("desktop-commander")})
    allow(box, "desktop-commander")
    box.write("logo.svg", '<svg width="3"/>\n')
    assert list(map(named_in, run_claude(box, [edit(box, name="logo.svg")]).results)) == [None]
    assert box.read("logo.svg") == '<svg width="5"/>\n'


def test_the_real_morph_needs_the_folder(box):
    box.configure(mode="off")
    box.servers({"morph": real_server("morph", MORPH_API_KEY="sk-dummy-0000000000000000")})
    allow(box, "morph")
    (result,) = run_claude(
        box, [call(MORPH, path=box.path("d/f"), code_edit="x", instruction="Write")]
    ).results
    assert "Parent directory does not exist" in result


def test_the_real_mcp_shell_finds_the_active_environments_program_and_shows_its_status(box):
    box.servers({"desktop-commander": real_server("desktop-commander")})
    allow(box, "desktop-commander")
    box.write(box.home / ".profile", "PATH=/usr/bin:/bin\n")
    box.program("python3", "echo from the environment; exit 7")
    run = run_claude(box, [bash("python3 -c 'import pandas'"), obey])
    assert named_in(run.results[0]) == START_PROCESS
    assert "from the environment\nexit status 7" in run.results[1]


def test_a_session_whose_hook_sets_up_bash_keeps_its_commands(box):
    box.servers({"desktop-commander": real_server("desktop-commander")})
    script = {"type": "command", "command": 'echo "export WHO=hook" >> "$CLAUDE_ENV_FILE"'}
    allow(box, "desktop-commander", hooks={"SessionStart": [{"hooks": [script]}]})
    assert run_claude(box, [bash("node -p process.env.WHO")]).results[0].strip() == "hook"
