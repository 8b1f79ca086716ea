"""The one reader of Claude Code's transcripts, whose format is internal and may change.

Two kinds of record list an agent's tools: `api-request-shape` has those that are loaded, and
`deferred_tools_delta` adds and removes those that must be loaded first.
"""

from __future__ import annotations

from router.base.codec import as_list, as_object, as_text, as_texts, read_object
from router.hosts.claude_code.calls import make_call, text_of
from router.hosts.common import reading
from router.model.events import Finished

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from router.base.codec import Json
    from router.model.health import Cursor, Listing, ServerList
    from router.model.request import Caller, Clock
    from router.model.tools import ToolCall

_LISTING_MARKS = (b'"api-request-shape"', b'"deferred_tools_delta"')
_REFUSAL_MARKS = (b'"user-rejected"', b'"User rejected tool use"')
_SERVER_LISTS: dict[ServerList, str] = {
    "pending": "pendingMcpServers",
    "needsAuth": "needsAuthMcpServers",
    "failed": "failedMcpServers",
}
_MAX_NAMES = 5000


def transcript_of(caller: Caller) -> str:
    if not caller.agent or not caller.transcript:
        return caller.transcript
    return f"{caller.transcript.removesuffix('.jsonl')}/subagents/agent-{caller.agent}.jsonl"


def read_listing(path: str, cursor: Cursor, clock: Clock) -> tuple[Listing, Cursor]:
    return reading.read_listing(path, cursor, clock, _LISTING_MARKS, fold)


def fold(listing: Listing, record: Json) -> bool:
    """Apply one record. One whose shape has changed voids what we know: no listing beats a guess."""
    attachment = as_object(record.get("attachment"))
    if record.get("type") == "api-request-shape":
        tools = as_object(record.get("shape")).get("tools")
        names = as_texts([as_object(tool).get("name") for tool in as_list(tools)])
        if tools != []:  # a side request, such as for a title, has no tools
            listing.update({"loaded": names[:_MAX_NAMES], "hasLoaded": bool(names)})
    elif attachment.get("type") == "deferred_tools_delta":
        added, removed = attachment.get("addedNames"), attachment.get("removedNames", [])
        if added == as_texts(added) and removed == as_texts(removed):
            _apply_delta(
                listing,
                attachment,
                [*as_texts(added), *as_texts(attachment.get("readdedNames"))],
                set(removed),
            )
        else:
            listing.update({"deferred": [], "hasDeferred": False})
    else:
        return False
    return True


def _apply_delta(listing: Listing, delta: Json, added: list[str], removed: set[str]) -> None:
    kept = [name for name in listing["deferred"] if name not in removed]
    listing.update({"deferred": list(dict.fromkeys(kept + added))[-_MAX_NAMES:], "hasDeferred": True})
    listing["loaded"] = [name for name in listing["loaded"] if name not in removed]
    for ours, theirs in _SERVER_LISTS.items():
        if theirs in delta:
            servers = [as_object(server).get("name", server) for server in as_list(delta[theirs])]
            listing[ours] = as_texts(servers)[:_MAX_NAMES]


def last_successes(path: str) -> list[Finished]:
    """Of the model's last message. It has calls only if the turn was cut off, which fires no event."""
    results: dict[str, str] = {}
    calls: list[ToolCall] = []
    batch = ""
    for record in map(read_object, reversed(reading.recent_bytes(path).splitlines())):
        results |= {call_id: text for call_id, text, is_error in results_in(record) if not is_error}
        if record.get("type") == "assistant":
            batch = batch or batch_in(record)
            if not batch or batch != batch_in(record):
                break
            calls[:0] = calls_in(record)
    return [Finished(call, results[call.id]) for call in calls if call.id in results]


def refused_calls(path: str) -> list[ToolCall]:
    """The recent calls to which the user said a plain No, which fires none of our events."""
    recent = reading.recent_bytes(path)
    ids = {
        as_text(as_object(block).get("tool_use_id"))
        for record in map(read_object, reading.lines_with(_REFUSAL_MARKS, recent))
        if record.get("toolDenialKind") == "user-rejected"
        or record.get("toolUseResult") == "User rejected tool use"
        for block in as_list(as_object(record.get("message")).get("content"))
    } - {""}
    records = map(
        read_object, reading.lines_with([f'"{each}"'.encode(errors="replace") for each in ids], recent)
    )
    return [call for record in records for call in calls_in(record) if call.tool and call.id in ids]


def calls_in(record: Json) -> Iterator[ToolCall]:
    if record.get("type") == "assistant":
        for block in map(as_object, as_list(as_object(record.get("message")).get("content"))):
            if block.get("type") == "tool_use":
                yield make_call(
                    as_text(block.get("name")), as_object(block.get("input")), as_text(block.get("id"))
                )


def cwd_in(record: Json) -> str:
    return as_text(record.get("cwd"))


def results_in(record: Json) -> Iterator[tuple[str, str, bool]]:
    for block in _blocks_from_user(record):
        if block.get("type") == "tool_result":
            yield (
                as_text(block.get("tool_use_id")),
                text_of(block.get("content")),
                block.get("is_error") is True,
            )


def prompt_in(record: Json) -> str | None:
    if record.get("type") != "user" or record.get("isMeta") or any(results_in(record)):
        return None
    return text_of(as_object(record.get("message")).get("content"))


def batch_in(record: Json) -> str:
    return as_text(as_object(record.get("message")).get("id"))


def time_in(record: Json) -> str:
    return as_text(record.get("timestamp"))


def permission_mode_in(record: Json) -> str:
    return as_text(record.get("permissionMode"))


def _blocks_from_user(record: Json) -> Iterator[Json]:
    content = as_object(record.get("message")).get("content") if record.get("type") == "user" else None
    return map(as_object, as_list(content))
