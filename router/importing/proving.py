"""Prove a draft: keep each rule and pack that holds in this project, and give a reason for dropping the rest.

Rules are tried one at a time, on top of the config in force and of those that have held so far. Proving runs
no command, and changes no file.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Literal

from router.config.lint import CONFIRM_TOOL, lint_config
from router.config.lint_matches import programs_of, why_it_never_fires, wider_rules
from router.config.origins import Layer
from router.config.packs import Pack, check_pack, shipped_packs
from router.config.rule_text import code
from router.front.calls import BASH
from router.front.codec import Json
from router.front.config import Config
from router.front.errors import UserError
from router.front.hosts.base import Host
from router.hosts.common.setup import OTHER_TOOLS
from router.importing.conflicts import (
    asks_the_same,
    conflict_between,
    firmness,
    may_stop,
    overrules,
    stopped_recommendation,
)
from router.importing.drafts import Draft, Rejected, checked_route, confined_match, drafted_name
from router.importing.history import Imported
from router.importing.named_tasks import missing_from_project
from router.importing.project import Project
from router.importing.quotes import quoted_file, sentences_of
from router.importing.recommended import recommended_commands
from router.importing.sentence_fit import adds_unmentioned_flag, forbidden_replacement, wider_than_sentence
from router.importing.trial import DraftTrial
from router.model.config import Route
from router.reports.examples import run_examples


@dataclass
class Verdict:
    """What has become of one drafted rule or pack."""

    kind: Literal["rule", "pack"]
    name: str
    drafted: Json  # A rule as the draft has it. For a pack this is only {"packs": [NAME]}.
    # A skipped one is no fault of the draft's: the config has it, or the user has decided otherwise.
    outcome: Literal["accepted", "rejected", "skipped"] = "accepted"
    reason: str = ""
    route: Json = field(default_factory=dict)  # An accepted rule, as the config is to have it.
    rank: int = 0  # Accepted ones are written in the order in which they were proved.
    ahead_of: list[str] = field(default_factory=list)  # The wider rules that it must stand before.
    turns_off: dict[str, str] = field(default_factory=dict)  # Rules of packs, each with the reason.
    suggests: str = ""  # The ready command for the first call that an accepted rule stops, if it has one.
    sentences: set[str] = field(default_factory=set)  # The digests of the sentences that state a rule.
    was_removed: bool = False  # The user has removed it since an earlier import.


@dataclass
class ProvingGround:
    """What a draft is proved against."""

    root: str
    project: Project
    host: Host
    layers: list[Layer]
    fitting_packs: Collection[str]
    imported: list[Imported]
    config_with: Callable[[list[Verdict]], Config]  # Returns the config as it would be with these accepted.
    offers_removed: bool  # Whether to offer again what the user has removed. Only a dialogue may.


class _Skipped(Exception):
    """There is nothing to add. The message says why."""


def prove(draft: Draft, setting: ProvingGround) -> list[Verdict]:
    """Return a verdict on each of the draft's routes, in their order, and then on each of its packs."""
    rules = [Verdict("rule", drafted_name(route) or "(no name)", route) for route in draft.routes]
    packs = [Verdict("pack", name, {"packs": [name]}) for name in draft.packs]
    prover = _Prover(setting, draft)
    # Of two drafts that contradict each other, the later one is dropped, and that should be the softer one.
    bans_first = sorted(rules, key=lambda rule: _softness(rule.drafted))
    for verdict in [*bans_first, *packs]:
        prover.decide(verdict)
    return [*rules, *packs]


def _softness(written: Json) -> tuple[bool, bool]:
    is_ban = written.get("mode") in ("never", "strict")
    return not is_ban, is_ban and bool(written.get("preferences"))


class _Prover:
    def __init__(self, setting: ProvingGround, draft: Draft) -> None:
        self._setting = setting
        self._project = setting.project
        self._drafted_sentences = {
            drafted_name(route): sentences_of(route.get("source"), setting.project) for route in draft.routes
        }
        self._recommended = recommended_commands(setting.project)
        self._accepted: list[Verdict] = []
        self._in_force = self._config = setting.config_with([])
        self._users_own = {name for layer in setting.layers for name in layer.routes}
        self._faults = self._faults_of(self._config)

    def decide(self, verdict: Verdict) -> None:
        verdict.rank = len(self._accepted)
        prove_one = {"rule": self._prove_rule, "pack": self._prove_pack}[verdict.kind]
        try:
            self._config = self._check_whole(verdict, prove_one(verdict))
        except _Skipped as reason:
            verdict.outcome, verdict.reason = "skipped", str(reason)
        except Rejected as reason:
            verdict.outcome, verdict.reason = "rejected", str(reason)
        else:
            self._accepted.append(verdict)

    def _config_with(self, verdict: Verdict) -> Config:
        try:
            return self._setting.config_with([*self._accepted, verdict])
        except UserError as error:
            problem = str(error).rpartition(f"routes[{verdict.name}]: ")[2]
            raise Rejected(f"it is not valid: {problem}") from None

    # One rule.

    def _prove_rule(self, verdict: Verdict) -> Config:
        written = verdict.route = checked_route(verdict.drafted)
        file = quoted_file(written["source"], self._project)
        written["source"] = {"file": file.path, "quote": " ".join(written["source"]["quote"].split())}
        is_placed = bool(written["match"].get("folders"))
        written["match"] = confined_match(written["match"], file.folder)
        self._check_not_imported(verdict)

        wanted_name = verdict.name
        verdict.name = written["operation"] = self._free_name(wanted_name)
        try:
            config = self._config_with(verdict)
            self._check_is_new(verdict, config.routes[verdict.name], wanted_name)
            # Rules are tried in their order, so a rule on `uv run` must stand before one on `uv`.
            verdict.ahead_of = wider_rules(config.routes[verdict.name], config)
            if verdict.ahead_of:
                config = self._config_with(verdict)
            self._check_rule(verdict, DraftTrial(config, self._setting.host), file.folder, is_placed)
        except (Rejected, _Skipped):
            verdict.name = wanted_name
            raise
        return config

    def _check_rule(self, verdict: Verdict, trial: DraftTrial, file_folder: str, is_placed: bool) -> None:
        route = trial.config.routes[verdict.name]
        assert route["match"]
        if reason := why_it_never_fires(route, trial.config):
            raise Rejected(f"it can never fire: {reason}")
        folder = next((name for name in route["match"]["folders"] if "*" not in name), file_folder)
        folder = folder.strip("/")
        self._check_named_tasks(route, folder)
        verdict.route["examples"] = [
            trial.proved_example(route, example, folder, is_placed) for example in verdict.route["examples"]
        ]
        stopped = next(example for example in verdict.route["examples"] if not example.get("passes"))
        verdict.suggests = trial.ready_command(route, stopped)
        quote = verdict.route["source"]["quote"]
        for each in self._recommended:
            if not may_stop(route, each, quote) and trial.stops(route, each.command, each.folder):
                raise Rejected(f"it stops {code(each.command)}, which {each.file} recommends")
        misfit = (
            wider_than_sentence(route, quote)
            or forbidden_replacement(route, self._project, self._recommended)
            or adds_unmentioned_flag(route, quote, trial, folder)
        )
        if misfit:
            raise Rejected(misfit)
        for other in trial.config.routes.values():
            if other is not route and (conflict := conflict_between(route, other, trial)):
                if not other["pack"] or other["operation"] in self._users_own:
                    raise Rejected(f"it contradicts another rule: {conflict}")
                verdict.turns_off[other["operation"]] = conflict
            elif other["operation"] not in self._users_own and (reason := overrules(route, other)):
                verdict.turns_off[other["operation"]] = reason

    def _free_name(self, name: str) -> str:
        """A route with the name of a pack's route would merge with that, once the pack is turned on."""
        of_packs = {route["operation"] for pack in shipped_packs().values() for route in pack.routes}
        while name in of_packs or name in self._config.routes or name in self._users_own:
            name = f"project-{name}"
        return name

    def _check_not_imported(self, verdict: Verdict) -> None:
        """Skip a rule whose sentence has been imported, whatever the user has since done to that rule."""
        sentences = verdict.sentences = sentences_of(verdict.route["source"], self._project)
        # One sentence may state several rules. Those that the draft has under their own names are not this.
        siblings = {name for name, own in self._drafted_sentences.items() if own & sentences} - {verdict.name}
        routes = self._in_force.routes
        known = [(name, sentences_of(route["source"], self._project)) for name, route in routes.items()]
        known += [(each.name, set(each.sentences)) for each in self._setting.imported]
        names = [name for name, own in known if own & sentences and name not in siblings]
        for name in names:
            if name in routes:
                raise _Skipped(f"its sentence is already the rule {name}")
        if names:
            self._note_removed(verdict)

    def _note_removed(self, verdict: Verdict) -> None:
        verdict.was_removed = True
        if not self._setting.offers_removed:
            raise _Skipped("you removed it after an earlier import; to get it back, choose it in a terminal")

    def _check_is_new(self, verdict: Verdict, route: Route, wanted_name: str) -> None:
        for name, other in self._config.routes.items():
            if not asks_the_same(route, other):
                continue
            is_users = name in self._users_own
            if firmness(route) == firmness(other):
                for twin in self._accepted:
                    if twin.name == name:
                        # This sentence must not bring the rule back once the user has changed it.
                        twin.sentences |= verdict.sentences
                raise _Skipped(f"the rule {name} already says this")
            if is_users:
                change = f"`tool-router set-mode {firmness(route)} {name}` changes that"
                raise _Skipped(f"your rule {name} is the same, apart from its mode; {change}")
            if not other["pack"]:
                raise Rejected(f"it contradicts another rule: {name} gives the same calls another mode")
        taken = self._config.routes.get(wanted_name)
        if taken and not taken["pack"]:
            raise Rejected(f"a draft can't replace the rule {wanted_name}, so it needs another name")

    def _check_named_tasks(self, route: Route, folder: str) -> None:
        for text in [route["after"], *(rung["command"] or "" for rung in route["preferences"])]:
            command = text.replace("{}", next(iter(programs_of(route)), ""))
            # A nested file may well speak of a task in the project's root.
            missing, in_root = (
                missing_from_project(command, start, self._setting.root, self._project, self._config)
                for start in (folder, "")
            )
            if missing and in_root:
                raise Rejected(
                    f"it names {code(missing)}, but the project has no such script, target or task"
                )

    # One pack.

    def _prove_pack(self, verdict: Verdict) -> Config:
        name = verdict.name
        try:
            check_pack(name)
        except UserError as error:
            raise Rejected(f"{error}; {error.hint}") from None
        if name in self._config.packs:
            raise _Skipped("the pack is on already")
        if any(name in layer.packs_off for layer in self._setting.layers):
            raise _Skipped("you have turned the pack off")
        if any((entry.kind, entry.name) == ("pack", name) for entry in self._setting.imported):
            self._note_removed(verdict)
        if name not in self._setting.fitting_packs and not self._asks_for(shipped_packs()[name]):
            raise Rejected(f"nothing shows that the pack fits this project; `add-pack {name}` turns it on")

        trial = DraftTrial(self._config_with(verdict), self._setting.host)
        routes = [route for route in trial.config.routes.values() if route["pack"] == name]
        for route in routes:
            if route["mode"] == "off" or route["operation"] in self._users_own:
                continue
            if reason := self._why_turned_off(route, trial):
                verdict.turns_off[route["operation"]] = reason
        if len(verdict.turns_off) == len(routes):
            reason = next(iter(verdict.turns_off.values()))
            raise Rejected(f"every rule of the pack goes against the project's words: {reason}")
        return trial.config

    def _asks_for(self, pack: Pack) -> bool:
        """Return whether the instructions name what a pack prefers, where no file could show that it fits."""
        if pack.signs.files or pack.signs.servers or (pack.signs.manager and self._project.lockfiles):
            return False
        rungs = [rung for route in pack.routes for rung in route["preferences"]]
        names = {(rung["command"] or rung["tool"]).split()[0] for rung in rungs} - {BASH}
        words = {word for file in self._project.instructions for word in re.findall(r"\w+", file.text)}
        return not names.isdisjoint(words) or ("rg" in names and "ripgrep" in words)

    def _why_turned_off(self, route: Route, trial: DraftTrial) -> str:
        for other in trial.config.routes.values():
            if not other["pack"] and (
                conflict := conflict_between(other, route, trial) or overrules(other, route)
            ):
                return conflict
        if reason := stopped_recommendation(route, self._recommended, trial):
            return reason
        for other in trial.config.routes.values():
            is_rival = other["pack"] not in ("", route["pack"]) and other["mode"] != "off"
            if (
                is_rival
                and trial.stopped_replacement(route, other)
                and trial.stopped_replacement(other, route)
            ):
                raise Rejected(
                    f"it contradicts the pack {other['pack']}: {conflict_between(route, other, trial)}"
                )
        return ""

    # The config as a whole.

    def _check_whole(self, verdict: Verdict, config: Config) -> Config:
        """Return the config with the verdict in it. `validate-config` and `test-routes` must stay content."""
        if verdict.turns_off:
            config = self._config_with(verdict)
        for fault in self._faults_of(config):
            if fault in self._faults:
                continue
            if fault.startswith(own_start := f"routes[{verdict.name}]: "):
                raise Rejected(fault.removeprefix(own_start))
            raise Rejected(f"it contradicts another rule: {fault}")
        return config

    def _faults_of(self, config: Config) -> list[str]:
        # A project may name an MCP tool that we don't know.
        # Its rule then holds for an agent that has the tool.
        findings = lint_config(config, {}, OTHER_TOOLS)
        faults = [finding.problem for finding in findings if finding.fix != CONFIRM_TOOL]
        for result in run_examples(config, self._setting.host, self._users_own):
            if not result["ok"]:
                faults.append(f"the example {code(result['call'])} of {result['route']} would miss")
        return faults


def redraft(verdicts: list[Verdict], first: Draft, second: Draft) -> tuple[Draft, list[Verdict]]:
    """Join what has held of a first draft with the agent's second one.

    Return the draft to prove, and the rejections that the agent has not taken up, which still stand.
    """
    kept = [verdict for verdict in verdicts if verdict.outcome != "rejected"]
    routes = [verdict.drafted for verdict in kept if verdict.kind == "rule"]
    names = {drafted_name(route) for route in routes}
    routes += [route for route in second.routes if drafted_name(route) not in names]
    packs = list(
        dict.fromkeys([*(verdict.name for verdict in kept if verdict.kind == "pack"), *second.packs])
    )
    unenforceable = first.unenforceable + [
        entry
        for entry in second.unenforceable
        if entry["source"] not in [known["source"] for known in first.unenforceable]
    ]
    taken_up = {*map(drafted_name, second.routes), *second.packs}
    standing = [each for each in verdicts if each.outcome == "rejected" and each.name not in taken_up]
    ignored = list(dict.fromkeys([*first.ignored, *second.ignored]))
    return replace(first, routes=routes, packs=packs, unenforceable=unenforceable, ignored=ignored), standing
