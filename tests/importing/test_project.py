"""What `import-rules` gathers from a project, and what it must never read."""

import os

import pytest

from router.config.layers import read_config
from router.front.errors import UserError
from router.hosts.registry import SETUPS
from router.importing.instruction_files import MOST_FILES, MOST_KILOBYTES
from router.importing.project import gather
from router.install.section import END, START
from tests.support.sandbox import Sandbox


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)


def folders_of(box):
    return SETUPS["claude-code"].host.folders(str(box.project), lambda name: box.env.get(name, ""))


def gathered(box, files=()):
    for path, data in dict(files).items():
        box.write(path, data)
    return gather(folders_of(box), read_config(folders_of(box)))


def folders_by_path(project):
    return {file.path: file.folder for file in project.instructions}


def test_each_hosts_files_are_found_with_the_folder_that_they_hold_in(box):
    at_root = """CLAUDE.md .claude/CLAUDE.md CLAUDE.local.md .claude/rules/a/b.md AGENTS.md GEMINI.md
        .github/copilot-instructions.md .github/instructions/go.instructions.md""".split()
    expected = dict.fromkeys(at_root, "")
    expected |= {
        "apps/web/AGENTS.md": "apps/web",
        "api/.claude/rules/a.md": "api",
        "tests/CLAUDE.md": "tests",
    }
    others = {
        "README.md": "x",
        ".claude/rules/a.txt": "x",
        "empty/AGENTS.md": "\n",
        ".gitignore": "*.local.md",
    }
    assert folders_by_path(gathered(box, dict.fromkeys(expected, "A rule.") | others)) == expected


def test_folders_that_are_not_the_projects_own_are_passed_over(box):
    foreign = "node_modules/x vendor/x third_party .venv out/x a/tmp private clone env tests/fixtures".split()
    files = {f"{folder}/AGENTS.md": "A rule." for folder in [*foreign, "tmp", "a/out"]}
    files |= {".gitignore": "out/\n!\n[\n", "a/.gitignore": "/tmp\n!out/", ".git/info/exclude": "private"}
    files |= {"clone/.git": "gitdir: elsewhere", "env/pyvenv.cfg": ""}
    assert set(folders_by_path(gathered(box, files))) == {"tmp/AGENTS.md", "a/out/AGENTS.md"}


def test_imports_are_followed_from_the_importing_file_and_never_in_circles(box):
    files = {
        "CLAUDE.md": "See @docs/a.md, (@my\\ notes.md#top) and @web/AGENTS.md.\n"
        "`@x.md` me@x.md\n```\n@x.md\n```",
        "docs/a.md": "@b.md @../CLAUDE.md @missing.md",
        "docs/b.md": "@./a.md",
        "web/AGENTS.md": "@style.md @../docs/b.md",
    }
    project = gathered(box, files | dict.fromkeys(["my notes.md", "web/style.md", "x.md"], "A rule."))
    expected = dict.fromkeys(["CLAUDE.md", "docs/a.md", "docs/b.md", "my notes.md"], "")
    assert folders_by_path(project) == expected | {"web/AGENTS.md": "web", "web/style.md": "web"}


def test_nothing_outside_the_project_and_no_secret_is_read(box):
    outside = box.write(box.root / "outside/AGENTS.md", "PRIVATE")
    box.write(box.root / "outside/package.json", {"scripts": {"PRIVATE": ""}})
    box.write(box.home / "mine.md", "PRIVATE")
    withheld = [".env", "package.txt", "secrets.md", "secrets/db.md", "docs/prod-credentials.md", ".git/a.md"]
    names = [*withheld, outside, "../outside/AGENTS.md", "~/mine.md", "env.md", "linked/AGENTS.md", "pipe.md"]
    box.write("CLAUDE.md", " ".join(f"@{name}" for name in names) + " @nul\0.md")
    (box.project / ".claude").mkdir()
    links = {
        "AGENTS.md": outside,
        "GEMINI.md": ".env",
        "env.md": ".env",
        "CLAUDE.local.md": "CLAUDE.local.md",
    }
    links |= {
        "linked": "../outside",
        ".claude/rules": "../../outside",
        "package.json": "../outside/package.json",
    }
    for name, target in links.items():
        (box.project / name).symlink_to(target)
    os.mkfifo(box.project / "pipe.md")

    project = gathered(box, dict.fromkeys(withheld, "PRIVATE") | {"Makefile": "include .env"})
    assert list(folders_by_path(project)) == ["CLAUDE.md"]
    assert "PRIVATE" not in repr(project)
    assert "AGENTS.md was not read, since it lies outside the project." in project.left_out


def test_a_file_that_is_linked_twice_counts_once(box):
    box.write("AGENTS.md", "A rule.")
    (box.project / "CLAUDE.md").symlink_to("AGENTS.md")
    (box.project / "GEMINI.md").hardlink_to(box.project / "AGENTS.md")
    (box.project / ".claude/rules").mkdir(parents=True)
    (box.project / ".claude/rules/loop").symlink_to(".")
    (box.project / ".claude/rules/root").symlink_to("../..")
    (file,) = gathered(box, {"README.md": "No rule."}).instructions
    assert (file.path, file.other_paths) == ("AGENTS.md", ["CLAUDE.md", "GEMINI.md"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_reads_alike_however_it_was_saved_and_lacks_our_section(box, encoding, line_end):
    text = f"Évitez npm.\n{START}\nOurs @ours.md\n{END}\nThe end.\n".replace("\n", line_end)
    scripts = '{"scripts": {"test": ""}}'.encode(encoding)
    project = gathered(box, {"CLAUDE.md": text.encode(encoding), "ours.md": "x", "package.json": scripts})
    assert [file.text for file in project.instructions] == ["Évitez npm.\n\nThe end.\n"]
    assert project.tasks == {"package scripts": ["test"]}


@pytest.mark.parametrize(
    ("files", "limit"),
    [
        ({"CLAUDE.md": "x" * (MOST_KILOBYTES * 1000 + 1)}, f"{MOST_KILOBYTES} KB"),
        ({f".claude/rules/{number}.md": "x" for number in range(MOST_FILES + 1)}, f"{MOST_FILES} files"),
    ],
)
def test_too_much_input_is_refused(box, files, limit):
    with pytest.raises(UserError, match=limit):
        gathered(box, files)


def test_tasks_and_lockfiles_are_read_and_nothing_is_run(box):
    files = {
        "package.json": {"scripts": {"lint": "x", "test:unit": "x"}},
        "apps/web/package.json": {"scripts": {"dev": "x"}},
        "apps/broken/package.json": "{",
        "Makefile": "A := $(shell touch ran)\nB ::= c\n.PHONY: a\ninclude more.mk\n"
        "a b: c\n\techo x: y\n%.o: %.c\n",
        "more.mk": "define X\nnot: this\nendef\ndeploy::\n",
        "justfile": "set shell := ['sh']\nv := `touch ran`\nalias t := test\n"
        "@test *a='x': b\n  c: d\nimport 'b.just'",
        "b.just": "# note: no\nb:\n",
        "mise.toml": '[tasks."db:up"]\nrun = "x"',
        ".mise.toml": "not toml",
        "mise-tasks/docs/build.sh": "",
        "pnpm-lock.yaml": "",
        "api/uv.lock": "",
    }
    project = gathered(box, files)
    assert project.tasks == {
        "package scripts": ["lint", "test:unit"],
        "make": ["a", "b", "deploy"],
        "just": ["t", "test", "b"],
        "mise": ["db:up", "docs:build"],
        "package scripts in apps/web": ["dev"],
    }
    assert project.lockfiles == ["pnpm-lock.yaml", "api/uv.lock"]
    assert not (box.project / "ran").exists()
