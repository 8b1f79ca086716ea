"""Read the documents of earlier releases. What they hold may be damaged, so nothing in them is assumed."""

from __future__ import annotations

from router.base.codec import as_list, as_object, as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json

_AGENT_KEYS = {"settled": "counted", "unmended": "lastErrors"}
_JOB_KEYS = {
    "invited": "named",
    "inputs": "redirected",
    "ran": "succeeded",
    "mistakes": "retried",
    "done": "finishedBy",
}
# The flags that made up a job's state, strongest first.
_STATE_FLAGS = {"done": "done", "passes": "released", "waiting": "waiting"}


def agent_from_version_1(agent: Json) -> Json:
    jobs = {target: _job(as_object(job)) for target, job in as_object(agent.get("jobs")).items()}
    return _renamed(agent, _AGENT_KEYS) | {"jobs": jobs}


def _job(old: Json) -> Json:
    kept = {key: value for key, value in old.items() if key not in ("redirected", "waiting", "passes")}
    failed = as_object(old.get("failed")).items()
    return _renamed(kept, _JOB_KEYS) | {
        "state": next((state for flag, state in _STATE_FLAGS.items() if old.get(flag)), "open"),
        "options": [_option(option) for option in as_list(old.get("options"))],
        "named": _option(old.get("invited")),
        "failed": {tool: _renamed(as_object(failure), {"rung": "group"}) for tool, failure in failed},
    }


def _option(old: object) -> Json:
    option = _renamed(as_object(old), {"rung": "group"})
    return option | {"usesCopies": "/tool-router-copies-" in as_text(option.get("how"))}


def _renamed(record: Json, names: dict[str, str]) -> Json:
    return {names.get(key, key): value for key, value in record.items()}
