"""Picks the tools of a rung, other than a shell, that can take over a call which a rule has matched.

`MatchedJob` uses this. A tool with a translation for the command gets complete arguments. Any other tool
gets only those that are sure, such as a URL or a sole path.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.front.calls import Arguments, split_tool
from router.front.classify.command_line import CommandLine, read_for
from router.front.classify.matches import Matched
from router.front.paths import absolute
from router.front.shell.command import Command
from router.front.words import words_of
from router.policy.job import Job, Offer, Skip, cannot
from router.rules.tool_inputs import input_for
from router.rules.translator import Refusal, is_number

if TYPE_CHECKING:
    from router.model.config import Rung, Template, ToolEntry, Translation

_NEEDS_SHELL = "the command is part of a longer one, or needs the shell"
_OTHER_CHANGE = "it doesn't make this kind of change"
_HEAD_LINES = 10  # What `head` keeps when it is given no number.


def tool_offers(rung: Rung, matched: Matched, job: Job) -> list[Offer]:
    """Return an offer for each of the rung's tools that can do the job, best first, or raise Skip."""
    tools = job.tools_on(rung)
    head = 0
    if matched.line:
        head = _lines_kept(matched.line, job)
        tools = _closest_first(tools, matched.line)
    offers, reasons = [], []
    for tool in tools:
        try:
            offers.append(_offer(tool, rung, matched, head, job))
        except Skip as skip:
            reasons.append(skip)
    if not offers:
        raise reasons[0]
    return offers


def _lines_kept(line: CommandLine, job: Job) -> int:
    """Return the number of lines that a closing `| head` keeps, or 0 if the call has none.

    A tool takes over the whole call, so this raises Skip if the call does anything else but enter a folder.
    """
    command = line.command
    others = [other for other in job.analysis.commands if other is not command]
    output = command.stdout
    count = "0"
    if output is not None and others and others[-1].program == "head" and others[-1].stdin is output:
        head = others.pop()
        output = head.stdout
        count = "".join(head.words).removeprefix("-").removeprefix("n") or str(_HEAD_LINES)
    only_enters = all(other.program == "cd" and other in command.conditions for other in others)
    is_shown = output is None and is_number(count, most_digits=8)
    if not only_enters or not is_shown or job.call.in_background or _needs_shell(line, command):
        raise cannot(_NEEDS_SHELL)
    return int(count)


def _needs_shell(line: CommandLine, command: Command) -> bool:
    """Return whether the command depends on what only a shell gives it, such as a variable or a redirect."""
    if set(command.within) - {"pipeline", line.argv[0], *line.wrappers}:
        return True
    if {"sudo", "doas", "xargs"} & set(line.wrappers):
        return True
    if command.assigned or command.stdin or command.odd_streams or set(command.files) - {"/dev/null"}:
        return True
    return any(word.unknown or (word.glob and not word.startswith("--")) for word in command.words)


def _closest_first(tools: list[str], line: CommandLine) -> list[str]:
    """Sort tools by how many words their names share with the command's verbs and first operands."""
    asked = set(words_of(" ".join([*line.words.split()[1:], *line.operands[:2]])))
    return sorted(tools, key=lambda tool: -len(asked & _words_in_name(tool)))


def _words_in_name(tool: str) -> set[str]:
    return set(words_of(split_tool(tool)[1]))


def _offer(tool: str, rung: Rung, matched: Matched, head: int, job: Job) -> Offer:
    config, line = job.config, matched.line
    entry = config.tool(tool)
    if entry["sideEffects"] == "none" and (job.analysis.cloud or job.analysis.local):
        raise cannot("it only reads")
    if line and not split_tool(tool)[0]:
        # The ladder checks this too, but only after a translation, which may read every file of a search.
        health = job.facts.roster.health_of(tool)
        if health.state != "healthy":
            raise Skip(f"{health.state}: {health.reason}")
    if line:
        translations = entry["commands"]
        if rung["translate"]:
            translations = {line.words: rung["translations"].get(line.words, rung["translate"])}
        arguments = _translated_input(tool, translations, line, head, job)
        if arguments is not None:
            return Offer(tool, acts_as=entry["role"], how=rung["how"], values={"input": arguments})

    is_named = "*" in tool or tool in rung["tools"] or config.canonical(tool) in rung["tools"]
    if not is_named and not _is_for_job(tool, line, job):
        raise cannot("none of the server's tools is known to be for it")
    if job.analysis.local and config.is_catalogued(tool) and not _can_change_files(entry, job):
        raise cannot(_OTHER_CHANGE)
    task = _task(entry, line, job)
    offer = Offer(tool, task, entry["role"], rung["how"])
    if line is None:
        offer.values = job.call.values | _first_of(path=matched.paths, url=matched.urls)
    elif not job.analysis.local:
        offer.values = _operand_values(entry["arguments"].get(task, {}), line, matched.urls, job)
    return offer


def _translated_input(
    tool: str, translations: dict[str, Translation], line: CommandLine, head: int, job: Job
) -> Arguments | None:
    """Return the tool's input, or None if it has no translation for this program. Raises Skip."""
    # The longest words come first, so that `git diff --staged` wins over `git diff`.
    for words in sorted(translations, key=len, reverse=True):
        translation = translations[words]
        reading = read_for(translation, line.command, words, job.config.flags)
        if reading is None:
            continue
        try:
            arguments = input_for(reading, translation, tool, head, job)
        except Refusal as refusal:
            raise cannot(str(refusal)) from None
        if "url" in arguments and "://" not in arguments["url"]:
            raise cannot("its address is not a whole URL")
        return arguments
    if any(words.partition(" ")[0] == line.command.program for words in translations):
        raise cannot("it is for another command of this program")
    return None


def _is_for_job(tool: str, line: CommandLine | None, job: Job) -> bool:
    """Return whether a tool that the rung names only as `mcp__SERVER__*` shows that it is for this job."""
    config = job.config
    entry = config.tool(tool)
    if job.route["isForTurn"]:
        return True  # The user's prompt has asked for this server, whichever of its tools fits.
    if job.analysis.local:
        return entry["role"] == "editor"
    if line is None:
        shared = set(config.tool(job.call.tool)["capabilities"]) & set(entry["capabilities"])
        return bool(shared) or _words_in_name(job.call.tool) <= _words_in_name(tool)
    # Where the catalogue says which commands a server's tools are for, a name alone counts for nothing.
    siblings = config.tools_by_server.get(config.server_key(split_tool(tool)[0]), {})
    if any(sibling["commands"] for sibling in siblings.values()):
        return False
    verbs = set(words_of(" ".join(line.words.split()[1:] or line.operands[:1])))
    return bool(verbs) and verbs <= _words_in_name(tool)


def _can_change_files(entry: ToolEntry, job: Job) -> bool:
    if entry["role"] == "editor":
        return True
    if job.analysis.local[0].action == "change":
        return "edit-file" in entry["workarounds"]
    return "create-file" in entry["workarounds"]


def _task(entry: ToolEntry, line: CommandLine | None, job: Job) -> str:
    """Return the task whose argument template the tool is to be called with. Raises Skip."""
    first_task = next(iter(entry["arguments"]), "")
    if entry["role"] != "editor":
        return first_task
    changes = job.analysis.local
    if line is None:
        proposed = job.call.task
    elif not changes:
        raise cannot(_OTHER_CHANGE)
    elif changes[0].action == "write":
        proposed = "create-file"
    else:
        proposed = "edit-file"
    if changes and proposed not in entry["capabilities"]:
        raise cannot(_OTHER_CHANGE)
    if changes or proposed in entry["arguments"]:
        return proposed
    return first_task


def _operand_values(template: Template, line: CommandLine, urls: list[str], job: Job) -> Arguments:
    """With no translation, a URL or a sole path carries over, unless a flag may change what it means."""
    slots = list(template.values())
    paths: list[str] = list(line.operands)
    if "$pattern" in slots:
        paths = paths[1:] or ["."]
    if ("$path" in slots or "$relativePath" in slots) and (not line.operands or len(paths) != 1):
        raise cannot("it doesn't take these operands")
    match = job.route["match"]
    if line.flags and not (match and match["flags"]):
        return {}
    folder = line.command.cwd or job.cwd
    values = _first_of(url=urls, path=[absolute(path, folder) for path in paths])
    if "$pattern" in slots and line.operands and not line.flags:
        pattern = str(line.operands[0])
        if pattern.replace(" ", "_").isidentifier():  # Every program reads plain words alike.
            values["pattern"] = pattern
    return values


def _first_of(**lists: list[str]) -> Arguments:
    """Return the first item of each list under the list's name, leaving out the empty lists."""
    return {name: items[0] for name, items in lists.items() if items}
