"""The named values that a command gives, each checked against its kind."""

from __future__ import annotations

from router.base.paths import is_inside
from router.policy.carry import cannot
from router.policy.carry.flags import literal
from router.policy.decide import MAX_BLOCKED_BYTES
from router.policy.secrets import is_secret_file
from router.shell.command import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.config import Form
    from router.model.tools import Arguments
    from router.policy.job import Job
    from router.shell.command import Command


class Values:
    """A value of None is one that the command gives, but that we can't see."""

    __slots__ = ("command", "form", "given", "job")

    def __init__(self, form: Form, command: Command, job: Job) -> None:
        self.form = form
        self.command = command
        self.job = job
        self.given: Arguments = {}

    def put(self, name: str, value: object) -> None:
        if name in self.given:
            raise cannot(f"it gives {name} twice")
        self.given[name] = value

    def take_word(self, meaning: str, word: str) -> None:
        """`meaning` is NAME or NAME:KIND."""
        name, _, kind = meaning.partition(":")
        if kind == "file":
            text = file_text(word, self.command, self.job)
            if text is None:
                self.put(name, None)
            else:
                self.take(name, text)
        elif kind == "number" and word.isascii() and (digits := word.removeprefix("#")).isdigit():
            self.take(meaning, int(digits[:16]))
        else:
            self.take(meaning, word)

    def take(self, meaning: str, value: object) -> None:
        name, _, kind = meaning.partition(":")
        choices = self.form["choices"].get(name)
        if not _is_of_kind(value, kind) or (choices and str(value) not in choices):
            raise cannot(f"the tool would not take this {name} as it is")
        self.put(name, choices[str(value)] if choices else value)

    def finished(self) -> Arguments:
        values = {**self.form["implies"], **self.given}
        for need in self.form["needs"]:
            if not any(name in values for name in need.split("|")):
                raise cannot(f"it gives no {need.replace('|', ' or ')}")
        return values


def _is_of_kind(value: object, kind: str) -> bool:
    """Tools take an empty text or list for one that was left out, so only `text` may be empty."""
    if kind == "number":
        return type(value) is int and 0 < value < 1 << 31
    if kind == "boolean":
        return isinstance(value, bool)
    if kind == "list":
        return isinstance(value, list) and bool(value) and all(_is_of_kind(item, "") for item in value)
    if not isinstance(value, str) or value.encode(errors="replace").decode() != value:
        return False
    return is_name(value) if kind == "name" else kind == "text" or bool(value.strip())


def is_name(text: str) -> bool:
    """Whether it can stand as one segment of a path."""
    is_plain = text.isascii() and all(letter.isalnum() or letter in "._-" for letter in text)
    return is_plain and bool(text.strip(".")) and not text.endswith(".git")


def file_text(name: str, command: Command, job: Job) -> str | None:
    """What the command would read from this file, or `-`. None when files can't be seen."""
    facts, source = job.facts, command.stdin
    if name == "-" and source and source.text is not None:
        return literal(source.text)
    located = command.locate(Word(name)) if name != "-" else source.path if source else None
    if located is None or ".." in name.split("/"):  # after a link, `..` is not the folder that it seems
        raise cannot("only the shell knows what it sends")
    if not facts.sees_files:
        return None
    # The text goes into our message, so it must be one that the agent could read for itself.
    named = literal(located)
    real, place = facts.disk.real_path(named), facts.place
    is_open = is_inside(real, facts.disk.real_path(place.project)) or place.is_temp(real)
    for path in (named, real):
        if not is_open or is_secret_file(path, facts) or facts.host.protections.rule_against_reading(path):
            raise cannot("the file that it sends may be private")
    text = facts.disk.read_text(real)
    if text is None or "\ufffd" in text or len(text.encode()) > MAX_BLOCKED_BYTES:
        raise cannot("the file that it sends is missing, large or not UTF-8")
    return text
