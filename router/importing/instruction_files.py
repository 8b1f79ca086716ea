"""Find and read a project's files of instructions, for every host, with the Markdown that they import."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from router.config.textfile import read_text
from router.front.codec import as_object
from router.front.errors import UserError
from router.hosts.registry import SETUPS
from router.importing.own_folders import Folder, plain_text, real_path_inside
from router.install.section import without_section

# With these limits, the prompt fits in the context of each host's usual model.
MOST_FILES = 200
MOST_KILOBYTES = 400

_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
# A file is not sent if its name, or that of a folder above it, is like this.
_SECRET = re.compile(
    r"\.(git|ssh|aws|gnupg|env)(\..*)?"
    r"|(.*[._ -])?(secrets?|credentials?|passwords?|(api|private)[_-]?keys?)(\..*)?",
    re.IGNORECASE,
)
# A file with such a name holds one person's own instructions, and is not committed.
_PERSONAL_SUFFIX = ".local.md"
# A sentence that has been commented out is no rule.
_COMMENT = re.compile(r"^ *<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_FENCE = re.compile(r"[\s>]*(`{3,}(?!.*`)|~{3,})")
_CODE_SPAN = re.compile(r"`[^`]*`")
# An import ends at its Markdown suffix, so that a full stop, a bracket or an anchor may follow it.
_IMPORT = re.compile(
    r"(?<![^\s(\[*_])@((?:\\ |[^\s@]){1,400}?\.(?:md|markdown|mdx|mdc))(?![^\W_]|[./-]\w)", re.IGNORECASE
)


@dataclass
class InstructionFile:
    """One file of instructions. Paths are relative to the project's folder."""

    path: str
    text: str  # It has plain line ends, and lacks comments and our generated section.
    folder: str = ""  # The folder in which its rules hold, which is empty for the whole project.
    other_paths: list[str] = field(default_factory=list)  # The links by which it was also found.


class InstructionReader:
    """Reads the instructions of one project, and notes each file that it had to leave out."""

    def __init__(self, root: Path, reads_personal_files: bool) -> None:
        self.left_out: list[str] = []
        self._reads_personal_files = reads_personal_files
        self._root = root
        self._files: dict[tuple[int, int], InstructionFile] = {}  # By device and inode.
        self._size = 0

    def read_all(self, folders: list[Folder]) -> list[InstructionFile]:
        """Return the files that have any text. Raise UserError if they are too many or too large."""
        # Named files come first, so that a nested one keeps its folder even if the root's file imports it.
        named = [self._add(path, folder.name) for folder in folders for path in self._named_in(folder)]
        for file in filter(None, named):
            self._add_imports(file)
        return [file for file in self._files.values() if file.text.strip()]

    def _named_in(self, folder: Folder) -> Iterator[Path]:
        """Yield the files that some host reads when it works in this folder."""
        for setup in SETUPS.values():
            for source in setup.INSTRUCTION_SOURCES:
                if source.partition("/")[0] not in folder.entries:
                    continue
                if source.endswith("/"):
                    yield from self._markdown_below(folder.path / source)
                else:
                    yield folder.path / source

    def _markdown_below(self, top: Path) -> Iterator[Path]:
        seen = set()
        for folder, subfolders, names in os.walk(top, followlinks=True):
            real = real_path_inside(Path(folder), self._root)
            if real is None:
                self._leave_out(Path(folder), "it leads outside the project")
            # A link back to a folder above would take in files that are not rules.
            if real is None or real in seen or real in top.parents:
                subfolders.clear()
                continue
            seen.add(real)
            subfolders.sort()
            yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(_MARKDOWN))

    def _add_imports(self, first: InstructionFile) -> None:
        waiting = deque([first])
        while waiting:
            importer = waiting.popleft()
            home = (self._root / importer.path).parent
            for name in _imports_in(importer.text):
                if file := self._add(home / name, first.folder):
                    waiting.append(file)

    def _add(self, path: Path, folder: str) -> InstructionFile | None:
        """Read a file and return it. Return None if it is missing, may not be sent, or was read before."""
        if not os.path.isfile(path):
            return None
        real = real_path_inside(path, self._root)
        if real is None:
            self._leave_out(path, "it lies outside the project")
            return None
        if reason := _reason_to_withhold(real.relative_to(self._root)):
            self._leave_out(path, reason)
            return None
        if real.name.lower().endswith(_PERSONAL_SUFFIX) and not self._reads_personal_files:
            self._leave_out(path, "it is personal; `--scope local` imports it into your own config")
            return None

        status = real.stat()
        identity = (status.st_dev, status.st_ino)
        is_new = identity not in self._files
        if is_new:
            text = self._read(real)
            folder = Path(folder, _folder_in_front_matter(text)).as_posix().removesuffix(".")
            self._files[identity] = InstructionFile(self._name(real), text, folder)
        file = self._files[identity]
        if self._name(path) not in (file.path, *file.other_paths):
            file.other_paths.append(self._name(path))
        return file if is_new else None

    def _read(self, path: Path) -> str:
        hint = "run this in a smaller project, or shorten its instructions"
        if len(self._files) == MOST_FILES:
            raise UserError(f"the project has more than {MOST_FILES} files of instructions", hint)
        text = _COMMENT.sub("", without_section(plain_text(read_text(path, lenient=True).text)))
        self._size += len(text.encode())
        if self._size > MOST_KILOBYTES * 1000:
            problem = (
                f"with {self._name(path)}, the project's instructions are larger than {MOST_KILOBYTES} KB"
            )
            raise UserError(problem, hint)
        return text

    def _leave_out(self, path: Path, reason: str) -> None:
        note = f"{self._name(path)} was not read, since {reason}."
        if note not in self.left_out:
            self.left_out.append(note)

    def _name(self, path: Path) -> str:
        return os.path.relpath(path, self._root)


def _reason_to_withhold(path: Path) -> str:
    if not path.name.lower().endswith(_MARKDOWN):
        return "it leads to a file that is not Markdown"
    if any(map(_SECRET.fullmatch, path.parts)):
        return "its name says that it may hold secrets"
    if not str(path).isprintable():
        return "its name is not printable"
    return ""


def _folder_in_front_matter(text: str) -> str:
    """Return the folder that holds all the paths to which a file limits itself, or "" if there is none."""
    if not text.startswith("---\n"):
        return ""
    try:
        keys = as_object(yaml.safe_load(text.removeprefix("---").partition("\n---")[0]))
    except (yaml.YAMLError, ValueError, RecursionError):
        return ""
    globs = keys.get("paths") or keys.get("applyTo")
    if isinstance(globs, str):
        globs = globs.split(",")
    if not isinstance(globs, list) or not all(isinstance(glob, str) for glob in globs):
        return ""
    starts = [re.split(r"[*?\[{]", glob.strip().removeprefix("./").lstrip("/"))[0] for glob in globs]
    folder = os.path.commonpath([start.rpartition("/")[0] for start in starts])
    if ".." in folder:
        return ""
    return folder


def _imports_in(text: str) -> list[str]:
    """Return the Markdown files that a text imports with `@path`. As in the hosts, code imports nothing."""
    names = []
    open_fence = ""
    for line in text.split("\n"):
        fence = _FENCE.match(line)
        if fence and not open_fence:
            open_fence = fence[1]
        elif fence and fence[1].startswith(open_fence):
            open_fence = ""
        elif not open_fence:
            names += _IMPORT.findall(_CODE_SPAN.sub(" ", line))
    return [name.replace("\\ ", " ") for name in dict.fromkeys(names)]
