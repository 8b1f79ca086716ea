"""The record of one probe of an MCP server, and the means to show a failed server's error output safely.

`handshake.py` runs the probes. A server's error output often explains its failure, but it may hold
credentials and terminal escapes, so `last_lines` makes it fit to show first.
"""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal
from urllib.parse import quote, unquote

from router.front.calls import as_in_tool_names
from router.front.codec import Json, as_list, as_object, as_text, as_texts
from router.model.credentials import is_secret_name, looks_like_a_key
from router.model.sets import Health
from router.model.setup import Launch

_HIDDEN = "[hidden]"
_MAX_LINES = 20
_MAX_WIDTH = 300
# Hiding a shorter value would garble the text, so that is done only if its name says that it is a secret.
_SHORTEST_SECRET = 4
# A shorter value is hidden only where it stands as a whole word.
_SHORTEST_INSIDE_WORDS = 8
_TERMINAL_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]"
)
_UNPRINTABLE_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
_KEY_BLOCK = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|\Z)", re.DOTALL)
_REST_OF_KEY_BLOCK = re.compile(r"\A.*-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----", re.DOTALL)
# The user, with any password, in a URL.
_URL_USER = re.compile(r"(?<=://)(?:[^\s/@:]*:(?!\d+/)[^\s\"',]+|[^\s/@]+(?:@[^\s/@]*)*)(?=@)")
# The credential that follows an HTTP authentication scheme.
_AFTER_SCHEME = re.compile(r"(?i)\b(bearer +|basic +(?=[\w+/=]{12}))[^\s\"',]+")
# What stands before a value: `--name `, `name=`, `"name": ` or `name => `.
_NAME = re.compile(r"(?<![\w-])(?:(--[\w-]+) +(?!-)|([\w-]+)\\?[\"']?\]? *(?:=>|=|:) *)")
_VALUE = re.compile(r"\\?\"(?:\\.|[^\"\n])*\"?|'[^'\n]*'?|[^\s&]+")
_REST_OF_LINE = re.compile(r"[^\n]+")
_TOKEN = re.compile(r"eyJ[\w-]{8,}(?:\.[\w-]+)*|[\w-]+")
_BASE64 = re.compile(r"(?<![\w+/.-])[A-Za-z0-9+/]{40,}={0,2}(?![\w+/.-])")


@dataclass
class Probe:
    """One server to probe. `run_probes` fills in what it finds."""

    name: str
    scope: str
    spec: Json  # The server's entry in the host's config.
    state: Health | Literal[""] = ""  # Set this beforehand for a server that must not be started.
    reason: str = ""
    tools: list[Json] = field(default_factory=list)
    seconds: float = 0.0
    http_status: int = 0
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)  # A started server inherits it.
    launch: Launch = field(default_factory=Launch, repr=False)
    stderr: str = field(default="", repr=False)  # Its last lines, after a failure. They are never stored.

    @property
    def key(self) -> str:
        return as_in_tool_names(self.name)


def secrets_of(spec: Json, given: Mapping[str, str], inherited: Mapping[str, str]) -> set[str]:
    """Return the values to hide in a server's output.

    These are all that it was given by name, and what looks secret in its arguments and inherited environment.
    """
    secrets = set()
    for table in (given, as_object(spec.get("env")), as_object(spec.get("headers"))):
        for name, setting in table.items():
            value = str(setting)
            if is_secret_name(name) or (len(value) >= _SHORTEST_SECRET and value not in ("true", "false")):
                secrets.add(value)
            if value.lower().startswith(("bearer ", "basic ")):
                secrets.add(value.partition(" ")[2])
    for name, value in inherited.items():
        if is_secret_name(name) and len(value) >= _SHORTEST_SECRET:
            secrets.add(value)

    url = as_text(spec.get("url"))
    arguments = as_texts(as_list(spec.get("args")))
    for flag, value in pairwise(arguments):
        if flag.startswith("-") and "=" not in flag and is_secret_name(flag) and not value.startswith("--"):
            secrets.add(value)
    for text in (url, *arguments, *inherited.values()):
        for user in _URL_USER.findall(text):
            password = user.partition(":")[2]
            secrets.add(password or user)
    for text in (url, *arguments):
        for start, end in _values_of_secret_names(text):
            value = text[start:end].strip("\"'")
            last_word = value.rpartition(" ")[2]
            secrets |= {value, last_word}
    # Paths stay visible, since which file or folder it was is often all that an error has to say.
    return {value for value in secrets if not (value.startswith("/") and os.path.exists(value))}


def last_lines(text: str, secrets: Iterable[str]) -> str:
    """Return the end of a server's output, as plain text and without credentials."""
    # Escapes are removed first and lines are cut last. Either could otherwise split a secret, and so show it.
    text = _hide_secrets(_printable(text), secrets)
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    return "\n".join(_cut(line) for line in lines[-_MAX_LINES:])


def _cut(line: str) -> str:
    if len(line) > _MAX_WIDTH:
        return line[: _MAX_WIDTH - 3] + "..."
    return line


def _printable(text: str) -> str:
    text = _TERMINAL_ESCAPES.sub("", text).replace("\r", "\n").replace("\t", " ")
    return "".join(
        letter
        for letter in text
        if letter == "\n" or unicodedata.category(letter) not in _UNPRINTABLE_CATEGORIES
    )


def _hide_secrets(text: str, secrets: Iterable[str]) -> str:
    text = _KEY_BLOCK.sub(_HIDDEN, text)
    text = _REST_OF_KEY_BLOCK.sub(_HIDDEN, text)
    # Every rule reads the same text, so that hiding one thing can't disguise another.
    spans = list(_values_of_secret_names(text))
    for form in {form for secret in secrets for form in _printed_forms(secret)}:
        pattern = re.escape(form)
        if len(form) < _SHORTEST_INSIDE_WORDS:
            pattern = rf"(?<![^\W_]){pattern}(?![^\W_])"
        spans += [match.span() for match in re.finditer(pattern, text)]
    spans += [match.span() for match in _URL_USER.finditer(text)]
    spans += [(match.end(1), match.end()) for match in _AFTER_SCHEME.finditer(text)]
    spans += [match.span() for match in _TOKEN.finditer(text) if _is_token(match[0])]
    spans += [match.span() for match in _BASE64.finditer(text) if _is_encoded(match[0])]

    shown = ""
    hidden_up_to = 0
    for start, end in sorted(spans):
        if start > hidden_up_to or not shown:  # Spans that touch or overlap share one mark.
            shown += text[hidden_up_to:start] + _HIDDEN
        hidden_up_to = max(hidden_up_to, end)
    return shown + text[hidden_up_to:]


def _printed_forms(secret: str) -> set[str]:
    """Return the forms in which a program may print a secret: in JSON, in a URL, or a line at a time."""
    forms = {json.dumps(secret)[1:-1], quote(secret, safe="", errors="replace"), unquote(secret)}
    lines = [line.strip() for line in _printable(secret).split("\n")]
    forms.update(line for line in lines if len(line) >= _SHORTEST_SECRET)
    return {form for form in forms if form.strip()}


def _values_of_secret_names(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each value that follows a name such as `api_key=` or `--token`."""
    for match in _NAME.finditer(text):
        name = (match[1] or match[2]).lower()
        is_short_for_password = re.split("[_-]", name)[-1] in ("pwd", "pw", "pass", "psw")
        is_path = text.startswith("/", match.end())  # `PWD=/home/me` is the shell's folder.
        is_secret = is_secret_name(name) or (is_short_for_password and not is_path)
        if not is_secret or name.endswith(("error", "exception")):
            continue
        if name.endswith(("authorization", "cookie")):
            value = _REST_OF_LINE.match(text, match.end())
        else:
            value = _VALUE.match(text, match.end())
        if value:
            yield value.span()


def _is_token(word: str) -> bool:
    return looks_like_a_key(word.lower().lstrip("-"))


def _is_encoded(word: str) -> bool:
    """A path is made of the same characters as base64, but has more slashes, or no digit or capital."""
    return word.count("/") * 10 < len(word) and not word.islower() and any(map(str.isdigit, word))
