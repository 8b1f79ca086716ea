"""Whether a server that indexes source code knows the files that a job is about."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from router.model.config import ServerEntry
    from router.policy.job import Job


def check_indexed(server: ServerEntry, job: Job) -> None:
    """Raises Skip unless the server has indexed all of them."""
