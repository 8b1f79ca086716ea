"""Whether earlier redirects and failures let a call through. This is what bounds redirects."""

from __future__ import annotations

from router.base.codec import digest
from router.model.tools import BASH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from router.model.memory import AgentView, JobView
    from router.model.sets import Action
    from router.model.tools import ToolCall
    from router.policy.job import Job


def earlier_action(memory: AgentView, call: ToolCall) -> Action | Literal[""]:
    """What a second install has answered this very call already; empty when none has."""
    pending = memory["pending"].get(call.id)
    return pending["action"] if pending and pending["input"] == call.fingerprint() else ""


def was_evicted(memory: AgentView, target: str) -> bool:
    """Whether this job was redirected in an earlier batch, and its record has made way for others."""
    return memory["evicted"].get(digest(target), memory["batch"]) != memory["batch"]


def reason_to_pass(job: Job) -> str:
    """Why the call passes in every mode: its job is released, or it is the call that we asked for."""
    group = job.config.group_of(job.call.tool)
    for target, record in job.facts.memory.agent["jobs"].items():
        is_same_job = target in job.targets
        if record["state"] == "done":
            is_new_call = job.call.fingerprint() not in record["succeeded"]
            if is_same_job and record["finishedBy"] == group and is_new_call:
                return "it was sent together with the call that finished this job"
        elif is_same_job and record["state"] == "released":
            return "this job has been let through"
        elif record["named"]["group"] == group and _is_named_call(job, record, is_same_job):
            return "this is the tool that was named"
    return ""


def _is_named_call(job: Job, record: JobView, is_same_job: bool) -> bool:
    """A named tool is never redirected in turn, by any route: that is what rules out cycles."""
    named = record["named"]
    if named["command"]:
        from router.policy.obeying import runs_replacement

        has_parts = any(mark in named["command"] for mark in ";&|\n")
        return runs_replacement(job.analysis.commands if has_parts else job.own_commands(), named["command"])
    if is_same_job:
        return True
    # Code or a file that has moved to the named tool may count as another job there.
    return named["group"] != BASH and record["route"] != job.route["operation"] and _shares_file(job, record)


def _shares_file(job: Job, record: JobView) -> bool:
    return not record["path"] or not job.paths or record["path"] in job.paths


def is_repeat(job: Job) -> bool:
    """Calls sent together are not repeats of each other, or a file would end up half edited."""
    memory = job.facts.memory.agent
    records = [memory["jobs"][target] for target in job.targets if target in memory["jobs"]]
    if len(records) < len(job.targets) or any(record["state"] != "waiting" for record in records):
        return False
    if earlier_action(memory, job.call):
        return False  # a second install is asking about the very call that we redirected
    return all(
        record["batch"] != memory["batch"] or job.call.fingerprint() in record["redirected"]
        for record in records
    )
