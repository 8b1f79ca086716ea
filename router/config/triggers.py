"""Sum up each rule's match in a trigger, by which `front.rule_filter` rules out most calls at a glance."""

from router.config.trigger_words import needs_of
from router.front.config import FIRM_MODES, Config
from router.front.rule_filter import ON_OTHER_CALLS, ON_PATHS, literal_part
from router.model.config import Match, Route, RouteTrigger


def trigger_sections(routes: list[Route], config: Config) -> dict[str, object]:
    """Return the config's sections for the word test. `routes` are in the order in which they are tried."""
    triggers = [_trigger_of(route, route["match"], config) for route in routes if route["match"]]
    by_word: dict[str, list[tuple[int, RouteTrigger]]] = {}
    for place, trigger in enumerate(triggers):
        for key, part in _filed_parts(trigger).items():
            by_word.setdefault(key, []).append((place, part))
    return {
        "triggers": triggers,
        "triggers_by_word": by_word,
        "protects_reads": any(kind == "changes and reads" for *_, kind in triggers),
    }


def _filed_parts(trigger: RouteTrigger) -> dict[str, RouteTrigger]:
    """Return a trigger for each word that one of the rule's commands must have, with just those commands."""
    name, tools, programs, kind = trigger
    if kind in ("changes", "changes and reads"):
        return {ON_PATHS: trigger}
    if kind == "edit" or not programs:
        return {ON_OTHER_CALLS: trigger}
    filed: dict[str, RouteTrigger] = {}
    for needs in programs:
        for word in _words_to_file_under(needs):
            filed.setdefault(word, (name, tools, [], kind))[2].append(needs)
    return filed


def _words_to_file_under(needs: list[str]) -> list[str]:
    """Take the last need that is made of whole words, since `push` is in fewer commands than `git`."""
    for need in reversed(needs):
        signs = need.split()
        if not any(sign.startswith(("*", "-", "/")) for sign in signs):
            return list(dict.fromkeys(signs))
    return [ON_OTHER_CALLS]


def _trigger_of(route: Route, match: Match, config: Config) -> RouteTrigger:
    """Return a match in brief, by which the front rules out most calls without unpacking the route."""
    operation, tools = route["operation"], match["tools"]
    if match["programs"]:
        programs = [needs_of(words, config.flags) for words in match["programs"]]
        has_pipe = any("|" in words for words in match["programs"])
        is_swap = route["preferences"] and not _keeps_program(route, match)
        if not is_swap or route["mode"] in FIRM_MODES or has_pipe:
            return operation, tools, programs, "also after a pipe"
        has_shell = any(config.tool(rung["tool"])["role"] == "shell" for rung in route["preferences"])
        if has_shell or route["after"]:
            return operation, tools, programs, ""
        return operation, tools, programs, "sole command"
    if match["writes"] and match["reads"]:
        return operation, tools, [_names_in(glob) for glob in match["writes"]], "changes and reads"
    if match["writes"] and match["editsOnly"]:
        return operation, tools, [[_part_of_name(glob) for glob in match["writes"]]], "edit"
    if match["writes"]:
        return operation, tools, [_names_in(glob) for glob in match["writes"]], "changes"
    if match["hosts"]:
        return operation, tools, [], "url"
    return operation, tools, [], ""


def _keeps_program(route: Route, match: Match) -> bool:
    """Return whether a rung only changes the command's flags or variables, which holds behind a pipe too."""
    programs = {"{}", *(words.partition(" ")[0] for words in match["programs"])}
    for rung in route["preferences"]:
        words = [word for word in (rung["command"] or "").split() if "=" not in word and word != "env"]
        if programs.intersection(words[:1]):
            return True
    return False


def _part_of_name(glob: str) -> str:
    """Return text that is in the last name of every path which fits the glob."""
    return literal_part(_with_stars(glob.rstrip("/").rpartition("/")[2]))


def _names_in(glob: str) -> list[str]:
    """Return those names of a glob that have some literal text, with `*` as their only wildcard."""
    names = glob.removeprefix("~/").rpartition("../")[2].split("/")
    return [name for name in map(_with_stars, names) if literal_part(name)]


def _with_stars(name: str) -> str:
    if "[" in name or not name.strip("."):
        return "*"
    return name.replace("?", "*")
