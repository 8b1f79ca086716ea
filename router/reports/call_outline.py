"""Describe a past call for a report, from the parts that are known to hold no content or value.

No pattern can recognise every password, so nothing here looks for one.
"""

from __future__ import annotations

import os
import re
from itertools import pairwise

from router.engine.judging import find_jobs
from router.model.tools import ToolCall
from router.policy.decision import Decision
from router.policy.facts import Facts
from router.policy.matched import MatchedJob

# A path with other signs in it may be a script or an option that was taken for a file.
_PLAIN_PATH = re.compile(r"[\w /.@+~()\[\]-]+")
# A URL with an `@` anywhere may start with a user and a password, so it gives no host.
_HOST = re.compile(r"https?://([A-Za-z0-9.-]+)(?::\d+)?(?:[/?#][^@]*)?")
_FETCHERS = ("curl", "wget")
_LONGEST_TARGET = 200


def outline(call: ToolCall, decision: Decision, facts: Facts) -> str:
    """The program and its target, such as `sed ... /project/app.py`."""
    target = decision.subject or _matched_target(call, decision, facts)
    if target.startswith("/") and not (_PLAIN_PATH.fullmatch(target) or os.path.lexists(target)):
        target = ""
    return f"{decision.program} ... {target[:_LONGEST_TARGET]}".rstrip()


def _matched_target(call: ToolCall, decision: Decision, facts: Facts) -> str:
    """A rule may match any program, whose operands may be anything. Only a file or a host is shown."""
    analysis, jobs = find_jobs(call, facts)
    job = next((job for job in jobs if job.route["operation"] == decision.route), None)
    if not isinstance(job, MatchedJob):
        return ""
    known_files = [path for work in analysis.local for path in work.paths]
    for path in job.paths:
        # Without a command line, the path comes from the argument in which a tool takes its file.
        if job.line is None or path in known_files or os.path.lexists(path):
            return path
    urls = [url for url in job.found.urls if not _may_be_a_value(url, job)]
    return next((found[1] for url in urls if (found := _HOST.fullmatch(url))), "")


def _may_be_a_value(url: str, job: MatchedJob) -> bool:
    """A word after an option may be its value, unless the program's job is to fetch URLs."""
    if job.line is None or job.line.command.program in _FETCHERS:
        return False
    return any(word == url and before.startswith("-") for before, word in pairwise(job.line.command.words))
