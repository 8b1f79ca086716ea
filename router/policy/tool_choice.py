"""Which tool of a rung, other than a shell, can take over a call that a route has matched."""

from __future__ import annotations

from router.base.paths import absolute
from router.base.words import words_of
from router.classify.call import read_input
from router.model.tools import split_tool
from router.policy.decision import Offer, Skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from router.classify.command_line import CommandLine
    from router.classify.matches import Matched
    from router.model.config import Rung, Template, ToolEntry, Translation
    from router.model.tools import Arguments
    from router.policy.job import Job

_SETTINGS = ("pipeline",)


def tool_offers(rung: Rung, found: Matched, job: Job) -> list[Offer]:
    """Best first. Raises Skip."""
    head = _check_alone(found.line, job) if found.line else 0
    offers, reasons = [], []
    for tool in _closest_first(job.tools_on(rung), found.line):
        try:
            offers.append(_offer(tool, rung, found, head, job))
        except Skip as skip:
            reasons.append(skip)
    if not offers:
        raise reasons[0]
    return offers


def _check_alone(line: CommandLine, job: Job) -> int:
    """A tool takes over the whole call. Returns the number of lines that a closing `| head` keeps, or 0."""
    command = line.command
    others = [each for each in job.analysis.commands if each is not command]
    last = (
        others.pop()
        if others
        and others[-1].program == "head"
        and command.stdout is not None
        and others[-1].stdin is command.stdout
        else None
    )
    count = ("".join(last.words).removeprefix("-").removeprefix("n") or "10") if last else "0"
    only_enters = all(each.program == "cd" and each in command.conditions for each in others)
    is_shown = (last or command).stdout is None and count.isascii() and count.isdigit() and len(count) < 9
    settings = [
        name
        for name in command.within
        if name not in _SETTINGS and name != line.argv[0] and name not in line.wrappers
    ]
    is_plain = not (settings or command.assigned or command.stdin or command.odd_streams) and set(
        command.files
    ) <= {"/dev/null"}
    is_literal = not any(word.unknown or (word.glob and not word.startswith("--")) for word in command.words)
    if (
        not (only_enters and is_shown and is_plain and is_literal)
        or job.call.in_background
        or {"sudo", "doas", "xargs"} & set(line.wrappers)
    ):
        raise Skip("can't do the job: the command is part of a longer one, or needs the shell")
    return int(count)


def _asked_words(line: CommandLine | None) -> list[str]:
    return words_of(" ".join([*line.words.split()[1:], *line.operands[:2]])) if line else []


def _closest_first(tools: list[str], line: CommandLine | None) -> list[str]:
    asked = set(_asked_words(line))
    return sorted(tools, key=lambda tool: -len(asked.intersection(words_of(split_tool(tool)[1]))))


def _offer(tool: str, rung: Rung, found: Matched, head: int, job: Job) -> Offer:
    config, entry, line = job.config, job.config.tool(tool), found.line
    if entry["sideEffects"] == "none" and (job.analysis.cloud or job.analysis.local):
        raise Skip("can't do the job: it only reads")
    translations = {line.words: rung["translate"]} if line and rung["translate"] else entry["commands"]
    if line and (offer := _translated(tool, translations, line, head, job)):
        offer.how = rung["how"]
        return offer
    if "*" not in tool and config.canonical(tool) not in rung["tools"] and tool not in rung["tools"]:
        _check_fits_unasked(tool, line, job)
    if (
        job.analysis.local
        and entry["role"] != "editor"
        and config.is_catalogued(tool)
        and not _changes_by_workaround(entry, job)
    ):
        raise Skip("can't do the job: it doesn't make this kind of change")
    task = _task(entry, line, job)
    offer = Offer(tool, task, entry["role"], rung["how"])
    if line is None:
        offer.values = (
            read_input(job.call, config)[1] | _first("path", found.paths) | _first("url", found.urls)
        )
    elif not job.analysis.local:
        offer.values = _operand_values(entry["arguments"].get(task, {}), line, found, job)
    return offer


def _translated(
    tool: str, translations: dict[str, Translation], line: CommandLine, head: int, job: Job
) -> Offer | None:
    """None when nothing is known of this tool and this program. Raises Skip."""
    from router.classify.command_line import read_line

    readings = [
        (reading, translation)
        for words, translation in sorted(translations.items(), key=lambda item: -len(item[0]))
        if (reading := read_line(line.command, words, translation["valued"], translation["stopsAtOperand"]))
    ]
    if not readings:
        if any(words.partition(" ")[0] == line.command.program for words in translations):
            raise Skip("can't do the job: it is for another command of this program")
        return None
    from router.policy.translate import Untranslatable
    from router.policy.translate.to_input import input_for

    reading, translation = readings[0]
    try:
        arguments = input_for(reading, translation, tool, head, job)
    except Untranslatable as doubt:
        raise Skip(f"can't do the job: {doubt}") from None
    if "://" not in arguments.get("url", "://"):
        raise Skip("can't do the job: its address is not a whole URL")
    offer = Offer(tool, acts_as=job.config.tool(tool)["role"])
    offer.values = {"input": arguments}
    return offer


def _check_fits_unasked(tool: str, line: CommandLine | None, job: Job) -> None:
    """A tool that only `mcp__SERVER__*` names must show that it is for this job."""
    config, entry = job.config, job.config.tool(tool)
    if job.route["isForTurn"]:
        return  # the user's prompt has asked for this server, whichever tool fits
    if job.analysis.local:
        fits = entry["role"] == "editor"
    elif line is None:
        proposed = config.tool(job.call.tool)["capabilities"]
        asked = set(words_of(split_tool(job.call.tool)[1]))
        fits = bool(set(proposed) & set(entry["capabilities"])) or asked <= set(words_of(split_tool(tool)[1]))
    else:
        verbs = words_of(" ".join(line.words.split()[1:] or line.operands[:1]))
        is_described = any(
            each["commands"]
            for each in config.tools_by_server.get(config.server_key(split_tool(tool)[0]), {}).values()
        )
        fits = bool(verbs) and not is_described and set(verbs) <= set(words_of(split_tool(tool)[1]))
    if not fits:
        raise Skip("can't do the job: none of the server's tools is known to be for it")


def _changes_by_workaround(entry: ToolEntry, job: Job) -> bool:
    is_change = job.analysis.local[0].action == "change"
    return ("edit-file" if is_change else "create-file") in entry["workarounds"]


def _task(entry: ToolEntry, line: CommandLine | None, job: Job) -> str:
    task = next(iter(entry["arguments"]), "")
    if entry["role"] != "editor":
        return task
    local, proposed = job.analysis.local, read_input(job.call, job.config)[0]
    if local and line:
        proposed = "create-file" if local[0].action == "write" else "edit-file"
    if (local and proposed not in entry["capabilities"]) or (line and not local):
        raise Skip("can't do the job: it doesn't make this kind of change")
    return proposed if proposed in entry["arguments"] or local else task


def _operand_values(template: Template, line: CommandLine, found: Matched, job: Job) -> Arguments:
    """With no translation, a URL or a sole path carries over, unless a flag may change what it means."""
    slots, allowed = list(template.values()), job.route["match"] and job.route["match"]["flags"]
    operands: Sequence[str] = line.operands[1:] or ["."] if "$pattern" in slots else line.operands
    if ("$path" in slots or "$relativePath" in slots) and (not line.operands or len(operands) != 1):
        raise Skip("can't do the job: it doesn't take these operands")
    if line.flags and not allowed:
        return {}
    values = _first("url", found.urls) | _first(
        "path", [absolute(word, line.command.cwd or job.cwd) for word in operands]
    )
    if (
        "$pattern" in slots
        and not line.flags
        and line.operands
        and line.operands[0].replace(" ", "_").isidentifier()
    ):
        values["pattern"] = str(line.operands[0])
    return values


def _first(name: str, items: list[str]) -> Arguments:
    return {name: items[0]} if items else {}
