"""Write the prompt from which a model drafts a project's rules. Its wording is in tool-router/prompts/.

A host takes `@path` in a prompt for an order to send that file, so no prompt has an at sign. Each is written
as JSON's own escape for it, which parsing the answer turns back.
"""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from string import Template
from typing import TypeVar, cast

from router.config.packs import Pack, shipped_packs
from router.config.rule_text import firm_first, rule_in_words
from router.front.codec import Json
from router.front.config import Config
from router.front.config_cache import shipped
from router.importing.project import InstructionFile, Project
from router.model.config import Route

_ESCAPED_AT_SIGN = "\\u0040"
_ESCAPED_DOLLAR = "\\u0024"  # A host in which `$name` is a mention too gets this.
_NOTHING = "(none)"
# A large repository may have any number of these, and the shallowest come first.
_MOST_LINES = 80
_LONGEST_LINE = 2000

_Value = TypeVar("_Value")


def drafting_prompt(project: Project, config: Config) -> str:
    """Return the whole prompt. It stands alone, since the model gets nothing else."""
    return _escaped(_briefing(project, config) + "\n" + _wording("first-answer"))


def retry_prompt(project: Project, config: Config, rejected: list[tuple[Json, str]]) -> str:
    """Return the prompt that asks for corrections of these drafts, each given with why it was dropped."""
    entries = [
        json.dumps({"draft": draft, "reason": reason}, ensure_ascii=False) for draft, reason in rejected
    ]
    request = Template(_wording("second-answer")).safe_substitute(rejected="\n".join(entries))
    return _escaped(_briefing(project, config) + "\n" + request)


def unescaped(value: _Value) -> _Value:
    """Return a text, or a parsed draft, with the signs back that a model has escaped a second time."""
    if isinstance(value, str):
        return cast(_Value, value.replace(_ESCAPED_AT_SIGN, "@").replace(_ESCAPED_DOLLAR, "$"))
    if isinstance(value, list):
        return cast(_Value, [unescaped(item) for item in value])
    if isinstance(value, dict):
        return cast(_Value, {unescaped(key): unescaped(item) for key, item in value.items()})
    return value


def _escaped(prompt: str) -> str:
    # JSON and file names may hold half a surrogate pair, which could not be written to a pipe.
    return prompt.replace("@", _ESCAPED_AT_SIGN).encode(errors="replace").decode()


def _wording(name: str) -> str:
    return Path(shipped("tool-router"), "prompts", f"{name}.md").read_text(encoding="utf-8")


def _briefing(project: Project, config: Config) -> str:
    # No file can close its own block, since it would have to hold a digest of itself.
    mark = hashlib.sha256(ascii(project.instructions).encode()).hexdigest()[:12]
    packs = [_pack_line(name, pack, config) for name, pack in shipped_packs().items()]
    routes = [route for route in firm_first(config.routes.values()) if route["match"] and not route["pack"]]
    return Template(_wording("drafting")).safe_substitute(
        mark=mark,
        files=_quoted_files(project.instructions, mark),
        tasks=_as_list([f"{runner}: {', '.join(names)}" for runner, names in project.tasks.items()]),
        lockfiles=_as_list(project.lockfiles),
        packs=_as_list(packs),
        rules=_as_list([_rule_line(route, config) for route in routes]),
    )


def _quoted_files(files: list[InstructionFile], mark: str) -> str:
    # Teams often keep a copy of one text for each host, and the model needs it only once.
    blocks: dict[tuple[str, str], str] = {}
    for file in files:
        heading = json.dumps({"file": file.path, "folder": file.folder}, ensure_ascii=False)
        block = f"<<<FILE {mark} {heading}\n{file.text.strip()}\nEND {mark}>>>"
        blocks.setdefault((file.folder, file.text.strip()), block)
    return "\n\n".join(blocks.values()) or _NOTHING


def _pack_line(name: str, pack: Pack, config: Config) -> str:
    swaps = dict.fromkeys(filter(None, map(_swap, pack.routes)))
    state = " (already on)" if name in config.packs else ""
    return f"`{name}`{state}: {pack.summary}. {'; '.join(swaps)}"


def _swap(route: Route) -> str:
    """Return what a pack's rule stops and what it suggests, or an empty string if it is not on a command."""
    if not route["match"] or not route["match"]["programs"]:
        return ""
    outcome = " or ".join(rung["command"] or rung["tool"] for rung in route["preferences"])
    if route["mode"] == "ask":
        outcome = "asks the user"
    return f"{', '.join(route['match']['programs'])} -> {outcome or 'is stopped'}"


def _rule_line(route: Route, config: Config) -> str:
    return f"`{route['operation']}` ({config.mode_of(route)}): {rule_in_words(route)}"


def _as_list(items: list[str]) -> str:
    """Return a Markdown list with one line for each item, which says where it had to be cut short."""
    lines = []
    for item in items[:_MOST_LINES]:
        line = " ".join(item.split())
        if len(line) > _LONGEST_LINE:
            line = f"{line[:_LONGEST_LINE]} (and more)"
        lines.append(f"- {line}")
    if len(items) > _MOST_LINES:
        lines.append(f"- (and {len(items) - _MOST_LINES} more)")
    return "\n".join(lines) or _NOTHING
