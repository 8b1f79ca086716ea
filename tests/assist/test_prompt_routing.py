import pytest

from router.assist.language import calls_on
from tests.support.agent import SED, Agent

TOOLS = [f"mcp__aurora__aurora_{verb}" for verb in ("index", "stats", "related", "query", "search")]


@pytest.fixture
def agent(box):
    configure(box)
    return Agent(box, extra=[*TOOLS, "mcp__reddit__search_posts"])


def configure(box, trigger="explicit", **more):
    routing = {"trigger": trigger, "keywords": {"aur": "aurora", "reddit": "reddit"}}
    box.configure(promptRouting=routing, servers={"aurora": {"topics": ["hybrid retrieval", "SOAR"]}}, **more)


@pytest.mark.parametrize(
    "prompt",
    [
        "aur explain SOAR reasoning",
        "Aur what is hybrid retrieval?",
        "aur: SOAR phases",
        "@aur, find the parser",
        "use aur to explain this code",
        "Thanks. Could you use the aur tools for that?",
        "search reddit for X and aur for Y",
        "find the parser with aur",
        "ask aur about caching",
        "don't guess, use aur",
    ],
)
def test_a_keyword_that_is_called_on(prompt):
    assert calls_on("aur", prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        'what does "use aur to explain" do?',
        "run `aur search x` and show me",
        "'aur explain' prints nothing",
        "```\naur search x\n```",
        "> aur explain this",
        "aur is broken",
        "aur search is slow",
        "AUR packages fail to build on Arch",
        "aur borealis photos",
        "install it from the AUR",
        "what is aur?",
        "how do I use aur?",
        "we use aur for storage",
        "don't use aur for this",
        "there is a problem with aur",
        "explain aur's design",
        "check aur/main.py",
        "use aura to explain this",
        "search aur package names",
        "dinosaur explain",
    ],
)
def test_a_keyword_that_is_quoted_discussed_or_ordinary(prompt):
    assert not calls_on("aur", prompt)


def test_the_context_names_the_best_matching_tools(agent):
    assert (
        "best-matching tools: mcp__aurora__aurora_search, " in agent.prompt("aurora search for SOAR").context
    )


def test_two_servers_in_one_prompt(agent):
    context = agent.prompt("search reddit for X and aurora for Y").context
    assert "mcp__reddit__search_posts" in context and "mcp__aurora__aurora_search" in context


def test_the_cli_is_redirected_for_that_turn_only(agent):
    assert agent.bash("aur query a").silent
    agent.prompt("aur explain SOAR")
    assert [agent.bash("aur query b").named, agent.bash("aur query b").named] == [
        "mcp__aurora__aurora_query",
        None,
    ]
    assert agent.bash("echo aur query").silent
    agent.prompt("thanks")
    assert agent.bash("aur query c").silent


def test_topics_count_only_when_the_trigger_is_implicit(box, agent):
    assert agent.prompt("how does hybrid retrieval work?").silent
    configure(box, "implicit")
    assert "aurora" in agent.prompt("how does hybrid retrieval work?").context
    assert agent.prompt("what is 2+2?").silent


def test_always_on_and_no_router(box, agent):
    configure(box, "always-on")
    assert "mcp__aurora__" in agent.prompt("what is 2+2?").context
    assert agent.prompt("no-router: aur explain this").silent
    assert agent.bash(SED).silent and agent.bash("aur query x").silent
    agent.prompt("next")
    assert agent.bash(SED).named == "Edit"


def test_it_can_be_turned_off(box, agent):
    configure(box, "off")
    assert agent.prompt("aur explain SOAR").silent


def test_a_server_that_is_absent_or_down_is_not_named(box, agent):
    assert Agent(box, session="without").prompt("aur explain SOAR").silent
    agent.use(TOOLS[0], {}, error="Rate limited")
    assert agent.prompt("aur explain SOAR").silent


def test_at_the_first_prompt_the_route_waits_for_the_tool_list(box):
    configure(box)
    assert "(mcp__aurora__*), if you have them" in Agent(box, listed=False).prompt("aur explain SOAR").context
    assert Agent(box, extra=TOOLS).bash("aur search soar").named == "mcp__aurora__aurora_search"
