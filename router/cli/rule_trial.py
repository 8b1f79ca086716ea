"""Try a new rule out: find its two examples, and show the user what the agent would be told about them."""

from __future__ import annotations

from pathlib import Path

from router.cli.context import Workspace
from router.cli.output import say, warn
from router.cli.rule_options import never_fires
from router.config.rule_text import is_firm
from router.config.schema import validated
from router.engine.judging import judge
from router.facts.dry import DryFacts
from router.front.codec import Json
from router.front.config import Config
from router.front.request import Caller
from router.model.config import Example, Route
from router.policy.decide import Decision, decide
from router.reports.examples import PretendProject, shown_call, suggestion_in
from router.reports.rule_samples import calls_to_pass, calls_to_stop


class RuleTrial:
    """Tries sample calls against one rule of a config, with no other rule in the way."""

    def __init__(self, route: Route, config: Config, workspace: Workspace) -> None:
        assert route["match"]
        self._route = route
        self._match = route["match"]
        self._config = config
        self._workspace = workspace
        self._project = PretendProject(config, workspace.host)
        self.breaking, self._is_stopped = self._find_breaking()
        self.passing = self._find_passing()

    def examples(self) -> list[Json]:
        """Return the examples as the config writes them. No rule that is added later can make them fail."""
        examples = []
        if self._is_stopped:
            decision = self._project.judge(self._route, _as_example(self.breaking))
            outcome: Json = {"stops": True}
            if decision.tool and not decision.is_firm and not self._route["after"]:
                outcome = {"suggests": suggestion_in(decision, self._config)}
            examples.append(self.breaking | outcome | {"alone": True})
        if self.passing:
            examples.append(self.passing | {"passes": True, "alone": True})
        return examples

    def _find_breaking(self) -> tuple[Json, bool]:
        """Return a call that fits the rule, and whether it is stopped. Raise UserError if none fits.

        A call that fits may still pass here, as when its replacement depends on the project's real files.
        """
        samples = calls_to_stop(self._match, self._config, self._workspace.folders.project)
        fitting = [call for call in samples if self._project.fits(self._route, _as_example(call))]
        if not fitting and self._match["writes"] and self._match["programs"] and not self._match["reads"]:
            raise never_fires(
                "that command is not known to change those files", "if it reads them, add --reads"
            )
        if not fitting:
            raise never_fires(
                "no call fits all that it asks for",
                "give the command as the agent would run it, and check --except, --branch, --in and --path",
            )
        for call in fitting:
            if self._stops(call):
                return call, True
        if is_firm(self._route) or not self._route["preferences"]:
            raise never_fires("every call that fits it also obeys it", "check --use and --after")
        return fitting[0], False

    def _find_passing(self) -> Json:
        project = self._workspace.folders.project
        near_calls = calls_to_pass(self._route, self._match, self.breaking, self._config, project)
        return next((call for call in near_calls if not self._stops(call)), {})

    def _stops(self, call: Json) -> bool:
        return self._project.judge(self._route, _as_example(call)).action != "pass"

    def show(self) -> None:
        """Print both calls, each with its answer."""
        say(f"\n{shown_call(_as_example(self.breaking))}", "bold")
        say(self._answer_to_breaking())
        if self.passing:
            say(f"\n{shown_call(_as_example(self.passing))}", "bold")
            say(self._answer_to_passing())

    def _answer_to_breaking(self) -> str:
        example = _as_example(self.breaking)
        mode = self._config.mode_of(self._route)
        if mode in ("off", "shadow"):
            return f"It passes for now: the mode is {mode}."
        pretended = self._project.judge(self._route, example)
        told = _told(pretended)
        if mode == "advise":
            told = pretended.as_advice
        # The real project need not be on the example's branch, or have its file.
        if self._is_stopped and (example["branch"] or self._match["files"] != "any"):
            return told

        call = self._project.call_of(example)
        facts = self._real_facts(example)
        decision = judge(call, facts)
        skips = [step["reason"] for step in decision.trace if step["verdict"] == "skipped"]
        if decision.is_firm and self._route["after"] and skips:
            warn(
                f"the check can't run from the project's root: {skips[0]}",
                'if it belongs to one folder, give it as --after "cd FOLDER && CHECK"',
            )
        if decision.message:
            return _told(decision)
        # Another rule may have been the last to pass the call, so we gather every rule's reasons.
        _, jobs = facts.find_jobs(call)
        steps = [step for job in jobs for step in decide(job).trace]
        skipped = "; ".join(dict.fromkeys(step["reason"] for step in steps if step["verdict"] == "skipped"))
        answer = f"It passes for now: {skipped or decision.reason or 'no route covers it'}."
        if self._is_stopped:
            answer += f"\nOtherwise the agent would be told: {told}"
        return answer

    def _answer_to_passing(self) -> str:
        example = _as_example(self.passing)
        if not example["branch"]:
            decision = judge(self._project.call_of(example), self._real_facts(example))
            if decision.action != "pass" and decision.route != self._route["operation"]:
                return f"This rule lets it pass, though the route {decision.route} doesn't."
        return "It passes, and the agent is told nothing."

    def _real_facts(self, example: Example) -> DryFacts:
        workspace = self._workspace
        caller = Caller(cwd=str(Path(workspace.folders.project, example["folder"])))
        facts = workspace.facts_under(self._config, caller)
        # The sample's file doesn't exist, and a tool that reads files would be named only for one that does.
        facts.sees_files = all(rung["command"] for rung in self._route["preferences"])
        return facts


def _as_example(call: Json) -> Example:
    """Return a sample call as an example that is tried alone. What it expects is not looked at."""
    example: Example = validated(Example, call | {"passes": True, "alone": True})
    return example


def _told(decision: Decision) -> str:
    if decision.action == "ask":
        return f"You are asked, with these words: {decision.message}"
    if decision.action == "rewrite":
        return f"It is rewritten, and the agent is told with the result: {decision.message}"
    return decision.message
