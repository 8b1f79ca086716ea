"""SubagentStart: a subagent is briefed as a session is, from what is known of its own tools."""

from router.events.session_start import handle

__all__ = ["handle"]
