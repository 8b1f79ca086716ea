"""`Host`, the base class of the four hosts, and the helpers that their modules share.

A host turns its payloads into the engine's events, and the engine's replies into its own output. It also
answers the few questions that the engine has on every call. All other questions go to its view.
"""

from __future__ import annotations

from router.front import codec
from router.front.calls import EDIT, ToolCall
from router.front.codec import as_list, as_object, as_text
from router.front.errors import BadPayload
from router.front.events import AgentStarted, Failure, Proposed, TurnStarted
from router.front.memory import empty_listing
from router.front.request import Caller, Folders, as_folder, home_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from router.front.calls import Arguments
    from router.front.codec import Json
    from router.front.config import Config
    from router.front.events import Event, Finished, Reply
    from router.front.request import Environment, Request
    from router.hosts.common.view import View
    from router.model.memory import Cursor, Listing
    from router.model.sets import FailureKind

MAX_NAME = 256
_MAX_CONTEXT = 10_000
_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
# The folder that `shared_folders` starts from, as the shell of a hook entry finds it.
OWN_FOLDER_IN_SHELL = "${CLAUDE_CONFIG_DIR:-$HOME/.claude}"


def shared_folders(project: str, environment: Environment) -> Folders:
    """Return the folders that every host starts from.

    The user's config and our launcher live under Claude Code's folder, whichever host is running.
    """
    return Folders(project, _user_folder(environment, "CLAUDE_CONFIG_DIR", ".claude"), environment)


def _user_folder(environment: Environment, variable: str, name: str) -> str:
    """Return the folder that `variable` names, or else `name` in the home folder, or an empty string."""
    if moved := as_folder(environment(variable)):
        return moved
    if home := home_folder(environment):
        return f"{home}/{name}"
    return ""


class Abilities:
    """What a host shows us, and what it accepts from us."""

    __slots__ = (
        "advises_before_a_call",
        "allows_repeated_denials",
        "has_plugin",
        "lists_tools",
        "records_tools",
        "replaces_results",
        "reports_every_end",
    )

    def __init__(
        self,
        *,
        lists_tools: bool = False,
        records_tools: bool = False,
        reports_every_end: bool = False,
        replaces_results: bool = False,
        allows_repeated_denials: bool = False,
        advises_before_a_call: bool = True,
        has_plugin: bool = False,
    ) -> None:
        # It lists each tool by name, so a probe or the last session also tells us what an agent has.
        self.lists_tools = lists_tools
        # The session's transcript names the agent's tools, or at least their servers.
        self.records_tools = records_tools
        # It sends an event for the end of every call and of every batch.
        self.reports_every_end = reports_every_end
        # A reply can take the place of a tool's result.
        self.replaces_results = replaces_results
        # A run goes on however often one call is denied, which the `strict` mode needs.
        self.allows_repeated_denials = allows_repeated_denials
        # A reply before a call can give the model advice without denying the call.
        self.advises_before_a_call = advises_before_a_call
        # Our plugin can run in it, and so a call can be rewritten.
        self.has_plugin = has_plugin


class Host:
    """A program that runs our hooks. In the methods, `hook` is the host's own name for an event."""

    __slots__ = ()

    name: str
    abilities = Abilities()
    folder_variable = ""  # The environment variable that moves the host's own folder.
    project_variable = ""  # The environment variable in which the host names the project.

    # The host's names for the events that all hosts have.
    before_call = "PreToolUse"
    after_call = "PostToolUse"
    prompt_sent = "UserPromptSubmit"
    session_started = "SessionStart"
    subagent_started: str | None = None

    # How the host's answer starts when the agent has called a tool that doesn't exist.
    missing_tool_answers: tuple[str, ...] = ()
    # Words in its other answers to a call that it didn't run, each with the kind of failure that they show.
    refusal_answers: Mapping[str, FailureKind] = {}
    # Words in its answer to a command that is still running, or that it has stopped.
    unfinished_answers: tuple[str, ...] = ()

    def is_own(self, payload: Json, environment: Environment) -> bool:
        """Return False when another program is running this host's hooks."""
        return True

    def is_answered_elsewhere(self, hook: str, environment: Environment) -> bool:
        """Return whether our resident process handles this event, so that no hook may answer it."""
        return False

    def is_unhurried(self, hook: str) -> bool:
        """Return whether no tool call waits for this event."""
        return hook in (self.session_started, self.prompt_sent)

    def project(self, environment: Environment) -> str:
        """Return the project that the host says it is running in, or an empty string."""
        if not self.project_variable:
            return ""
        return environment(self.project_variable)

    def folders(self, project: str, environment: Environment) -> Folders:
        return shared_folders(project, environment).for_host(self.name, self._own_folder(environment))

    def _own_folder(self, environment: Environment) -> str:
        """Return the folder in which the host keeps the user's settings."""
        return _user_folder(environment, self.folder_variable, f".{self.name}")

    def caller(self, payload: Json) -> Caller:
        """Return who is calling, and from where."""
        session = name_in(payload, "session_id")
        caller = Caller(session, name_in(payload, "agent_id"), as_text(payload.get("cwd")))
        caller.agent_type = name_in(payload, "agent_type")
        caller.permission_mode = as_text(payload.get("permission_mode"))
        caller.transcript = as_text(payload.get("transcript_path"))
        return caller

    def decode(self, hook: str, payload: Json, request: Request) -> Event:
        """Return the event that a payload stands for, or raise BadPayload."""
        if hook == self.before_call:
            return Proposed(self.call_in(payload, request))
        if hook == self.after_call:
            return self._outcome(self.call_in(payload, request), payload, request)
        if hook == self.prompt_sent:
            return TurnStarted(as_text(payload.get("prompt")))
        if hook in (self.session_started, self.subagent_started):
            return AgentStarted(is_session=hook == self.session_started)
        raise BadPayload("the event is not one that we handle")

    def call_in(self, payload: Json, request: Request) -> ToolCall:
        """Return the call that a payload is about, or raise BadPayload."""
        raise NotImplementedError

    def make_call(self, tool: str, tool_input: Arguments, call_id: str = "") -> ToolCall:
        """Return a call in the config's terms. The tool and its input may be in the host's terms."""
        raise NotImplementedError

    def _outcome(self, call: ToolCall, payload: Json, request: Request) -> Finished:
        """Return how a call has ended, from the payload of the event that follows it."""
        raise NotImplementedError

    def encode(self, reply: Reply, payload: Json, request: Request) -> str:
        """Return what the hook prints for a reply, which is nothing for an empty one."""
        output = self._output(request.hook, reply, payload)
        if not output:
            return ""
        return codec.encode(output) + "\n"

    def _output(self, hook: str, reply: Reply, payload: Json) -> Json:
        """Return a reply as an object with the host's own keys."""
        raise NotImplementedError

    def shell(self, request: Request) -> str:
        """Return the shell behind the host's shell tool, which is "bash" or "zsh"."""
        return "bash"

    def is_scratch(self, path: str, request: Request) -> bool:
        """Return whether a path is one of the host's own working files."""
        folder = request.folders.host
        return bool(folder) and path.startswith(f"{folder}/")

    def own_failure(self, text: str, config: Config) -> Failure | None:
        """Return the failure if `text` is the host's own answer to a call that never ran."""
        if text.startswith("Exit code "):
            return None
        # A command or a server may say that something else is missing, so these words must come first.
        if text.startswith(self.missing_tool_answers):
            return Failure("absent", "the host has no such tool", is_tool_missing=True)
        for words, kind in self.refusal_answers.items():
            if words in text[:300]:
                return Failure(kind, words)
        return None

    def has_succeeded(self, call: ToolCall, text: str, config: Config) -> bool:
        """For a call that had no event of its own, return whether `text` is the tool's result."""
        return False

    def has_exited_with_zero(self, call: ToolCall, text: str, request: Request) -> bool:
        """For a command that was not reported as failed, return whether it has really run to its end."""
        return not any(words in text for words in self.unfinished_answers)

    def excuses_exit_code_1(self, program: str, words: Sequence[str]) -> bool:
        """Return whether the host reports the exit code 1 as a success, if a call ends in this command."""
        return False

    def unreported_failures(self, request: Request) -> list[Finished]:
        """Return the recent failures for which the host sent no event. Each call has an id."""
        return []

    def read_listing(self, request: Request, cursor: Cursor) -> tuple[Listing, Cursor]:
        """Return the agent's tools, if the transcript names them all, and the cursor moved past them."""
        return empty_listing(), cursor

    def view(self, request: Request, config: Config) -> View:
        """Return the host's settings and wording for one request. This loads the back."""
        raise NotImplementedError


def name_in(payload: Json, key: str) -> str:
    """Return a name or an id from a payload, cut to a length that is safe to store."""
    return as_text(payload.get(key))[:MAX_NAME]


def tool_in(payload: Json, key: str) -> str:
    """Return the tool's name from a payload, or raise BadPayload."""
    name = as_text(payload.get(key))
    if not name or len(name) > MAX_NAME:
        raise BadPayload("the payload names no tool")
    return name


def joined(texts: list[str]) -> str:
    """Return the texts on lines of their own, each once, cut to a length that every host accepts."""
    distinct = dict.fromkeys(text for text in texts if text)
    return "\n".join(distinct)[:_MAX_CONTEXT]


def text_of_content(content: object) -> str:
    """Return the text of a string, or of a list of content blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(as_text(as_object(block).get("text")) for block in as_list(content))


def command_outcome(exit_code: str, output: str) -> tuple[str, bool]:
    """Return a command's result in the form that the engine reads, and whether the command failed."""
    if exit_code == "0":
        return output, False
    return f"Exit code {exit_code}\n{output}", True


def decision_fields(reply: Reply) -> Json:
    """Return a reply's denial and advice under the keys that Claude Code, Codex and Copilot all read."""
    fields: Json = {}
    if reply.denial:
        fields["permissionDecision"] = "deny"
        fields["permissionDecisionReason"] = reply.denial
    if context := joined(reply.context):
        fields["additionalContext"] = context
    return fields


def hook_output(hook: str, fields: Json, message: str) -> Json:
    """Return the output with `fields` for this event, and with a `message` for the user."""
    output: Json = {}
    if fields:
        output["hookSpecificOutput"] = {"hookEventName": hook, **fields}
    if message:
        output["systemMessage"] = message
    return output


def patch_call(patch: str, call_id: str = "") -> ToolCall:
    """Return the edit that a patch stands for, in the `apply_patch` format of Codex and Copilot."""
    lines = [line.strip() for line in patch.split("\n") if not line.startswith(("+", "-"))]
    paths = [line.partition(": ")[2] for line in lines if line.startswith(_PATCH_HEADERS)]
    first, *others = paths or [""]
    call = ToolCall(EDIT, {"file_path": first, "patch": patch}, call_id)
    call.more_paths = tuple(others)
    call.stays = "a patch is left to the host"
    return call
