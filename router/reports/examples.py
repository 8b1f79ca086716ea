"""Run the examples of the routes through the policy, for the command `test-routes`.

The examples run in a pretended project, in which every tool and every program is available.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TypedDict

from router.engine.judging import judge
from router.facts.disk import RealDisk
from router.facts.live import LiveFacts
from router.front.calls import BASH, Arguments, ToolCall, split_tool
from router.front.codec import encode
from router.front.config import FIRM_MODES, Config
from router.front.disk import BasicDisk
from router.front.hosts.base import Host
from router.front.memory import Memory, empty_listing
from router.front.paths import absolute, is_inside
from router.front.request import Caller, Clock, Request
from router.front.store import Store
from router.health.roster import catalogued_tools
from router.model.config import Example, Route
from router.model.sets import Mode
from router.policy.decide import Decision

PROJECT = "/project"
_STOPPING = ("redirect", "ask")


class ExampleResult(TypedDict):
    route: str
    call: str
    expected: str
    got: str
    ok: bool


class PretendDisk(RealDisk):
    """A disk with every program on it. The project has the given files, or every file if that is None."""

    def __init__(self, files: list[str] | None) -> None:
        super().__init__("")
        self._files = files

    def has_program(self, name: str) -> bool:
        return True

    def find_program(self, name: str) -> str:
        return ""

    def committed_among(self, paths: list[str]) -> list[str]:
        return [path for path in paths if self._files is None or _PretendTree(self._files).exists(path)]

    def exists(self, path: str) -> bool:
        return path == f"{PROJECT}/.git" or super().exists(path)

    def nearest(self, name: str, folder: str) -> str:
        if self._files is None or name.removeprefix("./") in self._files:
            return PROJECT
        return ""


class _PretendTree(BasicDisk):
    """The project as the matcher finds it. It holds just the given files, and the folders above them.

    With a `branch`, it is a checkout of that branch.
    """

    def __init__(self, files: list[str], branch: str = "") -> None:
        super().__init__("")
        self._paths = [absolute(file, PROJECT) for file in files]
        self._texts = {}
        if branch:
            self._texts[f"{PROJECT}/.git/HEAD"] = f"ref: refs/heads/{branch}\n"
        self._paths += self._texts

    def read_text(self, path: str) -> str | None:
        return self._texts.get(path)

    def exists(self, path: str) -> bool:
        return absolute(path, "/") in self._paths or self.is_folder(path)

    def is_folder(self, path: str) -> bool:
        return is_inside(PROJECT, absolute(path, "/")) or bool(self.list_folder(path))

    def entries(self, path: str) -> list[tuple[str, bool]]:
        return [(name, self.is_folder(f"{path}/{name}")) for name in self.list_folder(path)]

    def list_folder(self, path: str) -> list[str]:
        start = absolute(path, "/").rstrip("/") + "/"
        below = [file.removeprefix(start) for file in self._paths if file.startswith(start)]
        return sorted({file.partition("/")[0] for file in below})


class _PretendFacts(LiveFacts):
    """The facts for one example, with an empty memory. Every route that is on is enforced."""

    sees_files = False

    def __init__(self, config: Config, host: Host, route: Route, example: Example) -> None:
        # No setting or variable of this machine counts, so that every teammate gets the same results.
        caller = Caller(cwd=absolute(example["folder"] or ".", PROJECT))
        folders = host.folders(PROJECT, _empty_environment)
        request = Request(caller, folders, _empty_environment, Clock(0, lambda: 0, 0))
        memory = Memory(Store("", dry=True), caller, 0)
        super().__init__(request, config, host.view(request, config), memory)
        self.heeds_rewrite_mode = False
        self._route = route
        self._is_alone = example["alone"]
        self._disk = PretendDisk(example["files"])
        self.context.disk = _PretendTree(example["files"] or [], example["branch"])
        tools = _every_tool(config, example)
        self._listing = empty_listing() | {"loaded": tools, "hasLoaded": True, "hasDeferred": True}

    def mode(self, route: Route | None) -> Mode:
        if route is None:
            return "enforce"
        if route["operation"] != self._route["operation"]:
            # A pack's examples are about that pack alone, whereas a user's are about the whole config.
            is_of_other_pack = self._route["pack"] and route["pack"] != self._route["pack"]
            # A pack's rule may count on another of that pack, even where the user has turned that one off.
            is_off = route["mode"] == "off" and not self._route["pack"]
            if is_off or self._is_alone or is_of_other_pack:
                return "off"
        if route["mode"] in FIRM_MODES:
            return route["mode"]
        return "enforce"


def _empty_environment(name: str) -> str:
    return ""


class PretendProject:
    """Tries examples in the pretended project."""

    def __init__(self, config: Config, host: Host) -> None:
        self._config = config
        self._host = host

    def call_of(self, example: Example) -> ToolCall:
        arguments = example["input"]
        if example["call"]:
            arguments = {"command": example["call"]}
        return self._host.make_call(example["tool"] or BASH, arguments)

    def judge(self, route: Route, example: Example) -> Decision:
        return judge(self.call_of(example), _PretendFacts(self._config, self._host, route, example))

    def fits(self, route: Route, example: Example) -> bool:
        """Return whether the example's call fits the route's match, whatever would then be decided."""
        _, jobs = _PretendFacts(self._config, self._host, route, example).find_jobs(self.call_of(example))
        return any(job.route["operation"] == route["operation"] for job in jobs)


def _every_tool(config: Config, example: Example) -> list[str]:
    """Return the built-in tools, and all that the example or a route with a `match` can name."""
    routes = [route for route in config.routes.values() if route["match"]]
    named = [rung["tool"] for route in routes for rung in route["preferences"]]
    tools = [*config.tools_by_server[""], *(tool for tool in named if "*" not in tool), example["suggests"]]
    for server in {split_tool(tool)[0] for tool in named if "*" in tool}:
        tools += [f"mcp__{server}__{tool}" for tool in catalogued_tools(server, config)]
    return tools


def run_examples(config: Config, host: Host, names: Collection[str] | None = None) -> Iterator[ExampleResult]:
    """Yield the result of each example of each route that is on, or of those among these `names`."""
    project = PretendProject(config, host)
    for name, route in config.routes.items():
        if route["mode"] == "off" or (names is not None and name not in names):
            continue
        for example in config.examples[name]:
            decision = project.judge(route, example)
            expected = example["suggests"] or "passes"
            got = suggestion_in(decision, config)
            if example["stops"]:
                expected = "stops"
                if decision.action in _STOPPING:
                    got = "stops"
            if example["arguments"] is not None:
                expected += f" {_in_order(example['arguments'])}"
                got += f" {_in_order(decision.arguments)}"
            shown = shown_call(example)
            yield {"route": name, "call": shown, "expected": expected, "got": got, "ok": expected == got}


def shown_call(example: Example) -> str:
    """Return an example's call for people to read, with all that the example pretends."""
    text = example["call"] or f"{example['tool']} {encode(example['input'], for_people=True)}"
    if example["branch"]:
        text += f" (on the branch {example['branch']})"
    if example["folder"]:
        text += f" (in the folder {example['folder']})"
    if example["files"] and example["tool"]:
        text += f" (committed: {', '.join(example['files'])})"
    return text


def _in_order(arguments: Arguments) -> str:
    return encode(dict(sorted(arguments.items())), for_people=True)


def suggestion_in(decision: Decision, config: Config) -> str:
    """Return the decision in the form in which an example's `suggests` is written."""
    if decision.action not in _STOPPING:
        return "passes"
    if not decision.tool:
        return config.routes[decision.route]["message"] or "stops"
    if config.group_of(decision.tool) == BASH and decision.arguments.get("command"):
        return str(decision.arguments["command"])
    return decision.options[0]["command"] or decision.tool
