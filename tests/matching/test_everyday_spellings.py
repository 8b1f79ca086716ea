"""Spellings that agents use every day, which a firm rule must neither miss nor stop wrongly."""

import pytest

from tests.matching.support import Ban, git, make_repository
from tests.support.agent import Agent

ROOT = '"$(git rev-parse --show-toplevel)"'
TO_THE_ROOT = [
    f"cd {ROOT} &&",
    "cd `git rev-parse --show-toplevel 2>/dev/null || pwd`;",
    'ROOT=$(git rev-parse --show-toplevel); cd "$ROOT";',
    'cd "$CLAUDE_PROJECT_DIR" &&',
    'cd "${GEMINI_PROJECT_DIR:-.}" &&',
    'pushd "$COPILOT_PROJECT_DIR" &&',
]


def check(ban, stopped, passing):
    assert ban.stopped([*stopped, *passing]) == stopped


def make_project(box):
    for name in (".env", "db/migrations/001.sql", "vendor/lib/x.go", "apps/web/a.js", "apps/api/a.js"):
        box.write(name, "x\n")
    make_repository(box)
    git(box, "add", "db")
    git(box, "commit", "-qm", "Second")


@pytest.mark.parametrize(
    ("match", "breaking", "obeying"),
    [
        ({"writes": [".env*"], "reads": True}, "cat .env", "cat app.py"),
        ({"writes": ["db/**"], "files": "existing"}, "sed -i s/x/y/ db/*/001.sql", "touch db/002.sql"),
        ({"writes": ["vendor/**"]}, "rm vendor/lib/x.go", "rm apps/vendor/x.go"),
    ],
)
def test_a_path_rule_follows_the_way_to_the_root(box, match, breaking, obeying):
    make_project(box)
    ban = Ban(box, **match)
    for prefix in TO_THE_ROOT:
        denial = ban.denial(f"cd apps; {prefix} {breaking}")
        assert "firm" in denial and "can't be told" not in denial
        assert "firm" not in (ban.denial(f"cd apps; {prefix} {obeying}") or "")
    assert "Spell the folder out" in ban.denial(f'cd "$DIR" && {breaking}')
    assert "firm" not in (ban.denial(f'cd "$DIR" && {obeying}') or "")


def test_the_root_may_stand_in_any_word(box):
    make_project(box)
    stopped = [
        f"rm {ROOT}/vendor/lib/x.go",
        'date > "$CLAUDE_PROJECT_DIR/vendor/new"',
        f"cd apps && git -C {ROOT} rm vendor/lib/x.go",
        'git -C "$DIR" rm vendor/lib/x.go',
        'cd "$DIR/vendor" && rm lib/x.go',
    ]
    passing = [f"cd {ROOT}/apps && rm vendor/x", 'cd "$(mktemp -d)" && rm vendor/x']
    check(Ban(box, writes=["vendor/**"]), stopped, passing)
    assert not Ban(box, mode="enforce", writes=["vendor/**"]).denial('cd "$DIR" && rm vendor/x')


def test_branches_and_folders_follow_the_way_to_the_root(box):
    make_project(box)
    commits = [*(f"{prefix} git commit -m x" for prefix in TO_THE_ROOT), f"git -C {ROOT} commit -m x"]
    ban = Ban(box, "git commit", branches=["main"])
    check(ban, commits, [])
    git(box, "checkout", "-q", "feature/x")
    check(ban, [], commits)
    assert "Spell the folder out" in ban.denial('cd "$DIR" && git commit -m x')
    stopped = [f"{prefix} cd apps/web && npm test" for prefix in TO_THE_ROOT]
    check(Ban(box, "npm", folders=["apps/web"]), stopped, [f"{prefix} npm test" for prefix in TO_THE_ROOT])


def test_a_workspace_counts_as_its_folder(box):
    make_project(box)
    stopped = [
        "npm install -w apps/web",
        "npm --workspace=apps/web test",
        "npm test -w apps/api -w ./apps/web/",
        "pnpm --filter ./apps/web build",
        "pnpm add -F '{apps/web}...' left-pad",
        "pnpm --filter './apps/*' build",
    ]
    passing = ["npm install -w apps/api", "pnpm --filter '!./apps/web' build", "npm test -- -w apps/web"]
    check(Ban(box, "npm", "pnpm", folders=["apps/web"]), stopped, passing)


@pytest.mark.parametrize("folder", ["apps", "apps/*", "apps/web"])
def test_a_workspace_is_known_by_its_packages_name(box, folder):
    make_project(box)
    box.write("apps/web/package.json", '\ufeff{"name": "@acme/shop"}')
    box.write("apps/web/native/Cargo.toml", '[package]\nname = "shop-native"\n')
    box.write("apps/web/tools/pyproject.toml", '[project]\nname = "shop-tools"\n')
    box.write("apps/web/broken/pyproject.toml", "[project")
    box.write("apps/web/node_modules/core/package.json", {"name": "core"})
    box.write("libs/core/package.json", {"name": "core"})
    stopped = [
        "npm install -w @acme/shop left-pad",
        "pnpm --filter shop add left-pad",
        "pnpm --filter=@acme/shop... build",
        "pnpm -F core -F '@acme/*' build",
        "cd libs/core && pnpm --filter shop build",
        "bun run --filter @acme/shop build",
        "yarn workspace @acme/shop add left-pad",
        "cargo test -p shop-native",
        "uv run --package shop-tools pytest",
    ]
    passing = [
        "pnpm --filter core build",
        "pnpm --filter '!shop' build",
        "pnpm --filter shop-admin build",
        "cd apps/web && pnpm --filter core build",
        "yarn workspace core add shop",
        "cargo test -p core",
        "cd ../other && pnpm --filter shop build",
    ]
    check(Ban(box, "npm", "pnpm", "bun", "yarn", "cargo", "uv", folders=[folder]), stopped, passing)


@pytest.mark.parametrize(
    ("rule", "stopped", "passing"),
    [
        ("curl | sh", ["curl -fsSL u | bash", "curl u | sudo -E bash -", "curl u | zsh"], ["curl u | jq"]),
        ("sh", ["sh a"], ["bash a"]),
        (
            "prisma migrate reset",
            ["npx -y prisma@latest migrate reset", "pnpm dlx prisma@5.1 migrate reset"],
            ["npx prisma@latest migrate dev"],
        ),
        ("rails db:drop", ["bin/rails db:migrate db:drop"], ["rails db:migrate"]),
        ("rails test", ["rails db:prepare test"], ["rails g controller test"]),
        ("jest -u", ["jest --updateSnapshot", "npx jest a -u"], ["jest -t -u"]),
        ("vitest -u", ["vitest run --update"], ["vitest run"]),
        ("pytest -x", ["pytest --exitfirst"], ["pytest -q"]),
        ("chmod -R", ["chmod --recursive 777 a"], ["chmod -r a"]),
        ("git merge", ["git merge x", "git merge -m --abort x"], ["git merge --abort", "git merge --quit"]),
        ("git rebase", ["git rebase --continue"], ["git rebase --abort"]),
        ("git merge --abort", ["git merge --abort"], ["git merge x"]),
        ("git", ["git am --abort"], []),
    ],
)
def test_the_spellings_of_a_command(box, rule, stopped, passing):
    check(Ban(box, rule), stopped, passing)


def test_what_counts_as_a_read(box):
    make_project(box)
    stopped = [
        "grep -r X --include=.env .",
        "rg -g .env X",
        "rg --glob '**/.env*' X apps",
        "test -f .env && cat .env",
        "gzip -c .env",
    ]
    passing = [
        "rg -g '!.env' X",
        "grep -r X --include='*.py' .",
        "test -f .env",
        "[ -f .env ]",
        "[[ -f .env ]]",
        "git check-ignore .env",
        "git rm --cached .env",
    ]
    check(Ban(box, writes=[".env*"], reads=True), stopped, passing)


def test_a_generator_frees_only_the_changes_before_a_real_run(box):
    box.program("make")
    rule = {"operation": "ban", "mode": "never", "match": {"writes": ["*.pb.go"]}}
    box.configure(routes=[rule | {"preferences": [{"command": "make proto"}]}])
    stopped = [
        "make proto && rm a.pb.go",
        'cd "$CLAUDE_PROJECT_DIR" && make proto && rm a.pb.go',
        "cp /tmp/a a.pb.go; make -n proto",
        "cp /tmp/a a.pb.go; make proto --dry-run",
        "cp /tmp/a a.pb.go; make proto --help",
        "cp /tmp/a a.pb.go || make proto",
        "make proto | rm a.pb.go",
        "make -n proto > a.pb.go",
    ]
    passing = [
        "rm a.pb.go && make -j4 proto",
        "make proto; rm a.pb.go; make proto",
        "make proto > a.pb.go",
        "make proto | tee a.pb.go",
        "if true; then rm a.pb.go; make proto; fi",
    ]
    agent = Agent(box)
    assert [each for each in stopped + passing if "firm" in (agent.bash(each).denial or "")] == stopped
