"""Classifies what fills a file from outside: a redirect, tee and the like, or a copy.

Text that the agent authored is work, even if it goes through a temp file first. A program's captured output
is not work, and neither is an ordinary copy, but both matter to a later edit of that file.
"""

from __future__ import annotations

from router.front.classify.survey import FILTERED, SHELL_VALUES, UNKNOWN_FLAG
from router.front.paths import basename, is_inside
from router.front.programs import AUTHORS
from router.front.shell.command import Word, joined
from router.front.shell.options import Options
from router.front.shell.words import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.classify.survey import Survey
    from router.front.shell.command import Command, Stream
    from router.model.sets import FileAction

# These programs print a rearrangement of the text that they read.
_FILTERS = frozenset(
    """cat tac sed gsed awk gawk mawk nawk grep egrep fgrep head tail sort uniq cut tr paste join comm jq yq
    envsubst rev nl fold fmt expand unexpand column iconv base64 tee""".split()
)
_SILENT = ("cd", "read", "[", "[[", "test", "true", ":", "set", "export", "local", "continue", "break")
_NOT_TEXT_FILES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "<(")
_LONGEST_PIPELINE = 32
_MOST_DRAFTS = 100


def inspect_redirect(command: Command, survey: Survey) -> None:
    """Record a command's output going to a file. Of several commands that share the file, the last does."""
    output = command.stdout
    if output is None or output.writers[-1:] != [command]:
        return
    if output.path and output.given and not output.path.startswith("/dev/"):
        _write_stream(output, command, [output.given], output.append, survey)


def inspect_copy(command: Command, survey: Survey) -> None:
    """Record the files that a program of the "copies" family fills or makes."""
    program, words = command.program, command.words
    if program in ("tee", "sponge", "dd"):
        _copy_stdin(command, survey)
    elif program == "touch":
        survey.made.update(map(command.locate, Options(words).operands))
    elif program == "unzip" or (program == "tar" and words and "x" in words[0]):
        survey.made.add(command.folder)
    elif program != "tar":
        _copy_files(command, survey)


def _copy_stdin(command: Command, survey: Survey) -> None:
    options = Options(command.words)
    targets = options.operands
    has_known_flags = not options.given
    if command.program == "tee":
        has_known_flags = options.has_only("-a --append")
    elif command.program == "dd":
        if not all(word.startswith(("of=", "status=")) for word in targets):
            return
        has_known_flags = has_known_flags and len(targets) == 1
        targets = [word.like(word.removeprefix("of=")) for word in targets if word.startswith("of=")]
    doubt = "" if has_known_flags else UNKNOWN_FLAG
    _write_stream(command.stdin, command, targets, options.has("-a", "--append"), survey, doubt)


def _copy_files(command: Command, survey: Survey) -> None:
    options = Options(command.words, "-t --target-directory -m --mode -o --owner -g --group -S --suffix")
    sources = list(options.operands)
    folder = options.last("-t", "--target-directory")
    if not sources:
        return
    destination = folder or sources.pop()
    is_plain = command.program in ("cp", "mv") and options.has_only("-f") and len(sources) == 1
    doubt = "" if is_plain else UNKNOWN_FLAG
    for source in sources:
        target = destination
        if folder or len(sources) > 1 or _looks_like_folder(destination, source):
            if not destination.endswith(("/", ".")):
                doubt = doubt or "it may copy into a folder"
            target = joined([destination, Word(basename(source))], "/")
        is_remote = command.program == "rsync" and ":" in target
        if command.program != "ln" and not is_remote:
            _copy_file(command, source, target, doubt, survey)
    if len(sources) == 1 and not folder and basename(destination) not in ("", ".", ".."):
        survey.made.add(command.locate(destination))


def _copy_file(command: Command, source: Word, target: Word, doubt: str, survey: Survey) -> None:
    """Record one copy. It is work only if its source is text that the call authored."""
    origin = command.locate(source)
    if draft := survey.drafts.get(origin):
        survey.write(command, [target], "write", draft.content, needs_shell=draft.needs_shell or doubt)
        if command.program == "mv":
            draft.needs_shell = "its temp file has been moved away"
    elif source == "/dev/stdin" and command.stdin:
        _write_stream(command.stdin, command, [target], False, survey, "it copies a stream")
    elif len(survey.drafts) < _MOST_DRAFTS and any(is_inside(path, origin) for path in survey.drafts):
        survey.write(command, [target], "write", needs_shell="it copies a whole folder")
    survey.made.add(command.locate(target))


def _looks_like_folder(target: Word, source: Word) -> bool:
    """Guess without asking the disk. For example, `cp notes.md docs` most likely copies into a folder."""
    name = basename(target)
    loses_suffix = "." in basename(source) and "." not in name and not source.unknown
    return name in ("", ".", "..") or (loses_suffix and name.islower())


def _write_stream(
    source: Stream | None,
    command: Command,
    targets: list[Word],
    append: bool,
    survey: Survey,
    doubt: str = "",
) -> None:
    """Record that all of `source` goes into `targets`. `doubt` is any reason why that needs the shell."""
    if source is None or not _is_text(source):
        for path in map(command.locate, targets):
            survey.made.add(path)
            if not append:
                survey.drafts.pop(path, None)
        return
    content, reason = _content(source, survey)
    action: FileAction = "append" if append else "write"
    survey.write(command, targets, action, content, needs_shell=reason or doubt)


def _is_text(source: Stream) -> bool:
    """Whether only text tools, from the first to the last, produce what flows through `source`."""
    pending = [source]
    seen = {source}
    while pending:
        if len(seen) > _LONGEST_PIPELINE:
            return False
        stream = pending.pop()
        writers = [writer for writer in stream.writers if writer.program not in _SILENT]
        if not writers and (stream.is_pipe or stream.writers or stream.path == "/dev/null"):
            return False
        for writer in writers:
            if writer.program in AUTHORS:
                continue
            if writer.program not in _FILTERS:
                return False
            if any(word.startswith(_NOT_TEXT_FILES) for word in writer.words):
                return False
            if writer.stdin and writer.stdin not in seen:
                seen.add(writer.stdin)
                pending.append(writer.stdin)
    return True


def _content(source: Stream, survey: Survey) -> tuple[str | None, str]:
    """Return a stream's text if it is known, and the reason why producing it needs the shell, if it does."""
    text = text_of(source)
    if text is not None:
        if any("loop" in writer.within for writer in source.writers):
            return None, "it runs in a loop"
        if text.varies:
            return text, SHELL_VALUES
        return text, ""
    if not source.writers:
        return None, "its content comes from another file"
    last = source.writers[-1]
    if len(source.writers) == 1 and last.program == "cat" and len(last.words) == 1:
        draft = survey.drafts.get(last.locate(last.words[0]))
        if draft:
            return draft.content, draft.needs_shell
    if source.is_pipe or (last.stdin and last.stdin.is_pipe):
        return None, "its content comes from a pipeline"
    if not any(writer.program in _FILTERS for writer in source.writers):
        return None, "the shell formats its content"
    if last.program == "cat":
        return None, "its content comes from other files"
    return None, FILTERED
