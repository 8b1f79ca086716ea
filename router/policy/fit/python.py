"""Check that `uv add`, `uv pip` or `uv run` does what pip, python or a project's tool would have done.

`PythonProject` reads who manages the project and what it declares. `VirtualEnvironment` reads what is
installed, since uv syncs the environment, and that could undo an install. `fit_uv` uses both.
"""

from __future__ import annotations

import ast
import re
import sys
import tomllib
from functools import cached_property
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from router.front.classify.command_line import read_line
from router.front.codec import Json, as_object, as_text, as_texts
from router.front.paths import absolute, matches_glob, parent
from router.front.programs import plain_program
from router.front.shell.command import Command, Word
from router.front.shell.options import Options
from router.front.shell.words import text_of
from router.policy.fit.lockfiles import has_conflict, read_lockfile
from router.policy.fit.site import Fit, ProjectFiles, Site, check_managed_by
from router.policy.job import cannot

MANIFEST = "pyproject.toml"
LOCKFILE = "uv.lock"
_OTHER_MANAGERS_FILES = {
    "Poetry": ("poetry.lock",),
    "PDM": ("pdm.lock", ".pdm-python"),
    "Pipenv": ("Pipfile", "Pipfile.lock"),
    "conda": ("environment.yml", "environment.yaml", "conda-lock.yml"),
    "pixi": ("pixi.toml", "pixi.lock"),
    "Rye": ("requirements.lock",),
}
# These managers have a table under `tool`. The keys given here only set up a build, so they show no manager.
_BUILD_KEYS_OF_MANAGERS = {
    "Poetry": (),
    "PDM": ("build", "version"),
    "Hatch": ("build", "version", "metadata"),
    "pixi": (),
    "Rye": (),
}
# A folder with one of these and no manifest is a project of its own, with an environment of its own.
_SIGNS_OF_OLDER_PROJECT = ("setup.py", "venv/pyvenv.cfg", ".venv/pyvenv.cfg", "env/pyvenv.cfg")

# Parsing a large lockfile as TOML takes about a second, and uv always starts an entry in this way.
_LOCKED_PACKAGE = re.compile(r'^name = "(.+)"\r?\n(?:version = "(.+)"\r?\n)?source = \{ (\w+)', re.MULTILINE)
_UV_PATH_VARIABLES = ("UV_PROJECT_ENVIRONMENT", "UV_PROJECT", "UV_SYSTEM_PYTHON", "UV_PYTHON")
_UV_INDEX_VARIABLES = ("UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
_PIP_INSTALL_SETTINGS = ("target", "prefix", "root", "user", "constraint", "no-deps")
_PIP_INDEX_SETTINGS = ("index-url", "extra-index-url", "no-index")

_UPGRADE_FLAGS = ("-U", "--upgrade")
# With one of these, pip is asked for more than a new dependency.
_FLAGS_BEYOND_ADDING = (
    *_UPGRADE_FLAGS,
    *("--force-reinstall", "-I", "--ignore-installed", "--no-deps", "-r", "--requirement"),
    *("-c", "--constraint", "-e", "--editable"),
)
_BUILD_TOOLS = frozenset(
    """pip uv setuptools setuptools-scm wheel build twine hatch hatchling poetry poetry-core pdm pdm-backend
    flit flit-core maturin cython meson meson-python ninja cmake scikit-build scikit-build-core pybind11
    pip-tools pipx pipenv virtualenv tox nox""".split()
)
_ARCHIVES = (".whl", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2")
# These modules of the standard library run or inspect other code, which may need the project's packages.
_MODULES_RUNNING_OTHER_CODE = frozenset(
    """cProfile code doctest importlib inspect pdb pickle pkgutil profile pydoc runpy site sysconfig
    timeit trace unittest""".split()
)
# This stands for Python 3.10. Many packages have dropped the versions before it.
_OLDEST_USUAL_MINOR = 10


def managers_shown(files: ProjectFiles, folder: str) -> dict[str, str]:
    """Return the package managers that one folder shows, each with its sign. A lockfile outweighs a table."""
    if files.first_in(folder, LOCKFILE):
        return {"uv": LOCKFILE}
    if shown := files.managers_with_files(folder, _OTHER_MANAGERS_FILES):
        return shown
    tools = as_object(_manifest_in(files, folder).get("tool"))
    if "uv" in tools:
        return {"uv": f"[tool.uv] in {MANIFEST}"}
    for manager, build_keys in _BUILD_KEYS_OF_MANAGERS.items():
        table = manager.lower()
        if set(as_object(tools.get(table))) - set(build_keys):
            shown[manager] = f"[tool.{table}] in {MANIFEST}"
    return shown


def _manifest_in(files: ProjectFiles, folder: str) -> Json:
    try:
        return tomllib.loads(files.text(f"{folder}/{MANIFEST}"))
    except tomllib.TOMLDecodeError:
        return {}


def _uv_table(manifest: Json) -> Json:
    return as_object(as_object(manifest.get("tool")).get("uv"))


def parse_requirement(text: str) -> Requirement | None:
    """Return the requirement, with its name in the form that package indexes compare. None if it is none."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return None
    requirement.name = canonicalize_name(requirement.name)
    return requirement


class PythonProject:
    """The project that a command works on. The constructor raises Skip unless `manager` may manage it."""

    def __init__(self, files: ProjectFiles, manager: str = "uv") -> None:
        self._files = files
        self.manager = manager
        self.package = files.nearest(MANIFEST)  # This is empty when there is no manifest.
        self.manifest: Json = {}
        if self.package:
            self.manifest = _manifest_in(files, self.package)
        self._table = as_object(self.manifest.get("project"))
        # The folder that holds the lockfile and the environment. In a workspace, it lies above the package.
        self.root = self._workspace_root() or self.package or files.nearest(".venv") or files.project
        self._check_folders_up_to_root()
        if self.package and manager == "uv":
            self._check_manifest_is_for_uv()

    def _check_folders_up_to_root(self) -> None:
        for folder in self._files.upward:
            check_managed_by(self.manager, managers_shown(self._files, folder))
            if folder == self.root:
                break
            if folder != self.package and (sign := self._files.first_in(folder, *_SIGNS_OF_OLDER_PROJECT)):
                raise cannot(f"this folder is a project of its own, as {sign} shows")

    def _check_manifest_is_for_uv(self) -> None:
        uv_table = _uv_table(self.manifest)
        if uv_table.get("managed") is False:
            raise cannot(f"{MANIFEST} tells uv not to manage this project")
        shows_uv = bool(managers_shown(self._files, self.root))
        is_blank = not self._files.text(f"{self.package}/{MANIFEST}").strip()
        describes_project = "project" in self.manifest or "workspace" in uv_table
        if not describes_project and not (is_blank and shows_uv):
            raise cannot(f"{MANIFEST} describes no project, or is not valid TOML")
        if not shows_uv and not self.declared() and self._files.first_in(self.package, "requirements.txt"):
            raise cannot(f"this project lists its packages in requirements.txt, and not in {MANIFEST}")

    def _workspace_root(self) -> str:
        """Return the folder above the package whose workspace lists it, or an empty string."""
        if not self.package:
            return ""
        upward = self._files.upward
        for folder in upward[upward.index(self.package) + 1 :]:
            workspace = as_object(_uv_table(_manifest_in(self._files, folder)).get("workspace"))
            is_member = self._is_listed_in(as_texts(workspace.get("members")), folder)
            if is_member and not self._is_listed_in(as_texts(workspace.get("exclude")), folder):
                return folder
        return ""

    def _is_listed_in(self, globs: list[str], folder: str) -> bool:
        return any(matches_glob(f"./{glob}", self.package, folder) for glob in globs)

    @property
    def name(self) -> str:
        return canonicalize_name(as_text(self._table.get("name")))

    @property
    def lists_dependencies(self) -> bool:
        """Whether the manifest itself lists the dependencies, so that `uv add` can write there."""
        return "project" in self.manifest and "dependencies" not in as_texts(self._table.get("dynamic"))

    def declared(self) -> list[Requirement]:
        """Return the dependencies, with the optional ones and those for development."""
        groups = [
            self._table.get("dependencies"),
            _uv_table(self.manifest).get("dev-dependencies"),
            *as_object(self._table.get("optional-dependencies")).values(),
            *as_object(self.manifest.get("dependency-groups")).values(),
        ]
        requirements = [parse_requirement(text) for group in groups for text in as_texts(group)]
        return [requirement for requirement in requirements if requirement]

    def supported_pythons(self) -> SpecifierSet:
        try:
            return SpecifierSet(as_text(self._table.get("requires-python")))
        except InvalidSpecifier:
            raise cannot(f"requires-python in {MANIFEST} can't be read") from None


class InstalledPackage(NamedTuple):
    version: str
    dist_info: str  # The folder that describes it.


class VirtualEnvironment:
    """The project's `.venv`. The constructor raises Skip if the command, or uv, would work in another one."""

    def __init__(self, site: Site, project: PythonProject) -> None:
        self._site = site
        self._project = project
        self.folder = f"{project.root}/.venv"
        self.exists = site.disk.exists(self.folder)
        for name in _UV_PATH_VARIABLES:
            if "/" in site.variable(name):
                raise cannot(f"{name} points uv to another environment")
        active = self._active_environment()
        if active and site.disk.real_path(absolute(active, site.folder)) != site.disk.real_path(self.folder):
            raise cannot("another environment is active")
        self.is_active = bool(active)

    def _active_environment(self) -> str:
        """Return the environment whose programs the shell would run, or an empty string for the system's."""
        site = self._site
        for command in reversed(site.earlier):
            if command.program in ("source", ".") and command.words and "activate" in command.words[0]:
                return parent(parent(command.locate(command.words[0])))
        if site.variable("VIRTUAL_ENV"):
            return site.variable("VIRTUAL_ENV")
        # conda turns its base environment on in every shell, so that one is nobody's choice.
        if site.variable("CONDA_PREFIX") and site.variable("CONDA_DEFAULT_ENV") != "base":
            return site.variable("CONDA_PREFIX")
        program = site.disk.find_program(site.line.argv[0])
        prefix = parent(parent(absolute(program, site.folder)))
        if program and site.first_in(prefix, "pyvenv.cfg"):
            return prefix
        return ""

    @cached_property
    def python_version(self) -> str:
        """A version such as 3.12.4, or an empty string when there is no environment."""
        settings = self._site.text(f"{self.folder}/pyvenv.cfg")
        if match := re.search(r"^version(?:_info)? = (\d+\.\d+(?:\.\d+)?)", settings, re.MULTILINE):
            return match[1]
        return ""

    def has_python(self, version: str) -> bool:
        """Return whether its Python is of this version, which may be as short as `3` or `3.12`."""
        return f"{self.python_version}.".startswith(f"{version}.")

    @cached_property
    def installed(self) -> dict[str, InstalledPackage]:
        """The installed packages, by name."""
        disk = self._site.disk
        packages: dict[str, InstalledPackage] = {}
        for python in disk.list_folder(f"{self.folder}/lib"):
            site_packages = f"{self.folder}/lib/{python}/site-packages"
            for entry in disk.list_folder(site_packages):
                if entry.endswith(".dist-info"):
                    name, _, version = entry.removesuffix(".dist-info").rpartition("-")
                    packages[canonicalize_name(name)] = InstalledPackage(version, f"{site_packages}/{entry}")
        return packages

    @cached_property
    def _lockfile(self) -> str:
        return read_lockfile(self._site.disk, f"{self._project.root}/{LOCKFILE}")

    @cached_property
    def locked(self) -> dict[str, dict[str, str]]:
        """The kind of source of each package in the lockfile, by its name and then its version."""
        packages: dict[str, dict[str, str]] = {}
        for name, version, source in _LOCKED_PACKAGE.findall(self._lockfile):
            packages.setdefault(name, {})[version] = source
        return packages

    @property
    def lockfile_has_conflict(self) -> bool:
        return has_conflict(self._lockfile)

    def would_sync_undo(self) -> bool:
        """Return whether a sync would replace something that is installed, and not just add to it."""
        if not self.installed:
            return False
        if not self.locked or self._has_other_python():
            return True
        if any(self._is_installed_against(requirement) for requirement in self._project.declared()):
            return True
        return not all(self._is_as_locked(name) for name in self.installed if name in self.locked)

    def _is_installed_against(self, requirement: Requirement) -> bool:
        """Return whether the package is installed in a version that the requirement rules out."""
        package = self.installed.get(requirement.name)
        if package is None or not package.version or requirement.marker:
            return False
        return not requirement.specifier.contains(package.version, prereleases=True)

    def _has_other_python(self) -> bool:
        """uv makes the environment anew when its Python is not the one that the project asks for."""
        pinned = self._site.variable("UV_PYTHON") or self._site.nearest_text(".python-version").strip()
        if pinned and not self.has_python(pinned):
            return True
        return bool(self.python_version) and self.python_version not in self._project.supported_pythons()

    def _is_as_locked(self, name: str) -> bool:
        package = self.installed[name]
        source = self.locked[name].get(package.version) or self.locked[name].get("")
        # Only a package that came from a path or an address has this file.
        origin = self._site.json(f"{package.dist_info}/direct_url.json")
        if source == "editable":
            return as_object(origin.get("dir_info")).get("editable") is True
        if source == "registry":
            return not origin
        return source not in (None, "virtual") and bool(origin)


def fit_uv(site: Site, command: str) -> Fit:
    """Return the form in which the uv command fits, or raise Skip. This may change `site.line.flags`."""
    site.check_for_package_manager(MANIFEST)
    project = PythonProject(site)
    environment = VirtualEnvironment(site, project)
    check_same_python(site, environment, command)
    if command.startswith("uv run"):
        return _fit_run(site, environment, command)
    check_pip_settings(site, project, environment)
    if command.startswith("uv pip"):
        return _fit_pip(site, environment, command)
    if command.startswith("uv add"):
        _check_new_dependencies(site, project, environment)
    return Fit(command)


def check_same_python(site: Site, environment: VirtualEnvironment, command: str) -> None:
    """A name such as `python3.9` or `pip3.9` asks for that version, which may not be the project's."""
    asked = re.fullmatch(r"(?:python|pip)(2.*|3\.\d+)", site.line.argv[0])
    if not asked or environment.has_python(asked[1]):
        return
    # With no environment yet, `uv add` still records the package for whichever Python the project uses.
    if environment.python_version or command.split()[1:2] == ["run"] or asked[1].startswith("2"):
        raise cannot("the command picks its own version of Python")


def check_pip_settings(site: Site, project: PythonProject, environment: VirtualEnvironment) -> None:
    """Only pip reads its settings. Raise Skip if one makes pip install something else, or elsewhere."""
    if any(name.startswith("PIP_") for name in site.variables_set()):
        raise cannot("the command has settings for pip")
    home = site.job.facts.place.home
    files = [f"{folder}/pip.conf" for folder in (environment.folder, f"{home}/.config/pip", f"{home}/.pip")]
    settings = "\n".join(map(site.text, [*files, site.variable("PIP_CONFIG_FILE")]))

    def is_set(key: str) -> bool:
        in_a_file = re.search(rf"^{key.replace('-', '[-_]')} *[=:]", settings, re.MULTILINE)
        return bool(in_a_file or site.variable("PIP_" + key.upper().replace("-", "_")))

    if any(map(is_set, _PIP_INSTALL_SETTINGS)):
        raise cannot("a setting of pip's changes what it installs, or where")
    # The public index may hold a stranger's package under the name of a private one.
    if any(map(is_set, _PIP_INDEX_SETTINGS)) and not _has_own_index(site, project):
        raise cannot(f"pip is set up for an index that {project.manager} would not use")


def _has_own_index(site: Site, project: PythonProject) -> bool:
    if project.manager == "Poetry":
        return "source" in as_object(as_object(project.manifest.get("tool")).get("poetry"))
    home = site.job.facts.place.home
    files = [f"{project.root}/{MANIFEST}", f"{project.root}/uv.toml", f"{home}/.config/uv/uv.toml"]
    settings = "\n".join(map(site.text, files))
    in_a_file = re.search(r"^(\[\[(tool\.uv\.)?index\]\]|(extra-)?index-url *=)", settings, re.MULTILINE)
    return bool(in_a_file) or any(map(site.variable, _UV_INDEX_VARIABLES))


def _index_requirement(operand: Word) -> Requirement | None:
    """Return the requirement if the operand names a package of the index, and None otherwise."""
    # The shell takes `httpx[http2]` for a glob too, but no file has such a name.
    if operand.unknown or operand.endswith(_ARCHIVES) or (operand.glob and "*" in operand):
        return None
    requirement = parse_requirement(operand)
    if requirement is None or requirement.url:
        return None
    return requirement


def _check_new_dependencies(site: Site, project: PythonProject, environment: VirtualEnvironment) -> None:
    """Raise Skip unless the command simply adds new packages, as `uv add` would."""
    if project.manifest and not project.lists_dependencies:
        raise cannot(f"{MANIFEST} has no list of dependencies to add to")
    if environment.lockfile_has_conflict:
        raise cannot(f"{LOCKFILE} has conflict markers")
    if environment.would_sync_undo() or _follows_other_install(site):
        raise cannot("`uv add` syncs the environment, which would undo an install")
    check_plain_additions(site, project, environment, {each.name for each in project.declared()})


def check_plain_additions(
    site: Site, project: PythonProject, environment: VirtualEnvironment, declared: set[str]
) -> None:
    """Raise Skip unless each operand is a package of the index that is not among the `declared` names."""
    if site.line.has(*_FLAGS_BEYOND_ADDING) or "xargs" in site.line.wrappers:
        raise cannot("it doesn't simply add a dependency")
    declared = declared | {project.name}
    for requirement in map(_index_requirement, site.line.operands):
        if requirement is None:
            raise cannot("it installs a file, an address, or something that only the shell knows")
        if requirement.name in _BUILD_TOOLS:
            raise cannot("a build tool is no dependency of the project")
        if requirement.name in declared or (requirement.specifier and requirement.name in environment.locked):
            raise cannot("the project has that package already")
        if _has_lower_bound(requirement) and _supports_older_python(project, environment):
            raise cannot("that version may not exist for the oldest Python that the project supports")
        _check_not_run_later(site, environment, requirement.name)


def _has_lower_bound(requirement: Requirement) -> bool:
    return any(clause.operator not in ("<", "<=", "!=") for clause in requirement.specifier)


def _supports_older_python(project: PythonProject, environment: VirtualEnvironment) -> bool:
    """pip looks for a version for this Python. `uv add` needs one for every Python of the project."""
    supported = project.supported_pythons()
    minor = _OLDEST_USUAL_MINOR
    if environment.python_version:
        minor = int(environment.python_version.split(".")[1])
    return bool(supported) and f"3.{minor - 1}.99" in supported


def _check_not_run_later(site: Site, environment: VirtualEnvironment, name: str) -> None:
    """pip puts a package's command on PATH. uv puts it in the project's environment."""
    is_run = any(later.argv[:1] == [name] and not site.job.has_match_for(later) for later in site.later)
    if is_run and not environment.is_active:
        raise cannot("the call then runs that package's command, which would not be on PATH")


def _fit_pip(site: Site, environment: VirtualEnvironment, command: str) -> Fit:
    line = site.line
    if site.variable("UV_SYSTEM_PYTHON") or site.variable("UV_PYTHON"):
        raise cannot("a variable may point `uv pip` to another Python")
    if site.nearest(".venv") and not environment.exists:
        raise cannot("`uv pip` would use the environment of another project")
    if line.words == "pip freeze":
        return Fit(" ".join([command, *(f"--exclude {name}" for name in _left_out_by_freeze(environment))]))

    names = []
    if line.words.endswith(" install"):
        names = [requirement.name for requirement in map(_index_requirement, line.operands) if requirement]
    for name in names:
        _check_not_run_later(site, environment, name)
    if not line.has(*_UPGRADE_FLAGS):
        return Fit(command)
    # uv's --upgrade also upgrades all that a package depends on, and pip's doesn't. So we name each package.
    if not names or len(names) < len(line.operands) or line.has("-r", "--requirement", "-e", "--editable"):
        raise cannot("uv would upgrade more packages than pip does")
    line.flags = [flag for flag in line.flags if flag.name not in _UPGRADE_FLAGS]
    return Fit(" ".join([command, *(f"--upgrade-package {name}" for name in names)]))


def _left_out_by_freeze(environment: VirtualEnvironment) -> list[str]:
    """pip leaves itself out, and before Python 3.12 its build tools too. uv lists them all."""
    names = ["pip"]
    if re.match(r"3\.(\d|1[01])\b", environment.python_version):
        names += ["setuptools", "wheel"]
    return [name for name in names if name in environment.installed]


def _fit_run(site: Site, environment: VirtualEnvironment, command: str) -> Fit:
    if needs_only_standard_library(site):
        raise cannot("the code needs none of the project's packages")
    if _is_sync_harmless(site, environment):
        return Fit(command)
    if not environment.exists:
        raise cannot("there is no environment yet, and the one that `uv run` makes would lack packages")
    if "--no-sync" in command.split():
        return Fit(command)
    return Fit(command.replace("uv run", "uv run --no-sync", 1))


def _is_sync_harmless(site: Site, environment: VirtualEnvironment) -> bool:
    if _follows_other_install(site) or (environment.installed and _follows_checkout(site)):
        return False
    return not environment.lockfile_has_conflict and not environment.would_sync_undo()


def _follows_other_install(site: Site) -> bool:
    """Return whether the call first installs or removes packages without recording it in the project."""
    return any(
        _is_pip_change(command) and not site.replacement_of(command).startswith("uv add")
        for command in site.earlier
    )


def _follows_checkout(site: Site) -> bool:
    """Return whether git may first bring in another lockfile, which a sync would then apply."""
    verbs = {"checkout", "switch", "pull", "merge", "rebase", "reset", "restore", "stash", "cherry-pick"}
    return any(command.program == "git" and verbs & set(command.args) for command in site.earlier)


def _is_pip_change(command: Command) -> bool:
    for words in ("pip install", "pip uninstall", "uv pip install", "uv pip uninstall", "uv pip sync"):
        line = read_line(command, words, ())
        # An upgrade of pip itself touches none of the project's packages.
        if line and line.operands != ["pip"]:
            return True
    return False


def needs_only_standard_library(site: Site) -> bool:
    command = site.line.command
    if plain_program(command.program) != "python":
        return False
    options = Options(command.words, "-c -m -W -X", stop_after="-c -m")
    if module := options.last("-m"):
        return _is_self_contained(module)
    code = options.last("-c")
    if code is None and options.operands[:1] in ([], ["-"]):
        code = text_of(command.stdin)
    return code is not None and all(map(_is_self_contained, _imports_in(code)))


def _is_self_contained(module: str) -> bool:
    name = module.partition(".")[0]
    return name in sys.stdlib_module_names and name not in _MODULES_RUNNING_OTHER_CODE


def _imports_in(code: str) -> list[str]:
    """Return the modules that the code imports. An empty name stands for one that only a run would show."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError):
        # A variable of the shell may stand where Python allows none, so go by the text.
        lists = re.findall(r"(?:^|;)\s*(?:from\s+([\w.]+)|import\s+([^;\n]+))", code, re.MULTILINE)
        return [name for pair in lists for name in re.findall(r"(?:^|,)\s*([\w.]+)", "".join(pair))]
    modules = []
    for node in nodes:
        match node:
            case ast.Import(names=aliases):
                modules += [alias.name for alias in aliases]
            case ast.ImportFrom(module=str(module), level=0):
                modules.append(module)
            case ast.ImportFrom() | ast.Name(id="__import__" | "exec"):
                modules.append("")
    return modules
