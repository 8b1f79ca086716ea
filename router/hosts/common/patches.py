"""The `apply_patch` format: read the files that a patch touches, and write the patch for a change."""

from __future__ import annotations

from router.model.tools import EDIT, ToolCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from router.hosts.common.changes import Change

_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def patch_call(patch: str, call_id: str = "") -> ToolCall:
    lines = (line.strip() for line in patch.split("\n") if line[:1] not in "+-")
    paths = [line.partition(": ")[2] for line in lines if line.startswith(_HEADERS)]
    call = ToolCall(EDIT, {"file_path": "".join(paths[:1]), "patch": patch}, call_id)
    call.more_paths, call.stays = tuple(paths[1:]), "a patch is left to the host"
    return call


def patch_limit(before: str | None, after: str | None) -> str:
    """A patch always leaves one line end after the last line of text."""
    for text in (before, after):
        if text is not None and (not text.endswith("\n") or text.endswith("\n\n") or text == "\n"):
            return "a patch would change how the file ends"
    lines = f"{before or ''}\n{after or ''}".split("\n")
    return (
        "a patch would take a line for its own"
        if any(line.strip().startswith("***") for line in lines)
        else ""
    )


def patch_for(change: Change) -> str:
    new = change.after.split("\n")[:-1]
    if change.before is None:
        body = [f"*** Add File: {change.path}", *(f"+{line}" for line in new)]
    else:
        body = [f"*** Update File: {change.path}", *_hunks(change.before.split("\n")[:-1], new)]
    return "\n".join(["*** Begin Patch", *body, "*** End Patch"]) if len(body) > 1 else ""


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """A hunk goes to the first place, after the one before it, where its old lines are found."""
    done = 0
    for start, end, added in _regions(old, new):
        first, last = max(start - 1, done), end
        if first == last:  # with no old line at all, it would go to the end of the file
            last += 1
        while first > done and (
            (not old[last - 1] and first == last - 1) or _is_found_earlier(old, done, first, last)
        ):
            first -= 1
        yield "@@"
        yield from (f" {line}" for line in old[first:start])
        yield from (f"-{line}" for line in old[start:end])
        yield from (f"+{line}" for line in added)
        yield from (f" {line}" for line in old[end:last])
        done = last


def _is_found_earlier(old: list[str], done: int, first: int, last: int) -> bool:
    wanted = old[first:last]
    return any(old[at] == wanted[0] and old[at : at + len(wanted)] == wanted for at in range(done, first))


def _regions(old: list[str], new: list[str]) -> Iterator[tuple[int, int, list[str]]]:
    """Where the old lines are that change, and the new ones."""
    if len(old) == len(new):
        yield from ((at, at + 1, [new[at]]) for at in range(len(old)) if old[at] != new[at])
        return
    most = min(len(old), len(new))
    head = next((at for at in range(most) if old[at] != new[at]), most)
    tail = next((at for at in range(most - head) if old[-1 - at] != new[-1 - at]), most - head)
    yield head, len(old) - tail, new[head : len(new) - tail]
