"""The package managers' packs inside the real Claude Code, with each suggestion followed to the letter."""

import pytest

from tests.support.claude import results_in, run_claude
from tests.support.packages import node_manager, set_up_uv
from tests.support.programs import link_programs
from tests.support.scripted_api import call
from tests.support.turns import allow, bash, edit, named_in, obey

hooks_only = pytest.mark.parametrize("transport", ["hooks"])


@hooks_only
@pytest.mark.parametrize("manager", ["pnpm", "yarn1", "yarn4", "bun"])
def test_a_node_manager_works_in_its_own_folder_and_npm_in_another(box, manager):
    with node_manager(box, manager) as program:
        allow(box)
        box.configure(packs=[program])
        box.write("package.json", {"name": "shop", "version": "1.0.0", "scripts": {"test": "hello test"}})
        box.write("functions/package.json", {"name": "functions", "dependencies": {"pad": "1.0.0"}})
        box.run("npm", "install", "--package-lock-only", cwd=box.path("functions"), check=True)
        other = bash("cd functions && npm ci && npx pad")
        run = run_claude(box, [bash("npm install -D hello"), obey, bash("npm test -- -u"), obey, other])
    assert list(map(named_in, run.results)) == ["Bash", None, "Bash", None, None]
    assert "hello 2.0.0 test -u" in run.results[3] and "pad 1.0.0" in run.results[4]
    assert not (box.project / "package-lock.json").exists()


def test_a_lockfile_is_regenerated_from_its_manifest(box):
    set_up_uv(box)
    allow(box)
    box.configure(packs=["generated-files"])

    def regenerate(body):
        return bash(results_in(body)[0].partition("then run `")[2].partition("`")[0])

    script = [bash("""sed -i 's/version = "2"/version = "3"/' uv.lock""")]
    script += [call("Read", file_path=box.path("pyproject.toml")), edit(box, "==2", "==3", "pyproject.toml")]
    run_claude(box, [*script, regenerate])
    assert "pad-3-py3" in box.read("uv.lock")


@pytest.mark.parametrize("by_flag", [False, True])
def test_an_allowed_command_stays_unless_its_replacement_is_allowed_too(box, by_flag):
    for name in ("npm", "pnpm"):
        box.program(name, f'echo {name} ran "$@"')
    box.configure(packs=["pnpm"])
    rules = ["Bash(npm test:*)", "Bash(npm run lint)", "Bash(pnpm run lint)"]
    if not by_flag:
        box.settings(permissions={"allow": rules})
    flags = ["--allowedTools", " ".join(rules[:2]), rules[2]] * by_flag
    script = [bash("npm test"), bash("npm test --coverage"), bash("npm run lint"), obey]
    results = run_claude(box, script, *flags).results
    assert [results[at].strip() for at in (0, 1, 3)] == [
        "npm ran test",
        "npm ran test --coverage",
        "pnpm ran run lint",
    ]


def test_a_call_that_a_deny_rule_stopped_frees_nothing(box):
    box.program("uv")
    box.write("pyproject.toml", '[project]\nname = "shop"\n')
    allow(box, permissions={"deny": ["Bash(pip install:*)"]})
    box.configure(packs=["uv"], mode="strict")
    run = run_claude(box, [bash("pip install x"), bash("python3 -m pip install x")])
    assert "denied" in run.results[0] and named_in(run.results[1]) == "Bash"


@pytest.mark.parametrize("command", ["cargo test", "cargo test 2>&1 | tail"])
def test_in_strict_mode_a_missing_target_frees_the_original(box, command):
    link_programs(box, "make")
    box.program("cargo", "echo cargo ran")
    box.write("Makefile", "all:\n")
    allow(box)
    mine = {
        "operation": "mine",
        "match": {"programs": ["cargo test"]},
        "preferences": [{"command": "make test"}],
    }
    box.configure(mode="strict", routes=[mine])
    assert run_claude(box, [bash(command), obey, bash(command)]).results[2].strip() == "cargo ran"
