"""Where uv does what pip, python or a project's tool would have done."""

from __future__ import annotations

import ast
import re
import sys
from typing import TYPE_CHECKING

from router.classify.command_line import read_line
from router.model.programs import plain_program
from router.policy.fit.pip_settings import check_pip_settings
from router.policy.fit.python_environment import Environment
from router.policy.fit.python_project import LOCKFILE, MANIFEST, PythonProject, requirement_in
from router.policy.fit.site import Fit, cannot
from router.shell.options import Options
from router.shell.output import text_of

if TYPE_CHECKING:
    from packaging.requirements import Requirement

    from router.policy.fit.site import Site
    from router.shell.command import Command, Word

_UPGRADING = ("-U", "--upgrade")
# With one of these, pip is asked for more than a new dependency.
_NOT_FOR_ADDING = (
    *_UPGRADING,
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
_RUNNING_OTHER_CODE = frozenset(
    """cProfile code doctest importlib inspect pdb pickle pkgutil profile pydoc runpy site sysconfig
    timeit trace unittest""".split()
)
# This stands for Python 3.10. Many packages have dropped the versions before it.
_OLDEST_USUAL_MINOR = 10


def fit_uv(site: Site, command: str) -> Fit:
    """Raises Skip. It may change the flags of `site.line`."""
    site.check_for_package_manager(MANIFEST)
    project = PythonProject(site)
    environment = Environment(site, project)
    _check_same_python(site, environment, command)
    if not command.startswith("uv run"):
        check_pip_settings(site, project, environment)
    if command.startswith("uv add"):
        _check_new_dependencies(site, project, environment)
    elif command.startswith("uv pip"):
        return _fit_pip(site, environment, command)
    elif command.startswith("uv run"):
        return _fit_run(site, environment, command)
    return Fit(command)


def _check_same_python(site: Site, environment: Environment, command: str) -> None:
    """A name such as `python3.9` or `pip3.9` asks for that version, which may not be the project's."""
    asked = re.fullmatch(r"(?:python|pip)(2.*|3\.\d+)", site.line.argv[0])
    if not asked or f"{environment.python_version}.".startswith(f"{asked[1]}."):
        return
    # With no environment yet, `uv add` still records the package for whichever Python the project uses.
    if environment.python_version or command.startswith("uv run") or asked[1].startswith("2"):
        raise cannot("the command picks its own version of Python")


def _requirement(word: Word) -> Requirement | None:
    """None unless the word names a package of the index."""
    # The shell takes `httpx[http2]` for a glob, but no file has such a name.
    if word.unknown or word.endswith(_ARCHIVES) or (word.glob and "*" in word):
        return None
    requirement = requirement_in(word)
    return None if requirement is None or requirement.url else requirement


def _check_new_dependencies(site: Site, project: PythonProject, environment: Environment) -> None:
    if project.manifest and not project.lists_dependencies:
        raise cannot(f"{MANIFEST} has no list of dependencies to add to")
    if site.line.has(*_NOT_FOR_ADDING) or "xargs" in site.line.wrappers:
        raise cannot("it doesn't simply add a dependency")
    if environment.has_conflict:
        raise cannot(f"{LOCKFILE} has conflict markers")
    if environment.would_sync_undo() or _follows_other_install(site):
        raise cannot("`uv add` syncs the environment, which would undo an install")
    declared = {project.name, *(each.name for each in project.declared())}
    for requirement in map(_requirement, site.line.operands):
        if requirement is None:
            raise cannot("it installs a file, an address, or something that only the shell knows")
        if requirement.name in _BUILD_TOOLS:
            raise cannot("a build tool is no dependency of the project")
        if requirement.name in declared or (requirement.specifier and requirement.name in environment.locked):
            raise cannot("the project has that package already")
        if _needs_recent_version(requirement) and _supports_older_python(project, environment):
            raise cannot("that version may not exist for the oldest Python that the project supports")
        _check_not_run_later(site, environment, requirement.name)


def _needs_recent_version(requirement: Requirement) -> bool:
    return any(each.operator not in ("<", "<=", "!=") for each in requirement.specifier)


def _supports_older_python(project: PythonProject, environment: Environment) -> bool:
    """pip looks for a version for this Python. `uv add` needs one for every Python of the project."""
    supported = project.supported_pythons()
    minor = _OLDEST_USUAL_MINOR
    if environment.python_version:
        minor = int(environment.python_version.split(".")[1])
    return bool(supported) and f"3.{minor - 1}.99" in supported


def _check_not_run_later(site: Site, environment: Environment, name: str) -> None:
    """pip puts a package's command on PATH. uv puts it in the project's environment."""
    is_run = any(each.argv[:1] == [name] and not site.job.has_match_for(each) for each in site.later)
    if is_run and not environment.is_active:
        raise cannot("the call then runs that package's command, which would not be on PATH")


def _fit_pip(site: Site, environment: Environment, command: str) -> Fit:
    line = site.line
    if site.job.facts.environment("UV_SYSTEM_PYTHON") or site.job.facts.environment("UV_PYTHON"):
        raise cannot("a variable may point `uv pip` to another Python")
    if site.nearest(".venv") and not environment.exists:
        raise cannot("`uv pip` would use the environment of another project")
    requirements = list(map(_requirement, line.operands)) if line.words.endswith(" install") else []
    names = [each.name for each in requirements if each]
    for name in names:
        _check_not_run_later(site, environment, name)
    if line.words == "pip freeze":
        return Fit(" ".join([command, *(f"--exclude {name}" for name in _left_out_by_freeze(environment))]))
    if not line.has(*_UPGRADING):
        return Fit(command)
    # uv's --upgrade also upgrades all that a package depends on, and pip's doesn't.
    if not names or len(names) < len(requirements) or line.has("-r", "--requirement", "-e", "--editable"):
        raise cannot("uv would upgrade more packages than pip does")
    line.flags = [flag for flag in line.flags if flag.name not in _UPGRADING]
    return Fit(" ".join([command, *(f"--upgrade-package {name}" for name in names)]))


def _left_out_by_freeze(environment: Environment) -> list[str]:
    """pip leaves itself out, and before Python 3.12 its build tools too. uv lists them all."""
    is_before_3_12 = re.match(r"3\.(\d|1[01])\b", environment.python_version)
    names = ("pip", "setuptools", "wheel") if is_before_3_12 else ("pip",)
    return [name for name in names if name in environment.installed]


def _fit_run(site: Site, environment: Environment, command: str) -> Fit:
    if _needs_only_standard_library(site):
        raise cannot("the code needs none of the project's packages")
    follows_change = _follows_other_install(site) or (bool(environment.installed) and _follows_checkout(site))
    if not (follows_change or environment.has_conflict or environment.would_sync_undo()):
        return Fit(command)
    if not environment.exists:
        raise cannot("there is no environment yet, and the one that `uv run` makes would lack packages")
    if "--no-sync" in command.split():
        return Fit(command)
    return Fit(command.replace("uv run", "uv run --no-sync", 1))


def _follows_other_install(site: Site) -> bool:
    """Whether the call first changes the installed packages in a way that the project doesn't record."""
    return any(
        _is_pip_change(command) and not site.replacement_of(command).startswith("uv add")
        for command in site.earlier
    )


def _follows_checkout(site: Site) -> bool:
    """Whether git may first bring in another lockfile, which a sync would then hold the environment to."""
    verbs = {"checkout", "switch", "pull", "merge", "rebase", "reset", "restore", "stash", "cherry-pick"}
    return any(command.program == "git" and verbs & set(command.args) for command in site.earlier)


def _is_pip_change(command: Command) -> bool:
    verbs = ("pip install", "pip uninstall", "uv pip install", "uv pip uninstall", "uv pip sync")
    lines = filter(None, (read_line(command, words, ()) for words in verbs))
    # An upgrade of pip itself touches none of the project's packages.
    return any(line.operands != ["pip"] for line in lines)


def _needs_only_standard_library(site: Site) -> bool:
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
    return name in sys.stdlib_module_names and name not in _RUNNING_OTHER_CODE


def _imports_in(code: str) -> list[str]:
    """The modules that the code imports. An empty name stands for one that only a run would show."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError):
        # A variable of the shell may stand where Python allows none, so go by the text.
        lists = re.findall(r"(?:^|;)\s*(?:from\s+([\w.]+)|import\s+([^;\n]+))", code, re.MULTILINE)
        return [name for pair in lists for name in re.findall(r"(?:^|,)\s*([\w.]+)", "".join(pair))]
    modules = []
    for node in nodes:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules.append("" if node.level else node.module or "")
        elif isinstance(node, ast.Name) and node.id in ("__import__", "exec"):
            modules.append("")
    return modules
