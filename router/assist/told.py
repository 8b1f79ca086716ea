"""Find the rules whose own sentence an agent reads anyway, so that we need not tell it them again.

The briefing and the generated section both use this. Telling a rule twice costs only a line, and not telling
it costs a redirect. So a file counts only if the host is sure to load it as the session starts.
"""

import posixpath
import re
from collections.abc import Iterator

from router.config.sources import has_quote, own_text
from router.front.config import Config
from router.model.facts import StartFiles

_MOST_FILES = 100
_MOST_HOPS = 4
_IMPORT = re.compile(r"(?<!\S)@([^\s#]+)")
# A host imports nothing from these. A block or a comment that is never closed runs to the end.
_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)|`[^`\n]*`|^(?: {4}|\t)[^\n]*", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FRONT_MATTER = re.compile(r"---\r?\n(.*?)\n---", re.DOTALL)
_PATHS_KEY = re.compile(r"^paths *:", re.MULTILINE)


def rules_told(config: Config, project: str, files: StartFiles) -> frozenset[str]:
    """Return the names of the rules whose quote is in one of these files, or in one that they import.

    We go by the text and not by the source's name. So a link, and the copy that a checkout makes of a hard
    link, count alike. A rule whose sentence has been deleted is told again.
    """
    sources = {name: source for name, route in config.routes.items() if (source := route["source"])}
    if not sources:
        return frozenset()
    texts = ["".join(text.split()) for text in _loaded_texts(project, files)]
    return frozenset(
        name for name, source in sources.items() if any(has_quote(text, source["quote"]) for text in texts)
    )


def _loaded_texts(project: str, files: StartFiles) -> Iterator[str]:
    seen: set[str] = set()
    waiting = [(name, 0) for name in files.names]
    while waiting and len(seen) < _MOST_FILES:
        name, hops = waiting.pop(0)
        if name in seen:
            continue
        seen.add(name)
        text = own_text(project, name)
        if _is_for_certain_paths(text):
            continue
        text = text.encode(errors="replace")[: files.most_bytes].decode(errors="replace")
        # A host may keep comments from the model.
        text = _COMMENT.sub("", text)
        yield text
        if files.follows_imports and hops < _MOST_HOPS:
            waiting += [(imported, hops + 1) for imported in _imports(name, text)]


def _is_for_certain_paths(text: str) -> bool:
    """Return whether a file says that it is loaded only once the agent has touched certain files."""
    front_matter = _FRONT_MATTER.match(text)
    return bool(front_matter and _PATHS_KEY.search(front_matter[1]))


def _imports(name: str, text: str) -> list[str]:
    """Return the files that a file imports, by their paths from the project's root."""
    mentions = _IMPORT.findall(_CODE.sub("`", text))[:_MOST_FILES]
    folder = posixpath.dirname(name)
    return [posixpath.normpath(posixpath.join(folder, path)) for path in mentions if not path.startswith("~")]
