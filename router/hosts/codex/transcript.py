"""The one reader of Codex's transcripts, whose format is internal and may change."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_list, as_object, as_text, as_texts, read_object
from router.hosts.common import reading
from router.hosts.common.patches import patch_call
from router.model.events import Finished
from router.model.tools import BASH, EDIT, TOOL_SEARCH, WRITE, ToolCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from router.base.codec import Json
    from router.model.health import Listing
    from router.model.tools import Arguments

LISTING_MARKS = (b'"world_state"',)
_RESPONSE_END = b'"type":"token_count"'
_CALLS = (b'"type":"custom_tool_call"', b'"type":"function_call"')
_PATCH_FAILURES = ("apply_patch verification failed", "patch rejected")
_FAILURE_MARKS = (b'"status":"failed"', b'"status":"declined"', b"is not a function", b"unsupported call")
_SANDBOX_ERRORS = ("read-only file system", "operation not permitted", "permission denied")
_LITERAL_FOLDER = r"""workdir["']?\s*:\s*(?:"([^"\\]*)"|'([^'\\]*)')\s*[,}]"""


def make_call(tool: str, tool_input: Arguments, call_id: str = "") -> ToolCall:
    if tool == "apply_patch":
        return patch_call(as_text(tool_input.get("command") or tool_input.get("input")), call_id)
    if tool == "exec_command":
        return ToolCall(BASH, {"command": tool_input.get("cmd") or tool_input.get("command")}, call_id)
    return ToolCall(tool, tool_input, call_id)


def text_of(result: object) -> str:
    content = as_object(result).get("content", result)
    return (
        content
        if isinstance(content, str)
        else "\n".join(as_text(as_object(part).get("text")) for part in as_list(content))
    )


def _body(record: Json) -> Json:
    return as_object(record.get("payload"))


def _item(record: Json) -> Json:
    return as_object(_body(record).get("item")) if _body(record).get("type") == "item_completed" else {}


def current_response(path: str) -> tuple[str, list[Json]]:
    """A name for the model's latest response, and the calls in it as the model sent them."""
    data = reading.recent_bytes(path)
    end = data.rfind(_RESPONSE_END)
    sent = [_body(read_object(line)) for line in reading.lines_with(_CALLS, data[max(end, 0) :])]
    return as_text(sent[0].get("call_id")) if sent else "", sent


def source_of_response(path: str) -> str:
    """Its scripts, and the arguments of its plain calls."""
    sent = current_response(path)[1]
    return "\n".join(
        as_text(call.get("arguments") or call.get("input"))
        for call in sent
        if call.get("name") != "apply_patch"
    )


def folder_of(sent: list[Json], call_id: str) -> str | None:
    """A command's `workdir`, as the model sent it: empty if it has none, and None if we can't be sure."""
    for call in sent:
        if call.get("call_id") == call_id:
            arguments = read_object(as_text(call.get("arguments")).encode(errors="replace"))
            return as_text(arguments.get("workdir")) if "cmd" in arguments else None
    # It comes from one of these scripts, so every command in them must plainly have the same folder.
    source = "\n".join(as_text(call.get("input")) for call in sent if call.get("name") == "exec")
    commands = source.count("exec_command")
    if not commands or commands != "".join(source.split()).count("exec_command({") or "..." in source:
        return None
    if "workdir" not in source:
        return ""
    import re

    folders = ["".join(found) for found in re.findall(_LITERAL_FOLDER, source)]
    return (
        folders[0] if len(folders) == source.count("workdir") == commands and len(set(folders)) == 1 else None
    )


def failed_command(path: str, call_id: str, output: str) -> str:
    """Its exit code and output, which the payload doesn't tell from a success."""
    data = reading.recent_bytes(path)
    lines = reading.lines_with([f'"id":"{call_id}"'.encode(errors="replace")], data)
    items = [item for line in lines if (item := _item(read_object(line)))]
    for item in items:
        if item.get("exit_code"):
            return _result_of(item)[0]
    # Codex records no end for a command that its sandbox stops at once, so only the output shows that.
    if data and not items and any(words in output.lower() for words in _SANDBOX_ERRORS):
        return f"Exit code 1\n{output}"
    return ""


def recent_failures(path: str) -> list[Finished]:
    """Of patches and MCP calls, in this response and the one before it. They fire no event."""
    data = reading.recent_bytes(path)
    start = data.rfind(_RESPONSE_END, 0, max(data.rfind(_RESPONSE_END), 0))
    marks = (*_FAILURE_MARKS, *map(str.encode, _PATCH_FAILURES))
    records = map(read_object, reading.lines_with(marks, data[max(start, 0) :]))
    return [failure for record in records for failure in _failures_in(record)]


def _failures_in(record: Json) -> Iterator[Finished]:
    body, item = _body(record), _item(record)
    if item.get("status") in ("failed", "declined"):
        yield from (
            Finished(call, _result_of(item)[0], is_error=True)
            for call in calls_in(record)
            if call.tool != BASH
        )
    elif as_text(body.get("type")).endswith("_call_output"):
        # Only Codex's own words count, and not a command's output that quotes them.
        output = body.get("output")
        text = as_text(output) or as_text(as_object([None, *as_list(output)][-1]).get("text"))
        text = text.removeprefix("Script error:\n").removeprefix("TypeError: ")
        name = text.removeprefix("unsupported call: ").removeprefix("tools.").partition(" ")[0].strip()
        if text.startswith(_PATCH_FAILURES):
            yield Finished(ToolCall(EDIT, {}, as_text(body.get("call_id"))), text, is_error=True)
        elif text.startswith(("unsupported call: ", f"tools.{name} is not a function")):
            yield Finished(make_call(name, {}, as_text(body.get("call_id"))), text, is_error=True)


def _result_of(item: Json) -> tuple[str, bool]:
    has_failed = item.get("status") != "completed"
    if item.get("type") == "CommandExecution":
        code = f"Exit code {item.get('exit_code')}\n" if has_failed else ""
        return code + as_text(item.get("aggregated_output")), has_failed
    if item.get("status") == "declined":
        return "rejected by user", True
    error = as_text(as_object(item.get("error")).get("message")) or as_text(item.get("stderr"))
    return error or text_of(item.get("result")), has_failed


def session_folder(path: str) -> str:
    """A recent turn's, or else the one that the session started in."""
    turns = reading.lines_with([b'"type":"turn_context"'], reading.recent_bytes(path))
    if turns or not system.is_file(path):
        return as_text(_body(read_object(b"".join(turns[-1:]))).get("cwd"))
    with open(path, "rb") as file:
        return as_text(_body(read_object(file.readline(1 << 20))).get("cwd"))


def turn_context(path: str) -> Json:
    return _body(
        reading.last_record(path, b'"turn_context"', lambda record: record.get("type") == "turn_context")
    )


def fold(listing: Listing, record: Json) -> bool:
    """Only servers are listed, each as `mcp__SERVER__*`. A model that has no list has no editor either."""
    if record.get("type") != "world_state":
        return False
    tools = as_object(_body(record).get("state")).get("tools")
    if _body(record).get("full"):
        editors = [] if tools is None else [EDIT, WRITE]
        listing.update({"loaded": [BASH, TOOL_SEARCH, *editors], "hasLoaded": True, "deferred": []})
    servers = dict.fromkeys(listing["deferred"], "") | {
        f"{name}__*": about for name, about in as_object(tools).items()
    }
    listing["deferred"] = [
        name for name, about in servers.items() if name.startswith("mcp__") and about is not None
    ]
    return True


def calls_in(record: Json) -> Iterator[ToolCall]:
    item = _item(record)
    kind, call_id = item.get("type"), as_text(item.get("id"))
    if kind == "CommandExecution":
        yield ToolCall(BASH, {"command": "".join(as_texts(item.get("command"))[-1:])}, call_id)
    elif kind == "FileChange":
        yield patch_call(
            "\n".join(f"*** Update File: {path}" for path in as_object(item.get("changes"))), call_id
        )
    elif kind == "McpToolCall":
        name = f"mcp__{as_text(item.get('server'))}__{as_text(item.get('tool'))}".replace("-", "_")
        yield ToolCall(name, as_object(item.get("arguments")), call_id)


def results_in(record: Json) -> Iterator[tuple[str, str, bool]]:
    return ((call.id, *_result_of(_item(record))) for call in calls_in(record))


def prompt_in(record: Json) -> str | None:
    return text_of(_item(record)) if _item(record).get("type") == "UserMessage" else None


def cwd_in(record: Json) -> str:
    from urllib.parse import unquote

    return as_text(_body(record).get("cwd")) or unquote(
        as_text(_item(record).get("cwd")).removeprefix("file://")
    )


def batch_in(record: Json) -> str:
    return ""


def time_in(record: Json) -> str:
    return as_text(record.get("timestamp"))


def permission_mode_in(record: Json) -> str:
    return ""
