"""Turns for the scripted model."""

import json

from tests.support.agent import SED
from tests.support.claude import results_in
from tests.support.scripted_api import call

BUILT_INS = ["Bash", "Read", "Edit", "Write"]


def allow(box, *servers, **settings):
    permissions = {"allow": [*BUILT_INS, *(f"mcp__{server}" for server in servers)]} | settings.pop(
        "permissions", {}
    )
    box.settings(permissions=permissions, **settings)


def bash(command=SED):
    return call("Bash", command=command)


def edit(box, old="3", new="5", name="app.py"):
    return call("Edit", file_path=box.path(name), old_string=old, new_string=new)


def morph_edit(box, server="morph"):
    return call(
        f"mcp__{server}__edit_file", path=box.path("app.py"), code_edit="retries = 5", instruction="Set 5"
    )


def named_in(result):
    return result.partition("tool-router: use ")[2].split(" ")[0] or None


def obey(body):
    """Call the tool that the last result names, with the arguments that it suggests."""
    result = results_in(body)[-1]
    arguments, _ = json.JSONDecoder().raw_decode(result.partition("\nArguments: ")[2])
    return call(named_in(result), **arguments)


def notices_in(run):
    """What the user was told of us, by a hook or by the mod, apart from the line for each redirect."""
    return "\n".join(text for text in _shown_in(run) if " (rule " not in text)


def lines_in(run):
    """The line that the user was shown for each redirect and rewrite."""
    return [text[text.index("tool-router: ") :] for text in _shown_in(run) if " (rule " in text]


def _shown_in(run):
    shown = (
        event for event in run.stream if event.get("subtype") in ("informational", "ui_log", "hook_response")
    )
    texts = (event.get("content") or event.get("text") or event.get("output") or "" for event in shown)
    return [text for text in texts if "tool-router" in text and "additionalContext" not in text]
