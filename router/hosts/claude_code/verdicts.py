"""The host's own verdicts on calls, on top of our reading of its settings. They see its flags too."""

from __future__ import annotations

from router.base.codec import as_text, encode, read_object
from router.classify.call import named_path
from router.hosts.claude_code.permissions import Permissions
from router.model.tools import split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.classify.work import Analysis
    from router.config.compiled import Config
    from router.hosts.claude_code.settings import SettingsFiles
    from router.model.request import Request
    from router.model.tools import Arguments, ToolCall
    from router.shell.command import Command

# Each question takes a few milliseconds.
_MOST_PATHS = 40
_CAUSES = ("rule", "hook", "plugin", "setting")


class AskedPermissions(Permissions):
    def __init__(self, files: SettingsFiles, request: Request, config: Config) -> None:
        given = read_object(request.environment("TOOL_ROUTER_FLAG_SETTINGS").encode(errors="replace"))
        files.layers += [("flag", "--settings", given)] if given else []
        super().__init__(files, request, config)
        self._verdicts: dict[str, Json] = {}

    def _verdict(self, tool: str, tool_input: Arguments) -> Json:
        """It holds only an `error` for a tool that the session lacks."""
        key = tool + encode(tool_input)
        if key not in self._verdicts and self._request.ask_host:
            self._verdicts[key] = self._request.ask_host(tool, tool_input)
        return self._verdicts.get(key, {})

    def in_plan_mode(self) -> bool:
        """The host answers for the session, and a subagent may have a mode of its own."""
        verdict = self._verdict("Write", {"file_path": f"{self._request.cwd}/any", "content": ""})
        if "plan mode" in as_text(verdict.get("reason")):
            return True
        is_settled = verdict.get("decision") in ("allow", "ask") and not self._request.caller.agent
        return not is_settled and super().in_plan_mode()

    def rule_against_call(self, call: ToolCall, analysis: Analysis) -> str:
        if rule := super().rule_against_call(call, analysis) or _restriction(self._request.caller.verdict):
            return rule
        changed = list(dict.fromkeys(path for work in analysis.local for path in work.paths))
        if len(changed) > _MOST_PATHS:
            return "a rule on one of its many files"
        read = [*changed, named_path(call, self._config, self._request.cwd)]
        questions: list[tuple[str, Arguments]] = [
            *(("Edit", {"file_path": path, "old_string": "a", "new_string": "b"}) for path in changed),
            *(("Read", {"file_path": path}) for path in read if path),
        ]
        return next(filter(None, (_restriction(self._verdict(*each)) for each in questions)), "")

    def rule_against_tool(self, tool: str, command: str) -> str:
        return (
            super().rule_against_tool(tool, command)
            or (_restriction(self._verdict("Bash", {"command": command})) if command else "")
            or self._rule_on_whole(tool)
            or self._absence(tool)
        )

    def _absence(self, tool: str) -> str:
        """A subagent may have tools that its session lacks."""
        is_absent = "no tool named" in as_text(self._verdict(tool, {}).get("error"))
        is_named = "*" not in tool and bool(split_tool(tool)[0])
        return "the host's list of tools" if is_absent and is_named and not self._request.caller.agent else ""

    def rule_against_suggestion(self, call: ToolCall) -> str:
        verdict = self._verdict(call.tool, call.input)
        decisions = (self._request.caller.verdict.get("decision"), verdict.get("decision"))
        if self.is_unattended() and decisions == ("allow", "ask"):
            return "an approval that nobody can give"
        return _restriction(verdict)

    def approval_lost(self, proposed: list[Command], suggested: list[Command]) -> str:
        if not self.is_unattended() or self._request.caller.verdict.get("decision") != "allow":
            return ""
        decisions = [self._verdict("Bash", {"command": each.text}).get("decision") for each in suggested]
        if None in decisions:
            return super().approval_lost(proposed, suggested)
        if set(decisions) - {"allow"}:
            return "the command is allowed and its replacement is not, and nobody is there to approve that"
        return ""

    def rule_against_counterparts(self, tools: list[str], paths: list[str]) -> str:
        asked = map(self._rule_on_whole, tools)
        return super().rule_against_counterparts(tools, paths) or next(filter(None, asked), "")

    def _rule_on_whole(self, tool: str) -> str:
        verdict = self._verdict(tool, {})
        return _restriction(verdict) if verdict.get("rule") or verdict.get("ceiling") else ""

    def would_add_prompt(self, call: ToolCall, analysis: Analysis, tool: str) -> bool:
        decision = self._verdict(tool, {}).get("decision")
        if decision == "allow":
            return False
        is_approved = self._request.caller.verdict.get("decision") == "allow"
        return bool(decision and is_approved) or super().would_add_prompt(call, analysis, tool)


def _restriction(verdict: Json) -> str:
    """A plain `ask` is only the mode's, and would come for any such call."""
    decision = verdict.get("decision")
    cause = next((f"{key} {verdict[key]}" for key in _CAUSES if verdict.get(key)), "")
    if decision == "deny" or (decision == "ask" and cause):
        return f"the {decision} {cause or 'verdict'} that the host has"
    return ""
