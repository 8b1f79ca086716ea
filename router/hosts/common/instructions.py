"""Keep the generated section right for every host that reads a file of instructions.

Teams often link one host's file to another's. Such a file has one section, which is written for all the
hosts that have asked for it. They are its owners, and the section goes when the last of them leaves.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from router.base.errors import UserError
from router.config.compiled import Config
from router.config.layers import read_committed_config, read_layers
from router.config.rule_text import code
from router.config.textfile import read_text
from router.hosts import DEFAULT_HOST, HOSTS, load_host, load_setup
from router.install.files import FileChange
from router.install.section import Reader, hosts_named_in, render_section, with_hosts_named
from router.install.section_file import section_change, section_in
from router.model.folders import Folders
from router.model.request import Caller, Clock, Request
from router.model.tools import ASK, BASH, DOWNLOAD, EDIT, READ, SYSTEM_MCP, WRITE, split_tool

_IMPORT = re.compile(r"(?<!\S)@(\S+)")


def instructions_change(host: str, folders: Folders, config: Config | None) -> FileChange:
    """The host's file with the section for `config`. With no config, the host leaves the section."""
    path = _file_of(host, folders)
    section, sharers = section_in(path), _sharers(host, folders)
    owners = _owners(section, sharers, folders)
    if config:
        # A checkout parts a hard link. The copies keep their owners, so that a check passes there too.
        owners = [name for name in HOSTS if name in (host, *owners, *hosts_named_in(section))]
        return section_change(path, _render(config, owners, sharers, section, folders), folders)
    if section and host not in owners:
        return section_change(path, section, folders)
    staying = [name for name in owners if name != host]
    if not staying:
        return section_change(path, "", folders)
    try:
        section = _render(read_committed_config(folders), staying, sharers, section, folders, leaving=host)
    except UserError:
        section = with_hosts_named(section, staying)  # A broken config must not stop an uninstall.
    return section_change(path, section, folders)


def owns_section(host: str, folders: Folders) -> bool:
    return host in _owners(section_in(_file_of(host, folders)), _sharers(host, folders), folders)


def shares_its_file(host: str, folders: Folders) -> bool:
    return len(_sharers(host, folders)) > 1


def _file_of(host: str, folders: Folders) -> Path:
    return Path(folders.project, load_setup(host).INSTRUCTIONS_FILE)


def _is_same_file(one: Path, other: Path) -> bool:
    """A symbolic link counts even before its target exists."""
    with suppress(OSError):
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


def _sharers(host: str, folders: Folders) -> list[str]:
    """This host, and those whose file is the same file."""
    path = _file_of(host, folders)
    return [name for name in HOSTS if _is_same_file(_file_of(name, folders), path)]


def _is_imported(host: str, folders: Folders) -> bool:
    """Whether another host's file pulls this host's in, with an `@path`."""
    path = _file_of(host, folders)
    for other in (_file_of(name, folders) for name in HOSTS):
        with suppress(UserError, ValueError):  # That file's faults are for its own host to report.
            names = _IMPORT.findall(read_text(other, lenient=True).text)
            if not _is_same_file(other, path) and any(_is_same_file(other.parent / n, path) for n in names):
                return True
    return False


def _owners(section: str, sharers: list[str], folders: Folders, leaving: str = "") -> list[str]:
    """The sharers that the section is there for. The hooks of a host that is `leaving` no longer count."""
    if not section:
        return []
    if len(sharers) == 1:
        return sharers
    if named := [name for name in sharers if name in hosts_named_in(section)]:
        return named
    # The section names no host, so it goes to those with hooks here and to the one whose words it uses.
    owners = {name for name in sharers if name != leaving and _has_project_hooks(name, folders)}
    config = read_layers([])
    counts = {name: _count_tools(section, _reader(name, config)) for name in sharers}
    writer = max(sharers, key=counts.__getitem__)
    if counts[writer] or not owners:
        owners.add(writer)
    return [name for name in sharers if name in owners]


def _has_project_hooks(host: str, folders: Folders) -> bool:
    with suppress(UserError):
        return "project" in load_setup(host).installed_scopes(_without_user(host, folders.project))
    return False


def _count_tools(section: str, reader: Reader) -> int:
    return sum(code(reader.spell(tool)) in section for tool in (BASH, EDIT, WRITE, READ, ASK))


def _render(
    config: Config, owners: list[str], sharers: list[str], before: str, folders: Folders, leaving: str = ""
) -> str:
    """The section names its owners only where it must, so that a lone host's is the same in any layout."""
    readers = [_reader(name, config) for name in owners]
    plain = render_section(config, readers)
    keeps_names = len(sharers) > 1 and hosts_named_in(before) == owners
    is_clear = len(owners) == 1 and _owners(plain, sharers, folders, leaving) == owners
    if is_clear and not keeps_names and not _is_imported(owners[0], folders):
        return plain
    return render_section(config, readers, names_them=True)


def _without_user(host: str, project: str) -> Folders:
    """The section is committed, so nothing in a user's own folders may shape it."""
    return load_host(host).folders(project, lambda _: "")


def _reader(host: str, config: Config) -> Reader:
    setup = load_setup(host)
    if host == DEFAULT_HOST:
        return Reader(host, setup.TITLE)
    request = Request(Caller(), _without_user(host, "/"), lambda _: "", Clock(0, float, 0))
    spell = load_host(host).view(request, config).spell

    def has(tool: str) -> bool:
        """A host has a built-in of the config only if it has a name of its own for it."""
        if split_tool(tool)[0] or tool in (SYSTEM_MCP, DOWNLOAD) or spell(tool) != tool:
            return True
        return not config.is_catalogued(tool) and tool not in setup.OTHER_TOOLS

    return Reader(host, setup.TITLE, spell, has)
