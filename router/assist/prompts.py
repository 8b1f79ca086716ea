"""What the agent is told when the user sends a prompt. The engine calls both public functions here.

`routes_for_prompt` points the agent at the MCP server that the prompt asks for. `advice_for_prompt` gives
the steps of a recipe that the prompt asks for, and names a fitting tool that the agent has not loaded yet.
"""

from __future__ import annotations

from collections.abc import Callable

from router.assist.language import asks_for, calls_on, mentions_topic, sentences_of, without_mentions
from router.assist.plans import PlanStep, best_recipe, steps_of
from router.assist.search import Hit, ToolSearch, does_what_no_built_in_can
from router.facts.dry import looking_ahead
from router.facts.live import LiveFacts
from router.front.calls import as_in_tool_names, split_tool
from router.front.codec import digest
from router.front.config import Config
from router.model.memory import TurnRoute
from router.model.wording import listed
from router.policy.samples import may_name
from router.rules.replacements import shell_quoted

MAX_CHARACTERS = 600
_MAX_SERVERS = 8
_MAX_TOOLS = 3
_MAX_SENTENCES = 6

# A suggestion that nobody asked for must match more of the request's words than an answer to `select-tool`.
# A tool that changes something must match a larger share of them than one that only reads.
_LEAST_WORDS = 2
_LEAST_SHARE_TO_READ = 0.5
_LEAST_SHARE_TO_CHANGE = 0.75
_RIVAL_SHARE_OF_BEST_SCORE = 0.8


def routes_for_prompt(prompt: str, live: LiveFacts) -> tuple[str, list[TurnRoute]]:
    """Return what to tell the agent, and the routes that redirect the servers' programs for this turn."""
    servers = _servers_asked_for(prompt, live.config)
    if not servers:
        return "", []
    facts = looking_ahead(live)
    lines = []
    routes: list[TurnRoute] = []
    for server in servers[:_MAX_SERVERS]:
        known = facts.roster.tools_of(server)
        usable = [tool for tool in known if facts.roster.health_of(tool).state == "healthy"]
        tools = []
        if usable:
            tools = [hit.tool for hit in ToolSearch(facts).find(prompt, among=usable)[:_MAX_TOOLS]]
            advice = _which_tools(tools, split_tool(usable[0])[0], facts.host.spell)
        else:
            all_its_tools = f"mcp__{as_in_tool_names(server)}__*"
            # Only this session can show that a server is absent, because an older list may predate it.
            if known or live.roster.health_of(all_its_tools).state == "unhealthy":
                continue
            advice = f"its tools ({facts.host.spell(all_its_tools)}), if you have them"
        line = f"tool-router: this prompt is for the {server} MCP server. Use {advice}."
        if programs := _programs_of(server, live.config):
            routes.append({"server": server, "programs": programs, "tools": tools})
            line += f" Prefer them to running {listed(programs, 'or')} in a shell."
        lines.append(line)
    return "\n".join(lines), routes


def _servers_asked_for(prompt: str, config: Config) -> list[str]:
    trigger = config.prompt_routing["trigger"]
    keywords = config.prompt_routing["keywords"]
    # A server's own name works as well as its keyword.
    names = {server.lower(): server for server in keywords.values()} | keywords
    servers = [server for word, server in names.items() if trigger == "always-on" or calls_on(word, prompt)]
    if trigger != "explicit":
        for server, topics in config.topics.items():
            if any(mentions_topic(topic, prompt) for topic in topics):
                servers.append(server)
    # A server that was found under several names keeps its first name, in the place of its last.
    unique: dict[str, str] = {}
    for server in servers:
        key = config.server_key(server)
        unique[key] = unique.pop(key, server)
    return list(unique.values())


def _which_tools(best: list[str], server: str, spell: Callable[[str], str]) -> str:
    if best:
        return f"its best-matching tools: {', '.join(map(spell, best))}"
    return f"its tools ({spell(f'mcp__{server}__*')})"


def _programs_of(server: str, config: Config) -> list[str]:
    """Return the names that a server's command-line program may have, if the server has keywords."""
    keywords = [word for word, name in config.prompt_routing["keywords"].items() if name == server]
    if not keywords:
        return []
    return list(dict.fromkeys([*keywords, server]))


def advice_for_prompt(prompt: str, live: LiveFacts) -> dict[str, str]:
    """Return each piece of advice under a key, by which the engine gives it only once in a session.

    Together the pieces stay within MAX_CHARACTERS.
    """
    facts = looking_ahead(live)
    advice = {}
    if plan := _ordered_plan(prompt, facts):
        advice[f"plan:{digest(plan)}"] = plan
    if facts.config.prompt_routing["trigger"] != "explicit" and (tool := _unloaded_tool(prompt, facts)):
        hint = f"tool-router: {facts.host.spell(tool)} fits this request. {facts.host.how_to_load(tool)}"
        if len(f"{plan}\n{hint}") <= MAX_CHARACTERS:
            advice[f"tool:{tool}"] = hint
    return advice


def _ordered_plan(prompt: str, facts: LiveFacts) -> str:
    """Return the steps of the user's own recipe that the prompt asks for, or an empty string."""
    longest_phrases = {}
    for name in facts.config.own_recipes:
        ordered = [phrase for phrase in facts.config.recipes[name]["intents"] if asks_for(phrase, prompt)]
        longest_phrases[name] = max((len(phrase.split()) for phrase in ordered), default=0)
    recipe = best_recipe(longest_phrases)
    if not recipe:
        return ""
    steps = steps_of(recipe, facts)
    if not steps:
        return ""

    opening = f'tool-router: the recipe "{recipe}" fits this request.'
    lines = [f"{number}. {_in_words(step, facts.host.spell)}" for number, step in enumerate(steps, 1)]
    text = "\n".join([opening, *lines])
    # Only whole steps are left out, because half of one could say the opposite.
    while len(text) > MAX_CHARACTERS and lines:
        lines.pop()
        command = f"tool-router plan-task {shell_quoted(recipe)}"
        text = "\n".join([opening, *lines, f"For steps {len(lines) + 1} to {len(steps)}, run `{command}`."])
    return text


def _in_words(step: PlanStep, spell: Callable[[str], str]) -> str:
    if "steps" not in step:
        text = step["why"] or step.get("task") or ""
        if step["tool"]:
            text = f"{spell(step['tool'])}: {text}"
    elif step["kind"] == "parallel":
        text = f"together ({'; '.join(_in_words(inner, spell) for inner in step['steps'])})"
    else:
        text = f"({'; then '.join(_in_words(inner, spell) for inner in step['steps'])})"
    if "when" in step:
        text = f"if {step['when']}, {text}"
    if "until" in step:
        text = f"{text}, repeated until {step['until']}"
    return text


def _unloaded_tool(prompt: str, facts: LiveFacts) -> str:
    """Return a tool that clearly fits a sentence of the prompt and is not loaded yet, or an empty string."""
    if not facts.roster.mcp_tools():
        return ""
    search = ToolSearch(facts)
    for sentence in sentences_of(without_mentions(prompt))[:_MAX_SENTENCES]:
        hits = search.find(sentence)
        if not hits:
            continue
        best = hits[0]
        if not _is_clear_fit(best) or not facts.roster.health_of(best.tool).deferred:
            continue
        rivals = [hit.tool for hit in hits if hit.score >= _RIVAL_SHARE_OF_BEST_SCORE * best.score]
        needs_a_server = all(does_what_no_built_in_can(tool, facts.config) for tool in rivals)
        if needs_a_server and may_name(best.tool, facts):
            return best.tool
    return ""


def _is_clear_fit(hit: Hit) -> bool:
    if len(hit.words) < _LEAST_WORDS:
        return False
    if hit.is_read_only:
        return hit.share >= _LEAST_SHARE_TO_READ
    return hit.share >= _LEAST_SHARE_TO_CHANGE
