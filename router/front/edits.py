"""A call of an edit tool: what it does to its files, and whether it is by the best tool that the agent has.

Such an edit is settled in the front. A command never loads this module.
"""

from __future__ import annotations

from router.front.calls import ASK, split_tool
from router.front.config import LOCAL_ROUTE
from router.front.memory import file_target, is_complete, probed_tools
from router.front.paths import absolute
from router.front.work import LocalWork, ToolSwap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.analysis import Place
    from router.front.calls import ToolCall
    from router.front.config import Config
    from router.front.context import Context
    from router.front.proposals import Examined
    from router.model.config import Route, Rung
    from router.model.sets import FileAction

# These are reasons for a pass. The policy gives the same ones.
_MODE_IS_OFF = "the mode is off"
_NO_BETTER_TOOL = "no usable tool ranks above the proposed call"
_FILE_ACTIONS: dict[str, FileAction] = {"create-file": "write", "append-file": "append"}


def edits_of(call: ToolCall, config: Config, place: Place) -> list[LocalWork]:
    """Describe what an edit tool's call does to each of its files, leaving out scratch files."""
    paths = [call.path, *(absolute(path, place.cwd) for path in call.more_paths)]
    return [_edit_of(path, call, config) for path in paths if path and not place.is_scratch(path)]


def _edit_of(path: str, call: ToolCall, config: Config) -> LocalWork:
    """Describe what an edit tool's call does to one file."""
    work = LocalWork(call.tool, [path], _FILE_ACTIONS.get(call.task, "change"))
    if isinstance(content := call.values.get("content"), str):
        work.content = content

    old = call.values.get("old")
    new = call.values.get("new")
    if old and isinstance(old, str) and isinstance(new, str):
        expected = call.values.get("count", 1)
        if call.values.get("all") is True:
            expected = 0  # Any number of matches will do.
        work.change = ToolSwap(old, new, expected)

    template = config.tool(call.tool)["arguments"].get(call.task, {})
    has_unknown_option = any(value is True and key not in template for key, value in call.input.items())
    if call.stays:
        work.needs_shell = call.stays
    elif old == "" or has_unknown_option:
        work.needs_shell = "it has an option that no other tool is known to match"
    return work


def reason_to_pass(examined: Examined, context: Context) -> str:
    """Return why an edit tool's call passes, when that is plain. Otherwise the policy must decide."""
    call = examined.call
    if context.memory.session["turnOff"] or _has_history(examined, context):
        return ""
    route = context.config.routes[LOCAL_ROUTE]
    if context.mode(route) == "off":
        return _MODE_IS_OFF
    if not route["preferences"]:
        return ""

    rungs = _rungs_above(call, route, context.config)
    if examined.analysis.local[0].needs_shell:
        # No other edit tool can make this change, so only a shell could take it over.
        rungs = [rung for rung in rungs if context.config.tool(rung["tool"])["role"] == "shell"]
    if rungs and _may_have_any([tool for rung in rungs for tool in rung["tools"]], context):
        return ""
    return _NO_BETTER_TOOL


def _has_history(examined: Examined, context: Context) -> bool:
    """Return whether an earlier redirect or failure may bear on this edit."""
    agent = context.memory.agent
    if agent["evicted"] or examined.call.id in agent["pending"]:
        return True
    group = context.config.group_of(examined.call.tool)
    targets = [file_target(work.paths[0]) for work in examined.analysis.local]
    for target, job in agent["jobs"].items():
        # A job of another route may have sent the agent to this tool, for code or a file under another name.
        if target in targets or (job["named"]["group"] == group and job["route"] != LOCAL_ROUTE):
            return True
    return False


def _rungs_above(call: ToolCall, route: Route, config: Config) -> list[Rung]:
    """Return the rungs that rank above the call's own tool. A tool that the route doesn't list ranks last."""
    rungs = [rung for rung in route["preferences"] if rung["tool"] != ASK]
    for own in rungs:
        is_plain = not own["command"] and not own["conditions"]["runtime"]
        if is_plain and config.covers(own["tools"], call.tool):
            return [rung for rung in rungs if rung["priority"] < own["priority"]]
    return rungs


def _may_have_any(tools: list[str], context: Context) -> bool:
    """Return False only when all the tools are MCP tools, and there is no sign of any of their servers."""
    config = context.config
    abilities = context.host.abilities
    servers = {split_tool(tool)[0] for tool in tools}
    # One host's transcript names servers and not their tools. Only the back can read a tool list from that.
    names_only_servers = abilities.records_tools and not abilities.lists_tools
    if "" in servers or names_only_servers:
        return True

    listing, cursor = context.host.read_listing(context.request, context.memory.cursor)
    context.note_listing(listing, cursor)
    names = [*listing["loaded"], *listing["deferred"]]
    present = {split_tool(name)[0] for name in names}
    if not is_complete(listing):
        present.update(split_tool(name)[0] for name in context.memory.agent["worked"])
        present.update(probed_tools(context.memory.health))
    wanted = {config.server_key(server) for server in servers}
    return any(config.server_key(server) in wanted for server in present if server)
