"""An agent and its host, played in this process with the event order of the real Claude Code."""

import itertools
import json
import os

from tests.support.engine import respond
from tests.support.sandbox import tool_list

BUILT_IN = ["Agent", "Bash", "Edit", "Read", "ToolSearch", "Write"]
MORPH = "mcp__morph__edit_file"
EDIT_BLOCK, WRITE_FILE, START_PROCESS = (
    f"mcp__desktop-commander__{tool}" for tool in ("edit_block", "write_file", "start_process")
)
SED = "sed -i 's/3/5/' app.py"
_TOOL_FILES = {"n8n": "n8n-mcp", "scrapling": "scrapling-fetch-mcp"}
_EDITED = {
    "Edit": "The file x has been updated successfully.",
    "Write": "File created successfully at: x",
    "NotebookEdit": "Updated cell 1 with x",
}
_ids = itertools.count()


def tools_of(server, registered_as=None):
    return [
        f"mcp__{registered_as or server}__{tool['name']}"
        for tool in tool_list(_TOOL_FILES.get(server, server))
    ]


def shape_record(names):
    return {"type": "api-request-shape", "shape": {"tools": [{"name": name} for name in names]}}


def delta_record(added=(), removed=(), **servers):
    delta = {
        "type": "deferred_tools_delta",
        "addedNames": list(added),
        "removedNames": list(removed),
        **servers,
    }
    return {"type": "attachment", "attachment": delta}


def is_redirect_line(text):
    return (
        text.startswith("tool-router: ")
        and text.removesuffix(", rewritten").endswith(")")
        and " (rule " in text
    )


class Answer:
    """What the hooks said about one call."""

    def __init__(self, *outputs):
        self.replies = [json.loads(output) for output in outputs if output]
        specifics = [reply.get("hookSpecificOutput", {}) for reply in self.replies]
        for specific in specifics:
            assert (
                specific.get("permissionDecision", "deny") in ("deny", "ask")
                and "updatedInput" not in specific
            )
        reasons = {
            specific.get("permissionDecision"): specific.get("permissionDecisionReason")
            for specific in specifics
        }
        self.denial, self.question = reasons.get("deny", ""), reasons.get("ask", "")
        self.context = "".join(specific.get("additionalContext", "") for specific in specifics)
        self.output = next((s["updatedToolOutput"] for s in specifics if "updatedToolOutput" in s), None)
        self.rewrite = "".join(specific.get("rewrittenCommand", "") for specific in specifics)
        shown = [line for reply in self.replies for line in reply.get("systemMessage", "").splitlines()]
        # The line that goes with each redirect is kept apart from what the user is told just once.
        self.line = "\n".join(line for line in shown if is_redirect_line(line))
        self.notice = "\n".join(line for line in shown if not is_redirect_line(line))

    @property
    def silent(self):
        return not self.replies

    @property
    def named(self):
        return self.denial.split()[2] if self.denial.startswith("tool-router: use ") else None

    @property
    def arguments(self):
        return json.loads(self.denial.partition("\nArguments: ")[2])

    @property
    def is_ready(self):
        """Whether it gives arguments, and leaves none to the agent."""
        return "\nArguments: " in self.denial and "to the arguments below" not in self.denial

    def __repr__(self):
        return f"Answer({self.replies})"


class Agent:
    ask_host = None  # Only the plugin can ask what the permissions say.

    def __init__(
        self, box, *servers, session="s1", agent=None, mode="default", loaded=BUILT_IN, extra=(), listed=True
    ):
        self.box, self.now, self.variables = box, 1_800_000_000.0, os.environ
        main = box.claude / "projects" / "p" / f"{session}.jsonl"
        self.transcript = main.with_suffix("") / "subagents" / f"agent-{agent}.jsonl" if agent else main
        self.base = {
            "session_id": session,
            "transcript_path": str(main),
            "cwd": str(box.project),
            "permission_mode": mode,
        }
        self.base |= {"agent_id": agent, "agent_type": "helper"} if agent else {}
        if listed:
            deferred = ["Monitor", "NotebookEdit", "WebFetch", *extra]
            self.append(
                delta_record(deferred + [tool for server in servers for tool in tools_of(server)]),
                shape_record(loaded),
            )

    def append(self, *records):
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)

    def payload(self, event, **fields):
        return {**self.base, "hook_event_name": event, **fields}

    def fire(self, event, **fields):
        data = json.dumps(self.payload(event, **fields)).encode()
        return respond(event, data, self.now, self.variables, self.ask_host)

    def call(self, tool, **tool_input):
        return {"tool_name": tool, "tool_input": tool_input, "tool_use_id": f"toolu_{next(_ids)}"}

    def propose(self, tool, **tool_input):
        """PreToolUse alone, with the batch left open."""
        return Answer(self.fire("PreToolUse", **self.call(tool, **tool_input)))

    def end_batch(self):
        return Answer(self.fire("PostToolBatch", tool_calls=[]))

    def use(self, tool, tool_input, result="ok", error=None, unrun=None):
        """One call in a batch of its own. `unrun` is the host's text for a call that it doesn't run."""
        call = self.call(tool, **tool_input)
        never_proposed = unrun and unrun.startswith("<tool_use_error>")
        result = _EDITED.get(tool, result)
        outputs = ["" if never_proposed else self.fire("PreToolUse", **call)]
        if denial := Answer(*outputs).denial:
            unrun = f"PreToolUse:{tool} hook error: {denial}"
        elif error:
            outputs.append(self.fire("PostToolUseFailure", **call, error=error, is_interrupt=False))
        elif not unrun and tool.startswith("mcp__"):
            response = [{"type": "text", "text": result}]
            outputs.append(self.fire("PostToolUse", **call, tool_response=response))
        outputs.append(
            self.fire("PostToolBatch", tool_calls=[call | {"tool_response": unrun or error or result}])
        )
        return Answer(*outputs)

    def bash(self, command, **outcome):
        return self.use("Bash", {"command": command}, **outcome)

    def edit_input(self, tool, name="app.py"):
        if tool.endswith("edit_file"):
            return {"path": self.box.path(name), "code_edit": "5", "instruction": "Set it to 5"}
        return {"file_path": self.box.path(name), "old_string": "3", "new_string": "5"}

    def edit(self, tool="Edit", name="app.py", **outcome):
        return self.use(tool, self.edit_input(tool, name), **outcome)

    def prompt(self, text):
        return Answer(self.fire("UserPromptSubmit", prompt=text))

    def start(self, source="startup"):
        return Answer(
            self.fire("SubagentStart" if "agent_id" in self.base else "SessionStart", source=source)
        )
