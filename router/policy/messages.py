"""What the agent is told: redirects, advice, and the next way to try after a tool has failed.

`decide.py` uses the first two, and the engine the last. A redirect reads as a preference, and stays under
about 80 words.
"""

from __future__ import annotations

from dataclasses import dataclass

from router.front.calls import Arguments, slots_in, split_tool
from router.front.codec import encode
from router.front.events import REDIRECT_OPENING
from router.front.memory import NO_OPTION
from router.front.paths import basename, is_inside
from router.model.credentials import may_hold_credential, messages_in, shows_credential
from router.model.facts import Facts
from router.model.memory import JobRecord, Option
from router.model.sets import FailureKind, Mode
from router.policy.job import Job, Offer
from router.policy.ladder import why_not_again
from router.policy.quotes import citation

DOCS_SECTION = "Dynamic Tool Router"
MAX_FAILED_TOOLS = 3
NO_REWRITE = "# no-rewrite"  # A call with this comment is redirected, so that the agent can then repeat it.
READ_BACK = "The write may have gone through: read it back before any retry."

# The agent is not asked to supply these slots of an argument template.
_OPTIONAL_SLOTS = ("$all", "$count", "$ignoreCase")
# These values hold no text of a command or a file, so a message may always show them.
_HARMLESS_VALUES = ("path", "timeout", "shell", "all", "count", "output", "ignoreCase")
_MAX_VALUE_LENGTH = 4000
_MAX_OTHER_FILES = 4
_REMEDIES: dict[FailureKind, str] = {
    "rate-limit": "Wait before you use it again.",
    "folder-refused": "Its server doesn't work in that folder, so don't try it there again.",
    "auth": "Tell the user to sign in to it again, or to check its key and quota.",
}
_NEEDS: dict[FailureKind, str] = {
    "mistake": "input that {} accepts",
    "transport": "a running server for {}",
    "rate-limit": "a wait for {}",
    "auth": "a new sign-in, key or quota for {}",
    "absent": "access to {}",
    "folder-refused": "access to that folder for {}",
}


@dataclass(eq=False, repr=False)
class RedirectMessage:
    text: str
    shown_tool: str  # The host's own name for the tool that the text names.
    arguments: Arguments  # Those that the text ends with.


def redirect(offer: Offer, job: Job, mode: Mode) -> RedirectMessage:
    """Return the message that stops a call and names the offer's tool."""
    host = job.facts.host
    arguments, missing = _suggested_input(offer, job)
    tool, arguments, hosts_note = host.suggest(offer.tool, arguments, job.call)

    sentences = [f"{REDIRECT_OPENING}{tool} for this: {job.why}.", citation(job.route), offer.how, hosts_note]
    if offer.acts_as == "editor" and _is_unread(job):
        sentences.append("Read the file first.")
    if offer.deferred:
        sentences.append(host.how_to_load(offer.tool))
    if offer.acts_as == "editor":
        sentences.append(_other_files(job))
    if missing and arguments and (offer.values or not offer.how):
        sentences.append(f"Add {', '.join(missing)} to the arguments below.")
    sentences += job.other_rules
    sentences += _what_is_left_undone(offer, job)
    sentences.append(_way_out(offer, mode))
    # The section may leave out a rule that has a source of its own.
    if not job.route["source"] and (instructions_file := host.file_with_section(DOCS_SECTION)):
        sentences.append(f'See "{DOCS_SECTION}" in {instructions_file}.')

    text = _paragraph(sentences)
    if arguments:
        text += f"\nArguments: {encode(arguments, for_people=True)}"
    return RedirectMessage(text, tool, arguments)


def _paragraph(sentences: list[str]) -> str:
    return " ".join(sentence for sentence in sentences if sentence)


def _is_unread(job: Job) -> bool:
    """Return whether an editor has already refused one of the job's files because it was not read."""
    records = job.facts.memory.agent["jobs"]
    return any(records[target]["unread"] for target in job.targets if target in records)


def _other_files(job: Job) -> str:
    """The arguments cover the job's first file. Return a sentence about any others."""
    others = [basename(path) for path in job.paths[1:]]
    if not others:
        return ""
    names = ", ".join(others[:_MAX_OTHER_FILES])
    if len(others) > _MAX_OTHER_FILES:
        names += " and the rest"
    return f"Likewise for {names}."


def _what_is_left_undone(offer: Offer, job: Job) -> list[str]:
    """Tell what the named call leaves undone. An agent that ran a part again would make its edit twice."""
    analysis = job.analysis
    sentences = []
    if analysis.compound:
        sentences.append("None of this command ran.")
        if offer.acts_as == "editor" and analysis.premises:
            if analysis.premises.has_other_parts:
                sentences.append("Make all its edits with the tool, and run its other parts in their order.")
            else:
                sentences.append("Make all its edits with the tool.")
    if offer.tool != job.call.tool and any(command.program == "cd" for command in analysis.commands):
        sentences.append("Your shell stays in the folder that it was in.")
    return sentences


def _way_out(offer: Offer, mode: Mode) -> str:
    if mode == "never":
        return "This rule is firm: repeating your call won't lift it. If you can't go on, tell the user."
    if mode != "strict":
        return "If it doesn't fit, repeat this call and it will go through."
    if offer.frees_nothing:
        return "If it fails, mend the cause or tell the user."
    if offer.command:
        return "If it can't run here, your own call will go through."
    return "If it fails, you will be told the next way."


def can_show(value: object, job: Job) -> bool:
    """Return whether a message may repeat this value of the call, or this text of its file."""
    if not isinstance(value, str):
        return True
    if job.is_private or len(value) > _MAX_VALUE_LENGTH:
        return False
    # A commit's message may well speak of a token, so it is held to the test for prose.
    for command in job.analysis.commands:
        for message in messages_in(command, job.call.command):
            if not shows_credential(message):
                value = value.replace(message, "")
    return not may_hold_credential(value)


def _suggested_input(offer: Offer, job: Job) -> tuple[Arguments, list[str]]:
    """Return the input to suggest, and the names of the arguments that the agent must add to it."""
    if job.withholds_call:
        return {}, []
    if offer.arguments is not None:
        return offer.arguments, []
    values = job.values(offer)
    if job.ready_input:
        return job.ready_input, []
    if "input" in values:  # The job has the tool's own input, which needs no template.
        if all(can_show(value, job) for value in values["input"].values()):
            return values["input"], []
        return {}, []

    values = _values_to_show(values, offer, job)
    template = job.config.tool(offer.tool)["arguments"].get(offer.task, {})
    arguments: Arguments = {}
    missing = []
    for key, slot in template.items():
        if all(name[1:] in values for name in slots_in(slot)):
            arguments[key] = _filled(slot, values)
        elif slot not in _OPTIONAL_SLOTS:
            missing.append(key)
    if not values:
        return {}, missing  # A template's constants are of no use by themselves.
    return arguments, missing


def _values_to_show(known: Arguments, offer: Offer, job: Job) -> Arguments:
    """Return the values that a message may show. For a command that it may not, set `offer.how` instead."""
    values = {
        name: value for name, value in known.items() if name in _HARMLESS_VALUES or can_show(value, job)
    }
    if offer.acts_as == "shell":
        if "command" in values:
            values["command"] = job.for_shell(offer.tool, values["command"])
        elif not offer.how:
            offer.how = job.shell_form(offer.tool, "the same command")
    project = job.facts.place.project
    if "path" in values and is_inside(values["path"], project):
        values["relativePath"] = values["path"][len(project) :].lstrip("/")
    return values


def _filled(template: object, values: Arguments) -> object:
    """Return the template with each `$name` replaced by its value."""
    if isinstance(template, dict):
        return {key: _filled(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [_filled(item, values) for item in template]
    if isinstance(template, str) and template.startswith("$"):
        return values[template[1:]]
    return template


def rewrite_note(swaps: list[tuple[Job, Offer]], command: str) -> str:
    """Return what the agent is told with the result of a call that was rewritten to `command`."""
    sentences = [f"tool-router: your call was rewritten, and this result is that of: `{command}`."]
    for job, offer in swaps:
        rule = job.route["operation"]
        swap = f"The rule {rule} puts `{offer.command}` in place of `{job.program}`"
        if job.route["message"]:
            swap += f": {job.why}"
        sentences.append(f"{swap}.")
        sentences += [citation(job.route), job.note_on(offer)]
    if any(offer.frees_nothing for _, offer in swaps):
        # A refused lease is no leave to force, so we show no way around it.
        sentences.append("If it fails, mend the cause or tell the user.")
    else:
        # The replacement may fail in a way that we can't see, and a plain repeat would be rewritten again.
        sentences.append(f"Only if it can't do the job, send your call again with `{NO_REWRITE}` at its end.")
    return _paragraph(list(dict.fromkeys(sentences)))


def rule_message(job: Job, mode: Mode) -> str:
    """Return the message with which a rule that names no tool stops a call."""
    sentences = [f"tool-router: {job.why}.", citation(job.route), *job.other_rules]
    if job.analysis.compound:
        sentences.append("None of this command ran.")
    if mode != "strict":
        sentences.append("If that doesn't fit, repeat this call and it will go through.")
    return _paragraph(sentences)


def rule_message_as_advice(job: Job) -> str:
    return with_citation(f"tool-router: this call goes ahead, but note: {job.why}.", job)


def with_citation(text: str, job: Job) -> str:
    """Add the project's own sentence to a message, if the job's rule was made from one."""
    return _paragraph([text, citation(job.route)])


def redirect_as_advice(offer: Offer, job: Job) -> str:
    tool = job.facts.host.spell(offer.tool)
    opening = f"tool-router: this call goes ahead, but next time use {tool} for it: {job.why}."
    return _with_instructions(with_citation(opening, job), offer, job)


def rung_advice(offer: Offer, job: Job) -> str:
    """Return the advice of a rung that never redirects."""
    opening = f"this call goes ahead, but {job.facts.host.spell(offer.tool)} can help."
    return _with_instructions(opening, offer, job)


def _with_instructions(opening: str, offer: Offer, job: Job) -> str:
    sentences = [opening, offer.how]
    if offer.deferred:
        sentences.append(job.facts.host.how_to_load(offer.tool))
    return _paragraph(sentences)


def retry_message(tool: str, reason: str) -> str:
    return (
        f"tool-router: {tool} works, but rejected this call ({reason}). "
        "Fix the arguments and try it once more."
    )


def refused_command_message(tool: str, reason: str) -> str:
    return (
        f"tool-router: {tool} won't run this command ({reason}). Your own call will not be redirected again."
    )


def read_first_message(tool: str) -> str:
    return f"tool-router: {tool} works, but needs the file read first. Read it, then {tool} again."


def next_way(
    tool: str,
    kind: FailureKind,
    reason: str,
    may_have_written: bool,
    target: str,
    record: JobRecord,
    facts: Facts,
) -> tuple[str, Option | None]:
    """Return what to tell an agent whose tool has failed at a job, and the option that this names, if any."""
    host = facts.host
    is_built_in = not split_tool(tool)[0]
    sentences = [f"tool-router: {host.spell(tool)} failed ({reason})."]
    if may_have_written:
        sentences.append(READ_BACK)
    if kind in _REMEDIES:
        sentences.append(_REMEDIES[kind])

    option = None
    if len(record["failed"]) >= MAX_FAILED_TOOLS:
        sentences.append(_report_of_failures(record, facts))
    elif record["state"] == "released" and kind == "absent" and is_built_in:
        sentences.append("Your own call will not be redirected again.")
    elif option := _first_usable_option(target, record, facts):
        verb = "Use"
        if kind == "mistake" and is_built_in:
            verb = "Correct the call, or use"
        sentences += [f"{verb} {host.spell(option['tool'])} for this job; it will go through.", option["how"]]
        if facts.roster.health_of(option["tool"], target).deferred:
            sentences.append(host.how_to_load(option["tool"]))
    elif kind == "mistake":
        sentences += ["Unless you can correct the call, no other way is left.", _ask_the_user(record, facts)]
    else:
        sentences += ["No other way is left.", _ask_the_user(record, facts)]
    return _paragraph(sentences), option


def _first_usable_option(target: str, record: JobRecord, facts: Facts) -> Option | None:
    route = facts.config.routes.get(record["route"])
    paths = []
    if record["path"]:
        paths.append(record["path"])
    for option in record["options"]:
        tool = option["tool"]
        if option["step"] in ("ask", "download") or why_not_again(tool, [target], paths, route, facts):
            continue
        if facts.roster.health_of(tool, target).state == "healthy":
            return option
    return None


def _ask_the_user(record: JobRecord, facts: Facts) -> str:
    """Return the sentence that sends the agent to the user, through a tool for questions if it has one."""
    asking = next((option for option in record["options"] if option["step"] == "ask"), NO_OPTION)
    question = asking["how"] or "what to do"
    if asking["tool"]:
        health = facts.roster.health_of(asking["tool"])
        if health.state == "healthy":
            return f"Use {facts.host.spell(health.name)} to ask the user {question}."
    return f"Nobody can be asked now, so stop and report. In the report, ask the user {question}."


def _report_of_failures(record: JobRecord, facts: Facts) -> str:
    tried = []
    needed = []
    for tool, failure in record["failed"].items():
        shown_tool = facts.host.spell(tool)
        tried.append(f"{shown_tool} ({failure['reason']})")
        if failure["kind"] in _NEEDS:
            needed.append(_NEEDS[failure["kind"]].format(shown_tool))
    return (
        f"Three ways have now failed, so report to the user. Tried: {'; '.join(tried)}. "
        f"Needed: {', or '.join(needed)}. This job will not be redirected again."
    )
