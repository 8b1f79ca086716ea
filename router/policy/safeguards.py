"""Skip a rung that would lead around one of the user's protections, or add a prompt."""

from __future__ import annotations

from router.base.paths import absolute, basename, is_inside, matches_glob
from router.config.compiled import split_tool
from router.policy.decision import RECIPE_STEP, Skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.policy.decision import Offer
    from router.policy.job import Job

_PROTECTED = (".git", ".claude")
_COUNTERPARTS = {"editor": ["Edit", "Write", "NotebookEdit"], "shell": ["Bash"], "other": []}


def check_safeguards(offer: Offer, job: Job) -> None:
    """Raises Skip."""
    if rule := job.facts.settings.rule_against_tool(offer.tool, offer.command):
        raise Skip(f"safeguard: {rule} covers it", "change that rule")
    if split_tool(offer.tool)[0]:
        _check_mcp_tool(offer, job)
    elif offer.acts_as == "editor" and _leaves_sandbox(job, [job.call.tool]) and _outside(job, job.paths):
        raise Skip("safeguard: the sandbox limits this command outside the project", _opt_out("sandbox"))
    elif offer.acts_as == "shell" and job.config.tool(job.call.tool)["role"] != "shell":
        _check_guards(offer, job, [job.call.tool])


def _check_mcp_tool(offer: Offer, job: Job) -> None:
    facts, settings = job.facts, job.facts.settings
    if facts.in_plan_mode:
        raise Skip("safeguard: the session is in plan mode", "leave plan mode")
    if settings.unreadable:
        raise Skip(f"safeguard: the rules in {settings.unreadable} can't be read", "correct that file")
    if offer.step != RECIPE_STEP:
        _check_files(offer, job)
    # Moving a shell's edit to an editor is the point of the route; only editors' guards count against it.
    is_shell_edit = offer.acts_as == "editor" and job.config.tool(job.call.tool)["role"] == "shell"
    counterparts = _COUNTERPARTS[offer.acts_as] + ([] if is_shell_edit else [job.call.tool])
    if _leaves_sandbox(job, counterparts):
        raise Skip("safeguard: Bash runs in the sandbox, and this tool would not", _opt_out("sandbox"))
    _check_guards(offer, job, counterparts)
    if job.config["safeguards"]["addedPrompts"] and settings.would_add_prompt(
        job.call, job.analysis, offer.tool
    ):
        remedy = f'add "{offer.tool}" to permissions.allow in your Claude Code settings'
        raise Skip(
            "it would add a prompt: this call is pre-approved, and no allow rule covers the tool",
            f"{remedy}, or {_opt_out('addedPrompts')}",
            (
                f"tool-router is not steering to {offer.tool}, "
                f"since that would add a prompt. To enable it, {remedy}."
            ),
        )


def _check_guards(offer: Offer, job: Job, counterparts: list[str]) -> None:
    if job.config["safeguards"]["guardHooks"] and (
        guard := job.facts.settings.guard_missing(counterparts, offer.tool)
    ):
        raise Skip(
            f"safeguard: {guard} would not see this tool",
            f"add {offer.tool} to that hook's matcher, or {_opt_out('guardHooks')}",
        )


def _check_files(offer: Offer, job: Job) -> None:
    paths = job.paths + _paths_in_open_set(job)
    if outside := _outside(job, paths):
        raise Skip(f"safeguard: {outside} is outside the project")
    remote_servers = job.config["safeguards"]["offMachineServers"]
    sends_content = job.config.server_key(split_tool(offer.tool)[0]) in remote_servers
    for path in {*paths, *map(job.facts.real_path, paths)}:
        if folder := next((name for name in _below_project(path, job).split("/") if name in _PROTECTED), ""):
            raise Skip(f"safeguard: the host protects {folder}")
        if sends_content and is_secret_file(path, job):
            raise Skip(
                f"safeguard: {basename(path)} may hold secrets, and this tool sends content off the machine",
                'change "safeguards.secretFiles" in your user config',
            )


def is_secret_file(path: str, job: Job) -> bool:
    below = _below_project(path, job)
    return any(
        matches_glob(pattern.lower(), below, "/") for pattern in job.config["safeguards"]["secretFiles"]
    )


def _below_project(path: str, job: Job) -> str:
    """The folders above the project say nothing of a file. Lower case, since a disk may ignore case."""
    roots = (job.facts.place.project, job.facts.real_path(job.facts.place.project))
    return next((path[len(root) :] for root in roots if is_inside(path, root)), path).lower()


def _paths_in_open_set(job: Job) -> list[str]:
    """Where a command's files aren't known, whatever it names or runs in may be among them."""
    if all(work.paths and not work.needs_shell for work in job.analysis.local):
        return []
    place, paths = job.facts.place, []
    for command in job.analysis.commands:
        paths.append(command.cwd or "/")
        for word in command.args:
            word = word.replace("$HOME", "~", 1)
            if word.startswith(("/", "~", ".")) and word != "/dev/null":
                paths.append(
                    absolute((place.home or "/") + word[1:] if word[0] == "~" else word, command.cwd)
                )
    return [path for path in paths if not place.is_scratch(path)]


def _outside(job: Job, paths: list[str]) -> str:
    project = job.facts.real_path(job.facts.place.project)
    return next((path for path in paths if not is_inside(job.facts.real_path(path), project)), "")


def _leaves_sandbox(job: Job, tools: list[str]) -> bool:
    uses_bash = any(job.config.rung_of(tool) == "Bash" for tool in tools)
    return uses_bash and job.config["safeguards"]["sandbox"] and job.facts.settings.sandboxed


def _opt_out(key: str) -> str:
    return f'set "safeguards": {{"{key}": false}} in your user config'
