"""The way in to the code that swaps grep or find for another program or a tool.

A swap must never find less than the agent's own search would. `grep` and `find` decide that by the command's
words and by a look at the files. They raise ResultsMayDiffer for a search that must stay as it is.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from router.front.classify.command_line import CommandLine
from router.rules import find, grep
from router.rules.search_setting import SearchSetting
from router.rules.translator import JobView, Parts, ResultsMayDiffer, Untranslatable, mapped_flags

if TYPE_CHECKING:
    from router.model.config import Translation


class Search:
    """One grep or find, with the translation that is to replace it."""

    def __init__(self, line: CommandLine, translation: Translation, job: JobView) -> None:
        self._line = line
        self._translation = translation
        self._job = job
        self._is_grep = translation["syntax"] == "grep"

    @cached_property
    def _setting(self) -> SearchSetting:
        return SearchSetting(self._line, self._job)

    def rewrite(self, parts: Parts, tool: str) -> None:
        """Rewrite the search's flags and operands for the shell or the tool that will run it."""
        is_for_shell = self._job.config.tool(tool)["role"] == "shell"
        if self._is_grep:
            grep.rewrite(parts, self._setting, is_for_shell)
        else:
            find.rewrite(parts, self._setting, is_for_shell)

    def check_swappable(self, replacements: list[str]) -> None:
        """Check what surrounds the search, before it is swapped for one of these programs."""
        if self._setting.use == "acted on":
            raise ResultsMayDiffer("another command acts on what it finds")
        setup = self._job.facts.host.shell_setup()
        for program in replacements:
            if setup.changes_results_of(program):
                raise ResultsMayDiffer(f"the shell has an alias or a function for {program}")

    def words_for_same_files(self) -> list[str]:
        """Return the flags that an agent must add if it writes the replacement itself."""
        if self._setting.must_be_exact:
            raise ResultsMayDiffer("its results are used, and there is no exact command for it")
        if self._is_grep:
            marks = grep.marks_for_same_files(self._setting, self._translation)
        else:
            marks = find.marks_for_same_files(self._setting)
        try:
            mapped = list(mapped_flags(marks, self._translation))
        except Untranslatable:
            raise ResultsMayDiffer("the rule has no flag that keeps hidden and ignored files in") from None
        return [word.replace("{}", value or "") for mapping, value in mapped for word in str(mapping).split()]
