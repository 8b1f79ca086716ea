"""A job is the work of one call as one route sees it, and an offer is one way to do that work.

Each kind of route has a subclass of `Job`, such as `LocalJob` for changing files. The ladder asks the job for
its offers on each rung. Any check along the way can raise `Skip` to pass over that rung.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from router.front.analysis import Analysis
from router.front.calls import Arguments, ToolCall, split_tool
from router.front.paths import basename
from router.front.shell.command import Command
from router.model.facts import Facts, is_secret_file, touches_secret_file
from router.model.sets import Role, Runtime, StepKind
from router.rules.replacements import shell_quoted

if TYPE_CHECKING:
    from router.model.config import Route, Rung

RUNTIME_LANGUAGES = {"node": "javascript", "python": "python"}
MAX_TARGETS = 16
# Writing a larger call a second time would cost the agent more than a better tool gains.
MAX_BLOCKED_BYTES = 8 * 1024
_DEFAULT_TIMEOUT_MS = 120_000


class Skip(Exception):
    """Raised to pass over a rung. `explain-call` shows the reason to the user."""

    def __init__(self, reason: str, opt_out: str = "", notice: str = "") -> None:
        self.reason = reason
        self.opt_out = opt_out  # What the user could change to make the rung usable.
        self.notice = notice  # What the user is told about it, once.


def cannot(reason: str) -> Skip:
    """Return the Skip for a rung whose tool would not give the same result as the proposed call."""
    return Skip(f"can't do the job: {reason}")


@dataclass(eq=False, repr=False)
class Offer:
    """One way in which a rung could do a job: a tool, and what is known of how to call it."""

    tool: str
    task: str = ""  # This picks the tool's argument template in the catalogue.
    acts_as: Role = "other"  # This decides which safeguards apply.
    how: str = ""  # Sentences for the agent. They are stored, so they never hold content or credentials.
    command: str = ""  # The program that a shell would run in place of the proposed one.
    # The same as the rule writes it. Unlike `command`, this never holds a word of the call, so it is logged.
    words: str = ""
    # The jobs whose commands the ready call replaces, each with its offer.
    swaps: list[tuple[Job, Offer]] = field(default_factory=list)
    swapped_input: Arguments | None = None  # The shell's input with just this swap made, if that is exact.
    step: StepKind = ""
    advice: str = ""  # If this is set, the rung never redirects. It advises once a session, under this name.
    deferred: bool = False  # The agent must load the tool before it calls it.
    uses_copies: bool = False  # The offer sends the agent to the folder of saved copies.
    # The offer adds a requirement to the agent's own command, such as a flag or a check. If it then fails,
    # the requirement has done its work, so the agent's own call is not let through and the offer doesn't
    # rest.
    frees_nothing: bool = False
    arguments: Arguments | None = None  # A complete input that is known to do the job. It is never stored.
    # Without a complete input, these are the known parts, by their names in the argument template.
    values: Arguments = field(default_factory=dict)


class Advice(NamedTuple):
    """A message about a call that goes ahead. Advice of one name is given once a session."""

    name: str
    text: str


class Exemption(NamedTuple):
    """Why a job's ladder doesn't apply, and any advice to give instead."""

    reason: str
    advice: Advice | None = None


class Job:
    """The base of all jobs. A subclass sets `targets`, and implements `offers`."""

    why = "this project prefers it"  # This completes "use TOOL for this: ...".
    program = ""  # What the agent proposed to run.
    notice = ""  # What the user is told once, if the job is exempt.
    subject = ""  # What the job is about, for the log.
    doubt = ""  # Sentences that say so, if a firm rule holds because the call may fit it.

    def __init__(self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts) -> None:
        self.route = route
        self.call = call
        self.analysis = analysis
        self.facts = facts
        self.config = facts.config
        self.cwd = facts.place.of(call).cwd
        self.targets: list[str] = []  # These identify the job from one call to the next.
        self.paths: list[str] = []  # All the files and folders that the job is about.
        self.files: list[str] = []  # When the targets are files, these are their paths, in the same order.
        # Sentences on the other rules that the call breaks, for the message.
        self.other_rules: list[str] = []
        self.ready_input: Arguments = {}  # The ready call as other rules have changed it, if they have.
        self.withholds_call = False  # Another rule would stop the ready call, so the message gives none.

    @cached_property
    def is_private(self) -> bool:
        """Whether the call may hold text of a secret file, so that no message may repeat it."""
        if any(is_secret_file(path, self.facts) for path in self.paths):
            return True
        return touches_secret_file(self.analysis, self.facts)

    def is_requirement(self) -> bool:
        """Return whether the job's rule adds a requirement to a command, so that its offers free nothing."""
        return bool(self.route["after"])

    def exemption(self) -> Exemption | None:
        """Return why the ladder doesn't apply to this job, or None if it does."""
        return None

    def advice_on_passing(self) -> Advice | None:
        """Return any advice for a call that no rung improves on."""
        return None

    def offers(self, rung: Rung) -> list[Offer]:
        """Return the ways in which this rung could do the job, best first. Raise Skip if there are none."""
        raise NotImplementedError

    def prepare(self, offer: Offer) -> None:
        """Make the costly checks, now that the offer's tool is known to be usable. May raise Skip."""
        is_mcp_shell = offer.acts_as == "shell" and split_tool(offer.tool)[0]
        if is_mcp_shell and self.analysis.commands:
            self._check_same_programs()
            self._check_not_refused(offer.tool)

    def _check_same_programs(self) -> None:
        """Raise Skip if an MCP shell would not run the same programs as the host's own shell."""
        setup = self.facts.host.shell_setup()
        if setup.is_scripted:
            raise cannot("a script sets up Bash's environment, which this shell would lack")
        replaced = self.config.tool(self.call.tool)["replacedPrograms"]
        for command in self.analysis.commands:
            name = command.name
            spellings = [name, *(f"{name} {word}" for word in command.words)]
            if setup.redefines(name) or any(spelling in replaced for spelling in spellings):
                raise cannot(f"in Bash, {name} is not the program that this shell would find")

    def _check_not_refused(self, tool: str) -> None:
        """Raise Skip if the shell's server would take some word of the command for a blocked program."""
        # The server's own check knows nothing of quotes, heredocs or keywords, so this one ignores them too.
        parts = re.split(r"[;&|()`\n]", self.call.command.lower())
        first_words = {basename(word) for part in parts for word in part.split()[:2]}
        if refused := first_words.intersection(self.config.tool(tool)["refusedPrograms"]):
            raise cannot(f"it refuses a command with the word {min(refused)}")

    def values(self, offer: Offer) -> Arguments:
        """Return what is known of the offered tool's arguments, by their names in its template."""
        return {}

    def note_on(self, offer: Offer) -> str:
        """Return the sentences that say how the offer's command differs from the agent's own, if any do."""
        return ""

    def is_apart_from(self, programs: set[str]) -> bool:
        """Return whether the job is about a command that runs none of these programs."""
        return False

    def has_match_for(self, command: Command) -> bool:
        """Return whether some rule matches this command of the call."""
        return False

    def own_commands(self) -> list[Command]:
        """Return the simple commands that the job is about."""
        return self.analysis.commands

    def arguments(self) -> Sequence[str]:
        """Return the words that follow those which a rule has matched."""
        return []

    def first_operand(self) -> str:
        """Return the word that `{operand}` stands for in a rung's conditions."""
        return ""

    def folder(self) -> str:
        """Return the folder in which the job's own command runs."""
        return self.cwd

    def manual_steps(self) -> str:
        """Return the words that complete "ask the user ..." once nothing else has worked."""
        return "how they would like it done"

    def is_at(self, rung: Rung) -> bool:
        """Return whether the proposed call already does what this rung asks for."""
        if rung["command"] or not self.config.covers(rung["tools"], self.call.tool):
            return False
        runtime = rung["conditions"]["runtime"]
        return not runtime or self.is_written_for(runtime)

    def is_written_for(self, runtime: Runtime) -> bool:
        """Return whether the call runs ad-hoc code, and all of that is in this runtime's language."""
        languages = {work.language for work in self.analysis.adhoc}
        return languages == {RUNTIME_LANGUAGES[runtime]}

    def tools_on(self, rung: Rung) -> list[str]:
        """Return the rung's tools, with a wildcard replaced by those that fit it, if the agent has any."""
        tools: list[str] = []
        for tool in rung["tools"]:
            fitting = []
            if "*" in tool:
                listed = self.facts.roster.tools_of(split_tool(tool)[0])
                fitting = sorted(name for name in listed if self.config.covers([tool], name))
            tools += fitting or [tool]
        return tools

    def role_of(self, rung: Rung) -> Role:
        return self.config.tool(rung["tool"])["role"]

    def shell_offer(self, rung: Rung, how: str = "", command: str = "") -> list[Offer]:
        """Offer the rung's shell for the proposed command. Raise Skip if the command can't move there."""
        if not self.is_at(rung):
            has_ampersand = any("background" in part.within for part in self.analysis.commands)
            if self.call.in_background or has_ampersand:
                raise cannot("the command runs in the background")
            for work in self.analysis.adhoc:
                if work.stays:
                    raise cannot(work.stays)
        return [Offer(rung["tools"][0], "run-command", "shell", how, command)]

    def shell_values(self, command: str) -> Arguments:
        """Return the values for a shell tool's template. With no command, the agent must supply that."""
        values: Arguments = {"timeout": _DEFAULT_TIMEOUT_MS, "shell": self.facts.place.shell}
        if self.call.timeout_ms is not None:
            values["timeout"] = self.call.timeout_ms
        if command:
            values["command"] = command
        return values

    def shell_form(self, tool: str, what: str) -> str:
        """Return a sentence that tells how to run a command in that shell, without repeating the command."""
        return f"Run `{self.for_shell(tool, 'COMMAND')}`, with {what} for COMMAND."

    def for_shell(self, tool: str, command: str, folder: str = "") -> str:
        """Return the text that makes the shell `tool` run a command as the host's own shell would."""
        steps = [f"cd {shell_quoted(folder or self.cwd)}"]
        if not split_tool(tool)[0]:
            return f"{steps[0]} && {command}"

        # An MCP shell starts elsewhere, may reset PATH, keeps its input open, and shows no exit status.
        if path := self.facts.environment("PATH"):
            steps.append(f"export PATH={shell_quoted(path)}")
        if any(part.program == "git" for part in self.analysis.commands):
            steps.append("export GIT_EDITOR=true")  # The host sets this too, so that git waits for no editor.
        if "\n" in command or "#" in command:
            steps.append(
                f"( {command}\n)"
            )  # A comment or a heredoc would swallow a bracket on the same line.
        else:
            steps.append(f"( {command} )")
        return " && ".join(steps) + ' </dev/null; echo "exit status $?"'
