"""A manager's pack turns every other manager to it, but only where the project's files show that manager."""

import itertools

import pytest

from tests.packs.test_real_programs import follow, run, suggestion
from tests.support.agent import Agent
from tests.support.packages import node_manager, set_up_poetry, set_up_uv

LOCKFILES = {"npm": "package-lock.json", "pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "bun": "bun.lock"}
MANIFEST = {"name": "shop", "scripts": {"dev": "vite", "test": "vitest"}, "dependencies": {"pad": "^1"}}
PROJECT = '[project]\nname = "shop"\ndependencies = ["pad"]\n[dependency-groups]\ndocs = ["base"]\n'
_sessions = itertools.count()


def told(box, command):
    answer = Agent(box, session=f"t{next(_sessions)}").bash(command)
    if answer.is_ready:
        return answer.arguments["command"]
    return "named" if answer.denial else None


def pretend(box, packs, *files):
    for name in (*LOCKFILES, "npx", "uv", "poetry"):
        box.program(name)
    box.write("package.json", MANIFEST)
    box.write("pyproject.toml", PROJECT)
    for name in ("node_modules/.bin/tsc", *files):
        box.write(name, "")
    box.configure(packs=packs)


@pytest.mark.parametrize(
    ("manager", "cases"),
    [
        (
            "npm",
            {
                "pnpm add -D zod": "npm install -D zod",
                "yarn add zod@3.0.0": "npm install --save-exact zod@3.0.0",
                "yarn add zod@3.0.0 ms": "named",
                "yarn add -P zod": "named",
                "yarn add pad": None,
                "yarn": "npm install",
                "yarn --frozen-lockfile": "npm ci",
                "bun remove pad": "npm uninstall pad",
                "pnpm dev --port 1": "npm run dev -- --port 1",
                "pnpm dev $FLAGS": "named",
                "yarn test": "npm run test",
                "bun run app.ts": None,
                "bun test": None,
                "pnpm exec tsc -p .": "npx tsc -p .",
                "pnpm exec ls": None,
                "pnpm dlx tsc": None,
                "bunx cowsay hi": "npx --yes cowsay hi",
                "pnpm -C web install": None,
                "pnpm add -g zod": None,
                "yarn global add zod": None,
            },
        ),
        (
            "pnpm",
            {
                "yarn add --dev zod": "pnpm add -D zod",
                "bun add -d zod": "pnpm add -D zod",
                "yarn dev --port 1": "pnpm run dev --port 1",
                "yarn workspace web add zod": "named",
                "yarn dlx cowsay": "pnpm dlx cowsay",
                "bunx tsc": "pnpm exec tsc",
                "npm install zod": "pnpm add zod",
            },
        ),
        ("yarn", {"pnpm i": "yarn install", "pnpm add -E zod": "yarn add -E zod", "pnpm dlx cowsay": None}),
        ("bun", {"pnpm test": "bun run test", "yarn install --immutable": "bun install --frozen-lockfile"}),
    ],
)
def test_each_manager_is_turned_to_the_projects_own(box, manager, cases):
    pretend(box, list(LOCKFILES), LOCKFILES[manager])
    assert {command: told(box, command) for command in cases} == cases


@pytest.mark.parametrize("shown", [(), ("npm", "pnpm"), ("yarn", "bun"), ("npm",), ("bun",)])
def test_no_suggestion_is_redirected_with_every_pack_on(box, shown):
    pretend(box, list(LOCKFILES), *(LOCKFILES[manager] for manager in shown))
    for manager, verb in itertools.product(LOCKFILES, ("install", "add zod", "run dev")):
        if suggested := told(box, f"{manager} {verb}"):
            assert manager == "npm" or len(shown) == 1
            assert told(box, suggested) is None


@pytest.mark.parametrize(
    ("files", "cases"),
    [
        (
            ["poetry.lock"],
            {
                "pip install six": "poetry add six",
                "pip install pad": None,
                "uv add --dev six": "poetry add --group dev six",
                "pip uninstall -y pad": "poetry remove pad",
                "pip uninstall six": None,
                "uv sync": "poetry install",
                "uv run pytest -x": "poetry run pytest -x",
                "uv run pip list": None,
                "pytest -x": "poetry run pytest -x",
                "poetry add six": None,
            },
        ),
        (
            ["uv.lock"],
            {
                "poetry add -G docs six": "uv add --group docs six",
                "poetry remove pad": "uv remove pad",
                "poetry remove base": None,
                "poetry install": "uv sync --inexact --all-groups",
                "pipenv install six": "uv add six",
                "uv add six": None,
            },
        ),
        (["uv.lock", "poetry.lock"], {"poetry add six": None, "uv add six": None}),
        ([], {"poetry add six": None, "uv add six": None}),
    ],
)
def test_pythons_managers_are_turned_to_the_projects_own(box, files, cases):
    pretend(box, ["poetry", "uv"], *files)
    assert {command: told(box, command) for command in cases} == cases


@pytest.mark.parametrize(("program", "wrapper"), [("gradle", "gradlew"), ("mvn", "mvnw")])
def test_a_wrapper_runs_in_the_commands_folder_and_only_where_it_is(box, program, wrapper):
    box.configure(packs=["wrappers"])
    box.write("app/a", "")
    assert told(box, f"{program} test") is None
    box.write(wrapper, '#!/bin/sh\nsaved=$PWD\ncd /\ncd "$saved"\nprintf "[%s]" "${PWD##*/}" "$@"\n')
    (box.project / wrapper).chmod(0o755)
    assert told(box, f"{program} -q test") == f"./{wrapper} -q test"
    assert follow(box, f"cd app && {program} test -Da='b c'") == "[app][test][-Da=b c]"
    assert told(box, f"cd {box.home} && {program} test") is None


SECTIONS = "node -p \"p = require('./package.json'); JSON.stringify([p.dependencies, p.devDependencies])\""
# In each step, M stands for the manager. With it is the output that the step must end with.
STEPS = [
    ("M install >/dev/null && ls node_modules/pad/cli.js", "cli.js\n"),
    ("M run args --watch 'a b' | grep ^pad", "pad 1.1.0 --watch a b\n"),
    (f"M add -D hello@1.0.0 && {SECTIONS}", '[{"pad":"^1.0.0"},{"hello":"1.0.0"}]\n'),
    ("M remove hello && ! grep hello package.json", ""),
    ("rm -r node_modules; M install --frozen-lockfile >/dev/null && ls node_modules/pad/cli.js", "cli.js\n"),
]


@pytest.mark.slow
@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn1", "yarn4", "bun"])
def test_the_real_manager_gives_what_the_others_give(box, manager):
    """Each manager runs its own commands too, which shows that the expected results are theirs."""
    with node_manager(box, manager) as program:
        box.configure(packs=[program])
        box.write(
            "package.json", {"name": "shop", "scripts": {"args": "pad"}, "dependencies": {"pad": "^1.0.0"}}
        )
        run(box, f"{program} install")
        sources = [source for source in ("pnpm", "yarn", "bun") if source != program]
        for step, expected in STEPS:
            (suggested,) = {suggestion(box, step.replace("M ", f"{source} ")) for source in sources}
            assert run(box, suggested).endswith(expected), suggested
        if program != "npm":
            for step, expected in STEPS:
                assert run(box, step.replace("M ", f"{program} ")).endswith(expected), step
        assert (
            follow(box, "bunx pad -p a | cat" if program != "bun" else "pnpm exec pad -p a")
            == "pad 1.1.0 -p a\n"
        )
        if program != "yarn":
            assert follow(box, "yarn dlx extra a").endswith("extra 1.0.0 a\n")


@pytest.mark.slow
def test_the_real_poetry_does_what_pip_and_uv_were_asked(box):
    with set_up_poetry(box):
        box.configure(packs=["poetry"])
        follow(box, "uv sync")
        assert follow(box, "uv run pytest -k 'a b' -q") == "ran -k a b -q\n"
        follow(box, "pip install -q --no-cache-dir 'top<3' && uv add --dev pad")
        assert follow(box, "python -c 'import top, pad; print(top.VERSION, pad.VERSION)'") == "2 3\n"
        follow(box, "pip uninstall -y top && uv remove pad")
        assert "top" not in box.read("poetry.lock") and '"pad' not in box.read("pyproject.toml")


@pytest.mark.slow
def test_the_real_uv_does_what_poetry_and_pipenv_were_asked(box):
    set_up_uv(box)
    box.configure(packs=["uv"])
    follow(box, "poetry add --group docs top")
    follow(box, "pipenv install recent")
    follow(box, "poetry remove pad")
    run(box, "rm -r .venv")
    follow(box, "poetry install --no-root")
    assert run(box, "uv pip freeze").split() == ["base==3", "recent==1", "runner==1", "top==3"]
