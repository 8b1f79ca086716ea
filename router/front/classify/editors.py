"""Classifies the programs that edit a file in place, such as `sed -i`, ed and patch."""

from __future__ import annotations

from router.front.classify.edit_scripts import read_ed, read_sed
from router.front.classify.survey import FILTERED
from router.front.shell.command import Word, joined, locate, unknown_word
from router.front.shell.options import Options
from router.front.shell.words import text_of
from router.front.work import Change

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.classify.edit_scripts import Dialect
    from router.front.classify.survey import Survey
    from router.front.shell.command import Command

_SCRIPT_FILE = "its script is in another file"
_ED_SAVES = ("w", "wq", "x", "wqa", "xa", "write", "update")
_GIT_RESTORES = ("checkout", "restore", "switch", "stash", "reset", "pull", "merge", "rebase", "cherry-pick")


def inspect_editor(command: Command, survey: Survey) -> None:
    """Record the edits of a program of the "editors" family."""
    if "--help" not in command.words and "--version" not in command.words:
        _EDITORS[command.program](command, survey)


def _sed(command: Command, survey: Survey) -> None:
    words, bsd_suffix = _split_bsd_suffix(command.words)
    options = Options(words, "-e --expression -f --file -l --line-length", "-i -I")
    suffixes = options.values("-i", "-I", "--in-place")
    if not suffixes:
        return
    files = options.operands
    if options.has("-f", "--file"):
        survey.write(command, files, "change", needs_shell=_SCRIPT_FILE)
        return
    scripts = options.values("-e", "--expression")
    if not scripts:
        scripts, files = files[:1], files[1:]
    if bsd_suffix or any(suffixes):
        survey.write(command, files, "change", needs_shell="it also writes a backup")
        return
    script = joined(scripts, "\n")
    dialect: Dialect = "basic"
    if options.has("-E", "-r", "--regexp-extended"):
        dialect = "extended"
    sed = "gnu" if command.program == "gsed" else survey.place.sed_dialect(command.name)
    # Each sed misreads the other's -i, and the escapes of BSD's vary by version.
    if sed == "gnu":
        suits_this_sed = bsd_suffix is None
    else:
        suits_this_sed = sed == "bsd" and bsd_suffix == "" and "\\t" not in script and "\\n" not in script
    is_exact = suits_this_sed and not options.has("-n", "--quiet")
    has_known_flags = options.has_only("-i --in-place -E -r --regexp-extended -n --quiet", "-e --expression")
    survey.edit_by_script(
        command, files, script, has_known_flags, lambda: read_sed(script, dialect, is_exact, sed == "gnu")
    )


def _split_bsd_suffix(words: list[Word]) -> tuple[list[Word], Word | None]:
    """Return the other words, and a backup suffix that is a word of its own, as in BSD's `-i .bak`."""
    for index in range(1, len(words)):
        flag, word = words[index - 1], words[index]
        is_in_place = flag.startswith("-") and flag.endswith(("i", "I")) and flag[1:].isalpha()
        is_suffix = word in ("", "~") or (word.startswith(".") and word[1:].isalnum())
        if is_in_place and is_suffix:
            return words[:index] + words[index + 1 :], word
    return words, None


def _awk(command: Command, survey: Survey) -> None:
    options = Options(command.words, "-i --include -f --file -v --assign -F -e --source", stop_after="")
    if not any(value.startswith("inplace") for value in options.values("-i", "--include")):
        return
    operands = options.operands
    if not options.has("-f", "--file", "-e", "--source"):
        operands = operands[1:]  # The first is the script.
    files = [word for word in operands if "=" not in word]
    survey.write(command, files, "change", needs_shell="its script computes what it writes")


def _yq(command: Command, survey: Survey) -> None:
    options = Options(command.words, "-o --output-format -p --input-format -I --indent")
    if options.has("-i", "--inplace", "--in-place"):
        survey.write(command, options.operands[-1:], "change", needs_shell=FILTERED)


def _sort(command: Command, survey: Survey) -> None:
    options = Options(command.words, "-o --output -k -t -S -T")
    if options.operands:
        survey.write(command, options.values("-o", "--output"), "write", needs_shell=FILTERED)


def _sd(command: Command, survey: Survey) -> None:
    options = Options(command.words, "-f --flags -n --max-replacements")
    if options.has("-p", "--preview"):
        return
    swap, files = options.operands[:2], options.operands[2:]
    has_raw_bytes = any("\\r" in word or "\\x" in word for word in swap)
    is_understood = options.has_only("-F --fixed-strings -s --string-mode") and not has_raw_bytes
    survey.edit_by_script(command, files, joined(swap), is_understood, lambda: Change(swap[1:]))


def _ed(command: Command, survey: Survey) -> None:
    """Record an edit by ed, ex or vim, if a script drives the editor and saves the file."""
    valued = "-p" if command.program == "ed" else "-c --cmd -u -S -i"
    options = Options(command.words, valued)
    files = [word for word in options.operands if not word.startswith(("+", "-"))]
    scripts = options.values("-c", "--cmd") + [word for word in options.operands if word.startswith("+")]
    if command.stdin and (command.program in ("ed", "ex") or options.has("-e", "-E")):
        text = text_of(command.stdin)
        if text is None:
            survey.write(command, files, "change", needs_shell=_SCRIPT_FILE)
            return
        scripts.append(text)
    script = joined(scripts, "\n")
    if any(line.strip("+:! \t") in _ED_SAVES for line in script.replace("|", "\n").split("\n")):
        is_understood = len(files) == 1 and options.has_only("-s -e -E", "-c")
        survey.edit_by_script(command, files, script, is_understood, lambda: read_ed(script))


def _patch(command: Command, survey: Survey) -> None:
    options = Options(command.words, "-p --strip -i --input -d --directory -o --output -r -F -z -B -D -V")
    if not options.has("--dry-run", "--check", "-C", "-v"):
        files = options.values("-o", "--output") or options.operands[:1]
        _apply_patch(command, files, options.last("-d", "--directory"), survey)


def _git(command: Command, survey: Survey) -> None:
    """Only `git apply` is work. But a file that git fetches or restores matters to a later edit of it."""
    options = Options(command.words, "-C -c --git-dir --work-tree", stop_after="")
    verb, *words = options.operands or [Word()]
    if verb == "apply":
        flags = Options(words)
        only_reports = flags.has("--check", "--stat", "--numstat", "--summary") and not flags.has("--apply")
        if not only_reports and not flags.has("--cached", "-h"):
            _apply_patch(command, [], options.last("-C"), survey)
    elif verb in ("clone", "worktree") or (verb in _GIT_RESTORES and not Options(words).has("-b", "-c")):
        survey.made.add(command.folder)
        survey.made.update(map(command.locate, words))
    elif verb == "mv" and words:
        survey.made.add(command.locate(words[-1]))


def _apply_patch(command: Command, files: list[Word], given_folder: Word | None, survey: Survey) -> None:
    folder = command.folder
    if given_folder is not None:
        folder = locate(given_folder, folder)
    # With no file named, all that we know is that the patch changes something in that folder.
    paths = [locate(path, folder) for path in files or [unknown_word("patched")]]
    survey.write(command, paths, "change", needs_shell="it applies a patch file")


_EDITORS = {
    **dict.fromkeys(("sed", "gsed"), _sed),
    **dict.fromkeys(("awk", "gawk"), _awk),
    **dict.fromkeys(("ed", "ex", "vi", "vim", "nvim"), _ed),
    "git": _git,
    "patch": _patch,
    "sd": _sd,
    "sort": _sort,
    "yq": _yq,
}
