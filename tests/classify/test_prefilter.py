import pytest

from router.front.prefilter import may_have_class
from router.front.programs import FAMILIES, SCRIPT_SUFFIXES, WRAPPERS
from tests.classify.support import PROGRAMS, analysed

# These matter only beside a command that has a class, or that writes a temp file.
ONLY_MOVE_FILES = {"cp", "mv", "install", "touch", "ln", "rsync", "tar", "unzip"}


@pytest.mark.parametrize(
    "command",
    [
        "go test ./... 2>&1 | tail -20",
        "ls missing 2>/dev/null || echo none >&2",
        "gh pr view 12 --json title",
        "gh api repos/a/b/pulls --jq '.[] | select(.id > 1)'",
        "sed -n '1,20p' f | grep -i x",
        "python -m pytest tests/test_a.py",
        "uv run pytest tests/test_a.py",
        "bun run test",
        "curl -s https://example.com",
        'grep -rn "python -c\\|sed -i" "${HOME}/src"',
        "# then python -c\nfor f in a b; do wc -l $f; done",
        "git -C d commit -m \"$(cat <<'EOF'\nDon't sed -i\n\nBy: A <a@example.com>\nEOF\n)\" && git push",
        "git commit -F - <<'EOF'\npython -c 'x'\nEOF",
    ],
)
def test_ordinary_command_skips_the_parser(command):
    assert not may_have_class(command, PROGRAMS)


@pytest.mark.parametrize(
    "command",
    [
        's""ed -i 1d f',
        "\\sed '-i' 1d f",
        "se\\\nd -i 1d f",
        "$'\\x73ed' -i 1d f",
        "A=se; ${A}d -i 1d f",
        "F=-i; sed $F 1d f",
        "V=apply; git $V p",
        "A='x; y' python -c 1",
        "2>/dev/null python -c 1",
        "'/opt/my tools/python' -c 1",
        "echo a#b; python -c 1",
        "true # it's\npython -c 1 # it's",
        "echo x >/dev/null.txt/../../f",
        "git commit -m \"$(cat <<'E'\nx\nE\nsed -i 1d f\n)\"",
        "cat <<'E'\nx\nE\nsed -i 1d f",
        "cp /dev/stdin f <<'E'\nx\nE",
    ],
)
def test_odd_spelling_reaches_the_parser(command):
    assert analysed(command).classes


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_knows_every_wrapper(wrapper):
    operand = " 5" if wrapper.endswith(("timeout", "flock")) else ""
    assert analysed(f"{wrapper}{operand} python -c 1").adhoc


@pytest.mark.parametrize("program", sorted(set(FAMILIES) - ONLY_MOVE_FILES))
def test_knows_every_program_of_a_family(program):
    assert may_have_class(f"{program} /tmp/a.sh apply -iod --post-data", {})


@pytest.mark.parametrize("suffix", SCRIPT_SUFFIXES)
def test_knows_every_script_suffix(suffix):
    assert analysed(f"/tmp/a.{suffix}").adhoc
