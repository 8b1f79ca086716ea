"""The one reader of Copilot's transcripts. They are written too late for a hook, so only replay uses them."""

from __future__ import annotations

from collections.abc import Iterator

from router.base.codec import Json, as_list, as_object, as_text
from router.hosts.common.view import fold_usual_tools
from router.hosts.copilot.calls import command_result, make_call
from router.model.tools import ToolCall


def _data(record: Json, kind: str) -> Json:
    return as_object(record.get("data")) if record.get("type") == kind else {}


fold = fold_usual_tools


def calls_in(record: Json) -> Iterator[ToolCall]:
    for sent in map(as_object, as_list(_data(record, "assistant.message").get("toolRequests"))):
        yield make_call(as_text(sent.get("name")), sent.get("arguments"), as_text(sent.get("toolCallId")))


def results_in(record: Json) -> Iterator[tuple[str, str, bool]]:
    if ended := _data(record, "tool.execution_complete"):
        text, has_failed = command_result(as_text(as_object(ended.get("result")).get("detailedContent")))
        error = as_text(as_object(ended.get("error")).get("message"))
        yield as_text(ended.get("toolCallId")), error or text, has_failed or ended.get("success") is False


def prompt_in(record: Json) -> str | None:
    return as_text(_data(record, "user.message").get("content")) or None


def cwd_in(record: Json) -> str:
    return as_text(as_object(_data(record, "session.start").get("context")).get("cwd"))


def batch_in(record: Json) -> str:
    return as_text(_data(record, "assistant.message").get("messageId"))


def time_in(record: Json) -> str:
    return as_text(record.get("timestamp"))


def permission_mode_in(record: Json) -> str:
    return ""
