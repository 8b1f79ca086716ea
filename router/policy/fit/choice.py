"""Pick the check that goes with a replacement's program."""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.policy.fit.site import Fit
from router.policy.fit.task_runners import fit_script, fit_task, runner_in

if TYPE_CHECKING:
    from router.model.config import Translation
    from router.policy.fit.site import Site


def fit_of(site: Site, command: str, translation: Translation) -> Fit:
    """Raises Skip for a command that must stay as it is. It may change the words of `site.line`.

    The package managers' modules load only when they are needed, since they bring large libraries.
    """
    program, matched = command.split()[0], site.line.words.split()[0]
    if matched in ("npm", "npx") and program in ("pnpm", "yarn", "bun"):
        from router.policy.fit.node import fit_node_manager

        return fit_node_manager(site, command)
    if runner_in(site, command)[0]:
        return fit_task(site, command, has_translation=not translation["isAssumed"])
    if command.split()[:2] in (["uv", "add"], ["uv", "pip"], ["uv", "run"]):
        from router.policy.fit.uv import fit_uv

        return fit_uv(site, command)
    if "/" in program:
        return fit_script(site, command)
    return Fit(command)
