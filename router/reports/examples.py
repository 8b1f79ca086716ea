"""Run the examples of routes through the policy, in a project where every tool and program is at hand."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypedDict

from router.base.codec import encode
from router.config.compiled import Config
from router.engine.disk import RealDisk
from router.engine.facts import LiveFacts
from router.engine.judging import judge
from router.engine.ports import ViewHost
from router.health.remembered import catalogued_tools
from router.model.config import Example, Route
from router.model.kinds import REDIRECT
from router.model.request import Request
from router.model.sets import Mode
from router.model.tools import BASH, Arguments, ToolCall, split_tool
from router.policy.decision import Decision
from router.state.health import empty_listing
from router.state.memory import Memory
from router.state.store import Store

PROJECT = "/project"


class Result(TypedDict):
    route: str
    call: str
    expected: str
    got: str
    ok: bool


class PretendDisk(RealDisk):
    __slots__ = ("_files",)

    def __init__(self, files: list[str] | None) -> None:
        super().__init__("")
        self._files = files

    def has_program(self, name: str) -> bool:
        return True

    def find_program(self, name: str) -> str:
        return ""

    def nearest(self, name: str, folder: str) -> str:
        return PROJECT if self._files is None or name.removeprefix("./") in (".git", *self._files) else ""


class _PretendFacts(LiveFacts):
    """A pack's examples are about that pack alone. A user's are about the whole config."""

    sees_files = False

    def __init__(
        self, request: Request, config: Config, view_host: ViewHost, route: Route, example: Example
    ) -> None:
        super().__init__(
            request, config, view_host(request, config), Memory(Store("", dry=True), request.caller, 0)
        )
        self._pack = route["pack"]
        self._disk = PretendDisk(example["files"])
        rungs = [rung for each in config.routes.values() if each["match"] for rung in each["preferences"]]
        servers = {split_tool(rung["tool"])[0] for rung in rungs if "*" in rung["tool"]}
        tools = [
            *config.tools_by_server[""],
            *(rung["tool"] for rung in rungs if "*" not in rung["tool"]),
            example["suggests"],
        ]
        tools += [f"mcp__{server}__{tool}" for server in servers for tool in catalogued_tools(server, config)]
        self._listing = empty_listing() | {"loaded": tools, "hasLoaded": True, "hasDeferred": True}

    def mode(self, route: Route | None) -> Mode:
        is_off = route is not None and route["mode"] == "off"
        return "off" if is_off or (self._pack and route and route["pack"] != self._pack) else "enforce"


def run_examples(
    config: Config, request: Request, view_host: ViewHost, make_call: Callable[[str, Arguments], ToolCall]
) -> Iterator[Result]:
    """`request` is for PROJECT, with an empty environment."""
    for name, route in config.routes.items():
        for example in config.examples[name] if route["mode"] != "off" else ():
            call = make_call(
                example["tool"] or BASH, {"command": example["call"]} if example["call"] else example["input"]
            )
            decision = judge(call, _PretendFacts(request, config, view_host, route, example))
            expected, got = example["suggests"] or "passes", _suggestion(decision, config)
            if example["arguments"] is not None:
                expected += f" {encode(dict(sorted(example['arguments'].items())), for_people=True)}"
                got += f" {encode(dict(sorted(decision.arguments.items())), for_people=True)}"
            shown = example["call"] or f"{call.tool} {encode(call.input, for_people=True)}"
            yield {"route": name, "call": shown, "expected": expected, "got": got, "ok": expected == got}


def _suggestion(decision: Decision, config: Config) -> str:
    if decision.action != REDIRECT:
        return "passes"
    if not decision.tool:
        return config.routes[decision.route]["message"]
    ready = decision.arguments.get("command") if config.group_of(decision.tool) == BASH else ""
    return ready or decision.options[0]["command"] or decision.tool
