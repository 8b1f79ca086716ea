"""The `tool-router` command: a module per command."""
