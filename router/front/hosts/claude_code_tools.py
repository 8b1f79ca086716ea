"""Read an agent's tool list from Claude Code's transcript."""

from __future__ import annotations

from router.front.codec import as_list, as_object, as_texts
from router.front.hosts import transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.codec import Json
    from router.front.request import Clock
    from router.model.memory import Cursor, Listing, ServerList

_LISTING_MARKS = (b'"api-request-shape"', b'"deferred_tools_delta"', b'"additionalWorkingDirectories"')
_SERVER_LISTS: dict[ServerList, str] = {
    "pending": "pendingMcpServers",
    "needsAuth": "needsAuthMcpServers",
    "failed": "failedMcpServers",
}
_MAX_TOOLS = 5000


def read_tools(path: str, cursor: Cursor, clock: Clock) -> tuple[Listing, Cursor]:
    """Return the tool list in a transcript, and the cursor moved past it."""
    return transcript.read_listing(path, cursor, clock, _LISTING_MARKS, fold_tools)


def fold_tools(listing: Listing, record: Json) -> bool:
    """Apply a record of the transcript to the tool list, and return whether it was about the tools.

    An `api-request-shape` record has the tools that are loaded. A `deferred_tools_delta` adds and removes
    those that must be loaded first. The format is internal to Claude Code, so a record whose shape has
    changed voids what we know: no list is better than a guess. An `environment` record has the added folders.
    """
    if record.get("type") == "api-request-shape":
        tools = as_object(record.get("shape")).get("tools")
        if tools != []:  # A side request, such as one for a title, has no tools.
            names = as_texts([as_object(tool).get("name") for tool in as_list(tools)])
            listing["loaded"] = names[:_MAX_TOOLS]
            listing["hasLoaded"] = bool(names)
        return True
    attachment = as_object(record.get("attachment"))
    if attachment.get("type") == "deferred_tools_delta":
        _apply_delta(listing, attachment)
        return True
    if attachment.get("type") == "environment":
        added = as_texts(as_object(attachment.get("snapshot")).get("additionalWorkingDirectories"))
        # A folder that is removed stays listed, because a skill's hooks last for the rest of the session.
        listing["addedFolders"] = list(dict.fromkeys(listing["addedFolders"] + added))
        return bool(added)
    return False


def _apply_delta(listing: Listing, delta: Json) -> None:
    added = as_texts(delta.get("addedNames"))
    removed = as_texts(delta.get("removedNames"))
    if added != delta.get("addedNames") or removed != delta.get("removedNames", []):
        listing["deferred"] = []
        listing["hasDeferred"] = False
        return
    gone = set(removed)
    kept = [name for name in listing["deferred"] if name not in gone]
    deferred = dict.fromkeys(kept + added + as_texts(delta.get("readdedNames")))
    listing["deferred"] = list(deferred)[-_MAX_TOOLS:]
    listing["hasDeferred"] = True
    listing["loaded"] = [name for name in listing["loaded"] if name not in gone]
    for our_key, their_key in _SERVER_LISTS.items():
        if their_key in delta:
            servers = [as_object(server).get("name", server) for server in as_list(delta[their_key])]
            listing[our_key] = as_texts(servers)[:_MAX_TOOLS]
