import pytest

from tests.support.sandbox import stand_in

SERVERS = ("playwright", "git", "postgres", "context7", "filesystem")


@pytest.fixture
def found(box, cli):
    box.servers({name: stand_in(name) for name in SERVERS})
    cli("check-health")
    return lambda words: [each["tool"].split("__")[-1] for each in cli("select-tool", words, "--json").json()]


@pytest.mark.parametrize(
    ("words", "tool"),
    [
        ("take a screenshot of the page", "browser_take_screenshot"),
        ("stage these files", "git_add"),
        ("what changed in the last commits?", "git_log"),
        ("read the config file", "Read"),
        ("close the browser", "browser_close"),
    ],
)
@pytest.mark.slow
def test_plain_words_find_the_tool(found, words, tool):
    assert tool in found(words)[:2]


@pytest.mark.parametrize("words", ["add a column to the users table", "order a pizza for the team"])
def test_a_shared_word_is_no_fit(found, cli, words):
    assert "git_add" not in found(words) + cli("plan-task", words, "--json").json()["closest"]


def test_with_no_fit_it_says_so(found, cli):
    assert "No usable tool fits" in cli("select-tool", "order a pizza for the team").out


@pytest.mark.parametrize(
    "words", ["did I commit the changes?", "which branch did we create", "is it staged?"]
)
def test_a_question_gets_no_tool_that_changes_state(found, words):
    assert not {"git_commit", "git_create_branch", "git_add", "git_checkout", "git_reset"} & set(found(words))


def test_your_own_topics_and_synonyms_count(box, found):
    assert not found("immortalise my labours") and not found("take a daguerreotype")
    topics = {"mcp__git__git_commit": ["immortalise labours"]}
    box.configure(search={"topics": topics, "synonyms": {"screenshot": ["daguerreotype"]}})
    assert found("immortalise my labours") == ["git_commit"]
    assert found("take a daguerreotype")[0] == "browser_take_screenshot"


@pytest.mark.parametrize(
    "words", ["remove the build directory", "undo my last commit", "close the issue", "copy a file"]
)
def test_a_tool_that_does_something_else_to_the_object_is_no_fit(found, words):
    assert found(words) == []
