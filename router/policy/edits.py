"""Whether an edit tool can leave a file just as the proposed call would, and with which values.

A tool is trusted with plain text alone, and with whatever more its catalogue entry says that it `handles`.
"""

from __future__ import annotations

from router.base.codec import as_list, as_object, as_text, as_texts, read_object
from router.base.paths import basename, matches_any
from router.classify.work import Unsure
from router.model.tools import slots_in
from router.policy import anchors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from router.classify.work import LocalWork
    from router.model.config import ToolEntry
    from router.model.sets import FileAction
    from router.model.tools import Arguments
    from router.model.views import FileView

_BOM = "\ufeff"
_USUAL_BYTES = bytes([9, 10, 13, *range(32, 127), *range(128, 256)])
_LONGEST_QUOTE = 120


class FileEdit:
    """All that a call does to one file. `view` is None when the file can't be seen. Raises Unsure."""

    __slots__ = ("action", "after", "before", "content", "inserts", "is_idle", "path", "swap", "view")

    def __init__(self, path: str, works: Sequence[LocalWork], view: FileView | None) -> None:
        if view and view.obstacle:
            raise Unsure(view.obstacle)
        if path != path.strip() or not path.isprintable():
            raise Unsure("a tool may not take its name as given")
        actions = {work.action for work in works}
        self.action: FileAction = (
            "write" if "write" in actions else "change" if "change" in actions else "append"
        )
        self.path, self.view = path, view
        self.before = view.text if view else None
        self.after = _result(self.before, works)
        self.swap = works[0].change.swap if len(works) == 1 and works[0].change else None
        self.inserts = [text for work in works if work.change for text in work.change.inserts]
        self.content = self.after
        if self.action == "append" and self.after is not None:
            self.content = self.after[len(self.before or "") :]
        self.is_idle = self.action != "write" and self.before is not None and self.after == self.before
        if self.is_idle:
            self._check_idle(self.before or "")
        if path.endswith(".ipynb") and self.action == "change" and self.before:
            self._check_cells(self.before)

    def _check_cells(self, text: str) -> None:
        cells = map(as_object, as_list(read_object(text.encode()).get("cells")))
        sources = [as_text(cell.get("source")) or "".join(as_texts(cell.get("source"))) for cell in cells]
        if self.swap is None or text.count(self.swap[0]) != "\n".join(sources).count(self.swap[0]):
            raise Unsure("it may change more of the notebook than its cells")

    def _check_idle(self, text: str) -> None:
        """A call that changes nothing may go to a tool that is sure to find nothing either."""
        old = self.swap[0] if self.swap else ""
        if old in text or not (text + old).isascii() or any(mark in old for mark in "\\\n<"):
            raise Unsure("it changes nothing, and a tool that matches loosely might")
        self.after = None

    def tasks(self) -> list[str]:
        """The catalogue's tasks that would do it, best first."""
        if self.path.endswith(".ipynb"):
            return {"write": ["create-notebook"], "change": ["edit-notebook"]}.get(self.action, [])
        if self.action == "append":
            return ["append-file", "edit-file"] if self.before or not self.view else ["create-file"]
        return ["create-file" if self.action == "write" else "edit-file"]

    def values(self, tool: ToolEntry, task: str) -> Arguments:
        """The values that make this call of `tool` exact; none when only the tool is known. Raises Unsure."""
        self.check(tool, task)
        if self.content is None or self.after is None or not self.view:
            return {}
        if task == "edit-notebook":
            return {}
        if task != "edit-file":
            _require(tool, self.path, _traits_of_text(self.content))
            return {"content": self.content, "instruction": "Create the file with this content"}
        before, after = (
            text.removeprefix(_BOM).replace("\r\n", "\n") for text in (self.before or "", self.after)
        )
        if "$sketch" in tool["arguments"].get(task, {}).values():
            return self._sketch(tool, before, after)
        can_repeat = not {"$all", "$count"}.isdisjoint(slots_in(tool["arguments"].get(task, ["$all"])))
        for old, new, count in anchors.swaps(before, after, self.swap):
            if (count == 1 or can_repeat) and not _lacks(tool, self.path, _traits_of_text(new)):
                return {"old": old, "new": new} | ({"all": True, "count": count} if count > 1 else {})
        raise Unsure("no swap that it writes as given makes this change")

    def _sketch(self, tool: ToolEntry, before: str, after: str) -> Arguments:
        sketch = anchors.sketch(before, after)
        if not sketch or before.endswith("\n") != after.endswith("\n"):
            raise Unsure("no sketch can place this change")
        _require(tool, self.path, _traits_of_text(sketch[len(anchors.UNCHANGED) : -len(anchors.UNCHANGED)]))
        instruction = "Change the lines shown to read as shown, and nothing else"
        old, new = self.swap or ("", "")
        is_quotable = new and len(old + new) <= _LONGEST_QUOTE and "\n" not in old + new
        if self.action == "append":
            instruction = "Add the new lines at the end of the file"
        elif is_quotable and before.replace(old, new) == after:
            instruction = f"Replace {'every ' if before.count(old) > 1 else ''}`{old}` with `{new}`"
        return {"sketch": sketch, "instruction": instruction}

    def check(self, tool: ToolEntry, task: str) -> None:
        """Raises Unsure unless the tool can hold this file."""
        if matches_any(tool["exceptFiles"], basename(self.path).lower()):
            raise Unsure("it doesn't treat this kind of file as text")
        before, after = self.before or "", self.after
        if len(before) > (tool["maxBytes"] or len(before)):
            raise Unsure("the file is too large for it")
        is_merged = any("$sketch" in form.values() for form in tool["arguments"].values())
        if is_merged and any("existing code" in text.lower() for text in (after or before, *self.inserts)):
            raise Unsure("it would take the text for one of its own markers")
        traits = {"control-characters"} if _has_controls(before) or _has_controls(after or "") else set()
        if task == "edit-file":
            traits |= _traits_of_change(before, before if after is None else after)
        elif task != "edit-notebook":
            traits |= {"any-line-ends"} if "\r" in before + (after or "") else set()
            traits |= {"bom"} if _BOM in before[:1] + (after or "")[:1] else set()
        if task.startswith("create") and self.view:
            traits |= {"overwrite"} if self.before is not None else set()
            traits |= set() if self.view.has_folder else {"new-folder"}
        _require(tool, self.path, traits)

    def check_unaided(self, tool: ToolEntry) -> None:
        """Raises Unsure when the call that an agent would write by itself may meet a quirk of the tool."""
        texts = [self.content] if self.action != "change" and self.content else self.inserts
        traits = {trait for text in texts for trait in _traits_of_text(text)}
        if self.action == "change" and "" in texts:
            traits.add("empty-replacement")
        if self.before is not None or self.action != "change":
            _require(tool, self.path, traits)

    def check_source(self, tool: ToolEntry, task: str) -> None:
        """Raises Unsure when the proposed edit tool may itself write something other than it is given."""
        self.check(tool, task)
        texts = [self.content or ""] if self.action != "change" else self.inserts
        _require(tool, self.path, {trait for text in texts for trait in _traits_of_text(text)})
        if (
            self.swap
            and self.before
            and not anchors.is_safe_swap(self.before.replace("\r\n", "\n"), *self.swap)
        ):
            raise Unsure("edit tools differ on this swap")


def _result(text: str | None, works: Sequence[LocalWork]) -> str | None:
    is_known = True
    for work in works:
        if work.action == "write":
            text, is_known = work.content, work.content is not None
        elif work.action == "append" and work.content is not None:
            text = (text or "") + work.content
        else:
            text = work.change.apply(text) if work.change and is_known and text is not None else None
            is_known = text is not None
    if is_known and text is not None and not _is_unicode(text):
        raise Unsure("what it writes is not UTF-8 text")
    return text if is_known else None


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _has_controls(text: str) -> bool:
    """Or anything else that makes a file look binary."""
    return bool(text.encode().translate(None, _USUAL_BYTES)) or text.startswith("%PDF-")


def _traits_of_text(text: str) -> set[str]:
    lines = text.replace("\r", "\n").split("\n")
    return {"trailing-space"} if any(line[-1:].isspace() or line.endswith(_BOM) for line in lines) else set()


def _traits_of_change(before: str, after: str) -> set[str]:
    traits = set()
    if _BOM in (before[:1], after[:1]):
        traits.add("bom" if before[:1] == after[:1] else "changed-bom")
    if "\r" in before or "\r" in after:
        is_even = all(text.count("\r\n") == text.count("\r") == text.count("\n") for text in (before, after))
        traits.add("crlf" if is_even and "\r" in before else "mixed-line-ends")
    return traits


def _lacks(tool: ToolEntry, path: str, traits: set[str]) -> str:
    for trait in sorted(traits):
        where = tool["handles"].get(trait)
        if where is not True and not (where and matches_any(where, basename(path))):
            return trait
    return ""


def _require(tool: ToolEntry, path: str, traits: set[str]) -> None:
    if trait := _lacks(tool, path, traits):
        raise Unsure(f"it is not known to handle {trait}")
