"""Programs that edit a file where it is."""

from __future__ import annotations

from router.classify.survey import FILTERED, SHELL_VALUES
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
    for index, word in enumerate(words[:-1]):
        if _is_bsd_suffix(word, words[index + 1]):
            del words[index + 1]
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
    from router.classify.substitution import literal_swap, sed_reason

    script = joined(scripts, "\n")
    dialect = "extended" if options.has("-E", "-r", "--regexp-extended") else "basic"
    swap = None if script.unknown or options.has("-n", "--quiet") else literal_swap(script, dialect)
    survey.write(command, files, "change", None, swap, SHELL_VALUES if script.varies else sed_reason(script))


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
        reason = SHELL_VALUES if joined(options.operands[:2]).varies else ""
        survey.write(command, options.operands[2:], "change", needs_shell=reason)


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
        survey.write(command, files, "change", needs_shell=SHELL_VALUES if script.varies else "")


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
