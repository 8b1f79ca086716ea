"""Models of the edit tools, quirks included. tests/e2e/test_edits.py holds them to the real ones."""

import os
import re
from pathlib import Path

BOM = "\ufeff"
MARKER = "// ... existing code ..."
_NOT_TEXT = (
    ".svg",
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".webp",
    ".bmp",
    ".pdf",
    ".docx",
    ".xls",
    ".xlsx",
    ".xlsm",
)
_BLANKS = r"[ \t\f\v\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]+(?=[\r\n]|\Z)"
_STRAIGHT = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''")


class Refused(Exception):
    """The tool leaves the file alone."""


class Garbled(Exception):
    """The tool writes something that the model doesn't reproduce, and that nobody asked for."""


def _read(path):
    try:
        return path.read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        raise Refused from None


def _stripped(text, path):
    return text if path.suffix in (".md", ".mdx") else re.sub(_BLANKS, "", text)


def write(file_path, content):
    path = Path(file_path.strip())
    if path.is_symlink() or path.is_dir():
        raise Refused
    mark = BOM if path.exists() and _read(path).startswith(BOM) and not content.startswith(BOM) else ""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((mark + _stripped(content, path)).encode())


def edit(file_path, old_string, new_string, replace_all=False):
    path = Path(file_path.strip())
    raw = _read(path)
    text, new = raw.replace("\r\n", "\n"), _stripped(new_string, path)
    if old_string not in text and old_string.translate(_STRAIGHT) in text.translate(_STRAIGHT):
        raise Garbled
    count = text.count(old_string)
    if path.is_symlink() or old_string == new or not count or (count > 1 and not replace_all):
        raise Refused
    if not new and not old_string.endswith("\n") and f"{old_string}\n" in text:
        old_string += "\n"
    if 0 < raw.count("\r\n") < raw.count("\n"):
        raise Garbled
    text = text.replace(old_string, new)
    path.write_bytes((text.replace("\n", "\r\n") if "\r\n" in raw else text).encode())


def _check_text_file(path):
    if path.suffix.lower() in _NOT_TEXT:
        raise Garbled
    if not path.parent.is_dir() or (path.exists() and re.search(rb"^%PDF-|[\0-\6]", path.read_bytes())):
        raise Refused


def write_file(path, content, mode):
    _check_text_file(Path(path))
    with open(path, "ab" if mode == "append" else "wb") as file:
        file.write(content.encode())


def edit_block(file_path, old_string, new_string, expected_replacements=1):
    path = Path(file_path)
    _check_text_file(path)
    text = path.read_bytes().decode(errors="replace")
    end = (re.findall(r"\r\n|\r|\n", text) or ["\n"])[0]
    old, new = (re.sub(r"\r\n|\r|\n", end, part) for part in (old_string, new_string))
    if len(re.findall(f"(?={re.escape(old)})", text)) != expected_replacements:
        raise Refused
    path.write_bytes(text.replace(old, new).encode())


def edit_file(path, code_edit, instruction):
    """Morph merges with a language model. This is a faultless one, given a sketch that it can place."""
    path = Path(path)
    if not path.parent.is_dir():
        raise Refused
    if not path.exists():
        path.write_bytes(code_edit.encode())
        return
    text = _read(path)
    first, *body, last = code_edit.split("\n")
    if (first, last) != (MARKER, MARKER) or MARKER in body:
        raise Garbled
    lines = text.removesuffix("\n").split("\n")
    start, end = _placed(lines, body), len(lines) - _placed(lines[::-1], body[::-1])
    path.write_bytes(
        ("\n".join(lines[:start] + body + lines[end:]) + text[len(text.removesuffix("\n")) :]).encode()
    )


def _placed(lines, body):
    """Where the sketch's first two or more lines stand, and only there; else at the very start."""
    for size in range(2, len(body) + 1):
        places = [at for at in range(len(lines)) if lines[at : at + size] == body[:size]]
        if len(places) == 1:
            return places[0]
    return 0


MODELS = {
    "Edit": edit,
    "Write": write,
    "edit_block": edit_block,
    "write_file": write_file,
    "edit_file": edit_file,
}


def use(tool, arguments):
    MODELS[tool.rpartition("__")[2]](**arguments)


def plant(folder, files):
    """`->x` is a link to x, and a lone surrogate is a raw byte."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("->"):
            path.symlink_to(text[2:])
        else:
            path.write_bytes(text.encode(errors="surrogateescape"))


def tree(folder):
    return {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else path.is_dir() or path.read_bytes()
        for path in Path(folder).rglob("*")
    }
