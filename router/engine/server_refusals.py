"""Remember what a server has refused, so that no such job is sent there again."""

from __future__ import annotations

from router.base.codec import as_text
from router.base.paths import absolute, is_inside, parent
from router.engine.breakers import kept_server_record
from router.health.failures import allowed_folders
from router.health.learned import current_refusals, refused_folder
from router.state.memory import MAX_ENTRIES
from router.state.store import put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context
    from router.engine.outcome import Outcome
    from router.model.failure import Failure
    from router.model.health import FolderRefusal, ServerRecord

_MAX_FOLDERS = 32


def note_command_refusal(outcome: Outcome, failure: Failure, context: Context) -> None:
    for job in outcome.jobs.values():
        for fingerprint in job["redirected"]:
            put_bounded(
                context.memory.agent["off"], f"{outcome.group} {fingerprint}", failure.reason, MAX_ENTRIES
            )


def note_folder_refusal(outcome: Outcome, failure: Failure, context: Context) -> None:
    """No MCP tool is named outside the project, so a refusal there teaches nothing."""
    server, disk, folders = outcome.call.server, context.facts.disk, context.facts.request.folders
    project, path = disk.real_path(folders.project), _path_of(outcome, context)
    if not is_inside(path, project):
        return
    listed = allowed_folders(outcome.text, server, context.config)
    homed = (folders.home + name[1:] if name.startswith("~") else name for name in listed or ())
    allowed = [disk.real_path(absolute(name, project)) for name in homed]
    if listed is not None and not any(is_inside(path, each) for each in allowed):
        folder = project
    else:
        folder, allowed = path if disk.is_folder(path) else parent(path), []
    inside = [each for each in allowed if is_inside(each, folder)][:_MAX_FOLDERS]
    refusal: FolderRefusal = {"at": context.now, "reason": failure.reason, "allowed": inside}
    entry = kept_server_record(context.memory.health, server)
    entry["folders"] = current_refusals(entry["folders"], context.now)
    put_bounded(entry["folders"], folder, refusal, _MAX_FOLDERS)
    context.tell_once(
        f"tool-router: {server} refuses to work in {folder} ({failure.reason}), so it is not named there. "
        "To use it, allow that folder in the server's own settings, then run `tool-router clear-registry`."
    )


def note_folder_success(outcome: Outcome, entry: ServerRecord, context: Context) -> None:
    """A success where it has refused shows that its settings have changed."""
    if outcome.path:
        path = context.facts.disk.real_path(outcome.path)
        while folder := refused_folder(entry["folders"], path, context.now):
            del entry["folders"][folder]


def _path_of(outcome: Outcome, context: Context) -> str:
    """The call's file, or else the argument that the refusal quotes."""
    values = (as_text(value) for value in outcome.call.input.values())
    quoted = (value for value in values if value.startswith("/") and value in outcome.text)
    path = outcome.path or next(quoted, "")
    return path and context.facts.disk.real_path(path)
