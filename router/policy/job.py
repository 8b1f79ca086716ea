"""A job: the work of one call as one route sees it. Each kind of route has a subclass."""

from __future__ import annotations

from router.base.paths import basename
from router.classify.call import place_of, shell_command
from router.model.tools import split_tool
from router.policy.decision import Offer, Skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import Analysis
    from router.model.config import Route, Rung
    from router.model.sets import Role, Runtime
    from router.model.tools import Arguments, ToolCall
    from router.policy.facts import Facts
    from router.shell.command import Command

RUNTIME_LANGUAGES = {"node": "javascript", "python": "python"}
MAX_TARGETS = 16
_USUAL_TIMEOUT_MS = 120_000
_PARTS = str.maketrans(dict.fromkeys(";&|()`", "\n"))


class Job:
    why = "this project prefers it"  # completes "use TOOL instead: ..."
    program = ""  # what the agent proposed to run
    notice = ""  # what the user is told once, if the job is exempt
    subject = ""  # what the job is about, for the log

    def __init__(self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts) -> None:
        self.route = route
        self.call = call
        self.analysis = analysis
        self.facts = facts
        self.config = facts.config
        self.cwd = place_of(call, facts.config, facts.place).cwd
        self.targets: list[str] = []
        self.paths: list[str] = []
        self.files: list[str] = []  # when the targets are files, their paths in the same order
        self._is_private: bool | None = None

    def is_private(self) -> bool:
        """Whether the call's text may be a secret file's."""
        if self._is_private is None:
            from router.policy.secrets import is_secret_file, touches_secret_file

            is_named = any(is_secret_file(path, self.facts) for path in self.paths)
            self._is_private = is_named or touches_secret_file(self.analysis, self.facts)
        return self._is_private

    def exemption(self) -> tuple[str, tuple[str, str] | None] | None:
        """Why the ladder doesn't apply, with any (name, text) of advice to give instead."""
        return None

    def advice_on_passing(self) -> tuple[str, str] | None:
        """(name, text) of advice for a call that no rung improves on."""
        return None

    def offers(self, rung: Rung) -> list[Offer]:
        """The tools of this rung that could do the job, best first. Raises Skip when none could."""
        raise NotImplementedError

    def prepare(self, offer: Offer) -> None:
        """Check what is dear to find out, now that the offer's tool is known to be usable. Raises Skip."""
        if offer.acts_as != "shell" or not self.analysis.commands or not split_tool(offer.tool)[0]:
            return
        setup = self.facts.host.shell_setup()
        if setup.is_scripted:
            raise Skip("can't do the job: a script sets up Bash's environment, which this shell would lack")
        replaced = self.config.tool(self.call.tool)["replacedPrograms"]
        for command in self.analysis.commands:
            name = command.name
            if setup.redefines(name) or any(
                entry in replaced for entry in (name, *(f"{name} {word}" for word in command.words))
            ):
                raise Skip(f"can't do the job: in Bash, {name} is not the program that this shell would find")
        # A server's own check for blocked programs doesn't know quotes, heredocs or keywords.
        text = shell_command(self.call, self.config).lower().translate(_PARTS)
        starts = {basename(word) for part in text.split("\n") for word in part.split()[:2]}
        if refused := starts.intersection(self.config.tool(offer.tool)["refusedPrograms"]):
            raise Skip(f"can't do the job: it refuses a command with the word {min(refused)}")

    def values(self, offer: Offer) -> Arguments:
        """What is known of the offered tool's arguments."""
        return {}

    def is_apart_from(self, programs: set[str]) -> bool:
        """Whether the job is about a command that runs none of these."""
        return False

    def has_match_for(self, command: Command) -> bool:
        """Whether some rule matches this command of the call."""
        return False

    def own_commands(self) -> list[Command]:
        """The simple commands that the job is about."""
        return self.analysis.commands

    def first_operand(self) -> str:
        return ""

    def folder(self) -> str:
        """Where the job's own command runs."""
        return self.cwd

    def manual_steps(self) -> str:
        """What to ask of the user when nothing else has worked."""
        return "how they would like it done"

    def is_at(self, rung: Rung) -> bool:
        """Whether the proposed call stands on this rung."""
        if rung["command"] or not self.config.covers(rung["tools"], self.call.tool):
            return False
        runtime = rung["conditions"]["runtime"]
        return not runtime or self.is_written_for(runtime)

    def is_written_for(self, runtime: Runtime) -> bool:
        code = self.analysis.adhoc
        return bool(code) and all(work.language == RUNTIME_LANGUAGES[runtime] for work in code)

    def tools_on(self, rung: Rung) -> list[str]:
        """The rung's tools, with `mcp__SERVER__*` spelled out from what the agent has."""
        tools: list[str] = []
        for tool in rung["tools"]:
            listed = self.facts.roster.tools_of(split_tool(tool)[0]) if "*" in tool else []
            tools += sorted(name for name in listed if self.config.covers([tool], name)) or [tool]
        return tools

    def role_of(self, rung: Rung) -> Role:
        return self.config.tool(rung["tool"])["role"]

    def shell_offer(self, rung: Rung, how: str = "", command: str = "") -> list[Offer]:
        """Offer another shell for the proposed command, unless the command must stay where it is."""
        if not self.is_at(rung):
            has_ampersand = any("background" in command.within for command in self.analysis.commands)
            if self.call.in_background or has_ampersand:
                raise Skip("can't do the job: the command runs in the background")
            if stays := next((work.stays for work in self.analysis.adhoc if work.stays), ""):
                raise Skip(f"can't do the job: {stays}")
        return [Offer(rung["tools"][0], "run-command", "shell", how, command)]

    def shell_values(self, command: str) -> Arguments:
        values: Arguments = {
            "timeout": _USUAL_TIMEOUT_MS if self.call.timeout_ms is None else self.call.timeout_ms,
            "shell": self.facts.place.shell,
        }
        return values | ({"command": command} if command else {})

    def shell_form(self, tool: str, what: str) -> str:
        """For a command that a message may not repeat."""
        return f"Run `{self.for_shell(tool, 'COMMAND')}`, with {what} for COMMAND."

    def for_shell(self, tool: str, command: str, folder: str = "") -> str:
        """An MCP shell starts elsewhere, may reset PATH, keeps its input open, and shows no exit status."""
        enter, path = f"cd {shell_quoted(folder or self.cwd)}", self.facts.environment("PATH")
        if not split_tool(tool)[0]:
            return f"{enter} && {command}"
        setup = f"{enter} && export PATH={shell_quoted(path)}" if path else enter
        if any(part.program == "git" for part in self.analysis.commands):
            setup += " && export GIT_EDITOR=true"  # as the host does, so that git waits for no editor
        end = "\n" if any(mark in command for mark in "\n#") else " "
        return f'{setup} && ( {command}{end}) </dev/null; echo "exit status $?"'


def is_plain_word(text: str) -> bool:
    """Whether a shell reads the text as this one word, however often it reads it."""
    return bool(text) and all(letter.isalnum() or letter in "/._-+:@=," for letter in text)


def shell_quoted(text: str) -> str:
    if all(letter.isalnum() or letter in "/._-+:@" for letter in text):
        return text
    return "'" + text.replace("'", "'\\''") + "'"
