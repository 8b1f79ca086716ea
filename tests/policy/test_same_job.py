"""Promise 5 for files: real bash in one folder, our suggestion in another, and the same bytes in both."""

import itertools
import os
import random
from collections import Counter

import pytest

from tests.support import editors
from tests.support.agent import EDIT_BLOCK, MORPH, SED, START_PROCESS, WRITE_FILE, Agent
from tests.support.edit_cases import AWKWARD, generated, left_by_bash
from tests.support.editors import MARKER, plant, tree

SETUPS = {"built-in": [], "desktop-commander": [EDIT_BLOCK, WRITE_FILE], "morph": [MORPH]}
SEEDS = range(int(os.environ.get("EDIT_SEEDS", "4")))
numbers = itertools.count()


def propose(box, setup, files, tool, tool_input):
    """The answer to a call in a new folder that holds `files`, and that folder."""
    name = str(next(numbers))
    plant(box.project / name, files)
    agent = Agent(box, session=name, extra=SETUPS[setup])
    agent.base["cwd"] = box.path(name)
    return agent.propose(tool, **tool_input(box.project / name)), box.project / name


def compare(box, case):
    """The tools that were given a ready call."""
    wanted, ready = None, []
    for setup in SETUPS:
        answer, folder = propose(box, setup, case["files"], "Bash", lambda _: {"command": case["command"]})
        if answer.is_ready:
            wanted = wanted or left_by_bash(box, case, box.project / f"bash{next(numbers)}")
            editors.use(answer.named, answer.arguments)
            assert tree(folder) == wanted, (case, answer)
            ready.append(answer.named)
    return ready


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_a_ready_call_leaves_what_bash_leaves(box, seed):
    source = random.Random(seed)
    ready = Counter(tool for _ in range(300) for tool in compare(box, generated(source)))
    assert set(ready) == {"Edit", "Write", EDIT_BLOCK, WRITE_FILE, MORPH} and ready.total() > 80, ready


def test_awkward_commands_get_an_exact_call_or_none(box):
    assert sum(len(compare(box, case)) for case in AWKWARD) > 20


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_a_ready_call_leaves_what_the_proposed_edit_tool_leaves(box, seed):
    source, ready = random.Random(seed), 0
    for _ in range(150):
        files, name = (
            generated(source)["files"],
            source.choice(["f", "f", "f", "f.md", "f.svg", "link", "gone/f"]),
        )
        text = files.get(name, "a").encode(errors="replace").decode().replace("\r\n", "\n")
        start, new = source.randrange(len(text) + 1), source.choice(["", "x", "x ", "a\nb", "x\r\n"])
        swap = {"old_string": text[start : start + source.randint(1, 9)] or "a", "new_string": new}
        tool, given = source.choice(
            [("Edit", swap), ("Edit", swap | {"replace_all": True}), ("Write", {"content": new})]
        )

        def tool_input(folder, name=name, given=given):
            return {"file_path": str(folder / name), **given}

        for setup in ("desktop-commander", "morph"):
            answer, folder = propose(box, setup, files, tool, tool_input)
            if answer.is_ready:
                plant(own := box.project / f"own{next(numbers)}", files)
                editors.use(tool, tool_input(own))
                editors.use(answer.named, answer.arguments)
                assert tree(folder) == tree(own), (files, tool, given, answer)
                ready += 1
    assert ready > 20


@pytest.mark.parametrize(
    ("text", "command", "expected"),
    [
        ("a\nb\n", "sed -i s/a/x/ f", ("a", "x")),
        ("a\na\n", "sed -i s/a/x/ f", ("a", "x", True)),
        ("a a\n", "sed -i s/a/x/ f", ("a a", "x a")),
        ("a;\nb;\n", "sed -i 's/;//' f", ("a;\nb;", "a\nb")),
        ("import os\n", "sed -i 's/import /from x import /' f", ("import os", "from x import os")),
        ("a b\n", "sed -i s/a/x/ f && sed -i s/b/y/ f && make", ("a b", "x y")),
        ("a\r\nb\r\n", "sed -i 1d f", ("a\nb", "b")),
        ("\ufeffa\nb\n", "sed -i s/b/c/ f", ("b", "c")),
        ("a\nb\n", "echo c >> f", ("b\n", "b\nc\n")),
        ("b\na\nb\n", "echo c >> f", ("a\nb\n", "a\nb\nc\n")),
        ("a\n", "python3 -c \"s = open('f').read(); open('f', 'w').write(s.replace('a', 'b'))\"", ("a", "b")),
        ("n = 3\n", "sed -i 's/^n = .*/n = 5/' f", ("n = 3", "n = 5")),
        ("a\n", "echo 'max_tokens = 9' >> f", ("a\n", "a\nmax_tokens = 9\n")),
        ("ab\n", "sed -i 's/[ab]/x/' f", ()),
        ("key\n", "sed -i 's/key/API_KEY=hunter2/' f", ()),
        ("a\n", "sed -i s/a/b/ f && mv f g", ()),
    ],
)
def test_ordinary_edits_get_the_plainest_call(box, text, command, expected):
    path, keys = box.write("f", text), ("old_string", "new_string", "replace_all")
    assert Agent(box).bash(command).arguments == {
        "file_path": path,
        **dict(zip(keys, expected, strict=False)),
    }


@pytest.mark.parametrize("name", ["logo.svg", "LOGO.SVG", "a.pdf", "a.docx", "a.xlsx", "a.webp"])
def test_desktop_commander_is_not_named_for_what_it_takes_for_no_text(box, name):
    box.write(name, "3\n")
    agent = Agent(box, "desktop-commander")
    assert agent.edit(name=name).silent
    assert agent.use("Write", {"file_path": box.path(f"new {name}"), "content": "x"}).silent
    assert agent.bash(f"sed -i 's/3*/5/' {name}").named == "Edit"


def test_desktop_commanders_own_image_is_not_sent_to_a_text_tool(box):
    image = {"path": box.path("a.png"), "content": "AAAA", "mode": "rewrite"}
    assert Agent(box, "morph", "desktop-commander").use(WRITE_FILE, image).silent


def test_a_call_that_would_write_nothing_is_not_turned_into_one_that_does(box, cli):
    cli("init-config", "--preset", "builtin-first")
    agent = Agent(box, "morph", "desktop-commander")
    assert agent.use(MORPH, agent.edit_input(MORPH) | {"dryRun": True}).silent
    assert agent.use(WRITE_FILE, {"path": box.path("app.py"), "content": "x"}).silent
    assert (
        agent.use(WRITE_FILE, {"path": box.path("app.py"), "content": "x", "mode": "rewrite"}).named
        == "Write"
    )


@pytest.mark.parametrize(
    "data", [b"caf\xe9 3\n", b"3\r\nb\n", b"3\n" + b"x" * (1 << 20), "3\n".encode("utf-16")], ids=len
)
def test_no_editor_is_named_for_a_file_that_it_may_damage(box, data):
    box.write("app.py", data)
    agent = Agent(box, "morph", extra=[EDIT_BLOCK, WRITE_FILE])
    assert agent.edit().silent and agent.bash(SED).silent and agent.bash("sed -i 's/3*/5/' app.py").silent


def test_a_file_with_another_name_or_no_write_bit_stays_in_the_shell(box):
    os.link(box.write("a", "3\n"), box.path("b"))
    os.chmod(box.write("c", "3\n"), 0o444)
    assert [Agent(box).bash(f"sed -i s/3/5/ {name}").named for name in ("a", "c", "app.py")] == [
        None,
        None,
        "Edit",
    ]


def test_an_agent_is_not_left_to_write_a_call_that_would_meet_a_quirk(box):
    for name in "ab":
        box.write(name, "x;\n")
    assert Agent(box).bash("sed -i 's/;//' a b").silent
    assert Agent(box).bash("sed -i 's/x/y/' a b").arguments == {"file_path": box.path("a")}


def test_morph_gets_a_sketch_with_the_lines_around_the_change(box):
    box.write("app.py", "a\nb\nc\nretries = 3\nd\ne\nf\n")
    assert Agent(box, "morph").edit().arguments == {
        "path": box.path("app.py"),
        "code_edit": f"{MARKER}\nb\nc\nretries = 5\nd\ne\n{MARKER}",
        "instruction": "Replace `3` with `5`",
    }


def test_morph_gets_no_overwrite_and_no_missing_folder(box):
    commands = ("echo x > new.py", "echo x > app.py", "mkdir -p d && echo x > d/new.py")
    assert [Agent(box, "morph").bash(command).named for command in commands] == [MORPH, "Write", "Write"]


def test_a_users_own_route_to_an_editor_is_held_to_the_same(box):
    route = {"operation": "mine", "match": {"tools": ["Edit"]}, "preferences": [{"tool": EDIT_BLOCK}]}
    box.configure(routes=[route])
    box.write("a.svg", "3\n")
    agent = Agent(box, "desktop-commander")
    assert agent.edit(name="a.svg").silent and agent.edit().arguments == agent.edit_input(EDIT_BLOCK)


def test_a_file_that_is_not_there_gets_the_tool_and_no_guess(box):
    assert Agent(box).bash("sed -i s/a/b/ gone.py").arguments == {"file_path": box.path("gone.py")}
    answer = Agent(box).bash("echo x > gone/new.py")
    assert answer.named == "Write" and "Arguments" not in answer.denial


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("node -e 'go()'", "ran\nexit status 3\n"),
        ("node -e 'go()' # why", "ran\nexit status 3\n"),
        ("node - <<'E'\ngo()\nE", "go()\nran\nexit status 3\n"),
    ],
)
def test_another_shell_finds_bashs_programs_and_shows_the_exit_status(box, code, output):
    box.program("node", "cat; echo ran; exit 3")
    command = Agent(box, "desktop-commander").bash(code).arguments["command"]
    done = box.run("/bin/bash", "-c", command, cwd="/", env={"PATH": "/usr/bin:/bin"}, stdin=b"never ends")
    assert done.stdout.decode() == output


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".bashrc", "alias node=bun\n"),
        (".zshrc", "node() { load_nvm; }\n"),
        (".claude/shell-snapshots/snapshot-bash-1.sh", "eval $'node () \\n{ lazy }'\n"),
        (".claude/session-env/s2/sessionstart-hook-0.sh", "source .venv/bin/activate\n"),
    ],
)
def test_a_command_stays_where_bash_has_more_than_a_path(box, path, text):
    assert Agent(box, "desktop-commander").bash("node -e 'go()'").named == START_PROCESS
    box.write(box.home / path, text)
    assert Agent(box, "desktop-commander", session="s2").bash("node -e 'go()'").silent


def test_the_hosts_own_grep_is_not_swapped_for_one_that_finds_ignored_files(box):
    assert Agent(box, "desktop-commander").bash("grep -rl a . | xargs sed -i s/a/b/").silent


@pytest.mark.parametrize(
    "command",
    ["node -e 'go()' &", "node -e 'a=1; format = 3'", "find . -regex '.*py' -exec sed -i s/a/b/ {} +"],
)
def test_a_command_that_the_other_shell_would_refuse_or_change_stays(box, command):
    assert Agent(box, "desktop-commander").bash(command).silent


def test_code_is_rewritten_only_where_it_runs_and_with_nothing_lost(box):
    agent = Agent(box, "desktop-commander")
    assert f"`cd '{box.project}/sub' && " in agent.bash("cd sub && python3 -c 'print(1)'").denial
    for command in (
        "A=1 python3 -c 'print(2)'",
        "python3 -c 'print(3)' x",
        "timeout 5 python3 -c 'print(4)'",
    ):
        assert f"( {command} )" in agent.bash(command).arguments["command"]


@pytest.mark.parametrize(
    ("command", "has_other_parts", "moves"),
    [
        ("echo a >> app.py; echo b | tee -a app.py", False, False),
        ("echo a > $TMPDIR/t && mv $TMPDIR/t app.py", False, False),
        (f"{SED} && make", True, False),
        (f"cd . && {SED}", False, True),
    ],
)
def test_the_message_says_what_is_left_to_do(box, command, has_other_parts, moves):
    denial = Agent(box).bash(command).denial
    assert ("its other parts" in denial, "stays in the folder" in denial) == (has_other_parts, moves)


@pytest.mark.parametrize(
    "command",
    [
        "python3 -c \"open('f', 'w').write('x'); assert False\"",
        "python3 -c \"s = open('app.py').read(); open('app.py', 'w').write(s + 'x'); print(len(s))\"",
        "mkdir -p g; echo x > g",
        "timeout -z 1 sed -i s/3/5/ app.py",
        "sed -i 's/3/\\1/' app.py",
        "sed -i s/python2/python3/ n.ipynb",
    ],
)
def test_a_command_that_fails_or_does_more_than_an_editor_can_stays(box, command):
    box.write("n.ipynb", {"cells": [{"source": ["a = 1"]}], "metadata": {"kernel": "python2"}})
    assert not Agent(box).bash(command).denial
    assert Agent(box, session="s2").bash("sed -i 's/a = 1/a = 2/' n.ipynb").named == "NotebookEdit"


def test_an_edit_that_creates_its_file_stays_with_edit(box):
    creation = {"file_path": box.path("new.txt"), "old_string": "", "new_string": "x\n"}
    assert Agent(box, "morph", "desktop-commander").use("Edit", creation).silent


def test_an_agent_is_warned_when_there_is_nothing_to_replace(box):
    assert "The text to replace is not there" in Agent(box).bash("sed -i s/9/5/ app.py").denial


@pytest.mark.parametrize(
    ("says", "ready_form"),
    [
        ("sed (GNU sed) 4.9", "sed -i"),
        ("usage: sed script [-Ealnru] [-i extension]", "sed -i ''"),
        ("This is not GNU sed version 4.0", None),
    ],
)
def test_seds_dialect_is_that_of_the_sed_on_path(box, says, ready_form):
    box.program("sed", f"echo '{says}'")
    forms = ("sed -i", "sed -i ''", "/opt/sed -i")
    ready = [form for form in forms if Agent(box, session=form).bash(f"{form} s/3/5/ app.py").is_ready]
    assert ready == ([ready_form] if ready_form else [])
