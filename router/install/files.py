"""Change a user's file: atomically, through a symlink, and in the encoding that it had."""

from __future__ import annotations

import difflib
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from router.base.errors import UserError
from router.config.textfile import TextFile


@dataclass(frozen=True)
class Change:
    path: Path
    before: TextFile
    text: str
    backup: Path | None = None

    @property
    def is_needed(self) -> bool:
        return self.text != self.before.text

    def diff(self) -> str:
        old, new = self.before.text.splitlines(), self.text.splitlines()
        return "\n".join(difflib.unified_diff(old, new, str(self.path), str(self.path), lineterm=""))

    def check(self) -> None:
        """A rename would replace a read-only file without complaint."""
        if self.is_needed and self.path.exists() and not os.access(self.path, os.W_OK):
            raise UserError(f"{self.path} is read-only", "make it writable, or choose another --scope")

    def apply(self) -> None:
        if not self.is_needed:
            return
        if self.backup and self.path.exists():
            write_atomically(self.backup, self.path.read_bytes(), like=self.path)
        if self.text or self.path.is_symlink():
            write_atomically(self.path.resolve(), self.before.encode(self.text), like=self.path)
        else:
            self.path.unlink()


def write_atomically(path: Path, data: bytes, like: Path | None = None) -> None:
    """`like` lends its permissions, if it exists."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".tool-router-") as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if like and like.exists():
            shutil.copymode(like, draft)
        draft.replace(path)
