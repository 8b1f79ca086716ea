"""pip's own settings, which uv doesn't read."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from router.policy.fit.python_project import MANIFEST
from router.policy.fit.site import cannot

if TYPE_CHECKING:
    from router.policy.fit.python_environment import Environment
    from router.policy.fit.python_project import PythonProject
    from router.policy.fit.site import Site

_CHANGING_THE_INSTALL = ("target", "prefix", "root", "user", "constraint", "no-deps")
_CHOOSING_THE_INDEX = ("index-url", "extra-index-url", "no-index")
_UV_INDEX_VARIABLES = ("UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")


def check_pip_settings(site: Site, project: PythonProject, environment: Environment) -> None:
    """Raises Skip where a setting would make pip install something else than uv, or somewhere else."""
    if any(name.startswith("PIP_") for name in site.variables_set()):
        raise cannot("the command has settings for pip")
    variable, home = site.job.facts.environment, site.job.facts.place.home
    files = [f"{folder}/pip.conf" for folder in (environment.folder, f"{home}/.config/pip", f"{home}/.pip")]
    text = "\n".join(map(site.text, [*files, variable("PIP_CONFIG_FILE")]))

    def is_set(key: str) -> bool:
        in_a_file = re.search(rf"^{key.replace('-', '[-_]')} *[=:]", text, re.MULTILINE)
        return bool(in_a_file or variable("PIP_" + key.upper().replace("-", "_")))

    if any(map(is_set, _CHANGING_THE_INSTALL)):
        raise cannot("a setting of pip's changes what it installs, or where")
    # The public index may hold a stranger's package under the name of a private one.
    if any(map(is_set, _CHOOSING_THE_INDEX)) and not _has_index_for_uv(site, project):
        raise cannot("pip is set up for an index that uv would not use")


def _has_index_for_uv(site: Site, project: PythonProject) -> bool:
    facts = site.job.facts
    files = [
        f"{project.root}/{MANIFEST}",
        f"{project.root}/uv.toml",
        f"{facts.place.home}/.config/uv/uv.toml",
    ]
    text = "\n".join(map(site.text, files))
    in_a_file = re.search(r"^(\[\[(tool\.uv\.)?index\]\]|(extra-)?index-url *=)", text, re.MULTILINE)
    return bool(in_a_file) or any(map(facts.environment, _UV_INDEX_VARIABLES))
