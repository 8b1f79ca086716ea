"""The job of changing an object in a cloud system, such as a workflow in n8n.

`CloudJob` offers the system's own MCP tools, and has the agent save a copy before it overwrites an object.
No message quotes the command, since that may hold credentials. The functions at the end keep track of which
objects a session has read, and the engine uses them too.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.front.analysis import Analysis
from router.front.calls import DOWNLOAD, SYSTEM_MCP, Arguments, ToolCall, split_tool
from router.front.paths import basename, matches_any
from router.front.shell.command import Command
from router.front.systems import Operation, same_host, system_reached
from router.front.urls import Url
from router.model.facts import Facts
from router.model.memory import SessionRecord
from router.model.sets import StepKind
from router.policy.job import MAX_TARGETS, Exemption, Job, Offer, Skip, cannot
from router.policy.operations import operation_of
from router.policy.system_tools import calls_for

if TYPE_CHECKING:
    from router.model.config import Route, Rung

# A command inside one of these runs any number of times.
_REPEATERS = frozenset(("loop", "xargs", "find", "parallel"))
# The session's `read` list holds an object's bare target once a whole copy has been tried.
# After a read that could not give a whole copy, it holds the target with one of these endings.
_NARROWED = " (narrowed)"
_TOOL_SPENT = " (no more from the tool)"


class CloudJob(Job):
    """If no configured system covers the call, the job is exempt, and has no `operation` or `system`."""

    def __init__(self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts) -> None:
        super().__init__(route, call, analysis, facts)
        self.work = analysis.cloud[0]
        self.program = self.work.program
        self.origin = Url(self.work.url).origin
        # The log gets no path of an unknown system, since that may itself be a secret, as a webhook's is.
        self.subject = Url(self.work.url).authority
        self._partial_inputs: dict[str, Arguments] = {}  # For each tool, what the agent must add to.

        self.operations: list[Operation] = []
        for work in analysis.cloud:
            if system := system_reached(work, self.config, facts.server_urls):
                self.operations.append(operation_of(work, system, call))
        if len(self.operations) == len(analysis.cloud):
            self.operation = self.operations[0]
            self.system = self.operation.system
            targets = dict.fromkeys(operation.target for operation in self.operations)
            self.targets = list(targets)[:MAX_TARGETS]
            self.subject = self.system["name"]
            self.why = f"it is the preferred way to change {self.system['title']} here"

    def exemption(self) -> Exemption | None:
        if not self.targets:
            return Exemption("no configured system covers this call")
        if basename(self.facts.copies_folder()) in self.call.command:
            return Exemption("it uploads a saved copy, which is a step of a recipe")
        return None

    def is_at(self, rung: Rung) -> bool:
        if self.work.via == "mcp" and rung["tool"] == SYSTEM_MCP:
            return True
        return super().is_at(rung)

    def offers(self, rung: Rung) -> list[Offer]:
        if rung["tool"] == DOWNLOAD:
            return self._download_offers()
        # An agent that works through the system's own tools is asked for no more than those can read.
        has_read_enough = rung["tool"] == SYSTEM_MCP and self._is_read_tool_spent()
        first_step = ""
        if self._needs_download() and not has_read_enough:
            first_step = (
                f"First download {self._object_name()} to {self._working_copy()}, "
                "so that a bad change can be undone. "
            )
        offers = self._change_offers(rung, first_step)
        for offer in offers:
            offer.uses_copies = bool(first_step) or offer.step == "recipe"
        return offers

    def _change_offers(self, rung: Rung, first_step: str) -> list[Offer]:
        """Return the ways to make the change. `first_step` tells the agent to save a copy, if it must."""
        if rung["tool"] == SYSTEM_MCP:
            return self._system_offers(self.operation, first_step)
        if self.work.via == "cli":
            raise Skip(f"{self.program} is redirected only to its own system's MCP tool")
        role = self.role_of(rung)
        if role == "editor":
            return self._recipe_offers(rung)
        if role == "shell":
            what = "the same command"
            if self.work.via == "mcp":
                what = "the API call"
            return self.shell_offer(rung, first_step + self.shell_form(rung["tool"], what))
        if "fetch-page" in self.config.tool(rung["tool"])["capabilities"]:
            how = f"{first_step}It can fetch the page or object to check this change, but can't write."
            return [Offer(tool, how=how, advice=f"fetch:{self.operation.target}") for tool in rung["tools"]]
        return [Offer(tool, how=first_step.strip()) for tool in self.tools_on(rung)]

    def _needs_download(self) -> bool:
        if not self.route["downloadFirst"] or not self.operation.overwrites:
            return False
        return self.operation.target not in self.facts.memory.session["read"]

    def _is_read_tool_spent(self) -> bool:
        """Return whether the system's read tool has given all that it will of this object."""
        return self.operation.target + _TOOL_SPENT in self.facts.memory.session["read"]

    def _download_offers(self) -> list[Offer]:
        if not self.operation.overwrites:
            raise Skip("not needed: this changes no stored definition")
        if not self._needs_download() or self._is_read_tool_spent():
            raise Skip("done: this session has tried to read it")
        offers = self._system_offers(self.operation.reading(), "", "download")
        for offer in offers:
            if left_out := left_out_by(offer.tool, self.operation):
                gain = f"see what you will change, though the tool leaves out {left_out}"
            else:
                gain = "a copy is saved, so that a bad change can be undone"
            offer.how = f"Read {self._object_name()} first: {gain}. Then change it. {offer.how}".strip()
        return offers

    def _system_offers(self, operation: Operation, first_step: str, step: StepKind = "") -> list[Offer]:
        """Return an offer for each tool of the system's MCP server that can do the operation."""
        if len({(other.system["name"], other.verb, other.noun) for other in self.operations}) > 1:
            raise cannot("the command does several different things")
        self._check_needs_no_shell()
        tools = self.facts.roster.tools_of(self.system["server"])
        if not tools:
            raise Skip(f"no MCP server for {self.system['title']} is known to this agent")
        if self.work.via == "http" and "$" not in self.origin and not operation.entry["forms"]:
            self._check_same_instance()

        offers = []
        for tool, (arguments, missing) in calls_for(operation, tools, self.work, self).items():
            how = first_step
            if missing:
                how += f"Add {', '.join(missing)} to its arguments."
            offer = Offer(tool, how=how.strip(), step=step)
            if arguments and not missing and operation.entry["forms"]:
                offer.arguments = arguments
            else:
                self._partial_inputs[tool] = arguments
            offers.append(offer)
        return offers

    def _check_same_instance(self) -> None:
        urls = self.facts.server_urls(self.system)
        if urls and not any(same_host(url, self.work.url) for url in urls):
            raise cannot(f"the server is set up for another {self.system['title']} instance")

    def _check_needs_no_shell(self) -> None:
        """Raise Skip if only the command itself, in a shell, can make this change."""
        if "$" in self.operation.id:
            raise cannot("only the shell knows which object it changes")
        for command in self.analysis.commands:
            if command.program != self.program:
                continue
            if not _REPEATERS.isdisjoint(command.within):
                raise cannot("it changes an open set of objects")
            if command.stdin and command.stdin.is_pipe and _reads_standard_input(command):
                raise cannot("what it sends comes from a pipeline")
            # An HTTP request's variables are mostly its key and its host, which the server has of its own.
            if self.work.via == "cli":
                self._check_cli_words(command)

    def _check_cli_words(self, command: Command) -> None:
        if any(word.unknown for word in command.words):
            raise cannot("only the shell knows some of its values")
        for word in command.args:
            flag = word.partition("=")[0]
            if matches_any(self.operation.entry["exceptFlags"], flag):
                raise cannot(f"the server's tool has nothing like {flag}")

    def _recipe_offers(self, rung: Rung) -> list[Offer]:
        """Offer the rung's editors for the recipe of downloading the object, editing it and uploading it."""
        if self.operation.verb != "update" or not self.operation.id or len(self.operations) > 1:
            raise Skip("the download, edit and upload recipe is for updating one object")
        self._check_needs_no_shell()
        how = (
            f"1. Download {self._object_name()} to {self._working_copy()}, and keep a copy. "
            "2. Edit that file with this tool. 3. Upload that file through the API."
        )
        editors = [tool for tool in rung["tools"] if "edit-file" in self.config.tool(tool)["capabilities"]]
        return [Offer(tool, "edit-file", "editor", how, step="recipe") for tool in editors or rung["tools"]]

    def _object_name(self) -> str:
        """Return what a message calls the object, such as "workflow 12" or "the workflow"."""
        noun = self.operation.noun.replace("-", " ") or "object"
        if self.operation.shown_id:
            return f"{noun} {self.operation.shown_id}"
        return f"the {noun}"

    def _working_copy(self) -> str:
        return f"{self.facts.copies_folder()}/{self.operation.file_name}.json"

    def values(self, offer: Offer) -> Arguments:
        if offer.step == "recipe":
            return {"path": self._working_copy()}
        if offer.acts_as == "shell":
            return self.shell_values("")
        return {"input": self._partial_inputs.get(offer.tool, {})}

    def manual_steps(self) -> str:
        if self.work.via == "cli":
            return ""
        what = self._object_name()
        if self.work.via == "http" and self.operation.noun:
            what += f" (the API's URL is {self.work.url})"
        return (
            f"to do it by hand, with these steps: open {self._web_page() or self.system['title']}, sign in, "
            f"find {what}, make the change that you spell out, and save"
        )

    def _web_page(self) -> str:
        """Return the address at which a person can change the object, or an empty string."""
        page = ""
        if self.operation.stored:
            page = self.operation.stored["page"].replace("{id}", self.operation.id)
        if "://" in page:
            return page
        origin = self.origin
        if not origin and (urls := self.facts.server_urls(self.system)):
            origin = Url(urls[0]).origin
        if not origin:
            return ""
        return origin + page


def _reads_standard_input(command: Command) -> bool:
    return any(word == "-" or word.endswith(("@-", "=-")) for word in command.args)


def left_out_by(tool: str, operation: Operation) -> str:
    """Return what even this tool's fullest reply lacks, or an empty string if it can give a whole copy."""
    if not operation.stored:
        return ""
    return operation.stored["leftOut"].get(split_tool(tool)[1], "")


def is_narrowed(call: ToolCall, operation: Operation) -> bool:
    """Return whether a read may have asked for only part of the object.

    Any argument besides the id may cut the reply down, unless the config says that it doesn't.
    """
    id_keys = operation.id_arguments(call.tool)
    for key, value in call.input.items():
        if key in id_keys or value in (None, []):
            continue
        if not operation.stored or value not in operation.stored["wholeWith"].get(key, ()):
            return True
    return False


def mark_after_read(session: SessionRecord, call: ToolCall, operation: Operation, target: str) -> str:
    """Return the entry to add to the session's `read` list after this read."""
    if is_narrowed(call, operation):
        # After a second narrowed read we stop asking. Otherwise strict mode would ask for ever.
        if target + _NARROWED in session["read"]:
            return target + _TOOL_SPENT
        return target + _NARROWED
    if left_out_by(call.tool, operation):
        return target + _TOOL_SPENT
    return target
