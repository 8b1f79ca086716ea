"""Plain English -> the terms that the tool search compares, and what kind of request it is."""

from __future__ import annotations

import re
from functools import lru_cache

from router.base.words import words_of

_FILLERS = frozenset(
    """a about all an and any anything are as at be been bit but by can could d did do does don for from got
    had has have he her here his i if in into is it its just let like ll m may me might my need no not now of
    on onto or our please re right s shall she should so some still t than that the their them then there
    these they this those to too us ve very want was we were what when will with would you your""".split()
)
_IRREGULAR = {
    "ran": "run",
    "wrote": "write",
    "made": "make",
    "built": "build",
    "found": "find",
    "sent": "send",
}
_POLITE = re.compile(
    r"(?:(?:please|pls|ok|okay|hey|now|then|next(?=,)|also|and|so|just|kindly|first|finally|go ahead and"
    r"|let'?s|let us|(?:it's )?time to|help me(?: to)?|i(?:'d| would) like (?:you )?to"
    r"|(?:i|we) (?:want|need) (?:you )?to|(?:can|could|would|will) (?:you|we))\b[\s,]*)*"
)
_QUESTION = re.compile(
    r"(?:what|whats|which|who|whom|whose|where|when|why|how|is|are|was|were|does|did|has|have|am|any|should|can"
    r"|could|isn't|aren't|doesn't|didn't|do (?:i|we|you|they|the|any)|tell me|explain|i wonder"
    r"|(?:check|see|find out|know) (?:if|whether|what|which|who|where|why|how))\b"
)
_CHANGING = frozenset(
    """add alter append approve archive assign book build cancel change clear click close commit create delete
    deploy disable drop edit enable erase fill fix forget fork grant insert install kill make mark merge
    migrate modify move order pay post publish push put remove rename reopen replace reset restart revert
    rewrite save send set stage stop submit switch transfer truncate turn unstage update upload
    write copy duplicate undo discard destroy purge wipe""".split()
)
# Only a tool that does this very thing, to this very object, fits these.
_UNDOING = frozenset(
    "clear close delete destroy discard drop erase purge remove revert truncate undo wipe".split()
)
_NEGATED = re.compile(
    r"(?i)\b(?:don['\u2019]?t|do not|never|without|avoid|no need to)\b(?:[^,;:.!\n]|[.](?=\S))*"
)
_AFTER_THE_OBJECT = re.compile(
    r"\s(?:about|and|at|called|for|from|in|named|of|on|so|that|then|to|with|we|i|you)\s"
)
_READING = frozenset(
    "check compare count describe display find get give list look read search see show view".split()
)
# A clause that starts so asks for no action.
_REMARKS = frozenset(
    """a an don't he i i'm i've it it's my never no our she thanks that that's the they this we we're
    you""".split()
)
_QUOTED = re.compile(r"\"[^\"\n]*\"|\u201c[^\u201d\n]*\u201d|(?<!\w)'[^'\n]*'(?!\w)")
_URL = re.compile(r"\b(?:https?://\S+|(?:www\.)?[\w-]+\.(?:com|org|net|io|dev)\b\S*)")
_FILE = re.compile(
    r"(?<![\w.])(?:[\w*~./-]*[\w*]\.([a-z]{1,5}|ipynb)|\.[a-z][\w.-]+|README|Makefile)(?![\w(])"
)
_NAME = re.compile(r"\b(?:[A-Za-z]\w*(?:\.\w+)+|\w+(?=\()|[A-Za-z]+_\w+|[A-Za-z][a-z]+[A-Z]\w*)")
_PATH = re.compile(r"[\w.~-]*/[\w./-]*")
_HASH = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,40}\b")
_FILE_KINDS = {
    "notebook": "ipynb",
    "image": "png jpg jpeg gif svg webp",
    "audio": "mp3 wav",
    "excel": "xlsx xls",
    "pdf": "pdf",
    "docx": "docx",
}


@lru_cache(4096)
def stem(word: str) -> str:
    """Crude, but the same on both sides: stage, staged and staging agree, and so do commit and committed."""
    word = _IRREGULAR.get(word, word)
    for ending in ("ing", "ed"):
        if word.endswith(ending) and len(word) - len(ending) >= 3 - (word == "used"):
            word = word.removesuffix(ending)
            break
    word = word.removesuffix("e") if len(word) > 2 else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


def terms_of(text: str) -> list[str]:
    return [stem(word) for word in words_of(text) if word not in _FILLERS and not word.isdigit()]


def without_courtesy(sentence: str) -> str:
    """`please, can you cut a release` -> `cut a release`."""
    sentence = sentence.lower().replace("\u2019", "'").strip()
    return _POLITE.sub("", sentence, count=1)


def without_negations(text: str) -> str:
    """`don't delete it, just list it` -> `, just list it`."""
    return _NEGATED.sub("", text)


def is_question(sentence: str) -> bool:
    """`can you click it?` is a request, and `can I delete it?` is not."""
    core = without_courtesy(sentence)
    is_request = re.search(r"\b(?:can|could|would|will) you\b|\bplease\b", sentence.lower())
    return bool(_QUESTION.match(core)) or (core.endswith("?") and not is_request)


class Wish:
    """What someone asks for. A file name, an address or an identifier counts only as being one."""

    def __init__(self, text: str, names: frozenset[str]) -> None:
        """`names` are words, in lower case, that may look like an identifier or a file and are neither."""
        text = without_negations(_QUOTED.sub(" ", text)).lstrip(" ,;:.")
        clauses = [without_courtesy(clause) for clause in re.split(r"[,;:.!]\s", text)]
        verbs = [next(iter(clause.split()), "") for clause in clauses]
        self.is_question = is_question(text) or is_question(re.split(r"[,;:.!]\s", text)[-1])
        self.changes = not self.is_question and verbs[0] in _CHANGING
        self.reads = verbs[0] in _READING and "rid" not in clauses[0].split()
        self.verb = stem(verbs[0])
        self.undoes = self.changes and verbs[0] in _UNDOING
        self.is_remark = all(verb in _REMARKS or not verb for verb in verbs)
        kinds: list[str] = []

        def drop(match: re.Match[str], *words: str) -> str:
            if match[0].lower() in names:
                return match[0].lower()
            kinds.extend(words)
            return " "

        text = _URL.sub(lambda m: drop(m, "url", *(w for w in words_of(m[0]) if w in names)), text)
        text = _FILE.sub(
            lambda m: drop(m, "file", *(k for k, ends in _FILE_KINDS.items() if m[1] in ends.split())), text
        )
        text = _HASH.sub(lambda m: drop(m, "commit", "hash"), _PATH.sub(drop, text))
        text = _NAME.sub(lambda m: drop(m, "symbol"), text)
        text = re.sub(r"#\d+", lambda m: drop(m, "issue", "pr"), text)
        self.said = terms_of(text)
        # The last word of what the verb acts on: `remove the memory leak` is about a leak.
        self.object = "".join(
            terms_of(_AFTER_THE_OBJECT.split(re.split(r"[,;:]", text)[0] + " ")[0])[1:][-1:]
        )
        self.implied = [term for term in dict.fromkeys(map(stem, kinds)) if term not in self.said]
        self.spellings = {stem(word): word for word in (*kinds, *words_of(text))}
        self.is_how_to = bool(re.match(r"how (?:do|can|should|to)\b", clauses[0]))
