"""find's syntax, where its tests come down to kinds of file, one set of names, and folders to leave out.

The operands become a glob for the name, then the folders. The flags are `-type`, `-maxdepth`, `-mindepth`,
and `-name` or `-iname` without a value. Marks: `:skip` (a folder to leave out), `:except` (a name to leave
out), `:hidden` (a name starts with a dot), `:ignored` (it asks for a folder by its very
name, such as `dist`) and `:folders` (it may list folders). With `-path`, whose value
becomes a regular expression, the name becomes one too, and `:whole-path` stands for `-name`.
"""

from __future__ import annotations

from router.base.paths import absolute, basename, matches, matches_glob, parent
from router.policy.translate import Untranslatable, literal, spelled_out
from router.policy.translate.find_tests import read_tests
from router.policy.translate.patterns import escaped
from router.shell.command import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.policy.job import Job
    from router.policy.translate import Parts

# These don't mind that fd ends a folder's name with a slash.
_INDIFFERENT = ("head", "tail", "wc", "sort", "cat")


def read(parts: Parts, line: CommandLine, job: Job, tool: str) -> None:
    count = next((at for at, word in enumerate(line.arguments) if word[:1] in "-(!"), len(line.arguments))
    roots = line.arguments[:count] or [Word(".")]
    words = [spelled_out(word) for word in line.arguments[count:]]
    kinds, names, shared, name_flag, pruned, depths = read_tests(words)
    globs = [glob for mark, glob in shared if mark == "-path"]
    skipped = [name for mark, name in shared if mark == ":skip"]
    lists_folders = "d" in kinds or not (
        kinds or all(name.rpartition(".")[2].isalnum() and "." in name[1:] for name in names or [""])
    )

    def may_list(folder: str) -> bool:
        is_named = not names or any(matches_glob(name.lower(), f"/{folder.lower()}", "/") for name in names)
        return is_named and (not kinds or "d" in kinds)

    for root in roots:
        _check_root(root, skipped + pruned, line, job)
        if globs and (name_flag != "-name" or root != absolute(root, "/") or "[" in "".join(names)):
            raise Untranslatable("fd matches a path from the root of the disk")
        fits_path = all(matches(glob, root) for glob in globs)
        if fits_path and may_list(basename(root.rstrip("/")) or "/") and depths.get("-mindepth", "0") == "0":
            raise Untranslatable("it would list the folder that it starts from")
    if any(map(may_list, skipped)) or (lists_folders and not _is_output_indifferent(line, job)):
        raise Untranslatable("the folders in its output would differ")
    parts.flags = [("-type", Word(kind)) for kind in kinds]
    parts.flags += [(name, Word(depth)) for name, depth in depths.items() if depth != "0"]
    shared += [(":except", name) for name in pruned]
    parts.flags += [
        (mark, Word(f"^{_regex(text, '.')}$" if mark == "-path" else text)) for mark, text in shared
    ]
    name_flag = ":whole-path" if globs else name_flag
    is_one_folder = kinds == ["d"] and bool(names) and "*" not in "".join(names)
    marks = {
        ":hidden": any(name[0] == "." for name in names),
        ":ignored": is_one_folder,
        ":folders": lists_folders,
        name_flag: True,
    }
    parts.flags += [(name, None) for name, applies in marks.items() if applies]
    pattern = f"{{{','.join(names)}}}" if len(names) > 1 else "".join(names) or "*"
    if globs:
        pattern = f"/({'|'.join(_regex(name, '[^/]') for name in names or ['*'])})$"
    parts.operands = [Word(pattern), *roots]


def _regex(glob: str, any_letter: str) -> str:
    return "".join({"*": f"{any_letter}*", "?": any_letter}.get(letter) or escaped(letter) for letter in glob)


def _check_root(root: Word, skipped: list[str], line: CommandLine, job: Job) -> None:
    path, disk = literal(line.command.locate(root)), job.facts.disk
    is_link = disk.real_path(path) != f"{disk.real_path(parent(path)).rstrip('/')}/{basename(path)}"
    if job.facts.sees_files and (not disk.is_folder(path) or (is_link and not root.endswith("/"))):
        raise Untranslatable("it doesn't start from a plain folder")
    if not set(root.split("/")).isdisjoint(skipped):
        raise Untranslatable("it starts inside a folder that it leaves out")


def _is_output_indifferent(line: CommandLine, job: Job) -> bool:
    output = line.command.stdout
    for command in job.analysis.commands:
        if output is not None and command.stdin is output:
            if command.program not in _INDIFFERENT:
                return False
            output = command.stdout
    return output is None
