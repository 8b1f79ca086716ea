"""Programs that put content in a file: tee and its kin, and copies of text authored in temp."""

from __future__ import annotations

from router.base.paths import basename, is_inside
from router.classify.survey import UNKNOWN_FLAG
from router.shell.command import Word, joined
from router.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.survey import Survey
    from router.shell.command import Command


def inspect(command: Command, survey: Survey) -> None:
    if command.program in ("tee", "sponge", "dd"):
        _from_stdin(command, survey)
    elif command.program == "touch":
        survey.made.update(command.locate(word) for word in Options(command.words).operands)
    elif command.program in ("tar", "unzip"):
        if command.program == "unzip" or any("x" in word for word in command.words[:1]):
            survey.made.add(command.folder)
    else:
        _copy(command, survey)


def _from_stdin(command: Command, survey: Survey) -> None:
    from router.classify.redirects import pour

    options = Options(command.words)
    targets, append = options.operands, options.has("-a", "--append")
    is_known = options.has_only("-a --append" if command.program == "tee" else "")
    if command.program == "dd":
        is_known = is_known and len(targets) == 1
        if any(not word.startswith(("of=", "status=")) for word in targets):
            return
        targets = [word.like(word[3:]) for word in targets if word.startswith("of=")]
    pour(command.stdin, command, targets, append, survey, "" if is_known else UNKNOWN_FLAG)


def _copy(command: Command, survey: Survey) -> None:
    options = Options(command.words, "-t --target-directory -m --mode -o --owner -g --group -S --suffix")
    folder = options.last("-t", "--target-directory")
    sources = options.operands if folder else options.operands[:-1]
    is_plain = command.program in ("cp", "mv") and options.has_only("-f") and len(sources) == 1
    doubt = "" if is_plain else UNKNOWN_FLAG
    for source in sources:
        origin, target = command.locate(source), folder or options.operands[-1]
        if folder or len(sources) > 1 or _is_folder(target, source):
            doubt = doubt or ("" if target.endswith(("/", ".")) else "it may copy into a folder")
            target = joined([target, Word(basename(source))], "/")
        draft = survey.drafts.get(origin)
        if command.program == "ln" or (command.program == "rsync" and ":" in target):
            continue
        if draft:
            survey.write(command, [target], "write", draft.content, needs_shell=draft.needs_shell or doubt)
            if command.program == "mv":
                draft.needs_shell = "its temp file has been moved away"
        elif source == "/dev/stdin" and command.stdin:
            from router.classify.redirects import pour

            pour(command.stdin, command, [target], False, survey, "it copies a stream")
        elif len(survey.drafts) < 100 and any(is_inside(path, origin) for path in survey.drafts):
            survey.write(command, [target], "write", needs_shell="it copies a whole folder")
        survey.made.add(command.locate(target))
    if len(sources) == 1 and not folder and basename(options.operands[-1]) not in ("", ".", ".."):
        survey.made.add(command.locate(options.operands[-1]))


def _is_folder(target: Word, source: Word) -> bool:
    """Without asking the disk: `cp notes.md docs` most likely copies into a folder."""
    name = basename(target)
    loses_suffix = "." in basename(source) and "." not in name and not source.unknown
    return name in ("", ".", "..") or (loses_suffix and name.islower())
