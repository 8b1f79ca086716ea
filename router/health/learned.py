"""What past failures rule out: a tool for one task while it rests, and a server in a folder."""

from __future__ import annotations

from router.base.paths import is_inside
from router.classify.call import task_alike
from router.health import breaker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from router.model.config import ToolEntry
    from router.model.health import Breaker, FolderRefusal

FAILURES_TO_REST = 5
REST_STEP_SECONDS, LONGEST_REST = 120, 1800
FOLDER_SECONDS = 86400


def rests_at(rests: Mapping[str, Breaker], tool: ToolEntry, task: str) -> list[Breaker]:
    """Those of one tool that count for a task; with no task, all of them."""
    return [rest for name, rest in rests.items() if not task or name in ("", task_alike(tool, task))]


def why_it_rests(rests: list[Breaker], job: str, now: float) -> str:
    return next(filter(None, (breaker.refusal(rest, "", job, now, LONGEST_REST) for rest in rests)), "")


def current_refusals(folders: Mapping[str, FolderRefusal], now: float) -> dict[str, FolderRefusal]:
    return {folder: each for folder, each in folders.items() if abs(now - each["at"]) < FOLDER_SECONDS}


def refused_folder(folders: Mapping[str, FolderRefusal], path: str, now: float) -> str:
    """The folder around `path` in which the server has refused to work, if there is one."""
    for folder, refusal in current_refusals(folders, now).items():
        if is_inside(path, folder) and not any(is_inside(path, each) for each in refusal["allowed"]):
            return folder
    return ""
