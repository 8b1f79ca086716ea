"""Works out which operation of a system a cloud call is, so that the policy can name a tool that does it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.front.calls import ToolCall
from router.front.paths import matches_any
from router.front.systems import SYNONYMS, Operation, tool_operation
from router.front.urls import Url
from router.front.words import words_of
from router.front.work import CloudWork

if TYPE_CHECKING:
    from router.model.config import System

_METHOD_VERBS = {"POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}


def operation_of(work: CloudWork, system: System, call: ToolCall) -> Operation:
    """Return what the work does in the system. The operation's name is empty if that can't be told."""
    if work.via == "mcp":
        return tool_operation(call, system)
    if work.method:
        segments = [segment for segment in Url(work.url).path.split("/") if segment]
        return _request_operation(work.method, segments, system)
    return _cli_operation(list(work.words), system)


def _cli_operation(words: list[str], system: System) -> Operation:
    for name, entry in system["operations"].items():
        for verbs in map(str.split, entry["cli"]):
            if words[: len(verbs)] == verbs:
                object_id, *_ = words[len(verbs) :] or [""]
                return Operation(system, name, object_id)
    if len(words) < 2:
        return Operation(system, "")
    # By convention a noun comes first and then a verb, as in `gh issue edit`.
    noun, given_verb = words[:2]
    verb = next((verb for verb, synonyms in SYNONYMS.items() if given_verb in synonyms), given_verb)
    return Operation(system, f"{verb}-{noun}")


def _request_operation(method: str, segments: list[str], system: System) -> Operation:
    if any(matches_any(system["triggers"], segment) for segment in segments):
        return Operation(
            system, ""
        )  # The rest of a trigger's path is the user's own, whatever it looks like.
    for name, entry in system["operations"].items():
        for request in entry["http"]:
            wanted_method, pattern = request.split(" /")
            wanted = pattern.strip("/").split("/")
            if wanted_method.upper() != method or len(wanted) > len(segments):
                continue
            # The path is matched from its end, since a self-hosted system may live under a prefix.
            pairs = list(zip(wanted, segments[-len(wanted) :], strict=True))
            if all(part in ("*", "{id}", segment) for part, segment in pairs):
                return Operation(system, name, dict(pairs).get("{id}", ""))
    return _conventional_operation(method, segments, system)


def _conventional_operation(method: str, segments: list[str], system: System) -> Operation:
    """Follow REST's conventions: POST /jobs creates, PUT /jobs/5 updates, and POST /jobs/5/cancel cancels."""

    def operation(verb: str, collection: str, object_id: str = "") -> Operation:
        name = "-".join([verb, *words_of(collection)])
        return Operation(system, name, object_id, context=words_of(" ".join(segments)))

    *_, third_last, second_last, last = ["", "", "", *segments]
    verb = _METHOD_VERBS.get(method)
    if verb and _is_collection(last) and (method == "POST" or not _is_collection(second_last)):
        return operation(verb, last)
    if verb and _is_collection(second_last):
        if method == "POST":
            verb = "update"
        return operation(verb, second_last, object_id=last)
    if last.isalpha() and _is_collection(third_last):
        return operation(last.lower(), third_last, object_id=second_last)
    return Operation(system, "")


def _is_collection(segment: str) -> bool:
    """Whether a part of a path is a plural noun, such as `jobs`."""
    return segment.endswith("s") and segment.replace("-", "").replace("_", "").isalpha()
