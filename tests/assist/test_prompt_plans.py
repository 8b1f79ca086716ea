import pytest

from router.assist.language import asks_for
from tests.support.agent import MORPH, Agent, tools_of

STEPS = [{"task": "run-tests", "why": "all must pass"}, {"task": "edit-file", "why": "raise the version"}]
SCREENSHOT = "take a screenshot of the page"


def with_recipe(box, steps=STEPS, **config):
    box.configure(recipes={"release": {"intents": ["cut release"], "steps": steps}}, **config)


def test_a_recipe_that_is_asked_for_is_given_once_a_session_with_the_usable_tools(box):
    with_recipe(box)
    agent = Agent(box, "morph")
    assert agent.prompt("Please cut a release.").context.splitlines() == [
        'tool-router: the recipe "release" fits this request.',
        "1. Bash: all must pass",
        f"2. {MORPH}: raise the version",
    ]
    assert agent.prompt("Cut a release").silent
    assert (
        "2. Read: Edit needs it first\n3. Edit: raise"
        in Agent(box, session="s2").prompt("Cut a release").context
    )


@pytest.mark.parametrize(
    "prompt",
    [
        "Don't cut a release yet",
        "When did we last cut a release?",
        'The docs say "cut a release"',
        "no-router: cut a release",
        "Never do the following:\n- push to main\n- cut a release",
        "Translate to French: cut a release",
        "cut the release notes down to 5 lines",
        "Fix the bug in main.py",
        SCREENSHOT,
    ],
)
def test_other_prompts_get_nothing(box, prompt):
    with_recipe(box)
    assert Agent(box, "playwright").prompt(prompt).context == ""


def test_a_long_plan_is_cut_between_steps(box):
    with_recipe(box, [{"task": "run-tests", "why": f"check part {at} " + "x" * 60} for at in range(20)])
    text = Agent(box).prompt("cut a release").context
    assert len(text) <= 600 and text.endswith("to 20, run `tool-router plan-task release`.")


def test_the_implicit_trigger_names_a_fitting_tool_that_is_not_loaded(box):
    box.configure(promptRouting={"trigger": "implicit"})
    tool = "mcp__playwright__browser_take_screenshot"
    agent = Agent(box, "playwright")
    assert f"{tool} fits this request" in agent.prompt(SCREENSHOT).context
    assert not agent.prompt(SCREENSHOT).context and not agent.prompt("Thanks, that looks right").context
    assert not Agent(box, session="s2", loaded=["Bash", tool]).prompt(SCREENSHOT).context


def test_a_new_server_that_a_pack_covers_is_mentioned_once(box):
    assert "add-pack context7" in Agent(box, "context7").prompt("Hello").notice
    assert Agent(box, "context7", session="s2").prompt("Hello").silent


def test_a_pack_that_is_on_is_not_mentioned(box):
    box.configure(packs=["context7"])
    assert Agent(box, "context7").prompt("Hello").silent


@pytest.mark.parametrize(
    "prompt",
    [
        "don't take a screenshot",
        "don't use library docs",
        "fix the memory leak",
        "remove the memory leak",
        "resize the window in main.cpp",
    ],
)
def test_the_implicit_trigger_goes_by_the_whole_sentence(box, prompt):
    box.configure(promptRouting={"trigger": "implicit"}, servers={"context7": {"topics": ["library docs"]}})
    agent = Agent(box, "playwright", "context7", extra=tools_of("serena-tools", "serena"))
    assert agent.prompt(prompt).context == ""


def test_a_noun_with_the_stem_of_a_recipes_verb_orders_nothing():
    assert asks_for("staging deploy", "deploy to staging")
    assert not asks_for("staging deploy", "deployment to staging")
