"""The one reader of Gemini's transcripts, an internal format. A message is written again as it changes."""

from __future__ import annotations

from router.base.codec import as_list, as_object, as_text, read_object
from router.hosts.common import reading
from router.hosts.common.view import fold_usual_tools
from router.hosts.gemini.calls import command_result, error_of, make_call, text_of
from router.model.events import Finished
from router.model.tools import BASH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from router.base.codec import Json
    from router.model.tools import ToolCall

_ENDED = ("success", "error", "cancelled")
_MARK = b'"toolCalls"'
# What it says when a hook, which may be ours, has denied a call.
_BLOCKED = "Tool execution blocked: "


def last_response(path: str) -> Json:
    return reading.last_record(path, _MARK, lambda record: record.get("type") == "gemini")


def sent_in(record: Json) -> list[Json]:
    return list(map(as_object, as_list(record.get("toolCalls")))) if record.get("type") == "gemini" else []


def is_open(sent: Json) -> bool:
    return sent.get("status") not in _ENDED


def recent_failures(path: str) -> list[Finished]:
    """Those of the last two responses. One that never ran fires no event."""
    records = map(read_object, reading.lines_with([_MARK], reading.recent_bytes(path))[-8:])
    latest = list({record.get("id"): record for record in records}.values())[-2:]
    return [
        Finished(call, text, is_error=True)
        for record in latest
        for call, (_, text, is_error) in zip(calls_in(record), results_in(record), strict=True)
        if is_error and call.tool != BASH and not text.startswith(f"{_BLOCKED}tool-router")
    ]


fold = fold_usual_tools


def calls_in(record: Json) -> Iterator[ToolCall]:
    for sent in sent_in(record):
        if not is_open(sent):
            yield make_call(as_text(sent.get("name")), as_object(sent.get("args")), as_text(sent.get("id")))


def results_in(record: Json) -> Iterator[tuple[str, str, bool]]:
    for sent in sent_in(record):
        if not is_open(sent):
            first = as_object(next(iter(as_list(sent.get("result"))), None))
            response = as_object(as_object(first.get("functionResponse")).get("response"))
            text, is_error = text_of(response.get("output")), sent.get("status") != "success"
            if is_error:
                text = error_of(as_text(response.get("error")))
            elif sent.get("name") == "run_shell_command":
                text, is_error = command_result(text)
            yield as_text(sent.get("id")), text, is_error


def prompt_in(record: Json) -> str | None:
    return (text_of(record.get("content")).strip() or None) if record.get("type") == "user" else None


def cwd_in(record: Json) -> str:
    return ""


def batch_in(record: Json) -> str:
    return as_text(record.get("id"))


def time_in(record: Json) -> str:
    return as_text(record.get("timestamp"))


def permission_mode_in(record: Json) -> str:
    return ""
