"""What a newcomer sees: the installer's offers in a terminal, and a short report from `check-setup`."""

import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from tests.support.agent import Agent
from tests.support.sandbox import COMMAND, ROOT, stand_in

CONFIG = "tool-router/tool-router.json"
PACKS, IMPORT, MINIMAL = "Turn on generated-files and uv?", "Import the rules now?", "Use the minimal preset?"


def install_in_terminal(box, keys, *flags):
    """Return all that `install-hooks` shows to a user who types these keys."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, keys + b"\x04" * 5)  # A question that we didn't expect finds the end of the input.
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([COMMAND, "install-hooks", *flags], env=box.env, **streams) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while more := os.read(keyboard, 4096):
                shown += more
    os.close(keyboard)
    assert process.returncode == 0, shown
    return shown.decode()


@pytest.fixture
def project(box):
    box.write("uv.lock", "")
    box.write("CLAUDE.md", "Never run `git stash`.\n")
    return box


@pytest.mark.slow
def test_each_offer_defaults_to_no(project):
    shown = install_in_terminal(project, b"\n\n\n")
    assert all(f"{question} [y/N]" in shown for question in (PACKS, IMPORT, MINIMAL))
    assert not os.path.exists(project.path("tool-router"))


@pytest.mark.slow
def test_accepted_offers_add_up_and_are_not_made_again(project, cli):
    rule = {"operation": "mine", "mode": "never", "match": {"programs": ["make"]}}
    project.write(CONFIG, f'{{\n  // ours\n  "routes": [{json.dumps(rule)}]\n}}\n')
    install_in_terminal(project, b"y\nn\ny\n")
    modes = {route["name"]: route["mode"] for route in cli("list-routes", "--json").json()}
    assert modes["mine"] == "never" and modes["adhoc-code-execute"] == "off"
    assert "// ours" in project.read(CONFIG) and "morph" not in project.read("CLAUDE.md")
    assert cli("sync-docs", "--check").code == 0 and cli("validate-config", "--strict").code == 0
    shown = install_in_terminal(project, b"\n")
    assert shown.count("[y/N]") == 1 and IMPORT in shown


@pytest.mark.slow
def test_a_private_install_leaves_the_teams_files_alone(project):
    install_in_terminal(project, b"y\nn\ny\n", "--scope", "user")
    assert os.listdir(project.path("tool-router")) == ["tool-router.local.json"]


@pytest.mark.slow
def test_nothing_is_offered_that_does_not_fit(box):
    box.servers({"morph-mcp": stand_in("morph")})
    assert "[y/N]" not in install_in_terminal(box, b"")


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--json", "--dry-run"])
def test_these_flags_ask_nothing(project, flag):
    assert "[y/N]" not in install_in_terminal(project, b"", flag)


def test_without_a_terminal_the_commands_are_only_named(project, cli):
    shown = cli("install-hooks", stdin=b"y\ny\ny\n").out
    assert "tool-router import-rules" in shown and "[y/N]" not in shown
    assert not os.path.exists(project.path("tool-router"))
    source = {"file": "CLAUDE.md", "quote": "Never run `git stash`."}
    project.configure(
        routes=[{"operation": "r", "mode": "never", "match": {"programs": ["x"]}, "source": source}]
    )
    assert "import-rules" not in cli("install-hooks").out


@pytest.mark.slow
def test_unused_rungs_take_one_line(box, cli):
    cli("install-hooks")
    lines = cli("check-setup").out.splitlines()
    assert len(lines) <= 10 and sum("not in use" in line for line in lines) == 1
    assert cli("check-setup", "--verbose").out.count("not in use") > 5
    assert cli("check-setup", "--json").out.count("not in use") > 5


@pytest.mark.slow
def test_an_import_that_fails_leaves_the_install_and_the_next_offer(project):
    shown = install_in_terminal(project, b"n\ny\n\n")  # The sandbox has no agent to draft the rules.
    assert "error:" in shown.partition(IMPORT)[2].partition(MINIMAL)[0] and MINIMAL in shown


def test_the_readme_shows_what_an_imported_rule_really_says(box, cli):
    box.write("CLAUDE.md", "Never force-push.\n")
    route = {
        "operation": "no-force-push",
        "mode": "never",
        "match": {"programs": ["git push --force"]},
        "source": {"file": "CLAUDE.md", "quote": "Never force-push."},
        "examples": [{"call": "git push --force", "stops": True}, {"call": "git push", "passes": True}],
    }
    assert (
        cli("import-rules", "--from", box.write(box.temp / "d.json", {"routes": [route]}), "--yes").code == 0
    )
    denial = Agent(box).bash("git push -f origin main").denial
    assert denial and denial in " ".join((ROOT / "README.md").read_text().split())

    cli("uninstall", "--yes")
    assert not (box.root / "state/projects").exists()


@pytest.mark.slow
def test_a_host_that_cannot_draft_is_offered_one_that_can(project):
    project.program("codex")
    assert "Codex drafts them" in install_in_terminal(project, b"\n\n\n", "--host", "gemini")
