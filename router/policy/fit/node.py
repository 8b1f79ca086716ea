"""Where pnpm, yarn and bun do what npm would have done. Each difference here is tested on those programs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from router.base.codec import as_object, as_text
from router.base.paths import parent
from router.policy.fit.node_project import MANIFEST, NodeProject
from router.policy.fit.site import Fit, cannot
from router.shell.command import Word

if TYPE_CHECKING:
    from router.policy.fit.site import Site

MANAGERS = ("pnpm", "yarn", "bun")
_INSTALLING = ("install", "i", "add", "ci")
_SECTION_OF_FLAG = {
    **dict.fromkeys(("-D", "--save-dev"), "devDependencies"),
    **dict.fromkeys(("-O", "--save-optional"), "optionalDependencies"),
    **dict.fromkeys(("-P", "--save-prod"), "dependencies"),
}
_FROM_REGISTRY = re.compile(r"(?P<name>(?:@[\w.-]+/)?\w[\w.-]*)(?:@(?P<range>[^:/]+))?")
# npm gives these names a meaning even where the manifest has no such script.
_BUILT_IN_SCRIPTS = ("start", "restart", "env")
# In a script, bun turns `npm run x` into `bun run x`, and then takes npm's flags for the script's own.
_REWRITTEN_BY_BUN = re.compile(r"\b(?:npm|pnpm|yarn) [^&|;\n]*?(?<!\S)-")
# Yarn 2 and later run scripts in a shell of their own, which lacks these or reads them differently.
_BEYOND_YARNS_SHELL = re.compile(r"[$`*]|(?:^|[;&|(]\s*)(?:for|if|while|until|case|export|set|source|\.)\s")


def fit_node_manager(site: Site, command: str) -> Fit:
    """Raises Skip. It may change the operands of `site.line`."""
    site.check_for_package_manager(MANIFEST)
    if any(name.lower().startswith("npm_config_") for name in site.variables_set()):
        raise cannot("the command has settings for npm")
    manager, *verbs = command.split()
    project = NodeProject(site, manager)
    verb = next(iter(verbs), "")
    if project.is_modern_yarn() and _has_only_yarn_1(site):
        raise cannot("the project asks for a later yarn than the one that is installed")
    if manager == "bun" and "" in site.line.operands:
        raise cannot("bun drops an empty argument")
    if site.line.argv[0] == "npx":
        return _fit_binary(site, project, command, verb)
    if verb == "add":
        return _fit_add(site, project, command)
    if verb == "remove":
        _check_declared(site, project)
    elif verb == "run":
        _check_script(site, project, [*verbs[1:], *site.line.operands])
    elif site.line.words == "npm ci":
        return _fit_clean_install(site, project, command)
    elif verbs == ["install"] and ("CI" in site.variables_set() or site.job.facts.environment("CI")):
        # Where CI is set, these two refuse to update their lockfile. npm updates its own.
        if manager == "pnpm":
            return Fit(f"{command} --no-frozen-lockfile")
        if project.is_modern_yarn():
            return Fit(f"{command} --no-immutable")
    return Fit(command)


def _has_only_yarn_1(site: Site) -> bool:
    """Yarn 1 hands over to a later version only where the project keeps a copy of that."""
    package = parent(parent(site.disk.real_path(site.disk.find_program("yarn") or "/")))
    about = site.json(f"{package}/{MANIFEST}")
    is_yarn_1 = about.get("name") == "yarn" and as_text(about.get("version")).startswith("1.")
    return is_yarn_1 and "yarnPath" not in site.text(f"{site.nearest('.yarnrc.yml')}/.yarnrc.yml")


def _fit_add(site: Site, project: NodeProject, command: str) -> Fit:
    line, members = site.line, project.member_names()
    for place, operand in enumerate(line.operands):
        wanted = _FROM_REGISTRY.fullmatch(operand)
        if not wanted or operand.endswith((".tgz", ".tar.gz", ".tar")):
            _check_other_source(site, project, operand)
        elif wanted["name"] in members:
            raise cannot("npm would link the workspace's own package of that name")
        elif section := project.section_of(wanted["name"]):
            declared = as_text(project.manifest[section][wanted["name"]])
            _check_stays_in_section(site, project, section)
            if not wanted["range"]:
                # npm keeps the declared range, where `add` would move it to the newest version.
                line.operands[place] = Word(f"{operand}@{declared}")
                if not _FROM_REGISTRY.fullmatch(line.operands[place]):
                    raise cannot("the package is declared already, and not by a range of versions")
    if project.member_globs and project.package == project.root:
        # These two refuse to add to the root of a workspace without a flag.
        if project.manager == "pnpm":
            return Fit(f"{command} -w")
        if project.manager == "yarn" and project.yarn_version() == 1:
            return Fit(f"{command} -W")
    return Fit(command)


def _check_other_source(site: Site, project: NodeProject, operand: Word) -> None:
    """For a package that is given by a path, an address or a variable."""
    is_sure = operand.startswith("file:") and site.folder == project.package
    if not is_sure or project.is_modern_yarn():
        raise cannot(f"{project.manager} may read a package's path or address differently")


def _check_stays_in_section(site: Site, project: NodeProject, section: str) -> None:
    asked = {_SECTION_OF_FLAG.get(flag.name, section) for flag in site.line.flags}
    if section == "peerDependencies" or (project.manager != "pnpm" and asked - {section}):
        raise cannot(f"{project.manager} doesn't move a package to another part of {MANIFEST}")


def _check_declared(site: Site, project: NodeProject) -> None:
    if project.manifest and not all(map(project.section_of, site.line.operands)):
        raise cannot(f"{project.manager} fails on a package that is not declared, and npm doesn't")


def _fit_clean_install(site: Site, project: NodeProject, command: str) -> Fit:
    """`npm ci` throws the installed packages away first, and so it mends a damaged one."""
    if not site.first_in(project.root, "node_modules"):
        return Fit(command)
    if project.manager != "yarn":
        return Fit(f"{command} --force")
    if project.yarn_version() == 1:
        return Fit(f"{command} --check-files")
    raise cannot("yarn would keep the packages that are installed, even damaged ones")


def _check_script(site: Site, project: NodeProject, words: list[str]) -> None:
    manager, name = project.manager, next(iter(words), "")
    if any(word.unknown or word.glob for word in site.line.operands[:1]) and name in site.line.operands[:1]:
        raise cannot("only the shell knows which script it runs")
    if name not in project.scripts:
        if project.manifest and _runs_something_else(site, project, name):
            raise cannot(f"this package has no script of that name, and {manager} would not do what npm does")
        return
    has_hooks = f"pre{name}" in project.scripts or f"post{name}" in project.scripts
    if has_hooks and not project.runs_pre_and_post_scripts():
        raise cannot(f"{manager} may skip the script's pre and post scripts here")
    if manager == "bun" and _REWRITTEN_BY_BUN.search(project.text_of_scripts(name)):
        raise cannot("bun would put itself in place of the manager that the script calls, with other flags")
    if project.is_modern_yarn():
        script = as_text(project.scripts[name])
        if _BEYOND_YARNS_SHELL.search(script):
            raise cannot("yarn's own shell may run this script differently")
        for word in re.findall(r"[\w.-]+", script):
            _check_binary_is_declared(site, project, word)
        is_installed = site.first_in(project.root, ".pnp.cjs", "node_modules/.yarn-state.yml")
        if not is_installed and not _follows_install(site):
            raise cannot("yarn runs no script before it has installed the project")


def _runs_something_else(site: Site, project: NodeProject, name: str) -> bool:
    """Where a script is missing, yarn tries a binary of that name, and bun also a file or a program."""
    if name in _BUILT_IN_SCRIPTS or name.startswith("/"):
        return True
    if project.manager == "pnpm":
        return False
    if site.nearest(f"node_modules/.bin/{name}"):
        return True
    stems = {entry.partition(".")[0] for entry in site.disk.list_folder(site.folder)}
    is_file = name.partition("/")[0].partition(".")[0] in {"", *stems}
    return project.manager == "bun" and (is_file or site.disk.has_program(name))


def _fit_binary(site: Site, project: NodeProject, command: str, verb: str) -> Fit:
    """npx takes an installed binary or package if there is one, and fetches a package only otherwise."""
    if not site.line.operands:
        return Fit(command)
    operand = site.line.operands[0]
    wanted = _FROM_REGISTRY.fullmatch(operand)
    if not wanted:
        raise cannot("it doesn't name a plain package or binary")
    name = wanted["name"]
    if name == project.manifest.get("name") or name in as_object(project.manifest.get("bin")):
        raise cannot("npx would run this package's own binary")
    holder = site.nearest(f"node_modules/.bin/{operand}")
    if holder:
        if verb == "dlx" or holder not in (project.package, project.root):
            raise cannot(f"`{command}` would not run the installed binary")
        if project.manager == "yarn":
            return _fit_yarn_binary(site, project, command, name)
    elif verb in ("dlx", "x"):
        is_installed = site.nearest(f"node_modules/{name}", f"node_modules/.bin/{name}")
        if is_installed or _follows_install(site) or site.disk.find_program(operand):
            raise cannot("it may be installed, and then no package must be fetched")
    return Fit(command)


def _fit_yarn_binary(site: Site, project: NodeProject, command: str, name: str) -> Fit:
    if {name, f"pre{name}", f"post{name}"} & set(project.scripts):
        raise cannot("yarn would run the script of that name in place of the binary")
    if site.folder != project.package:
        raise cannot("yarn would run the binary in another folder")
    if project.is_modern_yarn():
        _check_binary_is_declared(site, project, name)
    elif site.line.command.stdout:
        # Yarn 1 prints lines of its own among the binary's output.
        return Fit(f"{command} --silent")
    return Fit(command)


def _check_binary_is_declared(site: Site, project: NodeProject, name: str) -> None:
    """npm finds every installed binary. Yarn 2 and later find only those of this package's dependencies."""
    holder = site.nearest(f"node_modules/.bin/{name}") if name.strip(".") else ""
    target = site.disk.real_path(f"{holder}/node_modules/.bin/{name}")
    package = re.match(r"(?:@[^/]+/)?[^/]+", target.rpartition("/node_modules/")[2])
    if holder and not (package and project.section_of(package[0])):
        raise cannot("yarn runs only the binaries of packages that this one declares")


def _follows_install(site: Site) -> bool:
    """Whether the call installs packages first, so that the disk doesn't show yet what will be there."""
    return any(
        command.program in (*MANAGERS, "npm") and (not command.args or set(command.args) & set(_INSTALLING))
        for command in site.earlier
    )
