"""A package manager is named only where it manages the folder, and only for what it does as asked."""

import json

import pytest

from tests.support.agent import Agent
from tests.support.programs import link_programs

PROJECT = '[project]\nname = "shop"\nrequires-python = ">=3.11"\ndependencies = ["Left_Pad>=1"]\n'
UV = {"pyproject.toml": PROJECT, "uv.lock": "", ".venv/pyvenv.cfg": "version_info = 3.11.7\n"}
PNPM = {"package.json": "{}", "pnpm-lock.yaml": ""}
WORKSPACE = PNPM | {"pnpm-workspace.yaml": "packages: ['packages/*', 'apps/**', '!packages/old']"}
POETRY = '[tool.poetry]\nname = "x"\n'


def manifest(**keys):
    return {"package.json": json.dumps(keys)}


def told(box, pack, files, command):
    """The ready command, "named" for a redirect without one, or None."""
    for name in ("uv", "pnpm", "yarn", "bun", "npm", "cargo"):
        box.program(name)
    for path, text in ({".git/HEAD": ""} | files).items():
        box.write(path, text)
    box.configure(packs=[pack], routes=[{"operation": "adhoc-code-execute", "mode": "off"}])
    answer = Agent(box).bash(command)
    if answer.is_ready:
        return answer.arguments["command"]
    return "named" if answer.denial else None


@pytest.mark.parametrize(
    ("files", "folder", "is_swapped"),
    [
        ({}, ".", True),
        (PNPM | {"src/a.js": ""}, "src", True),
        (PNPM | {"package-lock.json": ""}, ".", True),
        (manifest(packageManager="pnpm@10.0.0") | {"package-lock.json": ""}, ".", True),
        (PNPM | manifest(packageManager="yarn@4.0.0"), ".", False),
        (manifest() | {"package-lock.json": ""}, ".", False),
        (manifest() | {"yarn.lock": "", "web/package.json": "{}"}, "web", False),
        (manifest(workspaces=["packages/*"]), ".", False),
        (PNPM | {"web/package.json": "{}"}, "web", True),
        (PNPM | {"web/package.json": "{}", "web/package-lock.json": ""}, "web", False),
        ({"web/package.json": "{}", "web/pnpm-lock.yaml": ""}, "web", True),
        (WORKSPACE | {"packages/a/package.json": "{}"}, "packages/a", True),
        (WORKSPACE | {"apps/a/b/package.json": "{}"}, "apps/a/b", True),
        (WORKSPACE | {"packages/old/package.json": "{}"}, "packages/old", False),
        (WORKSPACE | {"packages/a/demo/package.json": "{}"}, "packages/a/demo", False),
        (WORKSPACE | {"fn/package.json": "{}", "fn/pnpm-lock.yaml": ""}, "fn", False),
        (WORKSPACE | {"pnpm-workspace.yaml": "packages: ["}, ".", False),
        (PNPM | {"node_modules/x/package.json": "{}"}, "node_modules/x", False),
        (PNPM | {"../other/package.json": "{}"}, "../other", False),
        (PNPM | {"clone/.git/HEAD": "", "clone/package.json": "{}"}, "clone", False),
        (PNPM | {"lib/.git": "gitdir: ../.git/modules/lib", "lib/package.json": "{}"}, "lib", False),
        (PNPM, "$WHERE", False),
        (
            {
                "../tree/.git": "gitdir: ../my project/.git/worktrees/t",
                ".git/worktrees/t/commondir": "../..\n",
            },
            "../tree",
            True,
        ),
    ],
)
def test_pnpm_is_named_only_in_its_own_folders(box, files, folder, is_swapped):
    expected = f"cd {folder} && pnpm install" if is_swapped else None
    assert told(box, "pnpm", files, f"cd {folder} && npm install") == expected


YARN_1 = {"yarn.lock": "# yarn lockfile v1\n"}
YARN_4 = {"yarn.lock": "__metadata:\n", "node_modules/.yarn-state.yml": ""}
BUILD = {"build": "tsc", "prebuild": "echo"}


@pytest.mark.parametrize(
    ("pack", "files", "command", "expected"),
    [
        ("pnpm", PNPM, "mkdir new && cd new && npm install x", None),
        ("pnpm", PNPM | {"sub/a": ""}, "cd sub && npm init -y && npm install x", None),
        ("pnpm", PNPM, "npm_config_registry=http://a npm install", None),
        ("pnpm", PNPM, "./node_modules/.bin/npm install", None),
        ("pnpm", PNPM, "npm install github:a/b", None),
        ("pnpm", {"package.json": '{"dependencies": {"x": "^1"},}'}, "npm install x", None),
        ("pnpm", PNPM, "npm ci", "pnpm install --frozen-lockfile"),
        ("pnpm", manifest(dependencies={"x": "^1"}), "npm install x y", "pnpm add 'x@^1' y"),
        ("pnpm", manifest(dependencies={"x": "catalog:"}), "npm install x", None),
        ("bun", manifest(dependencies={"x": "^1"}), "npm install -D x", None),
        ("pnpm", manifest(dependencies={"x": "^1"}), "npm uninstall x y", None),
        ("pnpm", manifest(scripts=BUILD, packageManager="pnpm@8.1.0"), "npm run build", None),
        (
            "pnpm",
            manifest(scripts=BUILD) | {".npmrc": "enable-pre-post-scripts=false"},
            "npm run build",
            None,
        ),
        ("yarn", manifest(scripts=BUILD) | YARN_1, "npm run build", "yarn run build"),
        ("yarn", manifest(scripts=BUILD), "npm run build", None),
        ("yarn", manifest(name="a") | {"node_modules/.bin/tsc": ""}, "npm run tsc", None),
        ("bun", manifest(name="a"), "npm test", None),
        ("bun", manifest(name="a") | {"seed.js": ""}, "npm run seed", None),
        ("bun", manifest(scripts=BUILD), "npm run build -- ''", None),
        ("bun", manifest(scripts={"a": "npm run b", "b": "tsc -p ."}), "npm run a", "bun run a"),
        ("bun", manifest(scripts={"a": "npm run b", "b": "npm run c --workspaces"}), "npm run a", None),
        ("pnpm", PNPM, "CI=1 npm install", "CI=1 pnpm install --no-frozen-lockfile"),
        ("yarn", YARN_4 | manifest(scripts={"a": "echo"}), "npm run a", "yarn run a"),
        ("yarn", YARN_4 | manifest(scripts={"a": "tsc"}) | {"node_modules/.bin/tsc": ""}, "npm run a", None),
        ("pnpm", PNPM, "npx cowsay hi", "pnpm dlx cowsay hi"),
        ("pnpm", PNPM, "npx cargo build", None),
        ("bun", {}, "npx cargo build", None),
        ("pnpm", PNPM, "npx --no-install tsc", None),
        ("pnpm", PNPM, "npm install && npx tsc", "pnpm install && npx tsc"),
        ("pnpm", PNPM | {"node_modules/@a/cli/package.json": "{}"}, "npx @a/cli", None),
        ("pnpm", manifest(name="mine", bin={"tool": "a.js"}), "npx tool", None),
    ],
)
def test_a_verb_of_npm_is_swapped_only_where_it_keeps_its_meaning(box, pack, files, command, expected):
    assert told(box, pack, files, command) == expected


MEMBERS = {"pyproject.toml": PROJECT + '[tool.uv.workspace]\nmembers = ["libs/*"]\n'}


@pytest.mark.parametrize(
    ("files", "folder", "is_swapped"),
    [
        ({"pyproject.toml": PROJECT}, ".", True),
        ({"pyproject.toml": "\ufeff" + PROJECT.replace("\n", "\r\n")}, ".", True),
        (UV | {"src/a.py": ""}, "src", True),
        (UV | {"environment.yml": ""}, ".", True),
        ({"pyproject.toml": PROJECT + "[tool.hatch.build]\n[tool.pdm.version]\n"}, ".", True),
        (UV | MEMBERS | {"libs/a/pyproject.toml": PROJECT}, "libs/a", True),
        ({"pyproject.toml": "[tool.black]\nline-length = 100\n"}, ".", False),
        ({"pyproject.toml": ""}, ".", False),
        (UV | {"pyproject.toml": "[project\n"}, ".", False),
        ({"pyproject.toml": PROJECT + POETRY}, ".", False),
        ({"pyproject.toml": PROJECT, "pdm.lock": ""}, ".", False),
        ({"pyproject.toml": PROJECT, "environment.yml": ""}, ".", False),
        ({"pyproject.toml": PROJECT + "[tool.hatch.envs.default]\n"}, ".", False),
        ({"pyproject.toml": PROJECT + "[tool.uv]\nmanaged = false\n"}, ".", False),
        ({"pyproject.toml": '[project]\nname = "a"\n', "requirements.txt": "six"}, ".", False),
        (UV | {"svc/pyproject.toml": POETRY, "svc/poetry.lock": ""}, "svc", False),
        (UV | {"svc/Pipfile": ""}, "svc", False),
        (UV | {"svc/setup.py": ""}, "svc", False),
        (UV | {"svc/venv/pyvenv.cfg": ""}, "svc", False),
        (UV | {"../other/pyproject.toml": PROJECT}, "../other", False),
    ],
)
def test_uv_is_named_only_in_its_own_folders(box, files, folder, is_swapped):
    expected = f"cd {folder} && uv add six && uv run python a.py" if is_swapped else None
    assert told(box, "uv", files, f"cd {folder} && pip install six && python a.py") == expected


@pytest.mark.parametrize(
    ("variables", "is_swapped"),
    [
        ({"VIRTUAL_ENV": "{}/.venv"}, True),
        ({"VIRTUAL_ENV": "{}/venv"}, False),
        ({"CONDA_PREFIX": "/opt/conda/envs/lab", "CONDA_DEFAULT_ENV": "lab"}, False),
        ({"CONDA_PREFIX": "/opt/conda", "CONDA_DEFAULT_ENV": "base"}, True),
        ({"PATH": "{0}/venv/bin:{0}/../bin"}, False),
        ({"UV_PROJECT_ENVIRONMENT": "/opt/env"}, False),
    ],
)
def test_uv_is_not_named_in_another_active_environment(box, monkeypatch, variables, is_swapped):
    box.program("../my project/venv/bin/python")
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(box.project))
    assert told(box, "uv", UV | {"venv/pyvenv.cfg": ""}, "python a.py") == (
        "uv run python a.py" if is_swapped else None
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pip install 'httpx[http2]>=0.27'", "uv add 'httpx[http2]>=0.27'"),
        ("pip install left-pad", "uv pip install left-pad"),
        ("pip install shop", "uv pip install shop"),
        ("pip install setuptools wheel", "uv pip install setuptools wheel"),
        ("pip install dist/*.whl", "uv pip install dist/*.whl"),
        ("pip install a-1.tar.gz", "uv pip install a-1.tar.gz"),
        ("pip install git+https://example.com/a", "uv pip install git+https://example.com/a"),
        ("pip install -U -r requirements.txt", None),
        ("pip install -U pip && pip install six", "pip install -U pip && uv add six"),
        ("pip install -e . && pytest", "uv pip install -e . && uv run --no-sync pytest"),
        ("uv pip install six==1; python a.py", "uv pip install six==1; uv run --no-sync python a.py"),
        ("pip install cowsay && cowsay hi", None),
        *((f"{runner} run pytest", None) for runner in ("poetry", "pdm", "pipenv", "hatch", "conda", "pixi")),
        ("poetry run pip install six", None),
        (".venv/bin/python a.py", None),
        (".venv/bin/pip install six", None),
        ("python3.9 a.py", None),
        ("python -c 'import os, json; print(os.getcwd())'", None),
        ("python3 - <<'E'\nfrom pathlib import Path\nE", None),
        ('python -c "import sys; print($X)"', None),
        ('python -c "import os, numpy; print($X)"', 'uv run python -c "import os, numpy; print($X)"'),
        ("pip3.9 install six", None),
        ("PIP_TARGET=vendor pip install six", None),
        ("export PIP_CONSTRAINT=c.txt; pip install six", None),
        ("pip3.11 install six", "uv add six"),
        ("python -m http.server", None),
        ("python -c 'import os, shop'", "uv run python -c 'import os, shop'"),
        ("python -c '__import__(\"six\")'", "uv run python -c '__import__(\"six\")'"),
        ("python -m unittest", "uv run python -m unittest"),
    ],
)
def test_uv_takes_only_what_it_does_as_asked(box, command, expected):
    assert told(box, "uv", UV, command) == expected


@pytest.mark.parametrize(("index", "expected"), [("", None), ("[[tool.uv.index]]\n", "uv add six")])
def test_a_private_index_of_pips_keeps_the_install_with_pip(box, index, expected):
    files = UV | {
        ".venv/pip.conf": "[global]\nindex-url = https://example.com\n",
        "pyproject.toml": PROJECT + index,
    }
    assert told(box, "uv", files, "pip install six") == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pip freeze > r.txt", "uv pip freeze --exclude pip > r.txt"),
        ("git switch main && pytest", "git switch main && uv run --no-sync pytest"),
        ("git status && pytest", "git status && uv run pytest"),
    ],
)
def test_uv_minds_what_is_installed(box, command, expected):
    files = UV | {".venv/lib/python3.11/site-packages/pip-24.0.dist-info/METADATA": ""}
    files["uv.lock"] = '[[package]]\nname = "shop"\nversion = "1"\nsource = { virtual = "." }\n'
    assert told(box, "uv", files, command) == expected


def test_yarn_1_is_not_named_in_a_project_that_asks_for_yarn_4(box):
    told(box, "yarn", manifest(packageManager="yarn@4.5.0"), "ls")
    link_programs(box, "yarn")
    assert Agent(box, session="s2").bash("npm install").silent


def test_with_no_environment_uv_run_would_miss_what_pip_has_just_installed(box):
    assert told(box, "uv", {"pyproject.toml": PROJECT}, "pip install -r old.txt && python a.py") is None


@pytest.mark.parametrize("command", ["pip install six", "pytest; pip install six"])
def test_the_message_says_what_uv_add_records(box, command):
    told(box, "uv", UV, "ls")
    denial = Agent(box).bash(command).denial
    assert (
        "records the package in pyproject.toml" in denial and "`uv add --dev`" in denial and "uvx" in denial
    )


LOCK = (
    '{"packages": {"node_modules/a": {"version": "1.0.0", "resolved": "https://old.example/a-1.0.0.tgz"}}}\n'
)


@pytest.mark.parametrize(
    ("path", "old", "new", "is_redirected"),
    [
        ("package-lock.json", '"1.0.0"', '"1.1.0"', True),
        ("web/package-lock.json", '"1.0.0"', '"1.1.0"', True),
        ("package-lock.json", "old.example", "new.example", False),
        ("package-lock.json", ', "resolved": "https://old.example/a-1.0.0.tgz"', "", False),
        ("package-lock.json", '{"packages": {', '{\n"packages": {', False),
        ("tests/old/package-lock.json", '"1.0.0"', '"1.1.0"', False),
        ("src/__fixtures__/package-lock.json", '"1.0.0"', '"1.1.0"', False),
        ("pkg/testdata/package-lock.json", '"1.0.0"', '"1.1.0"', False),
        ("alone/package-lock.json", '"1.0.0"', '"1.1.0"', False),
    ],
)
def test_a_lockfile_is_regenerated_only_where_that_makes_the_change(box, path, old, new, is_redirected):
    files = {path: LOCK} | ({} if "alone" in path else {path.replace("-lock", ""): "{}"})
    told(box, "generated-files", files, "ls")
    by_shell = Agent(box).bash(f"sed -i 's#{old}#{new}#' {path}".replace("\n", "\\n"))
    answer = Agent(box, session="s2").use(
        "Edit", {"file_path": box.path(path), "old_string": old, "new_string": new}
    )
    assert ["npm install" in each.denial for each in (answer, by_shell)] == [is_redirected] * 2


def test_conflict_markers_that_no_merge_has_left_are_mended_by_hand(box):
    told(box, "generated-files", {"Cargo.toml": "", "Cargo.lock": "<<<<<<< HEAD\n3\n"}, "ls")
    assert Agent(box).edit(name="Cargo.lock").silent


@pytest.mark.parametrize(
    ("files", "packs"),
    [
        ({}, []),
        ({"pyproject.toml": PROJECT}, []),
        ({"pyproject.toml": PROJECT + "[tool.uv]\n"}, ["uv"]),
        (manifest(packageManager="yarn@4.1.0"), ["yarn"]),
        (manifest(packageManager="bun@1.2.0") | {"yarn.lock": ""}, ["bun", "generated-files"]),
        (PNPM, ["generated-files", "pnpm"]),
    ],
)
def test_a_pack_is_recommended_for_a_sign_and_never_for_an_installed_program(box, cli, files, packs):
    for name in ("rg", "fd", "gh"):
        box.program(name)
    told(box, "serena", files, "ls")
    assert sorted(each["name"] for each in cli("suggest-packs", "--json").json()) == packs
    assert cli("install-hooks").out.partition("add-pack")[2].split() == packs
