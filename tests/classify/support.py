"""A fixed place for the classifier's tests to run in."""

import json
from functools import partial
from pathlib import Path

from router.config.compiler import verb_tables
from router.front.analysis import Place
from router.front.classify.bash import analyse_or_raise
from router.front.prefilter import may_have_class
from tests.support.engine import HOST, request_for

ROOT = Path(__file__).parents[2]
WRITTEN_PROGRAMS = json.loads((ROOT / "tool-router/catalogue/programs.json").read_text())["programs"]
PROGRAMS = verb_tables(WRITTEN_PROGRAMS)
_IS_SCRATCH = partial(HOST.is_scratch, request=request_for("/", {"HOME": "/home/me"}))


def place(cwd="/repo", project="/repo", programs=PROGRAMS, is_system=lambda work: False, **more):
    return Place(cwd, project, "/home/me", _IS_SCRATCH, ["/tmp", "/var/folders"], programs, is_system, **more)


def analysed(command, **settings):
    """The analysis, with faults let out. Every use also checks that the prefilter agrees."""
    where = place(**settings)
    analysis = analyse_or_raise(command, where)
    assert may_have_class(command, where.programs) or not analysis.classes, "the prefilter skips it"
    return analysis


def lines(table):
    """The commands of a table that has one to a line."""
    return [line.strip() for line in table.strip().split("\n")]
