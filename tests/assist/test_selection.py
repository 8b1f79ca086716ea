import pytest

from tests.support.agent import EDIT_BLOCK, MORPH, START_PROCESS, Agent


def selected(cli, task, healthy=""):
    return [place["tool"] for place in cli("select-tool", task, "--healthy", healthy, "--json").json()]


def plan(cli, intent, healthy=""):
    return cli("plan-task", intent, "--healthy", healthy, "--json").json()


@pytest.mark.parametrize(
    ("task", "healthy", "tools"),
    [
        ("read-file", "", ["Read", "Bash"]),
        ("search-text", "", ["Bash", "Read"]),
        ("search-text", "Grep", ["Grep", "Bash", "Read"]),
        ("edit-file", "", ["Edit", "Write"]),
        ("edit-file", "morph,desktop-commander", ["Edit", EDIT_BLOCK, MORPH, "Write"]),
        ("create-file", "", ["Write", "Bash"]),
        ("run-tests", "", ["Bash"]),
        ("check-exists", "", ["Bash", "Read"]),
        ("local-object-modify", "morph", [MORPH, "Edit", "Bash"]),
        ("cloud-modify", "n8n,desktop-commander", ["system-mcp", START_PROCESS]),
    ],
)
def test_the_decision_matrix(cli, task, healthy, tools):
    assert selected(cli, task, healthy) == tools


def test_each_place_has_its_reason_and_prerequisites(cli):
    first, second, *_ = cli("select-tool", "edit-file", "--healthy", "desktop-commander", "--json").json()
    assert (first["reason"], first["prerequisites"]) == (f"before {EDIT_BLOCK}: it costs less", ["Read"])
    assert second["reason"] == "after Edit, which costs less"


def test_the_success_rate_counts_for_its_own_task_and_never_inside_a_route(box, cli):
    box.configure(
        routes=[
            {
                "operation": "adhoc-code-execute",
                "preferences": [{"tool": tool, "priority": 1} for tool in (START_PROCESS, "Bash")],
            }
        ]
    )
    assert selected(cli, "run-tests", "desktop-commander") == ["Bash", START_PROCESS]
    for _ in range(5):
        Agent(box).bash("pytest -q", error="Exit code 127")
    assert selected(cli, "run-tests", "desktop-commander") == [START_PROCESS, "Bash"]
    assert selected(cli, "run-command", "desktop-commander") == ["Bash", START_PROCESS]
    assert selected(cli, "adhoc-code-execute", "desktop-commander") == ["Bash", START_PROCESS]


def test_an_unknown_task(cli):
    assert 'did you mean "read-file"?' in cli("select-tool", "readfile").err


def test_a_plan_has_sequential_parallel_and_repeated_steps_with_fallbacks(cli):
    run, look, loop = plan(cli, "fix the bug in main.py", "morph")["steps"]
    assert [step["kind"] for step in (run, look, loop)] == ["sequential", "parallel", "repeated"]
    assert [step["tool"] for step in look["steps"]] == ["Bash", "Read"]
    assert (loop["steps"][0]["tool"], loop["steps"][0]["fallback"]) == (MORPH, "Edit")


def test_prerequisites_are_added_to_conditional_steps(cli):
    steps = plan(cli, "create a file for the notes")["steps"]
    assert [(step["tool"], step.get("when")) for step in steps] == [
        ("Bash", None),
        ("Read", "it exists"),
        ("Edit", "it exists"),
        ("Write", "it doesn't"),
    ]


def test_a_users_recipe(box, cli):
    box.configure(
        recipes={"mine": {"intents": ["fix typo"], "steps": [{"task": "edit-file", "why": "mend it"}]}}
    )
    assert [step["tool"] for step in plan(cli, "Fixing the typos")["steps"]] == ["Read", "Edit"]


def test_with_no_recipe_it_lists_the_closest_tools_and_what_has_followed_them(box, cli):
    read, update = "mcp__n8n__get_workflow", "mcp__n8n__n8n_update_full_workflow"
    result = plan(cli, "get my workflow", "n8n")
    assert (result["recipe"], result["steps"], result["closest"][0]) == (None, [], read)
    assert "No recipe fits" in cli("plan-task", "get my workflow").out
    agent = Agent(box, "n8n")
    for tool in [read, update] * 3:
        agent.use(tool, {"id": "1"})
    assert [step["tool"] for step in plan(cli, "get my workflow", "n8n")["steps"]] == [read, update]
