"""Changing cloud objects. No message quotes the command, which may hold credentials."""

from __future__ import annotations

from router.base.paths import basename, matches_any
from router.base.urls import Url
from router.classify.call import shell_command
from router.classify.systems import operation_of, same_host, system_reached
from router.model.kinds import DOWNLOAD_STEP, RECIPE_STEP
from router.model.tools import DOWNLOAD, SYSTEM_MCP
from router.policy.decision import Offer, Skip
from router.policy.downloads import has_tried_whole, is_tool_spent, left_out_by
from router.policy.job import MAX_TARGETS, Job

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.systems import Operation
    from router.classify.work import Analysis
    from router.model.config import Route, Rung
    from router.model.sets import StepKind
    from router.model.tools import Arguments, ToolCall
    from router.policy.facts import Facts
    from router.shell.command import Command

_REPEATERS = frozenset(("loop", "xargs", "find", "parallel"))


def _reads_standard_input(arguments: list[str]) -> bool:
    return any(word == "-" or word.endswith(("@-", "=-")) for word in arguments)


class CloudJob(Job):
    def __init__(self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts) -> None:
        super().__init__(route, call, analysis, facts)
        self.work = analysis.cloud[0]
        self.program = self.work.program
        self._known_inputs: dict[str, Arguments] = {}  # by tool, where the agent must add to them
        self.origin = Url(self.work.url).origin
        # An unknown system's path may itself be a secret, as a webhook's is.
        self.subject = Url(self.work.url).authority
        systems = [system_reached(work, self.config, facts.server_urls) for work in analysis.cloud]
        self.operations = [
            operation_of(work, system, call)
            for work, system in zip(analysis.cloud, systems, strict=True)
            if system
        ]
        if len(self.operations) == len(systems):
            self.operation = self.operations[0]
            self.system = self.operation.system
            self.targets = list(dict.fromkeys(operation.target for operation in self.operations))[
                :MAX_TARGETS
            ]
            self.subject = self.system["name"]
            self.why = f"it is the preferred way to change {self.system['title']} here"

    def exemption(self) -> tuple[str, tuple[str, str] | None] | None:
        if not self.targets:
            return "no configured system covers this call", None
        if basename(self.facts.copies_folder()) in shell_command(self.call, self.config):
            return "it uploads a saved copy, which is a step of a recipe", None
        return None

    def is_at(self, rung: Rung) -> bool:
        if self.work.via == "mcp":
            return rung["tool"] == SYSTEM_MCP or super().is_at(rung)
        return super().is_at(rung)

    def offers(self, rung: Rung) -> list[Offer]:
        if rung["tool"] == DOWNLOAD:
            return self._download_offers()
        is_read = rung["tool"] == SYSTEM_MCP and is_tool_spent(
            self.facts.memory.session, self.operation.target
        )
        download = "" if is_read else self._download_step()
        offers = self._change_offers(rung, download)
        for offer in offers:
            offer.uses_copies = bool(download) or offer.step == RECIPE_STEP
        return offers

    def _change_offers(self, rung: Rung, download: str) -> list[Offer]:
        """`download` tells the agent to save a copy first, if it must."""
        if rung["tool"] == SYSTEM_MCP:
            return self._system_offers(self.operation, download)
        if self.work.via == "cli":
            raise Skip(f"{self.program} goes only to its own system's MCP tool")
        role = self.role_of(rung)
        if role == "editor":
            return self._recipe_offers(rung)
        if role == "shell":
            what = "the API call" if self.work.via == "mcp" else "the same command"
            return self.shell_offer(rung, download + self.shell_form(rung["tool"], what))
        if "fetch-page" in self.config.tool(rung["tool"])["capabilities"]:
            how = f"{download}It can fetch the page or object to check this change, but can't write."
            return [Offer(tool, how=how, advice=f"fetch:{self.operation.target}") for tool in rung["tools"]]
        return [Offer(tool, how=download.strip()) for tool in self.tools_on(rung)]

    def _needs_download(self) -> bool:
        operation = self.operation
        return (
            self.route["downloadFirst"]
            and operation.overwrites
            and not has_tried_whole(self.facts.memory.session, operation.target)
        )

    def _download_offers(self) -> list[Offer]:
        if not self.operation.overwrites:
            raise Skip("not needed: this changes no stored definition")
        if not self._needs_download() or is_tool_spent(self.facts.memory.session, self.operation.target):
            raise Skip("done: this session has tried to read it")
        offers = self._system_offers(self.operation.reading(), "", DOWNLOAD_STEP)
        for offer in offers:
            left_out = left_out_by(offer.tool, self.operation)
            gain = (
                f"see what you will change, though the tool leaves out {left_out}"
                if left_out
                else "a copy is saved, so that a bad change can be undone"
            )
            offer.how = f"Read {self._object()} first: {gain}. Then change it. {offer.how}".strip()
        return offers

    def _system_offers(self, operation: Operation, how: str, step: StepKind = "") -> list[Offer]:
        title = self.system["title"]
        if len({(each.system["name"], each.verb, each.noun) for each in self.operations}) > 1:
            raise Skip("can't do the job: the command does several different things")
        if obstacle := self._needs_shell():
            raise Skip(f"can't do the job: {obstacle}")
        names = self.facts.roster.tools_of(self.system["server"])
        if not names:
            raise Skip(f"no MCP server for {title} is known to this agent")
        checks_host = self.work.via == "http" and "$" not in self.origin and not operation.entry["forms"]
        urls = self.facts.server_urls(self.system) if checks_host else []
        if urls and not any(same_host(url, self.work.url) for url in urls):
            raise Skip(f"can't do the job: the server is set up for another {title} instance")

        from router.policy.system_tools import calls_for

        offers = []
        for tool, (arguments, missing) in calls_for(operation, names, self.work, self).items():
            gap = f"Add {', '.join(missing)} to its arguments." if missing else ""
            offers.append(offer := Offer(tool, how=f"{how}{gap}".strip(), step=step))
            if arguments and not missing and operation.entry["forms"]:
                offer.arguments = arguments
            else:
                self._known_inputs[tool] = arguments
        return offers

    def _needs_shell(self) -> str:
        """Why only the command itself, in a shell, can make this change."""
        if "$" in self.operation.id:
            return "only the shell knows which object it changes"
        for command in self.analysis.commands:
            if command.program != self.program:
                continue
            if not _REPEATERS.isdisjoint(command.within):
                return "it changes an open set of objects"
            if command.stdin and command.stdin.is_pipe and _reads_standard_input(command.args):
                return "what it sends comes from a pipeline"
            # A request's variables are mostly its key and its host, which the server has of its own.
            if self.work.via == "cli" and (obstacle := self._cli_obstacle(command)):
                return obstacle
        return ""

    def _cli_obstacle(self, command: Command) -> str:
        if any(word.unknown for word in command.words):
            return "only the shell knows some of its values"
        for flag in (word.partition("=")[0] for word in command.args):
            if matches_any(self.operation.entry["exceptFlags"], flag):
                return f"the server's tool has nothing like {flag}"
        return ""

    def _recipe_offers(self, rung: Rung) -> list[Offer]:
        if self.operation.verb != "update" or not self.operation.id or len(self.operations) > 1:
            raise Skip("the download, edit and upload recipe is for updating one object")
        if obstacle := self._needs_shell():
            raise Skip(f"can't do the job: {obstacle}")
        how = (
            f"1. Download {self._object()} to {self._working_copy()}, and keep a copy. "
            "2. Edit that file with this tool. 3. Upload that file through the API."
        )
        editors = [tool for tool in rung["tools"] if "edit-file" in self.config.tool(tool)["capabilities"]]
        return [
            Offer(tool, "edit-file", "editor", how, step=RECIPE_STEP) for tool in editors or rung["tools"]
        ]

    def _download_step(self) -> str:
        if not self._needs_download():
            return ""
        return (
            f"First download {self._object()} to {self._working_copy()}, so that a bad change can be undone. "
        )

    def _object(self) -> str:
        noun = self.operation.noun.replace("-", " ") or "object"
        return f"{noun} {self.operation.shown_id}" if self.operation.shown_id else f"the {noun}"

    def _working_copy(self) -> str:
        return f"{self.facts.copies_folder()}/{self.operation.file_name}.json"

    def values(self, offer: Offer) -> Arguments:
        if offer.step == RECIPE_STEP:
            return {"path": self._working_copy()}
        if offer.acts_as == "shell":
            return self.shell_values("")
        return {"input": self._known_inputs.get(offer.tool, {})}

    def manual_steps(self) -> str:
        if self.work.via == "cli":
            return ""
        page = (
            self.operation.stored["page"].replace("{id}", self.operation.id) if self.operation.stored else ""
        )
        origin = self.origin or next((Url(url).origin for url in self.facts.server_urls(self.system)), "")
        if "://" not in page:
            page = origin and origin + page
        request = (
            f" (the API's URL is {self.work.url})" if self.work.via == "http" and self.operation.noun else ""
        )
        return (
            f"to do it by hand, with these steps: open {page or self.system['title']}, sign in, "
            f"find {self._object()}{request}, make the change that you spell out, and save"
        )
