"""Make a server's error output fit to show: short, plain, and without credentials."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from urllib.parse import quote, unquote

from router.base.codec import Json, as_list, as_object, as_text, as_texts
from router.base.credentials import is_secret_name, looks_like_a_key

HIDDEN = "[hidden]"
_MAX_LINES, _MAX_WIDTH = 20, 300
# A shorter value would garble the text, unless its name says that it is a secret.
_LEAST_LENGTH = 4
# A shorter value is hidden only as a whole word.
_WORD_LENGTH = 8
_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]"
)
_KEY_BLOCK = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|\Z)", re.DOTALL)
_REST_OF_KEY_BLOCK = re.compile(r"\A.*-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----", re.DOTALL)
_URL_USER = re.compile(r"(?<=://)(?:[^\s/@:]*:(?!\d+/)[^\s\"',]+|[^\s/@]+(?:@[^\s/@]*)*)(?=@)")
_AFTER_SCHEME = re.compile(r"(?i)\b(bearer +|basic +(?=[\w+/=]{12}))[^\s\"',]+")
_NAME = re.compile(r"(?<![\w-])(?:(--[\w-]+) +(?!-)|([\w-]+)\\?[\"']?\]? *(?:=>|=|:) *)")
_VALUE = re.compile(r"\\?\"(?:\\.|[^\"\n])*\"?|'[^'\n]*'?|[^\s&]+")
_REST_OF_LINE = re.compile(r"[^\n]+")
_TOKEN = re.compile(r"eyJ[\w-]{8,}(?:\.[\w-]+)*|[\w-]+")
_BASE64 = re.compile(r"(?<![\w+/.-])[A-Za-z0-9+/]{40,}={0,2}(?![\w+/.-])")


def secrets_of(spec: Json, given: Mapping[str, str], inherited: Mapping[str, str]) -> set[str]:
    """All that the server was given by name, and what looks secret in its arguments and environment."""
    named = [*given.items(), *as_object(spec.get("env")).items(), *as_object(spec.get("headers")).items()]
    arguments = as_texts(as_list(spec.get("args")))
    texts = [(name, str(value)) for name, value in named]
    secrets = {value for _, value in texts if len(value) >= _LEAST_LENGTH and value not in ("true", "false")}
    secrets |= {
        value.partition(" ")[2] for _, value in texts if value.lower().startswith(("bearer ", "basic "))
    }
    secrets |= {value for name, value in texts if is_secret_name(name)}
    secrets |= {v for name, v in inherited.items() if is_secret_name(name) and len(v) >= _LEAST_LENGTH}
    secrets |= {
        value
        for flag, value in pairwise(arguments)
        if flag.startswith("-") and "=" not in flag and is_secret_name(flag) and not value.startswith("--")
    }
    for text in (as_text(spec.get("url")), *arguments, *inherited.values()):
        secrets.update(user.partition(":")[2] or user for user in _URL_USER.findall(text))
    for text in (as_text(spec.get("url")), *arguments):
        for start, end in _named_values(text):
            secrets |= {value := text[start:end].strip("\"'"), value.rpartition(" ")[2]}
    # Which file or folder it was is often all that an error has to say.
    return {value for value in secrets if not (value.startswith("/") and os.path.exists(value))}


def last_lines(text: str, secrets: Iterable[str]) -> str:
    """Escapes go first and cutting last: either could otherwise split a secret, and so let it through."""
    lines = [line.rstrip() for line in _hidden(_plain(text), secrets).split("\n") if line.strip()]
    return "\n".join(
        line if len(line) <= _MAX_WIDTH else line[: _MAX_WIDTH - 3] + "..." for line in lines[-_MAX_LINES:]
    )


def _plain(text: str) -> str:
    text = _ESCAPES.sub("", text).replace("\r", "\n").replace("\t", " ")
    return "".join(
        letter
        for letter in text
        if letter == "\n" or unicodedata.category(letter) not in ("Cc", "Cf", "Cs", "Zl", "Zp")
    )


def _hidden(text: str, secrets: Iterable[str]) -> str:
    text = _REST_OF_KEY_BLOCK.sub(HIDDEN, _KEY_BLOCK.sub(HIDDEN, text))
    # Every rule reads the same text, so that hiding one thing can't disguise another.
    spans = list(_named_values(text))
    for form in {form for secret in secrets for form in _forms(secret)}:
        pattern = re.escape(form) if len(form) >= _WORD_LENGTH else rf"(?<![^\W_]){re.escape(form)}(?![^\W_])"
        spans += [found.span() for found in re.finditer(pattern, text)]
    spans += [found.span() for found in _URL_USER.finditer(text)]
    spans += [(found.end(1), found.end()) for found in _AFTER_SCHEME.finditer(text)]
    spans += [found.span() for found in _TOKEN.finditer(text) if _is_token(found[0])]
    spans += [found.span() for found in _BASE64.finditer(text) if _is_encoded(found[0])]
    shown, done = "", 0
    for start, end in sorted(spans):
        if start > done or not shown:
            shown += text[done:start] + HIDDEN
        done = max(done, end)
    return shown + text[done:]


def _forms(secret: str) -> set[str]:
    """As a program may print it: whole or a line at a time, in JSON, or in a URL."""
    whole = {json.dumps(secret)[1:-1], quote(secret, safe="", errors="replace"), unquote(secret)}
    lines = {line.strip() for line in _plain(secret).split("\n")}
    return {form for form in whole | {line for line in lines if len(line) >= _LEAST_LENGTH} if form.strip()}


def _named_values(text: str) -> Iterator[tuple[int, int]]:
    for found in _NAME.finditer(text):
        name = (found[1] or found[2]).lower()
        is_header = name.endswith(("authorization", "cookie"))
        if (
            (is_secret_name(name) or _is_short_for_password(name, text[found.end() :][:1]))
            and not name.endswith(("error", "exception"))
            and (value := (_REST_OF_LINE if is_header else _VALUE).match(text, found.end()))
        ):
            yield value.span()


def _is_short_for_password(name: str, start: str) -> bool:
    """`PWD=/home/me` is the shell's folder."""
    return re.split("[_-]", name)[-1] in ("pwd", "pw", "pass", "psw") and start != "/"


def _is_token(word: str) -> bool:
    return looks_like_a_key(word.lower().lstrip("-"))


def _is_encoded(word: str) -> bool:
    """A path is made of the same characters, but has more slashes, or no digit or capital."""
    return word.count("/") * 10 < len(word) and not word.islower() and any(map(str.isdigit, word))
