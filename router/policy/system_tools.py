"""Which of a system's own tools can do an operation, and with what arguments."""

from __future__ import annotations

from router.model.tools import split_tool
from router.policy.carry import cannot
from router.policy.carry.inputs import fill, takes_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.systems import Operation
    from router.classify.work import CloudWork
    from router.model.tools import Arguments
    from router.policy.job import Job

    # Tool -> the arguments that are known, and those that the agent must add.
    Calls = dict[str, tuple[Arguments, list[str]]]


def calls_for(operation: Operation, names: list[str], work: CloudWork, job: Job) -> Calls:
    """`names` are the server's tools that this agent has. Raises Skip."""
    tools = operation.tools_among(names)
    if not tools:
        what = f"{operation.verb} {operation.noun}".strip() or "this call"
        raise cannot(f"the {operation.system['title']} server lists no tool for {what}")
    if work.via != "mcp" and operation.entry["forms"]:
        return _carried_calls(operation, tools, names, work, job)
    if work.via != "mcp" and operation.system["carry"]["listedOnly"] and not operation.entry["tools"]:
        raise cannot("this command is not known to carry over")
    calls = {tool: _call_by_id(operation, tool, names) for tool in tools}
    if operation.verb in ("read", "delete") or work.via != "http" or _sends_nothing(job):
        return calls
    # Where the id is all that a tool takes, the request's body would be lost.
    calls = {tool: call for tool, call in calls.items() if call[1] or not call[0]}
    if not calls:
        raise cannot("the tool would drop what the request sends")
    return calls


def _carried_calls(
    operation: Operation, tools: list[str], names: list[str], work: CloudWork, job: Job
) -> Calls:
    from router.policy.carry.command import carried_values

    values = carried_values(work, operation, job)
    calls: Calls = {}
    for tool in tools:
        template = operation.input_of(tool, names)
        if template and takes_all(template, values):
            calls[tool] = fill(template, values)
        elif not template and split_tool(tool)[1] in operation.entry["tools"]:
            calls[tool] = {}, []
    if not calls:
        raise cannot("the server's tool would drop a part of it")
    return calls


def _call_by_id(operation: Operation, tool: str, names: list[str]) -> tuple[Arguments, list[str]]:
    if not operation.shown_id:
        return {}, []
    if template := operation.input_of(tool, names):
        return fill(template, {"id": operation.id})
    if not operation.stored or operation.entry["inputs"]:
        return {}, []
    rest = [] if operation.verb in ("read", "delete") else ["the change itself"]
    return {operation.stored["idArgument"]: operation.id}, rest


def _sends_nothing(job: Job) -> bool:
    """Whether the request plainly has no body and no query."""
    from router.shell.options import Options

    bare = "-X --request -H --header -s --silent -S --show-error -f --fail -L --location -i"
    for command in job.analysis.commands:
        if command.program == job.program == "curl":
            options = Options(command.words, "-X --request -H --header -d --data --json")
            flags = [name for name, value in options.given if value != "{}"]
            return set(flags) <= set(bare.split()) and "?" not in "".join(options.operands)
    return False
