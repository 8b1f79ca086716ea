"""A call that has ended, and the jobs that it was an attempt at."""

from __future__ import annotations

from router.base.paths import absolute
from router.classify.call import named_path, shell_command
from router.config.compiled import LOCAL_ROUTE
from router.model.kinds import MISTAKE
from router.model.tools import BASH
from router.state.memory import PENDING, file_target
from router.state.store import conform

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.systems import Operation
    from router.config.compiled import Config
    from router.engine.context import Context
    from router.model.failure import Failure
    from router.model.memory import AgentRecord, JobRecord, Option
    from router.model.tools import ToolCall

_SEPARATORS = str.maketrans(dict.fromkeys(";&|()'\"", " "))


class Outcome:
    __slots__ = (
        "call",
        "compound",
        "failure",
        "follows_redirect",
        "group",
        "jobs",
        "leaves_tool_resting",
        "operation",
        "path",
        "route",
        "text",
    )  # fmt: skip

    def __init__(self, call: ToolCall, text: str, failure: Failure | None, context: Context) -> None:
        config, memory = context.config, context.memory.agent
        pending = memory["pending"].get(call.id) or conform({}, PENDING)
        self.call = call
        self.text = text
        self.failure = failure
        self.leaves_tool_resting = False
        self.group = config.group_of(call.tool)
        self.route = pending["route"]
        self.compound = pending["compound"]
        self.path = named_path(call, config, context.facts.request.cwd)
        self.operation: Operation | None = None
        targets = list(pending["targets"])
        if call.server and (system := config.system_of(call.server)):
            from router.classify.systems import tool_operation

            self.operation = tool_operation(call, system)
        elif (
            self.path
            and config.tool(call.tool)["role"] == "editor"
            and not context.facts.place.is_scratch(self.path)
        ):
            self.route = self.route or LOCAL_ROUTE
            others = (absolute(path, context.facts.request.cwd) for path in call.more_paths)
            targets += map(file_target, (self.path, *others))
        self.jobs = self._attempted(memory, targets, config)
        self.follows_redirect = any(
            job["state"] == "waiting" and job["named"]["group"] == self.group for job in self.jobs.values()
        )

    @property
    def is_exit_code(self) -> bool:
        """Whether the failure is a command's own, and not its shell's."""
        return self.group == BASH and self.failure is not None and self.failure.kind == MISTAKE

    @property
    def has_run_replacement(self) -> bool:
        """Whether the shell has run a command that a redirect named in place of the agent's own."""
        has_run = self.group == BASH and (self.failure is None or self.is_exit_code)
        return has_run and bool(self.jobs) and all(job["named"]["command"] for job in self.jobs.values())

    def _attempted(self, memory: AgentRecord, targets: list[str], config: Config) -> dict[str, JobRecord]:
        """The call's own jobs, or else those of the oldest redirect that named its tool."""
        live = {target: record for target, record in memory["jobs"].items() if record["state"] != "done"}
        words = set(shell_command(self.call, config).translate(_SEPARATORS).split()) if live else set()
        own = {target: live[target] for target in targets if target in live}
        if own:
            # Another spelling of the redirected command is no attempt at the replacement that we named.
            return {
                target: record
                for target, record in own.items()
                if self.group != BASH or not record["named"]["command"] or _is_run_in(words, record["named"])
            }
        named = {
            target: record
            for target, record in live.items()
            if record["named"]["group"] == self.group
            and (
                _is_run_in(words, record["named"]) if self.group == BASH else self._may_serve(target, record)
            )
        }
        oldest = next((record["call"] for record in named.values()), "")
        return {target: record for target, record in named.items() if record["call"] == oldest}

    def _may_serve(self, target: str, job: JobRecord) -> bool:
        """False when the call is plainly about another file or object than the job."""
        if self.operation and self.operation.id:
            return self.operation.may_be(target)
        return not self.path or job["path"] in ("", self.path)


def _is_run_in(words: set[str], named: Option) -> bool:
    """By its first two words, since no outcome is worth a parse. Flags may stand anywhere."""
    wanted = [word for word in named["command"].translate(_SEPARATORS).split() if not word.startswith("-")]
    return bool(wanted) and words.issuperset(wanted[:2])
