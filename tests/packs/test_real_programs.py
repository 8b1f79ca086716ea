"""What a pack or a rule suggests runs in the real program, offline, and has the effect that was asked for."""

import itertools
import json

import pytest

from tests.support.agent import Agent
from tests.support.packages import node_manager, set_up_uv, write_wheel
from tests.support.programs import link_programs

pytestmark = pytest.mark.slow

_sessions = itertools.count()


def suggestion(box, command):
    """The ready command, or None for a call that passes."""
    answer = Agent(box, session=f"s{next(_sessions)}").bash(command)
    return answer.arguments["command"] if answer.denial else None


def run(box, command):
    done = box.run("bash", "-c", command)
    assert done.returncode == 0, (command, done.stdout, done.stderr)
    return done.stdout.decode()


def follow(box, command):
    return run(box, suggestion(box, command))


def test_uv_adds_runs_and_lists(box):
    set_up_uv(box)
    box.configure(packs=["uv"])
    follow(box, "pip3 -q install --no-cache-dir 'top>=1'")
    assert "top>=1" in box.read("pyproject.toml")
    assert suggestion(box, "pytest -k 'a b' -q") == "uv run pytest -k 'a b' -q"
    assert follow(box, "pytest -k 'a b' -q") == "ran -k a b -q\n"
    assert follow(box, "python3 -c 'import top; print(top.VERSION)'") == "3\n"
    assert "top" in [each["name"] for each in json.loads(follow(box, "pip list --format=json"))]
    follow(box, "pip uninstall -y top")
    assert "top" not in follow(box, "pip freeze")


def test_no_uv_swap_undoes_an_install(box):
    set_up_uv(box)
    box.configure(packs=["uv"])
    box.write("old.txt", "pad==1\n")
    assert follow(box, "pip install -q -r old.txt && python app.py") == "1\n"
    assert follow(box, "python app.py") == "1\n"
    assert follow(box, "pip install -q top && python app.py") == "1\n"


def test_uv_keeps_a_local_build_of_a_locked_version(box):
    set_up_uv(box)
    box.configure(packs=["uv"])
    follow(box, f"pip install --force-reinstall '{write_wheel(box, 'pad', '2')}'")
    assert suggestion(box, "python app.py") == "uv run --no-sync python app.py"


def test_uv_records_only_a_new_dependency(box):
    set_up_uv(box, python=">=3.8")
    box.configure(packs=["uv"])
    before = box.read("pyproject.toml")
    follow(box, "pip install runner")
    follow(box, "pip install 'recent>=1'")
    follow(box, "pip install ../wheels/base-1-*.whl ../wheels/top-1-*.whl")
    follow(box, "pip install -U top")
    assert {"base", "recent==1", "top==3"} <= set(follow(box, "pip freeze").split())
    assert follow(box, "python -c 'import base; print(base.VERSION)'") == "1\n"
    assert box.read("pyproject.toml") == before


def test_uv_runs_beside_a_lockfile_with_conflict_markers(box):
    set_up_uv(box)
    box.configure(packs=["uv"])
    box.write("uv.lock", box.read("uv.lock") + "<<<<<<< HEAD\n")
    assert follow(box, "pip install -q top && python app.py && pytest") == "2\nran\n"


SCRIPTS = {
    "args": "hello",
    "prebuild": "echo PRE",
    "build": "echo BUILD",
    "postbuild": "echo POST",
    "test": "hello test",
    "loop": "for i in 1 2; do echo n$i; done",
    "pad": "echo SCRIPT",
}
VERSION_OF = "node -p \"require('./node_modules/{}/package.json').version\""
# A command, text that must be in its output, and the managers with which it stays as it is.
STEPS = [
    ("npm run args -- --watch 'a b'", "hello 1.0.0 --watch a b\n", ""),
    ("npm test -- -u", "hello 1.0.0 test -u\n", ""),
    ("npm run -s build | tr -d '\\n'", "PREBUILDPOST", "yarn4"),
    ("npm run loop", "n1\nn2\n", "yarn4"),
    ("npx hello --silent -p a", "hello 1.0.0 --silent -p a\n", ""),
    ("npx hello | wc -l", "1\n", ""),
    ("npx pad", "pad 1.1.0\n", "yarn1 yarn4"),
    ("npx -y extra", "extra 1.0.0\n", "yarn1 yarn4"),
    (
        f"npm install pad hello && {VERSION_OF.format('pad')} && grep -c '\\^1.0.0' package.json",
        "1.1.0\n",
        "",
    ),
    ("node -p \"Object.keys(require('./package.json').devDependencies)\"", "[ 'hello' ]", "*"),
    (
        "npm install --save-dev extra && node -p \"require('./package.json').devDependencies.extra\"",
        "^1.0.0",
        "",
    ),
    ("npm uninstall extra && ! grep extra package.json", "", ""),
    ("npm install --no-audit && ls node_modules", "hello", ""),
    ("rm node_modules/pad/cli.js; npm ci && ls node_modules/pad/", "cli.js", "yarn4"),
]


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn1", "yarn4", "bun"])
def test_each_verb_of_npm_has_its_result_in_the_manager(box, manager):
    """With npm itself no pack is on, which shows that the expected results are npm's own."""
    with node_manager(box, manager) as program:
        box.configure(packs=[] if manager == "npm" else [program])
        declared = {"dependencies": {"pad": "^1.0.0"}, "devDependencies": {"hello": "1.0.0"}}
        box.write("package.json", {"name": "shop", "version": "1.0.0", "scripts": SCRIPTS, **declared})
        run(box, f"{program} install")
        for command, expected, staying in STEPS:
            suggested = suggestion(box, command)
            assert (suggested is None) == (manager in ("npm", *staying.split()) or staying == "*"), command
            if suggested or "npm ci" not in command or manager == "npm":
                assert expected in run(box, suggested or command), suggested
        assert manager == "npm" or not (box.project / "package-lock.json").exists()


@pytest.mark.parametrize("manager", ["pnpm", "yarn1", "yarn4", "bun"])
def test_a_workspace_takes_a_package_at_its_root_and_in_a_member(box, manager):
    with node_manager(box, manager) as program:
        box.configure(packs=[program])
        box.write("package.json", {"name": "shop", "private": True, "workspaces": ["packages/*"]})
        box.write("packages/a/package.json", {"name": "a", "version": "1.0.0"})
        box.write("functions/package.json", {"name": "functions", "version": "1.0.0"})
        if manager == "pnpm":
            box.write("pnpm-workspace.yaml", "packages:\n  - 'packages/*'\n")
        run(box, f"{program} install")
        follow(box, "npm install -D hello && cd packages/a && npm install pad@1")
        assert "hello" in box.read("package.json") and "pad" in box.read("packages/a/package.json")
        assert [suggestion(box, each) for each in ("cd functions && npm install", "npm install a")] == [
            None
        ] * 2


def merge_with_conflict(box, on_side, on_main):
    git = "git -c user.name=a -c user.email=a@example.com"
    box.write(".gitignore", "node_modules\n.venv\n.yarn\n")
    run(box, f"git init -qb main && git add -A && {git} commit -qm first && git checkout -qb side")
    run(box, f"{on_side} && {git} commit -qam side && git checkout -q main && {on_main}")
    run(box, f"{git} commit -qam main && ! {git} merge side")


def follow_advice_on(box, lockfile):
    assert "<<<<<<<" in box.read(lockfile)
    box.configure(packs=["generated-files"])
    advice = Agent(box).edit(name=lockfile).denial
    run(box, advice.partition("then run `")[2].partition("`")[0])
    assert "<<<<<<<" not in box.read(lockfile)
    return box.read(lockfile)


def test_the_advice_on_a_conflict_in_uv_lock_works(box):
    set_up_uv(box)
    merge_with_conflict(box, "uv add base", "uv add recent")
    run(
        box,
        """git checkout --ours pyproject.toml && sed -i 's/"pad==2",/"pad==2", "base",/' pyproject.toml""",
    )
    lockfile = follow_advice_on(box, "uv.lock")
    assert 'name = "base"' in lockfile and 'name = "recent"' in lockfile


@pytest.mark.parametrize(
    ("manager", "lockfile"),
    [
        ("npm", "package-lock.json"),
        ("pnpm", "pnpm-lock.yaml"),
        ("yarn1", "yarn.lock"),
        ("yarn4", "yarn.lock"),
        ("bun", "bun.lock"),
    ],
)
def test_the_advice_on_a_conflict_in_a_node_lockfile_works(box, manager, lockfile):
    with node_manager(box, manager) as program:
        box.write("package.json", {"name": "shop", "version": "1.0.0", "dependencies": {"pad": "1.0.0"}})
        run(box, f"{program} install")
        merge_with_conflict(box, f"{program} add extra", f"{program} add hello")
        merged = {"pad": "1.0.0", "extra": "^1.0.0", "hello": "^2.0.0"}
        box.write("package.json", {"name": "shop", "version": "1.0.0", "dependencies": merged})
        text = follow_advice_on(box, lockfile)
        assert "extra" in text and "hello" in text


def rule(box, words, command):
    box.configure(
        routes=[{"operation": "mine", "match": {"programs": [words]}, "preferences": [{"command": command}]}]
    )


def test_just_gets_operands_only_where_its_recipe_hands_them_on(box):
    link_programs(box, "just")
    box.program("pytest", 'printf "[%s]" "$@"')
    rule(box, "pytest", "just test")
    box.write("justfile", "test *args:\n    @pytest -q {{args}}\n")
    assert follow(box, "pytest a.py b.py::t") == "[-q][a.py][b.py::t]"
    assert not Agent(box).bash("pytest 'a.py::t[x y]'").is_ready
    box.write("justfile", 'set positional-arguments\ntest *args:\n    @pytest "$@"\n')
    assert follow(box, "pytest 'a.py::t[x y]'") == "[a.py::t[x y]]"


def test_make_is_named_in_a_form_that_runs_from_a_subfolder(box):
    link_programs(box, "make")
    rule(box, "tsc", "make types")
    box.write("Makefile", "types:\n\t@echo checked\n")
    box.write("src/a.ts", "")
    answer = Agent(box).bash("cd src && tsc")
    assert not answer.is_ready
    assert "checked" in run(box, "cd src && " + answer.denial.partition("Run `")[2].partition("`")[0])


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("true || pytest", ""),
        ("false && pytest; echo end", "end\n"),
        ("pytest | wc -l", "2\n"),
        ("pytest > out; wc -l < out", "2\n"),
        ("! pytest >/dev/null || echo ok", "ok\n"),
        ("pytest a.py", "prep\nruntests a.py\n"),
    ],
)
def test_a_replacement_with_several_parts_stays_one_command(box, command, output):
    for name in ("prep", "runtests"):
        box.program(name, f'echo {name} "$@"')
    rule(box, "pytest", "prep && runtests")
    assert follow(box, command) == output
