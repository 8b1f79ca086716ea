"""Earlier releases, installed from git history, and an upgrade that replaces the package under them."""

import io
import shutil
import subprocess
import sysconfig
import tarfile
import venv

import pytest

from tests.support.sandbox import ROOT

RELEASE_0_1 = "f7cef35"
RELEASE_0_2 = "a62ce70"
PARTS = ("router", "hooks", "tool-router", "plugin")
MAIN = "import sys; from router.cli.app import main; sys.exit(main())"


class Released:
    """An environment with one commit's package in a folder of its own, and the dependencies of this one."""

    def __init__(self, box, commit):
        self.box = box
        self.package = box.root / "package"
        venv.create(box.root / "venv", symlinks=True)
        self.python = str(box.root / "venv/bin/python")
        (site,) = (box.root / "venv/lib").glob("*/site-packages")
        (site / "ours.pth").write_text(f"{self.package}\n{sysconfig.get_path('purelib')}\n")
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, env=box.env)
        if archive.returncode:
            pytest.skip(f"this checkout lacks commit {commit}")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as released:
            members = [member for member in released if member.name.split("/")[0] in PARTS]
            released.extractall(self.package, members, filter="data")

    def upgrade(self):
        """Put this checkout's package in the release's place, as `pip install --upgrade` would."""
        shutil.rmtree(self.package)
        for part in PARTS:
            shutil.copytree(ROOT / part, self.package / part, copy_function=shutil.copy)

    def run(self, *arguments, code=0):
        """Run a command of the package, check its exit code, and return what it prints."""
        done = self.box.run(self.python, "-c", MAIN, *arguments)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout.decode()
