"""A whole command -> the values that a tool needs to do the same."""

from __future__ import annotations

from router.base.credentials import may_hold_credential
from router.base.urls import Url
from router.policy.carry import cannot
from router.policy.carry.flags import literal, split_flags
from router.policy.carry.repository import add_repository
from router.policy.carry.setting import sole_command, variables_set
from router.policy.carry.values import Values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.systems import Operation
    from router.classify.work import CloudWork
    from router.model.config import Form
    from router.model.tools import Arguments
    from router.policy.job import Job
    from router.shell.command import Command


def carried_values(work: CloudWork, operation: Operation, job: Job) -> Arguments:
    system, facts, commands = operation.system, job.facts, job.analysis.commands
    rules, forms = system["carry"], operation.entry["forms"]
    forge = rules["repository"]
    command = sole_command(commands, work.program, facts)
    own = [forge["hostVariable"], forge["repositoryVariable"]] if forge else []
    variables = variables_set(commands, command, rules["variables"] + own)
    if work.method:
        from router.policy.carry.request import request_values

        values = request_values(command, work, forms, system, job)
    else:
        values = _cli_values(command, work, forms, job)
    if forge and any(Url(url).authority != forge["host"] for url in facts.server_urls(system)):
        raise cannot(f"the server is set up for another {system['title']} instance")
    if forge and work.via == "cli":
        slots = [slot for inputs in operation.entry["inputs"].values() for slot in inputs.values()]
        wanted = [name for name in ("repo", "head", "base") if f"${name}" in slots]
        add_repository(values, wanted, command.cwd, variables, forge, facts)
    texts = [item for value in values.values() for item in (value if isinstance(value, list) else [value])]
    if any(may_hold_credential(text) for text in texts if isinstance(text, str)):
        raise cannot("a value may hold a credential, which no message repeats")
    return values


def _cli_values(command: Command, work: CloudWork, forms: dict[str, Form], job: Job) -> Arguments:
    for key, form in forms.items():
        for verbs in map(str.split, key.split("|")):
            if list(work.words[: len(verbs)]) == verbs:
                return _read_form(command, verbs, form, job)
    raise cannot("this command is not known to carry over")


def _read_form(command: Command, verbs: list[str], form: Form, job: Job) -> Arguments:
    flags, operands = split_flags(command.words, form["flags"])
    if operands[: len(verbs)] != verbs or len(operands) != len(verbs) + len(form["operands"]):
        raise cannot("its operands are not those that the tool needs")
    values = Values(form, command, job)
    for meaning, word in [*zip(form["operands"], operands[len(verbs) :], strict=True), *flags]:
        if isinstance(meaning, str):
            values.take_word(meaning, literal(word))
        else:
            for name, value in meaning.items():
                values.put(name, value)
    return values.finished()
