"""Split a tool's name or a request into words, so that one can be matched against the other.

The classifier and the policy use these words to tell which MCP tool fits an operation.
"""

from __future__ import annotations


def words_of(text: str) -> list[str]:
    """Return the words in lower case and in the singular.

    `listOpenIssues`, `list_open_issues` and `List open issues.` all give list, open and issue.
    """
    letters = []
    previous = ""
    for letter in text:
        if letter.isupper() and previous.islower():
            letters.append(" ")
        if letter.isalnum():
            letters.append(letter)
        else:
            letters.append(" ")
        previous = letter
    return [_singular(word) for word in "".join(letters).lower().split()]


def _singular(word: str) -> str:
    # A stemmer won't do here. The result must be a real word, because it is compared with the
    # catalogue's words and is shown in the names of operations, such as `create-issue`.
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("ches", "shes", "sses", "xes")):
        return word[:-2]
    return word[:-1]
