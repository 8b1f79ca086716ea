"""Routing doesn't stop without a word for a slow read, a changed pack, a worktree or a missing program."""

import json
import shutil
import time

import pytest

from router.front import config_cache as files
from router.front.errors import Overtime
from tests.support.agent import SED, Agent
from tests.support.sandbox import ROOT


def rule(name, **match):
    return {"operation": name, "match": match, "message": f"Not {name}"}


def propose_with_slow_reads(agent, monkeypatch, count):
    def run_over(folders):
        raise Overtime

    with monkeypatch.context() as patch:
        patch.setattr("router.config.layers.read_config", run_over)
        for _ in range(count):
            assert agent.propose("Bash", command="make").silent


def test_the_call_after_a_slow_read_tries_again(box, monkeypatch):
    box.configure(routes=[rule("make", programs=["make"])])
    agent = Agent(box)
    propose_with_slow_reads(agent, monkeypatch, 1)
    assert "Not make" in agent.bash("make").denial


def test_where_no_hook_has_the_time_the_config_is_read_in_the_background(box, monkeypatch):
    box.configure(routes=[rule("make", programs=["make"])])
    agent = Agent(box)
    propose_with_slow_reads(agent, monkeypatch, 2)
    # From here on, only another process can read it.
    monkeypatch.setattr("router.config.caching._needs_compiling", lambda *_: False)
    give_up_at = time.monotonic() + 120
    while not agent.propose("Bash", command="make").denial:
        assert time.monotonic() < give_up_at
        time.sleep(0.2)


@pytest.fixture
def packs(box, monkeypatch):
    """A copy of the shipped packs, which the hooks then read."""
    shutil.copytree(ROOT / "tool-router", box.root / "shipped/tool-router")
    monkeypatch.setattr(files, "shipped", lambda name: str(box.root / "shipped" / name))
    box.program("uv")
    box.write("pyproject.toml", '[project]\nname = "shop"\n')
    box.configure(packs=["uv"])
    return box.root / "shipped/tool-router/packs"


def test_a_changed_pack_reaches_the_hook(box, packs):
    assert "managed with uv" in Agent(box).bash("pytest").denial
    box.write(packs / "uv.json", box.read(packs / "uv.json").replace("managed with uv", "run by uv"))
    assert "run by uv" in Agent(box, session="s2").bash("pytest").denial


def test_a_pack_that_is_off_changes_nothing(box, packs, cli):
    rung = {"command": "uv run {}", "translate": {"passes": ["-x"]}}
    other = {"operation": "other", "match": {"programs": ["pytest"]}, "preferences": [rung]}
    box.write(packs / "other.json", {"summary": "x", "routes": [other]})
    box.write(packs / "broken.json", "{")
    assert Agent(box).bash("pytest -x").arguments == {"command": "uv run pytest -x"}
    assert "broken.json" in cli("add-pack", "broken").err


@pytest.mark.parametrize("worktree", [".claude/worktrees/a", "../home dir/beside", "../tmp/in temp"])
def test_a_rule_on_paths_holds_in_a_worktree(box, worktree):
    box.configure(routes=[rule("generated", writes=["dist/**"]), rule("secret", paths=["secrets/*.txt"])])
    git = "git -c user.name=a -c user.email=a@example.com"
    script = f"git init -q && {git} commit -qm a --allow-empty && git init -q ../o"
    box.run("bash", "-c", f"{script} && git worktree add -qb side '{worktree}'", check=True)
    folder = (box.project / worktree).resolve()
    agent = Agent(box)
    agent.base["cwd"] = str(folder)
    assert "Not generated" in agent.use("Write", {"file_path": f"{folder}/dist/a.js", "content": "a"}).denial
    assert "Not generated" in agent.bash("echo a > dist/b.js").denial
    assert "Not secret" in agent.bash("cat secrets/a.txt").denial
    for path in (folder / "src/dist/a.js", box.root / "o/dist/a.js"):
        assert agent.use("Write", {"file_path": str(path), "content": "a"}).silent


def test_the_user_is_told_of_a_program_that_the_hooks_lack(box, cli):
    swap = {
        "operation": "tests",
        "match": {"programs": ["pytest"]},
        "preferences": [{"command": "just test"}],
    }
    box.configure(routes=[swap], packs=["generated-files"])
    agent = Agent(box)
    assert agent.start().notice.count("are off") == 1 and not agent.prompt("Go on").notice
    assert "just is not on PATH, so these rules are off: tests" in cli("check-setup").out
    box.program("just")
    assert "the last session's hooks didn't find it" in cli("check-setup").out
    agent.prompt("Go on")
    assert "didn't find it" not in cli("check-setup").out


def test_a_pattern_that_backtracks_is_given_up_and_named(box, cli):
    box.configure(routes=[rule("slow", programs=["echo"], arguments=["re:^(a|aa)+$"])])
    command = f"echo {'a' * 200}b"
    assert "the rule slow was given up" in cli("explain-call", command).out
    checked = cli("validate-config")
    assert checked.code == 1 and "routes[slow]" in checked.out
    agent = Agent(box)
    answer = agent.bash(command)
    assert "the rule slow" in answer.notice and not answer.denial and agent.bash(command).silent
    assert agent.bash(f"{command}; {SED}").named == "Edit" and "Not slow" in agent.bash("echo aaa").denial


@pytest.mark.parametrize(
    ("routes", "words"),
    [
        (
            [rule(f"r{n}", programs=[f"p{n}"]) for n in range(3000)],
            "routes[r497]: a config and its packs may have",
        ),
        (
            [rule("wide", programs=[f"p{n}" for n in range(501)])],
            "routes[wide]: a match may list at most 500",
        ),
        ([rule(f"r{n}", programs=[f"p{n}-{m}" for m in range(450)]) for n in range(5)], "routes[r4]"),
        ([rule("long", programs=["a"], arguments=["a" * 1001])], "routes[long]"),
        ([rule("counted", programs=["a"], arguments=["re:(a{1000}){1000}"])], "routes[counted]"),
    ],
)
def test_input_past_a_limit_is_refused_by_the_rules_name(box, cli, routes, words):
    box.write("tool-router/tool-router.json", json.dumps({"routes": routes}))
    result = cli("validate-config")
    assert result.code == 1 and words in result.err


@pytest.mark.parametrize("glob", ["/gen/**", "/gen", "/gen/", "/g*/*.py", "PROJECT/gen/**"])
def test_a_glob_may_start_with_a_slash(box, glob):
    box.configure(routes=[rule("generated", writes=[glob.replace("PROJECT", str(box.project))])])
    agent = Agent(box)
    assert "Not generated" in agent.use("Write", {"file_path": box.path("gen/a.py"), "content": "a"}).denial
    assert "Not generated" in agent.bash("echo a > gen/b.py").denial
    assert agent.use("Write", {"file_path": box.path("src/gen/a.py"), "content": "a"}).silent


def test_a_pattern_is_searched_for_in_the_whole_text(box):
    box.configure(routes=[rule("danger", programs=["make"], arguments=["re:danger"])])
    assert "Not danger" in Agent(box).bash(f"make {'x' * 4100}danger").denial
