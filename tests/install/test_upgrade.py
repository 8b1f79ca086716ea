"""What release 0.1 installed and stored goes on working when the package is replaced under it."""

import json

from tests.support.agent import MORPH, SED, Agent
from tests.support.released import Released

NOTES = "mcp__notes__find_note"


class InstalledAgent(Agent):
    def fire(self, event, **fields):
        done = self.box.run_hook(event, self.payload(event, **fields))
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()


class Install(Released):
    def stored(self):
        """The log, the registry, and what the health cache holds of Morph."""
        log, registry, health = (
            json.loads(self.run(f"show-{name}", "--json")) for name in ("log", "registry", "health")
        )
        tools = {name: {"streaks": {}} | entry for name, entry in registry["tools"].items()}
        return log, tools, health["lastSession"], health["servers"]["morph"]["breaker"]


def test_routing_goes_on_and_the_data_opens_whole(box):
    install = Install(box)
    box.configure(tools={"mcp__x__put": {"role": "editor", "rung": "Edit"}}, registry={"enabled": True})
    for name in ("a.py", "b.py", "c.py"):
        box.write(name, "retries = 3\n")
    install.run("install-hooks")
    assert install.run("--version") == "tool-router 0.1.0\n"
    agent = InstalledAgent(box, "morph", extra=[NOTES])
    agent.prompt("hello")
    agent.use(NOTES, {"text": "a"}, error="Invalid arguments")
    agent.use(NOTES, {"query": "a"})
    assert [agent.edit(name=name).named for name in ("a.py", "b.py")] == [MORPH, MORPH]
    assert agent.propose("Edit", **agent.edit_input("Edit", "b.py")).silent
    agent.edit(MORPH, "c.py", error="Invalid API key")
    before, scripts = install.stored(), launcher_scripts(box)
    assert before[1][NOTES]["fixes"] and before[3] == "open" and (box.state / "config.cache").exists()

    install.upgrade()
    assert install.run("--version") != "tool-router 0.1.0\n"
    assert install.stored() == before
    agent.start("resume")
    assert agent.bash(SED).named == "Edit", "routing goes on, and Morph is still locked out"
    assert agent.bash(SED.replace("app", "a")).silent, "a job that was waiting is a repeat"
    assert box.log("call")[-1]["repeat"] is True
    assert agent.bash(SED.replace("app", "b")).silent
    assert box.log("call")[-1]["reason"] == "this job has been let through"
    assert "pass query in place of text" in agent.use(NOTES, {"text": "a"}, error="Invalid arguments").context
    assert "Routing works" in install.run("check-setup")
    assert launcher_scripts(box) == scripts and b"router.events.runner" in scripts["pre_tool_use.py"]


def launcher_scripts(box):
    return {path.name: path.read_bytes() for path in (box.claude / "tool-router/env").glob("*.py")}
