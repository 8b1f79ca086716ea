"""The one splitter of URLs."""

from __future__ import annotations


class Url:
    """A URL's parts. It need have no scheme; its user, password, query and fragment are dropped."""

    __slots__ = ("authority", "has_password", "path", "scheme")

    def __init__(self, text: str) -> None:
        scheme, separator, rest = text.strip().partition("://")
        if not separator or not scheme.replace("+", "").isalnum():
            scheme, rest = "", text.strip()
        head = rest.partition("/")[0]
        if "@" not in head and ":" in head and not _has_port(head) and "@" in rest:
            head = rest[: rest.index("@") + 1]  # a password with a slash in it
        elif ":" not in head.partition("?")[0].partition("#")[0]:
            head = head.partition("?")[0].partition("#")[0]
        user = head.rpartition("@")[0]
        authority, slash, path = (
            rest[head.rfind("@") + 1 :].partition("?")[0].partition("#")[0].partition("/")
        )
        self.scheme = scheme.lower()
        self.has_password = ":" in user
        self.authority = authority if "$" in authority else authority.lower()  # the host, with any port
        self.path = slash + path

    @property
    def host(self) -> str:
        authority = self.authority
        return authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}" if self.scheme else self.authority

    @property
    def is_loopback(self) -> bool:
        host = self.host
        is_address = host.startswith("127.") and host.replace(".", "").isdigit()
        names = ("", "0.0.0.0", "::1", "::", "host.docker.internal")
        return is_address or host in names or f".{host}".endswith(".localhost")


def _has_port(authority: str) -> bool:
    port = authority.rpartition(":")[2].partition("?")[0]
    return port.isdigit() or port.startswith("$") or port.endswith("]")
