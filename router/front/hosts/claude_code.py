"""Claude Code's payloads and replies, and its own answers to calls.

The config uses Claude Code's names for tools, so no name is translated here.
"""

from __future__ import annotations

from router.front.calls import BASH, ToolCall
from router.front.codec import as_list, as_object, as_text, as_texts
from router.front.errors import BadPayload
from router.front.events import BatchEnded, Failure, Finished, Idle, NotRun, Passed, TurnStarted
from router.front.hosts.base import (
    MAX_NAME,
    Abilities,
    Host,
    decision_fields,
    hook_output,
    name_in,
    shared_folders,
    text_of_content,
)
from router.front.paths import is_inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from router.front.calls import Arguments
    from router.front.codec import Json
    from router.front.config import Config
    from router.front.events import Event, Reply
    from router.front.request import Caller, Environment, Folders, Request
    from router.hosts.common.view import View
    from router.model.memory import Cursor, Listing

# The plugin's mod sets this to the host's process id while it routes calls. The id has a suffix while the
# mod is loaded but doesn't route.
MOD_VARIABLE = "TOOL_ROUTER_PLUGIN"
CALL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch")
_OTHER_HOSTS_KEYS = ("timestamp", "sessionId", "toolName", "cursor_version", "conversation_id")
# For these tools, `description` only labels the call. For other tools it is content.
_LABELLED_TOOLS = ("Bash", "Monitor", "PowerShell", "Agent", "Task")

# This entry among the catalogue's servers lists how the host's own answers start.
_CATALOGUE_ENTRY = "claude-code"
# The reasons that we give for those answers whose own words would explain nothing.
_REASONS = {
    "<tool_use_error>": "the host rejected its input",
    "PreToolUse:": "a hook blocked it",
    "Claude requested permissions to": "not permitted",
}
# How the result of each editor starts when it has succeeded.
_EDITORS_SUCCESSES = {
    "Edit": ("The file ", "File created"),
    "Write": ("The file ", "File created"),
    "NotebookEdit": ("Updated cell", "Inserted cell", "Deleted cell"),
}
# Where nobody can be asked, a command that needs approval is answered with the reason why it needs it.
_NOT_APPROVED = (
    "requires approval",
    "require approval",
    "needs approval",
    "requires manual approval",
    "was blocked. For security",
    "can't be checked before it runs",
)

# For these programs the exit code 1 is an answer, such as "no match". The host takes it so even if it comes
# from an earlier command of the call, as in `lint && grep`.
_ANSWERING_WITH_1 = ("grep", "egrep", "fgrep", "rg", "find", "diff", "cmp", "test", "[")

# The prompt hook also runs for texts that no person has sent. These are their values of `source`.
_TIMERS = ("loop_wakeup", "schedule_wakeup")
_NOTICES = ("system", "poll_event")


class ClaudeCode(Host):
    __slots__ = ()

    name = "claude-code"
    abilities = Abilities(
        lists_tools=True,
        records_tools=True,
        reports_every_end=True,
        replaces_results=True,
        allows_repeated_denials=True,
        has_plugin=True,
    )
    project_variable = "CLAUDE_PROJECT_DIR"
    subagent_started = "SubagentStart"
    unfinished_answers = ("running in background with ID", "moved to the background", "manually backgrounded")

    def is_own(self, payload: Json, environment: Environment) -> bool:
        """Copilot CLI, Cursor and VS Code run Claude Code's hooks too, but have other tools and rules."""
        session = environment("CLAUDE_CODE_SESSION_ID")
        if session and session == payload.get("session_id"):
            return True  # This holds even when Claude Code was started from one of the others.
        if any(key in payload for key in _OTHER_HOSTS_KEYS):
            return False
        if environment("CURSOR_VERSION") or environment("CURSOR_PROJECT_DIR"):
            return False
        return not environment("COPILOT_CLI") or "transcript_path" in payload

    def is_answered_elsewhere(self, hook: str, environment: Environment) -> bool:
        process = environment("CLAUDE_PID")
        return hook in CALL_EVENTS and bool(process) and environment(MOD_VARIABLE) == process

    def folders(self, project: str, environment: Environment) -> Folders:
        return shared_folders(project, environment)

    def caller(self, payload: Json) -> Caller:
        caller = super().caller(payload)
        caller.verdict = as_object(payload.get("verdict"))
        caller.can_prompt = payload.get("can_prompt") is True
        if "mods" in payload:
            caller.mods = as_texts(payload["mods"])
        return caller

    def decode(self, hook: str, payload: Json, request: Request) -> Event:
        if hook == "PostToolUseFailure":
            failed = Finished(self.call_in(payload, request), as_text(payload.get("error")), is_error=True)
            failed.was_interrupted = payload.get("is_interrupt") is True
            return failed
        if hook == "PostToolBatch":
            entries = map(as_object, as_list(payload.get("tool_calls")))
            return BatchEnded([self._batch_entry(entry) for entry in entries if name_in(entry, "tool_name")])
        if hook == self.prompt_sent and payload.get("source") in _TIMERS:
            return TurnStarted("", is_from_user=False)
        if hook == self.prompt_sent and is_notice(as_text(payload.get("prompt")), payload.get("source")):
            return Idle()
        # The next three events come from our plugin's mod, and not from Claude Code itself.
        if hook == "Sync":
            return Idle()
        if hook == "Passed":
            return Passed(self.call_in(payload, request))
        if hook == "Unfinished":
            return _unfinished(self.call_in(payload, request), payload)
        return super().decode(hook, payload, request)

    def call_in(self, payload: Json, request: Request) -> ToolCall:
        tool = as_text(payload.get("tool_name"))
        tool_input = payload.get("tool_input")
        if not tool or len(tool) > MAX_NAME or not isinstance(tool_input, dict):
            raise BadPayload("the payload has no tool_name or no tool_input")
        return self.make_call(tool, tool_input, name_in(payload, "tool_use_id"))

    def make_call(self, tool: str, tool_input: Arguments, call_id: str = "") -> ToolCall:
        call = ToolCall(tool, tool_input, call_id)
        if tool in _LABELLED_TOOLS:
            call.label = "description"
        call.in_background = tool == "Monitor" or bool(tool_input.get("run_in_background"))
        timeout = tool_input.get("timeout") or tool_input.get("timeout_ms")
        if isinstance(timeout, int):
            call.timeout_ms = timeout
        return call

    def _outcome(self, call: ToolCall, payload: Json, request: Request) -> Finished:
        result = payload.get("tool_response")
        return Finished(call, result_text(result), result)

    def _batch_entry(self, entry: Json) -> Finished:
        tool_input = as_object(entry.get("tool_input"))
        call = self.make_call(name_in(entry, "tool_name"), tool_input, name_in(entry, "tool_use_id"))
        return Finished(call, result_text(entry.get("tool_response")))

    def _output(self, hook: str, reply: Reply, payload: Json) -> Json:
        fields = decision_fields(reply)
        if reply.question:
            fields |= {"permissionDecision": "ask", "permissionDecisionReason": reply.question}
        if reply.rewrite:
            # Only our mod reads this key. Claude Code's own key would hide the new command from guards.
            fields["rewrittenCommand"] = reply.rewrite
        if reply.result is not None:
            fields["updatedToolOutput"] = reply.result
        return hook_output(hook, fields, "\n".join(reply.notices))

    def shell(self, request: Request) -> str:
        program = request.environment("CLAUDE_CODE_SHELL") or request.environment("SHELL")
        if "zsh" in program:
            return "zsh"
        return "bash"

    def is_scratch(self, path: str, request: Request) -> bool:
        """Only plan and memory files count."""
        folder = request.folders.host
        if not is_inside(path, folder):
            return False
        names = path[len(folder) + 1 :].split("/")
        return names[0] in ("plans", "agent-memory") or (names[0] == "projects" and names[2:3] == ["memory"])

    def own_failure(self, text: str, config: Config) -> Failure | None:
        if _CATALOGUE_ENTRY not in config.servers:
            return None
        kinds = config.servers[_CATALOGUE_ENTRY]["failures"]
        start = max((start for start in kinds if text.startswith(start)), key=len, default="")
        if not start:
            return None
        answer = start.removeprefix("<tool_use_error>").removeprefix("Error: ")
        is_tool_missing = answer == "No such tool available"
        return Failure(kinds[start], _REASONS.get(start, answer), is_tool_missing=is_tool_missing)

    def has_succeeded(self, call: ToolCall, text: str, config: Config) -> bool:
        """The end of a batch has no error flag. An MCP tool's success would have had its own event."""
        if call.server or self.own_failure(text, config):
            return False
        if call.tool in _EDITORS_SUCCESSES:
            return text.startswith(_EDITORS_SUCCESSES[call.tool])
        first_line = text[:1000].partition("\n")[0]
        return not any(reason in first_line for reason in _NOT_APPROVED)

    def excuses_exit_code_1(self, program: str, words: Sequence[str]) -> bool:
        if program == "git":
            return "diff" in words or "grep" in words
        return program in _ANSWERING_WITH_1

    def read_listing(self, request: Request, cursor: Cursor) -> tuple[Listing, Cursor]:
        from router.front.hosts.claude_code_tools import read_tools  # An ordinary command doesn't need it.

        return read_tools(transcript_of(request.caller), cursor, request.clock)

    def view(self, request: Request, config: Config) -> View:
        from router.hosts.claude_code.view import ClaudeCodeView

        return ClaudeCodeView(request, config)


HOST = ClaudeCode()


def is_notice(prompt: str, source: object = None) -> bool:
    """Return whether a prompt is the host's own, such as the news that a background task has ended."""
    return source in _NOTICES or prompt.lstrip().startswith("<task-notification>")


def result_text(result: object) -> str:
    """Return the text of a tool's result, which is a string, MCP content blocks, or a shell's output."""
    if isinstance(result, dict):
        result = result.get("content") or result.get("stdout")
    return text_of_content(result)


def _unfinished(call: ToolCall, payload: Json) -> Event:
    """Return the event for an error that may be a refusal. It is the tool's own only if it plainly is."""
    text = as_text(payload.get("error"))
    is_refusal = payload.get("is_refusal") is True
    if not is_refusal and call.tool == BASH and text.startswith(("Exit code ", "Command timed out")):
        return Finished(call, text, is_error=True)
    return NotRun(call, text, is_refusal)


def transcript_of(caller: Caller) -> str:
    """Return the path of this agent's transcript. A subagent has its own, below the session's."""
    if not caller.agent or not caller.transcript:
        return caller.transcript
    return f"{caller.transcript.removesuffix('.jsonl')}/subagents/agent-{caller.agent}.jsonl"
