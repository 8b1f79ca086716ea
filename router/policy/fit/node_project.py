"""What a JavaScript project's files say: who manages it, and what it declares."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

import yaml

from router.base.codec import Json, as_object, as_text, as_texts
from router.policy.fit.site import cannot

if TYPE_CHECKING:
    from router.policy.fit.site import Folders

MANIFEST = "package.json"
SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_PNPM_WORKSPACE = "pnpm-workspace.yaml"
_SIGNS = {
    "pnpm": ("pnpm-lock.yaml", _PNPM_WORKSPACE),
    "yarn": ("yarn.lock",),
    "bun": ("bun.lock", "bun.lockb"),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
    "deno": ("deno.lock",),
}
_MOST_MEMBERS = 500


def managers_shown(folders: Folders, folder: str) -> dict[str, str]:
    """The managers that one folder shows, each with its sign. `packageManager` outweighs any lockfile."""
    declared = as_text(folders.json(f"{folder}/{MANIFEST}").get("packageManager")).partition("@")[0]
    if declared:
        return {declared: f"packageManager in {MANIFEST}"}
    signs = {manager: folders.first_in(folder, *names) for manager, names in _SIGNS.items()}
    return {manager: sign for manager, sign in signs.items() if sign}


class NodeProject:
    """The package that a command works on. Raises Skip unless `manager` manages it."""

    def __init__(self, folders: Folders, manager: str) -> None:
        self._folders = folders
        self.manager = manager
        self.package = folders.nearest(MANIFEST) or folders.folder
        self.manifest = folders.json(f"{self.package}/{MANIFEST}")
        if not self.manifest and folders.text(f"{self.package}/{MANIFEST}").strip() not in ("", "{}"):
            raise cannot(f"{MANIFEST} is not valid JSON")
        self.scripts = as_object(self.manifest.get("scripts"))
        # The folder that holds the lockfile. In a workspace, it lies above the package.
        self.root = next((each for each in folders.upward if managers_shown(folders, each)), self.package)
        shown = managers_shown(folders, self.root)
        if shown and manager not in shown:
            other, sign = next(iter(shown.items()))
            raise cannot(f"{other} manages this folder, as {sign} shows")
        if "/node_modules/" in f"{folders.folder}/":
            raise cannot("the command runs inside an installed package")
        if manager == "pnpm":
            # pnpm obeys a workspace file above it, even in a package that has a lockfile of its own.
            self.root = folders.nearest(_PNPM_WORKSPACE) or self.root
        self.member_globs = self._member_globs()
        if self.package != self.root and not self._is_member(self.package):
            self._stand_alone()

    def _stand_alone(self) -> None:
        """For a package below the root that is no member of its workspace."""
        if self.member_globs or self._pnpm_settings() or self.is_modern_yarn():
            raise cannot(f"this package is no part of the {self.manager} project above it")
        self.root = self.package

    def section_of(self, name: str) -> str:
        """The part of the manifest that declares this package. Empty when none does."""
        return next((each for each in SECTIONS if name in as_object(self.manifest.get(each))), "")

    def text_of_scripts(self, name: str) -> str:
        """That script, with its pre and post scripts and all the others that these may call."""
        reached = [name]
        for each in reached:
            words = [f"pre{each}", f"post{each}", *re.findall(r"[\w:.-]+", as_text(self.scripts.get(each)))]
            reached += [word for word in dict.fromkeys(words) if word in self.scripts and word not in reached]
        return "\n".join(as_text(self.scripts.get(each)) for each in reached)

    def member_names(self) -> set[str]:
        """The names of the workspace's own packages."""
        disk, names = self._folders.disk, set()
        pending = [self.root]
        for folder in pending:
            if len(pending) > _MOST_MEMBERS:
                raise cannot("the workspace is too large to list")
            names.add(as_text(self._folders.json(f"{folder}/{MANIFEST}").get("name")))
            below = [f"{folder}/{name}" for name in disk.list_folder(folder) if name != "node_modules"]
            pending += [each for each in below if self._may_hold_member(each) and disk.is_folder(each)]
        return names

    def yarn_version(self) -> int:
        """Yarn's major version, or 2 for any later one. It is 0 when the project doesn't show it."""
        if pinned := self._pinned_major():
            return min(pinned, 2)
        lockfile = self._start_of("yarn.lock")
        if "yarn lockfile v1" in lockfile:
            return 1
        if "__metadata:" in lockfile or self._folders.nearest(".yarnrc.yml"):
            return 2
        return 0

    def is_modern_yarn(self) -> bool:
        return self.manager == "yarn" and self.yarn_version() == 2

    def runs_pre_and_post_scripts(self) -> bool:
        """Whether `run build` also runs `prebuild` and `postbuild`, as npm does."""
        if self.manager == "yarn":
            return self.yarn_version() == 1
        if self.manager == "bun":
            return True
        settings = self._folders.text(f"{self.root}/.npmrc")
        lockfile = self._start_of("pnpm-lock.yaml")
        is_before_9 = 0 < self._pinned_major() < 9 or re.match(r"lockfileVersion: '?[1-8]\.", lockfile)
        return not (
            is_before_9
            or re.search(r"enable-pre-post-scripts\s*=\s*false", settings)
            or self._pnpm_settings().get("enablePrePostScripts") is False
        )

    def _start_of(self, lockfile: str) -> str:
        """A lockfile's first lines say which version of its manager wrote it."""
        return (self._folders.disk.read_start(f"{self.root}/{lockfile}", 1000) or b"").decode(
            errors="replace"
        )

    def _pinned_major(self) -> int:
        declared = as_text(self._folders.json(f"{self.root}/{MANIFEST}").get("packageManager"))
        found = re.search(r"@(\d{1,4})", declared)
        return int(found[1]) if found else 0

    def _pnpm_settings(self) -> Json:
        if self.manager != "pnpm":
            return {}
        try:
            return as_object(yaml.safe_load(self._folders.text(f"{self.root}/{_PNPM_WORKSPACE}")))
        except yaml.YAMLError:
            raise cannot(f"{_PNPM_WORKSPACE} can't be read") from None

    def _member_globs(self) -> list[str]:
        if self.manager == "pnpm" and self._folders.first_in(self.root, _PNPM_WORKSPACE):
            return as_texts(self._pnpm_settings().get("packages"))
        workspaces = self._folders.json(f"{self.root}/{MANIFEST}").get("workspaces")
        globs = as_texts(workspaces) or as_texts(as_object(workspaces).get("packages"))
        if globs and self.manager == "pnpm":
            raise cannot(f"pnpm doesn't read the workspaces in {MANIFEST}")
        return globs

    def _names_below_root(self, folder: str) -> list[str]:
        return folder.removeprefix(self.root).strip("/").split("/")

    def _is_member(self, folder: str) -> bool:
        names = self._names_below_root(folder)
        fitting = [glob for glob in self.member_globs if _fits(_names_in(glob.removeprefix("!")), names)]
        return bool(fitting) and not any(glob.startswith("!") for glob in fitting)

    def _may_hold_member(self, folder: str) -> bool:
        names = self._names_below_root(folder)
        starts = [_names_in(glob)[: len(names)] for glob in self.member_globs]
        return not names[-1].startswith(".") and any(_fits(start, names) for start in starts)


def _names_in(glob: str) -> list[str]:
    return [name for name in glob.split("/") if name not in ("", ".")]


def _fits(glob: list[str], names: list[str]) -> bool:
    """Whether a path fits a workspace's glob. Both are given as lists of names."""
    if not glob:
        return not names
    if glob[0] == "**":
        return any(_fits(glob[1:], names[start:]) for start in range(len(names) + 1))
    return bool(names) and fnmatchcase(names[0], glob[0]) and _fits(glob[1:], names[1:])
