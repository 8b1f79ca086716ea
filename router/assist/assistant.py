"""The engine's `Assistant`. Most events need no help, so each part loads only when it is asked for."""

from __future__ import annotations

from router.model.tools import split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config
    from router.engine.facts import LiveFacts
    from router.model.events import Finished
    from router.model.health import Listing
    from router.model.log import LogRecord
    from router.model.memory import TurnRoute
    from router.model.tools import ToolCall


def briefing(facts: LiveFacts) -> str:
    from router.assist.briefing import write_briefing

    return write_briefing(facts)


def route_prompt(prompt: str, facts: LiveFacts) -> tuple[str, list[TurnRoute]]:
    from router.assist.prompt_routing import routes_for_prompt

    return routes_for_prompt(prompt, facts)


def plan_prompt(prompt: str, facts: LiveFacts) -> dict[str, str]:
    if not facts.config.own_recipes and facts.config.prompt_routing["trigger"] == "explicit":
        return {}
    from router.assist.prompt_plans import advice_for_prompt

    return advice_for_prompt(prompt, facts)


def pack_notices(listing: Listing, facts: LiveFacts) -> list[str]:
    """For each listed server whose pack is off, unless a route names it already."""
    config, notices = facts.config, []
    servers = dict.fromkeys(split_tool(tool)[0] for tool in (*listing["loaded"], *listing["deferred"]))
    for key in dict.fromkeys(config.server_key(server) for server in servers if server):
        pack = config.idle_packs.get(key)
        if pack and not _has_route(key, config):
            notices.append(
                f"tool-router has a pack of rules for your {key} server. "
                f"To turn it on, run `tool-router add-pack {pack}`."
            )
    return notices


def _has_route(server: str, config: Config) -> bool:
    rungs = (rung for route in config.routes.values() for rung in route["preferences"])
    return any(config.server_key(split_tool(tool)[0]) == server for rung in rungs for tool in rung["tools"])


def fields_at_fault(call: ToolCall, error: str, facts: LiveFacts) -> str:
    from_host = facts.host.input_faults(call, error)
    if from_host is None:
        return ""  # a command's output may well hold some other program's schema error
    from router.assist.schema_errors import explain_schema_error

    outline = facts.memory.schemas.get(call.server, {}).get(split_tool(call.tool)[1])
    return explain_schema_error(error, call, outline, *from_host)


def distill(event: Finished, facts: LiveFacts) -> tuple[object, list[LogRecord]]:
    from router.assist.distiller import distill_result

    return distill_result(event.call, event.result, facts)
