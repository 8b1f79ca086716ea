"""Check that one of npm, pnpm, yarn and bun does what another of them would have done.

`NodeProject` reads who manages a JavaScript project and what it declares, and `fit_node_manager` uses that.
Each difference between the managers that is named here is tested on the real programs.
"""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

import yaml

from router.front.codec import Json, as_object, as_text, as_texts
from router.front.paths import parent
from router.front.shell.command import Word
from router.policy.fit.site import NODE_MANAGERS, Fit, ProjectFiles, Site, check_managed_by
from router.policy.job import cannot
from router.rules.replacements import is_plain_word

MANIFEST = "package.json"
_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_PNPM_WORKSPACE = "pnpm-workspace.yaml"
_FILES_OF_MANAGERS = {
    "pnpm": ("pnpm-lock.yaml", _PNPM_WORKSPACE),
    "yarn": ("yarn.lock",),
    "bun": ("bun.lock", "bun.lockb"),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
    "deno": ("deno.lock",),
}
_MAX_MEMBERS = 500

_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_INSTALL_VERBS = ("install", "i", "add", "ci")
_SECTION_OF_FLAG = {
    **dict.fromkeys(("-D", "-d", "--save-dev", "--dev"), "devDependencies"),
    **dict.fromkeys(("-O", "--save-optional", "--optional"), "optionalDependencies"),
    **dict.fromkeys(("-P", "--save-prod"), "dependencies"),
}
# A package of the registry, such as `zod`, `zod@^3` or `@types/node@20`.
_FROM_REGISTRY = re.compile(r"(?P<name>(?:@[\w.-]+/)?\w[\w.-]*)(?:@(?P<range>[^:/]+))?")
_EXACT_VERSION = re.compile(r".+@\d+\.\d+\.\d+\S*")
# Unlike npx and bunx, these run only a binary that is installed, or only a package that they fetch.
_RUNNING_INSTALLED = ("pnpm exec", "yarn exec")
_FETCHING = ("pnpm dlx", "pnpx", "yarn dlx")
# npm gives these names a meaning even where the manifest has no such script.
_BUILT_IN_SCRIPTS = ("start", "restart", "env")
# In a script, bun turns `npm run x` into `bun run x`, and then takes npm's flags for the script's own.
_REWRITTEN_BY_BUN = re.compile(r"\b(?:npm|pnpm|yarn) [^&|;\n]*?(?<!\S)-")
# Yarn 2 and later run scripts in a shell of their own, which lacks these or reads them differently.
_BEYOND_YARNS_SHELL = re.compile(r"[$`*]|(?:^|[;&|(]\s*)(?:for|if|while|until|case|export|set|source|\.)\s")


def managers_shown(files: ProjectFiles, folder: str) -> dict[str, str]:
    """Return the managers that a folder shows, each with its sign. `packageManager` outweighs lockfiles."""
    declared = as_text(files.json(f"{folder}/{MANIFEST}").get("packageManager")).partition("@")[0]
    if declared:
        return {declared: f"packageManager in {MANIFEST}"}
    return files.managers_with_files(folder, _FILES_OF_MANAGERS)


class NodeProject:
    """The package that a command works on. The constructor raises Skip unless `manager` manages it."""

    def __init__(self, files: ProjectFiles, manager: str) -> None:
        self._files = files
        self.manager = manager
        self.package = files.nearest(MANIFEST) or files.folder
        self.manifest = files.json(f"{self.package}/{MANIFEST}")
        if not self.manifest and files.text(f"{self.package}/{MANIFEST}").strip() not in ("", "{}"):
            raise cannot(f"{MANIFEST} is not valid JSON")
        self.scripts = as_object(self.manifest.get("scripts"))
        # The folder that holds the lockfile. In a workspace, it lies above the package.
        self.root = self.package
        for folder in files.upward:
            if managers_shown(files, folder):
                self.root = folder
                break
        check_managed_by(manager, managers_shown(files, self.root))
        if "/node_modules/" in f"{files.folder}/":
            raise cannot("the command runs inside an installed package")
        if manager == "pnpm":
            # pnpm obeys a workspace file above it, even in a package that has a lockfile of its own.
            self.root = files.nearest(_PNPM_WORKSPACE) or self.root
        self.member_globs = self._member_globs()
        if self.package != self.root and not self._is_member(self.package):
            self._stand_alone()

    def _stand_alone(self) -> None:
        """Treat a package that is no member of the workspace above it as its own root, or raise Skip."""
        if self.member_globs or self._pnpm_settings() or self.is_modern_yarn():
            raise cannot(f"this package is no part of the {self.manager} project above it")
        self.root = self.package

    def section_of(self, name: str) -> str:
        """Return the part of the manifest that declares this package, or an empty string."""
        for section in _SECTIONS:
            if name in as_object(self.manifest.get(section)):
                return section
        return ""

    def text_of_scripts(self, name: str) -> str:
        """Return that script, with its pre and post scripts and all the others that these may call."""
        reached = [name]
        for script in reached:  # The list grows while we go through it.
            mentioned = re.findall(r"[\w:.-]+", as_text(self.scripts.get(script)))
            for word in (f"pre{script}", f"post{script}", *mentioned):
                if word in self.scripts and word not in reached:
                    reached.append(word)
        return "\n".join(as_text(self.scripts.get(script)) for script in reached)

    def member_names(self) -> set[str]:
        """Return the names of the workspace's own packages."""
        disk = self._files.disk
        names = set()
        reached = [self.root]
        for folder in reached:  # The list grows while we go through it.
            if len(reached) > _MAX_MEMBERS:
                raise cannot("the workspace is too large to list")
            names.add(as_text(self._files.json(f"{folder}/{MANIFEST}").get("name")))
            below = [f"{folder}/{name}" for name in disk.list_folder(folder) if name != "node_modules"]
            reached += [path for path in below if self._may_hold_member(path) and disk.is_folder(path)]
        return names

    def yarn_version(self) -> int:
        """Return 1 for Yarn 1, 2 for any later version, and 0 when the project doesn't show which it uses."""
        if pinned := self._pinned_major():
            return min(pinned, 2)
        lockfile = self._start_of("yarn.lock")
        if "yarn lockfile v1" in lockfile:
            return 1
        if "__metadata:" in lockfile or self._files.nearest(".yarnrc.yml"):
            return 2
        return 0

    def is_modern_yarn(self) -> bool:
        return self.manager == "yarn" and self.yarn_version() == 2

    def runs_pre_and_post_scripts(self) -> bool:
        """Return whether `run build` also runs `prebuild` and `postbuild`, as npm does."""
        if self.manager == "yarn":
            return self.yarn_version() == 1
        if self.manager in ("npm", "bun"):
            return True
        settings = self._files.text(f"{self.root}/.npmrc")
        lockfile = self._start_of("pnpm-lock.yaml")
        # pnpm runs them from version 9 on, unless a setting turns that off.
        if 0 < self._pinned_major() < 9 or re.match(r"lockfileVersion: '?[1-8]\.", lockfile):
            return False
        if re.search(r"enable-pre-post-scripts\s*=\s*false", settings):
            return False
        return self._pnpm_settings().get("enablePrePostScripts") is not False

    def _start_of(self, lockfile: str) -> str:
        """Return a lockfile's first lines, which say which version of its manager wrote it."""
        start = self._files.disk.read_start(f"{self.root}/{lockfile}", 1000) or b""
        return start.decode(errors="replace")

    def _pinned_major(self) -> int:
        """Return the major version that `packageManager` asks for, or 0 if there is none."""
        declared = as_text(self._files.json(f"{self.root}/{MANIFEST}").get("packageManager"))
        if match := re.search(r"@(\d{1,4})", declared):
            return int(match[1])
        return 0

    def _pnpm_settings(self) -> Json:
        if self.manager != "pnpm":
            return {}
        try:
            return as_object(yaml.safe_load(self._files.text(f"{self.root}/{_PNPM_WORKSPACE}")))
        except yaml.YAMLError:
            raise cannot(f"{_PNPM_WORKSPACE} can't be read") from None

    def _member_globs(self) -> list[str]:
        if self.manager == "pnpm" and self._files.first_in(self.root, _PNPM_WORKSPACE):
            return as_texts(self._pnpm_settings().get("packages"))
        workspaces = self._files.json(f"{self.root}/{MANIFEST}").get("workspaces")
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
        """Return whether this folder, or one inside it, may be a member of the workspace."""
        names = self._names_below_root(folder)
        starts = [_names_in(glob)[: len(names)] for glob in self.member_globs]
        return not names[-1].startswith(".") and any(_fits(start, names) for start in starts)


def _names_in(glob: str) -> list[str]:
    return [name for name in glob.split("/") if name not in ("", ".")]


def _fits(glob: list[str], names: list[str]) -> bool:
    """Return whether a path fits a workspace's glob. Both are given as lists of names."""
    if not glob:
        return not names
    if glob[0] == "**":
        return any(_fits(glob[1:], names[start:]) for start in range(len(names) + 1))
    return bool(names) and fnmatchcase(names[0], glob[0]) and _fits(glob[1:], names[1:])


def fit_node_manager(site: Site, command: str) -> Fit:
    """Return the form in which the command fits, or raise Skip. This may change `site.line.operands`."""
    site.check_for_package_manager(MANIFEST)
    if any(name.lower().startswith("npm_config_") for name in site.variables_set()):
        raise cannot("the command has settings for npm")
    program, *verbs = command.split()
    manager = NODE_MANAGERS[program]
    project = NodeProject(site, manager)
    verb = next(iter(verbs), "")
    if _source_of(site) != "npm":
        # An agent types npm out of habit. It picks another manager for a reason, which the files must refute.
        site.check_shown_alone(manager, managers_shown(site, project.root))
    if project.is_modern_yarn() and _has_only_yarn_1(site):
        raise cannot("the project asks for a later yarn than the one that is installed")
    if manager == "bun" and "" in site.line.operands:
        raise cannot("bun drops an empty argument")
    if site.line.argv[0] == "npx" or site.line.words in (*_RUNNING_INSTALLED, *_FETCHING, "bunx", "bun x"):
        return _fit_any_binary(site, project, command, verb)
    if verb == "add" or (command == "npm install" and site.line.operands):
        return _fit_add(site, project, command)
    if verb in ("remove", "uninstall"):
        _check_declared(site, project)
    elif verb == "run":
        _check_script(site, project, [*verbs[1:], *site.line.operands])
        if command == "npm run":
            return _fit_npm_script(site)
    elif manager == "npm" and project.package != project.root:
        raise cannot("npm would install only this member of the workspace")
    elif site.line.words == "npm ci":
        return _fit_clean_install(site, project, command)
    elif verbs == ["install"] and _source_of(site) in ("npm", "bun") and _is_in_ci(site):
        # Where CI is set, these two refuse to update their lockfile. npm and bun update theirs.
        if manager == "pnpm":
            return Fit(f"{command} --no-frozen-lockfile")
        if project.is_modern_yarn():
            return Fit(f"{command} --no-immutable")
    return Fit(command)


def _source_of(site: Site) -> str:
    """Return the manager that the agent's own command runs."""
    return NODE_MANAGERS[site.line.words.split()[0]]


def _is_in_ci(site: Site) -> bool:
    return "CI" in site.variables_set() or bool(site.variable("CI"))


def _fit_npm_script(site: Site) -> Fit:
    """npm takes flags for its own until a `--`, which the other managers don't need."""
    line = site.line
    arguments = line.operands[1:]
    if "--" in arguments or any(word.unknown or word.glob for word in arguments):
        return Fit("npm run", "npm needs one `--` before the script's flags")
    if not any(word.startswith("-") for word in arguments) or not is_plain_word(line.operands[0]):
        return Fit("npm run")
    # With the script among the replacement's words, the translator puts the `--` after it.
    return Fit(f"npm run {line.operands.pop(0)}")


def _has_only_yarn_1(site: Site) -> bool:
    """Return whether `yarn` is Yarn 1, and the project keeps no later one for it to hand over to."""
    package = parent(parent(site.disk.real_path(site.disk.find_program("yarn") or "/")))
    about = site.json(f"{package}/{MANIFEST}")
    is_yarn_1 = about.get("name") == "yarn" and as_text(about.get("version")).startswith("1.")
    return is_yarn_1 and "yarnPath" not in site.text(f"{site.nearest('.yarnrc.yml')}/.yarnrc.yml")


def _fit_add(site: Site, project: NodeProject, command: str) -> Fit:
    line = site.line
    members = project.member_names()
    for position, operand in enumerate(line.operands):
        wanted = _FROM_REGISTRY.fullmatch(operand)
        if not wanted or operand.endswith((".tgz", ".tar.gz", ".tar")):
            _check_other_source(site, project, operand)
        elif wanted["name"] in members:
            raise cannot("the managers differ on a name that the workspace has a package of")
        elif section := project.section_of(wanted["name"]):
            declared = as_text(project.manifest[section][wanted["name"]])
            _check_stays_in_section(site, project, section)
            if not wanted["range"] and _source_of(site) != "npm":
                raise cannot("the package is declared already, and the managers differ on its new version")
            if not wanted["range"]:
                # npm keeps the declared range, where `add` would move it to the newest version.
                line.operands[position] = Word(f"{operand}@{declared}")
                if not _FROM_REGISTRY.fullmatch(line.operands[position]):
                    raise cannot("the package is declared already, and not by a range of versions")
    exact = [operand for operand in line.operands if _EXACT_VERSION.fullmatch(operand)]
    if project.manager == "npm" and exact and not line.has("-E", "--exact", "--save-exact"):
        # The others record an exact version as it is, and npm would put a `^` before it.
        if len(exact) < len(line.operands):
            return Fit(command, "npm needs --save-exact for just those packages that have an exact version")
        return Fit(f"{command} --save-exact")
    selects_package = line.has("-w", "--workspace", "-F", "--filter")
    if project.member_globs and project.package == project.root and not selects_package:
        # These two refuse to add to the root of a workspace without a flag.
        if project.manager == "pnpm":
            return Fit(f"{command} -w")
        if project.manager == "yarn" and project.yarn_version() == 1:
            return Fit(f"{command} -W")
    return Fit(command)


def _check_other_source(site: Site, project: NodeProject, operand: Word) -> None:
    """Raise Skip unless the manager is sure to read this path, address or variable as npm does."""
    is_sure = operand.startswith("file:") and site.folder == project.package
    if not is_sure or project.is_modern_yarn():
        raise cannot(f"{project.manager} may read a package's path or address differently")


def _check_stays_in_section(site: Site, project: NodeProject, section: str) -> None:
    """Raise Skip if npm would move a declared package out of its section, and this manager would not."""
    asked = {_SECTION_OF_FLAG.get(flag.name, section) for flag in site.line.flags}
    both_move_it = project.manager in ("npm", "pnpm") and _source_of(site) in ("npm", "pnpm")
    if section == "peerDependencies" or (not both_move_it and asked - {section}):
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
    """Raise Skip unless the manager runs the script that `words` start with as npm does."""
    manager = project.manager
    name = next(iter(words), "")
    if any(word == name and (word.unknown or word.glob) for word in site.line.operands[:1]):
        raise cannot("only the shell knows which script it runs")
    if name not in project.scripts:
        if project.manifest and _source_of(site) != "npm":
            raise cannot("this package has no script of that name, so it may be a binary or a file")
        if project.manifest and _runs_something_else(site, project, name):
            raise cannot(f"this package has no script of that name, and {manager} would not do what npm does")
        return
    has_hooks = f"pre{name}" in project.scripts or f"post{name}" in project.scripts
    if has_hooks and not project.runs_pre_and_post_scripts():
        raise cannot(f"{manager} may skip the script's pre and post scripts here")
    if manager == "bun" and _REWRITTEN_BY_BUN.search(project.text_of_scripts(name)):
        raise cannot("bun would put itself in place of the manager that the script calls, with other flags")
    if project.is_modern_yarn():
        _check_script_in_modern_yarn(site, project, as_text(project.scripts[name]))


def _check_script_in_modern_yarn(site: Site, project: NodeProject, script: str) -> None:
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


def _fit_any_binary(site: Site, project: NodeProject, command: str, verb: str) -> Fit:
    """Check that the replacement runs the installed binary, or fetches one, just where the command does."""
    line = site.line
    name = next(iter(line.operands), "")
    is_installed = bool(site.nearest(f"node_modules/.bin/{name}"))
    if line.words in _RUNNING_INSTALLED and not is_installed and site.job.facts.sees_files:
        raise cannot("it runs no binary of the project's packages")
    if line.words in _FETCHING and is_installed:
        raise cannot("it fetches a package that is also installed")
    if line.words == "yarn exec" and site.folder != project.package:
        raise cannot("yarn may run the binary in another folder")
    if command != "npx":
        return _fit_binary(site, project, command, verb)
    if is_installed or line.words in _RUNNING_INSTALLED:
        return _fit_binary(site, project, command, "exec")
    # npx asks before it fetches a package, and the others don't.
    return _fit_binary(site, project, "npx --yes", "dlx")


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
    holder = site.nearest(f"node_modules/.bin/{name}")
    if not holder or not name.strip("."):
        return
    target = site.disk.real_path(f"{holder}/node_modules/.bin/{name}")
    package = re.match(r"(?:@[^/]+/)?[^/]+", target.rpartition("/node_modules/")[2])
    if not package or not project.section_of(package[0]):
        raise cannot("yarn runs only the binaries of packages that this one declares")


def _follows_install(site: Site) -> bool:
    """Return whether the call installs packages first, so that the disk doesn't show them yet."""
    return any(
        command.program in _MANAGERS and (not command.args or set(command.args) & set(_INSTALL_VERBS))
        for command in site.earlier
    )
