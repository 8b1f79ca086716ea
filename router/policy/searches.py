"""Whether a search may be swapped for another program, and what the agent needs to know if it is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.policy.job import shell_quoted
from router.policy.translate import Untranslatable, find, grep, mapping_of
from router.policy.translate.search_setting import Setting, would_differ

if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.model.config import Translation
    from router.policy.job import Job

_FLAGS_FOR_SAME_FILES = {"grep": grep.flags_for_same_files, "find": find.flags_for_same_files}


def check_search(line: CommandLine, translation: Translation, job: Job) -> None:
    """Raises Skip for a search that must stay as it is."""
    if translation["syntax"] not in _FLAGS_FOR_SAME_FILES:
        return
    if Setting(line, job).use == "acted on":
        raise would_differ("another command acts on what it finds")
    setup = job.facts.host.shell_setup()
    for rung in job.route["preferences"]:
        program = (rung["command"] or "").partition(" ")[0]
        if rung["translations"].get(line.words) == translation and setup.changes_results_of(program):
            raise would_differ(f"the shell has an alias or a function for {program}")


def hint_for_search(line: CommandLine, translation: Translation, job: Job) -> str:
    """A sentence for an agent that must write the replacement itself. Raises Skip if it must not try."""
    if translation["syntax"] not in _FLAGS_FOR_SAME_FILES:
        return ""
    setting = Setting(line, job)
    if setting.must_be_exact:
        raise would_differ("its results are used, and there is no exact command for it")
    words = []
    for name, value in _FLAGS_FOR_SAME_FILES[translation["syntax"]](setting, translation):
        try:
            mapping = str(mapping_of(name, value, translation))
        except Untranslatable:
            raise would_differ("the rule has no flag that keeps hidden and ignored files in") from None
        words += [shell_quoted(word.replace("{}", value or "")) for word in mapping.split()]
    flags = " ".join(words)
    hint = f"End its flags with `{flags}`, to cover the same hidden and ignored files as `{line.words}` does."
    if translation["syntax"] == "grep":
        hint += " Leave out -r and -E, which mean other things to it."
    return hint
