"""Sort a call's result into a kind of failure, by the catalogue's texts."""

from __future__ import annotations

from router.base.paths import matches
from router.model.failure import Failure
from router.model.kinds import AUTH, MISTAKE, RATE_LIMIT, REFUSALS, TRANSPORT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config

# An error names its cause first; what follows may quote a file, or the call's own arguments.
_HEAD = 600
_REFUSED_BODIES = tuple(
    f'{{"message":"{text}' for text in ("unauthorized", "forbidden", "notfound", "badcredentials")
)


def has_timed_out(text: str) -> bool:
    text = text.lower()
    return any(
        mark in text for mark in ("timed out", "etimedout", "timeout of", "gateway timeout", "curl: (28)")
    )


def error_failure(text: str, server: str, config: Config) -> Failure:
    """The earliest known text decides. An unknown error never counts against a server."""
    # A path may hold any word.
    head, found = " ".join(word for word in text[:_HEAD].lower().split() if "/" not in word), []
    for rank, key in enumerate((config.server_key(server), "*") if server else ()):
        entry = config.servers.get(key)
        for phrase, kind in entry["failures"].items() if entry else ():
            if (at := head.find(phrase.lower())) >= 0:
                found.append((at, rank, kind, phrase))
    if not found:
        return Failure(MISTAKE, "it returned an error")
    found.sort()
    # A transport error may only be the envelope, as in "Error POSTing to endpoint: Unauthorized".
    inner = [match for match in found if match[2] in (AUTH, RATE_LIMIT)] if found[0][2] == TRANSPORT else []
    refusals = [match for match in found if match[2] in REFUSALS]
    _, _, kind, phrase = (refusals or inner or found)[0]
    return Failure(kind, phrase, timed_out=kind != MISTAKE and has_timed_out(text[:_HEAD]))


def allowed_folders(text: str, server: str, config: Config) -> list[str] | None:
    """Those that a refusal lists as the only ones that the server works in. None when it lists none."""
    entry = config.servers.get(config.server_key(server))
    mark = entry["foldersAfter"] if entry else ""
    if not mark or mark not in text:
        return None
    return [name.strip(" '\"") for name in text.rpartition(mark)[2].strip().partition("\n")[0].split(", ")]


def hidden_failure(text: str, server: str, config: Config) -> Failure | None:
    """A failure that the server reports as a success."""
    entry = config.servers.get(config.server_key(server))
    starts = entry["hiddenFailures"] if entry else []
    head = "".join(text[:_HEAD].split())
    if any(matches("".join(start.split()) + "*", head) for start in starts):
        return error_failure(text, server, config)
    return None


def http_failure(output: str) -> Failure | None:
    """curl exits 0 on an HTTP error, so a refused write shows only in what it prints."""
    words = output[:_HEAD].split()
    status = words[1] if len(words) > 1 and words[0].startswith("HTTP/") else ""
    if status.startswith(("4", "5")) and len(status) == 3 and status.isdigit():
        return Failure(MISTAKE, f"HTTP {status}")
    head = "".join(words).lower()
    return Failure(MISTAKE, "the API refused it") if head.startswith(_REFUSED_BODIES) else None
