"""Skip a rung that would lead around one of the user's protections, or add a prompt."""

from __future__ import annotations

from router.base.paths import basename, is_inside
from router.model.kinds import HEALTHY, RECIPE_STEP
from router.model.tools import BASH, EDIT, GREP, NOTEBOOK_EDIT, READ, WEB_FETCH, WRITE, split_tool
from router.policy.decision import Skip
from router.policy.secrets import below_project, is_secret_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.policy.decision import Offer
    from router.policy.job import Job

_EDITORS = [EDIT, WRITE, NOTEBOOK_EDIT]
_READERS = {"read-file": READ, "search-text": GREP, "fetch-page": WEB_FETCH}


def check_safeguards(offer: Offer, job: Job) -> None:
    """Raises Skip."""
    if rule := job.facts.host.protections.rule_against_tool(offer.tool, offer.command):
        raise Skip(f"safeguard: {rule} covers it", "change that rule")
    if split_tool(offer.tool)[0]:
        _check_mcp_tool(offer, job)
        return
    if _leaves_sandbox(job, [job.call.tool]) and offer.tool != job.call.tool:
        stays_inside = offer.acts_as == "editor" or "$path" in str(job.config.tool(offer.tool)["arguments"])
        if not stays_inside or _outside(job, job.paths) or _protected(job, job.paths):
            raise Skip("safeguard: the sandbox limits this command, and not that tool", _opt_out("sandbox"))
    if offer.acts_as == "shell" and offer.tool != job.call.tool:
        _check_guards(offer, job, [job.call.tool])


def _check_mcp_tool(offer: Offer, job: Job) -> None:
    facts, protections = job.facts, job.facts.host.protections
    if facts.host.in_plan_mode:
        raise Skip("safeguard: the session is in plan mode", "leave plan mode")
    if protections.unreadable:
        raise Skip(f"safeguard: the rules in {protections.unreadable} can't be read", "correct that file")
    if job.config.safeguards["sandbox"] and (limit := protections.confinement_of(job.call)):
        raise Skip(f"safeguard: {limit} would not hold for this tool", _opt_out("sandbox"))
    if not facts.host.knows_folder:
        raise Skip("can't do the job: the folder that the command runs in is not known")
    if offer.step != RECIPE_STEP:
        _check_files(offer, job)
    counterparts = _counterparts(offer, job)
    if rule := protections.rule_against_counterparts(counterparts, job.paths):
        raise Skip(f"safeguard: {rule} would not hold for this tool", "change that rule")
    if offer.command and job.route["match"] and protections.has_rules():
        raise Skip("safeguard: no rule would be checked on this route's command in an MCP shell")
    if job.analysis.local and all(facts.roster.health_of(tool).state != HEALTHY for tool in _EDITORS[:2]):
        raise Skip("safeguard: this agent has been given no tool for changing files")
    if _leaves_sandbox(job, counterparts):
        raise Skip("safeguard: Bash runs in the sandbox, and this tool would not", _opt_out("sandbox"))
    _check_guards(offer, job, counterparts)
    if job.config.safeguards["addedPrompts"] and protections.would_add_prompt(
        job.call, job.analysis, offer.tool
    ):
        remedy = facts.host.how_to_allow(offer.tool)
        raise Skip(
            "it would add a prompt: this call is pre-approved, and no allow rule covers the tool",
            f"{remedy}, or {_opt_out('addedPrompts')}",
            (
                f"tool-router is not steering to {offer.tool}, "
                f"since that would add a prompt. To enable it, {remedy}."
            ),
        )


def _counterparts(offer: Offer, job: Job) -> list[str]:
    """The built-ins whose protections an MCP tool would miss. A project can only add to them."""
    role = job.config.trusted_role(offer.tool)
    is_editor = "editor" in (role, offer.acts_as) or (role != "shell" and bool(job.analysis.local))
    counterparts = [*(_EDITORS if is_editor else ()), *([BASH] if "shell" in (role, offer.acts_as) else ())]
    counterparts += [
        _READERS[task] for task in job.config.tool(offer.tool)["capabilities"] if task in _READERS
    ]
    # Moving a shell's edit to an editor is the point of the route; only editors' guards count against it.
    is_shell_edit = role == "editor" and job.config.tool(job.call.tool)["role"] == "shell"
    return counterparts if is_shell_edit else [*counterparts, job.call.tool]


def _check_guards(offer: Offer, job: Job, counterparts: list[str]) -> None:
    switches, protections = job.config.safeguards, job.facts.host.protections
    if not switches["guardHooks"]:
        return
    key, hook = "guardHooks", protections.guard_missing(counterparts, offer.tool, job.call.tool, job.paths)
    editors = [tool for tool in counterparts if tool in _EDITORS]
    if not hook and editors and switches["editHooks"]:
        key, hook = "editHooks", protections.edit_hook_missing(editors, offer.tool, job.paths)
    if hook:
        raise Skip(
            f"safeguard: {hook} would not see this tool",
            f"add {offer.tool} to that hook's matcher, or {_opt_out(key)}",
        )


def _check_files(offer: Offer, job: Job) -> None:
    facts, paths = job.facts, job.paths
    if offer.acts_as != "editor" and job.analysis.commands:
        from router.policy.reach import reach_of

        paths = list(dict.fromkeys(paths + reach_of(job.analysis, facts)))
    if outside := _outside(job, paths):
        raise Skip(
            f"safeguard: {outside} is outside the project"
            if outside != "/"
            else "safeguard: it may reach outside the project"
        )
    if name := _protected(job, paths):
        raise Skip(f"safeguard: the host may protect {name}")
    searches = "search-text" in job.config.tool(job.call.tool)["capabilities"] or any(
        map(facts.disk.is_folder, job.paths)
    )
    if searches and (rule := facts.host.protections.rule_hiding_files()):
        raise Skip(f"safeguard: {rule} may cover a file in that folder", "change that rule")
    sent = paths if job.config.may_send_content(offer.tool) else []
    if secret := next((basename(path) for path in sent if is_secret_file(path, facts)), ""):
        raise Skip(
            f"safeguard: {secret} may hold secrets, and this tool may send content off the machine",
            'change "safeguards.secretFiles" in your user config',
        )


def _outside(job: Job, paths: list[str]) -> str:
    project = job.facts.disk.real_path(job.facts.place.project)
    return next((path for path in paths if not is_inside(job.facts.disk.real_path(path), project)), "")


def _protected(job: Job, paths: list[str]) -> str:
    spellings = (
        below_project(each, job.facts) for path in paths for each in (path, job.facts.disk.real_path(path))
    )
    return next(filter(None, map(job.facts.host.protections.protected_part, spellings)), "")


def _leaves_sandbox(job: Job, tools: list[str]) -> bool:
    uses_bash = any(job.config.group_of(tool) == BASH for tool in tools)
    return uses_bash and job.config.safeguards["sandbox"] and job.facts.host.protections.sandboxed


def _opt_out(key: str) -> str:
    return f'set "safeguards": {{"{key}": false}} in your user config'
