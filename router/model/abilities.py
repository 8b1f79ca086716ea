"""What a host shows us, and what it takes from us."""

from __future__ import annotations


class Abilities:
    __slots__ = (
        "advises_before_a_call",
        "bears_denials",
        "lists_tools",
        "records_tools",
        "replaces_results",
        "reports_every_end",
    )

    def __init__(
        self,
        *,
        lists_tools: bool = False,
        records_tools: bool = False,
        reports_every_end: bool = False,
        replaces_results: bool = False,
        bears_denials: bool = False,
        advises_before_a_call: bool = True,
    ) -> None:
        self.lists_tools = lists_tools  # each by name, so that a probe or the last session says something too
        self.records_tools = records_tools  # or their servers, in the session's transcript
        self.reports_every_end = reports_every_end  # of a call and of a batch, by an event
        self.replaces_results = replaces_results
        self.bears_denials = bears_denials  # any number of them, as `strict` may give
        self.advises_before_a_call = advises_before_a_call
