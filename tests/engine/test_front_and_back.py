"""What the front settles by itself, the engine would have settled in just the same way."""

import itertools
import json
import random

import pytest

from router.front import outcomes, proposals
from tests.support.agent import EDIT_BLOCK, MORPH, SED, Agent
from tests.support.sandbox import Sandbox

SERVERS = [(), ("morph",), ("desktop-commander",), ("morph", "desktop-commander")]
CONFIGS = [
    {},
    {"mode": "off"},
    {"mode": "strict"},
    {"routes": [{"operation": "local-object-modify", "preferences": [{"tool": "Bash"}, {"tool": "Edit"}]}]},
]


def play(box, servers, config, seed):
    """Play a random session, and return its answers, its log and what it has stored."""
    for name in ("a.py", "b.py"):
        box.write(name, "retries = 3\n")
    box.configure(**config)
    agent = Agent(box, *servers, listed=seed % 2 == 0)
    agent.variables = box.env
    numbers = itertools.count()
    agent.call = lambda tool, **given: {
        "tool_name": tool,
        "tool_input": given,
        "tool_use_id": f"{next(numbers)}",
    }
    choose = random.Random(seed).choice
    answers = []
    for _ in range(25):
        error = choose([None, None, None, "Exit code 1", "Connection closed"])
        tool = choose(["Edit", "Edit", MORPH, EDIT_BLOCK, "Bash", "Bash"])
        name = choose(["a.py", "b.py"])
        if tool == "Bash":
            answers.append(agent.bash(choose(["make", SED.replace("app.py", name)]), error=error).replies)
        else:
            answers.append(agent.edit(tool, name, error=error).replies)
    log = [{key: value for key, value in record.items() if key != "ms"} for record in box.log()]
    stored = {
        str(path.relative_to(box.state)): json.loads(path.read_text().splitlines()[-1])
        for path in [*box.state.glob("sessions/*.main.jsonl"), *box.state.glob("registry.jsonl")]
    }
    return answers, log, stored


@pytest.mark.parametrize(("seed", "case"), list(enumerate(itertools.product(SERVERS, CONFIGS))), ids=str)
def test_a_session_is_the_same_without_the_fronts_shortcuts(box, monkeypatch, seed, case):
    seed += seed // len(CONFIGS)
    root = box.root / "session"
    with_shortcuts = play(Sandbox(root), *case, seed)
    root.rename(box.root / "first")
    monkeypatch.setattr(proposals, "_reason_to_pass_an_edit", lambda *_: "")
    monkeypatch.setattr(outcomes, "_is_ordinary", lambda *_: False)
    assert play(Sandbox(root), *case, seed) == with_shortcuts
