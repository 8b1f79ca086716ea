"""What happens to an earlier release's install and stored data when the package is replaced under them."""

import json
import subprocess

import pytest

from tests.support.agent import MORPH, SED, Agent, Answer
from tests.support.editors import tree
from tests.support.released import RELEASE_0_1, RELEASE_0_2, Released
from tests.support.sandbox import ROOT

pytestmark = pytest.mark.slow

NOTES = "mcp__notes__find_note"
SETTINGS = ".claude/settings.json"


class InstalledAgent(Agent):
    """Sends its events to the installed hooks."""

    def fire(self, event, **fields):
        done = self.box.run_hook(event, self.payload(event, **fields))
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()


def stored(install):
    """Return the log, the registry, and what the health cache holds of Morph."""
    log, registry, health = (
        json.loads(install.run(f"show-{name}", "--json")) for name in ("log", "registry", "health")
    )
    tools = {name: {"streaks": {}} | entry for name, entry in registry["tools"].items()}
    return log, tools, health["lastSession"], health["servers"]["morph"]["breaker"]


def work_then_upgrade(box, install):
    """Fill every store under the release, upgrade, and see that all of it opens. Return the agent."""
    box.configure(tools={"mcp__x__put": {"role": "editor", "rung": "Edit"}}, registry={"enabled": True})
    for name in ("a.py", "b.py", "c.py"):
        box.write(name, "retries = 3\n")
    install.run("install-hooks")
    agent = InstalledAgent(box, "morph", extra=[NOTES])
    agent.prompt("hello")
    agent.use(NOTES, {"text": "a"}, error="Invalid arguments")
    agent.use(NOTES, {"query": "a"})
    assert [agent.edit(name=name).named for name in ("a.py", "b.py")] == [MORPH, MORPH]
    assert agent.propose("Edit", **agent.edit_input("Edit", "b.py")).silent
    agent.edit(MORPH, "c.py", error="Invalid API key")
    before, version = stored(install), install.run("--version")
    assert before[1][NOTES]["fixes"] and before[3] == "open" and (box.state / "config.cache").exists()

    install.upgrade()
    assert install.run("--version") != version
    assert stored(install) == before
    return agent


def assert_session_goes_on(box, agent):
    agent.start("resume")
    assert agent.bash(SED).named == "Edit", "routing goes on, and Morph is still locked out"
    assert agent.bash(SED.replace("app", "a")).silent, "a job that was waiting is a repeat"
    assert box.log("call")[-1]["repeat"] is True
    assert agent.bash(SED.replace("app", "b")).silent
    assert box.log("call")[-1]["reason"] == "this job has been let through"
    assert "pass query in place of text" in agent.use(NOTES, {"text": "a"}, error="Invalid arguments").context


def launcher_scripts(box):
    return {path.name: path.read_bytes() for path in (box.claude / "tool-router/env").glob("*.py")}


def test_release_0_2s_hooks_go_on_routing_and_its_data_opens_whole(box):
    install = Released(box, RELEASE_0_2)
    agent = work_then_upgrade(box, install)
    scripts = launcher_scripts(box)
    assert_session_goes_on(box, agent)
    assert "Routing works" in install.run("check-setup")
    assert launcher_scripts(box) == scripts


def test_release_0_2s_hooks_go_on_routing_in_another_host(box):
    install = Released(box, RELEASE_0_2)
    install.run("install-hooks", "--host", "gemini")
    install.upgrade()
    (group,) = json.loads(box.read(".gemini/settings.json"))["hooks"]["BeforeTool"]
    payload = {
        "session_id": "s1",
        "cwd": str(box.project),
        "tool_name": "run_shell_command",
        "tool_input": {"command": SED},
    }
    # The hook reads the flags of the process that starts it, so a plain shell stands in for the host.
    host = ["/bin/sh", "-c", 'sh -c "$HOOK"; exit']
    variables = box.env | {"HOOK": group["hooks"][0]["command"]}
    done = box.run(*host, stdin=json.dumps(payload).encode(), env=variables)
    assert json.loads(done.stdout)["reason"].startswith("tool-router: use replace")
    assert "classify `sed -i`" in install.run("check-setup", "--host", "gemini", code=1)


def test_release_0_2s_plugin_goes_on_routing(box):
    install = Released(box, RELEASE_0_2)
    install.run("install-plugin")
    plugin = box.claude / "skills/tool-router"
    files = tree(plugin)
    install.upgrade()
    agent = Agent(box)

    payload = json.dumps(agent.payload("SessionStart", source="startup")).encode()
    assert (
        "preferred tools"
        in Answer(box.run("sh", plugin / "run", "SessionStart", stdin=payload).stdout).context
    )
    assert box.run(plugin / "bin/tool-router", "--version").stdout.decode() == install.run("--version")

    call = agent.payload("PreToolUse", **agent.call("Bash", command=SED))
    terms, reply = ask_resident_process(box, plugin, call)
    assert terms["isLive"] is True, "that release's mod routes only while it is told so"
    assert Answer(json.dumps(reply)).named == "Edit"
    assert tree(plugin) == files


def ask_resident_process(box, plugin, call):
    """Play the mod's part for one call. Return the terms that the process sends, and its reply."""
    pipe = subprocess.PIPE
    terms = None
    with subprocess.Popen(
        ["/bin/sh", plugin / "run", "serve"], stdin=pipe, stdout=pipe, env=box.env
    ) as process:
        line = f"1 PreToolUse {json.dumps(call)}\n"
        while True:
            process.stdin.write(line.encode())
            process.stdin.flush()
            message = json.loads(process.stdout.readline())
            terms = message.get("terms", terms)
            if message.get("id") == 1:
                return terms, message["reply"]
            line = ""
            if "question" in message:
                line = f'?{message["question"]} {{"decision": "allow"}}\n'


def test_release_0_1s_data_opens_whole_and_install_hooks_mends_its_install(box):
    install = Released(box, RELEASE_0_1)
    agent = work_then_upgrade(box, install)
    assert agent.propose("Bash", command=SED).silent
    report = json.loads(install.run("check-setup", "--json", code=1))
    (error,) = (finding for finding in report["findings"] if finding["level"] == "error")
    assert error["problem"] == "the hooks were installed by release 0.1, and no longer route"
    assert error["fix"] == "run `tool-router install-hooks`"

    install.run("install-hooks")
    hooks = json.loads(box.read(SETTINGS))["hooks"]
    example = json.loads((ROOT / "settings.example.json").read_text())["hooks"]
    assert commands_in(hooks) == commands_in(example)
    assert "Routing works" in install.run("check-setup")
    assert_session_goes_on(box, agent)


def commands_in(hooks):
    return {
        event: [hook["command"] for group in groups for hook in group["hooks"]]
        for event, groups in hooks.items()
    }


def test_release_0_1s_hooks_at_user_scope_are_found_and_can_be_uninstalled(box):
    box.settings(model="opus")
    before = box.read(box.claude / "settings.json")
    install = Released(box, RELEASE_0_1)
    install.run("install-hooks", "--scope", "user")
    install.upgrade()
    assert "`tool-router install-hooks --scope user`" in install.run("check-setup", "--json", code=1)
    install.run("uninstall-hooks", "--scope", "user")
    assert box.read(box.claude / "settings.json") == before
