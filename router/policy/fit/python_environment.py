"""A project's virtual environment: whether it is the active one, and whether a sync would change it."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from packaging.utils import canonicalize_name

from router.base.codec import as_object
from router.base.paths import absolute, parent
from router.policy.fit.lockfiles import has_conflict, read_lockfile
from router.policy.fit.python_project import LOCKFILE
from router.policy.fit.site import cannot

if TYPE_CHECKING:
    from router.policy.fit.python_project import PythonProject
    from router.policy.fit.site import Site

# Parsing a large lockfile as TOML takes about a second, and uv always starts an entry in this way.
_LOCKED = re.compile(r'^name = "(.+)"\r?\n(?:version = "(.+)"\r?\n)?source = \{ (\w+)', re.MULTILINE)
_AIMING_UV_ELSEWHERE = ("UV_PROJECT_ENVIRONMENT", "UV_PROJECT", "UV_SYSTEM_PYTHON", "UV_PYTHON")


class Environment:
    """The project's `.venv`. Raises Skip where the command, or uv, would work in another environment."""

    def __init__(self, site: Site, project: PythonProject) -> None:
        self._site = site
        self._project = project
        self.folder = f"{project.root}/.venv"
        self.exists = site.disk.exists(self.folder)
        variable = site.job.facts.environment
        if name := next((each for each in _AIMING_UV_ELSEWHERE if "/" in variable(each)), ""):
            raise cannot(f"{name} points uv to another environment")
        self.is_active = self._is_ours(self._active_environment())
        if self._active_environment() and not self.is_active:
            raise cannot("another environment is active")

    def _active_environment(self) -> str:
        """The environment whose programs the shell would run. Empty for the system's own."""
        site, variable = self._site, self._site.job.facts.environment
        for command in reversed(site.earlier):
            if command.program in ("source", ".") and command.words and "activate" in command.words[0]:
                return parent(parent(command.locate(command.words[0])))
        if variable("VIRTUAL_ENV"):
            return variable("VIRTUAL_ENV")
        # conda turns its base environment on in every shell, so that one is nobody's choice.
        if variable("CONDA_PREFIX") and variable("CONDA_DEFAULT_ENV") != "base":
            return variable("CONDA_PREFIX")
        program = site.disk.find_program(site.line.argv[0])
        prefix = parent(parent(absolute(program, site.folder)))
        if program and site.first_in(prefix, "pyvenv.cfg"):
            return prefix
        return ""

    def _is_ours(self, folder: str) -> bool:
        real_path = self._site.disk.real_path
        return bool(folder) and real_path(absolute(folder, self._site.folder)) == real_path(self.folder)

    @cached_property
    def python_version(self) -> str:
        """Such as 3.12.4. Empty when there is no environment."""
        settings = self._site.text(f"{self.folder}/pyvenv.cfg")
        found = re.search(r"^version(?:_info)? = (\d+\.\d+(?:\.\d+)?)", settings, re.MULTILINE)
        return found[1] if found else ""

    @cached_property
    def installed(self) -> dict[str, tuple[str, str]]:
        """The name of each package -> its version, and the folder that describes it."""
        disk, packages = self._site.disk, {}
        for python in disk.list_folder(f"{self.folder}/lib"):
            holder = f"{self.folder}/lib/{python}/site-packages"
            for entry in disk.list_folder(holder):
                if entry.endswith(".dist-info"):
                    name, _, version = entry.removesuffix(".dist-info").rpartition("-")
                    packages[str(canonicalize_name(name))] = (version, f"{holder}/{entry}")
        return packages

    @cached_property
    def _lockfile(self) -> str:
        return read_lockfile(self._site.disk, f"{self._project.root}/{LOCKFILE}")

    @cached_property
    def locked(self) -> dict[str, dict[str, str]]:
        """The name of each package in the lockfile -> its versions, each with its kind of source."""
        packages: dict[str, dict[str, str]] = {}
        for name, version, source in _LOCKED.findall(self._lockfile):
            packages.setdefault(name, {})[version] = source
        return packages

    @property
    def has_conflict(self) -> bool:
        return has_conflict(self._lockfile)

    def would_sync_undo(self) -> bool:
        """Whether a sync would replace something that is installed. Adding what is missing undoes nothing."""
        if not self.installed:
            return False
        if not self.locked or self._has_other_python():
            return True
        for requirement in self._project.declared():
            version = self.installed.get(requirement.name, ("", ""))[0]
            if version and not requirement.marker and not requirement.specifier.contains(version, True):
                return True
        return not all(self._is_as_locked(name) for name in self.installed if name in self.locked)

    def _has_other_python(self) -> bool:
        """uv makes the environment anew when its Python is not the one that the project asks for."""
        holder = self._site.nearest(".python-version")
        pinned = self._site.text(f"{holder}/.python-version").strip() if holder else ""
        pinned = self._site.job.facts.environment("UV_PYTHON") or pinned
        if pinned and not f"{self.python_version}.".startswith(f"{pinned}."):
            return True
        return bool(self.python_version) and self.python_version not in self._project.supported_pythons()

    def _is_as_locked(self, name: str) -> bool:
        version, description = self.installed[name]
        source = self.locked[name].get(version) or self.locked[name].get("")
        # Only a package that came from a path or an address has this file.
        origin = self._site.json(f"{description}/direct_url.json")
        if source == "editable":
            return as_object(origin.get("dir_info")).get("editable") is True
        if source == "registry":
            return not origin
        return source not in (None, "virtual") and bool(origin)
