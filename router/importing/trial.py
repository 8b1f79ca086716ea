"""Try calls against one rule of a config, in the pretended project of `test-routes`. Nothing is run."""

import posixpath
from collections.abc import Iterator

from router.config.lint_matches import catches, programs_of
from router.config.rule_text import better_rungs, code
from router.config.schema import validated
from router.front.codec import Json
from router.front.config import Config
from router.front.hosts.base import Host
from router.importing.drafts import Rejected
from router.model.config import Example, Route
from router.policy.decide import Decision
from router.reports.examples import PROJECT, PretendProject, shown_call, suggestion_in

_SOME_BRANCH = "my-feature"


class DraftTrial:
    """Each question is about one rule, with every other route off."""

    def __init__(self, config: Config, host: Host) -> None:
        self.config = config
        self._project = PretendProject(config, host)

    def stops(self, route: Route, command: str, folder: str = "") -> bool:
        return self._stops(route, {"call": command, "folder": folder, "branch": _SOME_BRANCH})

    def _stops(self, route: Route, call: Json) -> bool:
        return _is_stopped(self._project.judge(route, _as_example(call | {"passes": True})))

    def ready_command(self, route: Route, example: Json) -> str:
        """Return the command that the agent would get for an example's call, or "" if it gets none."""
        return str(self._project.judge(route, _as_example(example)).arguments.get("command", ""))

    def proved_example(self, route: Route, written: Json, folder: str, is_placed: bool) -> Json:
        """Return a drafted example as the config should keep it, or raise Rejected if it misses.

        `folder` is that of the rule's file. `is_placed` says that the draft knew the rule to hold only there.
        """
        if posixpath.normpath(written.get("folder", "")).startswith(("/", "..")):
            raise Rejected(f"an example's folder, {written['folder']}, is not a folder inside the project")
        assert route["match"]
        branches = [name for name in route["match"]["branches"] if "*" not in name]
        if branches and not written.get("passes"):
            written = {"branch": branches[0]} | written  # A draft may take the rule's branch for granted.
        reasons = []
        for reading in _readings(written, folder, is_placed):
            try:
                # With `alone`, no rule that is added later can make the example fail.
                return self._held(route, reading) | {"alone": True}
            except Rejected as reason:
                reasons.append(reason)
        raise reasons[0]

    def _held(self, route: Route, written: Json) -> Json:
        example = _as_example(written)
        decision = self._project.judge(route, example)
        call = code(shown_call(example))
        if example["passes"] and _is_stopped(decision):
            raise Rejected(f"an example misses: {call} should pass, but the rule stops it")
        if not example["passes"] and not _is_stopped(decision):
            if not self._project.fits(route, example):
                raise Rejected(f"an example misses: {call} should be stopped, but it doesn't fit the match")
            raise Rejected(f"an example misses: {call} should be stopped, but it passes ({_why(decision)})")
        if example["arguments"] not in (None, decision.arguments):
            raise Rejected(f"an example misses: {call} gets other arguments than those that it expects")
        if not example["suggests"]:
            return written
        got = suggestion_in(decision, self.config)
        if not _says_the_same(example["suggests"], got, decision):
            raise Rejected(f"an example misses: {call} gets {code(got)}, not {code(example['suggests'])}")
        if decision.tool:
            return written | {"suggests": got}
        return {key: value for key, value in written.items() if key != "suggests"} | {"stops": True}

    def stopped_replacement(self, route: Route, other: Route) -> str:
        """Return a command or a tool to which `route` sends the agent and which `other` stops, or ""."""
        if other["mode"] in ("ask", "off") or other["after"] or not route["match"] or not other["match"]:
            return ""  # After a question or a check, the replacement can still run.
        folder = max([*route["match"]["folders"][:1], *other["match"]["folders"][:1], ""], key=len)
        if route["match"]["folders"] and not _is_in(folder, route["match"]["folders"]):
            return ""
        if route["after"] and self._contradicts(route, other, route["after"], folder):
            return route["after"]
        endings = {"none": [""], "some": [" example"], "any": ["", " example"]}[route["match"]["operands"]]
        for rung in better_rungs(route):
            if not rung["command"]:
                if self._stops(other, {"tool": rung["tool"], "folder": folder}):
                    return rung["tool"]
                continue
            words_by_command = {rung["command"].replace("{}", words): words for words in programs_of(route)}
            stopped = {
                command: words
                for command, words in (words_by_command or {rung["command"]: ""}).items()
                if all(self._contradicts(route, other, command + ending, folder) for ending in endings)
            }
            for command, words in stopped.items():
                # The project's rule comes first, so a pack's wrapper never gets the calls that it takes.
                is_never_reached = route["pack"] and words and self.stops(other, words, folder)
                if not is_never_reached or len(stopped) == len(words_by_command):
                    return command
        return ""

    def _contradicts(self, route: Route, other: Route, command: str, folder: str) -> bool:
        if other["pack"] and catches(other, command):
            return True  # The project's files may excuse it here, but the lint would still object.
        # A rule that only adds a flag can be obeyed together with the first one.
        if only_adds(other) and not route["pack"] and not other["pack"]:
            return False
        return self.stops(other, command, folder)


def only_adds(route: Route) -> bool:
    """Return whether a rule keeps the matched command, and only adds a flag, a variable or a wrapper."""
    commands = [rung["command"] or "" for rung in better_rungs(route)]
    programs = programs_of(route)
    return bool(commands and programs) and all(
        "{}" in command or any(set(words.split()) <= set(command.split()) for words in programs)
        for command in commands
    )


def _is_in(folder: str, folders: list[str]) -> bool:
    return any(f"{folder}/".startswith(f"{name.rstrip('/')}/") for name in folders)


def _readings(written: Json, folder: str, is_placed: bool) -> Iterator[Json]:
    """Yield the ways to read an example. That of a nested file's rule may take its folder for granted."""
    if not folder or written.get("folder"):
        yield written
        return
    inside = written | {"folder": folder}
    yield inside
    if is_placed or not written.get("passes"):
        yield written
    if not written.get("passes"):
        if "input" in written:
            inside = inside | {"input": {key: _moved(each, folder) for key, each in written["input"].items()}}
        if "files" in written:
            inside = inside | {"files": [f"{folder}/{file}" for file in written["files"]]}
        yield inside


def _moved(value: object, folder: str) -> object:
    if isinstance(value, str) and value.startswith(f"{PROJECT}/"):
        return f"{PROJECT}/{folder}{value.removeprefix(PROJECT)}"
    return value


def _says_the_same(expected: str, got: str, decision: Decision) -> bool:
    """A model can't know when we give a ready command and when we only name it, so either will do."""
    if not decision.tool:
        return expected in got
    expected, got = f"{' '.join(expected.split())} ", f"{got} "
    has_ready_command = bool(decision.arguments.get("command"))
    if expected.strip() == decision.tool or f" {expected}" in f" {got}":
        return True
    if not has_ready_command:
        return f" {got}" in f" {expected}"
    # Nor can it know the flags and the spellings that we use. An operand too many is another matter.
    wanted, given = ([word for word in text.split() if not word.startswith("-")] for text in (expected, got))
    is_same_command = expected.startswith(f"{decision.options[0]['command']} ")
    return is_same_command and len(wanted) == len(given) and wanted[-1:] == given[-1:]


def _why(decision: Decision) -> str:
    skipped = [step["reason"] for step in decision.trace if step["verdict"] == "skipped"]
    return "; ".join(dict.fromkeys(skipped)) or decision.reason


def _is_stopped(decision: Decision) -> bool:
    return decision.action in ("redirect", "ask")


def _as_example(written: Json) -> Example:
    example: Example = validated(Example, written | {"alone": True})
    return example
