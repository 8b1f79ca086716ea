"""Read plain English without a model, for the tool search and for the advice on a prompt.

`terms_of` reduces a text to the stems that are compared. The rest tells what a prompt is doing: whether it
asks a question, calls on a keyword or orders a recipe, or whether it only quotes or discusses one.
"""

from __future__ import annotations

import re

from Stemmer import Stemmer

from router.front.words import words_of

_MAX_PROMPT = 20_000

# Every prompt loads this module and most need none of its patterns, so `re` compiles each on first use.
_CODE_BLOCK = r"```.*?(?:```|\Z)"
_PASTED = rf"(?sm){_CODE_BLOCK}|^>.*?$"
_QUOTED_OR_PASTED = (
    rf"(?sm){_CODE_BLOCK}|`[^`\n]*`|\"[^\"\n]*\"|\u201c[^\u201d\n]*\u201d"
    r"|(?<!\w)['\u2018][^'\u2019\n]*['\u2019](?!\w)|^>.*?$"
)
# This is a lead-in such as "translate this:" or "never do these:", and what follows it up to an empty line.
_MENTIONED = (
    r"(?i)\b(?:never|not|don['\u2019]?t|avoid|forbidden|translate|rephrase|reword|proofread|explain"
    r"|summari[sz]e|says?|said|reads|example)\b[^:.!?\n]*:\s+(?:[^\n]+\n?)*"
)
_NEGATED = r"(?i)\b(?:don['\u2019]?t|do not|never|without|avoid|no need to)\b(?:[^,;:.!\n]|[.](?=\S))*"
_COURTESY = (
    r"(?:(?:please|pls|ok|okay|hey|now|then|next(?=,)|also|and|so|just|kindly|first|finally|go ahead and"
    r"|let'?s|let us|(?:it's )?time to|help me(?: to)?|i(?:'d| would) like (?:you )?to"
    r"|(?:i|we) (?:want|need) (?:you )?to|(?:can|could|would|will) (?:you|we))\b[\s,]*)*"
)
_QUESTION_START = (
    r"(?:what|whats|which|who|whom|whose|where|when|why|how|is|are|was|were|does|did|has|have|am|any|should|can"
    r"|could|isn't|aren't|doesn't|didn't|do (?:i|we|you|they|the|any)|tell me|explain|i wonder"
    r"|(?:check|see|find out|know) (?:if|whether|what|which|who|where|why|how))\b"
)
_POLITE_REQUEST = r"\b(?:can|could|would|will) you\b|\bplease\b"
_SENTENCE = r"(?:[^.!?\n]|[.!?](?=\S))+[.!?]?"
_SENTENCE_END = r"[.!?;](?=\s|$)|\n"
_CLAUSE_END = r"[,;:]\s|\s(?:and|then|so|but|-+|\u2014)\s"
# A path, a file name or a possessive is one token, so a keyword inside it is never seen.
_TOKEN = r"[\w@~$][\w./\\'\u2019-]*|[,:]"

_FILLERS = frozenset(
    """a about all an and any anything are as at be been bit but by can could d did do does don for from got
    had has have he her here his i if in into is it its just let like ll m may me might my need no not now of
    on onto or our please re right s shall she should so some still t than that the their them then there
    these they this those to too us ve very want was we were what when will with would you your""".split()
)
# A stemmer only removes endings, so it doesn't know these.
_IRREGULAR_VERBS = {
    "ran": "run",
    "wrote": "write",
    "made": "make",
    "built": "build",
    "found": "find",
    "sent": "send",
}
_QUESTION_WORDS = frozenset("what what's whats why how where when who which".split())
_REQUEST_WORDS = _QUESTION_WORDS | frozenset(
    """add analyse analyze answer ask check compare count create define delete describe do explain
    explore fetch find fix generate get give help identify index inspect investigate list locate
    look lookup make map open plan please post pull query read recall remember remove research
    retrieve review run save scan search send show store suggest summarise summarize tell trace
    translate update verify walk write""".split()
)
_NEGATIONS = frozenset("don't don\u2019t dont not never without stop avoid no".split())
_STATEMENT_VERBS = frozenset(
    "is was are were has fails failed broke keeps seems crashes doesn't isn't returns".split()
)

# These words surround a keyword that is called on, as in "use the aurora server to ...".
_CALLING_VERBS = frozenset("use ask query search check consult try call".split())
_BY_MEANS_OF = frozenset("using via through with".split())
_KEYWORD_SUFFIXES = frozenset("mcp server tool tools".split())
_AFTER_A_CALL = _QUESTION_WORDS | frozenset(
    ", : to for about and then on if whether please here instead first now".split()
)
# These words show that a keyword is only discussed, as in "we use aurora" or "fix the bug with aurora".
_OTHER_SPEAKERS = frozenset("i we they people users".split())
_DISCUSSING_WORDS = frozenset(
    "problem problems issue issues bug bugs wrong compare replace integrate integration work".split()
)

# These words surround a phrase that is ordered, as in "prepare a release today".
_ORDERING_VERBS = frozenset(
    "begin create do draft execute follow generate kick make perform prepare run start write".split()
)
_AFTER_AN_ORDER = _AFTER_A_CALL | frozenset(
    "after again asap before called following named once per quickly today using via".split()
)
_MAX_EXTRA_WORDS_IN_AN_ORDER = 3

_STEMMER = Stemmer("english")


def stem(word: str) -> str:
    """Return the stem that a word shares with its other forms, as stage does with staged and staging."""
    root: str = _STEMMER.stemWord(_IRREGULAR_VERBS.get(word, word))
    return root


def terms_of(text: str) -> list[str]:
    """Return the stems of the words that carry meaning."""
    return [stem(word) for word in words_of(text) if word not in _FILLERS and not word.isdigit()]


def sentences_of(prompt: str) -> list[str]:
    """Return the sentences that are outside code blocks and quoted lines."""
    own_words = re.sub(_PASTED, " ", prompt[:_MAX_PROMPT])
    return [sentence.strip() for sentence in re.findall(_SENTENCE, own_words) if sentence.strip()]


def without_courtesy(sentence: str) -> str:
    """Return the sentence in lower case, without an opening such as "please, can you"."""
    sentence = sentence.lower().replace("\u2019", "'").strip()
    return re.sub(_COURTESY, "", sentence, count=1)


def without_negations(text: str) -> str:
    """Return the text without clauses such as "don't delete it"."""
    return re.sub(_NEGATED, "", text)


def without_mentions(prompt: str) -> str:
    """Return the prompt without the text that it only hands over to be worked on, or that it forbids."""
    return re.sub(_MENTIONED, " _ ", prompt[:_MAX_PROMPT])


def _without_quotes(prompt: str) -> str:
    return re.sub(_QUOTED_OR_PASTED, " _ ", prompt[:_MAX_PROMPT])


def is_question(sentence: str) -> bool:
    """Return whether it asks for information. "Can I delete it?" does, and "can you click it?" does not."""
    core = without_courtesy(sentence)
    if re.match(_QUESTION_START, core):
        return True
    return core.endswith("?") and not re.search(_POLITE_REQUEST, sentence.lower())


def mentions_topic(topic: str, prompt: str) -> bool:
    """Return whether the topic's words occur in a row, outside quotes and negated clauses."""
    wanted = " ".join(words_of(topic))
    said = " ".join(words_of(without_negations(_without_quotes(prompt))))
    return f" {wanted} " in f" {said} "


def calls_on(keyword: str, prompt: str) -> bool:
    """Return whether the prompt asks us to use what the keyword names."""
    wanted = keyword.lower().split()
    sentences = re.split(_SENTENCE_END, _without_quotes(prompt).lower().strip())
    for number, sentence in enumerate(sentences):
        tokens = [token.lstrip("@") for token in re.findall(_TOKEN, sentence)]
        for start in range(len(tokens)):
            end = start + len(wanted)
            if tokens[start:end] != wanted:
                continue
            before = tokens[max(start - 24, 0) : start]
            after = tokens[end : end + 8]
            if (number == 0 and _is_addressed(before, after)) or _is_named_as_the_means(before, after):
                return True
    return False


def _is_addressed(before: list[str], after: list[str]) -> bool:
    """Return whether the keyword between these tokens opens a request, as a person's name would.

    It does in "aurora explain this" and "aurora: anything", but not in "aurora is down".
    """
    if set(before) - {"hey", "ok", "please", ","} or not after:
        return False
    if after[0] == ":":
        return True
    words = [token for token in after if token != ","]
    first, second, *_ = [*words, "", ""]
    if first in _QUESTION_WORDS or (first in ("can", "could", "would") and second == "you"):
        return True
    return first in _REQUEST_WORDS and second not in _STATEMENT_VERBS


def _is_named_as_the_means(before: list[str], after: list[str]) -> bool:
    """Return whether the keyword between these tokens is what a request is to be done with.

    It is in "use aurora to ...", "find it with aurora" and "search reddit for x and aurora for y".
    """
    if before[-1:] == ["the"]:
        before = before[:-1]
    while after and after[0] in _KEYWORD_SUFFIXES:
        after = after[1:]
    if not before or (after and after[0] not in _AFTER_A_CALL | _REQUEST_WORDS):
        return False
    cue = before[-1]
    clause = set(_last_clause(before[:-1]))
    is_said_to_us = "you" in clause or clause.isdisjoint(_OTHER_SPEAKERS | _QUESTION_WORDS)
    if clause & _NEGATIONS or not is_said_to_us:
        return False
    if cue in _BY_MEANS_OF:
        is_request = not clause or bool(clause & _REQUEST_WORDS)
        return is_request and clause.isdisjoint(_DISCUSSING_WORDS)
    if cue in ("and", "then", ","):
        return after[:1] in (["for"], ["to"]) and bool(clause & _CALLING_VERBS)
    return cue in _CALLING_VERBS


def _last_clause(tokens: list[str]) -> list[str]:
    breaks = [index for index, token in enumerate(tokens) if token in (",", "but", ":")]
    return tokens[max(breaks, default=-1) + 1 :]


def asks_for(phrase: str, prompt: str) -> bool:
    """Return whether a clause of the prompt orders what the phrase says.

    "Cut the release" does. "Who cut the release?" and "the release broke" do not.
    """
    if not terms_of(phrase):
        return False
    for sentence in sentences_of(without_mentions(_without_quotes(prompt))):
        opening = re.findall(_TOKEN, sentence.lower())[:4]
        if is_question(sentence) or _NEGATIONS.intersection(opening):
            continue
        for clause in re.split(_CLAUSE_END, sentence):
            tokens = [token.rstrip(".") for token in re.findall(_TOKEN, without_courtesy(clause))]
            if _orders(phrase, tokens):
                return True
    return False


def _orders(phrase: str, tokens: list[str]) -> bool:
    """Return whether the tokens of one clause are an order to do what the phrase says."""
    length = _length_that_says(phrase, tokens)
    if not length or not _opens_an_order(tokens[0], phrase):
        return False
    if (_STATEMENT_VERBS | _NEGATIONS).intersection(tokens[: length + 2]):
        return False
    if length in (1, len(tokens)):
        return True
    # The phrase must not be the start of a longer name: "cut the release notes" is not "cut the release".
    following = tokens[length]
    return not _terms_of_token(following) or following in _AFTER_AN_ORDER or any(map(str.isdigit, following))


def _length_that_says(phrase: str, tokens: list[str]) -> int:
    """Return how many tokens it takes to say all of the phrase, or 0 if they say less, or much more."""
    wanted = set(terms_of(phrase))
    said: set[str] = set()
    meaningful_tokens = 0
    for length, token in enumerate(tokens, 1):
        if terms := _terms_of_token(token):
            said |= terms
            meaningful_tokens += 1
        if meaningful_tokens > len(wanted) + _MAX_EXTRA_WORDS_IN_AN_ORDER:
            break
        if wanted <= said:
            return length
    return 0


def _opens_an_order(token: str, phrase: str) -> bool:
    """Return whether a clause's first token is a verb that can order the phrase."""
    words = phrase.lower().split()
    if token == words[0] or token in _ORDERING_VERBS:
        return True
    is_inflected = token.endswith(("ed", "ing", "s"))
    # "Deployment" has the same stem as "deploy", but it orders nothing.
    is_derived_noun = token not in words and token.endswith(("ment", "ion", "al", "er", "or"))
    terms = _terms_of_token(token)
    return bool(terms) and terms <= set(terms_of(phrase)) and not is_inflected and not is_derived_noun


def _terms_of_token(token: str) -> set[str]:
    if "/" in token or "." in token:
        return set()  # It is a path or a file name.
    return set(terms_of(token))
