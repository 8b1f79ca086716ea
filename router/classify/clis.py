"""Cloud CLIs, judged by the verb tables of the config's `programs`."""

from __future__ import annotations

from router.base.paths import matches, matches_any
from router.base.urls import Url
from router.classify.remote import (
    MUTATING,
    clean_path,
    clean_url,
    is_graphql_query,
    looks_secret,
)
from router.classify.work import REDACTED, CloudWork
from router.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from router.classify.survey import Survey
    from router.model.config import Effect, VerbTable
    from router.shell.command import Command, Word

_COMMON_FLAGS = {
    **dict.fromkeys(("--help", "-h", "-help", "--dry-run", "--dryrun"), "read"),
    **dict.fromkeys(("--yes", "-y", "--force", "--debug", "--verbose", "--quiet", "--all"), "switch"),
}
_API_FIELDS = ("-f", "--raw-field", "-F", "--field", "--form", "--input", "-b", "--body")
_API_VALUED = " ".join(_API_FIELDS) + (
    " -X --method -m -H --header --headers -q --jq -t --template --hostname -p --preview --cache -R --repo"
    " -u --url --uri --query -o --output --resource"
)
_SECRET_TOPICS = ("secret", "env", "config", "variable", "key", "token", "password", "credential", "auth")
_MOST_WORDS = 12

_SQL_WRITES = frozenset(
    {"insert", "update", "delete", "replace", "merge", "upsert", "create", "alter", "drop", "truncate"}
    | {"grant", "revoke", "reindex", "vacuum", "msck", "unload"}
)
_SQL_INERT = {"'": "'", '"': '"', "`": "`", "--": "\n", "/*": "*/"}  # how quotes and comments end


def inspect(command: Command, survey: Survey) -> None:
    table = survey.place.programs[command.program]
    kinds = {**_COMMON_FLAGS, **table["flags"]}
    words, flags = _split(command.words, kinds, table["lastVerb"])
    if words[:1] == ["help"] or any(_is_harmless(kinds.get(name), value) for name, value in flags.items()):
        return
    effect, length = _effect(words[:_MOST_WORDS], table)
    if effect == "api":
        _api(command, words[:length], table["flags"], survey)
    elif _writes(effect, words[length:], flags):
        survey.analysis.cloud.append(CloudWork(command.program, "cli", words=_safe_words(words, length)))


def _split(
    words: list[Word], kinds: Mapping[str, str], flags_end_it: bool
) -> tuple[list[str], dict[str, str]]:
    """The verbs and operands, and the flags with their values.

    A flag takes the next word unless the table says otherwise: a secret must not pass for an operand.
    With `flags_end_it`, a flag after the command's words may take many, so no later word is kept.
    """
    found: list[str] = []
    flags: dict[str, str] = {}
    waiting = ""
    has_ended = False
    for word in words:
        if word == "--":
            break
        # Text that opens with an SQL comment is a value, though it starts as a flag does.
        if word.startswith("-") and word != "-" and not word.startswith("-- "):
            name, equals, value = word.partition("=")
            flags[name] = value
            has_ended = flags_end_it and bool(found)
            is_attached = len(word) > 2 and word[1] != "-"
            takes_next = kinds.get(name, "switch" if is_attached else "value") in ("value", "endpoint")
            waiting = name if takes_next and not equals and not name.startswith("--no-") else ""
        elif waiting:
            flags[waiting], waiting = word, ""
        elif not has_ended:
            found.append(str(word))
    return found, flags


def _is_harmless(kind: str | None, value: str) -> bool:
    if kind == "endpoint":
        return "://" in value and Url(value).is_loopback
    return kind == "read" and value not in ("none", "false")


def _effect(words: list[str], table: VerbTable) -> tuple[Effect, int]:
    """What the table says of these words, and how many of them name the command."""
    start = 0
    while True:
        if key := _longest_key(words[start:], table["commands"]):
            return table["commands"][key], start + len(key.split())
        if start == len(words) or words[start] not in table["prefixes"]:
            break
        start += 1
    verbs = table["verbs"]
    numbered = list(enumerate(words[start:], start + 1))
    for length, word in numbered[::-1] if table["lastVerb"] else numbered:
        fitting = [pattern for pattern in verbs if matches(pattern, word)]
        if fitting:
            return verbs[word if word in verbs else max(fitting, key=len)], length
    return table["otherwise"] if words else table["commands"].get("", table["otherwise"]), 0


def _longest_key(words: list[str], commands: Mapping[str, Effect]) -> str:
    fitting = [
        key for key in commands if len(key.split()) <= len(words) and all(map(matches, key.split(), words))
    ]
    return max(fitting, key=lambda key: (len(key.split()), len(key.replace("*", ""))), default="")


def _writes(effect: Effect, operands: list[str], flags: Mapping[str, str]) -> bool:
    if effect == "upload":
        return len(operands) > 1 and "://" in operands[-1] and not operands[-1].startswith("file:")
    if not isinstance(effect, dict):
        return effect is True
    given = {name for name, value in flags.items() if value != "false"}
    given |= {name[:2] for name in given}  # `-nv` gives `-n`; its other letters may be a value
    needed, patterns = effect.get("with"), effect.get("operand")
    if (needed and given.isdisjoint(needed)) or not given.isdisjoint(effect.get("unless", ())):
        return False
    if patterns and not (operands and matches_any(patterns, operands[-1])):
        return False
    texts = {**flags, "": operands[-1]} if operands else flags
    shown = [texts[name] for name in effect.get("sql", ()) if name in texts]
    return not shown or any(map(_sql_writes, shown))


def _sql_writes(sql: str) -> bool:
    """Whether a statement starts with a word that writes, at once or after a WITH clause."""
    for statement in _bare_sql(sql).lower().split(";"):
        words = statement.replace("(", " ").replace(")", " ").split()
        if words[:1] == ["with"]:
            if not {"insert", "update", "delete", "into"}.isdisjoint(words):
                return True
        elif words and words[0] in _SQL_WRITES:
            return True
    return False


def _bare_sql(sql: str) -> str:
    """Without quoted text and comments."""
    kept = []
    at = 0
    while at < len(sql):
        opener = sql[at] if sql[at] in _SQL_INERT else sql[at : at + 2]
        if closer := _SQL_INERT.get(opener):
            end = sql.find(closer, at + len(opener))
            at = len(sql) if end < 0 else end + len(closer)
            kept.append(" ")
        else:
            kept.append(sql[at])
            at += 1
    return "".join(kept)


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


def _api(command: Command, verbs: list[str], kinds: Mapping[str, str], survey: Survey) -> None:
    """A raw API command such as `gh api`: it reads, unless it is given a method or fields."""
    valued = [name for name, kind in kinds.items() if kind == "value"]
    options = Options(command.words, " ".join([_API_VALUED, *valued]))
    fields = options.values(*_API_FIELDS)
    endpoints = options.values("-u", "--url", "--uri") or options.operands[len(verbs) :]
    method = (options.last("-X", "--method", "-m") or ("POST" if fields else "GET")).upper()
    if method not in MUTATING or not endpoints:
        return
    endpoint: str = endpoints[0]
    if "://" in endpoint:
        endpoint = Url(clean_url(endpoint)).path
    url = "/" + clean_path(endpoint).lstrip("/")
    if not is_graphql_query(url, "\n".join([*fields, survey.shown_input(command, fields)])):
        survey.analysis.cloud.append(CloudWork(command.program, "cli", method, url, words=verbs))
