"""Tool memory across sessions: success rates, sequences and mended errors. It holds names, never values."""

from __future__ import annotations

from router.base.codec import digest
from router.classify.call import read_input, shell_command, task_alike
from router.model.kinds import ABSENT, FOLDER_REFUSED, MISTAKE, REFUSED, UNREAD
from router.model.tools import BASH
from router.state.memory import COUNTS, REGISTRY_ENTRY, stored_registry
from router.state.store import conform, put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context
    from router.engine.outcome import Outcome
    from router.model.memory import AgentRecord, Counts, Fix, LastError, RegistryEntry
    from router.model.tools import ToolCall
    from router.state.store import Store

MAX_TOOLS = 100
_MAX_PER_TOOL = 8
_MAX_ARGUMENTS, _MAX_NAME = 24, 64
# An unmeasured tool is taken to succeed this often, and that belief weighs as much as this many calls.
_PRIOR_RATE, _PRIOR_CALLS = 0.9, 5


def clear_tools(store: Store) -> int:
    """With the rests and the refused folders that were learned too."""
    from router.state.health import health_cache

    count, health = len(stored_registry(store)), health_cache(store)
    stored_registry(store).clear()
    health["rests"].clear()
    for entry in health["servers"].values():
        entry["folders"].clear()
    return count


def success_rate(entry: RegistryEntry | None, task: str) -> float:
    """Rounded, so that noise doesn't reorder tools."""
    counts = entry["tasks"].get(task, COUNTS) if entry else COUNTS
    return round((counts["successes"] + _PRIOR_RATE * _PRIOR_CALLS) / (counts["calls"] + _PRIOR_CALLS), 1)


def describe_fix(fix: Fix) -> str:
    added, removed = ", ".join(fix["added"]), ", ".join(fix["removed"])
    if added and removed:
        return f"pass {added} in place of {removed}"
    return f"also pass {added}" if added else f"leave out {removed}"


def learn(outcome: Outcome, context: Context) -> str:
    """Count an outcome. Returns what is known about mending it, if it is an error."""
    call, failure = outcome.call, outcome.failure
    if not context.config.registry["enabled"] or (
        failure and failure.kind in (ABSENT, UNREAD, REFUSED, FOLDER_REFUSED)
    ):
        return ""
    tool, tools = context.config.canonical(call.tool), stored_registry(context.memory.store)
    entry = conform(tools.get(tool), REGISTRY_ENTRY)
    put_bounded(tools, tool, entry, MAX_TOOLS)
    tallies: list[Counts] = [entry]
    if task := _task_of(outcome, context):
        put_bounded(entry["tasks"], task, entry["tasks"].get(task) or COUNTS.copy(), _MAX_PER_TOOL)
        tallies.append(entry["tasks"][task])
    for counts in tallies:
        counts["calls"] += 1
        counts["successes"] += failure is None
    _note_streak(outcome, task, entry, context)
    if failure is None:
        _note_sequence(tool, tools, context.memory.agent)
        _note_mend(call, entry, context.memory.agent["lastErrors"].pop(tool, None))
        return ""
    return _recall(outcome, tool, entry, context) if failure.kind == MISTAKE else ""


def _note_streak(outcome: Outcome, task: str, entry: RegistryEntry, context: Context) -> None:
    """An exit code is the command's own, and a built-in that the agent chose and got wrong is no news."""
    if outcome.failure is None and task in entry["streaks"]:
        from router.engine.rests import end_streak

        end_streak(outcome, task, entry, context)
    elif outcome.failure and (outcome.call.server or (outcome.follows_redirect and outcome.group != BASH)):
        from router.engine.rests import extend_streak

        extend_streak(outcome, outcome.failure, task, entry, context)


def _task_of(outcome: Outcome, context: Context) -> str:
    entry = context.config.tool(outcome.call.tool)
    if command := shell_command(outcome.call, context.config):
        start = command[:100].strip() + " "
        for task, programs in context.config.tool(BASH)["programs"].items():
            if any(start.startswith(f"{program} ") for program in programs):
                return task
    if len(entry["capabilities"]) > 1 and len(entry["arguments"]) > 1:
        return task_alike(entry, read_input(outcome.call, context.config)[0])
    return next(iter(entry["capabilities"]), "")


def _note_sequence(tool: str, tools: dict[str, object], memory: AgentRecord) -> None:
    previous, memory["previous"] = memory["previous"], tool
    if previous in tools and previous != tool:
        tools[previous] = entry = conform(tools[previous], REGISTRY_ENTRY)
        followers = entry["next"]
        if tool not in followers and len(followers) >= _MAX_PER_TOOL:
            del followers[min(followers, key=followers.__getitem__)]
        followers[tool] = followers.get(tool, 0) + 1


def _argument_names(call: ToolCall) -> list[str]:
    names = (name for name in call.input if len(name) <= _MAX_NAME and name.replace("-", "_").isidentifier())
    return sorted(names)[:_MAX_ARGUMENTS]


def _note_mend(call: ToolCall, entry: RegistryEntry, mistake: LastError | None) -> None:
    if mistake:
        names, before = _argument_names(call), mistake["arguments"]
        fix: Fix = {
            "added": [n for n in names if n not in before],
            "removed": [n for n in before if n not in names],
        }
        if fix["added"] or fix["removed"]:
            put_bounded(entry["fixes"], mistake["error"], fix, _MAX_PER_TOOL)


def _recall(outcome: Outcome, tool: str, entry: RegistryEntry, context: Context) -> str:
    call, text = outcome.call, outcome.text[:4000]
    error, names = _signature(text, call), _argument_names(call)
    fields = context.assistant.fields_at_fault(call, text, context.facts)
    # A built-in's other errors are mended by values, so a change of names after one is chance.
    if call.server or fields:
        last: LastError = {"error": error, "arguments": names}
        put_bounded(context.memory.agent["lastErrors"], tool, last, _MAX_PER_TOOL)
    hints = [fields]
    fix = entry["fixes"].get(error)
    if fix and (set(fix["added"]) - set(names) or set(fix["removed"]) & set(names)):
        hints.append(f"What mended this error before: {describe_fix(fix)}.")
    for pattern in context.config.registry["patterns"].values():
        if pattern["error"].lower() in text.lower() and context.config.covers(
            pattern["tools"] or ["*"], call.tool
        ):
            hints.append(pattern["fix"])
    advice = " ".join(filter(None, hints))
    if not advice:
        return ""
    from router.policy.modes import may_speak

    return (
        f"tool-router, on {context.facts.host.spell(call.tool)}: {advice}" if may_speak(context.facts) else ""
    )


def _signature(text: str, call: ToolCall) -> str:
    """The same for two errors that differ only in the values that they quote."""
    for value in call.input.values():
        if isinstance(value, str) and len(value) > 2:
            text = text.replace(value, "")
    words = [word for word in text[:600].split() if "/" not in word and not any(map(str.isdigit, word))]
    return digest("".join(letter for letter in "".join(words) if letter.isalpha()))
