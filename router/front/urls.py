"""Splits a URL as an agent writes it in a command.

`urllib.parse` is too slow to import in the front. It also misreads what commands often hold: a URL with no
scheme, a shell variable for the host or the port, and a password with a slash in it.
"""

from __future__ import annotations

_LOOPBACK_HOSTS = ("", "0.0.0.0", "::1", "::", "localhost", "host.docker.internal")


class Url:
    """The parts of a URL, which needs no scheme. Its user, password, query and fragment are dropped."""

    __slots__ = ("authority", "has_password", "path", "scheme")

    def __init__(self, text: str) -> None:
        scheme, separator, rest = text.strip().partition("://")
        if not separator or not scheme.replace("+", "").isalnum():
            scheme = ""
            rest = text.strip()
        user = _user_part(rest)
        authority, slash, path = _without_query(rest.removeprefix(user)).partition("/")
        if "$" not in authority:
            authority = authority.lower()  # The name of a variable must keep its case.
        self.scheme = scheme.lower()
        self.has_password = ":" in user
        self.authority = authority  # The host, with any port.
        self.path = slash + path

    @property
    def host(self) -> str:
        if self.authority.startswith("["):
            return self.authority[1:].partition("]")[0]
        return self.authority.partition(":")[0]

    @property
    def origin(self) -> str:
        if self.scheme:
            return f"{self.scheme}://{self.authority}"
        return self.authority

    @property
    def is_loopback(self) -> bool:
        host = self.host
        is_loopback_address = host.startswith("127.") and host.replace(".", "").isdigit()
        return is_loopback_address or host in _LOOPBACK_HOSTS or host.endswith(".localhost")


def _user_part(address: str) -> str:
    """Return the `user:password@` that starts a URL without its scheme, or an empty string."""
    head = address.partition("/")[0]
    if "@" not in head and ":" in head and not _ends_in_port(head):
        return address[: address.find("@") + 1]  # The password may have a slash in it.
    if ":" not in _without_query(head):
        head = _without_query(head)  # With no password, a `?` or a `#` can only start a query or a fragment.
    return head[: head.rfind("@") + 1]


def _without_query(text: str) -> str:
    return text.partition("?")[0].partition("#")[0]


def _ends_in_port(authority: str) -> bool:
    """Whether the last colon starts a port, or is part of an IPv6 address."""
    port = authority.rpartition(":")[2].partition("?")[0]
    return port.isdigit() or port.startswith("$") or port.endswith("]")
