"""Output sent to a file: authored text, or just a program's captured output."""

from __future__ import annotations

from router.classify.survey import FILTERED, PIPED, SHELL_VALUES
from router.model.programs import AUTHORS, FILTERS
from router.shell.output import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.survey import Survey
    from router.shell.command import Command, Stream, Word

_LONGEST_PIPELINE = 32
_SILENT = ("cd", "read", "[", "[[", "test", "true", ":", "set", "export", "local", "continue", "break")


def inspect(command: Command, survey: Survey) -> None:
    output = command.stdout
    if output and output.given:
        pour(output, command, [output.given], output.append, survey)


def pour(
    source: Stream | None,
    command: Command,
    targets: list[Word],
    append: bool,
    survey: Survey,
    doubt: str = "",
) -> None:
    """Record that all of `source` goes into `targets`."""
    if source is None or not _is_text(source):
        for target in targets:
            survey.made.add(command.locate(target))
            if not append:
                survey.drafts.pop(command.locate(target), None)
        return
    content, reason = _content(source, survey)
    survey.write(command, targets, "append" if append else "write", content, needs_shell=reason or doubt)


def _is_text(source: Stream) -> bool:
    """Whether only text tools, from the first to the last, produce what flows through `source`."""
    streams, seen = [source], {source}
    while streams:
        if len(seen) > _LONGEST_PIPELINE:
            return False
        stream = streams.pop()
        writers = [writer for writer in stream.writers if writer.program not in _SILENT]
        if not writers and (stream.is_pipe or stream.writers or stream.path == "/dev/null"):
            return False
        for writer in writers:
            if writer.program in AUTHORS:
                continue
            if writer.program not in FILTERS or any(map(_is_not_text, writer.words)):
                return False
            if writer.stdin and writer.stdin not in seen:
                seen.add(writer.stdin)
                streams.append(writer.stdin)
    return True


def _is_not_text(word: Word) -> bool:
    return word.startswith(("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "<("))


def _content(source: Stream, survey: Survey) -> tuple[str | None, str]:
    """The text, when it is known, and why it takes the shell to produce it."""
    text = text_of(source)
    if text is not None:
        if any("loop" in writer.within for writer in source.writers):
            return None, "it runs in a loop"
        return text, SHELL_VALUES if text.varies else ""
    if not source.writers:
        return None, "its content comes from another file"
    last = source.writers[-1]
    if len(source.writers) == 1 and last.program == "cat" and len(last.words) == 1:
        draft = survey.drafts.get(last.locate(last.words[0]))
        if draft:
            return draft.content, draft.needs_shell
    if source.is_pipe or (last.stdin and last.stdin.is_pipe):
        return None, PIPED
    if not any(writer.program in FILTERS for writer in source.writers):
        return None, "the shell formats its content"
    return None, "its content comes from other files" if last.program == "cat" else FILTERED
