"""Codex's payloads and replies, and the parts of its transcript that fill the gaps in them.

A payload doesn't say in which folder a command runs, which calls were sent together, or whether a call
has failed. The transcript does, in a format that is internal to Codex and may change.
"""

from __future__ import annotations

import pwd
import sys

from router.front import system
from router.front.calls import BASH, EDIT, ToolCall
from router.front.codec import as_list, as_object, as_text, as_texts, read_object
from router.front.disk import BasicDisk, is_checkout
from router.front.events import Finished
from router.front.hosts.base import (
    Abilities,
    Host,
    decision_fields,
    hook_output,
    joined,
    name_in,
    patch_call,
    text_of_content,
    tool_in,
)
from router.front.hosts.transcript import lines_with, recent_bytes, records_with
from router.front.paths import absolute, basename, lineage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.calls import Arguments
    from router.front.codec import Json
    from router.front.config import Config
    from router.front.events import Reply
    from router.front.request import Caller, Request
    from router.hosts.common.view import View

_PROJECT_MARKS = (".codex/hooks.json", "tool-router/tool-router.json")
_RESPONSE_END = b'"type":"token_count"'
_CALL_MARKS = (b'"type":"custom_tool_call"', b'"type":"function_call"')
_PATCH_FAILURES = ("apply_patch verification failed", "patch rejected")
_FAILURE_MARKS = (b'"status":"failed"', b'"status":"declined"', b"is not a function", b"unsupported call")
_SANDBOX_ERRORS = ("read-only file system", "operation not permitted", "permission denied")
_LITERAL_FOLDER = r"""workdir["']?\s*:\s*(?:"([^"\\]*)"|'([^'\\]*)')\s*[,}]"""


class Codex(Host):
    __slots__ = ()

    name = "codex"
    abilities = Abilities(records_tools=True, allows_repeated_denials=True)
    folder_variable = "CODEX_HOME"
    subagent_started = "SubagentStart"
    missing_tool_answers = ("tools.", "unsupported call")
    refusal_answers = {
        "interactive approval is unavailable": "absent",
        "requires approval, but approval policy": "absent",
        "patch rejected": "refused",
        "rejected by user": "refused",
        "user rejected": "refused",
        "user cancelled": "refused",
    }

    def caller(self, payload: Json) -> Caller:
        caller = super().caller(payload)
        session_folder = _session_folder(caller.transcript) or caller.cwd
        caller.project = _project_around(session_folder)
        if payload.get("hook_event_name") == self.before_call:
            sent = latest_calls(caller.transcript)
            if sent:
                caller.batch = as_text(sent[0].get("call_id"))
            if payload.get("tool_name") == BASH:
                _set_folder(caller, session_folder, folder_of(sent, name_in(payload, "tool_use_id")))
        return caller

    def call_in(self, payload: Json, request: Request) -> ToolCall:
        tool_input = as_object(payload.get("tool_input"))
        return self.make_call(tool_in(payload, "tool_name"), tool_input, name_in(payload, "tool_use_id"))

    def make_call(self, tool: str, tool_input: Arguments, call_id: str = "") -> ToolCall:
        if tool == "apply_patch":
            return patch_call(as_text(tool_input.get("command") or tool_input.get("input")), call_id)
        if tool == "exec_command":
            return ToolCall(BASH, {"command": tool_input.get("cmd") or tool_input.get("command")}, call_id)
        call = ToolCall(tool, tool_input, call_id)
        if tool == "view_image":
            call.read_paths = [as_text(tool_input.get("path"))]
        return call

    def _outcome(self, call: ToolCall, payload: Json, request: Request) -> Finished:
        result = payload.get("tool_response")
        text = result_text(result)
        if call.tool == BASH:
            failure = failed_command(request.caller.transcript, call.id, text)
            if failure:
                return Finished(call, failure, result, is_error=True)
        return Finished(call, text, result)

    def _output(self, hook: str, reply: Reply, payload: Json) -> Json:
        """Codex ignores the whole of a reply that has any key which it doesn't know."""
        return hook_output(hook, decision_fields(reply), joined(reply.notices))

    def shell(self, request: Request) -> str:
        """Codex takes the account's login shell, whatever SHELL says, or else the system's usual one."""
        name = login_shell()
        if name in ("bash", "zsh"):
            return name
        if sys.platform == "darwin":
            return "zsh"
        return "bash"

    def has_exited_with_zero(self, call: ToolCall, text: str, request: Request) -> bool:
        """Only the transcript has the exit code, so without its record we can't tell."""
        if not request.hook:
            return True  # A replay has taken the call from that very record.
        items = _items_of(call.id, recent_bytes(request.caller.transcript))
        return any(item.get("exit_code") == 0 for item in items)

    def unreported_failures(self, request: Request) -> list[Finished]:
        """Return the patches and MCP calls that have failed in this response and in the one before it."""
        data = recent_bytes(request.caller.transcript)
        last_end = max(data.rfind(_RESPONSE_END), 0)
        start = max(data.rfind(_RESPONSE_END, 0, last_end), 0)
        marks = [*_FAILURE_MARKS, *(words.encode() for words in _PATCH_FAILURES)]
        failures = [_failure_in(record) for record in records_with(marks, data[start:])]
        return [failure for failure in failures if failure]

    def view(self, request: Request, config: Config) -> View:
        from router.hosts.codex.view import CodexView

        return CodexView(request, config)


HOST = Codex()


def login_shell() -> str:
    """Return the name of the account's login shell, or an empty string."""
    try:
        return basename(pwd.getpwuid(system.user_id()).pw_shell)
    except KeyError:  # A container may run as a user that it doesn't list.
        return ""


def result_text(result: object) -> str:
    return text_of_content(as_object(result).get("content", result))


def _session_folder(path: str) -> str:
    """Return the folder of a recent turn, or else the one that the session started in."""
    if not system.is_file(path):
        return ""
    turns = lines_with([b'"type":"turn_context"'], recent_bytes(path))
    if turns:
        line = turns[-1]
    else:
        with open(path, "rb") as file:
            line = file.readline(1 << 20)
    return as_text(body_of(read_object(line)).get("cwd"))


def _project_around(cwd: str) -> str:
    """Return the project that holds a folder. Codex names it in no variable."""
    if not cwd.startswith("/"):
        return cwd
    disk = BasicDisk("")
    for folder in reversed(lineage(cwd)):
        # The user's own hooks.json lies beside the sessions, and marks no project.
        if disk.exists(f"{folder}/.codex/sessions"):
            continue
        if is_checkout(folder, disk) or any(disk.exists(f"{folder}/{mark}") for mark in _PROJECT_MARKS):
            return folder
    return cwd


def _set_folder(caller: Caller, session_folder: str, workdir: str | None) -> None:
    """Note where a command will run, if we can be sure of that.

    The payload's `cwd` may be the session's folder or the command's, so the transcript must agree with one.
    """
    if workdir is None:
        caller.knows_folder = False
    elif workdir:
        folder = absolute(workdir, session_folder)
        caller.knows_folder = caller.cwd in (session_folder, folder)
        if caller.knows_folder:
            caller.cwd = folder


def latest_calls(path: str) -> list[Json]:
    """Return the calls in the model's latest response, as the model sent them."""
    data = recent_bytes(path)
    start = max(data.rfind(_RESPONSE_END), 0)
    return [body_of(record) for record in records_with(_CALL_MARKS, data[start:])]


def folder_of(sent: list[Json], call_id: str) -> str | None:
    """Return a command's `workdir` as the model sent it. It is empty if there is none, and None if unsure."""
    for call in sent:
        if call.get("call_id") == call_id:
            arguments = read_object(as_text(call.get("arguments")).encode(errors="replace"))
            if "cmd" not in arguments:
                return None
            return as_text(arguments.get("workdir"))
    scripts = [as_text(call.get("input")) for call in sent if call.get("name") == "exec"]
    return _folder_in_scripts("\n".join(scripts))


def _folder_in_scripts(source: str) -> str | None:
    """The model may call commands from JavaScript. Ours may be any of them, so all must share one folder."""
    commands = source.count("exec_command")
    with_literal_arguments = "".join(source.split()).count("exec_command({")
    if not commands or commands != with_literal_arguments or "..." in source:
        return None
    if "workdir" not in source:
        return ""
    import re  # It is slow to load, and only a script that names a folder needs it.

    folders = ["".join(groups) for groups in re.findall(_LITERAL_FOLDER, source)]
    if len(folders) == source.count("workdir") == commands and len(set(folders)) == 1:
        return folders[0]
    return None


def failed_command(path: str, call_id: str, output: str) -> str:
    """Return a command's exit code and output if it has failed, or else an empty string."""
    data = recent_bytes(path)
    items = _items_of(call_id, data)
    for item in items:
        if item.get("exit_code"):
            return result_of(item)[0]
    # Codex records no end for a command that its sandbox stops at once, so only the output shows that.
    if data and not items and any(words in output.lower() for words in _SANDBOX_ERRORS):
        return f"Exit code 1\n{output}"
    return ""


def _items_of(call_id: str, data: bytes) -> list[Json]:
    """Return what a part of the transcript records about the end of a call."""
    records = records_with([f'"id":"{call_id}"'.encode(errors="replace")], data)
    return [item for item in map(completed_item, records) if item]


def _failure_in(record: Json) -> Finished | None:
    """Return the failure that a record shows, unless it is a command's, which has an event of its own."""
    item = completed_item(record)
    if item.get("status") in ("failed", "declined"):
        call = call_of(item)
        if call and call.tool != BASH:
            return Finished(call, result_of(item)[0], is_error=True)
        return None
    body = body_of(record)
    if not as_text(body.get("type")).endswith("_call_output"):
        return None
    # Only Codex's own words count, and not a command's output that quotes them. They are in the last block.
    output = body.get("output")
    text = as_text(output) or text_of_content(as_list(output)[-1:])
    text = text.removeprefix("Script error:\n").removeprefix("TypeError: ")
    call_id = as_text(body.get("call_id"))
    if text.startswith(_PATCH_FAILURES):
        return Finished(ToolCall(EDIT, {}, call_id), text, is_error=True)
    tool = text.removeprefix("unsupported call: ").removeprefix("tools.").partition(" ")[0].strip()
    if text.startswith(("unsupported call: ", f"tools.{tool} is not a function")):
        return Finished(HOST.make_call(tool, {}, call_id), text, is_error=True)
    return None


def body_of(record: Json) -> Json:
    return as_object(record.get("payload"))


def completed_item(record: Json) -> Json:
    """Return the call or the message whose end a record reports, or an empty object."""
    body = body_of(record)
    if body.get("type") != "item_completed":
        return {}
    return as_object(body.get("item"))


def call_of(item: Json) -> ToolCall | None:
    """Return the call that a completed item stands for, if it is one."""
    kind = item.get("type")
    call_id = as_text(item.get("id"))
    if kind == "CommandExecution":
        words = as_texts(item.get("command")) or [""]
        return ToolCall(BASH, {"command": words[-1]}, call_id)
    if kind == "FileChange":
        headers = [f"*** Update File: {path}" for path in as_object(item.get("changes"))]
        return patch_call("\n".join(headers), call_id)
    if kind == "McpToolCall":
        tool = f"mcp__{as_text(item.get('server'))}__{as_text(item.get('tool'))}".replace("-", "_")
        return ToolCall(tool, as_object(item.get("arguments")), call_id)
    return None


def result_of(item: Json) -> tuple[str, bool]:
    """Return the text of a completed call, and whether the call failed."""
    has_failed = item.get("status") != "completed"
    if item.get("type") == "CommandExecution":
        output = as_text(item.get("aggregated_output"))
        if has_failed:
            return f"Exit code {item.get('exit_code')}\n{output}", True
        return output, False
    if item.get("status") == "declined":
        return "rejected by user", True
    error = as_text(as_object(item.get("error")).get("message")) or as_text(item.get("stderr"))
    return error or result_text(item.get("result")), has_failed
