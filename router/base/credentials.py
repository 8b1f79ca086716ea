"""Spot text that may hold a credential, so that it is left out of messages and reports."""

from __future__ import annotations

from router.base.urls import Url

_NAMES = (
    *("token", "secret", "passw", "pwd", "authorization", "credential", "cookie", "signature"),
    *("apikey", "accesskey", "_key", "-key", "?key", "&key", "_auth", "-auth", "_pass"),
)
_MARKS = ("bearer ", "private key", " --user", "sshpass")
_PREFIXES = (
    *("sk-", "sk_", "rk_", "ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-"),
    *("xox", "akia", "aiza", "eyj"),
)
_WORD = frozenset("abcdefghijklmnopqrstuvwxyz0123456789_-")
_OPAQUE_LENGTH = 24
_SECRET_WORDS = frozenset(("key", "keys", "auth", "pass", "passphrase", "pat", "dsn", "headers", "sig"))


def has_token_prefix(word: str) -> bool:
    return word.lower().startswith(_PREFIXES)


def is_secret_name(name: str) -> bool:
    """Whether a variable, header, flag or field of this name is likely to hold a credential."""
    name = name.lower().replace("tokeniz", "").replace("max_tokens", "")
    words = "".join(letter if letter.isalpha() else " " for letter in name).split()
    return name not in ("pwd", "oldpwd") and (
        any(part in name for part in _NAMES if part.isalpha())
        or "privatekey" in name
        or not _SECRET_WORDS.isdisjoint(words)
    )


def may_hold_credential(text: str) -> bool:
    """Errs towards yes: all that a wrong yes costs is a value that the agent fills in itself."""
    text = text.lower().replace("tokeniz", "").replace("max_tokens", "")
    words = "".join(letter if letter in _WORD else " " for letter in text).split()
    return (
        any(mark in text for mark in _MARKS)
        or _names_a_user(text)
        or any(_is_given_a_value(name, text) for name in _NAMES)
        or any(looks_like_a_key(word) for word in words)
        or any(Url(rest.split()[0]).has_password for rest in text.split("://")[1:] if rest.strip())
    )


def _names_a_user(text: str) -> bool:
    """`curl -u me:secret` and `mysql -u me -psecret` do. `python -u app.py` and `pip install -U x` don't."""
    values = [word for rest in text.split(" -u ")[1:] for word in rest.split()[:1]]
    return bool(values) and (" -p" in text or any(mark in word for word in values for mark in ":$\"'"))


def _is_given_a_value(name: str, text: str) -> bool:
    for after in text.split(name)[1:]:
        if after[:60].lstrip("".join(_WORD)).lstrip("\"'\\] ").startswith(("=", ":")):
            return True
    return False


def looks_like_a_key(word: str) -> bool:
    if word.startswith("--"):
        return any(name in word for name in _NAMES)
    if has_token_prefix(word) and len(word) >= 12:
        return True
    longest = max(word.replace("_", "-").split("-"), key=len)
    return len(longest) >= _OPAQUE_LENGTH and not longest.isalpha() and not longest.isdigit()
