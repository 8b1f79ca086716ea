"""Rank the usable tools against a request in plain words. No model is called.

`Wish` reads the request, `_ToolTerms` holds the words that are known of one tool, and `ToolSearch` compares
them. The commands `select-tool` and `plan-task` use this, and so does the advice on a prompt.
`python -m bench.tool_search` measures the effect of a change to the weights.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from math import log

from router.assist.definitions import side_effects_of
from router.assist.language import is_question, stem, terms_of, without_courtesy, without_negations
from router.facts.live import LiveFacts
from router.front.calls import split_tool
from router.front.config import Config
from router.front.words import words_of

_MAX_REQUEST = 2000

# A term's weight depends on where the tool has it.
_IN_NAME = 3.0
_IN_TOPIC = 2.6
_IN_SERVER = 2.0
_IN_SUMMARY = 1.6
_IN_DETAIL = 0.6
_TELLING_WEIGHT = 1.1  # A hit of this weight or more shows what the tool is for.

# A term that the request doesn't say outright counts for less.
_SYNONYM_FACTOR = 0.75
_IMPLIED_FACTOR = 0.7

_PHRASE_BONUS = 1.0
_NAME_BONUS = 4.0
_ACTION_BONUS = 4.0
_BUILT_IN_FACTOR = 1.2  # Of two tools that fit alike, the one that needs no server goes first.
_WRONG_EFFECT_FACTOR = 0.6
_LEAST_SHARE_OF_BEST_SCORE = 0.5

_VAGUE_TERMS = frozenset(
    terms_of("add all change create get give how list make new open run set show take use which who why")
)
_CHANGING_VERBS = frozenset(
    """add alter append approve archive assign book build cancel change clear click close commit create delete
    deploy disable drop edit enable erase fill fix forget fork grant insert install kill make mark merge
    migrate modify move order pay post publish push put remove rename reopen replace reset restart revert
    rewrite save send set stage stop submit switch transfer truncate turn unstage update upload
    write copy duplicate undo discard destroy purge wipe""".split()
)
# A tool fits one of these only if it does this very thing to this very object.
_UNDOING_VERBS = frozenset(
    "clear close delete destroy discard drop erase purge remove revert truncate undo wipe".split()
)
_READING_VERBS = frozenset(
    "check compare count describe display find get give list look read search see show view".split()
)
# A clause that starts with one of these asks for no action.
_REMARK_OPENINGS = frozenset(
    """a an don't he i i'm i've it it's my never no our she thanks that that's the they this we we're
    you""".split()
)
# These are ordinary words, although they can look like a path or an identifier.
_ORDINARY_WORDS = ("issue", "pull", "javascript", "typescript", "localstorage")
_KIND_OF_FILE = {
    "ipynb": "notebook",
    "pdf": "pdf",
    "docx": "docx",
    **dict.fromkeys(("png", "jpg", "jpeg", "gif", "svg", "webp"), "image"),
    **dict.fromkeys(("mp3", "wav"), "audio"),
    **dict.fromkeys(("xlsx", "xls"), "excel"),
}

# Every prompt loads this module and few are searched, so `re` compiles each pattern on first use.
_QUOTED = r"\"[^\"\n]*\"|\u201c[^\u201d\n]*\u201d|(?<!\w)'[^'\n]*'(?!\w)"
_URL = r"\b(?:https?://\S+|(?:www\.)?[\w-]+\.(?:com|org|net|io|dev)\b\S*)"
_FILE = r"(?<![\w.])(?:[\w*~./-]*[\w*]\.([a-z]{1,5}|ipynb)|\.[a-z][\w.-]+|README|Makefile)(?![\w(])"
_PATH = r"[\w.~-]*/[\w./-]*"
_HASH = r"\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,40}\b"
_IDENTIFIER = r"\b(?:[A-Za-z]\w*(?:\.\w+)+|\w+(?=\()|[A-Za-z]+_\w+|[A-Za-z][a-z]+[A-Z]\w*)"
_ISSUE_NUMBER = r"#\d+"
_AFTER_THE_OBJECT = r"\s(?:about|and|at|called|for|from|in|named|of|on|so|that|then|to|with|we|i|you)\s"
# Each of these is replaced by the words that it implies. The order matters, because a URL holds a path.
_LITERALS = {
    _URL: ("url",),
    _FILE: ("file",),
    _PATH: (),
    _HASH: ("commit", "hash"),
    _IDENTIFIER: ("symbol",),
    _ISSUE_NUMBER: ("issue", "pr"),
}


@dataclass(eq=False, repr=False)
class Hit:
    """A tool that has words in common with a request."""

    tool: str
    score: float
    words: list[str]  # These are the request's words that the tool accounts for.
    share: float  # This is their share of all the request's words.
    fits: bool  # This is false when the words in common may be chance.
    is_read_only: bool


def does_what_no_built_in_can(tool: str, config: Config) -> bool:
    """Return whether this is an MCP tool whose work no built-in does. If one does, the routes choose."""
    entry = config.tool(tool)
    if not split_tool(tool)[0] or entry["role"] != "other":
        return False
    return not any(
        task in entry["capabilities"]
        for built_in in config.tools_by_server[""].values()
        if built_in["standard"]
        for task in (*built_in["capabilities"], *built_in["workarounds"])
    )


class Wish:
    """What a request asks for.

    A file name, a URL or an identifier in it counts only for its kind, so `app.py` implies the word "file".
    `known_words` are the words, in lower case, that may look like one of those and are not.
    """

    def __init__(self, text: str, known_words: set[str]) -> None:
        text = without_negations(re.sub(_QUOTED, " ", text)).lstrip(" ,;:.")
        clauses = re.split(r"[,;:.!]\s", text)
        opening = without_courtesy(clauses[0])
        verb = _first_word(clauses[0])
        self.verb = stem(verb)
        self.is_question = is_question(text) or is_question(clauses[-1])
        self.is_how_to = bool(re.match(r"how (?:do|can|should|to)\b", opening))
        self.is_remark = all(word in _REMARK_OPENINGS for word in map(_first_word, clauses) if word)
        self.changes = verb in _CHANGING_VERBS and not self.is_question
        self.undoes = verb in _UNDOING_VERBS and self.changes
        self.reads = verb in _READING_VERBS and "rid" not in opening.split()  # "Get rid of" doesn't read.

        text, implied_words = _without_literals(text, known_words)
        self.said = terms_of(text)
        self.implied = [term for term in dict.fromkeys(map(stem, implied_words)) if term not in self.said]
        self.object = _object_of_the_verb(text)
        self.spellings = {stem(word): word for word in (*implied_words, *words_of(text))}


def _first_word(clause: str) -> str:
    return next(iter(without_courtesy(clause).split()), "")


def _without_literals(text: str, known_words: set[str]) -> tuple[str, list[str]]:
    """Return the text without its URLs, file names and identifiers, and the words that those imply."""
    implied: list[str] = []

    def take_out(match: re.Match[str]) -> str:
        if match[0].lower() in known_words:
            return match[0].lower()
        pattern = match.re.pattern
        implied.extend(_LITERALS[pattern])
        if pattern == _URL:
            implied.extend(word for word in words_of(match[0]) if word in known_words)
        elif pattern == _FILE and match[1] in _KIND_OF_FILE:
            implied.append(_KIND_OF_FILE[match[1]])
        return " "

    for pattern in _LITERALS:
        text = re.sub(pattern, take_out, text)
    return text, implied


def _object_of_the_verb(text: str) -> str:
    """Return the last term of what the verb acts on, such as "leak" in "remove the memory leak"."""
    clause = re.split(r"[,;:]", text)[0]
    terms = terms_of(re.split(_AFTER_THE_OBJECT, f"{clause} ")[0])
    if len(terms) < 2:
        return ""
    return terms[-1]


class _ToolTerms:
    """The terms by which one tool can be found, from its name, its topics and what a probe saw of it."""

    def __init__(self, tool: str, topics: list[str], facts: LiveFacts) -> None:
        config = facts.config
        server, name = split_tool(tool)
        server_names = []
        server_topics: list[str] = []
        if server:
            server_names = [server, config.server_key(server)]
            server_topics = config.topics.get(config.server_key(server), [])
        description = ""
        inputs = []
        hints = {}
        if outline := facts.memory.schemas.get(server, {}).get(name):
            description = outline["description"]
            inputs = list(outline["types"])
            hints = outline["hints"]
        summary, _, detail = description.strip().partition(". ")
        entry = config.tool(tool)

        self.tool = tool
        self.name = set(terms_of(name))
        self.server = set(terms_of(" ".join(server_names)))
        self.phrases = [set(terms_of(phrase)) for phrase in (*topics, *entry["capabilities"])]
        self.actions = self.name | {term for phrase in (*topics, summary) for term in terms_of(phrase)[:1]}
        # The heavier places come later, so a term gets the weight of the best place that has it.
        self.weights = {
            **dict.fromkeys(terms_of(" ".join([detail, *inputs])), _IN_DETAIL),
            **dict.fromkeys(terms_of(summary)[:16], _IN_SUMMARY),
            **dict.fromkeys(terms_of(" ".join([*server_names, *server_topics])), _IN_SERVER),
            **{term: _IN_TOPIC for phrase in self.phrases for term in phrase},
            **dict.fromkeys(self.name, _IN_NAME),
        }
        effects = entry["sideEffects"]
        if not config.is_catalogued(tool):
            schema = {"properties": dict.fromkeys(inputs)}
            effects = side_effects_of(
                {"name": name, "description": summary, "inputSchema": schema, "annotations": hints}
            )
        self.is_read_only = effects == "none"


def _terms_of_usable_tools(facts: LiveFacts) -> list[_ToolTerms]:
    config = facts.config
    topics = config.search["topics"]
    # A name of several words means the same on any server, even one that the catalogue calls otherwise.
    topics_by_name = {
        split_tool(tool)[1]: phrases for tool, phrases in topics.items() if "_" in split_tool(tool)[1]
    }
    built_ins = [tool for tool, entry in config.tools_by_server[""].items() if entry["capabilities"]]
    tools = []
    for tool in (*built_ins, *facts.roster.mcp_tools()):
        health = facts.roster.health_of(tool)
        if health.state == "healthy" and health.name == tool:
            own_topics = topics.get(config.canonical(tool)) or topics_by_name.get(split_tool(tool)[1], [])
            tools.append(_ToolTerms(tool, own_topics, facts))
    return tools


# For each term of a wish, this holds the terms that it may stand for and how sure each of those is.
Meanings = dict[str, dict[str, float]]


class ToolSearch:
    """An index of the tools that an agent can use now."""

    def __init__(self, facts: LiveFacts) -> None:
        self._tools = _terms_of_usable_tools(facts)
        self._synonyms = [
            (terms_of(synonym), terms_of(word))
            for word, synonyms in facts.config.search["synonyms"].items()
            for synonym in synonyms
        ]
        self._known_words = {part.lower() for tool in self._tools for part in split_tool(tool.tool)}
        self._known_words.update(_ORDINARY_WORDS)
        # A subject is a term that is by itself the whole topic of some tool.
        self._subjects = {
            term for tool in self._tools for phrase in tool.phrases if len(phrase) == 1 for term in phrase
        }
        # The fewer tools have a term, the more it tells. This is the usual inverse document frequency.
        counts: dict[str, float] = defaultdict(float)
        for tool in self._tools:
            for term, weight in tool.weights.items():
                counts[term] += min(weight / _IN_SUMMARY, 1)
        size = max(len(self._tools), 40)
        self._rarity = {term: log(1 + size / (count + 1)) for term, count in counts.items()}
        self._rarity_in_three_tools = log(1 + size / 4)

    def find(self, text: str, among: list[str] | None = None) -> list[Hit]:
        """Return the tools that fit the request, best first.

        `among` says that one of these tools is wanted, however loosely it fits.
        """
        wish = Wish(text[:_MAX_REQUEST], self._known_words)
        meanings = self._meanings_of(wish)
        hits = []
        for tool in self._tools:
            if among is not None and tool.tool not in among:
                continue
            if (wish.is_question and not tool.is_read_only) or (wish.changes and tool.is_read_only):
                continue
            if hit := self._compare(tool, wish, meanings):
                hits.append(hit)
        hits.sort(key=lambda hit: -hit.score)
        if among is not None:
            return hits
        return [hit for hit in hits if hit.fits and hit.score >= _LEAST_SHARE_OF_BEST_SCORE * hits[0].score]

    def _meanings_of(self, wish: Wish) -> Meanings:
        meanings = {term: {term: 1.0} for term in wish.said}
        meanings |= {term: {term: _IMPLIED_FACTOR} for term in wish.implied}
        if wish.is_how_to:
            meanings["how"] = dict.fromkeys(terms_of("how docs"), 1.0)
        terms = [*wish.said, *wish.implied]
        for synonym, meant in self._synonyms:
            if synonym and any(terms[at : at + len(synonym)] == synonym for at in range(len(terms))):
                first = synonym[0]
                for term in meant:
                    meanings[first].setdefault(term, _SYNONYM_FACTOR * meanings[first][first])
        return meanings

    def _compare(self, tool: _ToolTerms, wish: Wish, meanings: Meanings) -> Hit | None:
        """Return how well the tool fits the wish, or None if they have no term in common."""
        # The gains are kept by the tool's term, so that two words for one thing count once.
        gains: dict[str, float] = {}
        matched = []
        for said, candidates in meanings.items():
            weights = {
                term: sureness * tool.weights[term]
                for term, sureness in candidates.items()
                if term in tool.weights
            }
            if not weights:
                continue
            best = max(weights, key=lambda term: weights[term] * self._rarity[term])
            gains[best] = max(gains.get(best, 0), weights[best] * self._rarity[best])
            if weights[best] >= _TELLING_WEIGHT:
                matched.append(said)
        if not gains:
            return None
        meant = {term for candidates in meanings.values() for term in candidates}
        share = len(matched) / len(meanings)
        return Hit(
            tool.tool,
            score=_with_bonuses(sum(gains.values()), tool, wish, meant),
            words=[wish.spellings.get(term, term) for term in matched],
            share=share,
            fits=self._fits(tool, wish, matched, meant, share),
            is_read_only=tool.is_read_only,
        )

    def _fits(self, tool: _ToolTerms, wish: Wish, matched: list[str], meant: set[str], share: float) -> bool:
        """Return whether the matched terms are more than chance.

        They must say all of the tool's name or of one of its topics, or else much of the wish.
        More is asked of a tool that changes something.
        """
        if _is_ruled_out(tool, wish, matched):
            return False
        name = tool.name - tool.server
        says_a_whole_phrase = any(len(phrase) > 1 and phrase <= meant for phrase in (name, *tool.phrases))
        has_rare_verb = wish.verb in name and self._rarity[wish.verb] > self._rarity_in_three_tools
        specific = [term for term in matched if term in wish.said and term not in _VAGUE_TERMS]
        if not tool.is_read_only:
            if wish.changes and wish.verb not in matched and len(specific) < 2:
                return False
            if specific in ([], [wish.verb]):
                # Only the action agrees, so its object must not be something that other tools are for.
                if any(term in self._subjects and term not in matched for term in wish.said):
                    return False
                return says_a_whole_phrase or has_rare_verb or share > 0.5 or len(matched) > 1
        if len(matched) == 1:
            if share == 1 and matched[0] in name:
                return True
            is_named = has_rare_verb or name <= meant or ({matched[0]} in tool.phrases and share >= 0.5)
            return is_named and (share >= 0.6 or (share >= 0.3 and tool.is_read_only))
        if says_a_whole_phrase or share >= 0.4 or len(specific) > 2:
            return True
        return len(specific) == 2 and (tool.is_read_only or bool(name & meant))


def _with_bonuses(score: float, tool: _ToolTerms, wish: Wish, meant: set[str]) -> float:
    score += _NAME_BONUS * len(tool.name & meant) / max(len(tool.name), 2)
    if wish.verb in tool.actions and wish.verb not in _VAGUE_TERMS:
        score += _ACTION_BONUS
    if not tool.server:
        score *= _BUILT_IN_FACTOR
    longest_phrase = max((len(phrase) for phrase in tool.phrases if phrase <= meant), default=0)
    score += _PHRASE_BONUS * longest_phrase**2
    if wish.reads and not tool.is_read_only:
        score *= _WRONG_EFFECT_FACTOR
    return score


def _is_ruled_out(tool: _ToolTerms, wish: Wish, matched: list[str]) -> bool:
    if _VAGUE_TERMS.issuperset(matched):
        return True
    if wish.is_remark and not (tool.is_read_only and len(matched) > 1):
        return True
    if wish.undoes:
        has_the_object = not wish.object or wish.object in matched or len(matched) >= 3
        return wish.verb not in matched or not has_the_object
    return False
