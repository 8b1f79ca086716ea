"""Generates commands, runs them in real bash and git, and compares what they changed with what we stop.

`FILE_SEEDS=40` runs more of them.
"""

import os
import random
import shlex
import shutil

import pytest

from tests.support.agent import Agent
from tests.support.file_tree import FILES, make_tree, path_rule, run

OLD_FILES = [name for name in FILES if not name.startswith("node_modules")] + ["out/a.js", "deep/../a.js"]
NEW_FILES = ["dist/new.js", "new.md", "docs/new.md", "out/new.js", "src/gen/new.ts", "migrations/003.sql"]
FOLDERS = ["dist", "dist/sub", "src", "src/gen", "docs", "build", "migrations"]
GLOBS = ["*.js", "*/*.js", "d*/*", "{src,docs}/*.md", "migrations/00{1..2}.sql", "src/*/*", "[d]ist/a.j?"]
FORMS = """
    rm {old}
    rm -f -- {old} {old}
    rm link.js out
    rm -rf {folder}
    rm -r {folder}/
    rm -rf {glob}
    unlink {old}
    echo new > {any}
    printf new >> {any}
    echo new > link.js
    date &> {any}
    date | tee {any}
    cat {old} > {any}
    sed -i s/old/new/ {old}
    sed s/old/new/ {old}
    truncate -s 0 {any}
    dd if={old} of={any}
    touch {any}
    sort -r -o {any} {old}
    cp {old} {any}
    cp -n {old} {any}
    cp {old} {folder}
    cp {old} {old} {folder}/
    cp -t {folder} {old}
    cp --target-directory={folder} {old}
    cp {old} out
    cp -r {folder} {folder}
    cp -a {folder}/. {folder}
    cp -r {folder} fresh
    cp -r {glob} {folder}
    mkdir fresh && cp {old} fresh
    mv {old} {any}
    mv {old} {folder}
    mv {folder} fresh
    mv {folder} {folder}
    mv link.js fresh
    install -m 644 {old} {any}
    ln -sf /dev/null {any}
    ln -s "$PWD"/{old} fresh
    git mv {old} {folder}
    git mv {folder} fresh
    git rm -q {old}
    git rm -rq {folder}
    git rm -q --cached {old}
    git rm -q '*.sql'
    git -C src rm -q ../{old}
    find {folder} -type f -delete
    find . -name '*.{suffix}' -not -path './node_modules/*' -delete
    find . -maxdepth 1 -name '*.{suffix}' -exec rm {{}} +
    find . \\( -path ./{folder} -o -name node_modules \\) -prune -o -name '*.{suffix}' -exec rm {{}} \\;
    find . -type d -name sub -prune -exec rm -r {{}} +
    find src docs -name '*.{suffix}' | xargs -r rm
    echo {old} | xargs rm
    for f in {old} {old}; do echo new > "$f"; done
    f={old}; rm "$f"
    cd src && rm ../{old}
    (cd {folder} && touch fresh.{suffix})
    (cd {folder}); touch fresh.{suffix}
""".strip().splitlines()
# Each rule has a test of whether it protects a file, given whether that file was there before.
RULES = [
    (path_rule("dist/**"), lambda name, is_old: name.startswith("dist/")),
    (path_rule("src/gen/*.ts"), lambda name, is_old: name.startswith("src/gen/") and is_ts(name)),
    (path_rule("*.md"), lambda name, is_old: name.endswith(".md")),
    (path_rule("*.md", files="new"), lambda name, is_old: name.endswith(".md") and not is_old),
    (path_rule("migrations/**", files="existing"), lambda name, old: name.startswith("migrations/") and old),
]


def is_ts(name):
    return name.count("/") == 2 and name.endswith(".ts")


def generated(rng):
    choices = {
        "old": OLD_FILES,
        "any": OLD_FILES + NEW_FILES,
        "folder": FOLDERS,
        "glob": GLOBS,
        "suffix": ["js", "md", "ts", "sql"],
    }
    command = rng.choice(FORMS).strip()
    for slot, values in choices.items():
        while f"{{{slot}}}" in command:
            command = command.replace(f"{{{slot}}}", rng.choice(values), 1)
    command = command.replace("{{}}", "{}")
    return rng.choice([command, command, f"bash -c {shlex.quote(command)}", f"true && {command}"])


def state_of(project):
    state = {}
    for folder, folders, files in os.walk(project):
        folders[:] = [name for name in folders if name != ".git"]
        for name in files:
            status = os.lstat(f"{folder}/{name}")
            state[os.path.relpath(f"{folder}/{name}", project)] = status.st_mtime_ns, status.st_ino
    return state


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("FILE_SEEDS", 1))))
@pytest.mark.parametrize(
    ("route", "protects"), RULES, ids=["folder", "nested", "anywhere", "new", "existing"]
)
def test_we_stop_just_the_commands_that_change_a_protected_file(box, route, protects, seed):
    make_tree(box)
    box.configure(routes=[route])
    for name in FILES:
        os.utime(box.project / name, (1e9, 1e9))
    agent = Agent(box)
    rng = random.Random(f"{seed} {route}")
    wrong = []
    for _ in range(50):
        command = generated(rng)
        copy = box.root / "copy"
        shutil.copytree(box.project, copy, symlinks=True, ignore=shutil.ignore_patterns("hooks"))
        before = state_of(copy)
        has_failed = run(copy, "bash", "-c", command, check=False).returncode
        after = state_of(copy)
        shutil.rmtree(copy)
        changed = [name for name in before | after if before.get(name) != after.get(name)]
        breaks_rule = any(protects(name, name in before) for name in changed)
        is_stopped = "firm" in (agent.bash(command).denial or "")
        # A command that is aimed at the protected folder is stopped even if it then finds nothing to change.
        may_be_idle = has_failed or (not changed and route["match"]["writes"] == ["dist/**"])
        if is_stopped != breaks_rule and (breaks_rule or not may_be_idle):
            wrong.append((command, changed))
    assert wrong == []
