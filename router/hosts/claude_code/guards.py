"""Other people's hooks, and whether one that sees a built-in would miss the tool named in its place."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_text, as_texts, encode
from router.base.paths import absolute, basename, lineage
from router.hosts.claude_code import settings
from router.hosts.claude_code.repository import checkout_roots
from router.hosts.claude_code.rules import Rule
from router.hosts.claude_code.settings import PLUGIN_NAME, matcher_covers, plugin_manifest, plugin_parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from router.base.codec import Json
    from router.hosts.claude_code.settings import SettingsFiles
    from router.model.request import Request

# Two entries that differ only in these run the same check.
_INCIDENTAL = ("if", "timeout", "statusMessage")
_BUILT_IN_WORDS = ("file_path", "tool_name", "Edit", "Write", "Bash")
_MOST_FILES = 2000
_MOST_DEPTH = 6
_NO_QUOTES = str.maketrans("", "", "'\"")


def hook_missing(files: SettingsFiles, event: str, hooked: list[str], tool: str) -> str:
    """A hook in settings or in a plugin that sees one of the `hooked` tools and not `tool`."""
    hooks = files.foreign_hooks(event)
    seeing_tool = [
        _identity(hook) for _, matcher, hook in hooks if _sees(tool, matcher, hook) and _is_general(hook)
    ]
    for path, matcher, hook in hooks:
        name = next((name for name in hooked if _sees(name, matcher, hook) is not False), "")
        if name and _identity(hook) not in seeing_tool:
            return f"the {event} hook on {name} in {path}"
    return ""


def _is_general(hook: Json) -> bool:
    """False when its own text shows that it looks for a built-in's name or argument."""
    text = encode(hook)
    return "if" not in hook and ("mcp__" in text or not any(word in text for word in _BUILT_IN_WORDS))


def _identity(hook: Json) -> str:
    return encode(sorted(item for item in hook.items() if item[0] not in _INCIDENTAL))


def _sees(tool: str, matcher: str, hook: Json) -> bool | None:
    condition = Rule("if", as_text(hook.get("if")), "")
    return matcher_covers(matcher, tool) if condition.names(tool) or not condition.tool.isalpha() else False


def module_missing(files: SettingsFiles) -> str:
    """A plugin's module hooks in by code, so what it watches can't be read."""
    for name, folder in (*files.plugins(), *files.folder_plugins()):
        parts = plugin_parts(folder, "hooks", "hooks/hooks.json") if name != PLUGIN_NAME else []
        if any(part.get("modules") for part in parts):
            return f"the hook module in {folder}"
    return ""


class FrontMatter:
    """The hooks that subagents and skills carry. A skill's last from its use on, so every skill counts."""

    __slots__ = ("_found",)

    def __init__(self, files: SettingsFiles, request: Request, paths: list[str]) -> None:
        folders, agent_type = files.folders, request.caller.agent_type
        extra = [
            path for value in files.values("permissions", "additionalDirectories") for path in as_texts(value)
        ]
        starts = [folders.project, request.cwd, *checkout_roots(folders.project), *paths]
        starts += [absolute(path.replace("~", folders.home, 1), folders.project) for path in extra]
        places = [f"{folder.rstrip('/')}/.claude" for start in starts for folder in lineage(start)]
        places += [folders.host, *(f"{folder}/.claude" for folder in settings.MANAGED_FOLDERS)]
        kinds = ("skills", "commands", *(["agents"] if agent_type else []))
        roots = [
            (kind, f"{place}/{kind}")
            for place in dict.fromkeys(places)
            if system.status(place)
            for kind in kinds
        ]
        for _, plugin in files.plugins():
            manifest = plugin_manifest(plugin)
            for kind in kinds:
                own = [kind, *as_texts(manifest.get(kind)), as_text(manifest.get(kind)) or kind]
                roots += [(kind, absolute(name, plugin)) for name in dict.fromkeys(own)]
        agent = agent_type.rpartition(":")[2].lower()
        self._found: list[tuple[str, str]] = []
        definitions = ((each, path) for each, root in roots for path in _definitions(root, each))
        for count, (kind, path) in enumerate(definitions):
            if count == _MOST_FILES:
                self._found.append((path, "hooks: PreToolUse PostToolUse"))  # one of the rest may have these
                break
            text = _front_matter(path)
            if ("hooks" in text or "disallowed" in text) and (
                kind != "agents" or agent in _names(path, text)
            ):
                self._found.append((path, text))

    def rules(self) -> list[Rule]:
        """What a skill's `disallowed-tools`, or a subagent's `disallowedTools`, forbids."""
        return [Rule("deny", entry, path) for path, text in self._found for entry in _disallowed(text)]

    def hook_missing(self, event: str, hooked: list[str]) -> str:
        """This is YAML, of which only a plain matcher for each group is trusted to rule a hook out."""
        for path, text in self._found:
            matchers = _values("matcher", text)
            is_plain = 0 < len(matchers) == text.count("hooks") - 1 and all(
                matcher[:1].isalpha() for matcher in matchers
            )
            sees = (matcher_covers(matcher, name) is not False for matcher in matchers for name in hooked)
            if event in text and (not is_plain or any(sees)):
                return f"the {event} hook in {path}"
        return ""


def _definitions(path: str, kind: str, depth: int = 0) -> Iterator[str]:
    if kind == "skills" and system.is_file(f"{path}/SKILL.md"):
        yield f"{path}/SKILL.md"
    elif path.endswith(".md"):
        yield path
    elif depth < _MOST_DEPTH:
        for name in system.list_folder(path):
            yield from _definitions(f"{path}/{name}", kind, depth + 1)


def _front_matter(path: str) -> str:
    text = (system.read_file(path) or b"").decode(errors="replace").lstrip("\ufeff \r\n")
    return text[3:].partition("\n---")[0].translate(_NO_QUOTES) if text.startswith("---") else ""


def _values(key: str, text: str) -> list[str]:
    lines = (line.lstrip(" \t-").partition(":") for line in text.split("\n"))
    return [value.partition(" #")[0].strip() for name, _, value in lines if name.strip() == key]


def _disallowed(text: str) -> list[str]:
    """The entries of that key, whether they stand in a line, in brackets or in a list below it."""
    first, *rest = text.partition("\ndisallowed")[2].partition(":")[2].split("\n")
    end = next((at for at, line in enumerate(rest) if line[:1].isalpha()), len(rest))
    entries, depth = [""], 0
    for letter in " ".join([first, *rest[:end]]):
        depth += (letter == "(") - (letter == ")")
        if depth <= 0 and letter in " \t\r,[]":
            entries.append("")
        else:
            entries[-1] += letter
    return [entry for entry in entries if entry[:1].isalpha()]


def _names(path: str, text: str) -> list[str]:
    return [name.lower() for name in (basename(path).removesuffix(".md"), *_values("name", text))]
