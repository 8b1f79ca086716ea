"""Tell a prompt that calls on a keyword or a recipe from one that only quotes, discusses or contains it."""

from __future__ import annotations

import re

from router.assist.terms import is_question, terms_of, without_courtesy, without_negations
from router.base.words import words_of

_MAX_PROMPT = 20_000
_QUOTED = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|\u201c[^\u201d\n]*\u201d|(?<!\w)['\u2018][^'\u2019\n]*['\u2019](?!\w)|^>.*?$",
    re.S | re.M,
)
_PASTED = re.compile(r"```.*?(?:```|\Z)|^>.*?$", re.S | re.M)
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\S))+[.!?]?")
_CLAUSE_END = re.compile(r"[,;:]\s|\s(?:and|then|so|but|-+|\u2014)\s")
_SPARE_WORDS = 3
# A lead-in whose colon brings text to work on, or things not to do; and all of that, up to an empty line.
_MENTIONED = re.compile(
    r"(?i)\b(?:never|not|don['\u2019]?t|avoid|forbidden|translate|rephrase|reword|proofread|explain|summari[sz]e"
    r"|says?|said|reads|example)\b[^:.!?\n]*:\s+(?:[^\n]+\n?)*"
)
_AFTER_AN_ORDER = frozenset(
    "after again asap before called following named once per quickly today using via".split()
)
_DOING = frozenset(
    "begin create do draft execute follow generate kick make perform prepare run start write".split()
)
_SENTENCE_END = re.compile(r"[.!?;](?=\s|$)|\n")
# A path, a file name or a possessive is one token, so a keyword inside it is never seen.
_TOKEN = re.compile(r"[\w@~$][\w./\\'\u2019-]*|[,:]")

_QUESTION_WORDS = frozenset("what what's whats why how where when who which".split())
_REQUESTS = _QUESTION_WORDS | frozenset(
    """add analyse analyze answer ask check compare count create define delete describe do explain
    explore fetch find fix generate get give help identify index inspect investigate list locate
    look lookup make map open plan please post pull query read recall remember remove research
    retrieve review run save scan search send show store suggest summarise summarize tell trace
    translate update verify walk write""".split()
)
_CALLING_VERBS = frozenset("use ask query search check consult try call".split())
_MEANS = frozenset("using via through with".split())
_AFTER_A_CALL = _QUESTION_WORDS | frozenset(
    ", : to for about and then on if whether please here instead first now".split()
)
_SUFFIXES = frozenset("mcp server tool tools".split())
_NEGATIONS = frozenset("don't don\u2019t dont not never without stop avoid no".split())
_STATEMENTS = frozenset(
    """is was are were has fails failed broke keeps seems crashes doesn't isn't returns""".split()
)
# "How do I use aurora?" and "we use aurora for storage" talk about it.
_SPEAKERS = frozenset("i we they people users".split())
_NOT_MEANS = frozenset(
    """problem problems issue issues bug bugs wrong compare replace integrate integration work""".split()
)


def calls_on(keyword: str, prompt: str) -> bool:
    wanted = keyword.lower().split()
    for index, sentence in enumerate(_SENTENCE_END.split(_unquoted(prompt).lower().strip())):
        tokens = [token.lstrip("@") for token in _TOKEN.findall(sentence)]
        for at in range(len(tokens)):
            if tokens[at : at + len(wanted)] == wanted:
                before, after = tokens[max(at - 24, 0) : at], tokens[at + len(wanted) : at + len(wanted) + 8]
                if (index == 0 and _leads(before, after)) or _is_called(before, after):
                    return True
    return False


def sentences_of(prompt: str) -> list[str]:
    """Without code blocks and quoted lines."""
    return [
        each.strip() for each in _SENTENCE.findall(_PASTED.sub(" ", prompt[:_MAX_PROMPT])) if each.strip()
    ]


def without_mentions(prompt: str) -> str:
    return _MENTIONED.sub(" _ ", prompt[:_MAX_PROMPT])


def asks_for(phrase: str, prompt: str) -> bool:
    """Whether a clause orders it: `cut the release`, not `who cut the release?` or `the release broke`."""
    wanted = set(terms_of(phrase))
    for sentence in sentences_of(without_mentions(_unquoted(prompt))) if wanted else ():
        if is_question(sentence) or _NEGATIONS.intersection(_TOKEN.findall(sentence.lower())[:4]):
            continue
        for clause in _CLAUSE_END.split(sentence):
            tokens = [token.rstrip(".") for token in _TOKEN.findall(without_courtesy(clause))]
            if _orders(wanted, tokens, phrase.lower().split()[0]):
                return True
    return False


def _orders(wanted: set[str], tokens: list[str], first_word: str) -> bool:
    terms = [set() if "/" in token or "." in token else set(terms_of(token)) for token in tokens]
    ends = (at for at in range(len(terms)) if wanted <= set().union(*terms[: at + 1]))
    end = next(ends, None)
    if end is None or sum(bool(each) for each in terms[: end + 1]) > len(wanted) + _SPARE_WORDS:
        return False
    is_order = (
        tokens[0] == first_word
        or tokens[0] in _DOING
        or (terms[0] and terms[0] <= wanted and not tokens[0].endswith(("ed", "ing", "s")))
    )
    is_statement = (_STATEMENTS | _NEGATIONS).intersection(tokens[: end + 3])
    # `cut the release notes` is not `cut the release`.
    is_part_of_a_name = (
        end > 0
        and any(terms[end + 1 : end + 2])
        and tokens[end + 1] not in _AFTER_A_CALL | _AFTER_AN_ORDER
        and not any(map(str.isdigit, tokens[end + 1]))
    )
    return bool(is_order) and not is_statement and not is_part_of_a_name


def mentions_topic(topic: str, prompt: str) -> bool:
    return f" {' '.join(words_of(topic))} " in f" {' '.join(words_of(without_negations(_unquoted(prompt))))} "


def _unquoted(prompt: str) -> str:
    return _QUOTED.sub(" _ ", prompt[:_MAX_PROMPT])


def _leads(before: list[str], after: list[str]) -> bool:
    """`aur explain this`, `aurora: anything`; not `aurora is down` or `aurora borealis photos`."""
    if set(before) - {"hey", "ok", "please", ","} or not after:
        return False
    if after[0] == ":":
        return True
    first, second, *_ = [*(token for token in after if token != ","), "", ""]
    is_question = first in _QUESTION_WORDS or (first in ("can", "could", "would") and second == "you")
    return is_question or (first in _REQUESTS and second not in _STATEMENTS)


def _is_called(before: list[str], after: list[str]) -> bool:
    """`use aur to ...`, `find it with aurora`, `search reddit for x and aurora for y`."""
    before = before[:-1] if before[-1:] == ["the"] else before
    while after and after[0] in _SUFFIXES:
        after = after[1:]
    if not before or (after and after[0] not in _AFTER_A_CALL and after[0] not in _REQUESTS):
        return False
    cue, clause = before[-1], _last_clause(before[:-1])
    is_request_to_us = "you" in clause or not (_SPEAKERS | _QUESTION_WORDS).intersection(clause)
    if _NEGATIONS.intersection(clause) or not is_request_to_us:
        return False
    if cue in _MEANS:
        return not _NOT_MEANS.intersection(clause) and (not clause or bool(_REQUESTS.intersection(clause)))
    if cue in ("and", "then", ","):
        return after[:1] in (["for"], ["to"]) and bool(_CALLING_VERBS.intersection(clause))
    return cue in _CALLING_VERBS


def _last_clause(tokens: list[str]) -> list[str]:
    start = max((at + 1 for at, token in enumerate(tokens[:-1]) if token in (",", "but", ":")), default=0)
    return [] if tokens[-1:] in ([","], ["but"], [":"]) else tokens[start:]
