"""Seeded properties. Only the last runs anything: harmless commands of its own, in a scratch folder."""

import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.front.classify.bash import analyse
from router.front.prefilter import may_have_class
from router.front.programs import FAMILIES
from tests.classify.support import PROGRAMS, analysed, place

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")

WORK = st.sampled_from(
    [
        "sed -i 's/a/b/' f",
        "perl -pi -e 's/a/b/' f",
        "echo 'x y' > f",
        "tee f <<'END'\nit's\nEND",
        "git apply p.diff",
        "python3 -c 'print(1)'",
        "python3 - <<END\nopen('f', 'w')\nEND",
        'node -e "1"',
        "bash /tmp/a.sh",
        "curl -X POST https://example.com",
        "gh pr merge 1",
        "kubectl delete pod a",
    ]
)
AS_DATA = ["echo {}", "git commit -m {}", "grep -e {} f", "ssh host {}", "X={}", "docker exec c sh -c {}"]
WRAPPED = ["sudo {}", "env A=1 {}", "time {}", "timeout 5 {}", "nohup {}", "A=1 {}", "command {}"]
AROUND = [
    *("ls && {}", "ls; {}", "a | b | c\n{}", "{}\nls", "# it's\n{}", "cd src && {}", "({}\n)", "{{ {}\n}}"),
    *("if true; then {}\nfi", "for i in 1; do {}\ndone", "x=$( {}\n)", "cat <<'X'\n\"\nX\n{}"),
]
SYNTAX = [
    *"'\"\\`$(){}[]<>|&;#=!-*~\n\t",
    "$(",
    "${",
    "<<E",
    "<<'E'\n",
    "\nE\n",
    "2>&1",
    ">/dev/null",
    "é",
    "\0",
]
WORDS = [
    *("echo", "cat", "sudo", "xargs", "find", "-exec", "if", "then", "fi", "do", "done", "for", "in", "case"),
    *("-i", "-c", "-e", "-d", "-m", "x", "f", "A=1", "$A", "run", "uv", "gh", "pr", "merge", "api", "apply"),
    *("/tmp/a.py", "cd /tmp", "example.com", "sed -i 1d f", "python -c 1", *FAMILIES),
]
SOUP = st.lists(st.sampled_from(SYNTAX) | st.sampled_from(WORDS).map("{} ".format), max_size=12).map("".join)


@seeded
@given(WORK, st.sampled_from(AS_DATA))
def test_quoted_command_is_data(work, form):
    assert not analysed(form.format(shlex.quote(work))).classes
    assert not analysed(f"git commit -m \"$(cat <<'MSG'\n{work}\nMSG\n)\"").classes


@seeded
@given(WORK, st.sampled_from(WRAPPED), st.lists(st.sampled_from(AROUND), max_size=3), st.booleans())
def test_wrappers_and_neighbours_keep_the_class(work, wrapper, neighbours, through_bash):
    command = wrapper.format(work)
    for form in neighbours:
        command = form.format(command).replace("((", "( (")
    if through_bash:
        command = f"bash -c {shlex.quote(command)}"
    assert analysed(command).classes == analysed(work).classes


@settings(seeded, max_examples=600)
@given(SOUP | st.text() | st.tuples(SOUP, WORK, SOUP).map("".join))
@pytest.mark.slow
def test_no_text_crashes_it_or_fools_the_prefilter(text):
    analysis = analyse(text, place())
    assert "failed" not in analysis.unparsed
    assert may_have_class(text, PROGRAMS) or not analysis.classes
    assert all(work.paths or work.needs_shell for work in analysis.local)


TEXT = st.text("ab n\\t%s'\"$#>;é-", max_size=8)
QUOTED = TEXT.map(shlex.quote)
PRINTERS = st.one_of(
    st.builds("echo {} {} {}".format, st.sampled_from(["", "-n", "-e"]), QUOTED, QUOTED),
    st.builds("printf {} {}".format, st.sampled_from(["'%s\\n'", "'a\\t%s%%%s'", "x"]), QUOTED),
    st.builds("cat <<< {}".format, QUOTED),
    st.builds("{{ echo {}; echo b; }} | cat".format, QUOTED),
)
SINKS = st.sampled_from(
    [
        *("> f", ">> f", ">'a b'", "1> sub/f", "&> f", ">| f", "| tee f", "| tee -a f g", "| cat > f"),
        *("", ">&2", "> /dev/null", "2>&1", "'>' f", "\\> f", "# > f", "| cat"),
    ]
)
WRITERS = st.builds("{} {}".format, PRINTERS, SINKS) | st.builds(
    "cat <<{} {}\n{}\nE".format,
    st.sampled_from(["E", "'E'", "-E", "\\E"]),
    SINKS,
    st.sampled_from(["a", '\tit\'s "b"', "\\$a \\\\ \\n", "a\\\nb", "echo x > g", " E"]),
)
SETTINGS = [
    "{}",
    "cd sub; {}",
    "(cd sub); {}",
    "true && {}",
    "true | true | true\n{}",
    "if true; then {}\nfi",
]


def run_in_scratch(command, files):
    """What the classifier says of the command, and the files after bash has run it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sub/sub").mkdir(parents=True)
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
        found = [path for path in Path(folder).rglob("*") if path.is_file()]
        after = {str(path.relative_to(folder)): path.read_bytes().decode() for path in found}
    return analysed(command).local, after


@needs_bash
@seeded
@given(WRITERS, st.sampled_from(SETTINGS))
def test_writes_what_bash_writes(writer, setting):
    expected = {"f": "old\n"}
    works, after = run_in_scratch(setting.format(writer), expected)
    for work in works:
        for name in (path.removeprefix("/repo/") for path in work.paths):
            expected[name] = (expected.get(name, "") if work.action == "append" else "") + work.content
    assert after == expected
