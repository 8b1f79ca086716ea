"""Match a server's URL against a `serverUrl` entry, part by part, as Claude Code does."""

from __future__ import annotations

from router.base.paths import absolute, matches

_USUAL_PORTS = {"http": "80", "https": "443", "ws": "80", "wss": "443"}


def url_fits(pattern: str, url: str, loosely: bool) -> bool:
    """`loosely` is for the denylist, which also ignores a query and a closing slash."""
    if pattern == "*":
        return True
    scheme, host, port, path = _parts(url)
    any_scheme, any_host, any_port, any_path = _parts(pattern)
    usual = _USUAL_PORTS.get(scheme, "")
    bare, mark, query = path.partition("?")
    folded = absolute(bare or "/", "/").rstrip("/")
    paths = [
        (folded + "/" * (bare.endswith("/") or not folded) if "/." in bare else bare or "/") + mark + query
    ]
    if loosely:
        paths += [bare, bare.removesuffix("/"), paths[0].partition("?")[0]]
        paths += [each.partition("?")[0] + "/" for each in paths if any_path.endswith("/")]
    return (
        "://" in pattern
        and matches(any_scheme, scheme)
        and matches(any_host, host)
        and matches(any_port or ("*" if any_host.endswith("*") else usual), port or usual)
        and any(matches(any_path or "*", each) for each in paths)
    )


def is_plain_url(url: str) -> bool:
    """Whether it has one spelling only. The host would first turn `127.1` into `127.0.0.1`."""
    scheme, host, port, path = _parts(url)
    labels = host.split(".")
    is_address = len(labels) == 4 and all(_is_plain_number(label) for label in labels)
    is_name = (
        not labels[-1][:1].isdigit() and host.replace(".", "").replace("-", "").replace("_", "").isalnum()
    )
    return (
        url.isascii()
        and url.isprintable()
        and not any(odd in url for odd in "\\ ")
        and "%2e" not in path.partition("?")[0].lower()
        and scheme in _USUAL_PORTS
        and (is_address or is_name or host == "[::1]")
        and (not port or _is_plain_number(port))
    )


def _is_plain_number(text: str) -> bool:
    return text.isdigit() and (text == "0" or not text.startswith("0"))


def _parts(url: str) -> tuple[str, str, str, str]:
    """The scheme, host, port and path. Unlike `base.urls`, this keeps the query, which counts here."""
    scheme, _, rest = url.partition("#")[0].partition("://")
    authority = rest.partition("/")[0].partition("?")[0]
    host, colon, port = (place := authority.rpartition("@")[2].lower()).rpartition(":")
    if not colon or port.endswith("]"):
        host, port = place, ""
    return scheme.lower(), host.removesuffix("."), port, rest[len(authority) :]
