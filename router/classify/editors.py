"""Programs that edit a file where it is."""

from __future__ import annotations

from router.classify.survey import FILTERED
from router.classify.work import Change
from router.shell.command import Word, joined, locate, unknown_word
from router.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.survey import Survey
    from router.shell.command import Command

_PATCH = "it applies a patch file"
_SCRIPT_FILE = "its script is in another file"
_RESTORES = ("checkout", "restore", "switch", "stash", "reset", "pull", "merge", "rebase", "cherry-pick")


def inspect(command: Command, survey: Survey) -> None:
    if "--help" not in command.words and "--version" not in command.words:
        _EDITORS[command.program](command, survey)


def _sed(command: Command, survey: Survey) -> None:
    words = list(command.words)
    bsd_suffix = None
    for index, word in enumerate(words[:-1]):
        if _is_bsd_suffix(word, words[index + 1]):
            bsd_suffix = words.pop(index + 1)
            break
    options = Options(words, "-e --expression -f --file -l --line-length", "-i -I")
    if not options.has("-i", "-I", "--in-place"):
        return
    scripts, files = options.values("-e", "--expression"), options.operands
    if options.has("-f", "--file"):
        survey.write(command, files, "change", needs_shell=_SCRIPT_FILE)
        return
    if not scripts:
        scripts, files = files[:1], files[1:]
    script = joined(scripts, "\n")
    if bsd_suffix or any(options.values("-i", "-I", "--in-place")):
        survey.write(command, files, "change", needs_shell="it also writes a backup")
        return
    from router.classify.edit_scripts import read_sed

    dialect = "extended" if options.has("-E", "-r", "--regexp-extended") else "basic"
    is_known = options.has_only("-i --in-place -E -r --regexp-extended -n --quiet", "-e --expression")
    # Each sed misreads the other's -i, and BSD's escapes vary by version.
    sed = "gnu" if command.program == "gsed" else survey.place.sed_dialect(command.name)
    is_gnu = sed == "gnu"
    if is_gnu:
        is_at_home = bsd_suffix is None
    else:
        is_at_home = sed == "bsd" and bsd_suffix == "" and "\\t" not in script and "\\n" not in script
    is_exact = is_at_home and not options.has("-n", "--quiet")
    survey.run_script(command, files, script, is_known, lambda: read_sed(script, dialect, is_exact, is_gnu))


def _is_bsd_suffix(flag: str, word: str) -> bool:
    """BSD sed takes the backup suffix as a word of its own: `-i ''` or `-i .bak`."""
    is_flag = flag.startswith("-") and flag.endswith(("i", "I")) and flag[1:].isalpha()
    return is_flag and (word in ("", "~") or (word.startswith(".") and word[1:].isalnum()))


def _awk(command: Command, survey: Survey) -> None:
    options = Options(command.words, "-i --include -f --file -v --assign -F -e --source", stop_after="")
    if any(value.startswith("inplace") for value in options.values("-i", "--include")):
        files = options.operands if options.has("-f", "--file", "-e", "--source") else options.operands[1:]
        files = [word for word in files if "=" not in word]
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
    if not options.has("-p", "--preview"):
        swap, is_known = options.operands[:2], options.has_only("-F --fixed-strings -s --string-mode")
        is_known = is_known and not any("\\r" in word or "\\x" in word for word in swap)
        survey.run_script(command, options.operands[2:], joined(swap), is_known, lambda: Change(swap[1:]))


def _ed(command: Command, survey: Survey) -> None:
    """ed, ex and vim, when a script drives them."""
    from router.shell.output import text_of

    options = Options(command.words, "-p" if command.program == "ed" else "-c --cmd -u -S -i")
    files = [word for word in options.operands if not word.startswith(("+", "-"))]
    scripts = options.values("-c", "--cmd") + [word for word in options.operands if word.startswith("+")]
    if command.stdin and (command.program in ("ed", "ex") or options.has("-e", "-E")):
        text = text_of(command.stdin)
        if text is None:
            survey.write(command, files, "change", needs_shell=_SCRIPT_FILE)
            return
        scripts.append(text)
    script = joined(scripts, "\n")
    orders = [order.strip("+:! \t") for order in script.replace("|", "\n").split("\n")]
    if any(order in ("w", "wq", "x", "wqa", "xa", "write", "update") for order in orders):
        from router.classify.edit_scripts import read_ed

        is_known = len(files) == 1 and options.has_only("-s -e -E", "-c")
        survey.run_script(command, files, script, is_known, lambda: read_ed(script))


def _patch(command: Command, survey: Survey) -> None:
    options = Options(command.words, "-p --strip -i --input -d --directory -o --output -r -F -z -B -D -V")
    if not options.has("--dry-run", "--check", "-C", "-v"):
        files = options.values("-o", "--output") or options.operands[:1]
        _apply_patch(command, files, options.values("-d", "--directory"), survey)


def _git(command: Command, survey: Survey) -> None:
    """Only `git apply` is work. What git fetches or restores matters to a later edit of it."""
    options = Options(command.words, "-C -c --git-dir --work-tree", stop_after="")
    verb, *words = options.operands or [Word()]
    if verb == "apply":
        flags = Options(words)
        reports = flags.has("--check", "--stat", "--numstat", "--summary") and not flags.has("--apply")
        if not reports and not flags.has("--cached", "-h"):
            _apply_patch(command, [], options.values("-C"), survey)
    elif verb in ("clone", "worktree") or (verb in _RESTORES and not Options(words).has("-b", "-c")):
        survey.made.add(command.folder)
        survey.made.update(command.locate(word) for word in words)
    elif verb == "mv" and words:
        survey.made.add(command.locate(words[-1]))


def _apply_patch(command: Command, files: list[Word], folders: list[Word], survey: Survey) -> None:
    folder = locate(folders[-1], command.folder) if folders else command.folder
    paths = [locate(path, folder) for path in files or [unknown_word("patched")]]
    survey.write(command, paths, "change", needs_shell=_PATCH)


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
