"""Tell from a call's result whether it failed, and in what way.

The catalogue has each server's error texts.
"""

from __future__ import annotations

from router.front.codec import digest
from router.front.config import CLOUD_ROUTE
from router.front.events import REFUSALS, Failure
from router.front.paths import basename, matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.calls import ToolCall
    from router.front.config import Config
    from router.front.context import Context
    from router.front.events import Finished

UNKNOWN_ERROR = "it returned an error"
INTERRUPTED = "the user interrupted it"
# An error names its cause first. What follows may quote a file, or the call's own arguments.
_HEAD_LENGTH = 600
_TIMEOUTS = ("timed out", "etimedout", "timeout of", "gateway timeout", "curl: (28)")
_API_REFUSALS = tuple(
    f'{{"message":"{text}' for text in ("unauthorized", "forbidden", "notfound", "badcredentials")
)
_INTERPRETERS = ("python", "node", "ruby", "perl", "php", "deno", "bun")
_INLINE_CODE_FLAGS = ("-c", "-e", "-p", "-r", "--eval", "eval")
_QUOTING_ERRORS = (
    "unexpected eof while looking for matching",
    "unterminated quoted string",
    "unterminated string",
    "unterminated f-string",
    "unterminated template",
    "unmatched '",
    'unmatched "',
    "syntax error near unexpected token",
    "unexpected character after line continuation",
    "invalid or unexpected token",
    "bad substitution",
    "event not found",
    "can't find string terminator",
)


def failure_of(event: Finished, context: Context) -> Failure | None:
    """Return how a call failed, or None if it succeeded."""
    server = event.call.server
    config = context.config
    if event.was_interrupted:
        return Failure("refused", INTERRUPTED)
    if event.is_error:
        return context.host.own_failure(event.text, config) or error_failure(event.text, server, config)
    if server:
        return hidden_failure(event.text, server, config)
    pending = context.memory.agent["pending"].get(event.call.id)
    if pending and pending["route"] == CLOUD_ROUTE:
        return http_failure(event.text)
    return None


def error_failure(text: str, server: str, config: Config) -> Failure:
    """Sort an error by the earliest known phrase in it. An unknown error never counts against a server."""
    if not server:
        return Failure("mistake", UNKNOWN_ERROR)
    # Paths are left out, since a path may hold any word.
    head = " ".join(word for word in text[:_HEAD_LENGTH].lower().split() if "/" not in word)
    hits = []
    for rank, key in enumerate((config.server_key(server), "*")):
        if entry := config.servers.get(key):
            for phrase, kind in entry["failures"].items():
                if phrase.lower() in head:
                    hits.append((head.index(phrase.lower()), rank, kind, phrase))
    if not hits:
        return Failure("mistake", UNKNOWN_ERROR)

    failures = [Failure(kind, phrase) for _, _, kind, phrase in sorted(hits)]
    deciding = [failure for failure in failures if failure.kind in REFUSALS]
    if failures[0].kind == "transport":
        # A transport error may only wrap the cause, as in "Error POSTing to endpoint: Unauthorized".
        deciding += [failure for failure in failures if failure.kind in ("auth", "rate-limit")]
    failure = (deciding or failures)[0]
    failure.timed_out = failure.kind != "mistake" and has_timed_out(text[:_HEAD_LENGTH])
    return failure


def hidden_failure(text: str, server: str, config: Config) -> Failure | None:
    """Recognise a failure that the server reports as a success, by how its text starts."""
    entry = config.servers.get(config.server_key(server))
    head = "".join(text[:_HEAD_LENGTH].split())
    if entry and any(matches("".join(start.split()) + "*", head) for start in entry["hiddenFailures"]):
        return error_failure(text, server, config)
    return None


def http_failure(output: str) -> Failure | None:
    """curl exits with 0 after an HTTP error, so a refused write shows only in what it prints."""
    words = output[:_HEAD_LENGTH].split()
    if len(words) > 1 and words[0].startswith("HTTP/"):
        status = words[1]
        if status.startswith(("4", "5")) and len(status) == 3 and status.isdigit():
            return Failure("mistake", f"HTTP {status}")
    if "".join(words).lower().startswith(_API_REFUSALS):
        return Failure("mistake", "the API refused it")
    return None


def has_timed_out(text: str) -> bool:
    text = text.lower()
    return any(phrase in text for phrase in _TIMEOUTS)


def has_failed_on_quoting(command: str, output: str) -> bool:
    """Return whether inline code failed on its quotes. Bash can't parse such text, so we go by its words."""
    words = command.split()[:200]
    if not any(basename(word).startswith(_INTERPRETERS) for word in words):
        return False
    error = output[:2000].lower()
    return any(word in _INLINE_CODE_FLAGS for word in words) and any(
        text in error for text in _QUOTING_ERRORS
    )


def error_signature(text: str, call: ToolCall) -> str:
    """Return a digest that is the same for two errors that differ only in the values that they quote."""
    text = text[:4000]
    for value in call.input.values():
        if isinstance(value, str) and len(value) > 2:
            text = text.replace(value, "")
    words = [word for word in text[:600].split() if "/" not in word and not any(map(str.isdigit, word))]
    return digest("".join(letter for letter in "".join(words) if letter.isalpha()))
