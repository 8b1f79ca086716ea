import re

import pytest

from router.config.layers import read_config
from tests.support.agent import SED, Agent
from tests.support.engine import request_for

PATH = "tool-router/tool-router.json"
TEXT = (
    '{\n  "mode": "advise",\n  "routes": [{"operation": "local-object-modify", '
    '"message": "café // /* ,]"}]\n}\n'
)


def config_of(box):
    return read_config(request_for(box.project).folders)


def test_later_layers_win_objects_merge_and_lists_replace(box):
    box.configure_user(
        mode="off", promptRouting={"keywords": {"a": "one", "b": "two"}}, distill={"tools": ["x"]}
    )
    box.configure(
        mode="shadow", promptRouting={"keywords": {"c": "three", "b": None}}, distill={"tools": ["y"]}
    )
    box.write(
        "tool-router/tool-router.local.json",
        {"mode": "strict", "routes": [{"operation": "local-object-modify", "mode": "off"}]},
    )
    config = config_of(box)
    assert (config.mode, config.distill["tools"]) == ("strict", ["y"])
    assert config.prompt_routing["keywords"] == {"a": "one", "c": "three"}
    assert (
        config.routes["local-object-modify"]["mode"],
        len(config.routes["local-object-modify"]["preferences"]),
    ) == ("off", 7)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-le"),
        TEXT.encode("utf-16-be"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", " // note\r").encode(),
        ("/* a\n note */\n" + TEXT.replace('"}]', '",},],')).encode(),
        TEXT.replace("advise", " ADVISE").replace("local-object", "Local-Object").encode(),
    ],
)
def test_files_as_people_save_them(box, data):
    box.write(PATH, data)
    config = config_of(box)
    assert (config.mode, config.routes["local-object-modify"]["message"]) == ("advise", "café // /* ,]")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n// note\n"mode" "off"}', "line 3, column 8: not valid JSON"),
        (b'{\n"mode": "caf\xe9"}', "line 2: not UTF-8"),
        ('{"mode": "off", "mode": "strict"}', '"mode" is given twice'),
        ("[]", "must be a JSON object"),
        ("[" * 100_000, "too deep"),
        ('{"version": 2}', "version 2 is newer"),
        ('{"mod": "off"}', 'mod: unknown key; did you mean "mode"?'),
        ('{"mode": "enforced"}', 'did you mean "enforce"?'),
        ('{"briefing": {"enable": true}}', 'briefing.enable: unknown key; did you mean "enabled"?'),
        ('{"briefing": "no"}', "briefing: must be an object"),
        ('{"routes": null}', "routes: must be a list"),
        ('{"routes": [{}]}', 'routes[0]: must be an object with an "operation"'),
        ('{"routes": [{"operation": "local-modify"}]}', 'did you mean "local-object-modify"?'),
        ('{"routes": [{"operation": "a", "match": {"tools": ["Read"]}}]}', "routes[a]: it needs preferences"),
        (
            (
                '{"routes": [{"operation": "adhoc-code-execute", "preferences": '
                '[{"tool": "Bash", "priority": "1"}]}]}'
            ),
            "routes[adhoc-code-execute].preferences[0].priority: must be a valid integer",
        ),
        (
            (
                '{"routes": [{"operation": "adhoc-code-execute", "preferences": [{"tool": '
                '"Bash", "conditions": {"mcpHealty": []}}]}]}'
            ),
            'did you mean "mcpHealthy"?',
        ),
        (
            '{"routes": [{"operation": "adhoc-code-execute", "frameworkExceptions": {"x": "cobol"}}]}',
            "frameworkExceptions.x.language: must be",
        ),
        ('{"programs": {"acme": {"verb": {}}}}', 'programs.acme.verb: unknown key; did you mean "verbs"?'),
    ],
    ids=lambda value: str(value)[:30],
)
@pytest.mark.slow
def test_a_bad_file_gets_one_line_with_file_place_and_cause(box, cli, text, cause):
    path = box.write(PATH, text)
    for command in (["validate-config"], ["explain-call", SED], ["install-hooks"]):
        result = cli(*command)
        assert result.code == 1 and re.fullmatch(rf"error: {re.escape(path)}.*\nhint: .+\n", result.err)
        assert cause in result.err


def test_an_edit_takes_effect_on_the_next_call(box):
    agent = Agent(box)
    for mode, is_redirected in (("strict", True), ("shadow", False), ("strict", True)):
        box.configure(mode=mode)
        assert bool(agent.bash(SED).denial) == is_redirected


@pytest.mark.faults
def test_a_broken_file_leaves_the_last_good_config_and_the_user_is_told_once(box):
    agent = Agent(box)
    box.configure(mode="strict")
    agent.bash("ls")
    path = box.configure(mode="loud")
    first, second = agent.bash(SED), agent.bash(SED)
    assert f"{path}: mode: must be" in first.notice and not second.notice
    assert first.named == second.named == "Edit"
    assert path in box.log("error")[0]["reason"]


@pytest.mark.faults
def test_a_broken_file_with_no_good_one_before_lets_calls_through(box):
    box.write(PATH, "{")
    answer = Agent(box).bash(SED)
    assert not answer.denial and "Nothing is routed" in answer.notice


def test_a_server_can_be_given_an_alias(box):
    box.configure(servers={"desktop-commander": {"aliases": ["dc"]}})
    assert Agent(box, extra=["mcp__dc__edit_block"]).edit().named == "mcp__dc__edit_block"


def test_a_user_extends_the_verb_tables(box, explain):
    box.configure(programs={"acme": {"verbs": {"ship": True}}})
    assert explain("acme ship web")["classes"] == ["cloud-modify"]


@pytest.mark.faults
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("/* " * 300_000, "not valid JSON"),
        ('"\\' * 400_000, "not valid JSON"),
        (" " * (1 << 20) + "{}", "larger than 1 MB"),
    ],
    ids=["comments", "strings", "size"],
)
def test_a_huge_config_is_refused_once_with_its_cause(box, text, cause):
    """Read in quadratic time, the first two would never finish."""
    box.write("tool-router/tool-router.json", text)
    assert cause in Agent(box).bash("ls").notice
    assert Agent(box).bash("ls").silent
