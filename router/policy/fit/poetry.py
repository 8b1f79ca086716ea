"""Check the swaps to Poetry, and those from Poetry or Pipenv to uv.

Each of these needs the project's files to show the one manager and not the other, so that two packs never
send the agent back and forth.
"""

from __future__ import annotations

from packaging.utils import canonicalize_name

from router.front.codec import Json, as_object, as_texts
from router.policy.fit import python
from router.policy.fit.python import MANIFEST, PythonProject, VirtualEnvironment
from router.policy.fit.site import Fit, Site
from router.policy.job import cannot

_FILES_OF_OTHERS = ("poetry.lock", "Pipfile", "Pipfile.lock")
# These install packages themselves, so it matters which manager's environment has them.
_INSTALLERS = ("pip", "pip3", "uv", "poetry", "pipenv")


def fit_poetry(site: Site, command: str) -> Fit:
    """Return the form in which a command of Poetry fits, or raise Skip."""
    site.check_for_package_manager(MANIFEST)
    project = PythonProject(site, "Poetry")
    site.check_shown_alone("Poetry", python.managers_shown(site, project.root))
    environment = VirtualEnvironment(site, project)
    python.check_same_python(site, environment, command)
    if command.startswith("poetry run"):
        _check_program_to_run(site)
        if python.needs_only_standard_library(site):
            raise cannot("the code needs none of the project's packages")
    elif command.startswith("poetry add"):
        python.check_pip_settings(site, project, environment)
        python.check_plain_additions(site, project, environment, _declared_for_poetry(project))
    elif command.startswith("poetry remove"):
        _check_declared(site, _declared_for_poetry(project))
    return Fit(command)


def fit_uv_for_other_manager(site: Site, command: str) -> Fit:
    """Return the form in which uv does what Poetry or Pipenv was asked to do, or raise Skip."""
    site.check_for_package_manager(MANIFEST)
    project = PythonProject(site)
    site.check_shown_alone("uv", python.managers_shown(site, project.root))
    if site.job.route["pack"] and (sign := site.first_in(project.root, *_FILES_OF_OTHERS)):
        raise cannot(f"the project may still use that manager, as {sign} shows")
    fit = python.fit_uv(site, command)
    if command.startswith("uv remove"):
        main = as_texts(as_object(project.manifest.get("project")).get("dependencies"))
        requirements = filter(None, map(python.parse_requirement, main))
        _check_declared(site, {requirement.name for requirement in requirements})
    groups = set(as_object(project.manifest.get("dependency-groups")))
    if site.line.words == "poetry install" and groups - {"dev"}:
        return Fit(f"{fit.command} --all-groups")  # Poetry installs every group, and uv only `dev`.
    return fit


def _check_program_to_run(site: Site) -> None:
    """Raise Skip unless what follows `uv run` is a program that Poetry would start alike."""
    if site.line.words != "uv run" or not site.line.operands:
        return
    program, *arguments = site.line.operands
    if program.unknown or program == "-" or program.endswith((".py", ".pyw")):
        raise cannot("only uv runs a Python file by itself")
    if program in _INSTALLERS or arguments[:2] == ["-m", "pip"]:
        raise cannot("it runs an installer, which the other environment may lack")


def _check_declared(site: Site, declared: set[str]) -> None:
    if site.job.facts.sees_files and not declared.issuperset(map(canonicalize_name, site.line.operands)):
        raise cannot("the package is not among the project's dependencies")


def _declared_for_poetry(project: PythonProject) -> set[str]:
    """Return the names of the dependencies, both in the standard tables and in Poetry's own."""
    poetry = as_object(as_object(project.manifest.get("tool")).get("poetry"))
    tables: list[Json] = [as_object(poetry.get("dependencies")), as_object(poetry.get("dev-dependencies"))]
    for group in as_object(poetry.get("group")).values():
        tables.append(as_object(as_object(group).get("dependencies")))
    names = {requirement.name for requirement in project.declared()}
    return names | {canonicalize_name(name) for table in tables for name in table}
