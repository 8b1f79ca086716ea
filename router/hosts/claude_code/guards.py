"""Other people's hooks in Claude Code, and whether one that sees a built-in would miss the tool that we name.

Hooks come from the settings, from plugins, and from the front matter of skills, commands and subagents.
Front matter may also forbid tools. `permissions` asks about all of these.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from router.front import system
from router.front.codec import Json, as_object, as_text, as_texts, encode
from router.front.paths import absolute, basename, lineage
from router.front.request import Request
from router.hosts.claude_code import settings
from router.hosts.claude_code.settings import PermissionRule, SettingsFiles, matcher_covers
from router.hosts.common.settings import files_in, split_outside_brackets

# Two hooks that differ only in these keys run the same check.
_INCIDENTAL_KEYS = ("if", "timeout", "statusMessage")
_BUILT_IN_WORDS = ("file_path", "tool_name", "Edit", "Write", "Bash")
_MOST_FILES = 2000
_MOST_DEPTH = 6
# A skill's key is `disallowed-tools`, and a subagent's is `disallowedTools`.
_DISALLOWED_KEY = re.compile(r"""disallowed[\w-]*["']?\s*:""")
# This rule stands in for a list of disallowed tools that we can't read.
_EVERY_CALL = "*(*)"


def hook_missing(files: SettingsFiles, event: str, hooked: list[str], tool: str) -> str:
    """Describe a hook that sees one of the `hooked` tools and not `tool`, or return an empty string."""
    hooks = files.foreign_hooks(event)
    checks_on_tool = [
        _identity(hook) for _, matcher, hook in hooks if _sees(tool, matcher, hook) and _is_general(hook)
    ]
    for path, matcher, hook in hooks:
        for name in hooked:
            if _sees(name, matcher, hook) is not False and _identity(hook) not in checks_on_tool:
                return f"the {event} hook on {name} in {path}"
    return ""


def hook_on(files: SettingsFiles, event: str, tool: str) -> str:
    """Describe a hook in the settings or a plugin that may run for a tool, or return an empty string."""
    for path, matcher, hook in files.foreign_hooks(event):
        # Claude Code ignores the matcher of a hook on a batch.
        if event == "PostToolBatch" or _sees(tool, matcher, hook) is not False:
            return f"the {event} hook in {path}"
    return ""


def _sees(tool: str, matcher: str, hook: Json) -> bool | None:
    """Return whether a hook runs for a tool, or None if we can't tell."""
    condition = PermissionRule("if", as_text(hook.get("if")), "")
    if condition.tool.isalpha() and not condition.names(tool):
        return False
    return matcher_covers(matcher, tool)


def _is_general(hook: Json) -> bool:
    """Return False if a hook's own text shows that it looks for a built-in's name or argument."""
    if "if" in hook:
        return False
    text = encode(hook)
    return "mcp__" in text or not any(word in text for word in _BUILT_IN_WORDS)


def _identity(hook: Json) -> str:
    """Return a text that is the same for hooks that run the same check."""
    return encode(sorted((key, value) for key, value in hook.items() if key not in _INCIDENTAL_KEYS))


def module_missing(files: SettingsFiles) -> str:
    """Describe a plugin's hook module, or return an empty string. We can't tell what such code watches."""
    for plugin in files.all_plugins:
        if plugin.name == settings.PLUGIN_NAME:
            continue
        parts = settings.plugin_parts(plugin.folder, "hooks", "hooks/hooks.json")
        if any(part.get("modules") for part in parts):
            return f"the hook module in {plugin.folder}"
    return ""


@dataclass(eq=False, repr=False)
class FrontMatter:
    """The YAML at the top of a skill, a command or a subagent.

    Claude Code may accept YAML that we can't parse. So such text counts as holding whatever it mentions.
    """

    path: str
    text: str

    @cached_property
    def _fields(self) -> Json | None:
        """The parsed keys, or None if the text is not a YAML mapping."""
        import yaml  # It is slow to load, so each method first checks that the text may matter.

        try:
            fields = yaml.safe_load(self.text)
        except Exception:  # A bad date or tag, or deep nesting, raises other errors than YAMLError.
            return None
        if not isinstance(fields, dict):
            return None
        return fields

    def may_define(self, agent: str) -> bool:
        """Return whether this may be the subagent with the name, which is given in lower case."""
        if basename(self.path).removesuffix(".md").lower() == agent:
            return True
        if agent not in self.text.lower():
            return False
        return self._fields is None or str(self._fields.get("name")).lower() == agent

    def may_hook(self, event: str, tools: list[str]) -> bool:
        """Return whether a hook here may run on this event for any of the tools."""
        if event not in self.text:
            return False
        if self._fields is None:
            return True
        hooks = self._fields.get("hooks", {})
        if not isinstance(hooks, dict):
            return True
        groups = hooks.get(event, [])
        if not isinstance(groups, list):
            return True
        matchers = [as_text(as_object(group).get("matcher")) for group in groups]
        return any(matcher_covers(matcher, tool) is not False for matcher in matchers for tool in tools)

    def deny_rules(self) -> list[PermissionRule]:
        """Return a rule for each of the tools that this skill or subagent disallows."""
        return [PermissionRule("deny", entry, self.path) for entry in self._disallowed()]

    def _disallowed(self) -> list[str]:
        if not _DISALLOWED_KEY.search(self.text):
            return []
        if self._fields is None:
            return [_EVERY_CALL]
        entries = []
        for key, value in self._fields.items():
            if not value or not as_text(key).startswith("disallowed"):
                continue
            if isinstance(value, str):
                entries.append(value)
            elif value == as_texts(value):
                entries += value
            else:
                return [_EVERY_CALL]
        # One string may hold several rules. And in a list in square brackets, YAML splits a rule at a comma.
        return split_outside_brackets(", ".join(entries), " \t\n,[]")


def read_front_matter(files: SettingsFiles, request: Request, paths: list[str]) -> list[FrontMatter]:
    """Return the front matter that may hook or forbid a call on these paths.

    A skill's hooks last from its use onwards, so every skill counts. Of the subagents, only the caller does.
    """
    agent = request.caller.agent_type.rpartition(":")[2].lower()
    relevant = []
    for count, (kind, path) in enumerate(_definition_files(files, request, paths)):
        if count == _MOST_FILES:
            # Any of the files that we leave unread may have these hooks.
            relevant.append(FrontMatter(path, "hooks: {PreToolUse: [{}], PostToolUse: [{}]}"))
            break
        front_matter = FrontMatter(path, _front_matter_text(path))
        if "hooks" not in front_matter.text and "disallowed" not in front_matter.text:
            continue
        if kind != "agents" or front_matter.may_define(agent):
            relevant.append(front_matter)
    return relevant


def _front_matter_text(path: str) -> str:
    text = (system.read_file(path) or b"").decode("utf-8-sig", errors="replace").lstrip()
    if not text.startswith("---"):
        return ""
    return text.removeprefix("---").partition("\n---")[0]


def _definition_files(files: SettingsFiles, request: Request, paths: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the kind and the path of each skill, command and subagent that Claude Code may have loaded."""
    kinds = ["skills", "commands"]
    if request.caller.agent_type:
        kinds.append("agents")
    roots = [
        (kind, f"{folder}/{kind}") for folder in _claude_folders(files, request, paths) for kind in kinds
    ]
    for plugin in files.all_plugins:
        manifest = settings.plugin_manifest(plugin.folder)
        for kind in kinds:
            declared = manifest.get(kind)
            names = dict.fromkeys([kind, *as_texts(declared), as_text(declared)])
            roots += [(kind, absolute(name, plugin.folder)) for name in names if name]
    for kind, root in roots:
        for path in _markdown_below(root, kind):
            yield kind, path


def _claude_folders(files: SettingsFiles, request: Request, paths: list[str]) -> list[str]:
    """Return the user's and the managed folders, and each `.claude` above a place that the agent works in."""
    folders = files.folders
    starts = [folders.project, request.cwd, *settings.checkout_roots(folders.project), *paths]
    for value in files.values("permissions", "additionalDirectories"):
        starts += [absolute(path.replace("~", folders.home, 1), folders.project) for path in as_texts(value)]
    places = [f"{folder.rstrip('/')}/.claude" for start in starts for folder in lineage(start)]
    places.append(folders.host)
    places += [f"{folder}/.claude" for folder in settings.MANAGED_FOLDERS]
    return [place for place in dict.fromkeys(places) if system.status(place)]


def _markdown_below(path: str, kind: str, depth: int = 0) -> Iterator[str]:
    """Yield the definitions at or below a path. In a skill's folder, only SKILL.md is one."""
    if kind == "skills" and system.is_file(f"{path}/SKILL.md"):
        yield f"{path}/SKILL.md"
    elif path.endswith(".md"):
        yield path
    elif depth < _MOST_DEPTH:
        for child in files_in(path):
            yield from _markdown_below(child, kind, depth + 1)
