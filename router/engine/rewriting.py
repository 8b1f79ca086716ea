"""Turn a redirect into a rewrite, in which the ready command runs in the call's place and costs no turn.

Everything before this treats the mode "rewrite" as "enforce". So whatever keeps a call from being rewritten
leaves it with the redirect that it would have had anyway.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.facts.live import LiveFacts
from router.front.calls import BASH, ToolCall
from router.front.classify.command_line import has_words
from router.front.shell.command import Command
from router.policy import messages
from router.policy.decide import Decision
from router.policy.job import Job, Offer
from router.rules.replacements import commands_in
from router.state.agreements import AGREEING_COMMAND, is_agreed, is_in_repository

if TYPE_CHECKING:
    from router.model.config import Route


def consider_rewrite(call: ToolCall, decision: Decision, facts: LiveFacts) -> None:
    """Note whether a redirect could be a rewrite, and make it one if its rules' mode and the host allow."""
    if decision.action != "redirect" or decision.is_firm or not decision.route:
        return
    reason = _why_not_rewritable(call, decision, facts)
    decision.is_rewritable = not reason
    if not wants_rewrite(facts.config.routes.get(decision.route), facts):
        return
    rewritten = ToolCall(call.tool, decision.arguments, call.id).read(facts.config, facts.place.cwd)
    reason = reason or _why_not_in_session(call, rewritten, decision, facts)
    if reason:
        decision.not_rewritten = reason
        return
    decision.action = "rewrite"
    decision.message = messages.rewrite_note(decision.swaps, rewritten.command)


def wants_rewrite(route: Route | None, facts: LiveFacts) -> bool:
    """Return whether a rule's mode is "rewrite". A built-in route has no command to run, so it never is."""
    if not facts.heeds_rewrite_mode:
        return False
    return bool(route and route["match"]) and facts.context.written_mode(route) == "rewrite"


def needs_agreement(route: Route, facts: LiveFacts) -> bool:
    """Return whether a rule in the mode "rewrite" must wait for the user to agree."""
    folders = facts.request.folders
    is_users_own = route["needsNoAgreement"] and not is_in_repository(folders.user_config, folders)
    return not is_users_own and not is_agreed(route, folders)


def _why_not_rewritable(call: ToolCall, decision: Decision, facts: LiveFacts) -> str:
    """Return why this call must be left to the agent whatever the mode is, or an empty string."""
    if not facts.context.host.abilities.has_plugin:
        return facts.host.obstacle_to_rewriting()
    route = facts.config.routes.get(decision.route)
    if route and route["after"] and not decision.swaps:
        return "the agent should choose when to run the check"
    if not decision.tool:
        return "the rule names no command"
    if call.tool != BASH or decision.tool != BASH:
        return "the rule names another tool"
    if not decision.swaps or "command" not in decision.arguments:
        return "the rule has no complete command for this call"
    if messages.NO_REWRITE in call.command:
        return "the agent has asked for no rewrite"
    swapped = [command for job, _ in decision.swaps for command in job.own_commands()]
    if call.in_background or any("background" in command.within for command in swapped):
        return "the command runs in the background, where we would not see it fail to start"
    for job, offer in decision.swaps:
        if choice := _choice_in(job, offer):
            return f"`{choice}` does more than the call asks for, so the agent should choose it"
    return ""


def _choice_in(job: Job, offer: Offer) -> str:
    """Return the entry of `choices`, such as `uv add`, that the replacement runs and the call doesn't."""

    def choices_in(commands: list[Command]) -> list[str]:
        flags = job.config.flags
        known = job.config.choices
        return [words for words in known if any(has_words(each, words, flags) for each in commands)]

    # Parsing would add to the delay of every rewrite, so we first look for the plain words.
    words = set(offer.command.replace("/", " ").split())
    if not any(words.issuperset(choice.split()) for choice in job.config.choices):
        return ""
    made = choices_in(commands_in(offer.command))
    if made and not choices_in(job.own_commands()):
        return made[0]
    return ""


def _why_not_in_session(call: ToolCall, rewritten: ToolCall, decision: Decision, facts: LiveFacts) -> str:
    """Return what keeps this session from rewriting a call that could be rewritten, or an empty string."""
    # One ready command may hold the swaps of several rules, and each of them must be allowed to rewrite.
    routes = [job.route for job, _ in decision.swaps]
    for route in routes:
        if not wants_rewrite(route, facts):
            return f"the rule {route['operation']} changes the call too, and its mode is not rewrite"
    if obstacle := facts.host.obstacle_to_rewriting():
        return obstacle
    for route in routes:
        if needs_agreement(route, facts):
            decision.notice = (
                f"tool-router: the rule {route['operation']} can rewrite calls, at no cost of a turn, once "
                f"you agree to it as it stands. To see it and agree, run `{AGREEING_COMMAND}`."
            )
            return f"you have not agreed to the rule {route['operation']} as it stands"
    return facts.host.verdict_against_rewrite(call, rewritten)
