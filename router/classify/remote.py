"""What makes a request cloud work, and what of it may be kept: never a credential."""

from __future__ import annotations

from router.base.credentials import has_token_prefix
from router.base.urls import Url
from router.classify.work import REDACTED, CloudWork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from router.classify.survey import Survey

MUTATING = ("POST", "PUT", "PATCH", "DELETE", "MKCOL", "MOVE", "COPY", "PROPPATCH", "PURGE")

_LONGEST_URL = 2000


def request(
    survey: Survey, program: str, method: str, url: str, headers: Iterable[str] = (), body: str = ""
) -> None:
    """Record an HTTP request, if it changes something in a remote or configured system."""
    method, url = method.upper(), clean_url(url[:_LONGEST_URL])
    if method not in MUTATING or not url.startswith(("http", "ftp", "sftp", "$")):
        return
    survey.reader.spend(len(url) + len(body) // 20)
    if method == "POST" and is_graphql_query(url, body):
        return
    names = [header.partition(":")[0].strip().lower() for header in headers if ":" in header]
    work = CloudWork(program, "http", method, url, [name for name in names if _is_name(name)])
    # A host that only the shell knows may well be this machine, unless it is reached by https.
    parts = Url(url)
    is_remote = parts.scheme == "https" if parts.host.startswith("$") else not parts.is_loopback
    if is_remote or survey.place.is_system(work):
        survey.analysis.cloud.append(work)


def is_graphql_query(url: str, body: str) -> bool:
    """GraphQL reads by POST too. A document that isn't shown can't be understood, so it is no write."""
    squeezed = "".join(body.replace("\\n", "").split())
    shows_query = any(f'"query":"{start}' in squeezed for start in ("{", "query{", "query("))
    if "graphql" not in url.lower() and not url.endswith("/gql") and not shows_query:
        return False
    return not _has_mutation(body.replace("\\n", "\n"))


def _has_mutation(body: str) -> bool:
    """Whether the word starts an operation, and is not just part of a name or a search."""
    pieces = body.split("mutation")
    for index in range(1, len(pieces)):
        before, after = pieces[index - 1].rstrip(" \t"), pieces[index][:200]
        name = after.replace("(", "{").partition("{")[0].strip()
        if before[-1:] in "\"'`=}\n" and (not name or (name.isidentifier() and after[0].isspace())):
            return True
    return False


def clean_url(url: str) -> str:
    """Keep scheme, host, port and path."""
    text = _plain_variables(url.strip())
    parts = Url(text)
    if not parts.authority:
        return ""
    parts.scheme = parts.scheme or ("" if text.startswith("$") else "http")
    return parts.origin + clean_path(parts.path, "hook" in parts.authority)


def clean_path(path: str, is_webhook: bool = False) -> str:
    """Webhooks carry their secret in the path."""
    path = _plain_variables(path).partition("?")[0].partition("#")[0]
    parts = path.partition(";")[0].split("/")
    for index, part in enumerate(parts):
        if looks_secret(part) or (is_webhook and len(part) >= 20 and _has_digit(part)):
            parts[index] = REDACTED
        is_webhook = is_webhook or part in ("webhook", "webhooks", "webhook-test", "hooks", "token", "tokens")
    return "/".join(parts)


def looks_secret(word: str) -> bool:
    if len(word) < 16:
        return False
    if has_token_prefix(word):
        return True
    longest = max(word.replace("_", "-").replace(".", "-").replace("/", "-").split("-"), key=len)
    # Random text has both cases, and far fewer small letters than a name in camel case.
    small = sum(char.islower() for char in longest)
    return len(word) >= 24 and len(longest) >= 12 and not longest.islower() and 0 < small < 0.7 * len(longest)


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


def _is_name(header: str) -> bool:
    return header.replace("-", "").replace("_", "").isalnum() and not looks_secret(header)
