"""The engine's `Assistant`. Most events need no help, so each part loads only when it is asked for."""

from __future__ import annotations

from router.model.tools import split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.facts import LiveFacts
    from router.model.events import Finished
    from router.model.log import LogRecord
    from router.model.memory import TurnRoute
    from router.model.tools import ToolCall


def briefing(facts: LiveFacts) -> str:
    from router.assist.briefing import write_briefing

    return write_briefing(facts)


def route_prompt(prompt: str, facts: LiveFacts) -> tuple[str, list[TurnRoute]]:
    from router.assist.prompt_routing import routes_for_prompt

    return routes_for_prompt(prompt, facts)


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
