"""A small repository for the tests of rules on paths, made by the real git."""

import os
import shutil
import subprocess

GIT = shutil.which("git")
REAL_PATH = os.environ["PATH"]
FILES = """README.md a.js src/app.js src/gen/api.ts src/notes.md docs/guide.md dist/a.js dist/sub/b.js
    build/out.txt migrations/001.sql migrations/002.sql secrets/token node_modules/x/README.md""".split()


def run(folder, *words, check=True):
    environment = {"PATH": REAL_PATH, "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
    return subprocess.run(
        words, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=check
    )


def git(folder, *words):
    run(folder, GIT, "-c", "user.name=Test", "-c", "user.email=test@example.com", *words)


def make_tree(box, commit=True):
    for name in FILES:
        box.write(name, f"old {name}\n")
    (box.project / "out").symlink_to("dist")
    (box.project / "deep").symlink_to("dist/sub")
    (box.project / "link.js").symlink_to("dist/a.js")
    git(box.project, "init", "-q")
    if commit:
        git(box.project, "add", "-A")
        git(box.project, "commit", "-qm", "Start")


def path_rule(*globs, mode="never", use=None, **keys):
    route = {"operation": "files", "mode": mode, "match": {"writes": list(globs), **keys}}
    if use:
        route["preferences"] = [{"command": use}]
    return route
