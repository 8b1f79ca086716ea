"""What is the same in the hosts that came after the default one. With a subclass, a `protocol.Host`."""

from __future__ import annotations

from router.base.codec import as_text
from router.base.errors import BadPayload
from router.model.folders import as_folder, home_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.hosts.protocol import Host
    from router.model.folders import Folders
    from router.model.request import Environment

MAX_CONTEXT = 10_000
_MAX_NAME = 256


class LesserHost:
    name = ""
    home_variable = ""  # moves the host's own folder
    project_variable = ""
    unhurried: tuple[str, ...] = ()

    def __init__(self, default: Host) -> None:
        self._default = default

    def is_own(self, payload: Json, environment: Environment) -> bool:
        return True

    def is_answered_elsewhere(self, hook: str, environment: Environment) -> bool:
        return False

    def is_unhurried(self, hook: str) -> bool:
        return hook in self.unhurried

    def project(self, environment: Environment) -> str:
        return environment(self.project_variable) if self.project_variable else ""

    def folders(self, project: str, environment: Environment) -> Folders:
        return self._default.folders(project, environment).for_host(self.name, self.own_folder(environment))

    def own_folder(self, environment: Environment) -> str:
        home = home_folder(environment)
        return as_folder(environment(self.home_variable)) or (home and f"{home}/.{self.name}")


def name_in(payload: Json, key: str) -> str:
    return as_text(payload.get(key))[:_MAX_NAME]


def tool_in(payload: Json, key: str) -> str:
    if not (name := as_text(payload.get(key))) or len(name) > _MAX_NAME:
        raise BadPayload("the payload names no tool")
    return name


def joined(texts: list[str]) -> str:
    return "\n".join(dict.fromkeys(filter(None, texts)))[:MAX_CONTEXT]
