"""What a prompt is told unasked: the steps of a recipe that it calls for, and a tool that is not loaded."""

from __future__ import annotations

from collections.abc import Callable

from router.assist.architect import PlanStep, steps_of
from router.assist.keywords import asks_for, sentences_of, without_mentions
from router.assist.search import ToolSearch, is_special
from router.base.codec import digest
from router.engine.dry_run import looking_ahead
from router.engine.facts import LiveFacts
from router.policy.job import shell_quoted
from router.policy.samples import may_name

MAX_CHARACTERS = 600
_MAX_SENTENCES = 6
# An unasked suggestion must account for more of a request than an answer to select-tool.
_LEAST_SHARE, _LEAST_SHARE_TO_CHANGE, _LEAST_WORDS = 0.5, 0.75, 2
_AS_GOOD = 0.8  # of the best score


def advice_for_prompt(prompt: str, live: LiveFacts) -> dict[str, str]:
    """Each piece by the name under which it is given once a session. Together they keep to the limit."""
    config, facts = live.config, looking_ahead(live)
    phrases = {
        name: max(
            (len(each.split()) for each in config.recipes[name]["intents"] if asks_for(each, prompt)),
            default=0,
        )
        for name in config.own_recipes
    }
    # Reversed, so that in a tie the stronger layer's recipe, which comes later, wins.
    recipe = max(reversed(phrases), key=phrases.__getitem__, default="")
    advice, plan = {}, ""
    if recipe and phrases[recipe] and (steps := steps_of(recipe, facts)):
        plan = _plan_text(recipe, steps, facts.host.spell)
        advice[f"plan:{digest(plan)}"] = plan
    tool = _unloaded_tool(prompt, facts) if config.prompt_routing["trigger"] != "explicit" else ""
    hint = f"tool-router: {facts.host.spell(tool)} fits this request. {facts.host.how_to_load(tool)}"
    if tool and len(f"{plan}\n{hint}") <= MAX_CHARACTERS:
        advice[f"tool:{tool}"] = hint
    return advice


def _unloaded_tool(prompt: str, facts: LiveFacts) -> str:
    if not facts.roster.mcp_tools():
        return ""
    search = ToolSearch(facts)
    for sentence in sentences_of(without_mentions(prompt))[:_MAX_SENTENCES]:
        found = search.find(sentence)
        if not found:
            continue
        best = found[0]
        least = _LEAST_SHARE if best.is_read_only else _LEAST_SHARE_TO_CHANGE
        if best.share < least or len(best.words) < _LEAST_WORDS:
            continue
        rivals = (each.tool for each in found if each.score >= _AS_GOOD * best.score)
        is_news = facts.roster.health_of(best.tool).deferred and all(
            is_special(tool, facts.config) for tool in rivals
        )
        if is_news and may_name(best.tool, facts):
            return best.tool
    return ""


def _plan_text(recipe: str, steps: list[PlanStep], spell: Callable[[str], str]) -> str:
    """Only whole steps are left out, since half of one could say the opposite."""
    head = f'tool-router: the recipe "{recipe}" fits this request.'
    lines = [f"{number}. {_in_words(step, spell)}" for number, step in enumerate(steps, 1)]
    text = "\n".join([head, *lines])
    while len(text) > MAX_CHARACTERS and lines:
        lines.pop()
        rest = (
            f"For steps {len(lines) + 1} to {len(steps)}, run `tool-router plan-task {shell_quoted(recipe)}`."
        )
        text = "\n".join([head, *lines, rest])
    return text


def _in_words(step: PlanStep, spell: Callable[[str], str]) -> str:
    if "steps" in step:
        is_parallel = step["kind"] == "parallel"
        inner = ("; " if is_parallel else "; then ").join(_in_words(each, spell) for each in step["steps"])
        text = f"together ({inner})" if is_parallel else f"({inner})"
    else:
        purpose = step["why"] or step.get("task") or ""
        text = f"{spell(step['tool'])}: {purpose}" if step["tool"] else purpose
    text = f"if {step['when']}, {text}" if "when" in step else text
    return f"{text}, repeated until {step['until']}" if "until" in step else text
