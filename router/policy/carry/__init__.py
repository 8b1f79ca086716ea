"""Carry a cloud command over to a tool's arguments. Whatever is on no list raises `Skip`."""

from __future__ import annotations

from router.policy.decision import Skip


def cannot(reason: str) -> Skip:
    """The reason is logged, so it never quotes a value."""
    return Skip(f"can't do the job: {reason}")
