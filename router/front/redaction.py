"""Takes credentials out of the URLs and words that the classifier keeps, which reach messages and logs."""

from __future__ import annotations

from router.front.urls import Url
from router.front.work import REDACTED

_TOKEN_PREFIXES = (
    *("sk-", "sk_", "rk_", "ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-"),
    *("xox", "akia", "aiza", "eyj"),
)
# The parts of a path that come after one of these may be a secret.
_WEBHOOK_PARTS = ("webhook", "webhooks", "webhook-test", "hooks", "token", "tokens")


def clean_url(url: str) -> str:
    """Return only a URL's scheme, host, port and cleaned path, or an empty string if it has no host."""
    text = _plain_variables(url.strip())
    parts = Url(text)
    if not parts.authority:
        return ""
    if not parts.scheme and not text.startswith("$"):
        parts.scheme = "http"
    return parts.origin + clean_path(parts.path, is_webhook="hook" in parts.authority)


def clean_path(path: str, is_webhook: bool = False) -> str:
    """Drop a path's query, and hide the parts that may be secrets. Webhooks carry theirs in the path."""
    path = _plain_variables(path)
    for mark in "?#;":
        path = path.partition(mark)[0]
    parts = path.split("/")
    for index, part in enumerate(parts):
        may_be_webhook_key = is_webhook and len(part) >= 20 and any(char.isdigit() for char in part)
        if may_be_webhook_key or looks_secret(part):
            parts[index] = REDACTED
        if part in _WEBHOOK_PARTS:
            is_webhook = True
    return "/".join(parts)


def has_token_prefix(word: str) -> bool:
    """Whether a word starts as the keys of a well-known service do."""
    return word.lower().startswith(_TOKEN_PREFIXES)


def looks_secret(word: str) -> bool:
    if len(word) < 16:
        return False
    if has_token_prefix(word):
        return True
    longest = max(word.replace("_", "-").replace(".", "-").replace("/", "-").split("-"), key=len)
    # Random text has both cases, and far fewer small letters than a name in camel case.
    small_letters = sum(char.islower() for char in longest)
    is_random = not longest.islower() and 0 < small_letters < 0.7 * len(longest)
    return len(word) >= 24 and len(longest) >= 12 and is_random


def _plain_variables(text: str) -> str:
    """Shorten `${NAME:-x}` to `$NAME`, and `$(...)` to `$VALUE`, because their insides may hold anything."""
    parts = []
    at = 0
    while at < len(text):
        name = ""
        if text.startswith("${", at):
            end = text.find("}", at)
            name = text[at + 2 : end].partition(":")[0]
        elif text.startswith("$(", at):
            end = text.rfind(")")
        elif text[at] == "`":
            end = text.rfind("`")
        else:
            parts.append(text[at])
            at += 1
            continue
        if end <= at:
            return "".join(parts) + "$VALUE"  # It is never closed.
        if not name.isidentifier():
            name = "VALUE"
        parts.append(f"${name}")
        at = end + 1
    return "".join(parts)
