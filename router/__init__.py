"""Claude Code hooks that steer each tool call to the best tool that is healthy.

The interface is the `tool-router` command. Every module of this package is private.
"""

__version__ = "0.4.0"
__all__ = ["__version__"]
