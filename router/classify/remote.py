"""What makes a request cloud work, and what of it may be kept: never a credential."""

from __future__ import annotations

from router.classify.work import CloudWork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from router.classify.survey import Survey

MUTATING = ("POST", "PUT", "PATCH", "DELETE", "MKCOL", "MOVE", "COPY", "PROPPATCH", "PURGE")

_TOKEN_PREFIXES = ("ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "sk-", "sk_", "rk_", "xox", "AKIA", "eyJ")


def request(
    survey: Survey, program: str, method: str, url: str, headers: Iterable[str] = (), body: str = ""
) -> None:
    """Record an HTTP request, if it changes something in a remote or configured system."""
    method, url = method.upper(), clean_url(url)
    if method not in MUTATING or not url.startswith(("http", "ftp", "sftp", "$")):
        return
    if method == "POST" and is_graphql_query(url, body):
        return
    names = [header.partition(":")[0].strip().lower() for header in headers if ":" in header]
    work = CloudWork(program, "http", method, url, [name for name in names if _is_name(name)])
    if not _is_loopback(_host(url)) or survey.place.is_system(work):
        survey.analysis.cloud.append(work)


def is_graphql_query(url: str, body: str) -> bool:
    """GraphQL reads by POST too. A document that isn't shown can't be understood, so it is no write."""
    if "graphql" not in url.lower() and not url.endswith("/gql"):
        return False
    for before, after in zip(body.split("mutation"), body.split("mutation")[1:], strict=False):
        starts = before.removesuffix("\\n").rstrip()[-1:] in "\"'`=}" or before.rstrip(" \t").endswith("\n")
        if (starts or before.rstrip().endswith("\\n")) and after[:1] in " \n\t({\\":
            return False
    return True


def clean_url(url: str) -> str:
    """Keep scheme, host, port and path."""
    url = _plain_variables(url.strip())
    scheme, separator, rest = url.partition("://")
    if not separator or not scheme.isalpha():
        scheme, rest = "" if url.startswith("$") else "http", url
    authority = rest.partition("/")[0]
    if "@" not in authority and ":" in authority and not _has_port(authority) and "@" in rest:
        authority = rest[: rest.index("@") + 1]  # a password with a slash in it
    rest = rest[authority.rfind("@") + 1 :]
    host, slash, path = rest.partition("?")[0].partition("#")[0].partition("/")
    if not host:
        return ""
    host = host if "$" in host else host.lower()
    return (f"{scheme.lower()}://" if scheme else "") + host + slash + clean_path(path)


def clean_path(path: str) -> str:
    """Webhooks carry their secret in the path."""
    path = _plain_variables(path).partition("?")[0].partition("#")[0]
    return "/".join("REDACTED" if looks_secret(part) else part for part in path.split("/"))


def looks_secret(word: str) -> bool:
    if len(word) < 16:
        return False
    if word.startswith(_TOKEN_PREFIXES):
        return True
    longest = max(word.replace("_", "-").replace(".", "-").replace("/", "-").split("-"), key=len)
    is_mixed = longest not in (longest.lower(), longest.upper())
    return len(word) >= 24 and len(longest) >= 12 and is_mixed and (word.isalnum() or _has_digit(longest))


def _has_digit(text: str) -> bool:
    return any(char.isdigit() for char in text)


def _plain_variables(text: str) -> str:
    """`${NAME:-x}` -> `$NAME`, and `$(...)` -> `$VALUE`: their insides may hold anything."""
    parts = []
    at = 0
    while at < len(text):
        opener = text[at : at + 2] if text[at] == "$" else text[at]
        if opener not in ("${", "$(", "`"):
            parts.append(text[at])
            at += 1
            continue
        end = text.find("}", at) if opener == "${" else text.rfind(")" if opener == "$(" else "`")
        name = text[at + 2 : end].partition(":")[0] if opener == "${" and end > at else ""
        parts.append("$" + (name if name.isidentifier() else "VALUE"))
        at = end + 1 if end > at else len(text)
    return "".join(parts)


def _has_port(authority: str) -> bool:
    port = authority.rpartition(":")[2].partition("?")[0]
    return port.isdigit() or port.startswith("$") or port.endswith("]")


def _host(url: str) -> str:
    authority = url.rpartition("://")[2] if url.startswith("$") else url.partition("://")[2]
    authority = authority.partition("/")[0]
    return authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]


def _is_loopback(host: str) -> bool:
    is_address = host.startswith("127.") and host.replace(".", "").isdigit()
    names = ("", "0.0.0.0", "::1", "::", "host.docker.internal")
    return is_address or host in names or f".{host}".endswith(".localhost")


def _is_name(header: str) -> bool:
    return header.replace("-", "").replace("_", "").isalnum() and not looks_secret(header)
