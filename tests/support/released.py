"""Release 0.1, installed from git history."""

import io
import shutil
import subprocess
import sysconfig
import tarfile
import venv

import pytest

from tests.support.sandbox import ROOT

RELEASED = "f7cef35"
PARTS = ("router", "hooks", "tool-router")
MAIN = "import sys; from router.cli.app import main; sys.exit(main())"


class Released:
    """An environment with the package in a folder of its own, and the dependencies of this one."""

    def __init__(self, box):
        self.box, self.package = box, box.root / "package"
        venv.create(box.root / "venv", symlinks=True)
        self.python = str(box.root / "venv/bin/python")
        (site,) = (box.root / "venv/lib").glob("*/site-packages")
        (site / "ours.pth").write_text(f"{self.package}\n{sysconfig.get_path('purelib')}\n")
        archive = subprocess.run(
            ["git", "archive", RELEASED, *PARTS], cwd=ROOT, capture_output=True, env=box.env
        )
        if archive.returncode:
            pytest.skip(f"this checkout lacks commit {RELEASED}")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as released:
            released.extractall(self.package, filter="data")

    def upgrade(self):
        shutil.rmtree(self.package)
        for part in (*PARTS, "plugin"):
            shutil.copytree(ROOT / part, self.package / part, copy_function=shutil.copy, dirs_exist_ok=True)

    def run(self, *arguments):
        done = self.box.run(self.python, "-c", MAIN, *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.decode()
