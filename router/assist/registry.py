"""Tool memory across sessions: success rates, sequences and mended errors. It holds names, never values."""

from __future__ import annotations

from router.base.codec import digest
from router.classify.call import shell_command
from router.config.compiled import split_tool
from router.policy.decision import ABSENT, MISTAKE, REFUSED, UNREAD
from router.state.store import conform, put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.classify.call import ToolCall
    from router.outcomes import Outcome
    from router.state.store import Store
    from router.world import World

MAX_TOOLS = 100
_MAX_PER_TOOL = 8
_MAX_ARGUMENTS, _MAX_NAME = 24, 64
_COUNTS = {"calls": 0, "successes": 0}
_ENTRY = {
    **_COUNTS,
    "tasks": {"*": _COUNTS},
    "next": {"*": 0},
    "fixes": {"*": {"added": [""], "removed": [""]}},
}
# An unmeasured tool is taken to succeed this often, and that belief weighs as much as this many calls.
_PRIOR_RATE, _PRIOR_CALLS = 0.9, 5


def _stored(store: Store) -> Json:
    """Entries are checked one by one as they are used, which keeps a full registry cheap."""
    tools: Json = store.document("registry.jsonl", {"tools": {}})["tools"]
    return tools


def registry(store: Store) -> Json:
    return {tool: conform(entry, _ENTRY) for tool, entry in _stored(store).items()}


def clear(store: Store) -> int:
    count = len(_stored(store))
    _stored(store).clear()
    return count


def success_rate(entry: Json | None, task: str) -> float:
    """Rounded, so that noise doesn't reorder tools."""
    counts = (entry or {}).get("tasks", {}).get(task, _COUNTS)
    return round(
        float(counts["successes"] + _PRIOR_RATE * _PRIOR_CALLS) / float(counts["calls"] + _PRIOR_CALLS), 1
    )


def describe_fix(fix: Json) -> str:
    added, removed = ", ".join(fix["added"]), ", ".join(fix["removed"])
    if added and removed:
        return f"pass {added} in place of {removed}"
    return f"also pass {added}" if added else f"leave out {removed}"


def learn(outcome: Outcome, world: World) -> str:
    """Count an outcome. Returns what is known about mending it, if it is an error."""
    call, failure = outcome.call, outcome.failure
    if not world.config["registry"]["enabled"] or (failure and failure.kind in (ABSENT, REFUSED, UNREAD)):
        return ""
    tool, tools = world.config.canonical(call.tool), _stored(world.store)
    entry = conform(tools.get(tool), _ENTRY)
    put_bounded(tools, tool, entry, MAX_TOOLS)
    tallies = [entry]
    if task := _task_of(outcome, world):
        put_bounded(entry["tasks"], task, entry["tasks"].get(task) or dict(_COUNTS), _MAX_PER_TOOL)
        tallies.append(entry["tasks"][task])
    for counts in tallies:
        counts["calls"] += 1
        counts["successes"] += failure is None
    if failure is None:
        _note_sequence(tool, tools, world.agent)
        _note_mend(call, entry, world.agent["unmended"].pop(tool, None))
        return ""
    return _recall(outcome, tool, entry, world) if failure.kind == MISTAKE else ""


def _task_of(outcome: Outcome, world: World) -> str:
    entry = world.config.tool(outcome.call.tool)
    if command := shell_command(outcome.call, world.config):
        start = command[:100].strip() + " "
        for task, programs in world.config.tool("Bash")["programs"].items():
            if any(start.startswith(f"{program} ") for program in programs):
                return str(task)
    return str(next(iter(entry["capabilities"]), ""))


def _note_sequence(tool: str, tools: Json, memory: Json) -> None:
    previous, memory["previous"] = memory["previous"], tool
    if previous in tools and previous != tool:
        tools[previous] = conform(tools[previous], _ENTRY)
        followers = tools[previous]["next"]
        if tool not in followers and len(followers) >= _MAX_PER_TOOL:
            del followers[min(followers, key=followers.get)]
        followers[tool] = followers.get(tool, 0) + 1


def _argument_names(call: ToolCall) -> list[str]:
    names = (name for name in call.input if len(name) <= _MAX_NAME and name.replace("-", "_").isidentifier())
    return sorted(names)[:_MAX_ARGUMENTS]


def _note_mend(call: ToolCall, entry: Json, mistake: Json | None) -> None:
    if mistake:
        names, before = _argument_names(call), mistake["arguments"]
        fix = {
            "added": [n for n in names if n not in before],
            "removed": [n for n in before if n not in names],
        }
        if fix["added"] or fix["removed"]:
            put_bounded(entry["fixes"], mistake["error"], fix, _MAX_PER_TOOL)


def _recall(outcome: Outcome, tool: str, entry: Json, world: World) -> str:
    call, text = outcome.call, outcome.text[:4000]
    error, names = _signature(text, call), _argument_names(call)
    fields = _fields_at_fault(text, call, world)
    # A built-in's other errors are mended by values, so a change of names after one is chance.
    if call.server or fields:
        put_bounded(world.agent["unmended"], tool, {"error": error, "arguments": names}, _MAX_PER_TOOL)
    hints = [fields]
    fix = entry["fixes"].get(error)
    if fix and (set(fix["added"]) - set(names) or set(fix["removed"]) & set(names)):
        hints.append(f"What mended this error before: {describe_fix(fix)}.")
    for pattern in world.config["registry"]["patterns"].values():
        if pattern["error"].lower() in text.lower() and world.config.covers(
            pattern["tools"] or ["*"], call.tool
        ):
            hints.append(pattern["fix"])
    advice = " ".join(filter(None, hints))
    return f"tool-router, on {call.tool}: {advice}" if advice and world.speaks() else ""


def _fields_at_fault(text: str, call: ToolCall, world: World) -> str:
    # A command's output may well hold some other program's schema error.
    if not (call.server or "InputValidationError" in text[:40]):
        return ""
    from router.assist.schema_errors import explain_schema_error
    from router.health.cache import tool_schemas

    schema = tool_schemas(world.store).get(call.server, {}).get(split_tool(call.tool)[1], {})
    return explain_schema_error(text, call, schema)


def _signature(text: str, call: ToolCall) -> str:
    """The same for two errors that differ only in the values that they quote."""
    for value in call.input.values():
        if isinstance(value, str) and len(value) > 2:
            text = text.replace(value, "")
    words = [word for word in text[:600].split() if "/" not in word and not any(map(str.isdigit, word))]
    return digest("".join(letter for letter in "".join(words) if letter.isalpha()))
