"""Rank the usable tools against plain words, by name, topics, description and inputs. No model is called."""

from __future__ import annotations

from math import log
from typing import NamedTuple

from router.assist.effects import side_effects_of
from router.assist.terms import Wish, terms_of
from router.config.compiled import Config
from router.engine.facts import LiveFacts
from router.model.kinds import HEALTHY
from router.model.tools import split_tool

_MAX_TEXT = 2000
# How much a term counts, by where a tool has it. From `_TELLING` up, it shows what the tool is for.
_NAME, _TOPIC, _SERVER, _SUMMARY, _DETAIL = 3.0, 2.6, 2.0, 1.6, 0.6
_TELLING = 1.1
_SYNONYM, _IMPLIED = 0.75, 0.7
_PHRASE_BONUS, _NAME_BONUS, _ACTION_BONUS = 1.0, 4.0, 4.0
_BUILT_IN = 1.2  # of two tools that fit alike, the one that needs no server goes first
_WRONG_EFFECT = 0.6
_NEAR_THE_BEST = 0.5
_VAGUE = frozenset(
    terms_of("add all change create get give how list make new open run set show take use which who why")
)


class Found(NamedTuple):
    tool: str
    score: float
    share: float  # of the request's words that the tool accounts for
    words: list[str]  # those words
    fits: bool
    is_read_only: bool


def is_special(tool: str, config: Config) -> bool:
    """Whether no built-in does its work. Where one does, the routes decide between them."""
    built_in = [each for each in config.tools_by_server[""].values() if each["standard"]]
    everyday = {task for each in built_in for task in (*each["capabilities"], *each["workarounds"])}
    entry = config.tool(tool)
    return (
        bool(split_tool(tool)[0]) and entry["role"] == "other" and everyday.isdisjoint(entry["capabilities"])
    )


class _Entry:
    def __init__(self, tool: str, facts: LiveFacts, topics: list[str]) -> None:
        config, (server, bare) = facts.config, split_tool(tool)
        outline = facts.memory.schemas.get(server, {}).get(bare)
        entry, key = config.tool(tool), server and config.server_key(server)
        summary, _, detail = (outline["description"] if outline else "").strip().partition(". ")
        inputs = list(outline["types"]) if outline else []
        self.tool = tool
        self.name = set(terms_of(bare))
        self.server = set(terms_of(f"{server} {key}"))
        self.phrases = [set(terms_of(phrase)) for phrase in (*topics, *entry["capabilities"])]
        self.actions = {term for phrase in (*topics, summary) for term in terms_of(phrase)[:1]} | self.name
        self.weights: dict[str, float] = {}
        for weight, terms in (
            (_DETAIL, terms_of(" ".join([detail, *inputs]))),
            (_SUMMARY, terms_of(summary)[:16]),
            (_SERVER, terms_of(" ".join([server, key, *config.topics.get(key, ())]))),
            (_TOPIC, [term for phrase in self.phrases for term in phrase]),
            (_NAME, self.name),
        ):
            self.weights |= dict.fromkeys(terms, weight)
        definition = {
            "name": bare,
            "description": summary,
            "inputSchema": {"properties": dict.fromkeys(inputs)},
        }
        self.is_read_only = (
            entry["sideEffects"]
            if config.is_catalogued(tool)
            else side_effects_of(definition | {"annotations": outline and outline["hints"]})
        ) == "none"


class ToolSearch:
    def __init__(self, facts: LiveFacts) -> None:
        config, topics = facts.config, facts.config.search["topics"]
        # A name of several words means the same on a server that the catalogue knows by another name.
        by_name = {bare: phrases for name, phrases in topics.items() if "_" in (bare := split_tool(name)[1])}
        built_in = [tool for tool, entry in config.tools_by_server[""].items() if entry["capabilities"]]
        self._entries = [
            _Entry(tool, facts, topics.get(config.canonical(tool)) or by_name.get(split_tool(tool)[1], []))
            for tool in (*built_in, *facts.roster.mcp_tools())
            if (health := facts.roster.health_of(tool)).state == HEALTHY and health.name == tool
        ]
        self._synonyms = [
            (terms_of(other), terms_of(word))
            for word, others in config.search["synonyms"].items()
            for other in others
        ]
        counts: dict[str, float] = {}
        for entry in self._entries:
            for term, weight in entry.weights.items():
                counts[term] = counts.get(term, 0) + min(weight / _SUMMARY, 1)
        self._subjects = {
            term for entry in self._entries for phrase in entry.phrases if len(phrase) == 1 for term in phrase
        }
        size = max(len(self._entries), 40)
        self._rarity = {term: log(1 + size / (count + 1)) for term, count in counts.items()}
        self._rare = log(1 + size / 4)
        names = [part.lower() for entry in self._entries for part in split_tool(entry.tool)]
        self._names = frozenset([*names, "issue", "pull", "javascript", "typescript", "localstorage"])

    def find(self, text: str, among: list[str] | None = None) -> list[Found]:
        """The tools that fit, best first. `among` says that one of these is wanted, however loose the fit."""
        wish = Wish(text[:_MAX_TEXT], self._names)
        readings = self._readings(wish)
        found = [
            self._match(entry, wish, readings)
            for entry in self._entries
            if (among is None or entry.tool in among) and (entry.is_read_only or not wish.is_question)
        ]
        ranked = sorted((each for each in found if each.score), key=lambda each: -each.score)
        if among is not None or not ranked:
            return ranked
        return [each for each in ranked if each.fits and each.score >= _NEAR_THE_BEST * ranked[0].score]

    def _readings(self, wish: Wish) -> dict[str, dict[str, float]]:
        """Each term of the wish -> the terms that it may stand for, and how surely."""
        readings = {term: {term: 1.0} for term in wish.said} | {
            term: {term: _IMPLIED} for term in wish.implied
        }
        if wish.is_how_to:
            readings["how"] = dict.fromkeys(terms_of("how docs"), 1.0)
        terms = [*wish.said, *wish.implied]
        for said, meant in self._synonyms:
            if said and any(terms[at : at + len(said)] == said for at in range(len(terms))):
                for term in meant:
                    readings[said[0]].setdefault(term, _SYNONYM * readings[said[0]][said[0]])
        return readings

    def _match(self, entry: _Entry, wish: Wish, readings: dict[str, dict[str, float]]) -> Found:
        gains: dict[str, float] = {}  # by the tool's term, so that two words for one thing count once
        words = []
        for said, meanings in readings.items():
            hits = {
                term: sureness * entry.weights[term]
                for term, sureness in meanings.items()
                if term in entry.weights
            }
            if hits:
                best = max(hits, key=lambda term: hits[term] * self._rarity[term])
                gains[best] = max(gains.get(best, 0), hits[best] * self._rarity[best])
                words += [said] if hits[best] >= _TELLING else []
        meant = {term for meanings in readings.values() for term in meanings}
        score = sum(gains.values())
        if score and not (wish.changes and entry.is_read_only):
            score += _NAME_BONUS * len(entry.name & meant) / max(len(entry.name), 2)
            score += _ACTION_BONUS * (wish.verb in entry.actions and wish.verb not in _VAGUE)
            score *= 1 if entry.server else _BUILT_IN
            score += _PHRASE_BONUS * max(
                (len(each) ** 2 for each in entry.phrases if each <= meant), default=0
            )
            score *= _WRONG_EFFECT if wish.reads and not entry.is_read_only else 1
        else:
            score = 0
        share = len(words) / max(len(readings), 1)
        spelled = [wish.spellings.get(word, word) for word in words]
        fits = self._fits(entry, wish, words, meant, share)
        return Found(entry.tool, score, share, spelled, fits, entry.is_read_only)

    def _fits(self, entry: _Entry, wish: Wish, words: list[str], meant: set[str], share: float) -> bool:
        """A shared word or two may be chance. They must say all of a name or a topic, or most of the wish."""
        if _VAGUE.issuperset(words) or (wish.is_remark and not (entry.is_read_only and len(words) > 1)):
            return False
        own = entry.name - entry.server
        is_whole = any(each <= meant and len(each) > 1 for each in (own, *entry.phrases))
        said = [word for word in words if word in wish.said and word not in _VAGUE]
        is_rare = wish.verb in own and self._rarity[wish.verb] > self._rare
        if wish.undoes and (wish.verb not in words or (len(words) < 3 and wish.object not in ("", *words))):
            return False
        if not entry.is_read_only:
            if wish.changes and wish.verb not in words and len(said) < 2:
                return False
            if said in ([], [wish.verb]):
                # Only the action agrees, so its object must not be something that other tools are for.
                others = [term for term in wish.said if term not in words and term in self._subjects]
                return not others and (is_whole or is_rare or share > 0.5 or len(words) > 1)
        if len(words) == 1:
            is_named = is_rare or own <= meant or ({words[0]} in entry.phrases and share >= 0.5)
            return (share == 1 and words[0] in own) or (
                is_named and share >= (0.3 if entry.is_read_only else 0.6)
            )
        return is_whole or share >= 0.4 or len(said) > (1 if entry.is_read_only or own & meant else 2)
