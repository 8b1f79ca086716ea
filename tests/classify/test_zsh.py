"""An edit that we are sure of under zsh leaves the same files in the real zsh as in bash."""

import os
import shutil
import subprocess

import pytest

from tests.classify.support import analysed

ORDINARY = [
    "sed -i 's/a/b/' f",
    "sed -i s/a/b/ f 2>/dev/null && cat f | head -1",
    "sed -i 's/^a$/[b]*/' f",
    "sed -i $'s/a/b\\t/' f",
    "cd sub && echo 'x = 1' > g",
    "echo x = 1 >> f",
    'echo "caf\u00e9 #1!" > f',
    "echo -n a > f",
    "printf 'a\\tb\\n%s\\n' 'c\\qd' > f",
    "cat > f <<'E'\na\\nb $x > y | z > w\nE",
    "cat <<E > f\na \\$b \\\\ \\q\nE",
    "cat <<'E' | tee f > /dev/null\na\nE",
    "cat <<< a > f",
    "set -euo pipefail; mkdir -p new && echo a > new/g",
    "[ -f f ]; echo a > f",
]
DIFFERENT = [
    "echo 'a\\nb' > f",
    "echo - a > f",
    "echo =ls > f",
    "echo a > =g",
    "echo a} > f",
    "echo [a > f",
    'echo $"a" > f',
    "echo $'a\\qb' > f",
    "printf 'a\\\"b' > f",
    "printf 'a\\?' > f",
    "printf 'a\\cb' > f",
    "printf 'a\\xg' > f",
    "echo a >! f",
    "echo a > f | tee g",
    "echo a > f |\n tee g",
    "echo a > f > /dev/null",
    "echo a | cat <<E > f\nb\nE",
    "cat <<A <<< b > f\na\nA",
    "cat <<A <<B > f\na\nA\nb\nB",
    "echo *.none && echo b > f",
    "path=f; sed -i s/a/b/ $path",
    "status=1; echo b > f",
    'echo "$+a" > f',
    "cat <<E > f\n$=a\nE",
    'name=sub; echo a > "$name:h"',
    'name=sub; echo a > "$name[1]"',
    "flags='-i s/a/b/'; sed $flags f",
    "echo | cd sub; echo a > g",
    "<<E > f\na\nE",
]


@pytest.fixture
def files_after(tmp_path):
    if not shutil.which("zsh"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("zsh is missing")

    def run(shell, command):
        folder = tmp_path / shell
        (folder / "sub").mkdir(parents=True)
        (folder / "f").write_text("a\n")
        variables = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "LC_ALL": "C.UTF-8"}
        subprocess.run([shell, "-c", command], cwd=folder, env=variables, input=b"", capture_output=True)
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    return run


def is_sure(command):
    works = analysed(command, shell="zsh").local
    return bool(works) and not any(work.needs_shell for work in works)


@pytest.mark.parametrize("command", ORDINARY)
def test_an_ordinary_edit_is_the_same_in_zsh(command, files_after):
    assert is_sure(command)
    assert files_after("zsh", command) == files_after("bash", command)


@pytest.mark.parametrize("command", DIFFERENT)
def test_an_edit_that_zsh_reads_in_its_own_way_stays_in_the_shell(command, files_after):
    assert files_after("zsh", command) != files_after("bash", command)
    assert not is_sure(command)
