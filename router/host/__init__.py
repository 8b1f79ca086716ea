"""All that is Claude Code's: payloads, replies, settings, the transcript and MCP config."""
