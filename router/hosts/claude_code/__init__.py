"""All that is Claude Code's. `host` answers its events, and `setup` serves the commands."""
