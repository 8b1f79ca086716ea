"""What the agent is told. A redirect reads as a preference and stays under about 80 words."""

from __future__ import annotations

from router.base.codec import encode
from router.base.credentials import may_hold_credential
from router.base.paths import basename, is_inside
from router.model.kinds import REDIRECT_OPENING
from router.model.tools import slots_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.sets import Mode
    from router.model.tools import Arguments
    from router.policy.decision import Offer
    from router.policy.facts import Facts
    from router.policy.job import Job

DOCS_SECTION = "Dynamic Tool Router"
_OPTIONAL = ("$all", "$count", "$ignoreCase")
_OUR_OWN = ("path", "timeout", "shell", "all", "count", "output", "ignoreCase")
_MAX_VALUE = 4000
_MAX_OTHER_FILES = 4


def redirect(offer: Offer, job: Job, mode: Mode) -> tuple[str, str, Arguments]:
    """The message, the host's name for the tool in it, and the arguments that it ends with."""
    arguments, missing = _arguments(offer, job)
    tool, arguments, note = job.facts.host.suggest(offer.tool, arguments, job.call)
    docs = job.facts.host.file_with_section(DOCS_SECTION)
    way_out = "If it doesn't fit, repeat this call and it will go through."
    if mode == "strict" and offer.command:
        way_out = "If it can't run here, your own call will go through."
    elif mode == "strict":
        way_out = "If it fails, you will be told the next way."
    sentences = [
        f"{REDIRECT_OPENING}{tool} for this: {job.why}.",
        offer.how,
        note,
        _read_first(offer, job),
        loading(offer.tool, offer.deferred, job.facts),
        _other_files(offer, job),
        f"Add {', '.join(missing)} to the arguments below."
        if missing and arguments and (offer.values or not offer.how)
        else "",
        _other_parts(offer, job),
        way_out,
        f'See "{DOCS_SECTION}" in {docs}.' if docs else "",
    ]
    text = " ".join(filter(None, sentences))
    return f"{text}\nArguments: {encode(arguments, for_people=True)}" if arguments else text, tool, arguments


def rule_message(job: Job, mode: Mode) -> tuple[str, str]:
    """A rule's own message: to stop the call with, and as advice."""
    unrun = " None of this command ran." if job.analysis.compound else ""
    way_out = "" if mode == "strict" else " If that doesn't fit, repeat this call and it will go through."
    return (
        f"tool-router: {job.why}.{unrun}{way_out}",
        f"tool-router: this call goes ahead, but note: {job.why}.",
    )


def advice(offer: Offer, job: Job) -> str:
    tool = job.facts.host.spell(offer.tool)
    opening = f"tool-router: this call goes ahead, but next time use {tool} for it: {job.why}."
    return _with_how(opening, offer, job)


def rung_advice(offer: Offer, job: Job) -> str:
    opening = f"this call goes ahead, but {job.facts.host.spell(offer.tool)} can help."
    return _with_how(opening, offer, job)


def _with_how(opening: str, offer: Offer, job: Job) -> str:
    sentences = [opening, offer.how, loading(offer.tool, offer.deferred, job.facts)]
    return " ".join(filter(None, sentences))


def loading(tool: str, deferred: bool, facts: Facts) -> str:
    return facts.host.how_to_load(tool) if deferred else ""


def _read_first(offer: Offer, job: Job) -> str:
    records = [job.facts.memory.agent["jobs"].get(target) for target in job.targets]
    is_unread = offer.acts_as == "editor" and any(record and record["unread"] for record in records)
    return "Read the file first." if is_unread else ""


def _other_parts(offer: Offer, job: Job) -> str:
    """What the named call leaves undone. An agent that ran a part again would make its edit twice."""
    analysis = job.analysis
    sentences = ["None of this command ran."] if analysis.compound else []
    if offer.acts_as == "editor" and analysis.premises and analysis.compound:
        sentences.append(
            "Make all its edits with the tool"
            + (", and run its other parts in their order." if analysis.premises.has_other_parts else ".")
        )
    if offer.tool != job.call.tool and any(part.program == "cd" for part in analysis.commands):
        sentences.append("Your shell stays in the folder that it was in.")
    return " ".join(sentences)


def _other_files(offer: Offer, job: Job) -> str:
    others = [basename(path) for path in job.paths[1:]] if offer.acts_as == "editor" else []
    more = " and the rest" if len(others) > _MAX_OTHER_FILES else ""
    return f"Likewise for {', '.join(others[:_MAX_OTHER_FILES])}{more}." if others else ""


def can_show(value: object, job: Job) -> bool:
    """Whether a message may repeat a value of the call, or text of its file."""
    if not isinstance(value, str):
        return True
    return not (job.is_private() or len(value) > _MAX_VALUE or may_hold_credential(value))


def _arguments(offer: Offer, job: Job) -> tuple[Arguments, list[str]]:
    """The suggested input, and the names of the arguments that the agent must add to it."""
    if offer.arguments is not None:
        return offer.arguments, []
    values = job.values(offer)
    if "input" in values:
        return values["input"] if all(can_show(value, job) for value in values["input"].values()) else {}, []
    values = {name: value for name, value in values.items() if name in _OUR_OWN or can_show(value, job)}
    if offer.acts_as == "shell" and "command" in values:
        values["command"] = job.for_shell(offer.tool, values["command"])
    elif offer.acts_as == "shell" and not offer.how:
        offer.how = job.shell_form(offer.tool, "the same command")
    if "path" in values and is_inside(values["path"], job.facts.place.project):
        values["relativePath"] = values["path"][len(job.facts.place.project) :].lstrip("/")
    arguments, missing = {}, []
    for key, slot in job.config.tool(offer.tool)["arguments"].get(offer.task, {}).items():
        if all(name[1:] in values for name in slots_in(slot)):
            arguments[key] = _filled(slot, values)
        elif slot not in _OPTIONAL:
            missing.append(key)
    return arguments if values else {}, missing


def _filled(template: object, values: Arguments) -> object:
    if isinstance(template, dict):
        return {key: _filled(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [_filled(item, values) for item in template]
    return values[template[1:]] if isinstance(template, str) and template.startswith("$") else template
