import json

from router import __version__
from router.hosts.claude_code.plugin_install import FILES
from tests.support.agent import Agent
from tests.support.editors import tree
from tests.support.sandbox import ROOT


def test_the_plugin_has_the_packages_version_and_every_file_is_installed():
    assert json.loads((ROOT / "plugin/.claude-plugin/plugin.json").read_text())["version"] == __version__
    assert {f"hooks/{path.name}" for path in (ROOT / "plugin/hooks").iterdir()} <= set(FILES)


def test_install_check_and_uninstall(box, cli):
    assert cli("install-plugin", "--dry-run").code == 0 and not (box.claude / "skills").exists()
    assert cli("install-plugin").code == 0
    assert not any(each["changed"] for each in cli("install-plugin", "--json").json()["files"])
    assert cli("check-setup", "--json").json()["transport"] == "plugin"
    box.write(box.claude / "skills/tool-router/.claude-plugin/types/a.d.ts", "")
    assert cli("uninstall-plugin").code == 0 and list((box.claude / "skills").iterdir()) == []
    assert cli("check-setup", "--json").json()["transport"] == "none"


def test_files_of_the_users_own_stay(box, cli):
    mine = box.claude / "skills/tool-router/SKILL.md"
    box.write(mine, "Mine")
    assert "didn't write it" in cli("install-plugin").err and "not installed" in cli("uninstall-plugin").out
    mine.unlink()
    cli("install-plugin")
    box.write(mine, "Mine")
    cli("uninstall-plugin")
    assert list(mine.parent.iterdir()) == [mine]


def test_check_setup_names_what_keeps_the_plugin_from_routing(box, cli):
    cli("install-plugin")
    cli("install-hooks")
    box.program("claude", "echo 2.1.332")
    report = cli("check-setup", "--json").json()
    assert report["transport"] == "hooks" and "needs Claude Code 2.1.337" in str(report)
    box.write(box.claude / "skills/tool-router/hooks/waits.js", "old")
    assert "not this release's" in cli("check-setup").out


def test_entries_from_before_the_plugin_give_way_to_it_too(box):
    box.install()
    command = box.hook_command("PreToolUse").partition("exit 0; ")[2]
    agent = Agent(box)
    payload = json.dumps(agent.payload("PreToolUse", **agent.call("Bash", command="echo a > b"))).encode()

    def output(value):
        variables = box.env | {"CLAUDE_PID": "7", "TOOL_ROUTER_PLUGIN": value}
        return box.run("/bin/sh", "-c", command, stdin=payload, env=variables).stdout

    assert [bool(output(value)) for value in ("7", "7:starting", "8")] == [False, True, True]


def test_another_mod_among_the_skills_keeps_mcp_tools_out_and_ours_does_not(box, cli):
    cli("install-plugin")
    assert Agent(box, "morph").edit().named
    box.write(box.claude / "skills/guard/.claude-plugin/plugin.json", {"name": "guard"})
    box.write(box.claude / "skills/guard/hooks/hooks.json", {"modules": ["./a.js"]})
    assert Agent(box, "morph", session="s2").edit().silent


def test_check_setup_sees_routing_turned_off_in_the_settings(box, cli):
    cli("install-plugin")
    box.settings(env={"TOOL_ROUTER_MODE": "off"})
    assert cli("check-setup").code == 1


def test_a_folder_that_we_did_not_write_loses_nothing(box, cli):
    folder = box.claude / "skills/tool-router"
    for name in ("tsconfig.json", ".claude-plugin/types/mine.d.ts"):
        box.write(folder / name, "Mine")
    (folder / "empty").mkdir()
    before = tree(folder)
    assert cli("install-plugin").code == 1 and cli("uninstall-plugin").code == 0
    assert tree(folder) == before


def test_a_users_links_edits_and_folders_in_our_folder_are_not_lost(box, cli):
    folder = box.claude / "skills/tool-router"
    cli("install-plugin")
    (folder / "README.md").unlink()
    (folder / "README.md").symlink_to(box.write("notes.md", "Mine"))
    box.write(folder / "tsconfig.json", "Mine")
    box.write(folder / "run", "Edited")
    (folder / "empty").mkdir()
    backups = [each["backup"] for each in cli("install-plugin", "--json").json()["files"] if each["backup"]]
    assert list(map(box.read, backups)) == ["Edited"]
    cli("uninstall-plugin")
    assert box.read("notes.md") == "Mine" and set(tree(folder)) == {"README.md", "tsconfig.json", "empty"}
