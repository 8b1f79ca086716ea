"""What we write into a user's files: settings, the launcher and CLAUDE.md."""
