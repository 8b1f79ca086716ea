"""Whether a tool changes state, judged from its tools/list entry. What is unclear counts as a change."""

from __future__ import annotations

from router.base.codec import as_object, as_text
from router.base.words import words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.model.sets import SideEffects

_READING = frozenset(
    """blame browse cat check compare count describe diff explain explore fetch find get glob grep
    inspect list lookup ls query read retrieve scrape search show stat validate view""".split()
)
# These are never the object of a reading verb, so they count wherever they stand.
_ALWAYS_CHANGING = frozenset("append create delete destroy insert remove rename replace upsert write".split())
# A readOnlyHint beside one of these is a mistake, or a generator's, which bills and saves files.
_CHANGING = _ALWAYS_CHANGING | frozenset(
    """activate add apply approve archive assign cancel checkout clear click clone commit compose convert
    copy deploy disable dismiss download drop edit enable eval evaluate exec execute fill fix flag fork
    generate import init install invite isolate kill make manage mark merge modify move patch pay play
    post press prune publish purge push put reset restart restore revert run save send set submit sync
    synthesize terminate toggle transcribe trigger truncate uninstall update upload""".split()
)
# Most tools that these lead change something, but a server may know better, as with `start_search`.
_OFTEN_CHANGING = frozenset(
    "build close give load navigate open pull record refresh resolve start stop take".split()
)
_VERBS = _READING | _CHANGING | _OFTEN_CHANGING
# Two words that change state, although one of them reads.
_CHANGING_PAIRS = (("check", "in"), ("check", "out"), ("as", "read"), ("git", "fetch"))
# A name with no verb reads when it is a report on a known subject, as `git_status` is.
_REPORTS = frozenset(
    "doc documentation health help history info log screenshot snapshot status summary tree version".split()
)
_SUBJECTS = frozenset("browser directory dir file folder git page project repo server system tool".split())
_DATABASES = frozenset("cypher database db graphql mysql postgres sql sqlite".split())
# An input that chooses the job, or says where to save a product.
_OPEN_INPUTS = frozenset("action cmd command operation script sql statement".split())
_PLACES = frozenset("dir directory file filename folder path".split())
_FAR_PLACES = frozenset(
    "account bucket container drive host hostname namespace owner pod remote sandbox uri url".split()
)


def side_effects_of(tool: Json) -> SideEffects:
    """`tool` is an entry of tools/list, which may hold only a name."""
    words, hints = words_of(as_text(tool.get("name"))), as_object(tool.get("annotations"))
    inputs = [words_of(name) for name in as_object(as_object(tool.get("inputSchema")).get("properties"))]
    if hints.get("readOnlyHint") is True:
        is_reader = not _plainly_changes(words, inputs)
    else:
        is_denied = hints.get("readOnlyHint") is False or hints.get("destructiveHint") is True
        is_reader = not is_denied and _plainly_reads(words, inputs, as_text(tool.get("description")))
    if is_reader:
        return "none"
    if isinstance(is_open := hints.get("openWorldHint"), bool):
        return "remote" if is_open else "local"
    named = {word for each in (words, *inputs) for word in each}
    return "local" if named & (_PLACES | {"git"}) and not named & (_FAR_PLACES | {"push"}) else "remote"


def _clauses(words: list[str]) -> list[list[str]]:
    """`get_or_create_user` does two things."""
    clauses: list[list[str]] = [[]]
    for word in words:
        if word in ("and", "or", "then"):
            clauses.append([])
        else:
            clauses[-1].append(word)
    return clauses


def _verb(clause: list[str]) -> str:
    """The first one, since a later one is an object, as in `get_commit`."""
    return next((word for word in clause if word in _VERBS), "")


def _plainly_changes(words: list[str], inputs: list[list[str]]) -> bool:
    is_converter = "to" in words[1:-1] and not _verb(words)  # such as text_to_speech
    return (
        is_converter
        or any(_verb(clause) in _CHANGING for clause in _clauses(words))
        or not _ALWAYS_CHANGING.isdisjoint(words)
        or any(tuple(words[place : place + 2]) in _CHANGING_PAIRS for place in range(len(words)))
        or any("output" in name and not _PLACES.isdisjoint(name) for name in inputs)
    )


def _plainly_reads(words: list[str], inputs: list[list[str]], description: str) -> bool:
    if _plainly_changes(words, inputs):
        return False
    # A query can write, so only the description can vouch for one.
    is_query = "query" in words and (len(words) == 1 or not _DATABASES.isdisjoint(words))
    if is_query or any(name and name[-1] in _OPEN_INPUTS for name in inputs):
        return "query" in words and "read-only" in description.lower().split(".")[0].split()[:4]
    if words and words[-1] in _REPORTS and _SUBJECTS.issuperset(words[:-1]):
        return True
    return all(_verb(clause) in _READING for clause in _clauses(words))
