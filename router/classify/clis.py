"""Cloud CLIs, judged by the verb tables of the config's `programs`."""

from __future__ import annotations

from router.base.paths import matches
from router.classify.remote import MUTATING, clean_path, clean_url, is_graphql_query, looks_secret
from router.classify.work import REDACTED, CloudWork
from router.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from router.classify.survey import Survey
    from router.shell.command import Command, Word

_COMMON_FLAGS = {
    **dict.fromkeys(("--help", "-h", "-help", "--dry-run", "--dryrun"), "read"),
    **dict.fromkeys(("--yes", "-y", "--force", "--debug", "--verbose", "--quiet", "--all"), "switch"),
}
_API_FIELDS = ("-f", "--raw-field", "-F", "--field", "--input", "-b", "--body")
_API_VALUED = " ".join(_API_FIELDS) + (
    " -X --method -m -H --header --headers -q --jq -t --template --hostname -p --preview --cache -R --repo"
    " -u --url --uri --query -o --output --resource"
)
_SECRET_TOPICS = ("secret", "env", "config", "variable", "key", "token", "password", "credential", "auth")
_MOST_WORDS = 12


def inspect(command: Command, survey: Survey) -> None:
    table = _table(command.program, survey.place.programs)
    words = _positionals(command.words, {**_COMMON_FLAGS, **table["flags"]})
    if words is None or words[:1] == ["help"]:
        return
    effect, length = _effect(words[:_MOST_WORDS], table)
    if effect == "api":
        _api(command, words[:length], survey)
    elif effect is True or (effect == "upload" and len(words) > length + 1 and "://" in words[-1]):
        survey.analysis.cloud.append(CloudWork(command.program, "cli", words=_safe_words(words, length)))


def _table(program: str, programs: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """A table that is the `sameAs` another adds its own entries to that one's."""
    own = programs[program]
    base = programs.get(own.get("sameAs")) or {}
    return {key: {**(base.get(key) or {}), **(own.get(key) or {})} for key in ("commands", "verbs", "flags")}


def _positionals(words: list[Word], flags: Mapping[str, str]) -> list[str] | None:
    """The verbs and operands, or None when a flag makes the call harmless.

    A flag takes the next word unless the table says otherwise: a secret must not pass for an operand.
    """
    found = []
    is_value = False
    for word in words:
        if word == "--":
            break
        if word.startswith("-") and word != "-":
            name, equals, value = word.partition("=")
            if flags.get(name) == "read" and value not in ("none", "false"):
                return None
            is_attached = len(word) > 2 and word[1] != "-"
            is_value = not equals and flags.get(name, "switch" if is_attached else "value") == "value"
            is_value = is_value and not name.startswith("--no-")
        elif is_value:
            is_value = False
        else:
            found.append(str(word))
    return found


def _effect(words: list[str], table: Mapping[str, Any]) -> tuple[object, int]:
    """What the table says of these words, and how many of them name the command."""
    best: tuple[int, int] = (-1, 0)
    effect: object = False
    for key, value in table["commands"].items():
        patterns = key.split()
        fits = len(patterns) <= len(words) and all(map(matches, patterns, words)) if key else not words
        rank = (len(patterns), len(key.replace("*", "")))
        if fits and rank > best:
            best, effect = rank, value
    if best[0] >= 0:
        return effect, best[0]
    verbs = table["verbs"]
    for length, word in enumerate(words, 1):
        fitting = [pattern for pattern in verbs if matches(pattern, word)]
        if fitting:
            return verbs[word if word in verbs else max(fitting, key=len)], length
    return False, 0


def _safe_words(words: list[str], length: int) -> list[str]:
    verbs, operands = words[:length], words[length:_MOST_WORDS]
    if any(topic in verb for verb in verbs for topic in _SECRET_TOPICS):
        operands = operands[:1]  # a name; the next may be its value
    safe = []
    for word in verbs + operands:
        word = clean_url(word) if "://" in word.partition("=")[0] else word.partition("=")[0]
        word = word if "://" in word or ":" not in word.rpartition("@")[0] else word.rpartition("@")[2]
        hidden = ("://" not in word and looks_secret(word)) or len(word.split()) != 1
        safe.append("$VALUE" if word.startswith(("$(", "`")) else REDACTED if hidden else word)
    return safe


def _api(command: Command, verbs: list[str], survey: Survey) -> None:
    """A raw API command such as `gh api`: it reads, unless it is given a method or fields."""
    options = Options(command.words, _API_VALUED)
    fields = options.values(*_API_FIELDS)
    endpoints = options.values("-u", "--url", "--uri") or options.operands[len(verbs) :]
    method = (options.last("-X", "--method", "-m") or ("POST" if fields else "GET")).upper()
    if method not in MUTATING or not endpoints:
        return
    endpoint: str = endpoints[0]
    if "://" in endpoint:
        endpoint = clean_url(endpoint).partition("://")[2].partition("/")[2]
    url = "/" + clean_path(endpoint).lstrip("/")
    if not is_graphql_query(url, "\n".join([*fields, survey.shown_input(command, fields)])):
        survey.analysis.cloud.append(CloudWork(command.program, "cli", method, url, words=verbs))
