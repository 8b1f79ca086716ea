"""Read the YAML file in which a project says what its server is to index."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import yaml

from router.policy.decision import Skip

if TYPE_CHECKING:
    from router.policy.indexing.tree import Tree

_LANGUAGE_KEYS = ("language_servers", "languages", "language")  # the newest spelling first
# The parser is slow on long text, and slower still on deep nesting.
_LONGEST_FILE, _MOST_BRACKETS = 32_000, 200
_UNREADABLE = "can't do the job: the server's project file can't be understood"


@dataclass
class ProjectSettings:
    languages: list[str]
    ignored_paths: list[str]  # as in .gitignore
    folders: list[str]  # only these are indexed


def read_settings(name: str, tree: Tree) -> ProjectSettings | None:
    """None when the project has no such file. A `NAME.local.yml` beside it overrides its keys."""
    if not name or tree.find(name) is None:
        return None
    keys = _keys_in(name, tree)
    stem, _, ending = name.rpartition(".")
    if tree.find(local := f"{stem}.local.{ending}"):
        keys |= _keys_in(local, tree)
    return ProjectSettings(
        # `python_jedi` is another language server for `python`.
        languages=[entry.lower().partition("_")[0] for entry in _texts(keys.get(_LANGUAGE_KEYS[0]))],
        ignored_paths=_texts(keys.get("ignored_paths")),
        folders=_texts(keys.get("ls_workspace_folders")) or ["."],
    )


def _keys_in(name: str, tree: Tree) -> dict[object, object]:
    text = tree.read(name)
    if text is None or len(text) > _LONGEST_FILE or text.count("[") + text.count("{") > _MOST_BRACKETS:
        raise Skip(_UNREADABLE)
    try:
        keys = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError, RecursionError):
        raise Skip(_UNREADABLE) from None
    if not isinstance(keys, dict):
        raise Skip(_UNREADABLE)
    for key in _LANGUAGE_KEYS:
        if key in keys:
            return keys | {_LANGUAGE_KEYS[0]: keys[key]}
    return keys


def _texts(value: object) -> list[str]:
    if value is None:
        return []
    if isinstance(value, str):
        return [value]
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return value
    raise Skip(_UNREADABLE)
