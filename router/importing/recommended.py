"""Find the commands that a project's instructions tell the agent to run. No imported rule may stop one.

Those are the lines of shell code blocks, spans such as "run `make lint`", and the entries of a list of
commands. A command that may be shown as a bad example is left out, since it would sink a right rule.
"""

# ruff: noqa: RUF001

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from router.importing.project import InstructionFile, Project
from router.rules.replacements import commands_in

_SHELLS = ("", "bash", "sh", "shell", "zsh", "fish", "console", "terminal", "shell-session", "shellscript")
_MOST_COMMANDS = 1000
_LONGEST_LINE = 2000
_MOST_WORDS_IN_A_LABEL = 5

_FORBIDS = re.compile(
    r"(?<![\w-])(?:never|not|no|nor|cannot|\w+n['’]t|donts?|avoid\w*|bad|wrong|incorrect|forbid\w*"
    r"|prohibit\w*|ban(?:s|ned)?|disallow\w*|deprecated|dangerous|destructive|unsafe|anti-?patterns?"
    r"|mistakes?|instead of|rather than|blocked|denied|off[- ]limits|refrain|discouraged|ng"
    r"|nunca|jamais|jamás|não|nie|niemals|nicht|kein\w*|verboten|falsch|non|mai|pas|interdit\w*|prohibido"
    r"|proibido|evit\w+|évit\w+|errado|incorrecto|не|нельзя|никогда|запрещ\w*|неправильно|плохо|không"
    r"|jangan|asla)(?![\w-])"
    r"|[❌✗✘✖×🚫⛔👎]|:x:"
    r"|禁止|严禁|嚴禁|不要|不得|不能|不可|不用|勿|错误|錯誤|避免|ない|ダメ|悪い|금지|않|마세요|말 것",
    re.IGNORECASE,
)
_ALLOWS = re.compile(
    r"\b(?:good|correct|right|ok|allowed|always|instead|prefer\w*|use|do|do['’]?s)\b|[✅✓✔👍]", re.IGNORECASE
)
# What follows one of these is not simply the agent's to run.
_HEDGES = re.compile(
    r"\b(?:if you|when you|ask\w*|user|humans?|I|myself|approval|permission)\b", re.IGNORECASE
)
# In these, the negation is not about the command that follows.
_ORDER_AFTER_NEGATION = re.compile(
    r"(?:\bforget to (?:run|use)|\bwithout (?:first )?running|^\W*(?:if|when)\b[^,]*, (?:then )?(?:run|use))"
    r"[\s:*]*$",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"(?<=\w) \(.*\)|\b(?:does not|doesn['’]t|will not|won['’]t) (?!work|run|pass|exist)\w+"
    r"|^\W*(?:not|no) (?!allowed|permitted|supported|recommended|this|like)\w+$"
)
_ABOUT_COMMANDS = re.compile(r"command|script|task|build|test|lint|set ?up|workflow|develop", re.IGNORECASE)

_FENCE = re.compile(r"[\s>]*(`{3,}|~{3,})\s*([\w-]*)[^`]*")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
CODE_SPAN = re.compile(r"`([^`]+)`")
_CLAUSE_END = re.compile(r"[.;!?]\s+|[。；]|\s[-–—]+\s|(?<=`), (?=(?:always |instead )?(?:use|run) )")
_TELLS_TO_RUN = re.compile(r"\b(?:run|use|execute|prefer)[\s:*]*$", re.IGNORECASE)
_ENDS_IN_WITH = re.compile(r"\b(?:with|via|using)[\s:*]*$", re.IGNORECASE)
_IS_AN_ORDER = re.compile(
    r"(?:\W*|.*, )(?:always|run|use|prefer|build|test|install|lint|format|start)\b(?!.*\bonly\b)[^`]*",
    re.IGNORECASE,
)
_ENDS_AN_ORDER = re.compile(r"\**\s*(?:$|[,.;(]|(?:instead|not|rather|over|for|to|before|after)\b)")
# A row of a table or an item of a list that starts with its command, or with a short label for it.
_ENTRY = re.compile(r"(?:\||[-*+]|\d+[.)])\s*(?:[^`|:]{1,40}[|:][\s*]*)?")
_PLACEHOLDER = re.compile(r"<[\w][\w ./:|-]*(?<! )>")
_STARTS_A_COMMAND = re.compile(r"(?:[a-z_][\w.+/-]*(?<!/)|\.{1,2}/\S*(?<!/)|[A-Z_]+=\S*)(?:\s|$)")


@dataclass(frozen=True)
class Recommended:
    command: str
    file: str
    folder: str  # Where it runs, relative to the project.
    is_order: bool = False  # Its sentence plainly tells the agent to run it, as "Use `pnpm`, not npm" does.


def recommended_commands(project: Project) -> list[Recommended]:
    found = [each for file in project.instructions for each in _Reader(file).read()]
    return list(dict.fromkeys(found))[:_MOST_COMMANDS]


def _forbids(text: str) -> bool:
    """Return whether some prose may forbid what it is about. Its code spans say nothing on that."""
    return bool(_FORBIDS.search(CODE_SPAN.sub("", text)))


def _marks_as_bad(comment: str) -> bool:
    """Return whether a comment forbids its command. "Not npm" and "doesn't write" are no bans on it."""
    return _forbids(_ASIDE.sub("", comment))


class _Reader:
    """Goes through a Markdown file, and keeps track of whether what comes next is shown as forbidden."""

    def __init__(self, file: InstructionFile) -> None:
        self._file = file
        self._lines = (line[:_LONGEST_LINE] for line in file.text.splitlines())
        self._headings: dict[int, str] = {}  # Those above the current line, by their level.
        self._lead_in = ""  # The words that introduce the current list, table or code block.
        self._item_lead_in = ""  # The same, where an item of a list introduces what is nested in it.
        self._item_indent = 0
        self._open_clause = ""  # The start of a sentence that goes on in the next line.

    def read(self) -> Iterator[Recommended]:
        for line in self._lines:
            if line.strip() and _indent_of(line) <= self._item_indent and _ITEM.match(line):
                self._item_lead_in = ""
            if fence := _FENCE.fullmatch(line):
                block = list(self._lines_up_to(fence[1]))
                if fence[2].lower() in _SHELLS:
                    yield from self._in_block(block)
                self._open_clause = ""
            elif heading := _HEADING.match(line):
                level = len(heading[1])
                self._headings = {above: text for above, text in self._headings.items() if above < level}
                self._headings[level] = heading[2]
                self._lead_in = self._item_lead_in = self._open_clause = ""
            elif line.strip():
                yield from self._in_prose(line)
            else:
                self._open_clause = ""

    def _lines_up_to(self, fence: str) -> Iterator[str]:
        for line in self._lines:
            if line.strip("> \t").startswith(fence):
                return
            yield line.strip()

    def _is_forbidden_here(self) -> bool:
        """The closest words that say either way decide."""
        # The file's title says nothing about its commands.
        headings = [text for level, text in self._headings.items() if level > 1 or len(self._headings) == 1]
        for text in (self._item_lead_in, self._lead_in, *reversed(headings)):
            if _forbids(text):
                return True
            if _ALLOWS.search(text):
                return False
        return False

    def _in_prose(self, line: str) -> Iterator[Recommended]:
        is_item = bool(_ITEM.match(line))
        is_row = line.lstrip().startswith("|")
        if is_item or is_row:
            self._open_clause = ""
        elif not _indent_of(line):
            self._lead_in = self._item_lead_in = ""
        text = f"{self._open_clause} {line.strip()}".strip()
        for span in CODE_SPAN.finditer(text, len(self._open_clause)):
            yield from self._in_span(text, span)

        self._open_clause = _last_clause(f"{text} ")[-_LONGEST_LINE:].strip()
        lead_in = ""
        is_label = len(text.split()) <= _MOST_WORDS_IN_A_LABEL and "`" not in text and text[-1] != "."
        if (
            is_label
            or text.rstrip("*_ ").endswith((":", "："))
            or re.search(r"\b(?:following|these)\b", text)
        ):
            lead_in = _last_clause(text)
        if is_row:
            # A table's header says what its rows are.
            self._lead_in = self._lead_in or text
        elif not is_item and not _indent_of(line):
            self._lead_in = lead_in
        elif lead_in and not self._item_lead_in:
            self._item_lead_in = lead_in
            self._item_indent = _indent_of(line)

    def _in_span(self, text: str, span: re.Match[str]) -> Iterator[Recommended]:
        before = text[: span.start()]
        clause = _last_clause(before)
        if _HEDGES.search(CODE_SPAN.sub("", clause)) or self._is_forbidden_here():
            return
        if _forbids(clause):
            if _ORDER_AFTER_NEGATION.search(clause) or _is_the_other_way(text, span):
                yield from self._command(span[1], self._file.folder, is_order=True)
            return
        is_order = bool(_IS_AN_ORDER.fullmatch(clause) and _ENDS_AN_ORDER.match(text, span.end()))
        if _TELLS_TO_RUN.search(clause) or (is_order and _ENDS_IN_WITH.search(clause)):
            yield from self._command(span[1], self._file.folder, is_order)
            return
        topic = " ".join([*list(self._headings.values())[-1:], self._lead_in])
        is_entry = _ENTRY.fullmatch(before) and _ABOUT_COMMANDS.search(topic)
        is_plain = (
            not _forbids(text) and not _HEDGES.search(f"{topic} {text}") and not re.search("→|->", text)
        )
        if (is_entry or _ENDS_IN_WITH.search(clause)) and is_plain and " " in span[1]:
            yield from self._command(span[1], self._file.folder)

    def _in_block(self, lines: list[str]) -> Iterator[Recommended]:
        lines = re.sub(r"\\\n", " ", "\n".join(lines)).splitlines()
        has_prompts = any(line.startswith("$ ") for line in lines)
        is_forbidden = by_default = self._is_forbidden_here()
        folder = self._file.folder
        for above, line in pairwise(["", *lines]):
            if line.startswith(("#", "//")) or (line.endswith(":") and _forbids(line)):
                if _marks_as_bad(line):
                    is_forbidden = True
                elif _ALLOWS.search(line):
                    is_forbidden = False
                elif not above:
                    is_forbidden = by_default  # A comment after an empty line starts another subject.
                continue
            command, _, remark = line.removeprefix("$ ").partition(" #")
            is_output = has_prompts and not line.startswith("$ ")
            if is_forbidden or is_output or _marks_as_bad(remark) or re.search("[❌✗✘🚫⛔]", command):
                continue
            if moved := re.fullmatch(r"cd ([\w./-]+)\s*", command):
                folder = posixpath.normpath(posixpath.join(folder, moved[1]))
                if folder.startswith((".", "/")):
                    folder = self._file.folder
            yield from self._command(command, folder)

    def _command(self, text: str, folder: str, is_order: bool = False) -> Iterator[Recommended]:
        command = _PLACEHOLDER.sub("example", text.strip().removeprefix("$ "))
        if _STARTS_A_COMMAND.match(command) and commands_in(command):
            yield Recommended(command, self._file.path, folder, is_order)


def _is_the_other_way(text: str, span: re.Match[str]) -> bool:
    """Return whether a command ends a sentence such as "Never edit it, run `make schema` instead"."""
    is_told = re.search(r", (?:run|use)[\s*]*$", text[: span.start()])
    return bool(is_told and re.match(r"\** instead\b(?! of)", text[span.end() :]))


def _indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def _last_clause(text: str) -> str:
    """Return what follows the last end of a clause. A full stop inside a code span ends none."""
    without_spans = CODE_SPAN.sub(lambda span: "`" * len(span[0]), text)
    return text[max((end.end() for end in _CLAUSE_END.finditer(without_spans)), default=0) :]
