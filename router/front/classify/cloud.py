"""Classifies the commands that change something in a remote system: HTTP clients and cloud CLIs.

curl, wget and httpie are known here. A CLI is judged by its verb table, under `programs` in the config. What
is recorded of a call never holds a credential.
"""

from __future__ import annotations

import re
from itertools import pairwise

from router.front.paths import basename, matches, matches_any
from router.front.redaction import clean_path, clean_url, looks_secret
from router.front.shell.command import Word
from router.front.shell.options import Options
from router.front.urls import Url
from router.front.work import REDACTED, CloudWork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from router.front.classify.survey import Survey
    from router.front.shell.command import Command
    from router.model.config import Effect, VerbTable

_MUTATING = ("POST", "PUT", "PATCH", "DELETE", "MKCOL", "MOVE", "COPY", "PROPPATCH", "PURGE")
_LONGEST_URL = 2000
_MOST_URLS = 20
_MOST_WORDS = 12

_CURL_DATA = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--data-urlencode", "--json")
_CURL_FORMS = ("-F", "--form", "--form-string")
_CURL_VALUED = " ".join(_CURL_DATA + _CURL_FORMS) + (
    " -X --request -H --header -T --upload-file --url -o --output -u --user -A --user-agent -b --cookie"
    " -c --cookie-jar -e --referer -w --write-out -m --max-time --connect-timeout -x --proxy -U --proxy-user"
    " -K --config -E --cert --key --cacert --capath --pass -D --dump-header -r --range -C --continue-at"
    " --retry --retry-delay --retry-max-time --resolve --connect-to --unix-socket --abstract-unix-socket"
    " --oauth2-bearer --aws-sigv4 --limit-rate --max-redirs --interface --noproxy --output-dir --stderr"
    " --trace --trace-ascii --netrc-file --cert-type --key-type --url-query --variable --proto -z -Y -y -Q"
)
_WGET_BODIES = ("--post-data", "--post-file", "--body-data", "--body-file")
_WGET_VALUED = " ".join(_WGET_BODIES) + (
    " --method --header -O --output-document -o -a -P --directory-prefix -U --user-agent -T --timeout -t"
    " --tries --user --password --http-user --http-password --load-cookies --save-cookies --referer -e -i"
)
_HTTPIE_VALUED = (
    "-a --auth -A --auth-type -o --output -p --print --session --session-read-only --verify --cert"
    " --cert-key --proxy --timeout --pretty -s --style --raw --max-redirects --bearer"
)

# The kinds of the flags that every CLI is taken to have, in the words of a verb table's `flags`.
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
_SQL_WRITES = frozenset(
    """insert update delete replace merge upsert create alter drop truncate grant revoke reindex vacuum msck
    unload""".split()
)
# One that is never closed runs to the end of the text, so no match can fail and be tried again.
_SQL_QUOTE_OR_COMMENT = r"""(?s)'[^']*'?|"[^"]*"?|`[^`]*`?|--[^\n]*|/\*.*?(?:\*/|\Z)"""


def record_request(
    survey: Survey, program: str, method: str, url: str, headers: Iterable[str] = (), body: str = ""
) -> None:
    """Record an HTTP request, if it changes something in a remote system or in a configured one."""
    method = method.upper()
    url = clean_url(url[:_LONGEST_URL])
    if method not in _MUTATING or not url.startswith(("http", "ftp", "sftp", "$")):
        return
    survey.reader.spend(len(url) + len(body) // 20)
    if method == "POST" and _is_graphql_query(url, body):
        return
    names = [header.partition(":")[0].strip().lower() for header in headers if ":" in header]
    work = CloudWork(program, "http", method, url, [name for name in names if _is_header_name(name)])
    if _is_remote(Url(url)) or survey.place.is_system(work):
        survey.analysis.cloud.append(work)


def _is_remote(url: Url) -> bool:
    if url.host.startswith("$"):
        # A host that only the shell knows may well be this machine, unless it is reached by https.
        return url.scheme == "https"
    return not url.is_loopback


def _is_header_name(name: str) -> bool:
    return name.replace("-", "").replace("_", "").isalnum() and not looks_secret(name)


def _is_graphql_query(url: str, body: str) -> bool:
    """Whether a POST only reads, by GraphQL. A document that the call doesn't show counts as reading."""
    squeezed = "".join(body.replace("\\n", "").split())
    shows_query = any(f'"query":"{start}' in squeezed for start in ("{", "query{", "query("))
    is_graphql = shows_query or "graphql" in url.lower() or url.endswith("/gql")
    return is_graphql and not _has_mutation(body.replace("\\n", "\n"))


def _has_mutation(body: str) -> bool:
    """Whether the word "mutation" starts an operation, and is not just part of a name or a search."""
    for before, after in pairwise(body.split("mutation")):
        starts_document = before.rstrip(" \t")[-1:] in "\"'`=}\n"
        name = after[:200].replace("(", "{").partition("{")[0].strip()
        if starts_document and (not name or (name.isidentifier() and after[0].isspace())):
            return True
    return False


def inspect_http_client(command: Command, survey: Survey) -> None:
    """Record the requests of curl, wget or httpie, and the files that they save."""
    if command.program == "curl":
        start = 0
        for end, word in enumerate([*command.words, Word("--next")]):
            if word in ("--next", "-:"):  # Each of these starts another request, with options of its own.
                _curl(command, Options(command.words[start:end], _CURL_VALUED), survey)
                start = end + 1
    elif command.program == "wget":
        _wget(command, survey)
    else:
        _httpie(command, survey)


def _curl(command: Command, options: Options, survey: Survey) -> None:
    urls = options.values("--url") + options.operands
    survey.made.update(map(command.locate, options.values("-o", "--output")))
    if options.has("-O", "--remote-name"):
        survey.made.update(command.locate(Word(basename(url))) for url in urls)
    if not options.has("-h", "--help", "--unix-socket", "--abstract-unix-socket"):
        headers = options.values("-H", "--header")
        _send(command, _curl_method(options), urls, headers, options.values(*_CURL_DATA), survey)


def _curl_method(options: Options) -> str:
    if method := options.last("-X", "--request"):
        return method
    if options.has("-G", "--get", "-I", "--head"):
        return "GET"
    if options.has("-T", "--upload-file"):
        return "PUT"
    if options.has(*_CURL_DATA, *_CURL_FORMS):
        return "POST"
    return "GET"


def _wget(command: Command, survey: Survey) -> None:
    options = Options(command.words, _WGET_VALUED)
    saved = options.values("-O", "--output-document") or [Word(basename(url)) for url in options.operands]
    survey.made.update(map(command.locate, saved))
    method: str = options.last("--method") or ""
    if not method and options.has("--post-data", "--post-file"):
        method = "POST"
    bodies = options.values(*_WGET_BODIES)
    _send(command, method, options.operands, options.values("--header"), bodies, survey)


def _httpie(command: Command, survey: Survey) -> None:
    options = Options(command.words, _HTTPIE_VALUED)
    words = list(options.operands)
    method = ""
    if len(words) > 1 and words[0].upper() in (*_MUTATING, "GET", "HEAD", "OPTIONS"):
        method = words.pop(0)
    if not words or options.has("--offline", "--help"):
        return
    url, *items = words
    fields = [item for item in items if _httpie_separator(item) in ("=", ":=", "@")]
    headers = [item for item in items if _httpie_separator(item) == ":"]
    has_input = command.stdin is not None and not options.has("-I", "--ignore-stdin")
    if not method and (fields or has_input or options.has("--raw")):
        method = "POST"
    if url.startswith(":") and not url.startswith("://"):
        # `:3000/path` and `:/path` are short for this machine.
        port, slash, path = url.partition("/")
        if port == ":":
            port = ""
        url = url.like(f"localhost{port}{slash}{path}")
    elif "://" not in url and command.program in ("https", "xhs") and not url.startswith("$"):
        url = url.like(f"https://{url}")
    _send(command, method, [url], headers, fields + options.values("--raw"), survey)


def _httpie_separator(item: str) -> str:
    """Return the sign of an item's kind: `a=1` and `a:=1` are data, `a==1` a query, `A:1` a header."""
    if match := re.search("[=:@]=?", item):
        return match[0]
    return ""


def _send(
    command: Command, method: str, urls: list[Word], headers: list[Word], bodies: list[Word], survey: Survey
) -> None:
    if method.upper() not in _MUTATING:
        return
    body = "\n".join([*bodies, survey.shown_input(command, bodies)])
    # A stray word is more likely the value of an unknown option than a second address.
    full_urls = [url for url in urls if "://" in url]
    for url in full_urls[:_MOST_URLS] or urls[-1:]:
        record_request(survey, command.program, method, url, headers, body)


def inspect_cli(command: Command, survey: Survey) -> None:
    """Record a call of a cloud CLI, if its verb table says that the call changes something."""
    table = survey.place.programs[command.program]
    kinds = {**_COMMON_FLAGS, **table["flags"]}
    words, flags = _split_flags(command.words, kinds, flags_end_command=table["lastVerb"])
    if words[:1] == ["help"] or any(_makes_harmless(kinds.get(name), value) for name, value in flags.items()):
        return
    effect, verb_count = _look_up(words[:_MOST_WORDS], table)
    verbs, operands = words[:verb_count], words[verb_count:]
    if effect == "api":
        _raw_api(command, verbs, table["flags"], survey)
    elif _writes(effect, operands, flags):
        survey.analysis.cloud.append(CloudWork(command.program, "cli", words=_safe_words(verbs, operands)))


def _split_flags(
    words: list[Word], kinds: Mapping[str, str], flags_end_command: bool
) -> tuple[list[str], dict[str, str]]:
    """Return the verbs and operands, and the flags with their values.

    A flag takes the next word unless the table says otherwise, so that no secret passes for an operand. With
    `flags_end_command`, a flag after the command's words may take many values, so no later word is kept.
    """
    positional: list[str] = []
    flags: dict[str, str] = {}
    waiting_flag = ""
    has_ended = False
    for word in words:
        if word == "--":
            break
        # Text that opens with an SQL comment is a value, though it starts as a flag does.
        if word.startswith("-") and word != "-" and not word.startswith("-- "):
            name, equals, value = word.partition("=")
            flags[name] = value
            has_ended = flags_end_command and bool(positional)
            waiting_flag = ""
            if not equals and _takes_next_word(name, kinds):
                waiting_flag = name
        elif waiting_flag:
            flags[waiting_flag] = word
            waiting_flag = ""
        elif not has_ended:
            positional.append(str(word))
    return positional, flags


def _takes_next_word(flag: str, kinds: Mapping[str, str]) -> bool:
    if flag.startswith("--no-"):
        return False
    if flag in kinds:
        return kinds[flag] in ("value", "endpoint")
    return flag.startswith("--") or len(flag) == 2  # A longer short flag has its value attached.


def _makes_harmless(kind: str | None, value: str) -> bool:
    """Whether a flag asks for help or a dry run, or points the CLI at this machine."""
    if kind == "endpoint":
        return "://" in value and Url(value).is_loopback
    return kind == "read" and value not in ("none", "false")


def _look_up(words: list[str], table: VerbTable) -> tuple[Effect, int]:
    """Return what the table says of these words, and how many of them name the command."""
    commands, verbs = table["commands"], table["verbs"]
    start = 0
    while True:
        if key := _longest_key(words[start:], commands):
            return commands[key], start + len(key.split())
        if start == len(words) or words[start] not in table["prefixes"]:
            break
        start += 1
    candidates = list(enumerate(words[start:], start + 1))
    if table["lastVerb"]:
        candidates.reverse()
    for count, word in candidates:
        if word in verbs:
            return verbs[word], count
        if fitting := [pattern for pattern in verbs if matches(pattern, word)]:
            return verbs[max(fitting, key=len)], count
    if not words and "" in commands:
        return commands[""], 0
    return table["otherwise"], 0


def _longest_key(words: list[str], commands: Mapping[str, Effect]) -> str:
    """Return the most specific key that fits the start of the words, or an empty string."""
    fitting = [
        key for key in commands if len(key.split()) <= len(words) and all(map(matches, key.split(), words))
    ]
    return max(fitting, key=lambda key: (len(key.split()), len(key.replace("*", ""))), default="")


def _writes(effect: Effect, operands: list[str], flags: Mapping[str, str]) -> bool:
    """Whether a table's entry, with any conditions that it has, makes this call a write."""
    if effect == "upload":
        return len(operands) > 1 and "://" in operands[-1] and not operands[-1].startswith("file:")
    if not isinstance(effect, dict):
        return effect is True
    given = {name for name, value in flags.items() if value != "false"}
    given |= {name[:2] for name in given}  # `-nv` gives `-n`. Its other letters may be a value.
    needed = effect.get("with")
    if needed and given.isdisjoint(needed):
        return False
    if not given.isdisjoint(effect.get("unless", ())):
        return False
    patterns = effect.get("operand")
    if patterns and not (operands and matches_any(patterns, operands[-1])):
        return False
    texts = dict(flags)
    if operands:
        texts[""] = operands[-1]  # In the entry's `sql`, an empty name stands for the last operand.
    statements = [texts[name] for name in effect.get("sql", ()) if name in texts]
    return not statements or any(map(_sql_writes, statements))


def _sql_writes(sql: str) -> bool:
    """Whether a statement starts with a word that writes, at once or after a WITH clause."""
    for statement in re.sub(_SQL_QUOTE_OR_COMMENT, " ", sql).lower().split(";"):
        words = statement.replace("(", " ").replace(")", " ").split()
        if words[:1] == ["with"] and not {"insert", "update", "delete", "into"}.isdisjoint(words):
            return True
        if words and words[0] in _SQL_WRITES:
            return True
    return False


def _safe_words(verbs: list[str], operands: list[str]) -> list[str]:
    """Return the words of a CLI's call that may be kept."""
    if any(topic in verb for verb in verbs for topic in _SECRET_TOPICS):
        operands = operands[:1]  # The first is a name, and the next may be its value.
    return [_safe_word(word) for word in (verbs + operands)[:_MOST_WORDS]]


def _safe_word(word: str) -> str:
    before_equals = word.partition("=")[0]
    word = clean_url(word) if "://" in before_equals else before_equals
    is_url = "://" in word
    login, _, host = word.rpartition("@")
    if not is_url and ":" in login:
        word = host
    if word.startswith(("$(", "`")):
        return "$VALUE"
    if len(word.split()) != 1 or (not is_url and looks_secret(word)):
        return REDACTED
    return word


def _raw_api(command: Command, verbs: list[str], kinds: Mapping[str, str], survey: Survey) -> None:
    """Record a raw API command such as `gh api`. It only reads, unless it is given a method or fields."""
    valued = [name for name, kind in kinds.items() if kind == "value"]
    options = Options(command.words, " ".join([_API_VALUED, *valued]))
    fields = options.values(*_API_FIELDS)
    endpoints = options.values("-u", "--url", "--uri") or options.operands[len(verbs) :]
    method = (options.last("-X", "--method", "-m") or "").upper()
    if not method and fields:
        method = "POST"
    if method not in _MUTATING or not endpoints:
        return
    endpoint: str = endpoints[0]
    if "://" in endpoint:
        endpoint = Url(clean_url(endpoint)).path
    path = "/" + clean_path(endpoint).lstrip("/")
    if not _is_graphql_query(path, "\n".join([*fields, survey.shown_input(command, fields)])):
        survey.analysis.cloud.append(CloudWork(command.program, "cli", method, path, words=verbs))
