"""A GitHub command goes to a tool only with arguments that do the same job."""

import json

import jsonschema
import pytest

from tests.support.agent import Agent
from tests.support.checkout import ORIGIN, make_checkout, remote
from tests.support.sandbox import tool_list

SCHEMAS = {tool["name"]: tool["inputSchema"] for tool in tool_list("github")}
SHOP = {"owner": "acme", "repo": "shop"}
ISSUE, PULL = SHOP | {"issue_number": 12}, SHOP | {"pullNumber": 12}
NEW = SHOP | {"method": "create", "title": "T", "body": "B"}
OTHER = NEW | {"owner": "o", "repo": "r"}
EDIT = ISSUE | {"method": "update"}
PROPOSAL = SHOP | {
    "title": "T",
    "body": "B",
    "head": "fix/cart",
    "base": "trunk",
    "maintainer_can_modify": True,
}
CREATE, PROPOSE = "gh issue create -t T -b B", "gh pr create -t T -b B"
API = "https://api.github.com/repos/acme/shop"
CURL = f"""curl -sS {API}/issues -d '{{"title": "T", "body": "B"}}'"""
UPSTREAM = "https://github.com/o/r"

READY = [
    (CREATE, "issue_write", NEW),
    ("gh issue new --title=T -bB 2>&1 | tail -n 3", "issue_write", NEW),
    ("gh -R o/r issue create -t=T -b B", "issue_write", OTHER),
    (f"{CREATE} --repo github.com/o/r", "issue_write", OTHER),
    (f"GH_REPO=o/r {CREATE}", "issue_write", OTHER),
    (f"cd docs && NO_COLOR=1 {CREATE}", "issue_write", NEW),
    ('BODY=B; gh issue create -t T -b "$BODY"', "issue_write", NEW),
    ("gh issue create -t T -b '- --web'", "issue_write", NEW | {"body": "- --web"}),
    ("gh issue create -t T --body-file docs/body.md", "issue_write", NEW | {"body": "Grüße \r\n"}),
    ("gh issue create -t T -F - <<'E'\n$B\nE", "issue_write", NEW | {"body": "$B\n"}),
    ("gh issue edit 12 -t T", "issue_write", EDIT | {"title": "T"}),
    ("gh issue close 12", "issue_write", EDIT | {"state": "closed"}),
    (
        "gh issue close 12 -r 'not planned'",
        "issue_write",
        EDIT | {"state": "closed", "state_reason": "not_planned"},
    ),
    ("gh issue reopen '#12'", "issue_write", EDIT | {"state": "open"}),
    ("gh issue comment 12 -b B", "add_issue_comment", ISSUE | {"body": "B"}),
    ("gh pr comment -b B 12", "add_issue_comment", ISSUE | {"body": "B"}),
    ("gh pr create --title T --body \"$(cat <<'EOF'\nB\nEOF\n)\"", "create_pull_request", PROPOSAL),
    ("gh pr create -dt T -b B -B dev", "create_pull_request", PROPOSAL | {"draft": True, "base": "dev"}),
    (
        f"{PROPOSE} -H other --no-maintainer-edit",
        "create_pull_request",
        PROPOSAL | {"head": "other", "maintainer_can_modify": False},
    ),
    ("gh pr edit 12 -b B", "update_pull_request", PULL | {"body": "B"}),
    ("gh pr close 12", "update_pull_request", PULL | {"state": "closed"}),
    ("gh pr ready 12 --undo", "update_pull_request", PULL | {"draft": True}),
    ("gh api -X PUT repos/acme/shop/pulls/12/merge", "merge_pull_request", PULL),
    ("gh pr review 12 -a", "pull_request_review_write", PULL | {"method": "create", "event": "APPROVE"}),
    (
        "gh repo create x --private -d D",
        "create_repository",
        {"name": "x", "private": True, "description": "D"},
    ),
    ("gh repo fork o/r", "fork_repository", {"owner": "o", "repo": "r"}),
    ("gh api repos/{owner}/{repo}/issues -f title=T -F body=B", "issue_write", NEW),
    (
        "gh api -X PATCH /repos/acme/shop/issues/12 -f 'labels[]=a' -F milestone=3",
        "issue_write",
        EDIT | {"labels": ["a"], "milestone": 3},
    ),
    (f'{CURL} -H "Authorization: Bearer $GITHUB_TOKEN"', "issue_write", NEW),
]
PASSING = [
    *(
        f"gh issue edit 12 {rest}"
        for rest in ("--add-label a", "-t T --remove-assignee a", "13 -t T", "-b ''")
    ),
    *(
        f"{CREATE} {rest}"
        for rest in ("--attach a.png", "--project P", "-a @me", "-l bug", "--new", "-b C", "x")
    ),
    *(
        f"{CREATE} {rest}"
        for rest in ("-R git.example/o/r", "-R $R", "> url", "2> log", "&", "| sh", "|| ls")
    ),
    *(
        f"{start} {CREATE}"
        for start in ("GH_TOKEN=bot", "env GH_TOKEN=bot", "export GH_TOKEN=bot;", "GH_TOKEN=b;")
    ),
    *(
        f"{start} {CREATE}"
        for start in ("GH_HOST=git.example", "env -i", "sudo", "unset GH_TOKEN;", ". ./env;")
    ),
    *(
        f"{start} {CREATE}"
        for start in ("git push &&", "false ||", "[[ -f x ]] &&", "(( 0 )) &&", "[ -f x ] &&")
    ),
    *(
        f"{start} {CREATE}"
        for start in ("cd gone;", "GH_REPO=o/r;", "(export GH_REPO=o/r);", "GH_REPO+=o/r", "!")
    ),
    *(f"gh issue create -t T -F {name}" for name in ("gone.md", ".env", "latin.md", "big.md", "-")),
    f"URL=$({CREATE})",
    f"if true; then {CREATE}; fi",
    f"f() {{ {CREATE}; }}",
    f"{CREATE}; {CREATE}",
    "echo new > docs/body.md; gh issue create -t T -F docs/body.md",
    "gh issue create -t T",
    "gh issue create -t T -b 'password: hunter2'",
    "gh issue close https://git.example/o/r/issues/12",
    "gh issue close 12 -c Done",
    "gh pr create --fill",
    f"{PROPOSE} -R o/r",
    "gh repo create x",
    "gh gist create app.py",
    "gh repo delete o/r --yes",
    *(
        f"gh api repos/acme/shop/issues {rest}"
        for rest in ("-F title=5", "-F 'title={branch}'", "-f title=T -f type=Bug", "-f title=T --jq .id")
    ),
    "gh api repos/acme/shop/issues -f title=T --hostname git.example",
    "gh api https://git.example/api/v3/repos/acme/shop/issues -f title=T",
    "gh api -X PUT repos/acme/shop/pulls/12/merge -f sha=abc",
    "gh api -X PATCH repos/acme/shop/issues/comments/12 -f body=B",
    f'{CURL} -H "Authorization: Bearer $BOT_TOKEN"',
    f"{CURL} -u bot:x",
    f"{CURL} -o out.json",
    CURL.replace("/issues", "/issues?x=1"),
    f"""curl -X PATCH {API}/issues/12 -d '{{"labels": []}}'""",
    f"python3 -c \"import requests; requests.post('{API}/issues')\"",
]


@pytest.fixture
def agent(box):
    make_checkout(box)
    box.write("docs/body.md", "Grüße \r\n")
    box.write(".env", "A=1")
    box.write("latin.md", b"Gr\xfc\xdfe")
    box.write("big.md", "word " * 2000)
    return Agent(box, "github")


@pytest.mark.parametrize(("command", "tool", "arguments"), READY)
def test_an_ordinary_command_gets_a_ready_call(agent, command, tool, arguments):
    answer = agent.bash(command)
    assert (answer.named, answer.arguments) == (f"mcp__github__{tool}", arguments)
    jsonschema.validate(arguments, SCHEMAS[tool] | {"additionalProperties": False})
    assert "Add " not in answer.denial and agent.use(answer.named, arguments).silent


@pytest.mark.parametrize("command", PASSING)
@pytest.mark.slow
def test_what_would_not_carry_over_passes(agent, command):
    assert agent.bash(command).silent


@pytest.mark.parametrize(
    ("name", "value", "arguments"),
    [
        ("GH_HOST", "git.example", None),
        ("GIT_DIR", "/x", None),
        ("GH_REPO", "o/r", OTHER),
        ("GH_TOKEN", "x", NEW),
    ],
)
def test_the_hooks_environment_counts(agent, monkeypatch, name, value, arguments):
    monkeypatch.setenv(name, value)
    answer = agent.bash(CREATE)
    assert answer.arguments == arguments if arguments else answer.silent


@pytest.mark.parametrize(
    ("config", "arguments"),
    [
        (remote("fork", UPSTREAM), OTHER),
        (remote("origin", "ssh://git@github.com/o/r.git"), OTHER),
        (ORIGIN + remote("upstream", UPSTREAM, "gh-resolved = base"), OTHER),
        (ORIGIN + "\tgh-resolved = o/r\n", OTHER),
        (ORIGIN + remote("upstream", UPSTREAM), None),
        (remote("origin", "git@git.example:o/r.git"), None),
        (ORIGIN + '[url "git@git.example:"]\ninsteadOf = git@github.com:\n', None),
        (ORIGIN + "[include]\npath = more\n", None),
        ("", None),
    ],
)
def test_the_repository_is_the_one_that_gh_would_take(box, agent, config, arguments):
    make_checkout(box, config)
    answer = agent.bash(CREATE)
    assert answer.arguments == arguments if arguments else answer.silent


@pytest.mark.parametrize(
    ("path", "text", "base"),
    [
        ("config", ORIGIN + '[branch "fix/cart"]\ngh-merge-base = dev\n', "dev"),
        ("config", ORIGIN + '[branch "fix/cart"]\nmerge = refs/heads/other\n', None),
        ("HEAD", "b" * 40, None),
        ("refs/heads/fix/cart", "b" * 40, None),
        ("packed-refs", "", None),
        ("refs/remotes/origin/HEAD", "", None),
    ],
)
def test_a_pull_request_needs_a_pushed_branch_and_a_known_base(box, agent, path, text, base):
    box.write(f".git/{path}", text)
    answer = agent.bash(PROPOSE)
    assert answer.arguments == PROPOSAL | {"base": base} if base else answer.silent


def test_a_worktree_has_its_own_head(box, agent):
    box.write("tree/.git", "gitdir: ../.git/worktrees/tree\n")
    box.write(".git/worktrees/tree/commondir", "../..\n")
    box.write(".git/worktrees/tree/HEAD", "ref: refs/heads/side\n")
    for ref in ("heads/side", "remotes/origin/side"):
        box.write(f".git/refs/{ref}", "c" * 40)
    assert agent.bash(f"cd tree && {PROPOSE}").arguments == PROPOSAL | {"head": "side"}


def test_without_a_checkout_the_agent_is_told_what_to_add(box):
    answer = Agent(box, "github").bash(PROPOSE)
    assert answer.arguments == {"title": "T", "body": "B", "maintainer_can_modify": True}
    assert "Add owner, repo, head, base" in answer.denial


def test_a_replay_names_the_tool_without_todays_files(box, cli):
    make_checkout(box, remote("origin", "git@git.example:o/r.git"))
    block = {"type": "tool_use", "name": "Bash", "input": {"command": "gh pr create -t T -F gone.md"}}
    path = box.write("a.jsonl", json.dumps({"type": "assistant", "message": {"content": [block]}}))
    assert cli("replay-transcripts", path, "--healthy", "github", "--json").json()["redirects"] == 1


def test_a_file_that_the_agent_may_not_read_is_not_quoted(box, agent):
    box.settings(permissions={"deny": [f"Read(/{box.path('docs')}/**)"]})
    (box.project / "link.md").symlink_to("docs/body.md")
    assert agent.bash("gh issue create -t T --body-file=link.md").silent


def test_a_server_for_another_host_is_not_named(box, agent):
    box.servers({"github": {"command": "x", "env": {"GITHUB_HOST": "https://git.example"}}})
    assert agent.bash(CREATE).silent


def test_a_tool_that_would_drop_a_field_is_not_named(box):
    agent = Agent(box, extra=["mcp__github__create_issue"])
    assert agent.bash("gh api repos/o/r/issues -f title=T -F milestone=3").silent


def test_a_users_flags_and_operations_work_without_a_form(box, agent):
    gist = {"cli": ["gist create"], "tools": ["create_gist"], "exceptFlags": ["--public"]}
    operations = {"create-gist": gist, "create-pull-request": {"exceptFlags": ["--draft"]}}
    box.configure(systems={"github": {"operations": operations}})
    assert agent.bash(f"{PROPOSE} --draft").silent and agent.bash("gh gist create app.py --public").silent
    answer = agent.bash("gh gist create app.py")
    assert answer.named == "mcp__github__create_gist" and "Arguments" not in answer.denial


@pytest.mark.parametrize(
    ("rest", "arguments"),
    [
        ("12 --squash", {"merge_method": "squash"}),
        ("-mt T -b B 12", {"merge_method": "merge", "commit_title": "T", "commit_message": "B"}),
        *((rest, None) for rest in ("12", "--squash", "12 -sd", "12 -s -m", "12 --squash=false")),
        *((f"12 -s {flag}", None) for flag in ("--match-head-commit a", "--admin", "--auto")),
    ],
)
def test_a_merge_stays_with_gh_until_the_user_opts_in(box, agent, rest, arguments):
    assert agent.bash(f"gh pr merge {rest}").silent
    box.configure(systems={"github": {"operations": {"merge-pull-request": {"cli": ["pr merge"]}}}})
    answer = agent.bash(f"gh pr merge {rest}")
    if arguments:
        assert (answer.named, answer.arguments) == ("mcp__github__merge_pull_request", PULL | arguments)
    else:
        assert answer.silent
