"""Find the sentence that a drafted rule quotes, and tell when two quotes are of the same sentence."""

import posixpath
import re

from router.config.sources import has_quote
from router.front.codec import Json, as_object, as_text, digest
from router.importing.drafts import Rejected
from router.importing.project import InstructionFile, Project

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n")
_FEWEST_LETTERS = 5  # "No npm" is a rule.
_MOST_FILES_NAMED = 5


def _file_of(source: Json, project: Project) -> InstructionFile | None:
    """Return the instruction file that a source names, or None if we have not gathered it."""
    path = posixpath.normpath(as_text(source.get("file")).strip())
    return next((file for file in project.instructions if file.path == path), None)


def quoted_file(source: Json, project: Project) -> InstructionFile:
    """Return the instruction file that holds a source's quote, or raise Rejected."""
    file = _file_of(source, project)
    if file is None:
        known = ", ".join(file.path for file in project.instructions[:_MOST_FILES_NAMED])
        raise Rejected(
            f"its source {source['file']} is none of the instruction files (such as {known or 'AGENTS.md'})"
        )
    if _is_trivial(source["quote"]):
        raise Rejected("its quote is too short to state a rule")
    if not has_quote(file.text, source["quote"]):
        raise Rejected(f"its quote is not in {file.path}")
    return file


def is_quoted(source: Json, project: Project) -> bool:
    """Return whether a source's quote is in its file."""
    file = _file_of(source, project)
    return file is not None and has_quote(file.text, as_text(source.get("quote")))


def _is_trivial(quote: str) -> bool:
    # Some scripts put no spaces between their words.
    is_one_word = quote.isascii() and len(quote.split()) < 2
    return is_one_word or sum(map(str.isalnum, quote)) < _FEWEST_LETTERS


def sentences_of(written: object, project: Project) -> set[str]:
    """Return a digest of each sentence that a source's quote has a part of. There is none if it is gone."""
    source = as_object(written)
    file = _file_of(source, project)
    if file is None:
        return set()
    sentences = ["".join(sentence.split()) for sentence in _SENTENCE_END.split(file.text)]
    quote = "".join(as_text(source.get("quote")).split())
    start = "".join(sentences).find(quote)
    if start < 0:
        return set()
    touched = set()
    end_of_sentence = 0
    for sentence in sentences:
        start_of_sentence = end_of_sentence
        end_of_sentence += len(sentence)
        overlaps = start_of_sentence < start + len(quote) and start < end_of_sentence
        # A list's number or a code fence says nothing, and many rules have one.
        if overlaps and sum(map(str.isalpha, sentence)) >= _FEWEST_LETTERS:
            touched.add(digest(f"{file.folder}:{sentence}"))
    return touched
