"""Skip a rung that would lead around one of the user's protections, or would add a prompt.

The host enforces its permission rules, sandbox and hooks on its own tools, and an MCP tool escapes most of
them. The ladder calls `check_safeguards` as its last check on an offer. The second half of this module works
out which files a command may touch, which those checks need to know.
"""

from __future__ import annotations

import re

from router.front.analysis import Analysis
from router.front.calls import BASH, EDIT, GREP, NOTEBOOK_EDIT, READ, WEB_FETCH, WRITE, split_tool
from router.front.paths import absolute, basename, is_inside, matches
from router.front.programs import AUTHORS
from router.front.shell.command import Command, Word
from router.model.facts import Facts, below_project, is_secret_file
from router.policy.job import Job, Offer, Skip, cannot

_EDITORS = [EDIT, WRITE, NOTEBOOK_EDIT]
_READER_OF_TASK = {"read-file": READ, "search-text": GREP, "fetch-page": WEB_FETCH}
# This stands for a path that can't be worked out. It lies outside the project, so it fails the checks.
_ANYWHERE = "/"
_MAX_LISTED_NAMES = 5000
_MAX_PATH_LENGTH = 1024
_FILE_MAKERS = frozenset("cp install ln mkdir mv rsync tee touch".split())


def check_safeguards(offer: Offer, job: Job) -> None:
    """Raise Skip if naming this offer's tool might weaken a protection, or add a prompt."""
    if rule := job.facts.host.protections.rule_against_tool(offer.tool, offer.command, offer.swapped_input):
        raise Skip(f"safeguard: {rule} covers it", "change that rule")
    if split_tool(offer.tool)[0]:
        _check_mcp_tool(offer, job)
    elif offer.tool != job.call.tool:
        _check_other_built_in(offer, job)


def _check_other_built_in(offer: Offer, job: Job) -> None:
    if _is_any_sandboxed([job.call.tool], job):
        takes_a_path = offer.acts_as == "editor" or "$path" in str(job.config.tool(offer.tool)["arguments"])
        if not takes_a_path or _first_outside(job.paths, job.facts) or _first_protected(job.paths, job.facts):
            raise Skip("safeguard: the sandbox limits this command, and not that tool", _opt_out("sandbox"))
    if offer.acts_as == "shell":
        _check_hooks(offer, job, [job.call.tool])


def _check_mcp_tool(offer: Offer, job: Job) -> None:
    facts = job.facts
    protections = facts.host.protections
    if facts.host.in_plan_mode:
        raise Skip("safeguard: the session is in plan mode", "leave plan mode")
    if protections.unreadable:
        raise Skip(f"safeguard: the rules in {protections.unreadable} can't be read", "correct that file")
    if job.config.safeguards["sandbox"] and (limit := protections.confinement_of(job.call)):
        raise Skip(f"safeguard: {limit} would not hold for this tool", _opt_out("sandbox"))
    if not facts.host.knows_folder:
        raise cannot("the folder that the command runs in is not known")
    if offer.step != "recipe":
        _check_files(offer, job)

    counterparts = _counterparts(offer, job)
    if rule := protections.rule_against_counterparts(counterparts, job.paths):
        raise Skip(f"safeguard: {rule} would not hold for this tool", "change that rule")
    if offer.command and job.route["match"] and protections.has_rules():
        raise Skip("safeguard: no permission rule would be checked on this route's command in an MCP shell")
    if job.analysis.local and all(facts.roster.health_of(tool).state != "healthy" for tool in (EDIT, WRITE)):
        raise Skip("safeguard: this agent has been given no tool for changing files")
    if _is_any_sandboxed(counterparts, job):
        raise Skip("safeguard: Bash runs in the sandbox, and this tool would not", _opt_out("sandbox"))
    _check_hooks(offer, job, counterparts)
    if job.config.safeguards["addedPrompts"]:
        _check_adds_no_prompt(offer.tool, job)


def _counterparts(offer: Offer, job: Job) -> list[str]:
    """Return the tools whose protections this MCP tool would miss. A project can only add to them."""
    trusted_role = job.config.trusted_role(offer.tool)
    roles = (trusted_role, offer.acts_as)
    counterparts = []
    if "editor" in roles or (trusted_role != "shell" and job.analysis.local):
        counterparts += _EDITORS
    if "shell" in roles:
        counterparts.append(BASH)
    for task in job.config.tool(offer.tool)["capabilities"]:
        if task in _READER_OF_TASK:
            counterparts.append(_READER_OF_TASK[task])
    # Moving a shell's edit to an editor is the point of the route, so the shell's protections don't count.
    moves_edit_from_shell = trusted_role == "editor" and job.config.tool(job.call.tool)["role"] == "shell"
    if not moves_edit_from_shell:
        counterparts.append(job.call.tool)
    return counterparts


def _check_hooks(offer: Offer, job: Job, counterparts: list[str]) -> None:
    """Raise Skip if a hook of the user's watches one of the counterparts, and not the offered tool."""
    switches = job.config.safeguards
    protections = job.facts.host.protections
    if not switches["guardHooks"]:
        return
    if hook := protections.guard_missing(counterparts, offer.tool, job.call.tool, job.paths):
        raise _unseen_by(hook, offer.tool, "guardHooks")
    editors = [tool for tool in counterparts if tool in _EDITORS]
    # A command that regenerates a file doesn't make the agent's edit, so a formatter has nothing to miss.
    regenerates = bool(offer.command) and not job.call.command
    if not editors or regenerates or not switches["editHooks"]:
        return
    if hook := protections.edit_hook_missing(editors, offer.tool, job.paths):
        raise _unseen_by(hook, offer.tool, "editHooks")


def _unseen_by(hook: str, tool: str, switch: str) -> Skip:
    opt_out = f"add {tool} to that hook's matcher, or {_opt_out(switch)}"
    return Skip(f"safeguard: {hook} would not see this tool", opt_out)


def _check_adds_no_prompt(tool: str, job: Job) -> None:
    host = job.facts.host
    if host.protections.would_add_prompt(job.call, job.analysis, tool):
        remedy = host.how_to_allow(tool)
        raise Skip(
            "it would add a prompt: this call is pre-approved, and no allow rule covers the tool",
            f"{remedy}, or {_opt_out('addedPrompts')}",
            f"tool-router is not steering to {tool}, since that would add a prompt. To enable it, {remedy}.",
        )


def _check_files(offer: Offer, job: Job) -> None:
    """Raise Skip if the MCP tool might reach a file that the host would guard, or that is secret."""
    facts = job.facts
    paths = job.paths
    if offer.acts_as != "editor" and job.analysis.commands:
        paths = list(dict.fromkeys(paths + _paths_in_reach(job.analysis, facts)))

    outside = _first_outside(paths, facts)
    if outside == _ANYWHERE:
        raise Skip("safeguard: it may reach outside the project")
    if outside:
        raise Skip(f"safeguard: {outside} is outside the project")
    if name := _first_protected(paths, facts):
        raise Skip(f"safeguard: the host may protect {name}")

    is_search = "search-text" in job.config.tool(job.call.tool)["capabilities"]
    reads_a_folder = is_search or any(facts.disk.is_folder(path) for path in job.paths)
    if reads_a_folder and (rule := facts.host.protections.rule_hiding_files()):
        raise Skip(f"safeguard: {rule} may cover a file in that folder", "change that rule")
    if job.config.may_send_content(offer.tool):
        _check_none_is_secret(paths, facts)


def _check_none_is_secret(paths: list[str], facts: Facts) -> None:
    for path in paths:
        if is_secret_file(path, facts):
            name = basename(path)
            raise Skip(
                f"safeguard: {name} may hold secrets, and this tool may send content off the machine",
                'change "safeguards.secretFiles" in your user config',
            )


def _first_outside(paths: list[str], facts: Facts) -> str:
    """Return the first path that leads out of the project, or an empty string."""
    project = facts.disk.real_path(facts.place.project)
    for path in paths:
        if not is_inside(facts.disk.real_path(path), project):
            return path
    return ""


def _first_protected(paths: list[str], facts: Facts) -> str:
    """Return the first part of these paths that the host protects, such as `.git`, or an empty string."""
    for path in paths:
        for spelling in (path, facts.disk.real_path(path)):
            if part := facts.host.protections.protected_part(below_project(spelling, facts)):
                return part
    return ""


def _is_any_sandboxed(tools: list[str], job: Job) -> bool:
    """Return whether one of these tools runs in a sandbox that we have to respect."""
    uses_bash = any(job.config.group_of(tool) == BASH for tool in tools)
    return uses_bash and job.config.safeguards["sandbox"] and job.facts.host.protections.sandboxed


def _opt_out(switch: str) -> str:
    return f'set "safeguards": {{"{switch}": false}} in your user config'


def _paths_in_reach(analysis: Analysis, facts: Facts) -> list[str]:
    """Return the files that a command may touch, as far as its words and the disk show."""
    paths = []
    for work in analysis.local:
        for path in work.unlisted:
            if "$" in path or "`" in path or not path.startswith("/"):
                paths.append(_ANYWHERE)
            elif path.glob:
                paths += _expand_glob(path, facts)

    classified = {
        work.program for works in (analysis.local, analysis.adhoc, analysis.cloud) for work in works
    }
    for command in analysis.commands:
        if command.program != "cd":
            paths += [command.cwd or _ANYWHERE, *command.files]
        # For these programs the classifier has told which words are files. The rest are scripts and text.
        is_understood = command.program in AUTHORS or command.program in classified
        for word in command.words:
            if word.unknown and not is_understood and not facts.place.is_scratch(command.locate(word)):
                paths.append(_ANYWHERE)
            for text in paths_in(word):
                paths += _paths_named_by(word.like(text), command, facts)
    return [spelling for path in dict.fromkeys(paths) for spelling in _spellings(path, facts)]


def _spellings(path: str, facts: Facts) -> list[str]:
    """Return the path as it is written, and where it leads.

    Devices don't count. Neither do scratch files, unless they are links to other files.
    """
    if path.startswith("/dev/"):
        return []
    written = absolute(path, "/")
    real = facts.disk.real_path(path)
    if not facts.place.is_scratch(written):
        return [written, real]
    if not facts.place.is_scratch(real):
        return [real]
    return []


def _paths_named_by(word: Word, command: Command, facts: Facts) -> list[str]:
    """A word that names nothing on disk counts as a script or a pattern, unless its program makes files."""
    if "\n" in word or len(word) > _MAX_PATH_LENGTH:
        return []
    path: str = word
    if not word.startswith("/"):
        path = f"{command.cwd}/{word}"
    if word.glob:
        return _expand_glob(path, facts)
    makes_files = command.program in _FILE_MAKERS
    if makes_files and word.unknown and not facts.place.is_scratch(path):
        return [_ANYWHERE]
    if makes_files or facts.disk.exists(path):
        return [path]
    return []


def _expand_glob(pattern: str, facts: Facts) -> list[str]:
    """Return all that a glob may match, and perhaps more, since any class or brace counts as `*`."""
    for rest in pattern.split("{")[1:]:
        # Braces can spell `..` or a hidden name, or span folders. A `*` would match none of those.
        if "/" in rest.partition("}")[0] or rest.startswith(".") or ",." in rest:
            return [_ANYWHERE]

    paths = [""]
    names_listed = 0
    for part in filter(None, pattern.split("/")):
        widened = _widened(part)
        if not widened:
            paths = [f"{folder}/{part}" for folder in paths]
            continue
        deeper = []
        for folder in paths:
            names = facts.disk.list_folder(folder or "/")
            names_listed += len(names)
            if names_listed > _MAX_LISTED_NAMES:
                return [_ANYWHERE]
            if widened.startswith("*"):  # To a shell, a leading wildcard matches no hidden name.
                names = [name for name in names if not name.startswith(".")]
            fitting = [name for name in names if matches(widened, name)]
            # A shell passes on a glob that matches nothing as it is.
            deeper += [f"{folder}/{name}" for name in dict.fromkeys([*fitting, part])]
        paths = deeper
    return paths


def _widened(name: str) -> str:
    """Return the name with one `*` for all from its first wildcard to its last. Without any, return ""."""
    wildcards = re.search(r"[*?[{](?:.*[*?\]}])?", name, re.DOTALL)
    if not wildcards:
        return ""
    return f"{name[: wildcards.start()]}*{name[wildcards.end() :]}"


def paths_in(word: str) -> list[str]:
    """Return each path that a command's argument may hold, as in `-tDIR`, `--to=DIR`, `@FILE` and
    `key=@FILE`.
    """
    value = word.partition("=")[2]
    if word.startswith("--"):
        readings = [value]
    elif word.startswith("-"):
        readings = [word[2:], value]
    else:
        readings = [word, value]
    readings += [text.partition(mark)[2] for text in readings for mark in "@<"]
    return [text for text in dict.fromkeys(readings) if text]
