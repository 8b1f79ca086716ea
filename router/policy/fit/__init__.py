"""Check whether a replacement command fits the folder that it would run in.

A rule says that `pnpm install` replaces `npm install`, but it can't say whether pnpm manages this folder.
The modules here read the project's files to find that out. The code that plans a swap calls `fit_of`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.policy.fit.site import NODE_MANAGERS, Fit, Site
from router.policy.fit.task_runners import fit_script, fit_task, task_call_in

if TYPE_CHECKING:
    from router.model.config import Translation


def fit_of(site: Site, command: str, translation: Translation) -> Fit:
    """Return the form in which the replacement `command` fits the site. Raise Skip if it doesn't fit.

    This may change the flags and operands of `site.line`.
    """
    words = command.split()
    program = words[0]
    matched_program = site.line.words.split()[0]
    is_known_swap = bool(site.job.route["pack"]) or not translation["isAssumed"]
    if _changes_node_manager(matched_program, program, translation):
        # This brings in yaml, which is slow to load and which other swaps don't need.
        from router.policy.fit.node import fit_node_manager

        return fit_node_manager(site, command)
    if task_call := task_call_in(site, command):
        return fit_task(site, command, task_call, translation)
    is_to_poetry = program == "poetry" and matched_program != "poetry"
    is_from_other_manager = program == "uv" and matched_program in ("poetry", "pipenv")
    if is_known_swap and (is_to_poetry or is_from_other_manager):
        # This brings in tomllib and packaging, which are slow to load and which other swaps don't need.
        from router.policy.fit import poetry

        if is_to_poetry:
            return poetry.fit_poetry(site, command)
        return poetry.fit_uv_for_other_manager(site, command)
    if words[:2] == ["uv", "run"] and site.line.wrappers == ["uv"]:
        return Fit(command)  # The call has chosen uv's environment itself.
    if words[:2] in (["uv", "add"], ["uv", "pip"], ["uv", "run"]):
        # This brings in tomllib and packaging, which are slow to load and which other swaps don't need.
        from router.policy.fit.python import fit_uv

        return fit_uv(site, command)
    if "/" in program:
        return fit_script(site, command, translation)
    return Fit(command)


def _changes_node_manager(old: str, new: str, translation: Translation) -> bool:
    """Return whether a swap goes from one JavaScript package manager to another, in a way that we know."""
    source, target = NODE_MANAGERS.get(old), NODE_MANAGERS.get(new)
    if not source or not target or source == target:
        return False
    return source == "npm" or not (translation["isAssumed"] or translation["passesArguments"])
