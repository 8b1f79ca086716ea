"""An agent whose events come as the plugin's mod sends them, with a host that answers as the test says."""

from tests.support.agent import Agent, Answer


class PluginAgent(Agent):
    def __init__(self, box, *servers, **options):
        super().__init__(box, *servers, **options)
        self.mods = ["tool-router", "cc-plugin-verbs"]
        self.verdicts = {}  # By how a command starts. Every other call is allowed.
        self.ran = []

    def ask_host(self, tool, tool_input):
        command = tool_input.get("command", "")
        fitting = (verdict for start, verdict in self.verdicts.items() if command.startswith(start))
        return next(fitting, {"decision": "allow"})

    def start_call(self, command, **more):
        call = self.call("Bash", command=command, **more)
        fields = {"verdict": self.ask_host("Bash", call["tool_input"]), "can_prompt": True}
        if self.mods is not None:
            fields["mods"] = self.mods
        output = self.fire("PreToolUse", **call, **fields)
        call["tool_input"]["command"] = Answer(output).rewrite or command
        return call, output

    def bash(self, command, result="ok", error=None, unrun=None, **more):
        """One call in a batch of its own. `ran` gets the command that the host was handed."""
        call, before = self.start_call(command, **more)
        after = ""
        if not Answer(before).denial:
            self.ran.append(call["tool_input"]["command"])
            if unrun:
                after = self.fire("Unfinished", **call, error=unrun)
            elif error:
                after = self.fire("PostToolUseFailure", **call, error=error)
            else:
                after = self.fire("PostToolUse", **call, tool_response=result)
        self.end_batch()
        return Answer(before, after)
