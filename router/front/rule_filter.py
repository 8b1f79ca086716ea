"""The word test for rules: a cheap look at a call that finds the few rules which it may match.

Like the test for classes in `prefilter`, it may wrongly say that a call matters, but never that it doesn't.
`config.triggers` prepares what it looks for. A command meets only the rules that are filed under its words.
"""

from __future__ import annotations

from router.front.prefilter import may_change_files, sole_command
from router.front.programs import plain_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.analysis import Place
    from router.front.calls import ToolCall
    from router.front.config import Config
    from router.front.disk import BasicDisk
    from router.model.checks import Checks
    from router.model.config import Route, RouteTrigger

# The rules that have no word to be filed under get these two keys, which no command has as words.
ON_PATHS = " paths"
ON_OTHER_CALLS = " others"
# Drops quotes and separates words, for comparing a command with the words of rules.
_PLAIN_WORDS = str.maketrans({**dict.fromkeys("'\"\\"), **dict.fromkeys(";&()`<>=", " "), "|": " | "})
_UNQUOTED = str.maketrans(dict.fromkeys("'\"\\"))
_MARK_WILDCARDS = str.maketrans(dict.fromkeys("?[]{}", "*"))


def candidate_routes(
    call: ToolCall, config: Config, place: Place, disk: BasicDisk
) -> tuple[list[Route], bool]:
    """Return the rules that a call may match, and whether any of them needs its command parsed."""
    filed = config.triggers_by_word
    if not filed:
        return [], False
    unpiped, words = command_words(call.command)
    candidates = [
        (place_in_order, trigger)
        for key in (ON_OTHER_CALLS, *words)
        for place_in_order, trigger in filed.get(key, ())
        if _may_match(trigger, call, unpiped, words)
    ]
    if ON_PATHS in filed:
        candidates += _candidates_on_paths(call, config, place, disk)

    routes = []
    needs_parse = False
    for _, (name, tools, _, kind) in sorted(dict(candidates).items()):
        if not tools or config.covers(tools, call.tool):
            routes.append(config.routes[name])
            needs_parse = needs_parse or kind != "edit"
    return routes, needs_parse


def _may_match(trigger: RouteTrigger, call: ToolCall, unpiped: set[str], words: set[str]) -> bool:
    _, _, programs, kind = trigger
    if kind == "edit":
        # Here `programs` holds parts of file names. A command that writes a file is parsed anyway.
        paths = " ".join([call.path, *call.more_paths])
        return bool(call.command) or any(part in paths for parts in programs for part in parts)
    if not programs:
        return not call.command or kind != "url" or "://" in call.command
    present = unpiped
    if kind == "also after a pipe":
        present = words
    elif kind == "sole command":
        present = unpiped & command_words(sole_command(call.command))[1]
    return bool(call.command) and any(meets(needs, present, words) for needs in programs)


def _candidates_on_paths(
    call: ToolCall, config: Config, place: Place, disk: BasicDisk
) -> list[tuple[int, RouteTrigger]]:
    """Return the rules on paths whose files the call may touch."""
    changed = read = ""  # Each of these is a text that holds the paths.
    patterns: list[str] = []
    if call.command:
        # A link, a glob or a folder above may lead to any file, so a change always needs the parser.
        may_change_any = may_change_files(call.command)
        if not may_change_any and not config.protects_reads:
            return []
        text = call.command.translate(_UNQUOTED)
        read = " ".join([text, place.cwd, disk.real_path(place.cwd)])
        patterns = _names_with_wildcards(text)
    else:
        from router.front.tool_effects import tool_effects  # A command doesn't need it.

        may_change_any = False
        for effect in tool_effects(call, config, place, disk):
            spellings = f" {effect.path} {disk.real_path(effect.path)}"
            if effect.verb == "read":
                read += spellings
            else:
                changed += spellings
            may_change_any = may_change_any or effect.is_deep

    candidates = []
    for place_in_order, trigger in config.triggers_by_word[ON_PATHS]:
        _, _, globs, kind = trigger
        may_read = kind == "changes and reads" and _holds_one(read, patterns, globs)
        if may_change_any or may_read or _holds_one(changed, [], globs):
            candidates.append((place_in_order, trigger))
    return candidates


def _names_with_wildcards(text: str) -> list[str]:
    """Return each name in a command's paths that has a wildcard or braces, with a `*` in their place."""
    if not any(sign in text for sign in "*?[{"):
        return []
    names = []
    for word in text.translate(_PLAIN_WORDS).split():
        has_braces = "{" in word and ("," in word or ".." in word)
        if has_braces or "*" in word or "?" in word or "[" in word[:-1]:
            names += [name for name in word.translate(_MARK_WILDCARDS).split("/") if "*" in name]
    return names


def _holds_one(text: str, patterns: list[str], globs: list[list[str]]) -> bool:
    """Return whether each name of some glob is in the text, or may be spelled by one of the patterns."""
    return bool(text) and any(all(_holds(text, patterns, name) for name in names) for names in globs)


def _holds(text: str, patterns: list[str], name: str) -> bool:
    return literal_part(name) in text or any(_may_overlap(pattern, name) for pattern in patterns)


def literal_part(name: str) -> str:
    """Return the longest text that is in every name which fits a pattern with `*`."""
    return max(name.split("*"), key=len)


def _may_overlap(pattern: str, name: str) -> bool:
    """Return whether some file's name may fit both. The first has a `*`, and the second may have one."""
    start, end = pattern.partition("*")[0], pattern.rpartition("*")[2]
    own_start, own_end = name.partition("*")[0], name.rpartition("*")[2]
    if "$" in start or "$" in end:
        return True
    if "*" not in name:
        return name.startswith(start) and name.endswith(end)
    starts_agree = own_start.startswith(start) or start.startswith(own_start)
    return starts_agree and (own_end.endswith(end) or end.endswith(own_end))


def may_bear_on_checks(command: str, checks: Checks) -> bool:
    """Return False if a command surely runs no check of an `after` rule, and visibly changes no file."""
    words = command_words(command)[1]
    if command.strip() in checks["by_text"] or not words.isdisjoint(checks["programs"]):
        return True
    return any(meets(needs, words, words) for needs in checks["changing_words"]) or may_change_files(command)


def meets(needs: list[str], present: set[str], all_words: set[str]) -> bool:
    """Return whether a command's words meet all the needs, which `config.trigger_words` describes."""
    for need in needs:
        signs = need.split()
        if present.isdisjoint(signs) and not _shows_any(signs, all_words):
            return False
    return True


def _shows_any(signs: list[str], words: set[str]) -> bool:
    for sign in signs:
        kind, text = sign[0], sign[1:]
        if kind == "*" and text in " ".join(words):
            return True
        if kind == "-" and any(word[:1] == "-" and word[1:2] != "-" and text in word for word in words):
            return True
        if kind == "/" and any(word.rstrip("/").endswith(text) for word in words):
            return True
    return False


def command_words(command: str) -> tuple[set[str], set[str]]:
    """Return two sets of a command's words: without those that come right after a pipe, and with them."""
    words = command.replace("\\\n", "").replace("||", ";").replace("$'", "'").translate(_PLAIN_WORDS).split()
    all_words = _with_program_names(set(words))
    if "|" not in all_words:
        return all_words, all_words
    unpiped = {word for before, word in zip(["", *words], words, strict=False) if before != "|"}
    return _with_program_names(unpiped), all_words


def _with_program_names(words: set[str]) -> set[str]:
    """Add the name that a rule knows a program by, such as `pip` for `/usr/bin/pip3` or for `pip@24`."""
    words = words | {word.rpartition("@")[0] for word in words if word.rfind("@") > 0}
    spelled_out = [word for word in words if "/" in word or word[-1].isdigit()]
    return words | {plain_program(word.rpartition("/")[2]) for word in spelled_out}
