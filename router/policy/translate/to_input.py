"""The arguments with which a tool does what one simple command does."""

from __future__ import annotations

from router.base.paths import absolute, is_inside
from router.policy.translate import Untranslatable, literal, mapping_of, parts_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.model.config import Translation
    from router.model.tools import Arguments
    from router.policy.job import Job
    from router.shell.command import Word

# What a reading tool is sure to give whole. Its limit is 25,000 tokens, and a token has at least one byte.
_MOST_LINES, _MOST_BYTES, _LONGEST_LINE = 2000, 25_000, 2000
# It renders or refuses a file with one of these endings, whatever the file holds.
_NOT_AS_TEXT = """ipynb pdf png jpg jpeg gif webp bmp ico tif tiff psd ai eps sketch fig xd blend 3ds max
    swf fla mp3 wav ogg flac aac m4a wma aiff opus mp4 mov avi mkv webm wmv flv m4v mpeg mpg zip tar gz bz2
    7z rar xz z tgz iso exe dll so dylib bin o a obj lib app msi deb rpm doc docx xls xlsx ppt pptx odt ods
    odp ttf otf woff woff2 eot pyc pyo class jar war ear node wasm rlib sqlite sqlite3 db mdb idx lockb dat
    data""".split()


def input_for(line: CommandLine, translation: Translation, tool: str, head: int, job: Job) -> Arguments:
    """`head` is how many lines the call keeps of the output, or 0. Raises Untranslatable."""
    parts, folder = parts_of(line, translation, job, tool), line.command.cwd
    if not folder:
        raise Untranslatable("only the shell knows its folder")
    given: Arguments = {}
    for name, value in parts.flags:
        mapping = mapping_of(name, value, translation)
        if isinstance(mapping, str) and mapping:
            raise Untranslatable("the rule maps a flag to another program's flag")
        for key, slot in mapping.items() if not isinstance(mapping, str) else ():
            filled = _flag_value(slot, value)
            if given.setdefault(key, filled) != filled:
                raise Untranslatable("it gives one argument twice")
    if missing := [key for key in translation["needs"] if key not in given]:
        raise Untranslatable(f"it gives no {missing[0]}")
    fixed = {key: _fixed_value(slot, folder, job) for key, slot in translation["input"].items()}
    arguments: Arguments = fixed | given
    if head and (key := translation["head"]):
        arguments[key] = min(head, int(arguments.get(key, head)))
    # To a search tool, 0 may mean no limit. Only a mark asks for that.
    if arguments.get(translation["head"]) == 0 and not parts.has(":many"):
        raise Untranslatable("it asks for no lines")
    first = int("".join(parts.values(":first")) or 1) - 1
    count = arguments.get(translation["head"])
    wanted = slice(first, first + int(count) if count else None)
    return _operands(parts.operands, translation["operands"], folder, wanted, job) | arguments


def _flag_value(slot: object, value: Word | None) -> object:
    if slot == "{number}":
        return _number(literal(value) if value is not None else "")
    return slot.replace("{}", literal(value)) if isinstance(slot, str) and value is not None else slot


def _number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise Untranslatable("a count is not a plain number")
    return int(text)


def _fixed_value(slot: object, folder: str, job: Job) -> object:
    if slot != "$repository":
        return folder if slot == "$folder" else slot
    if not (root := job.facts.disk.nearest(".git", folder)):
        raise Untranslatable("it doesn't run in a repository")
    return root


def _operands(words: list[Word], specs: list[str], folder: str, wanted: slice, job: Job) -> Arguments:
    """A spec is NAME or NAME:KIND, then `?` if it may be missing or `+` if it takes all the rest.

    `wanted` are the lines of a file that the command prints.
    """
    filled: Arguments = {}
    for spec in specs:
        name, _, kind = spec.rstrip("?+").partition(":")
        taken, words = (words, []) if spec.endswith("+") else (words[:1], words[1:])
        values = [_operand(literal(word), kind, folder, wanted, job) for word in taken]
        if values:
            filled[name] = values if spec.endswith("+") else values[0]
        elif not spec.endswith("?"):
            raise Untranslatable("it has too few operands")
        elif kind in ("path", "folder", "relative"):
            filled[name] = _operand(".", kind, folder, wanted, job)
    if words:
        raise Untranslatable("it has more operands than the tool takes")
    return filled


def _operand(text: str, kind: str, folder: str, wanted: slice, job: Job) -> object:
    if kind in ("", "number", "anywhere", "symbol"):
        return (
            _number(text)
            if kind == "number"
            else f"**/{text}"
            if kind == "anywhere"
            else _last_word(text, kind)
        )
    path, facts = absolute(text, folder), job.facts
    if text == "-" or facts.disk.real_path(path) != facts.disk.real_path(
        text if text[:1] == "/" else f"{folder}/{text}"
    ):
        raise Untranslatable("its path can't be told")
    job.paths = list(dict.fromkeys([*job.paths, path]))
    if kind == "file":
        _check_readable(path, wanted, job)
    if kind == "folder" and facts.sees_files and not facts.disk.is_folder(path):
        raise Untranslatable("its operand is not a folder")
    if kind != "relative":
        return path
    if not is_inside(path, facts.place.project):
        raise Untranslatable("the tool takes only paths in the project")
    return path[len(facts.place.project) :].lstrip("/")


def _last_word(text: str, kind: str) -> str:
    word = text.rpartition(" ")[2] if kind == "symbol" else text
    if kind == "symbol" and not word.isidentifier():
        raise Untranslatable("it doesn't search for one symbol")
    return word


def _check_readable(path: str, wanted: slice, job: Job) -> None:
    ending = path.lower().rpartition(".")[2]
    if ending in _NOT_AS_TEXT or path.startswith(("/dev/", "/proc/", "/sys/")):
        raise Untranslatable("the tool would not give this file's text")
    if not job.facts.sees_files:
        return
    text = job.facts.disk.read_text(path)
    if not text or "\0" in text or "\ufffd" in text:
        raise Untranslatable("the file is missing, empty, large or not text")
    if "\r" in text or text.startswith("\ufeff"):
        raise Untranslatable("the tool would hide the file's carriage returns or its byte order mark")
    lines = text.split("\n")[wanted]
    size = sum(len(line.encode()) + 1 for line in lines)
    is_large = (
        len(lines) > _MOST_LINES or size > _MOST_BYTES or any(len(line) > _LONGEST_LINE for line in lines)
    )
    if is_large or job.facts.host.shell_setup().narrows_file_tools:
        raise Untranslatable("the tool may cut the file short")
