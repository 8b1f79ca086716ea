"""What a Python project's files say: who manages it, and what it declares."""

from __future__ import annotations

from typing import TYPE_CHECKING

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from router.base.codec import as_object, as_text, as_texts
from router.base.paths import matches_glob
from router.policy.fit.site import cannot

if TYPE_CHECKING:
    from router.policy.fit.site import Folders

MANIFEST, LOCKFILE = "pyproject.toml", "uv.lock"
_OTHER_MANAGERS_FILES = {
    "Poetry": ("poetry.lock",),
    "PDM": ("pdm.lock", ".pdm-python"),
    "Pipenv": ("Pipfile", "Pipfile.lock"),
    "conda": ("environment.yml", "environment.yaml", "conda-lock.yml"),
    "pixi": ("pixi.toml", "pixi.lock"),
    "Rye": ("requirements.lock",),
}
# A manager -> its table under `tool`, and the keys there that only set up a build.
_OTHER_MANAGERS_TABLES = {
    "Poetry": ("poetry", ()),
    "PDM": ("pdm", ("build", "version")),
    "Hatch": ("hatch", ("build", "version", "metadata")),
    "pixi": ("pixi", ()),
    "Rye": ("rye", ()),
}
# A folder with one of these and no manifest is a project of its own, with an environment of its own.
_OLDER_PROJECTS = ("setup.py", "venv/pyvenv.cfg", ".venv/pyvenv.cfg", "env/pyvenv.cfg")


def managers_shown(folders: Folders, folder: str) -> dict[str, str]:
    """The managers that one folder shows, each with its sign. A lockfile outweighs a table."""
    signs = {name: folders.first_in(folder, *files) for name, files in _OTHER_MANAGERS_FILES.items()}
    if folders.first_in(folder, LOCKFILE):
        return {"uv": LOCKFILE}
    if any(signs.values()):
        return {name: sign for name, sign in signs.items() if sign}
    tools = as_object(folders.toml(f"{folder}/{MANIFEST}").get("tool"))
    if "uv" in tools:
        return {"uv": f"[tool.uv] in {MANIFEST}"}
    return {
        name: f"[tool.{table}] in {MANIFEST}"
        for name, (table, for_building) in _OTHER_MANAGERS_TABLES.items()
        if set(as_object(tools.get(table))) - set(for_building)
    }


def requirement_in(text: str) -> Requirement | None:
    """With its name in the one form that package indexes compare. None if the text is no requirement."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return None
    requirement.name = canonicalize_name(requirement.name)
    return requirement


class PythonProject:
    """The project that a command works on. Raises Skip where its files show another manager than uv."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self.package = folders.nearest(MANIFEST)  # Empty when there is no manifest.
        self.manifest = folders.toml(f"{self.package}/{MANIFEST}") if self.package else {}
        # The folder that holds the lockfile and the environment. In a workspace, it lies above the package.
        self.root = self._workspace_root() or self.package or folders.nearest(".venv") or folders.project
        for folder in folders.upward:
            shown = managers_shown(folders, folder)
            if shown and "uv" not in shown:
                other, sign = next(iter(shown.items()))
                raise cannot(f"{other} manages this folder, as {sign} shows")
            if folder == self.root:
                break
            if folder != self.package and (sign := folders.first_in(folder, *_OLDER_PROJECTS)):
                raise cannot(f"this folder is a project of its own, as {sign} shows")
        self._table = as_object(self.manifest.get("project"))
        self._uv = as_object(as_object(self.manifest.get("tool")).get("uv"))
        self.has_project_table = "project" in self.manifest
        if self.package:
            self._check_is_for_uv()

    def _check_is_for_uv(self) -> None:
        if self._uv.get("managed") is False:
            raise cannot(f"{MANIFEST} tells uv not to manage this project")
        is_shown = managers_shown(self._folders, self.root)
        is_blank = not self._folders.text(f"{self.package}/{MANIFEST}").strip()
        if not self.has_project_table and "workspace" not in self._uv and not (is_blank and is_shown):
            raise cannot(f"{MANIFEST} describes no project, or is not valid TOML")
        if not is_shown and not self.declared() and self._folders.first_in(self.package, "requirements.txt"):
            raise cannot(f"this project lists its packages in requirements.txt, and not in {MANIFEST}")

    def _workspace_root(self) -> str:
        """The folder above the package whose workspace lists it. Empty when there is none."""
        upward = self._folders.upward
        above = upward[upward.index(self.package) + 1 :] if self.package else []
        for folder in above:
            tools = as_object(self._folders.toml(f"{folder}/{MANIFEST}").get("tool"))
            workspace = as_object(as_object(tools.get("uv")).get("workspace"))
            members, excluded = (
                any(matches_glob(f"./{glob}", self.package, folder) for glob in as_texts(workspace.get(key)))
                for key in ("members", "exclude")
            )
            if members and not excluded:
                return folder
        return ""

    @property
    def name(self) -> str:
        return canonicalize_name(as_text(self._table.get("name")))

    @property
    def lists_dependencies(self) -> bool:
        """Whether the manifest itself lists them, so that `uv add` can write there."""
        return self.has_project_table and "dependencies" not in as_texts(self._table.get("dynamic"))

    def declared(self) -> list[Requirement]:
        """The dependencies, with the optional ones and those for development."""
        lists = [
            self._table.get("dependencies"),
            self._uv.get("dev-dependencies"),
            *as_object(self._table.get("optional-dependencies")).values(),
            *as_object(self.manifest.get("dependency-groups")).values(),
        ]
        return [found for each in lists for text in as_texts(each) if (found := requirement_in(text))]

    def supported_pythons(self) -> SpecifierSet:
        try:
            return SpecifierSet(as_text(self._table.get("requires-python")))
        except InvalidSpecifier:
            raise cannot(f"requires-python in {MANIFEST} can't be read") from None
