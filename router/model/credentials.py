"""Spots text that may hold a credential, so that messages and reports can leave it out."""

import re
from itertools import pairwise

from router.front.redaction import has_token_prefix
from router.front.shell.command import Command
from router.front.urls import Url

# These mark a secret wherever they stand in a name.
_SECRET_PARTS = (
    *("token", "secret", "passw", "pwd", "authorization", "credential", "cookie", "signature"),
    *("apikey", "accesskey"),
)
# These mark a secret only as whole words of a name.
_SECRET_WORDS = frozenset(("key", "keys", "auth", "pass", "passphrase", "pat", "dsn", "headers", "sig"))
# In running text, a short word needs the sign before it to count as part of a name.
_NAMES_IN_TEXT = (*_SECRET_PARTS, "_key", "-key", "?key", "&key", "_auth", "-auth", "_pass")
_SECRET_PHRASES = ("bearer ", "private key", " --user", "sshpass")
_OPAQUE_LENGTH = 24
# The flags by which git and gh are given a text for people to read. A cluster may end in one, as `-am` does.
_MESSAGE_FLAG = re.compile(r"-[a-z]*m|--message|--title|--body|--notes")
_COMMIT_ID = re.compile(r"\b[0-9a-f]{40}\b")


def is_secret_name(name: str) -> bool:
    """Whether a variable, header, flag or field of this name is likely to hold a credential."""
    name = _without_false_alarms(name)
    if name in ("pwd", "oldpwd"):
        return False
    if any(part in name for part in (*_SECRET_PARTS, "privatekey")):
        return True
    return not _SECRET_WORDS.isdisjoint(re.findall(r"[^\W\d_]+", name))


def may_hold_credential(text: str) -> bool:
    """This errs towards yes, because all that a wrong yes costs is a value that the agent fills in itself."""
    text = _without_false_alarms(text)
    addresses = [rest.split()[0] for rest in text.split("://")[1:] if rest.strip()]
    return (
        any(phrase in text for phrase in _SECRET_PHRASES)
        or _gives_a_login(text)
        or any(_is_given_a_value(name, text) for name in _NAMES_IN_TEXT)
        or any(looks_like_a_key(word) for word in re.findall(r"[a-z0-9_-]+", text))
        or any(Url(address).has_password for address in addresses)
    )


def messages_in(command: Command, text: str) -> list[str]:
    """Return the messages that a command gives to git or gh, as they are spelled in the call's `text`."""
    if command.program not in ("git", "gh"):
        return []
    messages = []
    for before, word in pairwise(command.argv):
        is_message = _MESSAGE_FLAG.fullmatch(before) or word.startswith("--message=")
        if is_message and word.span:
            messages.append(text[word.span[0] : word.span[1]])
    if "commit" in command.words and command.stdin and command.stdin.text:
        messages.append(command.stdin.text)
    return messages


def shows_credential(prose: str) -> bool:
    """Whether a text for people holds what looks like a credential itself, and doesn't just speak of one."""
    text = _COMMIT_ID.sub("", _without_false_alarms(prose))
    names = "|".join(map(re.escape, _NAMES_IN_TEXT))
    values = re.findall(rf"""(?:(?:{names})[\w-]*["' ]*[=:]|bearer )[\\"' ]*([^\s"'`]{{6,}})""", text)
    words = [word for word in re.findall(r"[a-z0-9_-]+", text) if not word.startswith("--")]
    return (
        "private key--" in text
        or any(re.search(r"[\d@#!%+]", value) for value in values)
        or any(looks_like_a_key(word) for word in words)
        or any(Url(address).has_password for address in re.findall(r"://(\S+)", text))
    )


def looks_like_a_key(word: str) -> bool:
    """Whether a word is a key itself, or a long flag that takes one."""
    if word.startswith("--"):
        return any(name in word for name in _NAMES_IN_TEXT)
    if has_token_prefix(word) and len(word) >= 12:
        return True
    longest = max(re.split("[-_]", word), key=len)
    return len(longest) >= _OPAQUE_LENGTH and not longest.isalpha() and not longest.isdigit()


def _without_false_alarms(text: str) -> str:
    """Return the text in lower case, without the common words that only seem to name a credential."""
    return re.sub(r"tokeniz|max_tokens|-author\b", "", text.lower())


def _gives_a_login(text: str) -> bool:
    """`curl -u me:secret` and `mysql -u me -psecret` do. `python -u app.py` and `pip install -U x` don't."""
    text = re.sub(r"\bgit (?:-c \S+ )*(?:push|add|stash) [^;&|\n`(]*", "", text)  # Their -u names no user.
    users = [rest.split()[0] for rest in text.split(" -u ")[1:] if rest.strip()]
    if users and " -p" in text:
        return True
    return any(re.search(r"""[:$"']""", user) for user in users)


def _is_given_a_value(name: str, text: str) -> bool:
    """Whether a word with this name in it comes before a `=` or a `:`."""
    return any(re.match(r"""[a-z0-9_-]*["'\\\] ]*[=:]""", after[:60]) for after in text.split(name)[1:])
