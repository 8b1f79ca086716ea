"""Take the noise out of a JSON result, and count what was taken."""

from __future__ import annotations

from router.base.words import words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from router.base.codec import Json

EMPTY, TIMESTAMPS, BOILERPLATE, INTERNAL_IDS = (
    "empty values",
    "timestamps",
    "boilerplate fields",
    "internal ids",
)
SHORTENED = "ends of long descriptions"

_VITAL_WORDS = frozenset(("error", "warning", "cursor", "continuation"))
_RESULT_KEYS = frozenset(("data", "results", "items", "matches"))
_BOOKKEEPING = frozenset(
    ("created", "updated", "modified", "edited", "pushed", "generated", "fetched", "timestamp", "ts")
)
_BOILERPLATE = frozenset(
    ("$schema", "__typename", "__v", "_meta", "etag", "avatar", "avatar_url", "avatarurl", "gravatar_id")
)
_INTERNAL_IDS = frozenset(
    ("versionid", "instanceid", "requestid", "traceid", "spanid", "correlationid", "internalid")
)
_SECOND_IDS = frozenset(("_id", "uuid", "guid", "node_id"))  # internal when there is a plain id too
_LABELS = {"displayName": ("name",), "label": ("value", "name"), "name": ("value",), "title": ("name",)}
_MAX_DESCRIPTION = 200


class Pruner:
    def __init__(self) -> None:
        self.left_out: dict[str, int] = {}

    def prune(self, value: Any, in_list: bool = False) -> Any:
        if isinstance(value, list):
            return [self.prune(item, True) for item in value]  # items stay: their places may matter
        if not isinstance(value, dict):
            return value
        kept = {}
        for key, item in value.items():
            words = words_of(key)
            is_vital = bool(_VITAL_WORDS.intersection(words))
            kind = "" if is_vital else _noise(key, words, item, value)
            if not kind and not is_vital:
                item = (
                    self._shortened(item) if in_list and key == "description" else self.prune(item, in_list)
                )
            if item in (None, "", [], {}) and not (item == [] and key in _RESULT_KEYS and not in_list):
                kind = EMPTY
            if kind:
                self._count(kind)
            else:
                kept[key] = item
        return kept

    def _shortened(self, description: Any) -> Any:
        """In a listing, a description is there to choose by."""
        if not isinstance(description, str) or len(description) <= _MAX_DESCRIPTION * 1.5:
            return self.prune(description)
        self._count(SHORTENED)
        return " ".join(description.split())[:_MAX_DESCRIPTION].rpartition(" ")[0] + " ..."

    def _count(self, kind: str) -> None:
        self.left_out[kind] = self.left_out.get(kind, 0) + 1


def _noise(key: str, words: list[str], value: Any, siblings: Json) -> str:
    lower = key.lower()
    if _BOOKKEEPING.intersection(words) and _is_a_time(value):
        return TIMESTAMPS
    if "".join(words) in _INTERNAL_IDS or (lower in _SECOND_IDS and "id" in siblings):
        # In a list of versions, the version's id is the id that a next call needs.
        return INTERNAL_IDS if "id" in siblings or lower != "versionid" else ""
    is_url_template = lower.endswith("_url") and isinstance(value, str) and "{" in value
    if lower in _BOILERPLATE or is_url_template or _repeats_a_sibling(key, value, siblings):
        return BOILERPLATE
    return ""


def _is_a_time(value: Any) -> bool:
    if isinstance(value, str):
        return value[:4].isdigit() and value[4:5] == "-" and len(value) <= 35
    return isinstance(value, int | float) and value > 1e9


def _repeats_a_sibling(key: str, value: Any, siblings: Json) -> bool:
    """A label that only respells the name or value beside it."""
    if not isinstance(value, str):
        return False
    twins = [siblings.get(name) for name in _LABELS.get(key, ())]
    is_label = key != "name" or "id" not in siblings
    return (
        is_label and any(isinstance(twin, str) and words_of(twin) == words_of(value) for twin in twins)
    ) or (key == "description" and value == siblings.get("displayName"))
